//! What one visit adds to the summary. It is gathered without a lock, and added in one step.

use url::Url;

use crate::crawl::base::{Cause, Failure, Skip};

#[derive(Default)]
pub(crate) struct Tally {
    pub seeds: u64,
    pub pages: u64,
    pub(super) unrouted: u64,
    /// Each rule that ran, and whether it failed.
    pub rules: Vec<(usize, bool)>,
    /// Each item's schema, and which of its columns are filled.
    pub items: Vec<(usize, Vec<bool>)>,
    pub dropped: Vec<&'static str>,
    pub(super) skipped: [u64; Skip::PLAIN.len()],
    pub(super) out_of_scope: Vec<(String, u64)>,
    pub(super) warnings: Vec<Failure>,
    pub failed_files: Vec<Failure>,
}

impl Tally {
    /// `is_unrouted` for a hand-made request that no rule claimed.
    pub fn page(&mut self, is_unrouted: bool) {
        self.pages += 1;
        self.unrouted += u64::from(is_unrouted);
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
