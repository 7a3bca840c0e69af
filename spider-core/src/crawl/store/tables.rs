//! What offering and finishing mean, for the stores that one process has to itself.

use super::entry::Entry;
use super::log::Logged;
use super::queue::{Accepted, Candidate, Finished, Key, Lease, Seen};
use crate::crawl::base::{CrawlResult, Failure};

pub(super) trait Tables {
    /// Whether the key has been seen. With `remember`, it has been from now on.
    fn see(&mut self, key: Key, remember: bool) -> CrawlResult<Seen>;
    fn enqueue(&mut self, entry: Entry) -> CrawlResult;
    fn park(&mut self, key: Option<Key>, entry: Entry) -> CrawlResult;
    fn log(&mut self, item: Logged) -> CrawlResult;
    fn retire(&mut self, lease: Lease, failure: Option<(Failure, Entry)>) -> CrawlResult;

    fn offer_one(&mut self, Candidate { entry, key, is_parked }: Candidate) -> CrawlResult<Seen> {
        let seen = key.map_or(Ok(Seen::New), |key| self.see(key, !is_parked))?;
        match (seen, is_parked) {
            (Seen::New, false) => self.enqueue(entry)?,
            (Seen::New, true) => self.park(key, entry)?,
            _ => {}
        }
        Ok(seen)
    }

    fn offer_all(&mut self, candidates: Vec<Candidate>) -> CrawlResult<Vec<Seen>> {
        candidates.into_iter().map(|candidate| self.offer_one(candidate)).collect()
    }

    fn finish_all(&mut self, lease: Lease, finished: Finished) -> CrawlResult<Option<Accepted>> {
        let requests = self.offer_all(finished.requests)?;
        let page = finished.pages.first().map(|page| page.id);
        let items = finished.items.into_iter().map(|(key, record)| {
            let seen =
                key.map_or(Ok(Seen::New), |fingerprint| self.see(Key::of_item(fingerprint), true))?;
            if seen == Seen::New {
                self.log(Logged { record, page, key: key.map(|key| key.0) })?;
            }
            Ok(seen)
        });
        let items = items.collect::<CrawlResult<_>>()?;
        self.retire(lease, finished.failure)?;
        Ok(Some(Accepted { requests, items }))
    }
}
