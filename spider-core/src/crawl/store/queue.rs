//! The queue of requests, and the duplicate filter in front of it.

use std::sync::Arc;

use super::entry::Entry;
use super::page::PageRecord;
use crate::crawl::base::{CrawlResult, Failure, Record};
use crate::crawl::summary::Counts;
use crate::extract::Fingerprint;

/// What the duplicate filter knows a request or an item by.
#[derive(Clone, Copy)]
pub(crate) struct Key {
    pub fingerprint: Fingerprint,
    /// Kept with the first sighting, to tell a true repeat from one that asks for something else.
    pub tag: Tag,
}

/// What a request asks to be done with its page.
#[derive(Clone, Copy)]
pub(crate) enum Tag {
    Plain,
    Start,
    /// The hash of its value.
    Carried(i64),
}

impl From<Tag> for i64 {
    fn from(tag: Tag) -> Self {
        match tag {
            Tag::Plain => 0,
            Tag::Start => 1,
            Tag::Carried(hash) => hash,
        }
    }
}

impl From<i64> for Tag {
    fn from(stored: i64) -> Self {
        [Self::Plain, Self::Start]
            .into_iter()
            .find(|&tag| i64::from(tag) == stored)
            .unwrap_or(Self::Carried(stored))
    }
}

impl Key {
    pub(super) fn of_item(fingerprint: Fingerprint) -> Self {
        Self { fingerprint, tag: Tag::Plain }
    }

    pub fn compare(self, stored_tag: Option<i64>) -> Seen {
        match stored_tag {
            None => Seen::New,
            Some(tag) if tag == i64::from(self.tag) => Seen::Same,
            Some(_) => Seen::Differs,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Seen {
    New,
    Same,
    /// Seen, with another tag.
    Differs,
}

/// A request on its way to the queue.
pub(crate) struct Candidate {
    pub entry: Entry,
    /// `None` to skip the duplicate filter.
    pub key: Option<Key>,
    /// Whether it is past `max_depth`, and so is set aside for a later run without counting as seen.
    pub is_parked: bool,
}

/// All that came of one request. It is stored whole or not at all.
#[derive(Default)]
pub(crate) struct Finished {
    pub requests: Vec<Candidate>,
    pub items: Vec<(Option<Fingerprint>, Record)>,
    /// With the entry to queue again if asked.
    pub failure: Option<(Failure, Entry)>,
    /// Only for a job. The first is the record of the page that the items are from.
    pub pages: Vec<PageRecord>,
    /// Only for a shared store: its counts as one line, in case its worker dies before saving them.
    #[cfg_attr(not(feature = "redis"), allow(dead_code))]
    pub tally: Option<String>,
}

/// What the duplicate filter made of each request and item.
#[derive(Debug, PartialEq)]
pub(crate) struct Accepted {
    pub requests: Vec<Seen>,
    pub items: Vec<Seen>,
}

/// The right to finish one entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Lease(pub u64);

pub(crate) trait Queue {
    /// Queues those that the duplicate filter has not seen.
    fn offer(&mut self, candidates: Vec<Candidate>) -> CrawlResult<Vec<Seen>>;

    /// Whether an item with this key has been stored.
    fn has_seen(&mut self, item: Fingerprint) -> CrawlResult<bool>;

    /// The hosts that may have gained entries since the last call, or at first all that have any.
    fn woken_hosts(&mut self) -> CrawlResult<Vec<String>>;

    /// A host's next entry: the oldest of the highest priority. If it is never finished, it is
    /// queued again.
    fn take(&mut self, host: &str) -> CrawlResult<Option<(Lease, Entry)>>;

    fn take_each(&mut self, hosts: &[Arc<str>]) -> CrawlResult<Vec<Option<(Lease, Entry)>>> {
        hosts.iter().map(|host| self.take(host)).collect()
    }

    /// Queues entries that were taken, each as it now is, without counting them as done.
    fn put_back(&mut self, entries: Vec<(Lease, Entry)>) -> CrawlResult;

    /// Marks the end of a redirect as seen. If it is new, the leased entry becomes `moved`, so that
    /// a restart goes straight there.
    fn claim(&mut self, lease: Lease, key: Key, moved: Entry) -> CrawlResult<Seen>;

    /// `None` if the lease has passed to another worker, and nothing was stored.
    fn finish(&mut self, lease: Lease, finished: Finished) -> CrawlResult<Option<Accepted>>;

    fn finish_each(&mut self, pages: Vec<(Lease, Finished)>) -> CrawlResult<Vec<Option<Accepted>>> {
        pages.into_iter().map(|(lease, finished)| self.finish(lease, finished)).collect()
    }

    /// Queues parked entries up to `max_depth`, and with `failed` the failures too.
    fn requeue(&mut self, failed: bool, max_depth: Option<u32>) -> CrawlResult;

    fn counts(&mut self) -> CrawlResult<Counts>;
}
