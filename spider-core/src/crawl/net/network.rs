//! What all sessions of a crawl share: the hosts, and the way to them.

use std::sync::Arc;

use http::HeaderMap;
use tokio::sync::Semaphore;
use typed_spider_select::Format;

use super::archive::{Recorder, Recording, Replay};
use super::cache::Cache;
use super::error::NetResult;
use super::hosts::Hosts;
use super::identity::default_headers;
use super::robots::Robots;
use super::roster::Roster;
use super::transport::Transport;
use super::wire::Wire;
use crate::crawl::base::{CrawlResult, Scope};
use crate::crawl::settings::Settings;
use crate::crawl::summary::Status;
use crate::extract::{Page, Parts, Render};

pub(crate) struct Network {
    pub settings: Arc<Settings>,
    pub scope: Arc<Scope>,
    pub status: Status,
    pub hosts: Arc<Hosts>,
    pub roster: Roster,
    pub recorder: Option<Arc<Recorder>>,
    pub replay: Option<Replay>,
    pub(super) default_headers: Arc<HeaderMap>,
    pub(super) robots: Robots,
    pub(super) transport: Arc<dyn Transport>,
    /// One for each core, since a tree is much larger than its page.
    pub(super) parsers: Semaphore,
}

impl Network {
    /// Without a transport, it uses the settings' archives, or else the wire through any cache.
    pub fn new(
        settings: Arc<Settings>,
        status: Status,
        transport: Option<Arc<dyn Transport>>,
    ) -> CrawlResult<Arc<Self>> {
        let scope = Arc::new(settings.scope());
        let hosts = Arc::new(Hosts::new(Arc::clone(&settings)));
        let wire = || Wire::new(&settings, &scope, &hosts, &status);
        let replay = Replay::of(&settings, &status)?;
        let mut transport = match (transport, &replay) {
            (Some(transport), _) => transport,
            (None, Some(replay)) => Arc::new(replay.clone()),
            (None, None) => Cache::around(wire()?, &settings, &status),
        };
        let recorder = Recorder::of(&settings);
        if let Some(recorder) = &recorder {
            transport = Arc::new(Recording(Arc::clone(recorder), transport));
        }
        let parsers = Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from));
        let robots = Robots::new(&settings.fetching.user_agent);
        let roster = Roster::new(settings.fetching.sessions);
        let default_headers = Arc::new(default_headers(&settings.fetching.user_agent));
        Ok(Arc::new(Self {
            settings,
            scope,
            status,
            hosts,
            roster,
            recorder,
            replay,
            default_headers,
            robots,
            transport,
            parsers,
        }))
    }

    /// `page` as `draw` draws it, which an archive keeps. In a replay, it is as it was drawn then.
    pub async fn drawn<Drawn: Future<Output = NetResult>>(
        &self,
        request: &Parts,
        render: &Render,
        page: Page,
        draw: impl FnOnce(Page) -> Drawn,
    ) -> NetResult {
        let is_html = page.document().format() == Format::Html;
        if let Some(replay) = &self.replay {
            let drawn = if is_html { replay.drawn(request, render, page).await } else { Ok(page) };
            return drawn.map_err(|error| error.at(&request.url));
        }
        let drawn = draw(page).await?;
        if let Some(recorder) = self.recorder.as_ref().filter(|_| is_html) {
            recorder.add_drawing(request, render, &drawn).await?;
        }
        Ok(drawn)
    }
}
