//! How far a feed that keeps its own place has read a job's log.

use std::fmt;

use super::error::{FeedError, Result};
use super::interface::{Context, Existing};
use crate::crawl::base::Record;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Position {
    pub count: u64,
    /// A hash of the last of those items, to tell if the job has lost its log's end since.
    last: u64,
}

impl Position {
    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Result<Self> {
        let (count, last) = text.split_once(':').unwrap_or_default();
        Ok(Self { count: count.parse()?, last: u64::from_str_radix(last, 16)? })
    }

    pub fn after(self, records: &[Record]) -> Self {
        let Some(last) = records.last() else { return self };
        Self { count: self.count + records.len() as u64, last: hash(last) }
    }

    /// Whether the job's log still leads up to here. If not, the feed must be written anew.
    pub fn is_in_log(self, context: &mut Context) -> Result<bool> {
        let Some(before_last) = self.count.checked_sub(1) else { return Ok(true) };
        if context.store.items(before_last, 1)?.first().map(hash) == Some(self.last) {
            return Ok(true);
        }
        let reason = "it has items that the job has since lost; \
            move it away or name a new feed, and the job writes all that it has there";
        let is_replaced = matches!(context.existing, Existing::Replace | Existing::Upsert);
        if is_replaced { Ok(false) } else { Err(FeedError::Refused(reason.into())) }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{:016x}", self.count, self.last)
    }
}

fn hash(record: &Record) -> u64 {
    xxhash_rust::xxh3::xxh3_64(record.json.as_bytes())
}
