//! The transport that reaches real servers: in each host's turn, and by way of any proxy.

mod body;
mod budget;
mod clients;
mod exchange;
mod file;
mod proxy;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use url::Url;

use self::budget::Budget;
use self::clients::{Clients, Route};
use self::proxy::Proxies;
use super::error::{FetchError, FetchResult};
use super::hosts::Hosts;
use super::transport::{Exchange, Purpose, Transport};
use super::{address, retry};
use crate::crawl::base::{Cause, CrawlResult, Scope};
use crate::crawl::settings::{Mirror, Settings};
use crate::crawl::summary::Status;
use crate::extract::Page;

const WRONG_PASSWORD: &str = "it wants another user or password";

pub(super) struct Wire {
    settings: Arc<Settings>,
    scope: Arc<Scope>,
    hosts: Arc<Hosts>,
    status: Status,
    connections: Semaphore,
    clients: Clients,
    proxies: Proxies,
    budget: Budget,
    /// For what a page may be waiting for while it holds its own share.
    side_budget: Budget,
}

impl Transport for Wire {
    fn send<'a>(&'a self, exchange: Exchange<'a>) -> BoxFuture<'a, FetchResult> {
        Box::pin(self.send_politely(exchange))
    }

    fn check(&self, url: &Url) -> Result<(), FetchError> {
        self.target_of(url).map(drop)
    }
}

impl Wire {
    pub fn new(
        settings: &Arc<Settings>,
        scope: &Arc<Scope>,
        hosts: &Arc<Hosts>,
        status: &Status,
    ) -> CrawlResult<Self> {
        Ok(Self {
            settings: Arc::clone(settings),
            scope: Arc::clone(scope),
            hosts: Arc::clone(hosts),
            status: status.clone(),
            connections: Semaphore::new(settings.connections()),
            clients: Clients::new(settings, Arc::clone(scope))?,
            proxies: Proxies::new(&settings.fetching.proxies)?,
            budget: Budget::new(),
            side_budget: Budget::new(),
        })
    }

    async fn send_politely(&self, exchange: Exchange<'_>) -> FetchResult {
        let Exchange { request, purpose, tries, .. } = exchange;
        let url = &request.url;
        let target = self.target_of(url)?;
        let host = self.hosts.get(url);
        let entering = host.gate.enter(&self.connections, tries.may_leave);
        let mut permit =
            self.status.control.unless_stopping(entering).await.ok_or(FetchError::Stopping)??;

        let _on_the_wire =
            if let Purpose::Resource(count, _) = purpose { Some(Arc::clone(count)) } else { None };
        let started = Instant::now();
        let answer = self.send_by_any_proxy(exchange, &target).await;
        let status = answer.as_ref().ok().map(Page::status);
        let size = answer.as_ref().map_or(0, |page| page.body().len());
        self.status.summary().note_response(status, size, started.elapsed());
        let is_page = matches!(purpose, Purpose::Page | Purpose::Robots | Purpose::Probe);
        self.hosts.note_answer(&host, request, is_page, &answer);

        // The permit is still held, so no other request slips in before a pause.
        let has_failed = status.is_none_or(retry::is_transient);
        let refusal = answer.as_ref().ok().filter(|_| has_failed);
        let asked = refusal.and_then(|page| retry::retry_after(page.headers()));
        if asked.is_some() || status == Some(429) {
            let pause = host.gate.pause(asked, &mut permit);
            let name = url.host_str().unwrap_or_default();
            tracing::info!("{name} is overloaded; pausing it for {pause:?}");
        } else if !has_failed {
            host.gate.note_success();
        }
        if self.settings.fetching.adaptive_delay {
            host.gate.adapt(started.elapsed(), has_failed);
        }
        permit.give_back().await?;
        answer
    }

    /// Where `url` is fetched from, if it may be.
    fn target_of(&self, url: &Url) -> Result<Url, FetchError> {
        match Mirror::of(&self.settings.fetching.mirrors, url) {
            Some(mirror) => Ok(mirror.to_stand_in(url)),
            None if !self.settings.fetching.mirrors.is_empty() => Err(FetchError::NoMirror),
            None => match address::check_literal(url, &self.scope) {
                Ok(()) => Ok(url.clone()),
                Err(private) => Err(FetchError::Failed(Cause::PrivateAddress, private.to_string())),
            },
        }
    }

    /// A proxy's failure is not the page's, so it costs no retry while another proxy is awake.
    async fn send_by_any_proxy(&self, exchange: Exchange<'_>, target: &Url) -> FetchResult {
        let is_fresh = exchange.tries.retries > 0;
        let direct = Route { url: &exchange.request.url, target, proxy: None, is_fresh };
        let Some(pool) = self.proxies.pool_for(target) else {
            return self.send_by(exchange, direct).await;
        };
        let mut untried = pool.urls.len();
        loop {
            let index = pool.pick();
            let route = Route { proxy: Some(&pool.urls[index]), ..direct };
            let answer = self.send_by(exchange, route).await;
            let (error, was_refused) = match &answer {
                Ok(page) if page.status() == 407 => (WRONG_PASSWORD.into(), true),
                Err(FetchError::Failed(Cause::Network, text)) => {
                    (text.clone(), text.contains("auth") || text.contains("credentials"))
                }
                Err(error @ FetchError::Timeout) => (error.to_string(), false),
                _ => {
                    pool.note_success(index);
                    return answer;
                }
            };
            untried -= 1;
            if !pool.note_error(index, was_refused).await {
                return answer;
            }
            if untried == 0 || !pool.any_awake() {
                return Err(FetchError::Failed(Cause::Proxy, error));
            }
        }
    }
}
