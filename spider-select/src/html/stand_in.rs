//! Small substitutes for text, names and attributes, which are all that the tree builder sees.
//!
//! Each keeps what the builder's decisions depend on, and fits in a tendril or an atom without
//! an allocation. The sink puts the real thing in the tree.

use foldhash::HashMap;
use html5ever::tendril::StrTendril;
use html5ever::{LocalName, QualName, ns};

use crate::tree::{Attributes, Draft, NameId, Span};

/// A run of text, in the three parts that the builder may keep or drop separately: a leading
/// line feed (`\n`), other leading white space (` `), and the rest (`x`).
#[derive(Clone, Copy, Default)]
pub(super) struct TextRun {
    bounds: [u32; 4],
}

impl TextRun {
    #[inline]
    pub fn new(span: Span, text: &str) -> (Self, StrTendril) {
        let feed = u32::from(text.starts_with('\n'));
        let blank = (text.len() - text.trim_ascii_start().len()) as u32;
        let bounds = [span.start, span.start + feed, span.start + blank, span.end];
        let stand_in = match (feed > 0, blank > feed, span.end > bounds[2]) {
            (true, true, true) => "\n x",
            (true, true, false) => "\n ",
            (true, false, true) => "\nx",
            (true, false, false) => "\n",
            (false, true, true) => " x",
            (false, true, false) => " ",
            (false, false, _) => "x",
        };
        (Self { bounds }, StrTendril::from_slice(stand_in))
    }

    /// The text that a piece of the stand-in stands for.
    #[inline]
    pub fn resolve(&self, piece: &str) -> Span {
        let part = |byte: Option<u8>| match byte {
            Some(b'\n') => 0,
            Some(b' ') => 1,
            _ => 2,
        };
        let (first, last) = (part(piece.bytes().next()), part(piece.bytes().next_back()));
        Span { start: self.bounds[first], end: self.bounds[last + 1] }
    }

    pub fn end(&self) -> u32 {
        self.bounds[3]
    }
}

/// An atom for a name that the builder has no rules for. Real long names would go into a global
/// table, behind a lock. This one has no letters, since some names are compared without case.
pub(super) fn unknown_name(name: NameId) -> LocalName {
    LocalName::from(&*digits(name.0))
}

/// Seven characters from `!` to `@`.
fn digits(number: u32) -> StrTendril {
    let bytes: [u8; 7] = std::array::from_fn(|place| b'!' + (number >> (5 * place) & 31) as u8);
    StrTendril::from_slice(std::str::from_utf8(&bytes).unwrap_or_default())
}

pub(super) fn attribute(name: LocalName, value: StrTendril) -> Vec<html5ever::Attribute> {
    vec![html5ever::Attribute { name: QualName::new(None, ns!(), name), value }]
}

/// The attribute lists of formatting elements, which the builder copies and compares.
#[derive(Default)]
pub(super) struct AttributeLists {
    lists: Vec<Attributes>,
    numbers: HashMap<String, u32>,
}

impl AttributeLists {
    /// A value that stands for `list` and for every list of the same attributes.
    pub fn stand_in(&mut self, list: Attributes, draft: &Draft) -> StrTendril {
        let next = self.lists.len() as u32;
        let number = *self.numbers.entry(key(list, draft)).or_insert(next);
        if number == next {
            self.lists.push(list);
        }
        digits(number)
    }

    #[inline]
    pub fn resolve(&self, value: &str) -> Attributes {
        let digits = value.bytes().rev().map(|digit| usize::from(digit - b'!'));
        self.lists[digits.fold(0, |number, digit| number << 5 | digit)]
    }
}

/// Names and values, in an order of their own, between NULs, which neither can hold.
fn key(list: Attributes, draft: &Draft) -> String {
    let mut attributes =
        smallvec::SmallVec::<[_; 4]>::from_slice(&draft.attributes[list.span.range()]);
    attributes.sort_unstable_by_key(|attribute| attribute.name);
    let parts = attributes
        .iter()
        .map(|a| [draft.names.get(a.name), "\0", draft.strings.get(a.value), "\0"]);
    let mut key = String::with_capacity(parts.clone().flatten().map(str::len).sum());
    key.extend(parts.flatten());
    key
}
