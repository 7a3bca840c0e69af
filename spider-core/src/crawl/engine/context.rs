//! The crawl. A page travels one way: store, visit (fetch, route, callbacks), one commit, feeds.

use std::sync::{Arc, Mutex};

use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};
use url::Url;

use super::coordinator::Coordinator;
use super::router::Router;
use super::{arrival, crashes, files, login, seeds};
use crate::crawl::base::{Control, CrawlError, CrawlResult, Stage, Workers, lock};
use crate::crawl::feed::{Feeds, OldFeeds};
use crate::crawl::net::{Fetcher, Miss};
use crate::crawl::run::MockPages;
use crate::crawl::settings::Settings;
use crate::crawl::spider::{AnyItem, Handler};
use crate::crawl::store::{Candidate, Entry, Key, Lease, Note, Seen, Store, open_store};
use crate::crawl::summary::Ending;
use crate::extract::Fingerprint;

pub(crate) type ItemSender = mpsc::Sender<Box<dyn AnyItem>>;

/// What a crawl is made from.
pub(crate) struct Plan {
    pub spider: Arc<dyn Handler>,
    pub settings: Settings,
    pub control: Control,
    /// Where items go as values, besides the feeds.
    pub stream: Option<ItemSender>,
    pub mock: Option<Arc<MockPages>>,
}

/// What all visits share.
pub(crate) struct Engine {
    pub fetcher: Arc<Fetcher>,
    pub router: Router,
    pub(super) answered: Mutex<arrival::Answered>,
    pub(super) files: files::InFlight,
    pub(super) login: login::Login,
    pub(super) workers: Workers,
    pub(super) crashes: crashes::Crashes,
    coordinator: mpsc::Sender<Message>,
}

/// What a visit needs of the store before it ends.
pub(super) enum Message {
    Claim { lease: Lease, key: Key, moved: Box<Entry>, reply: oneshot::Sender<Seen> },
    Offer { candidates: Vec<Candidate>, reply: oneshot::Sender<()> },
    Deaths { request: Fingerprint, deaths: Option<u32>, reply: oneshot::Sender<()> },
}

/// Starts a crawl on `runtime`, and gives its result.
pub(crate) fn start(plan: Plan, runtime: Handle) -> impl Future<Output = CrawlResult> {
    let (done, result) = oneshot::channel();
    let thread = std::thread::Builder::new().name("typed-spider".into());
    let spawned = thread.spawn(move || _ = done.send(runtime.block_on(crawl(plan))));
    async move {
        spawned.map_err(|error| {
            CrawlError::failed(format!("cannot start the crawl's thread: {error}"))
        })?;
        result.await.unwrap_or_else(|_| Err(CrawlError::failed("the crawl panicked")))
    }
}

pub(super) async fn crawl(Plan { spider, settings, control, stream, mock }: Plan) -> CrawlResult {
    let (engine, messages) = Engine::new(spider, settings, control.clone(), mock)?;
    let (settings, spider) = (&engine.fetcher.settings, &engine.fetcher.spider);
    let seeds = seeds::stream(&engine)?;
    engine.fetcher.start_browser().await?;
    let store = &mut *open_store(settings)?;
    engine.fetcher.share_hosts(store.shared_hosts());
    store.journal().map(|journal| engine.crashes.journal.set(journal));
    let checked = Feeds::check(settings, spider.schemas(), store)?;

    let crawled = async {
        let _writing = control.begin_writing();
        // A job that has achieved nothing, such as one whose site was down, simply starts again.
        let earlier = store.counts()?;
        if earlier.done > 0 && earlier.waiting > 0 {
            engine.fetcher.expect_answers();
        }
        store.requeue(
            settings.limits.retry_failed || earlier.done + earlier.items == 0,
            settings.limits.max_depth,
        )?;
        engine.read_notes(store)?;
        // A login that fails must leave no empty feed behind.
        tokio::select! {
            biased;
            () = control.stopping() => return Ok(()),
            login = engine.log_in() => login?,
        }
        let mut feeds = Feeds::open(checked, store)?;
        let rules = spider.table().rules.iter().map(ToString::to_string);
        lock(&control.summary).begin(rules, spider.schemas(), store.job_id().is_some(), earlier);
        let crawled = async {
            Coordinator::new(&engine, store, &mut feeds, stream)?.run(seeds, messages).await?;
            store.counts()
        };
        let crawled = crawled.await;
        let old_feeds = crawled.as_ref().map_or(OldFeeds::Keep, |&counts| {
            OldFeeds::after(&lock(&control.summary), settings.limits.strict, counts)
        });
        crawled.and(feeds.close(store, old_feeds))
    };
    let crawled = crawled.await;
    engine.fetcher.stop_browser().await;
    crawled.inspect_err(|_| control.stop(Stage::Aborting, Ending::Failed))?;
    lock(&control.summary).conclude(settings.limits.strict)
}

