//! Splits HTML into tokens as the WHATWG tokenizer does, but yields ranges and copies nothing.
//!
//! It reads bytes, so it can also look for a `meta` charset before the encoding is known.

use std::ops::Range;

use memchr::{memchr, memchr2, memmem};
use wide::u8x16;

pub(crate) enum Token {
    Text(Range<usize>),
    StartTag {
        name: Range<usize>,
        self_closing: bool,
    },
    EndTag {
        name: Range<usize>,
    },
    Comment(Range<usize>),
    /// The whole declaration, with its brackets.
    Doctype(Range<usize>),
    /// A comment in HTML, and the start of [`Scanner::cdata`] in SVG and MathML.
    Cdata(Range<usize>),
}

pub(crate) struct RawAttribute {
    pub name: Range<usize>,
    pub value: Range<usize>,
}

/// The ways in which an element's content can be text rather than markup.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RawText {
    Plain,
    /// Character references count, as in `title`.
    Escapable,
    Script,
    /// No end tag stops it.
    ToEnd,
}

const SPACE: u8 = 1;
const SLASH: u8 = 2;
const CLOSE: u8 = 4;
const EQUALS: u8 = 8;
/// After `<`.
const OPENS_MARKUP: u8 = 16;
const ENDS_NAME: u8 = SPACE | SLASH | CLOSE;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0u8;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'/' => SLASH | OPENS_MARKUP,
            b'!' | b'?' | b'a'..=b'z' | b'A'..=b'Z' => OPENS_MARKUP,
            b'>' => CLOSE,
            b'=' => EQUALS,
            _ if byte.is_ascii_whitespace() => SPACE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

const WINDOW: usize = u64::BITS as usize;

const CDATA_OPEN: &[u8] = b"[CDATA[";

