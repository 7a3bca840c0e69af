//! The log of items, which with the notes is all that feeds see of a store.

use serde::{Deserialize, Serialize, Serializer};

use super::notes::Notes;
use crate::crawl::base::{CrawlResult, Record};

/// An item of the log, with what a later run needs to find it again.
#[derive(Deserialize)]
#[serde(from = "Stored")]
pub(crate) struct Logged {
    pub record: Record,
    /// The id of its page, which format 1 did not keep.
    pub page: Option<u64>,
    /// The fingerprint of its `unique_by` key.
    pub key: Option<u128>,
}

#[derive(Deserialize)]
struct Stored(
    String,
    String,
    Option<String>,
    #[serde(default)] Option<u64>,
    #[serde(default)] Option<u128>,
);

impl From<Stored> for Logged {
    fn from(Stored(kind, json, row, page, key): Stored) -> Self {
        Self { record: Record { kind: kind.into(), json, row }, page, key }
    }
}

impl Serialize for Logged {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { record: Record { kind, json, row }, page, key } = self;
        (kind, json, row, page, key).serialize(serializer)
    }
}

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
