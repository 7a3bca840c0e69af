//! What all sessions of a crawl share: the hosts, and the way to them.

use std::sync::Arc;

use http::HeaderMap;
use tokio::sync::Semaphore;

use super::cache::Cache;
use super::hosts::Hosts;
use super::identity::default_headers;
use super::robots::Robots;
use super::roster::Roster;
use super::transport::Transport;
use super::wire::Wire;
use crate::crawl::base::{CrawlResult, Scope};
use crate::crawl::settings::Settings;
use crate::crawl::summary::Status;

pub(crate) struct Network {
    pub settings: Arc<Settings>,
    pub scope: Arc<Scope>,
    pub status: Status,
    pub hosts: Arc<Hosts>,
    pub roster: Roster,
    pub(super) default_headers: Arc<HeaderMap>,
    pub(super) robots: Robots,
    pub(super) transport: Arc<dyn Transport>,
    /// One for each core, since a tree is much larger than its page.
    pub(super) parsers: Semaphore,
}

impl Network {
    /// Without a transport, it uses the wire, through the cache if the settings have one.
    pub fn new(
        settings: Arc<Settings>,
        status: Status,
        transport: Option<Arc<dyn Transport>>,
    ) -> CrawlResult<Arc<Self>> {
        let scope = Arc::new(settings.scope());
        let hosts = Arc::new(Hosts::new(Arc::clone(&settings)));
        let wire = || Wire::new(&settings, &scope, &hosts, &status);
        let transport = match transport {
            Some(transport) => transport,
            None => Cache::around(wire()?, &settings, &status),
        };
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
            default_headers,
            robots,
            transport,
            parsers,
        }))
    }
}
