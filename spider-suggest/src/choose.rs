//! Trying the ways on every page, and choosing a field's source and fallbacks.

use std::collections::{HashMap, HashSet};

use crate::outline::{Id, Outline};
use crate::source::Source;
use crate::text::key;
use crate::ways::{Goal, Way, list_ways, shapes, ways};

/// What it costs to give a labelled page a wrong value, or none.
const WRONG: f32 = 16.0;
const MISSED: f32 = 10.0;
/// What it costs to give all the values of a list and more. The examples may be only a few of them.
const EXCESS: f32 = 7.0;
/// What it costs to give most of the values of a list. One of the examples may have a slip in it.
const NEAR: f32 = 12.0;
/// The most that a fallback for unseen pages may cost. Each further labelled value allows more.
const SPARE: f32 = 4.5;
/// The longest attribute that is worth keeping as such a fallback.
const LONGEST_SPARE: usize = 75;
/// How many ways to one node are kept, of those that meet every label.
const MOST_ALIKE: usize = 4;
/// How much more than the best a way may cost, and still be tried.
const MARGIN: f32 = 2.5;
/// The most ways that are run on the pages, and the most that are screened for that.
const MOST_TRIALS: usize = 150;
const MOST_SCREENED: usize = 4000;
/// The most labelled pages that ways are made from. They are tried on all.
const MOST_ORIGINS: usize = 6;

/// A page, and the values that a field has there, if they are known.
pub(crate) struct Case<'a> {
    pub outline: &'a Outline<'a>,
    pub values: Option<Vec<&'a str>>,
}

/// A way, and what it gives.
pub(crate) struct Trial {
    pub source: Source,
    pub cost: f32,
    /// The keys of the values on each page.
    pub answers: Vec<Answer>,
    /// The page that it was made from.
    origin: usize,
    /// What a selector finds first on each page.
    nodes: Vec<Option<Id>>,
    /// Whether it is right only by being the first of several values.
    is_ambiguous: bool,
}

/// Sorted, and each once.
pub(crate) type Answer = Vec<String>;

pub(crate) struct Choice {
    /// The source and its fallbacks.
    pub sources: Vec<Source>,
    /// A source that fits the labels about as well, and an unlabelled page on which it differs.
    pub rival: Option<(Source, usize)>,
}

pub(crate) fn answer<T: AsRef<str>>(texts: &[T], is_list: bool) -> Answer {
    let texts = texts.iter().take(if is_list { usize::MAX } else { 1 });
    let mut keys: Vec<_> =
        texts.map(|text| key(text.as_ref())).filter(|key| !key.is_empty()).collect();
    keys.sort();
    keys.dedup();
    keys
}

pub(crate) struct Judge<'a> {
    cases: &'a [Case<'a>],
    goal: Goal<'a>,
    wanted: Vec<Option<Answer>>,
}

