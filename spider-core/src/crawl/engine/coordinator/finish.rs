//! Stores what visits have brought back. Those that end together share one trip to the store.

use foldhash::HashSet;
use url::Url;

use super::{Coordinator, Taken, Visited};
use crate::crawl::base::{CrawlError, CrawlResult, Ending, Skip, Stage};
use crate::crawl::engine::frontier::Frontier;
use crate::crawl::engine::keys;
use crate::crawl::engine::known_links::Href;
use crate::crawl::engine::output::{MOST_AT_ONCE, PageOutput, Scraped};
use crate::crawl::engine::page_record::records_of;
use crate::crawl::engine::repeats::PageKeys;
use crate::crawl::engine::runs::PageCounts;
use crate::crawl::engine::traps::Barren;
use crate::crawl::net::{Later, NoPage};
use crate::crawl::spider::AnyItem;
use crate::crawl::store::{Accepted, Finished, Lease, to_stored};
use crate::extract::Fingerprint;

/// What is counted once the store has accepted a page.
struct Uncounted {
    counts: PageCounts,
    links: Vec<Href>,
    carried: Vec<(usize, Url)>,
    keys: Option<PageKeys>,
    barren: Option<Box<Barren>>,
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
        self.engine.sessions.save(self.store)?;
        self.archive_first()?;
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
        let mut output = match result {
            Ok(output) if self.items.left > 0 => output,
            Err(NoPage::Fatal(error)) => return Err(error),
            _ => return Ok(None),
        };
        for failure in output.failures.iter_mut().chain(&mut output.tally.failed_files) {
            failure.session = entry.request.session().map(Into::into);
        }
        let has_job = self.store.job_id().is_some();
        let pages =
            if has_job { records_of(&self.engine.router, &entry, &output) } else { Vec::new() };
        let barren = self.traps.as_mut().and_then(|traps| {
            output.requests.iter_mut().for_each(|link| _ = traps.put_last(&mut link.entry));
            traps.observe(&entry, &output)
        });
        let PageOutput { requests, links, mut items, failures, tally, sample, .. } = output;
        if let Some((mut sample, store)) = sample.zip(self.store.runs()) {
            let json = sample.json_with(items.iter().map(|item| &item.record));
            store.put_sample(&sample.name, &json)?;
        }
        let schemas = self.engine.spider.schemas();
        let keys = if has_job { None } else { PageKeys::of(&entry.request.url, &items, schemas) };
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
        self.engine.sessions.introduce(&requests);
        let carried = keys::carried_urls(&requests);
        let mut page = Finished {
            requests,
            items: Vec::with_capacity(items.len()),
            failure,
            pages,
            tally: None,
        };
        let mut counts = PageCounts { tally, failures, items: Vec::new() };
        let mut values = Vec::new();
        for Scraped { key, schema, record, filled, item } in items {
            page.items.push((key, record));
            counts.items.push((schema, filled));
            values.extend(item.map(|item| (key, item)));
        }
        page.tally = self.store.is_shared().then(|| to_stored(&counts));
        let rest = Uncounted { counts, links, carried, keys, barren };
        Ok(self.deliver(values).await?.then_some((lease, page, rest)))
    }

    fn count(&mut self, accepted: Accepted, rest: Uncounted) {
        let Uncounted { mut counts, links, carried, keys, barren } = rest;
        if let Some((traps, barren)) = self.traps.as_mut().zip(barren) {
            traps.count(&barren, &accepted.requests);
        }
        links.into_iter().for_each(|href| self.engine.known_links.insert(href, Skip::Duplicate));
        keys::count_duplicates(&mut counts.tally, &accepted.requests, &carried);
        for (host, count) in counts.tally.out_of_scope.drain(..) {
            *self.out_of_scope.entry(host).or_default() += count;
        }
        let summary = &mut *self.engine.status.summary();
        counts.add_to(summary, &accepted.items, &mut self.items.left);
        if let Some(keys) = keys {
            self.repeats.report(keys, &accepted.items, summary);
        }
        self.has_unsaved = true;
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
