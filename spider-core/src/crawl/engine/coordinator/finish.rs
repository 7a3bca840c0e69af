//! Stores what visits have brought back. Those that end together share one trip to the store.

use foldhash::HashSet;
use url::Url;

use super::{Coordinator, Taken, Visited};
use crate::crawl::base::{CrawlError, CrawlResult, Ending, Failure, Skip, Stage};
use crate::crawl::engine::frontier::Frontier;
use crate::crawl::engine::keys;
use crate::crawl::engine::known_links::Href;
use crate::crawl::engine::output::{MOST_AT_ONCE, PageOutput, Scraped};
use crate::crawl::net::{Later, NoPage};
use crate::crawl::spider::AnyItem;
use crate::crawl::store::{Accepted, Finished, Lease, Seen};
use crate::crawl::summary::{Tally, Value};
use crate::extract::Fingerprint;

/// What is counted once the store has accepted a page.
struct Uncounted {
    tally: Tally,
    failures: Vec<Failure>,
    links: Vec<Href>,
    carried: Vec<(usize, Url)>,
    /// Each item's schema, and its columns.
    items: Vec<(usize, Vec<Value>)>,
}

impl Coordinator<'_> {
    /// Finishes `first`, and the other visits that are over.
    pub(super) async fn finish(
        &mut self,
        first: Result<Visited, tokio::task::JoinError>,
    ) -> CrawlResult {
        // What a stream or a limit makes of an item depends on those that are stored before it.
        let is_batched = self.stream.is_none() && self.engine.settings.limits.max_items.is_none();
        let mut next = Some(first);
        let mut pages = Vec::new();
        let mut uncounted = Vec::new();
        let mut size = 0;
        while let Some(visited) = next {
            let gone = |error| CrawlError::failed(format!("the runtime dropped a visit: {error}"));
            if let Some((lease, page, rest)) = self.prepare(visited.map_err(gone)?).await? {
                size += page.requests.len() + page.items.len();
                pages.push((lease, page));
                uncounted.push(rest);
            }
            next =
                (is_batched && size < MOST_AT_ONCE).then(|| self.visits.try_join_next()).flatten();
        }
        self.note_cookies()?;
        for (accepted, rest) in self.store.finish_each(pages)?.into_iter().zip(uncounted) {
            if let Some(accepted) = accepted {
                self.count(accepted, rest);
            }
        }
        if self.items.left == 0 {
            self.engine.status.control.stop(Stage::Aborting, Ending::Limit);
        }
        Ok(())
    }

    /// `None` if the page is not done.
    async fn prepare(
        &mut self,
        visited: Visited,
    ) -> CrawlResult<Option<(Lease, Finished, Uncounted)>> {
        let Visited { host, taken, result } = visited;
        if let Err(NoPage::Later(Later { until, retries, pauses_host })) = result {
            let wait = if pauses_host { Frontier::pause } else { Frontier::defer };
            wait(&mut self.frontier, host, Taken { retries, ..taken }, until);
            return Ok(None);
        }
        let Taken { lease, mut entry, .. } = taken;
        self.frontier.finished(host);
        let PageOutput { requests, links, mut items, failures, tally, .. } = match result {
            Ok(output) if self.items.left > 0 => output,
            Err(NoPage::Fatal(error)) => return Err(error),
            _ => return Ok(None),
        };
        // A page that was skipped, as for robots.txt, does not count towards the limit.
        if tally.pages == 0 && failures.is_empty() {
            self.pages_left += 1;
            self.frontier.refill();
        }
        if !entry.emitted.is_empty() {
            let emitted: HashSet<_> = entry.emitted.iter().collect();
            items.retain(|item| !emitted.contains(&item.hash()));
        }
        let failure = failures.first().or(tally.failed_files.first()).cloned().map(|failure| {
            entry.emitted.extend(items.iter().map(Scraped::hash));
            (failure, entry)
        });
        if !items.is_empty() {
            let mut summary = self.engine.status.summary();
            items.iter().for_each(|item| {
                summary.note_item(item.schema, &item.record, &item.filled, &tally)
            });
        }
        let carried = keys::carried_urls(&requests);
        let mut page = Finished { requests, items: Vec::with_capacity(items.len()), failure };
        let mut rest = Uncounted { tally, failures, links, carried, items: Vec::new() };
        let mut values = Vec::new();
        for Scraped { key, schema, record, filled, item } in items {
            page.items.push((key, record));
            rest.items.push((schema, filled));
            values.extend(item.map(|item| (key, item)));
        }
        Ok(self.deliver(values).await?.then_some((lease, page, rest)))
    }

    fn count(&mut self, accepted: Accepted, rest: Uncounted) {
        let Uncounted { mut tally, failures, links, carried, items } = rest;
        links.into_iter().for_each(|href| self.engine.known_links.insert(href, Skip::Duplicate));
        keys::count_duplicates(&mut tally, &accepted.requests, &carried);
        for (filled, seen) in items.into_iter().zip(accepted.items) {
            if seen != Seen::New {
                tally.dropped.push("unique_by");
            } else if self.items.left > 0 {
                self.items.left -= 1;
                tally.items.push(filled);
            }
        }
        self.engine.status.summary().add(tally, &failures);
    }

    /// Gives the application its items, and says whether their page may count as done. With a job,
    /// that is once all of them have been taken.
    async fn deliver(
        &mut self,
        items: Vec<(Option<Fingerprint>, Box<dyn AnyItem>)>,
    ) -> CrawlResult<bool> {
        let Some(stream) = &self.stream else { return Ok(true) };
        let has_job = self.store.job_id().is_some();
        let (mut keys, mut left) =
            (HashSet::default(), if has_job { u64::MAX } else { self.items.left });
        for (key, item) in items {
            let is_new = match key {
                Some(key) => keys.insert(key) && !self.store.has_seen(key)?,
                None => true,
            };
            if is_new && left > 0 {
                left -= 1;
                // Dropping the stream has stopped the crawl.
                let _ = stream.send(item).await;
            }
        }
        Ok(!has_job || stream.reserve_many(stream.max_capacity()).await.is_ok())
    }
}
