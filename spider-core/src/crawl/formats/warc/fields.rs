//! A first line and named fields, which WARC and HTTP write alike.

use std::ops::Range;

use bytes::Bytes;

pub(super) struct Fields {
    /// With the blank line that ends them.
    pub text: Bytes,
    /// Where each name and its value are.
    spans: Vec<[Range<usize>; 2]>,
}

impl Fields {
    /// Those that `bytes` start with. `None` if no blank line ends them.
    pub fn parse(bytes: &Bytes) -> Option<Self> {
        let mut spans = Vec::<[Range<usize>; 2]>::with_capacity(16);
        let mut ends = memchr::memchr_iter(b'\n', bytes);
        let mut start = ends.next()? + 1;
        for end in ends {
            match &bytes[start..end] {
                [] | [b'\r'] => return Some(Self { text: bytes.slice(..=end), spans }),
                [b' ' | b'\t', ..] => {
                    spans.last_mut().into_iter().for_each(|last| last[1].end = end)
                }
                line => {
                    let colon = memchr::memchr(b':', line).map(|colon| start + colon);
                    spans.extend(colon.map(|colon| [start..colon, colon + 1..end]));
                }
            }
            start = end + 1;
        }
        None
    }

    /// The words of the first line.
    pub fn word(&self, index: usize) -> Option<&[u8]> {
        let line = self.text.split(|&byte| byte == b'\n').next()?;
        line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).nth(index)
    }

    /// A value that goes on over several lines keeps its line breaks.
    pub fn iter(&self) -> impl Iterator<Item = [&[u8]; 2]> {
        self.spans.iter().map(|pair| pair.clone().map(|span| self.text[span].trim_ascii()))
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        let is_named = |[own, _]: &[&[u8]; 2]| own.eq_ignore_ascii_case(name.as_bytes());
        self.iter().find(is_named).map(|[_, value]| value)
    }
}
