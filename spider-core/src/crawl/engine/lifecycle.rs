//! A crawl from its settings to its closed feeds.

use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::closing::heard;
use super::context::Engine;
use super::coordinator::{Coordinator, ItemSender};
use super::seeds;
use crate::crawl::base::{CrawlError, CrawlResult, Ending, Stage};
use crate::crawl::feed::{Feeds, OldFeeds};
use crate::crawl::net::Transport;
use crate::crawl::settings::Settings;
use crate::crawl::spider::Handler;
use crate::crawl::store::open_store;
use crate::crawl::summary::{Status, check_limits};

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
    let spider = Arc::clone(&plan.spider);
    let status = plan.status.clone();
    let limit = plan.settings.callback_timeout();
    status.summary().open(&plan.settings.name);
    heard(crawl(plan).await, &*spider, &status, limit).await
}

async fn crawl(Plan { spider, settings, status, stream, transport }: Plan) -> CrawlResult {
    let (engine, messages) =
        Engine::new(spider, settings, status.clone(), transport, stream.is_some())?;
    let control = &status.control;
    let Engine { settings, spider, renderer, session, .. } = &*engine;
    check_limits(&settings.verdict, spider.schemas())?;
    let seeds = seeds::stream(&engine)?;
    engine.start_browser().await?;
    let store = &mut *open_store(settings)?;
    session.network.hosts.share(store.shared_hosts());
    store.journal().map(|journal| engine.crashes.journal.set(journal));
    let checked = Feeds::check(settings, spider.schemas(), store)?;

    let crawled = async {
        let _writing = control.begin_writing();
        // A job that has achieved nothing, such as one whose site was down, simply starts again.
        let earlier = store.counts()?;
        if earlier.done > 0 && earlier.waiting > 0 {
            session.network.hosts.expect_answers();
        }
        let retries_failed = settings.limits.retry_failed || earlier.done + earlier.items == 0;
        store.requeue(retries_failed, settings.limits.max_depth)?;
        engine.read_notes(store)?;
        // A login that fails must leave no empty feed behind.
        tokio::select! {
            biased;
            () = control.stopping() => return Ok(()),
            login = engine.login.log_in() => login?,
        }
        let mut feeds = Feeds::open(checked, store)?;
        let job = store.job_id().map(|_| earlier);
        status.summary().begin(&settings.name, spider.rules().into_iter(), spider.schemas(), job);
        let crawled = async {
            Coordinator::new(&engine, store, &mut feeds, stream)?.run(seeds, messages).await?;
            store.counts()
        };
        let crawled = crawled.await;
        // A job that is resumed has the counts of this process alone.
        if earlier.done == 0 {
            status.summary().judge(&settings.verdict);
        }
        let old_feeds = crawled.as_ref().map_or(OldFeeds::Keep, |&counts| {
            OldFeeds::after(&status.summary(), settings.limits.strict, counts)
        });
        crawled.and(feeds.close(store, old_feeds))
    };
    let crawled = crawled.await;
    renderer.stop().await;
    let crawled = crawled.inspect_err(|_| control.stop(Stage::Aborting, Ending::Failed));
    let result = crawled.and_then(|()| status.summary().conclude(settings.limits.strict));
    result.inspect_err(|error| status.summary().fail(error))
}
