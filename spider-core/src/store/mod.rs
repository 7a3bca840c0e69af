//! A crawl's state: the queue, the seen set, failures and the log of items.

mod entry;
mod journal;
mod memory;
#[cfg(feature = "redis")]
mod redis;
mod spool;
mod sqlite;
mod status;
#[cfg(test)]
mod suite;
mod tables;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use self::entry::{Entry, Role, Route};
pub(crate) use self::journal::{Journal, Written};
pub use self::status::JobStatus;
use crate::failure::CrawlResult;
use crate::{CrawlError, Failure, Fingerprint, Settings};

/// The version of what stores keep. `docs/jobs-and-feeds.md` describes it.
pub(crate) const FORMAT: u32 = 1;

/// Where a job is kept.
#[derive(Clone)]
pub(crate) enum Location {
    Folder(PathBuf),
    #[cfg(feature = "redis")]
    Redis(url::Url),
}

impl Location {
    pub fn parse(text: &OsStr) -> Result<Self, String> {
        match text.to_str().and_then(|text| text.split_once("://")) {
            #[cfg(feature = "redis")]
            Some(("redis" | "rediss", _)) => match url::Url::parse(&text.to_string_lossy()) {
                Ok(url) => Ok(Self::Redis(url)),
                Err(error) => Err(format!("this is not a URL: {error}")),
            },
            #[cfg(not(feature = "redis"))]
            Some(("redis" | "rediss", _)) => {
                Err("this needs the `redis` feature of typed-spider".into())
            }
            Some((scheme, _)) => Err(format!(
                "a job cannot be kept at a {scheme}:// address; name a folder or redis://"
            )),
            None if text.is_empty() => Err("name a folder".into()),
            None => Ok(Self::Folder(text.into())),
        }
    }
}

pub(crate) fn open(settings: &Settings) -> CrawlResult<Box<dyn Store>> {
    let spider = &settings.name;
    Ok(match &settings.job {
        None => Box::new(memory::Memory::default()),
        Some(Location::Folder(folder)) => Box::new(sqlite::Sqlite::open(folder, spider)?),
        #[cfg(feature = "redis")]
        Some(Location::Redis(url)) => {
            Box::new(redis::Redis::open(url, spider, &settings.ca_certs)?)
        }
    })
}

/// What the duplicate filter knows a request or an item by.
#[derive(Clone, Copy)]
pub(crate) struct Key {
    pub fingerprint: Fingerprint,
    /// Kept with the first sighting, to tell a true repeat from one that asks for something else.
    pub tag: i64,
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

/// An item as it is logged.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Record {
    /// The name of its schema.
    pub kind: std::borrow::Cow<'static, str>,
    pub json: String,
    /// For a variant of an enum, the variant's content alone.
    pub row: Option<String>,
}

impl Record {
    pub fn row(&self) -> &str {
        self.row.as_deref().unwrap_or(&self.json)
    }
}

/// All that came of one request. It is stored whole or not at all.
#[derive(Default)]
pub(crate) struct Finished {
    pub requests: Vec<Candidate>,
    pub items: Vec<(Option<Fingerprint>, Record)>,
    /// With the entry to queue again if asked.
    pub failure: Option<(Failure, Entry)>,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Counts {
    pub waiting: u64,
    pub active: u64,
    pub parked: u64,
    pub done: u64,
    pub failed: u64,
    pub items: u64,
}

/// Small values that a job keeps by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Note {
    Cookie,
    /// An origin that start requests have put in scope.
    Origin,
    /// How far a feed has been written.
    Feed,
    /// How often a process has died on a request, by its fingerprint or else its URL.
    Deaths,
    /// The items of the log that `max_items` has kept from the feeds.
    Withheld,
}

impl Note {
    fn name(self) -> &'static str {
        match self {
            Self::Cookie => "cookie",
            Self::Origin => "origin",
            Self::Feed => "feed",
            Self::Deaths => "deaths",
            Self::Withheld => "withheld",
        }
    }
}

