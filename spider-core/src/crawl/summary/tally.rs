//! What one visit adds to the summary. It is gathered without a lock, and added in one step.

use serde::{Deserialize, Serialize};
use url::Url;

use super::fields::Value;
use crate::crawl::base::{Cause, Failure, Skip};
use crate::extract::{FieldMatches, Page};

#[derive(Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub(crate) struct Tally {
    pub seeds: u64,
    pub pages: u64,
    pub(super) unrouted: u64,
    /// Each rule that ran, and whether it failed.
    pub rules: Vec<(usize, bool)>,
    /// Each item's schema, and its columns.
    pub items: Vec<(usize, Vec<Value>)>,
    /// The page that was read.
    pub(super) url: Option<Url>,
    pub(super) matches: Vec<FieldMatches>,
    /// Each rule for which the page was of no use, and why.
    pub(super) losses: Vec<(usize, Failure)>,
    pub(super) is_unfetched: bool,
    pub dropped: Vec<&'static str>,
    pub(super) skipped: [u64; Skip::PLAIN.len()],
    pub out_of_scope: Vec<(String, u64)>,
    pub warnings: Vec<Failure>,
    pub failed_files: Vec<Failure>,
}

impl Tally {
    /// `is_unrouted` for a hand-made request that no rule claimed.
    pub fn page(&mut self, is_unrouted: bool) {
        self.pages += 1;
        self.unrouted += u64::from(is_unrouted);
    }

    /// Takes what the page has counted while its callbacks ran.
    pub fn read(&mut self, page: &Page) {
        self.url = Some(page.url().clone());
        self.matches = page.take_matches();
    }

    /// The page that was read.
    pub fn url(&self) -> Option<&Url> {
        self.url.as_ref()
    }

    /// A rule has run. Its page is lost if it had more failures than results, so one bad row loses none.
    pub fn rule(&mut self, rule: usize, failures: &[Failure], results: usize) {
        self.rules.push((rule, !failures.is_empty()));
        if failures.len() > results {
            self.losses.push((rule, failures[0].clone()));
        }
    }

    /// A request has brought no page.
    pub fn unfetched(&mut self, rule: Option<usize>, failure: &Failure) {
        self.is_unfetched = true;
        self.losses.extend(rule.map(|rule| (rule, failure.clone())));
    }

    pub fn skip(&mut self, skip: Skip) {
        self.skipped[skip as usize] += 1;
    }

    /// Each reason that has come up, with its count.
    pub fn skips(&self) -> impl Iterator<Item = (Skip, u64)> {
        Skip::PLAIN.iter().map(|row| row.0).zip(self.skipped).filter(|&(_, count)| count > 0)
    }

    pub fn out_of_scope(&mut self, host: String, links: u64) {
        self.skipped[Skip::OutOfScope as usize] += links;
        match self.out_of_scope.last_mut() {
            Some((last, count)) if *last == host => *count += links,
            _ => self.out_of_scope.push((host, links)),
        }
    }

    pub fn warn(&mut self, url: &Url, message: &str) {
        self.warnings.push(Failure::new(url, Cause::Warning, message));
    }
}