impl Engine {
    pub(super) fn new(
        spider: Arc<dyn Handler>,
        settings: Settings,
        control: Control,
        mock: Option<Arc<MockPages>>,
    ) -> CrawlResult<(Arc<Self>, mpsc::Receiver<Message>)> {
        let fetcher = Arc::new(Fetcher::new(settings, Arc::clone(&spider), control, mock)?);
        let router =
            Router::new(spider, Arc::clone(&fetcher.scope), fetcher.settings.limits.max_depth);
        let (coordinator, messages) = mpsc::channel(64);
        Ok((
            Arc::new(Self {
                fetcher,
                router,
                answered: Mutex::default(),
                files: Default::default(),
                login: Default::default(),
                workers: Workers::new(),
                crashes: Default::default(),
                coordinator,
            }),
            messages,
        ))
    }

    /// Takes in what earlier runs, or other workers, have learned.
    pub(super) fn read_notes(&self, store: &mut dyn Store) -> CrawlResult {
        for (name, cookie) in store.new_notes(Note::Cookie)? {
            self.fetcher.jar.restore(&name, cookie.as_deref());
        }
        for (origin, note) in store.new_notes(Note::Origin)? {
            if let Ok(origin) = Url::parse(&origin) {
                self.fetcher.scope.add_start(&origin, note.as_deref() == Some(seeds::LISTED));
            }
        }
        for (name, deaths) in store.new_notes(Note::Deaths)? {
            self.crashes.restore(name, deaths);
        }
        self.fetcher.scope.check_secrets()
    }

    pub(super) async fn ask<T>(
        &self,
        message: impl FnOnce(oneshot::Sender<T>) -> Message,
    ) -> Result<T, Miss> {
        let (reply, answer) = oneshot::channel();
        self.coordinator.send(message(reply)).await.or(Err(Miss::Stopping))?;
        answer.await.or(Err(Miss::Stopping))
    }

    pub(super) async fn claim(&self, lease: Lease, key: Key, moved: Entry) -> Result<Seen, Miss> {
        self.ask(|reply| Message::Claim { lease, key, moved: moved.into(), reply }).await
    }

    pub(super) async fn commit_deaths(
        &self,
        request: Fingerprint,
        deaths: Option<u32>,
    ) -> Result<(), Miss> {
        self.ask(|reply| Message::Deaths { request, deaths, reply }).await
    }

    pub(super) fn offer_blocking(&self, candidates: Vec<Candidate>) -> Result<(), Miss> {
        let (reply, done) = oneshot::channel();
        self.coordinator
            .blocking_send(Message::Offer { candidates, reply })
            .or(Err(Miss::Stopping))?;
        done.blocking_recv().or(Err(Miss::Stopping))
    }
}

/// The place and URL of each candidate that carries a value.
pub(super) fn carried_urls(candidates: &[Candidate]) -> Vec<(usize, Url)> {
    let requests = candidates.iter().map(|candidate| &candidate.entry.request).enumerate();
    requests
        .filter(|(_, request)| request.extras().carried.is_some())
        .map(|(at, request)| (at, request.url.clone()))
        .collect()
}
