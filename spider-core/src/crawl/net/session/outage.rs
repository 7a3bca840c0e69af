//! Waits for a host that is paused or down, or for the network, so that no page is lost to it.

use tokio::time::Instant;
use url::Url;

use super::Session;
use crate::crawl::base::{Cause, Failure};
use crate::crawl::net::error::{FetchError, NetResult, NoPage};
use crate::crawl::net::health::Advice;
use crate::crawl::net::hosts::Host;
use crate::crawl::net::retry::{self, Tries};
use crate::crawl::net::transport::{Attempt, Exchange, Purpose};
use crate::extract::Parts;

impl Session {
    /// Returns once a request for `url` may go to its host's gate.
    pub(super) async fn wait_for(&self, host: &Host, url: &Url, tries: Tries) -> NetResult<()> {
        if self.network.hosts.has_met_a_block() {
            Box::pin(self.wait_out_block(host, url, tries)).await?;
        }
        loop {
            // A redirect would meet the host's delay each time that it started again.
            let ready =
                if tries.is_redirected { host.gate.long_pause() } else { host.gate.not_before() };
            if let Some(until) = ready.filter(|time| tries.may_leave && retry::is_far(time)) {
                return Err(NoPage::Later(tries.wait_for_host(until)));
            }
            let health = self.network.hosts.health_of(host);
            match health.advise() {
                Advice::Go => return Ok(()),
                Advice::Probe(known_good) => _ = Box::pin(self.probe(known_good)).await?,
                Advice::WaitUntil(until) if tries.may_leave => {
                    return Err(NoPage::Later(tries.wait_for_host(until)));
                }
                Advice::WaitUntil(until) => self.sleep_until(until).await?,
                Advice::GiveUp { is_news } => {
                    if is_news {
                        self.network.status.summary().note_lasting_outage(health.answers());
                    }
                    let detail = "nothing has answered for ten minutes";
                    return Err(Failure::new(url, Cause::Outage, detail).into());
                }
            }
        }
    }

    /// Whether the failure that has just been noted is the host's or the network's, and not the page's.
    pub(super) async fn is_outage(&self, host: &Host, url: &Url, is_last: bool) -> NetResult<bool> {
        let health = self.network.hosts.health_of(host);
        let is_network = std::ptr::eq(health, &self.network.hosts.health);
        let _checking = health.checking.lock().await;
        if let Some(is_waited_for) = health.is_waited_for() {
            return Ok(is_waited_for);
        }
        if !health.is_suspect(is_last) {
            return Ok(false);
        }
        let robots = || url.join("/robots.txt").ok().filter(|_| !is_network);
        let Some(known_good) = health.known_good().or_else(robots) else { return Ok(false) };
        // A host that has asked for a rest gets no probe. Its asking shows that the network works.
        let ready = self.network.hosts.get(&known_good).gate.not_before();
        let is_down = if ready.as_ref().is_some_and(retry::is_far) {
            !is_network
        } else {
            let status = self.probe(known_good).await?;
            status.is_none_or(|status| !is_network && retry::is_transient(status))
        };
        if is_down {
            health.begin_outage();
            let what = if is_network { "no host is answering" } else { "its host is failing" };
            let message = format!("{what}; pausing, and probing for up to ten minutes");
            self.network.status.summary().warn(url, &message);
        }
        Ok(is_down)
    }

    /// The status that `url` gives now, if it gives any.
    pub(super) async fn probe(&self, url: Url) -> NetResult<Option<u16>> {
        let request = &Parts::get(url);
        let identity = &self.identity;
        // As a retry, it gets a new connection.
        let tries = Tries { retries: 1, ..Tries::default() };
        let attempt = &Attempt::default();
        let exchange = Exchange { request, purpose: Purpose::Probe, tries, identity, attempt };
        match self.network.transport.send(exchange).await {
            Ok(page) => Ok(Some(page.status())),
            Err(end @ (FetchError::Stopping | FetchError::Fatal(_))) => Err(end.at(&request.url)),
            Err(_) => Ok(None),
        }
    }

    pub(super) async fn sleep_until(&self, until: Instant) -> NetResult<()> {
        let control = &self.network.status.control;
        control.unless_stopping(tokio::time::sleep_until(until)).await.ok_or(NoPage::Stopping)
    }
}
