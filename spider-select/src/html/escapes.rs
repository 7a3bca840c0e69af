//! Finds the text that does not read as it is written, and says how it reads.
//!
//! Little of a page is ever read, so the tree keeps such text as written until someone asks for it.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr3};

use super::entities::unescape;
use crate::tree::normalize_newlines;

/// Looks ahead for character references, carriage returns and NULs.
pub(super) struct Escapes<'a> {
    source: &'a [u8],
    /// There is none between the latest range and this position.
    next: usize,
}

impl<'a> Escapes<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source: source.as_bytes(), next: 0 }
    }

    /// Whether `range` holds any. Ranges must come in order. One that starts with CRLF loses the CR.
    #[inline(always)]
    pub fn are_in(&mut self, range: &mut Range<usize>) -> bool {
        if range.end <= self.next {
            return false;
        }
        range.start = self.search(range.start, range.end);
        self.next < range.end
    }

    /// Moves on to the first one in or after a range, and returns the range's new start.
    #[inline(never)]
    fn search(&mut self, start: usize, end: usize) -> usize {
        let start = start + usize::from(self.source[start..end].starts_with(b"\r\n"));
        if self.next < start {
            let rest = &self.source[start..];
            self.next = start + memchr3(b'&', b'\r', 0, rest).unwrap_or(rest.len());
        }
        start
    }
}

/// Text between tags. What becomes of a NUL there is up to the tree builder.
pub(super) fn text(written: &str) -> Cow<'_, str> {
    unescaped(normalize_newlines(written), false)
}

pub(super) fn attribute(written: &str) -> Cow<'_, str> {
    unescaped(raw_text(written), true)
}

/// The content of `title` or `textarea`.
pub(super) fn escapable_text(written: &str) -> Cow<'_, str> {
    unescaped(raw_text(written), false)
}

/// A comment, or the content of `script` and its like.
pub(super) fn raw_text(written: &str) -> Cow<'_, str> {
    without_nul(normalize_newlines(written))
}

pub(super) fn without_nul(text: Cow<'_, str>) -> Cow<'_, str> {
    if has_nul(&text) { text.replace('\0', "\u{fffd}").into() } else { text }
}

pub(super) fn has_nul(text: &str) -> bool {
    memchr(0, text.as_bytes()).is_some()
}

fn unescaped(text: Cow<'_, str>, in_attribute: bool) -> Cow<'_, str> {
    if memchr(b'&', text.as_bytes()).is_none() {
        return text;
    }
    let mut out = String::with_capacity(text.len());
    unescape(&text, in_attribute, &mut out);
    out.into()
}
