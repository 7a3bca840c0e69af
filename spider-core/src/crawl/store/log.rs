//! The log of items, which with the notes is all that feeds see of a store.

use super::notes::Notes;
use crate::crawl::base::{CrawlResult, Record};

pub(crate) trait Log {
    /// Tells this job from all others. `None` if it ends with the process.
    fn job_id(&self) -> Option<&str>;

    /// Whether other workers may add to it.
    fn is_shared(&self) -> bool {
        false
    }

    fn item_count(&mut self) -> CrawlResult<u64>;

    /// Up to `limit` items after the first `after`.
    fn items(&mut self, after: u64, limit: usize) -> CrawlResult<Vec<Record>>;

    /// Says that no feed will ask for the first `count` items again in this run.
    fn release_items(&mut self, _count: u64) {}
}

pub(crate) trait LogAndNotes: Log + Notes + Send {}

impl<T: Log + Notes + Send> LogAndNotes for T {}
