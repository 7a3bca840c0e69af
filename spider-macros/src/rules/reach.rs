//! Answers whether any URL at all matches some patterns and escapes others.

use std::collections::HashSet;

use regex_syntax::hir::{Class, Hir, HirKind};

use super::automaton::{Automaton, Matcher};
use super::pattern::Pattern;

/// Every URL that is routed: as the `url` crate writes it, without a fragment.
const URL: &str = r"(?-u)^https?://(?:[!$-.0-;=A-~]*@)?[a-z0-9._:\[\]-]+/[!$-;=?-~]*";
/// What may follow that, for a rule that renders.
const ROUTE: &str = "(?:#[/!][!$-;=?-~]*)?";

pub struct Urls {
    shape: Hir,
    matcher: Matcher,
}

impl Urls {
    pub fn new(has_routes: bool) -> Self {
        let route = if has_routes { ROUTE } else { "" };
        let shape = regex_syntax::parse(&format!("{URL}{route}$")).expect("this is a valid regex");
        Self { matcher: Matcher::new(&[&shape]), shape }
    }

    /// A few URLs that may well match. One that does spares the search of [`Self::any`].
    pub fn guesses(&self, pattern: &Pattern) -> Vec<String> {
        let text = shortest(&pattern.search);
        let starts = ["https://x.example/", "", "https://", "https://x"];
        let urls = starts
            .into_iter()
            .flat_map(|start| [format!("{start}{text}"), format!("{start}{text}/")]);
        urls.filter(|url| self.matcher.scan(url)[0]).collect()
    }

    /// Whether `wanted` holds for any URL, given which of up to 31 `sets` have a pattern that
    /// matches it. If that is too costly to find out, the answer is yes.
    pub fn any(&self, sets: &[&[Pattern]], wanted: impl Fn(&[bool]) -> bool) -> bool {
        let numbered = sets
            .iter()
            .enumerate()
            .flat_map(|(set, patterns)| patterns.iter().map(move |p| (set, &p.search)));
        let (owners, patterns): (Vec<_>, Vec<_>) =
            numbered.chain([(sets.len(), &self.shape)]).unzip();
        let Some(automaton) = Automaton::new(&patterns, 0) else { return true };
        let step = |(state, matched): (usize, u32), column: usize| {
            let state = automaton.rows[state][column];
            (
                state,
                automaton.matches[state]
                    .iter()
                    .fold(matched, |all, &pattern| all | 1 << owners[pattern]),
            )
        };
        let (mut waiting, mut seen) = (vec![(0, 0)], HashSet::new());
        while let Some(place) = waiting.pop() {
            let (_, matched) = step(place, automaton.end_column());
            let flags: Vec<_> = (0..=sets.len()).map(|set| matched >> set & 1 == 1).collect();
            if flags[sets.len()] && wanted(&flags) {
                return true;
            }
            let next = (0..automaton.end_column()).map(|column| step(place, column));
            waiting.extend(next.filter(|&next| seen.insert(next)));
        }
        false
    }
}

fn shortest(hir: &Hir) -> String {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => String::new(),
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into(),
        HirKind::Class(class) => {
            let class = match class {
                Class::Bytes(class) => Some(class.clone()),
                Class::Unicode(class) => class.to_byte_class(),
            };
            let bytes = || {
                class
                    .iter()
                    .flat_map(|class| class.iter())
                    .flat_map(|range| range.start()..=range.end())
            };
            let plain = bytes().filter(u8::is_ascii_alphanumeric).max();
            plain.or(bytes().next()).map(char::from).into_iter().collect()
        }
        HirKind::Repetition(repetition) => {
            shortest(&repetition.sub).repeat(repetition.min.min(1000) as usize)
        }
        HirKind::Capture(group) => shortest(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(shortest).collect(),
        HirKind::Alternation(choices) => choices.first().map(shortest).unwrap_or_default(),
    }
}
