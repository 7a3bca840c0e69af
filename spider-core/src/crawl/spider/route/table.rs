//! What `rules!` embeds: the rules, and the automata that match their patterns.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::cell::RefCell;
use std::ops::Range;

use smallvec::SmallVec;

use crate::extract::{LazyRegex, LazySelector, Step};

pub struct RuleTable {
    pub rules: &'static [Rule],
    /// For each pattern, the index of its rule. Patterns are numbered in the order of the rules.
    pub owners: &'static [u16],
    pub automata: &'static [Automaton],
    /// The patterns whose automaton would be too large, with their numbers.
    pub oversized: &'static [(u16, LazyRegex)],
}

/// A table's automata after the origin of a URL.
#[derive(Default)]
struct Scanned {
    table: usize,
    origin: String,
    states: Vec<usize>,
    matched: Matched,
}

thread_local! {
    /// URLs come a page at a time and mostly share its origin, so they go on from the latest.
    static LATEST: RefCell<Scanned> = RefCell::default();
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
    pub steps: &'static [Step],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    Start,
    Url,
    /// `carrying(T)`, or `named`, which carries nothing.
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
#[derive(Default)]
pub(crate) struct Matched(SmallVec<[u64; 8]>);

impl RuleTable {
    pub(crate) fn scan(&'static self, url: &str) -> Matched {
        let mut matched = Matched::default();
        LATEST.with_borrow_mut(|latest| {
            if latest.table != std::ptr::from_ref(self).addr() || !url.starts_with(&latest.origin) {
                self.scan_origin(url, latest);
            }
            matched.0.extend_from_slice(&latest.matched.0);
            for (automaton, &state) in self.automata.iter().zip(&latest.states) {
                let state = automaton.scan(state, &url[latest.origin.len()..], &mut matched);
                automaton.end(state, &mut matched);
            }
        });
        let oversized = self.oversized.iter().filter(|(_, regex)| regex.get().is_match(url));
        oversized.for_each(|&(pattern, _)| matched.insert(pattern));
        matched
    }

    fn scan_origin(&'static self, url: &str, latest: &mut Scanned) {
        let Scanned { table, origin, states, matched } = latest;
        let slashes = url.bytes().enumerate().filter(|&(_, byte)| byte == b'/');
        url[..slashes.map(|(at, _)| at + 1).nth(2).unwrap_or(url.len())].clone_into(origin);
        *table = std::ptr::from_ref(self).addr();
        *matched = Matched(SmallVec::from_elem(0, self.owners.len().div_ceil(64)));
        states.clear();
        states.extend(self.automata.iter().map(|automaton| automaton.scan(0, origin, matched)));
    }
}

impl Automaton {
    /// Each byte waits for the look-up of the one before, so that is all that its loop does.
    #[inline]
    fn scan(&self, mut state: usize, text: &str, matched: &mut Matched) -> usize {
        for byte in text.bytes() {
            let before = state;
            state = self.step(state, self.classes[usize::from(byte)].into());
            if state >= self.first_match && state != before {
                self.note(state, matched);
            }
        }
        state
    }

    fn end(&self, state: usize, matched: &mut Matched) {
        let state = self.step(state, self.row_len - 1);
        if state >= self.first_match {
            self.note(state, matched);
        }
    }

    #[inline]
    fn step(&self, state: usize, column: usize) -> usize {
        u32::from_le_bytes(self.transitions[column..][state]) as usize
    }

    #[cold]
    fn note(&self, state: usize, matched: &mut Matched) {
        let patterns = self.matches[(state - self.first_match) / self.row_len];
        patterns.iter().for_each(|&pattern| matched.insert(pattern));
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
            let rests = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            let rests = rests.take_while(|&word| word != 0);
            rests.map(move |word| index * 64 + word.trailing_zeros() as usize)
        })
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} => {}", self.label, self.action)
    }
}
