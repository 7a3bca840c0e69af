//! A tree's text: spans of the source where it can be, and of a side buffer where it differs.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

type Decoded<'a> = Cow<'a, str>;

self_cell::self_cell! {
    /// A body and its text, which for UTF-8 is the same memory.
    pub(crate) struct Source {
        owner: Bytes,
        #[covariant]
        dependent: Decoded,
    }
}

impl Source {
    #[inline]
    pub fn text(&self) -> &str {
        self.borrow_dependent()
    }
}

/// A range of text, or of a tree's attributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

impl From<Range<usize>> for Span {
    /// `Document::MAX_LEN` keeps every position within 32 bits.
    #[inline]
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }
}

/// Turns text as it is written into text as it reads. It borrows only text that it leaves whole.
pub(crate) type Reading = fn(&str) -> Cow<'_, str>;

/// A part of the source that is put through its [`Reading`] at first use.
struct Deferred {
    written: Span,
    reading: Reading,
    changed: OnceLock<Option<String>>,
}

/// A span with this start stands for a [`Deferred`] text, and its end is that text's index.
const DEFERRED: u32 = u32::MAX;

/// The source followed by the side buffer, addressed as one string.
pub(crate) struct Strings {
    source: Arc<Source>,
    extra: String,
    /// One past the source's length, so that no span can run from one buffer into the other.
    extra_start: usize,
    deferred: Vec<Deferred>,
}

impl Strings {
    pub fn new(source: Arc<Source>) -> Self {
        Self {
            extra_start: source.text().len() + 1,
            source,
            extra: String::new(),
            deferred: Vec::new(),
        }
    }

    #[inline]
    pub fn get(&self, span: Span) -> &str {
        let Range { start, end } = span.range();
        match start.checked_sub(self.extra_start) {
            None => &self.source.text()[start..end],
            Some(_) if span.start == DEFERRED => self.read(end),
            Some(start) => &self.extra[start..end - self.extra_start],
        }
    }

    #[inline(never)]
    fn read(&self, index: usize) -> &str {
        let Deferred { written, reading, changed } = &self.deferred[index];
        let written = &self.source.text()[written.range()];
        let changed = changed.get_or_init(|| match reading(written) {
            Cow::Borrowed(_) => None,
            Cow::Owned(text) => Some(text),
        });
        changed.as_deref().unwrap_or(written)
    }

    /// A span for what `reading` makes of a part of the source. It is no range, so it has no parts.
    #[inline(never)]
    pub fn defer(&mut self, written: Span, reading: Reading) -> Span {
        self.deferred.push(Deferred { written, reading, changed: OnceLock::new() });
        Span { start: DEFERRED, end: self.deferred.len() as u32 - 1 }
    }

    /// The span of whatever `write` appends.
    fn write(&mut self, write: impl FnOnce(&mut String)) -> Span {
        let start = self.extra_end();
        write(&mut self.extra);
        (start..self.extra_end()).into()
    }

    /// The span of `text`, which is copied unless it is a part of the source.
    pub fn store(&mut self, text: &str) -> Span {
        let source = self.source.text();
        match text.as_ptr().addr().checked_sub(source.as_ptr().addr()) {
            Some(start) if start + text.len() <= source.len() => (start..start + text.len()).into(),
            _ => self.write(|extra| extra.push_str(text)),
        }
    }

    /// `first` and then `second`. Adding to the latest result copies only what is added.
    pub fn join(&mut self, mut first: Span, second: Span) -> Span {
        if first.start == DEFERRED {
            first = self.copy(first);
        }
        if first.end == second.start {
            return Span { end: second.end, ..first };
        }
        if first.end as usize != self.extra_end() {
            first = self.copy(first);
        }
        Span { end: self.copy(second).end, ..first }
    }

    fn copy(&mut self, span: Span) -> Span {
        let (Range { start, end }, copy_start) = (span.range(), self.extra_end());
        match start.checked_sub(self.extra_start) {
            None => self.extra.push_str(&self.source.text()[start..end]),
            Some(_) if span.start == DEFERRED => {
                let Deferred { written, reading, .. } = self.deferred[end];
                self.extra.push_str(&reading(&self.source.text()[written.range()]));
            }
            Some(start) => self.extra.extend_from_within(start..end - self.extra_start),
        }
        (copy_start..self.extra_end()).into()
    }

    fn extra_end(&self) -> usize {
        self.extra_start + self.extra.len()
    }
}

/// HTML and XML both read CR and CRLF as LF, before anything else.
pub(crate) fn normalize_newlines(text: &str) -> Cow<'_, str> {
    let mut returns = memchr::memchr_iter(b'\r', text.as_bytes()).peekable();
    if returns.peek().is_none() {
        return text.into();
    }
    let mut normal = String::with_capacity(text.len());
    let mut copied = 0;
    for at in returns {
        normal.push_str(&text[copied..at]);
        copied = at + 1;
        if !text[copied..].starts_with('\n') {
            normal.push('\n');
        }
    }
    normal.push_str(&text[copied..]);
    normal.into()
}