pub(crate) struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self::resume(bytes, 0)
    }

    pub fn resume(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at }
    }

    /// Where the latest token ends.
    pub fn position(&self) -> usize {
        self.at
    }

    pub fn next_token(&mut self) -> Option<Token> {
        self.next_with_attributes(|_| {})
    }

    /// The next token. A start tag's attributes, repeats included, go to `visit` first.
    #[inline(always)]
    pub fn next_with_attributes(&mut self, visit: impl FnMut(RawAttribute)) -> Option<Token> {
        loop {
            let start = self.at;
            return Some(match &self.bytes[start..] {
                [] => return None,
                [b'<', first, ..] if first.is_ascii_alphabetic() => {
                    let (name, self_closing) = self.tag(start + 1, visit)?;
                    Token::StartTag { name, self_closing }
                }
                [b'<', b'/', first, ..] if first.is_ascii_alphabetic() => {
                    Token::EndTag { name: self.tag(start + 2, |_| {})?.0 }
                }
                [b'<', b'/', b'>', ..] => {
                    self.at += 3;
                    continue;
                }
                [b'<', b'/', _, ..] => Token::Comment(self.until_close(start + 2)),
                [b'<', b'?', ..] => Token::Comment(self.until_close(start + 1)),
                [b'<', b'!', b'-', b'-', ..] => Token::Comment(self.comment(start + 4)),
                [b'<', b'!', rest @ ..] => {
                    let inside = self.until_close(start + 2);
                    match rest {
                        _ if starts_with_word(rest, b"doctype") => Token::Doctype(start..self.at),
                        _ if rest.starts_with(CDATA_OPEN) => Token::Cdata(inside),
                        _ => Token::Comment(inside),
                    }
                }
                _ => Token::Text(self.text()),
            });
        }
    }

    /// Passes over the next token if it is an end tag with nothing but an expected name, whose
    /// length `expect` gives if the text starts with it. That is quicker than finding the name's end.
    #[inline(always)]
    pub fn skip_end_tag(&mut self, expect: impl FnOnce(&[u8]) -> Option<usize>) -> bool {
        let Some(rest) = self.bytes[self.at..].strip_prefix(b"</") else { return false };
        let Some(length) = expect(rest).filter(|&length| rest.get(length) == Some(&b'>')) else {
            return false;
        };
        self.at += "</>".len() + length;
        true
    }

    /// Rereads a [`Token::Cdata`] as the character data that it opens.
    pub fn cdata(&mut self, token: Range<usize>) -> Range<usize> {
        let start = token.start + CDATA_OPEN.len();
        let end = memmem::find(&self.bytes[start..], b"]]>").map(|length| start + length);
        self.at = end.map_or(self.bytes.len(), |end| end + 3);
        start..end.unwrap_or(self.at)
    }

    /// The content of the element `name`, whose start tag was the latest token.
    pub fn raw_text(&mut self, kind: RawText, name: &[u8]) -> Range<usize> {
        let start = self.at;
        let rest = &self.bytes[start..];
        let length = match kind {
            RawText::ToEnd => None,
            RawText::Script => script_length(rest),
            RawText::Plain | RawText::Escapable => {
                memchr::memchr_iter(b'<', rest).find(|&at| is_tag(&rest[at..], b"</", name))
            }
        };
        self.at += length.unwrap_or(rest.len());
        start..self.at
    }

    #[inline(always)]
    fn text(&mut self) -> Range<usize> {
        let start = self.at;
        let mut at = start;
        self.at = loop {
            let Some(mark) = self.find_byte(at, b'<') else { break self.bytes.len() };
            at = mark;
            match self.bytes[at + 1..] {
                [next, _, ..] if is(next, OPENS_MARKUP) => break at,
                [next] if is(next, OPENS_MARKUP) && next != b'/' => break at,
                _ => at += 1,
            }
        };
        start..self.at
    }

    /// The name, and whether the tag closes itself. A tag that the input cuts short is dropped.
    #[inline(always)]
    fn tag(
        &mut self,
        start: usize,
        mut visit: impl FnMut(RawAttribute),
    ) -> Option<(Range<usize>, bool)> {
        self.at = self.bytes.len();
        let name = start..self.find(start, ENDS_NAME)?;
        let mut at = name.end;
        let mut self_closing = false;
        let mut unread = start;
        loop {
            match self.bytes[at..] {
                [b'>', ..] => break,
                [b' ', first, ..] if !is(first, ENDS_NAME) => at += 1,
                _ => {
                    at = self.skip(at, SPACE | SLASH)?;
                    if self.bytes[at] == b'>' {
                        self_closing = self.bytes[at - 1] == b'/';
                        break;
                    }
                }
            }
            let attribute;
            (attribute, at) = self.attribute(at, unread)?;
            unread = at;
            visit(attribute);
        }
        self.at = at + 1;
        Some((name, self_closing))
    }

    /// The attribute at `start`, and where it ends. The search for its quotes begins at `unread`,
    /// just past the value before, so that the processor need not wait for the end of any name.
    #[inline(always)]
    fn attribute(&self, start: usize, unread: usize) -> Option<(RawAttribute, usize)> {
        let quotes = self.marks(unread, b'"');
        let opening = unread + quotes.trailing_zeros() as usize;
        let name = start..self.find(start + 1, ENDS_NAME | EQUALS)?;
        if quotes == 0 || opening != name.end + 1 || self.bytes[name.end] != b'=' {
            let (value, end) = self.value(name.end)?;
            return Some((RawAttribute { name, value }, end));
        }
        let closing = match quotes & (quotes - 1) {
            0 => self.find_far(unread + WINDOW, b'"')?,
            later => unread + later.trailing_zeros() as usize,
        };
        Some((RawAttribute { name, value: opening + 1..closing }, closing + 1))
    }

    /// The value of the attribute whose name ends at `start`, and where the attribute ends.
    #[inline]
    fn value(&self, start: usize) -> Option<(Range<usize>, usize)> {
        let equals = self.skip(start, SPACE)?;
        if self.bytes[equals] != b'=' {
            return Some((0..0, equals));
        }
        let start = self.skip(equals + 1, SPACE)?;
        match self.bytes[start] {
            quote @ (b'"' | b'\'') => {
                self.find_byte(start + 1, quote).map(|end| (start + 1..end, end + 1))
            }
            _ => self.find(start, SPACE | CLOSE).map(|end| (start..end, end)),
        }
    }

    fn comment(&mut self, start: usize) -> Range<usize> {
        let rest = &self.bytes[start..];
        for close in memchr::memchr_iter(b'>', rest) {
            let ending = match rest[..close] {
                [] | [b'-'] => close,
                [.., b'-', b'-'] => 2,
                [.., b'-', b'-', b'!'] => 3,
                _ => continue,
            };
            self.at = start + close + 1;
            return start..start + close - ending;
        }
        self.at = self.bytes.len();
        let ending = [&b"--!"[..], b"--", b"-"].into_iter().find(|ending| rest.ends_with(ending));
        start..self.at - ending.map_or(0, <[u8]>::len)
    }

    /// From `start` to the next `>`, which is passed over, or to the end of the input.
    fn until_close(&mut self, start: usize) -> Range<usize> {
        let end = memchr(b'>', &self.bytes[start..]).map(|length| start + length);
        self.at = end.map_or(self.bytes.len(), |end| end + 1);
        start..end.unwrap_or(self.at)
    }

    /// The first byte of any of `classes`.
    #[inline(always)]
    fn find(&self, mut from: usize, classes: u8) -> Option<usize> {
        loop {
            let may_end = |block: u8x16| {
                let is = |byte| block.simd_eq(u8x16::splat(byte));
                block.min(u8x16::splat(b' ')).simd_eq(block) | is(b'/') | is(b'>') | is(b'=')
            };
            let at = self.search(from, may_end)?;
            if is(self.bytes[at], classes) {
                return Some(at);
            }
            from = at + 1;
        }
    }

    /// The first `byte`. Most texts are so short that calling `memchr` would cost more than the search.
    #[inline(always)]
    fn find_byte(&self, from: usize, byte: u8) -> Option<usize> {
        match self.marks(from, byte) {
            0 => self.find_far(from, byte),
            marks => Some(from + marks.trailing_zeros() as usize),
        }
    }

    #[inline(always)]
    fn find_far(&self, from: usize, byte: u8) -> Option<usize> {
        Some(from + memchr(byte, &self.bytes[from..])?)
    }

    /// A bit for each `byte` among the next [`WINDOW`], or none if the input ends before.
    #[inline(always)]
    fn marks(&self, from: usize, byte: u8) -> u64 {
        let Some(window) = self.bytes[from..].first_chunk::<WINDOW>() else { return 0 };
        window.as_chunks().0.iter().rev().fold(0, |marks, &block| {
            marks << 16
                | u64::from(u8x16::from_array(block).simd_eq(u8x16::splat(byte)).to_bitmask())
        })
    }

    /// The first byte that `test` marks. A loop over bytes would mispredict its end.
    #[inline(always)]
    fn search(&self, mut from: usize, test: impl Fn(u8x16) -> u8x16) -> Option<usize> {
        while let Some(&block) = self.bytes[from..].first_chunk() {
            if let marks @ 1.. = test(u8x16::from_array(block)).to_bitmask() {
                return Some(from + marks.trailing_zeros() as usize);
            }
            from += 16;
        }
        let marks = test(last_block(&self.bytes[from..])).to_bitmask();
        Some(from + marks.trailing_zeros() as usize).filter(|&at| at < self.bytes.len())
    }

    #[inline(always)]
    fn skip(&self, from: usize, classes: u8) -> Option<usize> {
        let length = self.bytes[from..].iter().position(|&byte| !is(byte, classes))?;
        Some(from + length)
    }
}

