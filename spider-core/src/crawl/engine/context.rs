//! What all visits of a crawl share.

use std::sync::Arc;

use tokio::sync::mpsc;
use url::Url;

use super::arrival::Arrivals;
use super::crashes::Crashes;
use super::files::Files;
use super::inbox::{Inbox, Message};
use super::known_links::KnownLinks;
use super::router::Router;
use super::samples::Samples;
use super::scan::Scan;
use super::sessions::Sessions;
use crate::crawl::base::{CrawlResult, Scope, Workers};
use crate::crawl::net::{Network, Recorder, Renderer, Transport};
use crate::crawl::settings::Settings;
use crate::crawl::spider::Handler;
use crate::crawl::store::{Note, Store};
use crate::crawl::summary::Status;

/// The note of an origin that came from `--urls`.
pub(super) const LISTED: &str = "listed";

pub(crate) struct Engine {
    pub settings: Arc<Settings>,
    pub spider: Arc<dyn Handler>,
    pub status: Status,
    pub scope: Arc<Scope>,
    pub router: Router,
    pub(super) network: Arc<Network>,
    pub(super) sessions: Sessions,
    pub(super) renderer: Arc<Renderer>,
    pub(super) files: Files,
    pub(super) arrivals: Arrivals,
    pub(super) known_links: KnownLinks,
    pub(super) has_stream: bool,
    pub(super) crashes: Crashes,
    pub(super) samples: Samples,
    pub(super) scan: Scan,
    pub(super) workers: Workers,
    pub(super) inbox: Inbox,
}

impl Engine {
    pub(super) fn new(
        spider: Arc<dyn Handler>,
        settings: Settings,
        status: Status,
        transport: Option<Arc<dyn Transport>>,
        has_stream: bool,
    ) -> CrawlResult<(Arc<Self>, mpsc::Receiver<Message>)> {
        let settings = Arc::new(settings);
        let network = Network::new(Arc::clone(&settings), status.clone(), transport)?;
        let scope = Arc::clone(&network.scope);
        let (sender, messages) = mpsc::channel(64);
        let inbox = Inbox(sender);
        let renderer = Arc::new(Renderer::new(Arc::clone(&network)));
        let engine = Self {
            router: Router::new(Arc::clone(&spider), Arc::clone(&scope), Arc::clone(&settings)),
            sessions: Sessions::new(
                Arc::clone(&network),
                Arc::clone(&spider),
                Arc::clone(&renderer),
            ),
            renderer,
            files: Files::new(Arc::clone(&settings)),
            arrivals: Arrivals::new(spider.table(), inbox.clone()),
            crashes: Crashes::new(inbox.clone()),
            samples: Samples::default(),
            scan: Scan::default(),
            workers: Workers::new(),
            known_links: KnownLinks::new(),
            has_stream,
            settings,
            spider,
            status,
            scope,
            network,
            inbox,
        };
        Ok((Arc::new(engine), messages))
    }

    pub(super) async fn start_browser(&self) -> CrawlResult {
        self.renderer.start(self.router.table.rules.iter().any(|rule| rule.renders)).await
    }

    /// Does `work` on the crawl's archive, if it keeps one.
    pub(super) fn archive(&self, work: impl FnOnce(&Recorder) -> CrawlResult) -> CrawlResult {
        self.network.recorder.as_deref().map_or(Ok(()), work)
    }

    /// Takes in what earlier runs, or other workers, have learned.
    pub(super) fn read_notes(&self, store: &mut dyn Store) -> CrawlResult {
        self.sessions.restore(store)?;
        for (origin, note) in store.new_notes(Note::Origin)? {
            if let Ok(origin) = Url::parse(&origin) {
                self.scope.add_start(&origin, note.as_deref() == Some(LISTED));
            }
        }
        for (name, deaths) in store.new_notes(Note::Deaths)? {
            self.crashes.restore(name, deaths);
        }
        self.scope.check_secrets()
    }
}