/// After an error, a store must be dropped without another commit.
pub(crate) trait Store: Send {
    /// Tells this job from all others. `None` if it ends with the process.
    fn job_id(&self) -> Option<&str>;

    /// `None` if one process has the job to itself.
    fn shared_hosts(&self) -> Option<Arc<dyn SharedHosts>> {
        None
    }

    /// `None` if the store needs no help to know which pages a dead process had.
    fn journal(&self) -> Option<Journal> {
        None
    }

    /// Queues those that the duplicate filter has not seen.
    fn offer(&mut self, candidates: Vec<Candidate>) -> CrawlResult<Vec<Seen>>;

    /// Whether an item with this key has been stored.
    fn has_seen(&mut self, item: Fingerprint) -> CrawlResult<bool>;

    /// The hosts that may have gained entries since the last call, or at first all that have any.
    fn woken_hosts(&mut self) -> CrawlResult<Vec<String>>;

    /// A host's next entry: the oldest of the highest priority. If it is never finished, it is
    /// queued again.
    fn take(&mut self, host: &str) -> CrawlResult<Option<(Lease, Entry)>>;

    /// Marks the end of a redirect as seen. If it is new, the leased entry becomes `moved`, so that
    /// a restart goes straight there.
    fn claim(&mut self, lease: Lease, key: Key, moved: Entry) -> CrawlResult<Seen>;

    /// `None` if the lease has passed to another worker, and nothing was stored.
    fn finish(&mut self, lease: Lease, finished: Finished) -> CrawlResult<Option<Accepted>>;

    /// Queues parked entries up to `max_depth`, and with `failed` the failures too.
    fn requeue(&mut self, failed: bool, max_depth: Option<u32>) -> CrawlResult;

    /// Sets a note, or with `None` removes it.
    fn put_note(&mut self, note: Note, name: &str, value: Option<&str>) -> CrawlResult;

    /// The notes that others have changed since the last call, or at first all.
    fn new_notes(&mut self, note: Note) -> CrawlResult<Vec<(String, Option<String>)>>;

    /// Makes all changes so far last.
    fn commit(&mut self) -> CrawlResult;

    /// Up to `limit` items after the first `after`.
    fn items(&mut self, after: u64, limit: usize) -> CrawlResult<Vec<Record>>;

    /// Says that no feed will ask for the first `count` items again in this run.
    fn release_items(&mut self, _count: u64) {}

    fn counts(&mut self) -> CrawlResult<Counts>;
}

/// The right to make one request to a host.
pub(crate) struct Slot(#[cfg(feature = "redis")] u64);

/// Each host's limits, kept for all workers of a job. Its calls block.
pub(crate) trait SharedHosts: Send + Sync {
    /// A slot, or how long to wait before asking again. The next slot comes `delay` later.
    fn enter(
        &self,
        host: &str,
        concurrency: usize,
        delay: Duration,
    ) -> CrawlResult<Result<Slot, Duration>>;

    /// Gives the slot back, and keeps every worker from the host for `pause`.
    fn leave(&self, host: &str, slot: Slot, pause: Duration) -> CrawlResult;
}

fn check_format(place: &str, format: u32) -> CrawlResult {
    match format <= FORMAT {
        true => Ok(()),
        false => Err(CrawlError::usage(format!(
            "the job {place} has format {format}, and this program reads up to {FORMAT}; \
             build it with a newer typed-spider"
        ))),
    }
}

fn check_owner(place: &str, owner: &str, spider: &str) -> CrawlResult {
    match owner == spider {
        true => Ok(()),
        false => Err(CrawlError::usage(format!(
            "the job {place} belongs to the spider {owner:?}, not {spider:?}; give this one a job of its own"
        ))),
    }
}

/// Sixteen hex digits that no other call gives.
pub(crate) fn unique_id() -> String {
    use std::hash::BuildHasher;
    format!("{:016x}", std::hash::RandomState::new().hash_one(std::time::SystemTime::now()))
}
