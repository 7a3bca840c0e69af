//! A value in its place: the text that `re` picked it from, and the markup that this came from.

use std::borrow::Cow;
use std::ops::Range;

use regex::{Captures, Regex};
use typed_spider_select::Match;

use super::options::Options;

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
    /// Markup of which only its [`digit_breaks`](Excerpt::digit_breaks) are kept.
    Breaks(Vec<usize>),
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
    pub fn pick(self, regex: &'a Regex, keeps_space: bool) -> Option<Self> {
        let (matched, picked) = match regex.captures_len() {
            1 => regex.find(&self.whole).map(|found| (found.range(), found.range()))?,
            _ => ranges(&regex.captures(&self.whole)?)?,
        };
        Some(self.narrowed(regex, matched, picked, keeps_space))
    }

    /// As [`pick`](Self::pick) does, for every match. Each keeps only the text that is near it, so
    /// that many matches in a long text take linear time.
    pub fn pick_all(&self, regex: &'a Regex, keeps_space: bool, options: &Options) -> Vec<Self> {
        const NEAR: usize = 100;
        let breaks = self.digit_breaks(options);
        let mut start = 0;
        let mut digits_before = 0;
        let picks = regex.captures_iter(&self.whole).filter_map(|groups| ranges(&groups));
        let picks = picks.map(|(matched, picked)| {
            let next = self.whole.floor_char_boundary(matched.start.saturating_sub(NEAR));
            digits_before += count_digits(&self.whole[start..next]);
            start = next;
            let near = &self.whole[start..self.whole.floor_char_boundary(matched.end + NEAR)];
            let provenance = match &self.provenance {
                Provenance::Node(node) if near.len() == self.whole.len() => {
                    Provenance::Node(node.clone())
                }
                _ => {
                    let later = &breaks[breaks.partition_point(|&at| at < digits_before)..];
                    let places = later.iter().map(|at| at - digits_before);
                    Provenance::Breaks(places.take_while(|&at| at <= near.len()).collect())
                }
            };
            let moved = |range: Range<usize>| range.start - start..range.end - start;
            let near = Self {
                currency: self.currency.clone(),
                is_machine_number: self.is_machine_number,
                ..Self::new(near.to_owned().into(), provenance)
            };
            near.narrowed(regex, moved(matched), moved(picked), keeps_space)
        });
        picks.collect()
    }

    fn narrowed(
        self,
        regex: &'a Regex,
        matched: Range<usize>,
        mut picked: Range<usize>,
        keeps_space: bool,
    ) -> Self {
        if !keeps_space {
            let text = &self.whole[picked.clone()];
            let start = picked.end - text.trim_start().len();
            picked = start..start + text.trim().len();
        }
        Self { picked, pattern: Some((regex, matched)), ..self }
    }

    /// Each place in the whole text where only markup and white space part two digits. A place is
    /// the number of digits before it.
    pub fn digit_breaks(&self, options: &Options) -> Vec<usize> {
        match &self.provenance {
            _ if options.raw || options.html => Vec::new(),
            Provenance::Plain => Vec::new(),
            Provenance::Node(node) => node.digit_breaks(options.readable),
            Provenance::Breaks(breaks) => breaks.clone(),
            Provenance::Joined(parts) => {
                let separator = options.join.unwrap_or_default();
                let is_digit = |c: char| c.is_ascii_digit();
                let mut breaks = Vec::new();
                let mut digits = 0;
                let mut may_meet = false;
                for part in parts {
                    let text = part.text().trim();
                    breaks.extend((may_meet && text.starts_with(is_digit)).then_some(digits));
                    breaks.extend(part.digit_breaks(options).iter().map(|at| at + digits));
                    digits += count_digits(text) + count_digits(separator);
                    if !text.is_empty() {
                        may_meet = separator.trim().is_empty() && text.ends_with(is_digit);
                    }
                }
                breaks
            }
        }
    }

    /// A joined text as one, for `re` to pick from.
    pub fn flattened(self, options: &Options) -> Self {
        Self { provenance: Provenance::Breaks(self.digit_breaks(options)), ..self }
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

/// All that matched, and the first group that takes part or else the same.
fn ranges(groups: &Captures) -> Option<(Range<usize>, Range<usize>)> {
    let picked = groups.iter().skip(usize::from(groups.len() > 1)).flatten().next()?;
    Some((groups.get(0)?.range(), picked.range()))
}

pub(super) fn count_digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}
