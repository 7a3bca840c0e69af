//! Splits HTML into tokens as the WHATWG tokenizer does, but yields ranges and copies nothing.
//!
//! It reads bytes, so it can also look for a `meta` charset before the encoding is known.

use std::ops::Range;

use memchr::{memchr, memchr2, memmem};
use wide::u8x16;

pub(crate) enum Token {
    Text(Text),
    /// Its attributes are in [`Scanner::attributes`].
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

pub(crate) struct Text {
    pub range: Range<usize>,
    /// Whether it may hold character references.
    pub escaped: bool,
}

pub(crate) struct RawAttribute {
    pub name: Range<usize>,
    pub value: Range<usize>,
    pub escaped: bool,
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
const ENDS_NAME: u8 = SPACE | SLASH | CLOSE;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0u8;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'/' => SLASH,
            b'>' => CLOSE,
            b'=' => EQUALS,
            _ if byte.is_ascii_whitespace() => SPACE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

const CDATA_OPEN: &[u8] = b"[CDATA[";

pub(crate) struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
    attributes: Vec<RawAttribute>,
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, attributes: Vec::new() }
    }

    /// Where the latest token ends.
    pub fn position(&self) -> usize {
        self.at
    }

    /// The attributes of the latest tag, repeats included.
    pub fn attributes(&self) -> &[RawAttribute] {
        &self.attributes
    }

    #[inline(always)]
    pub fn next_token(&mut self) -> Option<Token> {
        loop {
            let start = self.at;
            return Some(match &self.bytes[start..] {
                [] => return None,
                [b'<', first, ..] if first.is_ascii_alphabetic() => {
                    let (name, self_closing) = self.tag(start + 1)?;
                    Token::StartTag { name, self_closing }
                }
                [b'<', b'/', first, ..] if first.is_ascii_alphabetic() => {
                    Token::EndTag { name: self.tag(start + 2)?.0 }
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

    /// Rereads a [`Token::Cdata`] as the character data that it opens.
    pub fn cdata(&mut self, token: Range<usize>) -> Text {
        let start = token.start + CDATA_OPEN.len();
        let end = memmem::find(&self.bytes[start..], b"]]>").map(|length| start + length);
        self.at = end.map_or(self.bytes.len(), |end| end + 3);
        Text { range: start..end.unwrap_or(self.at), escaped: false }
    }

    /// The content of the element `name`, whose start tag was the latest token.
    pub fn raw_text(&mut self, kind: RawText, name: &[u8]) -> Text {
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
        Text { range: start..self.at, escaped: kind == RawText::Escapable }
    }

    #[inline(always)]
    fn text(&mut self) -> Text {
        let start = self.at;
        let (mut at, mut escaped) = (start, false);
        self.at = loop {
            let Some(mark) = self.find_either(at, b'<', b'&') else { break self.bytes.len() };
            at = mark;
            match self.bytes[at..] {
                [b'&', ..] => escaped = true,
                [_, b'!' | b'?', ..] | [_, b'/', _, ..] => break at,
                [_, first, ..] if first.is_ascii_alphabetic() => break at,
                _ => {}
            }
            at += 1;
        };
        Text { range: start..self.at, escaped }
    }

    /// The name, and whether the tag closes itself. A tag that the input cuts short is dropped.
    #[inline(always)]
    fn tag(&mut self, start: usize) -> Option<(Range<usize>, bool)> {
        self.attributes.clear();
        self.at = self.bytes.len();
        let name = start..self.find(start, ENDS_NAME)?;
        let mut at = name.end;
        loop {
            let before = at;
            at = self.skip(at, SPACE | SLASH)?;
            if self.bytes[at] == b'>' {
                self.at = at + 1;
                return Some((name, at > before && self.bytes[at - 1] == b'/'));
            }
            at = self.attribute(at)?;
        }
    }

    /// Records the attribute at `start`, and returns where it ends.
    #[inline(always)]
    fn attribute(&mut self, start: usize) -> Option<usize> {
        let name = start..self.find(start + 1, ENDS_NAME | EQUALS)?;
        let equals = self.skip(name.end, SPACE)?;
        if self.bytes[equals] != b'=' {
            self.attributes.push(RawAttribute { name, value: 0..0, escaped: false });
            return Some(equals);
        }
        let start = self.skip(equals + 1, SPACE)?;
        let (value, escaped, end) = match self.bytes[start] {
            quote @ (b'"' | b'\'') => {
                let mut end = self.find_either(start + 1, quote, b'&')?;
                let escaped = self.bytes[end] == b'&';
                if escaped {
                    end = self.find_either(end, quote, quote)?;
                }
                (start + 1..end, escaped, end + 1)
            }
            _ => {
                let end = self.find(start, SPACE | CLOSE)?;
                (start..end, self.bytes[start..end].contains(&b'&'), end)
            }
        };
        self.attributes.push(RawAttribute { name, value, escaped });
        Some(end)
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

    #[inline(always)]
    fn find_either(&self, from: usize, one: u8, other: u8) -> Option<usize> {
        self.search(from, |block| {
            block.simd_eq(u8x16::splat(one)) | block.simd_eq(u8x16::splat(other))
        })
    }

    /// The first byte that `test` marks. Most runs are so short that calling `memchr` would cost
    /// more than the search, and a loop over bytes would mispredict its end.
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