#[cold]
fn last_block(rest: &[u8]) -> u8x16 {
    let mut block = [0; 16];
    block[..rest.len()].copy_from_slice(rest);
    u8x16::from_array(block)
}

/// Where a script ends. Inside `<!--`, a `<script>` hides the `</script>` that follows it.
fn script_length(script: &[u8]) -> Option<usize> {
    let (mut in_comment, mut hidden) = (false, false);
    let mut at = 0;
    loop {
        let rest = &script[at..];
        at += if in_comment { memchr2(b'<', b'>', rest) } else { memchr(b'<', rest) }?;
        let rest = &script[at..];
        if rest[0] == b'>' {
            if script[..at].ends_with(b"--") {
                (in_comment, hidden) = (false, false);
            }
        } else if is_tag(rest, b"</", b"script") {
            if !std::mem::take(&mut hidden) {
                return Some(at);
            }
        } else if rest.starts_with(b"<!--") {
            in_comment = true;
        } else if in_comment && is_tag(rest, b"<", b"script") {
            hidden = true;
        }
        at += 1;
    }
}

fn is_tag(bytes: &[u8], opening: &[u8], name: &[u8]) -> bool {
    bytes.strip_prefix(opening).is_some_and(|rest| {
        starts_with_word(rest, name) && rest.get(name.len()).is_some_and(|&b| is(b, ENDS_NAME))
    })
}

fn starts_with_word(bytes: &[u8], word: &[u8]) -> bool {
    bytes.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
}

#[inline]
fn is(byte: u8, classes: u8) -> bool {
    CLASSES[usize::from(byte)] & classes != 0
}
