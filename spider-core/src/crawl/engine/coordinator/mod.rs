//! The one owner of the store and the feeds. It starts visits, and commits what they bring back.
//!
//! It has a thread to itself, so it may block: a slow feed or store slows the crawl and nothing else.

mod finish;

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::context::Engine;
use super::frontier::Frontier;
use super::inbox::Message;
use super::item_limit::ItemLimit;
use super::output::PageOutput;
use super::process;
use super::repeats::Repeats;
use super::runs::Share;
use super::traps::Traps;
use super::{keys, seeds, visit};
use crate::crawl::base::{CrawlError, CrawlResult, Ending, GRACE, Stage};
use crate::crawl::feed::Feeds;
use crate::crawl::net::{NoPage, Recorder};
use crate::crawl::spider::AnyItem;
use crate::crawl::store::{Entry, Lease, Note, Store};
use crate::crawl::summary::{Counts, Tally};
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
/// The most entries that are taken from the store at a time.
const MOST_TAKEN: u64 = 256;
/// About this many entries are put behind the others at a time, so that a trap holds up no commit.
const MOST_PUT_BACK: usize = 1000;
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
    /// Only while it works on a run of a job.
    share: Option<&'a mut Share>,
    /// Whether the store has pages that the saved share does not count.
    has_unsaved: bool,
    /// Links to other hosts since the last commit. The summary's sorted map is too slow for each page.
    out_of_scope: foldhash::HashMap<String, u64>,
    repeats: Repeats,
    /// Only for a spider that makes items, and follows links.
    traps: Option<Traps>,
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
        share: Option<&'a mut Share>,
    ) -> CrawlResult<Self> {
        let settings = &engine.settings;
        let items = ItemLimit::new(settings, store)?;
        engine.status.summary().items += items.backlog;
        if share.is_some() {
            engine.samples.begin(engine.router.table.rules.len());
        }
        let makes_items = engine.status.summary().rules.iter().any(|rule| rule.makes_items);
        Ok(Self {
            traps: (makes_items && !settings.is_scan())
                .then(|| Traps::new(store.job_id().is_some())),
            share,
            has_unsaved: true,
            out_of_scope: Default::default(),
            repeats: Repeats::default(),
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
        self.save_share()?;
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
                Some(visited) = self.visits.join_next() => self.finish(visited).await?,
                Some(message) = messages.recv() => self.answer(message)?,
                batch = seeds.next(), if has_seeds && wants_seeds => match batch {
                    Some(batch) => {
                        batches_ahead = u32::saturating_sub(batches_ahead, 1);
                        seeds::offer(self.engine, self.store, batch)?;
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
        self.has_unsaved = true;
        self.commit()
    }

    fn start_visits(&mut self) -> CrawlResult {
        self.store.woken_hosts()?.iter().for_each(|host| self.frontier.wake(host));
        let mut put_back = 0;
        while put_back < MOST_PUT_BACK {
            // Entries are taken together, so each host is counted as started before it is known to have one.
            let most =
                self.store.counts()?.waiting.clamp(1, MOST_TAKEN).min(self.pages_left.max(1));
            let mut hosts = Vec::new();
            while (hosts.len() as u64) < most
                && let Some((host, due)) = self.frontier.next(self.pages_left > 0)
            {
                self.frontier.started(Arc::clone(&host));
                match due {
                    Some(taken) => self.spawn(host, taken),
                    None => hosts.push(host),
                }
            }
            if hosts.is_empty() {
                return Ok(());
            }
            let entries = self.store.take_each(&hosts)?;
            // Another worker may have queued one, along with a cookie that it needs.
            self.engine.read_notes(self.store)?;
            let mut trapped = Vec::new();
            for (host, entry) in hosts.into_iter().zip(entries) {
                let Some((lease, mut entry)) = entry else {
                    self.frontier.exhausted(host);
                    continue;
                };
                // It was queued before its trap was noticed.
                if self.traps.as_ref().is_some_and(|traps| traps.put_last(&mut entry)) {
                    self.frontier.exhausted(host);
                    trapped.push((lease, entry));
                    continue;
                }
                self.pages_left -= 1;
                self.spawn(host, Taken { lease, entry, retries: 0 });
            }
            put_back += trapped.len();
            trapped.iter().for_each(|(_, entry)| self.frontier.wake(entry.host()));
            self.store.put_back(trapped)?;
        }
        Ok(())
    }

    fn spawn(&mut self, host: Arc<str>, mut taken: Taken) {
        let engine = Arc::clone(self.engine);
        let alive = engine.status.control.begin_visit();
        self.visits.spawn(async move {
            let _alive = alive;
            let Taken { lease, entry, retries } = &mut taken;
            // The visit's state is large, so it is made on the thread that runs it.
            let visit = Box::pin(visit::visit(&engine, *lease, entry, *retries));
            let result = AssertUnwindSafe(visit).catch_unwind().await.unwrap_or_else(|payload| {
                Ok(PageOutput::failed(process::panic_failure(&entry.request.url, &*payload)))
            });
            Visited { host, taken, result }
        });
    }

    fn answer(&mut self, message: Message) -> CrawlResult {
        match message {
            Message::Claim { lease, key, moved, reply } => {
                self.archive_first()?;
                _ = reply.send(self.store.claim(lease, key, *moved)?)
            }
            Message::Offer { candidates, reply } => {
                let mut tally = Tally::default();
                let carried = keys::carried_urls(&candidates);
                self.engine.sessions.introduce(&candidates);
                self.engine.sessions.save(self.store)?;
                keys::count_duplicates(&mut tally, &self.store.offer(candidates)?, &carried);
                self.engine.status.summary().add(tally, &[]);
                let _ = reply.send(());
            }
            Message::Deaths { request, deaths, reply } => {
                let deaths = deaths.map(|deaths| deaths.to_string());
                self.store.put_note(Note::Deaths, &request.to_string(), deaths.as_deref())?;
                self.commit_store()?;
                let _ = reply.send(());
            }
        }
        Ok(())
    }

    /// A page is kept only with its records in the archive, and with its counts.
    fn commit_store(&mut self) -> CrawlResult<Counts> {
        let counts = self.store.counts()?;
        self.engine.archive(Recorder::sync)?;
        self.engine.status.summary().add_out_of_scope(self.out_of_scope.drain());
        if let Some(traps) = &mut self.traps {
            traps.save(self.store)?;
            // A crawl that ends with no item at all has another fault than a trap.
            let is_telling = counts.items + counts.waiting + counts.active > 0;
            self.engine.status.summary().traps =
                if is_telling { traps.named() } else { Vec::new() };
        }
        self.items.save(self.store)?;
        self.save_share()?;
        self.store.commit()?;
        Ok(counts)
    }

    fn save_share(&mut self) -> CrawlResult {
        let has_unsaved = std::mem::take(&mut self.has_unsaved);
        let (Some(share), Some(store), true) = (&mut self.share, self.store.runs(), has_unsaved)
        else {
            return Ok(());
        };
        let mut summary = self.engine.status.summary().for_storage();
        summary.seconds = self.started.elapsed().as_secs_f64();
        share.save(store, summary)
    }

    /// A shared store keeps each step at once, so the archive must have its records before that.
    fn archive_first(&self) -> CrawlResult {
        if self.store.is_shared() { self.engine.archive(Recorder::flush) } else { Ok(()) }
    }

    fn commit(&mut self) -> CrawlResult {
        self.engine.sessions.save(self.store)?;
        let counts = self.commit_store()?;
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
