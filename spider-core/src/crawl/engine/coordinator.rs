//! The one owner of the store and the feeds. It starts visits, and commits what they bring back.
//!
//! It has a thread to itself, so it may block: a slow feed or store slows the crawl and nothing else.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::context::Engine;
use super::frontier::Frontier;
use super::inbox::Message;
use super::item_limit::ItemLimit;
use super::process::{self, PageOutput, Scraped};
use super::{keys, seeds, visit};
use crate::crawl::base::{CrawlError, CrawlResult, Ending, GRACE, Stage};
use crate::crawl::feed::Feeds;
use crate::crawl::net::{Later, NoPage};
use crate::crawl::spider::AnyItem;
use crate::crawl::store::{Entry, Finished, Lease, Note, Seen, Store};
use crate::crawl::summary::Tally;
use crate::extract::Fingerprint;
use foldhash::HashSet;
use futures_util::stream::LocalBoxStream;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

pub(crate) type ItemSender = mpsc::Sender<Box<dyn AnyItem>>;

const COMMIT_EVERY: Duration = Duration::from_millis(200);
/// Seeds are drawn at once while fewer entries than this are waiting.
const LOW_WATER: u64 = 10_000;
/// Up to this many, a few batches are drawn at each commit if there is room for another host, since
/// later seeds may be for other hosts.
const HIGH_WATER: u64 = 1_000_000;
const BATCHES_AHEAD: u32 = 5;
const LOOK_AHEAD_AFTER: Duration = Duration::from_secs(1);

/// An entry that has been taken from the store.
struct Taken {
    lease: Lease,
    entry: Entry,
    retries: u32,
}

struct Visited {
    host: Arc<str>,
    taken: Taken,
    result: Result<PageOutput, NoPage>,
}

pub(super) struct Coordinator<'a> {
    engine: &'a Arc<Engine>,
    store: &'a mut dyn Store,
    feeds: &'a mut Feeds,
    stream: Option<ItemSender>,
    frontier: Frontier<Taken>,
    visits: JoinSet<Visited>,
    pages_left: u64,
    items: ItemLimit,
    started: Instant,
}

impl<'a> Coordinator<'a> {
    pub fn new(
        engine: &'a Arc<Engine>,
        store: &'a mut dyn Store,
        feeds: &'a mut Feeds,
        stream: Option<ItemSender>,
    ) -> CrawlResult<Self> {
        let settings = &engine.settings;
        let items = ItemLimit::new(settings, store)?;
        engine.status.summary().items += items.backlog;
        Ok(Self {
            frontier: Frontier::new(settings.fetching.concurrency, settings.connections()),
            visits: JoinSet::new(),
            pages_left: settings.limits.max_pages.unwrap_or(u64::MAX),
            items,
            started: Instant::now(),
            engine,
            store,
            feeds,
            stream,
        })
    }

    pub async fn run(
        mut self,
        mut seeds: LocalBoxStream<'_, seeds::Batch>,
        mut messages: mpsc::Receiver<Message>,
    ) -> CrawlResult {
        let control = &self.engine.status.control;
        let settings = &self.engine.settings;
        let mut ticks = ticks()?;
        let mut aborting = pin!(control.reaches(Stage::Aborting));
        let mut stopping_since = None;
        let mut has_seeds = true;
        let mut batches_ahead = 0;
        while control.stage() < Stage::Aborting {
            if control.is_stopping() {
                // A request in flight has had its time by then, so what is left is stuck.
                if stopping_since.get_or_insert_with(Instant::now).elapsed()
                    > settings.fetching.timeout + GRACE
                {
                    break;
                }
            } else if settings.limits.max_time.is_some_and(|limit| self.started.elapsed() >= limit)
            {
                control.stop(Stage::Draining, Ending::Limit);
            }
            let may_start = !control.is_stopping() && self.items.left > 0;
            if may_start {
                self.start_visits()?;
            }
            let counts = self.store.counts()?;
            if self.visits.is_empty() {
                // What is still active is waiting for a retry, or is in the hands of other workers.
                if !has_seeds && counts.waiting + counts.active == 0 {
                    break;
                } else if !may_start || self.pages_left == 0 && !self.frontier.has_deferred() {
                    control.conclude(Ending::Limit);
                    break;
                }
            }
            let wants_seeds =
                counts.waiting < LOW_WATER || batches_ahead > 0 && counts.waiting < HIGH_WATER;
            tokio::select! {
                Some(visited) = self.visits.join_next() => {
                    let gone = |error| CrawlError::failed(format!("the runtime dropped a visit: {error}"));
                    self.finish(visited.map_err(gone)?).await?;
                }
                Some(message) = messages.recv() => self.answer(message)?,
                batch = seeds.next(), if has_seeds && wants_seeds => match batch {
                    Some(batch) => {
                        batches_ahead = u32::saturating_sub(batches_ahead, 1);
                        self.offer_seeds(batch)?;
                    }
                    None => has_seeds = false,
                },
                _ = ticks.recv() => {
                    self.commit()?;
                    let looks_ahead = may_start && self.frontier.has_room() && self.started.elapsed() > LOOK_AHEAD_AFTER;
                    batches_ahead = if looks_ahead { BATCHES_AHEAD } else { 0 };
                }
                () = &mut aborting => break,
            }
        }
        control.conclude(Ending::Finished);
        self.visits.abort_all();
        self.commit()
    }

