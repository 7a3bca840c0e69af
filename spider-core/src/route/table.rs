//! What `rules!` embeds: the rules, and the automata that match their patterns.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::ops::Range;

use smallvec::SmallVec;

use crate::lazy::{LazyRegex, LazySelector};

pub struct RuleTable {
    pub rules: &'static [Rule],
    /// For each pattern, the index of its rule. Patterns are numbered in the order of the rules.
    pub owners: &'static [u16],
    pub automata: &'static [Automaton],
    /// The patterns whose automaton would be too large, with their numbers.
    pub oversized: &'static [(u16, LazyRegex)],
}

pub struct Rule {
    /// All of it, for `--routes`.
    pub written: &'static str,
    /// The trigger and its arguments.
    pub label: &'static str,
    /// What follows `=>`. A job knows a route by this, so that rules may be reordered.
    pub action: &'static str,
    pub trigger: Trigger,
    pub allow: Range<usize>,
    pub deny: Range<usize>,
    pub within: &'static [LazySelector],
    /// One regex for each `allow` pattern, if there are named groups to read.
    pub captures: &'static [LazyRegex],
    pub groups: &'static [&'static str],
    pub statuses: &'static [u16],
    pub has_callback: bool,
    pub follows: bool,
    pub renders: bool,
    /// One selector or none.
    pub render_until: &'static [LazySelector],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    Start,
    Url,
    Carrying,
}

/// A DFA that finds which of its patterns occur anywhere in a URL.
pub struct Automaton {
    pub classes: &'static [u8; 256],
    /// Rows of little-endian states, a column for each class and a last one for the end of input.
    /// A state is the index at which its row starts, and the first state is 0.
    pub transitions: &'static [[u8; 4]],
    pub row_len: usize,
    /// The states from here on are those in which patterns have matched.
    pub first_match: usize,
    pub matches: &'static [&'static [u16]],
}

/// A set of pattern numbers.
pub(crate) struct Matched(SmallVec<[u64; 8]>);

impl RuleTable {
    pub(crate) fn scan(&self, url: &str) -> Matched {
        let mut matched = Matched(SmallVec::from_elem(0, self.owners.len().div_ceil(64)));
        self.automata.iter().for_each(|automaton| automaton.scan(url.as_bytes(), &mut matched));
        let oversized = self.oversized.iter().filter(|(_, regex)| regex.get().is_match(url));
        oversized.for_each(|&(pattern, _)| matched.insert(pattern));
        matched
    }
}

impl Automaton {
    #[inline]
    fn scan(&self, url: &[u8], matched: &mut Matched) {
        let (mut state, mut noted) = (0, 0);
        let mut step = |column: usize| {
            state = u32::from_le_bytes(self.transitions[state + column]) as usize;
            if state >= self.first_match && state != noted {
                noted = state;
                let patterns = self.matches[(state - self.first_match) / self.row_len];
                patterns.iter().for_each(|&pattern| matched.insert(pattern));
            }
        };
        url.iter().for_each(|&byte| step(self.classes[usize::from(byte)].into()));
        step(self.row_len - 1);
    }
}

impl Matched {
    #[inline]
    fn insert(&mut self, pattern: u16) {
        self.0[usize::from(pattern / 64)] |= 1 << (pattern % 64);
    }

    pub fn any_of(&self, mut patterns: Range<usize>) -> bool {
        patterns.any(|pattern| self.0[pattern / 64] >> (pattern % 64) & 1 == 1)
    }

    /// In rising order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let remaining =
                std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            remaining
                .take_while(|&word| word != 0)
                .map(move |word| index * 64 + word.trailing_zeros() as usize)
        })
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} => {}", self.label, self.action)
    }
}
