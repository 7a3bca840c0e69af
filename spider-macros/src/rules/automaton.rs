//! Builds the patterns into as few DFAs as fit a size budget.

use std::ops::Range;

use regex_automata::MatchKind;
use regex_automata::dfa::{Automaton as _, StartKind, dense};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::start;
use regex_syntax::hir::Hir;

/// The most bytes for one DFA. A set that needs more is split in two.
const BUDGET: usize = 1 << 20;

pub struct Matcher {
    pub automata: Vec<Automaton>,
    /// Patterns that are over the budget alone, with their numbers. They stay regexes.
    pub oversized: Vec<(usize, String)>,
    count: usize,
}

/// A DFA as plain tables. State 0 is the start, and states in which patterns match come last.
pub struct Automaton {
    pub classes: [u8; 256],
    /// For each state, the next one for each class, and then for the end of the input.
    pub rows: Vec<Vec<usize>>,
    /// For each state, the patterns that have just matched.
    pub matches: Vec<Vec<usize>>,
}

impl Matcher {
    pub fn new(patterns: &[&Hir]) -> Self {
        let mut matcher =
            Self { automata: Vec::new(), oversized: Vec::new(), count: patterns.len() };
        matcher.add(patterns, 0..patterns.len());
        matcher
    }

    fn add(&mut self, patterns: &[&Hir], numbers: Range<usize>) {
        if numbers.is_empty() {
            return;
        }
        match Automaton::new(&patterns[numbers.clone()], numbers.start) {
            Some(automaton) => self.automata.push(automaton),
            None if numbers.len() == 1 => {
                self.oversized.push((numbers.start, patterns[numbers.start].to_string()))
            }
            None => {
                let middle = numbers.start.midpoint(numbers.end);
                self.add(patterns, numbers.start..middle);
                self.add(patterns, middle..numbers.end);
            }
        }
    }

    /// For each pattern, whether it occurs in `url`.
    pub fn scan(&self, url: &str) -> Vec<bool> {
        let mut matched = vec![false; self.count];
        for automaton in &self.automata {
            let columns = url.bytes().map(|byte| automaton.classes[usize::from(byte)].into());
            let mut state = 0;
            for column in columns.chain([automaton.end_column()]) {
                state = automaton.rows[state][column];
                automaton.matches[state].iter().for_each(|&pattern| matched[pattern] = true);
            }
        }
        for (pattern, source) in &self.oversized {
            matched[*pattern] = regex::Regex::new(source).is_ok_and(|regex| regex.is_match(url));
        }
        matched
    }
}

impl Automaton {
    /// `None` if it is over the budget.
    pub fn new(patterns: &[&Hir], first_number: usize) -> Option<Self> {
        let config = thompson::Config::new().utf8(false).which_captures(WhichCaptures::None);
        let config = config.nfa_size_limit(Some(BUDGET));
        let nfa = thompson::Compiler::new().configure(config).build_many_from_hir(patterns).ok()?;
        let config =
            dense::Config::new().match_kind(MatchKind::All).start_kind(StartKind::Unanchored);
        let config = config
            .accelerate(false)
            .dfa_size_limit(Some(BUDGET))
            .determinize_size_limit(Some(4 * BUDGET));
        let dfa = dense::Builder::new().configure(config).build_from_nfa(&nfa).ok()?;

        let classes: [u8; 256] = std::array::from_fn(|byte| dfa.byte_classes().get(byte as u8));
        let mut examples: Vec<u8> = (0..=255).collect();
        examples.dedup_by_key(|byte| classes[usize::from(*byte)]);
        let row_of = |state| {
            let next = examples.iter().map(|&byte| dfa.next_state(state, byte));
            next.chain([dfa.next_eoi_state(state)]).collect::<Vec<_>>()
        };

        // A state's id is the offset of its row, so shifting it gives a small index.
        let index_of =
            |state: regex_automata::util::primitives::StateID| state.as_usize() >> dfa.stride2();
        let start = dfa.start_state(&start::Config::new()).ok()?;
        let (mut found, mut is_found) =
            (vec![(start, row_of(start))], vec![false; BUDGET >> dfa.stride2()]);
        is_found[index_of(start)] = true;
        let mut visited = 0;
        while let Some((_, row)) = found.get(visited).cloned() {
            let new = row
                .into_iter()
                .filter(|&next| !std::mem::replace(&mut is_found[index_of(next)], true));
            found.extend(new.map(|next| (next, row_of(next))));
            visited += 1;
        }
        found.sort_by_key(|&(state, _)| dfa.is_match_state(state));
        let mut numbers = vec![0; is_found.len()];
        found
            .iter()
            .enumerate()
            .for_each(|(number, &(state, _))| numbers[index_of(state)] = number);

        let matches_in = |state| {
            let count = if dfa.is_match_state(state) { dfa.match_len(state) } else { 0 };
            (0..count)
                .map(|index| first_number + dfa.match_pattern(state, index).as_usize())
                .collect()
        };
        Some(Self {
            classes,
            rows: found
                .iter()
                .map(|(_, row)| row.iter().map(|&next| numbers[index_of(next)]).collect())
                .collect(),
            matches: found.iter().map(|&(state, _)| matches_in(state)).collect(),
        })
    }

    pub fn end_column(&self) -> usize {
        self.rows[0].len() - 1
    }
}
