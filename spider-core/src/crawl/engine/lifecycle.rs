//! A crawl from its settings to its closed feeds.

use std::sync::Arc;

use futures_util::stream::{LocalBoxStream, StreamExt};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

use super::closing::heard;
use super::context::Engine;
use super::coordinator::{Coordinator, ItemSender};
use super::inbox::Message;
use super::runs::{self, Job};
use super::seeds;
use crate::crawl::base::{CrawlError, CrawlResult, Ending, Stage};
use crate::crawl::feed::{CheckedFeeds, Feeds, OldFeeds};
use crate::crawl::net::{Recorder, Transport};
use crate::crawl::settings::{Settings, Stamp};
use crate::crawl::spider::Handler;
use crate::crawl::store::{Store, open_store};
use crate::crawl::summary::{Counts, Status, Verdict, check_limits};

/// What a crawl is made from.
pub(crate) struct Plan {
    pub spider: Arc<dyn Handler>,
    pub settings: Settings,
    pub status: Status,
    /// Where items go as values, besides the feeds.
    pub stream: Option<ItemSender>,
    /// What answers in place of the wire.
    pub transport: Option<Arc<dyn Transport>>,
}

/// Starts a crawl on `runtime`, and gives its result.
pub(crate) fn start(plan: Plan, runtime: Handle) -> impl Future<Output = CrawlResult> {
    let (done, result) = oneshot::channel();
    let thread = std::thread::Builder::new().name("typed-spider".into());
    let spawned = thread.spawn(move || _ = done.send(runtime.block_on(crawl_and_tell(plan))));
    async move {
        spawned.map_err(|e| CrawlError::failed(format!("cannot start the crawl's thread: {e}")))?;
        result.await.unwrap_or_else(|_| Err(CrawlError::failed("the crawl panicked")))
    }
}

async fn crawl_and_tell(plan: Plan) -> CrawlResult {
    // An export is no run, and must not pass for an all-clear.
    if plan.settings.limits.export {
        return crawl(plan).await;
    }
    let spider = Arc::clone(&plan.spider);
    let status = plan.status.clone();
    let limit = plan.settings.callback_timeout();
    status.summary().open(&plan.settings.name);
    heard(crawl(plan).await, &*spider, &status, limit).await
}

/// The store comes first, since paths and the cache depend on the run that it is at.
async fn crawl(Plan { spider, settings, status, stream, transport }: Plan) -> CrawlResult {
    check_limits(&settings.verdict, spider.schemas())?;
    let stamp = Stamp::now(1);
    let stamped = settings.clone().stamped(&stamp);
    let store = &mut *open_store(&stamped)?;
    let (job, checked) = match store.runs() {
        Some(runs) if settings.limits.export => {
            return runs::export(runs, &settings, &*spider, &status);
        }
        Some(runs) => {
            let (job, checked) = runs::open(runs, &settings, &*spider, &status.control)?;
            (Some(job), checked)
        }
        None => (None, Feeds::check(&stamped, spider.schemas(), store, false)?),
    };
    status.stamp.get_or_init(|| job.as_ref().map_or(stamp, Job::stamp));
    let settings = job.as_ref().map_or(stamped, |job| job.settings.clone());

    let (engine, messages) =
        Engine::new(spider, settings, status.clone(), transport, stream.is_some())?;
    engine.archive(|archive| archive.open(&engine.settings, store.job_id(), store.is_shared()))?;
    let seeds = seeds::stream(&engine)?;
    engine.start_browser().await?;
    engine.network.hosts.share(store.shared_hosts());
    store.journal().map(|journal| engine.crashes.journal.set(journal));
    let crawl = Crawl { engine: &engine, store, job, seeds };
    let crawled = crawl.run(checked, stream, messages).await;
    let crawled = crawled.and(engine.archive(Recorder::close));
    engine.renderer.stop().await;
    crawled.inspect_err(|_| status.control.stop(Stage::Aborting, Ending::Failed))?;
    status.summary().conclude(engine.settings.limits.strict)
}