impl<'a> Judge<'a> {
    pub fn new(cases: &'a [Case<'a>], goal: Goal<'a>) -> Self {
        let wanted = cases.iter().map(|case| Some(answer(case.values.as_ref()?, goal.is_list)));
        Self { cases, goal, wanted: wanted.collect() }
    }

    pub fn choose(&self) -> Choice {
        let trials = self.trials(MARGIN);
        let Some(first) = trials.first() else {
            return Choice { sources: Vec::new(), rival: None };
        };
        let mut chain = vec![first];
        // A way that is wrong on a page may still follow one that is right there.
        for start in trials.iter().take(30) {
            let mut own = vec![start];
            while own.len() < 3 && self.faults(&own) > 0.0 {
                let longer = trials.iter().take(60).map(|next| [&own[..], &[next]].concat());
                let best = longer.min_by(|a, b| self.total(a).total_cmp(&self.total(b)));
                let Some(best) = best.filter(|best| self.total(best) < self.total(&own)) else {
                    break;
                };
                own = best;
            }
            if self.total(&own) < self.total(&chain) {
                chain = own;
            }
        }
        let rival = self.rival(&chain, &trials);
        chain.extend(self.spare(&chain, &trials));
        let mut sources: Vec<_> = chain.iter().map(|trial| trial.source.clone()).collect();
        for shape in shapes(&sources[0]) {
            if !sources.contains(&shape) && self.is_harmless(&shape) {
                sources.insert(1, shape);
            }
        }
        Choice { sources, rival }
    }

    /// The ways that are right on some page and within `margin` of the best, from the best.
    pub fn trials(&self, margin: f32) -> Vec<Trial> {
        let mut candidates: Vec<(usize, Way)> = Vec::new();
        let labelled = self.cases.iter().enumerate().filter_map(|(at, case)| {
            Some((at, case.outline, case.values.as_ref().filter(|values| !values.is_empty())?))
        });
        for (at, outline, values) in labelled.take(MOST_ORIGINS) {
            let found = if self.goal.is_list {
                list_ways(outline, values, self.goal)
            } else {
                ways(outline, values[0], self.goal)
            };
            candidates.extend(found.into_iter().take(MOST_SCREENED).map(|way| (at, way)));
        }
        candidates.sort_by(|a, b| a.1.cost.total_cmp(&b.1.cost));

        let mut trials = Vec::new();
        let mut seen = HashSet::new();
        let mut failed = HashSet::new();
        let mut best = f32::INFINITY;
        let dearest_spare = self.dearest_spare();
        let mut settled: HashMap<_, usize> = HashMap::new();
        for (at, way) in candidates {
            let is_only_a_spare = way.cost > best + margin;
            if is_only_a_spare && way.cost > dearest_spare || trials.len() >= MOST_TRIALS {
                break;
            }
            let outline = self.cases[at].outline;
            let settled = settled.entry((at, way.node)).or_default();
            let most = if is_only_a_spare { 1 } else { MOST_ALIKE };
            if *settled >= most && way.node.is_some()
                || is_only_a_spare && !is_neat(&way.source)
                || seen.contains(&way.source)
                || !way.screen(outline, self.goal)
            {
                continue;
            }
            // Ways that find the same nodes, and read them alike, fail alike.
            let nodes = way.select(outline, None).map(|found| {
                found.iter().map(|found| (found.span().start, found.name())).collect::<Vec<_>>()
            });
            let reading =
                nodes.map(|nodes| (at, nodes, way.source.options.clone(), way.source.is_link));
            if reading.as_ref().is_some_and(|reading| failed.contains(reading)) {
                continue;
            }
            let (cost, source) = (way.cost, way.source.clone());
            match self.run(at, way) {
                Some(trial) => {
                    *settled += usize::from(self.total(&[&trial]) <= cost);
                    best = best.min(self.total(&[&trial]));
                    seen.insert(source);
                    trials.push(trial);
                }
                None => failed.extend(reading),
            }
        }
        trials.sort_by(|a, b| self.total(&[a]).total_cmp(&self.total(&[b])));
        trials
    }

    fn run(&self, origin: usize, way: Way) -> Option<Trial> {
        let is_list = self.goal.is_list;
        let texts = way.source.texts(self.cases[origin].outline.page);
        let own = answer(&texts, is_list);
        if self.fault(origin, &own) >= WRONG || own.is_empty() {
            return None;
        }
        let mut cost = way.cost;
        let mut answers = Vec::new();
        let mut others: usize = 0;
        for (at, case) in self.cases.iter().enumerate() {
            let texts =
                if at == origin { texts.clone() } else { way.source.texts(case.outline.page) };
            others = others.max(answer(&texts, true).len().saturating_sub(1));
            answers.push(answer(&texts, is_list));
        }
        let is_ambiguous = !is_list && others > 0;
        if is_ambiguous {
            cost += 1.2 + 0.3 * (others as f32).ln();
        } else if !is_list && texts.len() > 1 {
            cost += 0.4;
        }
        let first = |case: &Case| case.outline.id_of(&way.select(case.outline, None)?.first()?);
        let nodes = self.cases.iter().map(first).collect();
        Some(Trial { source: way.source, cost, answers, origin, nodes, is_ambiguous })
    }

    fn fault(&self, at: usize, given: &Answer) -> f32 {
        let Some(wanted) = &self.wanted[at] else { return 0.0 };
        let shared = wanted.iter().filter(|value| given.binary_search(value).is_ok()).count();
        let share = shared as f32 / (given.len() + wanted.len() - shared) as f32;
        if given == wanted {
            0.0
        } else if given.is_empty() {
            MISSED
        } else if self.goal.is_list && !wanted.is_empty() && shared == wanted.len() {
            EXCESS + 3.0 * (1.0 - share)
        } else if share > 0.6 {
            NEAR + 8.0 * (1.0 - share)
        } else {
            WRONG
        }
    }

    fn faults(&self, chain: &[&Trial]) -> f32 {
        (0..self.cases.len()).map(|at| self.fault(at, given(chain, at))).sum()
    }

    fn total(&self, chain: &[&Trial]) -> f32 {
        let dearest = chain.iter().map(|trial| trial.cost).fold(f32::MIN, f32::max);
        dearest + 2.0 * (chain.len() - 1) as f32 + self.faults(chain) + self.doubts(chain)
    }

    /// What the unlabelled pages say against it: it finds nothing there, or only what every page has.
    fn doubts(&self, chain: &[&Trial]) -> f32 {
        let others = self.unlabelled().count() as f32;
        let example = given(chain, chain[0].origin);
        let empty = self.unlabelled().filter(|&at| given(chain, at).is_empty()).count() as f32;
        let is_fixed = (0..self.cases.len()).all(|at| given(chain, at) == example);
        if others == 0.0 { 0.0 } else { 3.0 * empty / others + if is_fixed { 2.0 } else { 0.0 } }
    }

    fn unlabelled(&self) -> impl Iterator<Item = usize> {
        (0..self.cases.len()).filter(|&at| self.wanted[at].is_none())
    }

    fn dearest_spare(&self) -> f32 {
        let distinct: HashSet<_> =
            self.wanted.iter().flatten().filter(|own| !own.is_empty()).collect();
        SPARE + 1.5 * distinct.len().saturating_sub(1).min(2) as f32
    }

    /// A fallback for pages that were not seen: a sure way to the same values in another place. A
    /// value as short as a small number may be there by chance, so that takes the surest of ways.
    fn spare<'t>(&self, chain: &[&'t Trial], trials: &'t [Trial]) -> Option<&'t Trial> {
        let &[first] = chain else { return None };
        let at = first.origin;
        let outline = self.cases[at].outline;
        let is_short = first.answers[at].iter().map(String::len).sum::<usize>() < 5;
        let dearest = if is_short { 2.0 } else { self.dearest_spare() };
        let is_elsewhere = |trial: &Trial| match (first.nodes[at], trial.nodes[at]) {
            (Some(a), Some(b)) => !outline.holds(a, b) && !outline.holds(b, a),
            _ => trial.source.is_selector() != first.source.is_selector(),
        };
        trials.iter().find(|trial| {
            let agrees = |at: usize| {
                trial.answers[at] == first.answers[at]
                    || self.wanted[at].is_none() && first.answers[at].is_empty()
            };

            trial.cost < dearest
                && !trial.is_ambiguous
                && is_neat(&trial.source)
                && is_elsewhere(trial)
                && trial.source.is_link == first.source.is_link
                && (0..self.cases.len()).all(agrees)
        })
    }

    fn is_harmless(&self, source: &Source) -> bool {
        let is_harmless = |(at, case): (usize, &Case)| {
            let given = answer(&source.texts(case.outline.page), self.goal.is_list);
            given.is_empty() || self.fault(at, &given) == 0.0
        };
        self.cases.iter().enumerate().all(is_harmless)
    }

    fn rival(&self, chain: &[&Trial], trials: &[Trial]) -> Option<(Source, usize)> {
        let is_close = |trial: &&Trial| self.total(&[trial]) <= self.total(chain) + 1.5;
        trials.iter().take_while(is_close).find_map(|trial| {
            let differs = |&at: &usize| {
                !trial.answers[at].is_empty() && trial.answers[at] != *given(chain, at)
            };
            Some((trial.source.clone(), self.unlabelled().find(differs)?))
        })
    }
}

/// Whether it is short, and free of positions and exceptions.
fn is_neat(source: &Source) -> bool {
    let attribute = source.attribute();
    attribute.len() <= LONGEST_SPARE
        && !attribute.contains("-of-type")
        && !attribute.contains(":not(")
}

/// What the first source that has a value gives.
fn given<'t>(chain: &[&'t Trial], at: usize) -> &'t Answer {
    let mut answers = chain.iter().map(|trial| &trial.answers[at]);
    answers.find(|answer| !answer.is_empty()).unwrap_or(&chain[0].answers[at])
}