    fn start_visits(&mut self) -> CrawlResult {
        self.store.woken_hosts()?.iter().for_each(|host| self.frontier.wake(host));
        while let Some((host, due)) = self.frontier.next(self.pages_left > 0) {
            let Some(mut taken) = due.map_or_else(|| self.take(&host), |due| Ok(Some(due)))? else {
                self.frontier.exhausted(host);
                continue;
            };
            self.frontier.started(Arc::clone(&host));
            let engine = Arc::clone(self.engine);
            let alive = engine.status.control.begin_visit();
            self.visits.spawn(async move {
                let _alive = alive;
                let Taken { lease, entry, retries } = &mut taken;
                let visit = visit::visit(&engine, *lease, entry, *retries);
                let result =
                    AssertUnwindSafe(visit).catch_unwind().await.unwrap_or_else(|payload| {
                        Ok(PageOutput::failed(process::panic_failure(
                            &entry.request.url,
                            &*payload,
                        )))
                    });
                Visited { host, taken, result }
            });
        }
        Ok(())
    }

    fn take(&mut self, host: &str) -> CrawlResult<Option<Taken>> {
        let Some((lease, entry)) = self.store.take(host)? else { return Ok(None) };
        // Another worker may have queued it, along with a cookie that it needs.
        self.engine.read_notes(self.store)?;
        self.pages_left -= 1;
        Ok(Some(Taken { lease, entry, retries: 0 }))
    }

    fn answer(&mut self, message: Message) -> CrawlResult {
        match message {
            Message::Claim { lease, key, moved, reply } => {
                _ = reply.send(self.store.claim(lease, key, *moved)?)
            }
            Message::Offer { candidates, reply } => {
                let mut tally = Tally::default();
                keys::count_duplicates(&mut tally, &self.store.offer(candidates)?, &[]);
                self.engine.status.summary().add(tally, &[]);
                let _ = reply.send(());
            }
            Message::Deaths { request, deaths, reply } => {
                let deaths = deaths.map(|deaths| deaths.to_string());
                self.store.put_note(Note::Deaths, &request.to_string(), deaths.as_deref())?;
                self.items.save(self.store)?;
                self.store.commit()?;
                let _ = reply.send(());
            }
        }
        Ok(())
    }

    fn offer_seeds(&mut self, batch: seeds::Batch) -> CrawlResult {
        let mut tally = Tally::default();
        let failures = seeds::offer(self.engine, self.store, batch, &mut tally)?;
        self.engine.status.summary().add(tally, &failures);
        Ok(())
    }

    async fn finish(&mut self, Visited { host, taken, result }: Visited) -> CrawlResult {
        if let Err(NoPage::Later(Later { until, retries, pauses_host })) = result {
            let wait = if pauses_host { Frontier::pause } else { Frontier::defer };
            wait(&mut self.frontier, host, Taken { retries, ..taken }, until);
            return Ok(());
        }
        let Taken { lease, mut entry, .. } = taken;
        self.frontier.finished(host);
        let PageOutput { requests, mut items, failures, mut tally, .. } = match result {
            Ok(output) if self.items.left > 0 => output,
            Err(NoPage::Fatal(error)) => return Err(error),
            _ => return Ok(()),
        };
        if tally.pages == 0 && failures.is_empty() {
            // It was passed over, as for robots.txt.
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
        for item in items.iter().take(5) {
            self.engine.status.summary().note_sample(item.schema, &item.record.json);
        }
        self.note_cookies()?;
        let (mut records, mut columns, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for Scraped { key, schema, record, filled, item } in items {
            records.push((key, record));
            columns.push((schema, filled));
            values.push((key, item));
        }
        if !self.deliver(values).await? {
            return Ok(());
        }
        let carried = keys::carried_urls(&requests);
        let Some(accepted) =
            self.store.finish(lease, Finished { requests, items: records, failure })?
        else {
            return Ok(());
        };

        keys::count_duplicates(&mut tally, &accepted.requests, &carried);
        for (filled, seen) in columns.into_iter().zip(accepted.items) {
            if seen != Seen::New {
                tally.dropped.push("unique_by");
            } else if self.items.left > 0 {
                self.items.left -= 1;
                tally.items.push(filled);
            }
        }
        self.engine.status.summary().add(tally, &failures);
        if self.items.left == 0 {
            self.engine.status.control.stop(Stage::Aborting, Ending::Limit);
        }
        Ok(())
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

    fn note_cookies(&mut self) -> CrawlResult {
        let mut changes = self.engine.session.identity.jar.take_changes().into_iter();
        changes.try_for_each(|(name, cookie)| {
            self.store.put_note(Note::Cookie, &name, cookie.as_deref())
        })
    }

    fn commit(&mut self) -> CrawlResult {
        self.note_cookies()?;
        let counts = self.store.counts()?;
        self.items.save(self.store)?;
        self.store.commit()?;
        self.feeds.write(self.store, counts.items.min(self.items.feed_limit))?;
        self.store.commit()?;
        if self.feeds.is_unwanted {
            self.engine.status.control.stop(Stage::Aborting, Ending::OutputClosed);
        }
        self.engine.status.summary().note_progress(counts, self.started.elapsed());
        Ok(())
    }
}

/// The runtime's own timers would stop if the spider's code blocked all of its threads.
fn ticks() -> CrawlResult<mpsc::Receiver<()>> {
    let (sender, ticks) = mpsc::channel(1);
    let tick = move || {
        while !sender.is_closed() {
            let _ = sender.try_send(());
            std::thread::sleep(COMMIT_EVERY);
        }
    };
    let thread = std::thread::Builder::new().spawn(tick);
    thread.map_err(|error| CrawlError::failed(format!("cannot start a thread: {error}")))?;
    Ok(ticks)
}