struct Crawl<'a> {
    engine: &'a Arc<Engine>,
    store: &'a mut dyn Store,
    job: Option<Job>,
    seeds: LocalBoxStream<'a, seeds::Batch>,
}

impl Crawl<'_> {
    async fn run(
        mut self,
        checked: CheckedFeeds,
        stream: Option<ItemSender>,
        messages: mpsc::Receiver<Message>,
    ) -> CrawlResult {
        let engine = self.engine;
        let Engine { settings, spider, status, .. } = &**engine;
        let _writing = status.control.begin_writing();
        let earlier = self.store.counts()?;
        // A login that fails must leave no empty feed behind.
        tokio::select! {
            biased;
            () = status.control.stopping() => return Ok(()),
            prepared = self.prepare(earlier, &checked) => prepared?,
        }
        let Self { store, mut job, seeds, .. } = self;
        let mut feeds = Feeds::open(checked, store)?;
        let counts = job.as_ref().map(|_| earlier);
        status.summary().begin(
            &settings.name,
            spider.rules().into_iter(),
            spider.schemas(),
            counts,
        );

        let crawled = async {
            let share = job.as_mut().filter(|job| !job.is_idle).map(|job| &mut job.share);
            Coordinator::new(engine, store, &mut feeds, stream, share)?
                .run(seeds, messages)
                .await?;
            match job.as_mut().zip(store.runs()) {
                Some((job, runs)) => job.conclude(runs, status, spider.schemas())?,
                None => status.summary().judge(&settings.verdict),
            }
            store.counts()
        };
        let crawled = crawled.await;
        let is_sound = status.summary().verdict == Verdict::Sound;
        let old_feeds = match crawled {
            // A part of a run is no match for the whole of an earlier one.
            Ok(counts) if is_sound || !job.as_ref().is_some_and(Job::has_normal) => {
                OldFeeds::after(&status.summary(), settings.limits.strict, counts)
            }
            _ => OldFeeds::Keep,
        };
        crawled.and(feeds.close(store, old_feeds))?;
        let sound = job.as_mut().zip(store.runs()).filter(|_| is_sound);
        sound.map_or(Ok(()), |(job, runs)| job.deliver(runs))
    }

    /// Readies the queue, and logs in if there is anything to do.
    async fn prepare(&mut self, earlier: Counts, checked: &CheckedFeeds) -> CrawlResult {
        let Engine { settings, network, status, sessions, .. } = &**self.engine;
        if earlier.done > 0 && earlier.waiting > 0 {
            network.hosts.expect_answers();
        }
        // A job that has achieved nothing, such as one whose site was down, simply starts again.
        let retries_failed = settings.limits.retry_failed || earlier.done + earlier.items == 0;
        if let Some((job, runs)) = self.job.as_mut().zip(self.store.runs())
            && retries_failed
            && earlier.failed > 0
        {
            job.note_retry(runs)?;
        }
        self.store.requeue(retries_failed, settings.limits.max_depth)?;
        self.engine.read_notes(self.store)?;
        // A seed that a finished run has not seen gives it more to do.
        while self.is_over()? {
            let Some(batch) = self.seeds.next().await else {
                self.seeds = Box::pin(futures_util::stream::empty());
                break;
            };
            seeds::offer(self.engine, self.store, batch)?;
        }
        if let Some((job, runs)) = self.job.as_mut().zip(self.store.runs()) {
            job.join(runs, checked)?;
            job.introduce(runs, &mut status.summary())?;
        }
        if self.is_over()? { Ok(()) } else { sessions.log_in_first().await }
    }

    fn is_over(&mut self) -> CrawlResult<bool> {
        let job = self.job.as_ref().zip(self.store.runs());
        job.map_or(Ok(false), |(job, runs)| Ok(job.end(runs)?.is_some()))
    }
}
