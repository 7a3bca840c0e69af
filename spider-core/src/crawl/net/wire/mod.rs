//! The transport that reaches real servers: in each host's turn, and by way of any proxy.

mod body;
mod budget;
mod clients;
mod failover;
mod file;
mod proxy;

use std::path::Path;
use std::pin::pin;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{HeaderMap, StatusCode, header};
use reqwest::{RequestBuilder, Response};
use tokio::sync::Semaphore;
use tokio::time::Instant;
use url::Url;

use self::body::Body;
use self::budget::Budget;
use self::clients::{Clients, Route};
use self::proxy::Proxies;
use super::error::{FetchError, FetchResult, cause_of};
use super::hosts::Hosts;
use super::transport::{Exchange, Purpose, Received, Transport};
use super::{address, retry};
use crate::crawl::base::{Cause, CrawlResult, Scope, lock};
use crate::crawl::settings::{Mirror, Settings};
use crate::crawl::summary::Status;
use crate::extract::Page;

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

    /// After a timeout the connection is not used again. Over HTTP/2 it would stay in the pool,
    /// however dead it is.
    async fn send_by(&self, exchange: Exchange<'_>, route: Route<'_>) -> FetchResult {
        let answer = self.receive(exchange, route).await;
        if matches!(answer, Err(FetchError::Timeout)) {
            self.clients.discard(route);
        }
        answer
    }

    async fn receive(&self, exchange: Exchange<'_>, route: Route<'_>) -> FetchResult {
        let Exchange { request, purpose, identity, .. } = exchange;
        let url = &request.url;
        let logins = identity.jar.logins();
        let mut deadline = pin!(tokio::time::sleep(self.settings.fetching.timeout));
        let mut response = tokio::select! {
            biased;
            response = self.head(exchange, route) => response?,
            () = &mut deadline => return Err(FetchError::Timeout),
        };
        // A late answer to a lapsed login may set a guest's cookie in place of the new one.
        let is_current = || logins.is_some() && logins == identity.jar.logins();
        if matches!(purpose, Purpose::Login(_)) || is_current() {
            identity.store_cookies(request, exchange.access(), response.headers());
        }
        let status = response.status();
        let is_file = matches!(purpose, Purpose::File(_));
        let wants_part = || !is_file && exchange.headers().contains_key(header::RANGE);
        let is_unasked_part = status == StatusCode::PARTIAL_CONTENT && !wants_part();
        let whole_len = is_unasked_part.then(|| whole_len(response.headers())).transpose()?;
        let is_own = matches!(purpose, Purpose::Robots | Purpose::Probe);
        let limit = self.settings.fetching.max_body_size.max(if is_own { 64 << 20 } else { 0 });
        let share = match purpose {
            Purpose::Page | Purpose::Sitemap => self.budget.share(),
            _ => self.side_budget.share(),
        };
        let body = Body { response: &mut response, deadline, limit, share, whole_len, received: 0 };
        let mut coded = None;
        let body = match purpose {
            Purpose::File(path) if status.is_success() => {
                Box::pin(self.save(body, path)).await.map(|()| Bytes::new())
            }
            _ => body.read(&mut coded).await,
        };
        let asks_for_rest = response.headers().contains_key(header::RETRY_AFTER);
        let head_says_all =
            status.is_redirection() || !status.is_success() && (is_own || asks_for_rest);
        let body = if head_says_all { body.unwrap_or_default() } else { body? };
        let headers = std::mem::take(response.headers_mut());
        if self.settings.archives.archive.is_some() {
            let is_direct = route.proxy.is_none() && route.target == url;
            *lock(&exchange.attempt.received) = Some(Box::new(Received {
                sent: exchange.headers(),
                version: response.version(),
                address: response.remote_addr().filter(|_| is_direct).map(|address| address.ip()),
                coded: coded.map(Into::into),
                not_modified: (status == StatusCode::NOT_MODIFIED).then(|| headers.clone()),
                stored_at: None,
            }));
        }
        Ok(Page::from_response(url.clone(), status.as_u16(), headers, body))
    }

    /// A server that requires HTTP/1.1 has not acted on the request, so it is sent again at once.
    /// Nor has one that has refused the handshake.
    async fn head(&self, exchange: Exchange<'_>, route: Route<'_>) -> FetchResult<Response> {
        let mut response = self.outgoing(exchange, route)?.send().await;
        let reason = response.as_ref().err().and_then(cause_of).and_then(h2::Error::reason);
        if reason == Some(h2::Reason::HTTP_1_1_REQUIRED) {
            self.clients.fall_back_to_http1(route);
            response = self.outgoing(exchange, route)?.send().await;
        }
        #[cfg(feature = "native-tls")]
        if response.as_ref().err().and_then(super::handshake::Refusal::of).is_some() {
            let request = self.outgoing(exchange, route)?.build().map_err(FetchError::of)?;
            response = Box::pin(self.clients.native(route)?.execute(request)).await;
            if response.is_ok() {
                self.clients.fall_back_to_native_tls(route);
            }
        }
        response.map_err(FetchError::of)
    }

    fn outgoing(&self, exchange: Exchange, route: Route) -> FetchResult<RequestBuilder> {
        let extras = exchange.request.extras();
        let mut headers = exchange.headers();
        // One that was set by hand would otherwise go to the site.
        if !route.is_read_by_proxy() {
            headers.remove(header::PROXY_AUTHORIZATION);
        }
        let client = self.clients.get(route)?;
        let mut outgoing =
            client.request(extras.method.clone(), route.target.clone()).headers(headers);
        if !extras.body.is_empty() {
            outgoing = outgoing.body(extras.body.clone());
        } else if matches!(extras.method.as_str(), "POST" | "PUT" | "PATCH") {
            outgoing = outgoing.header(header::CONTENT_LENGTH, 0);
        }
        Ok(outgoing)
    }

    /// A file may take any time while it keeps coming, but a crawl that is stopping gives it only
    /// one more timeout.
    async fn save(&self, body: Body<'_>, path: &Path) -> Result<(), FetchError> {
        let is_stopped = async {
            self.status.control.stopping().await;
            tokio::time::sleep(self.settings.fetching.timeout).await;
        };
        tokio::select! {
            saved = file::save(body, path, &self.settings) => saved,
            () = is_stopped => Err(FetchError::Stopping),
        }
    }
}

/// The length of a 206 that nobody asked for. It counts only if its range is the whole.
fn whole_len(headers: &HeaderMap) -> Result<u64, FetchError> {
    let range = headers.get(header::CONTENT_RANGE).and_then(|range| range.to_str().ok());
    let whole = range.and_then(|range| {
        let (part, len) =
            range.trim_start_matches(|c: char| !c.is_ascii_digit()).split_once('/')?;
        let len: u64 = len.parse().ok()?;
        (part == format!("0-{}", len.checked_sub(1)?)).then_some(len)
    });
    let detail = "the server sent only a part of it, with HTTP 206";
    whole.ok_or_else(|| FetchError::CutBody(detail.into()))
}
