//! A value in its place: the text that `re` picked it from, and the markup that this came from.

use std::borrow::Cow;
use std::ops::Range;

use regex::Regex;
use typed_spider_select::Match;

/// A reader of numbers or dates looks around its value, to see that it has all of it.
#[derive(Debug)]
pub(crate) struct Excerpt<'a> {
    whole: Cow<'a, str>,
    picked: Range<usize>,
    /// The pattern, and all that it matched.
    pattern: Option<(&'a Regex, Range<usize>)>,
    pub provenance: Provenance<'a>,
    /// The currency that its entity gives, such as an offer's `priceCurrency`.
    pub currency: Option<Cow<'a, str>>,
    /// Whether it is a number of JSON or of a script, as written there. Its decimal mark is then a
    /// point, whatever the field's `decimal` says. A string is not one, even if it should be.
    pub is_machine_number: bool,
}

#[derive(Debug)]
pub(crate) enum Provenance<'a> {
    /// Not markup, but a value of JSON.
    Plain,
    Node(Match<'a>),
    Joined(Vec<Excerpt<'a>>),
}

impl<'a> Excerpt<'a> {
    pub fn new(whole: Cow<'a, str>, provenance: Provenance<'a>) -> Self {
        let picked = 0..whole.len();
        Self { whole, picked, pattern: None, provenance, currency: None, is_machine_number: false }
    }

    /// The same pick from the same text with each character changed, and without its markup.
    pub fn map(&self, change: fn(char) -> char) -> Self {
        let place = |at: usize| self.whole[..at].chars().map(|c| change(c).len_utf8()).sum();
        let moved = |range: &Range<usize>| place(range.start)..place(range.end);
        Self {
            picked: moved(&self.picked),
            pattern: self.pattern.as_ref().map(|(regex, matched)| (*regex, moved(matched))),
            currency: self.currency.clone(),
            ..Self::new(self.whole.chars().map(change).collect(), Provenance::Plain)
        }
    }

    /// Narrows it to the first group that takes part, or to the whole match if there is no group.
    pub fn pick(mut self, regex: &'a Regex, keeps_space: bool) -> Option<Self> {
        let (matched, picked) = match regex.captures_len() {
            1 => regex.find(&self.whole).map(|found| (found, found))?,
            _ => {
                let groups = regex.captures(&self.whole)?;
                (groups.get(0)?, groups.iter().skip(1).flatten().next()?)
            }
        };
        self.pattern = Some((regex, matched.range()));
        self.picked = picked.range();
        if !keeps_space {
            let start = picked.end() - picked.as_str().trim_start().len();
            self.picked = start..start + picked.as_str().trim().len();
        }
        Some(self)
    }

    pub fn text(&self) -> &str {
        &self.whole[self.picked.clone()]
    }

    pub fn whole(&self) -> &str {
        &self.whole
    }

    pub fn before(&self) -> &str {
        &self.whole[..self.picked.start]
    }

    pub fn after(&self) -> &str {
        &self.whole[self.picked.end..]
    }

    /// Whether the pattern spells out this part of the whole text, and so leaves it out on purpose.
    pub fn is_spelled_out(&self, part: Range<usize>) -> bool {
        self.pattern.as_ref().is_some_and(|(regex, matched)| {
            matched.contains(&part.start) && regex.as_str().contains(&self.whole[part])
        })
    }
}
