//! The store of a crawl without a job. Nothing resumes it, so it keeps only what this run needs.

use std::collections::{BTreeMap, VecDeque};

use foldhash::{HashMap, HashSet};

use super::entry::Entry;
use super::job::Store;
use super::log::{Log, Logged};
use super::notes::{Note, Notes};
use super::queue::{Accepted, Candidate, Finished, Key, Lease, Queue, Seen, Tag};
use super::spool::{Overflow, Spool};
use super::tables::Tables;
use crate::crawl::base::{CrawlError, CrawlResult, Failure, Record};
use crate::crawl::summary::Counts;
use crate::extract::Fingerprint;

#[derive(Default)]
pub(super) struct Memory {
    /// Keyed by halves, since a `u128` would be padded to its alignment.
    seen: HashSet<[u64; 2]>,
    /// Those that are not plain, which are few.
    tags: HashMap<[u64; 2], i64>,
    /// By host, then by priority.
    queues: HashMap<String, BTreeMap<i32, Spool>>,
    overflow: Overflow,
    woken: Vec<String>,
    /// The end of the log.
    items: VecDeque<Record>,
    counts: Counts,
    leases: u64,
}

impl Memory {
    fn released_items(&self) -> u64 {
        self.counts.items - self.items.len() as u64
    }
}

fn cannot_spool(error: impl std::fmt::Display) -> CrawlError {
    CrawlError::failed(format!(
        "cannot keep the queue in a temporary file: {error}; set TMPDIR, or use --job"
    ))
}

impl Tables for Memory {
    fn see(&mut self, key: Key, remember: bool) -> CrawlResult<Seen> {
        let halves = [(key.fingerprint.0 >> 64) as u64, key.fingerprint.0 as u64];
        let tag = || self.tags.get(&halves).copied().unwrap_or(Tag::Plain.into());
        let seen = key.compare(self.seen.contains(&halves).then(tag));
        if seen == Seen::New && remember {
            self.seen.insert(halves);
            if !matches!(key.tag, Tag::Plain) {
                self.tags.insert(halves, key.tag.into());
            }
        }
        Ok(seen)
    }

    fn enqueue(&mut self, entry: Entry) -> CrawlResult {
        let queue = self.queues.entry(entry.host().into()).or_insert_with_key(|host| {
            self.woken.push(host.clone());
            BTreeMap::new()
        });
        queue
            .entry(entry.priority())
            .or_default()
            .push(entry, &mut self.overflow)
            .map_err(cannot_spool)?;
        self.counts.waiting += 1;
        Ok(())
    }

    fn park(&mut self, _: Option<Key>, _: Entry) -> CrawlResult {
        Ok(())
    }

    fn log(&mut self, item: Logged) -> CrawlResult {
        self.items.push_back(item.record);
        self.counts.items += 1;
        Ok(())
    }

    fn retire(&mut self, _: Lease, failure: Option<(Failure, Entry)>) -> CrawlResult {
        self.counts.active -= 1;
        *if failure.is_some() { &mut self.counts.failed } else { &mut self.counts.done } += 1;
        Ok(())
    }
}

impl Store for Memory {}

impl Queue for Memory {
    fn offer(&mut self, candidates: Vec<Candidate>) -> CrawlResult<Vec<Seen>> {
        self.offer_all(candidates)
    }

    fn has_seen(&mut self, fingerprint: Fingerprint) -> CrawlResult<bool> {
        Ok(self.see(Key::of_item(fingerprint), false)? != Seen::New)
    }

    fn woken_hosts(&mut self) -> CrawlResult<Vec<String>> {
        Ok(std::mem::take(&mut self.woken))
    }

    fn take(&mut self, host: &str) -> CrawlResult<Option<(Lease, Entry)>> {
        let Some(queue) = self.queues.get_mut(host) else { return Ok(None) };
        let Some(mut highest) = queue.last_entry() else { return Ok(None) };
        let entry = highest.get_mut().pop(&mut self.overflow).map_err(cannot_spool)?;
        if highest.get().is_empty() {
            highest.remove();
        }
        if queue.is_empty() {
            self.queues.remove(host);
        }
        self.counts.waiting -= 1;
        self.counts.active += 1;
        self.leases += 1;
        Ok(entry.map(|entry| (Lease(self.leases), entry)))
    }

    fn put_back(&mut self, entries: Vec<(Lease, Entry)>) -> CrawlResult {
        self.counts.active -= entries.len() as u64;
        entries.into_iter().try_for_each(|(_, entry)| self.enqueue(entry))
    }

    fn claim(&mut self, _: Lease, key: Key, _: Entry) -> CrawlResult<Seen> {
        self.see(key, true)
    }

    fn finish(&mut self, lease: Lease, finished: Finished) -> CrawlResult<Option<Accepted>> {
        self.finish_all(lease, finished)
    }

    fn requeue(&mut self, _: bool, _: Option<u32>) -> CrawlResult {
        Ok(())
    }

    fn counts(&mut self) -> CrawlResult<Counts> {
        Ok(self.counts)
    }
}

impl Log for Memory {
    fn job_id(&self) -> Option<&str> {
        None
    }

    fn items(&mut self, after: u64, limit: usize) -> CrawlResult<Vec<Record>> {
        let skipped = after.saturating_sub(self.released_items()) as usize;
        Ok(self.items.iter().skip(skipped).take(limit).cloned().collect())
    }

    fn release_items(&mut self, count: u64) {
        let count = count.min(self.counts.items).saturating_sub(self.released_items());
        self.items.drain(..count as usize);
    }

    fn item_count(&mut self) -> CrawlResult<u64> {
        Ok(self.counts()?.items)
    }
}

impl Notes for Memory {
    fn put_note(&mut self, _: Note, _: &str, _: Option<&str>) -> CrawlResult {
        Ok(())
    }

    fn new_notes(&mut self, _: Note) -> CrawlResult<Vec<(String, Option<String>)>> {
        Ok(Vec::new())
    }

    fn commit(&mut self) -> CrawlResult {
        Ok(())
    }
}
