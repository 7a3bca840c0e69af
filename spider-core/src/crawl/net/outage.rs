//! Waits for a host that is paused or down, or for the network, so that no page is lost to it.

use std::sync::atomic::Ordering;

use tokio::time::Instant;
use url::Url;

use super::fault::{Fault, Miss};
use super::fetcher::{Fetcher, Purpose};
use super::health::{Advice, Health};
use super::hosts::Host;
use super::retry::{self, Tries};
use crate::crawl::base::{Cause, Failure, lock};
use crate::extract::{Page, Parts};

impl Fetcher {
    /// Takes a host's failure for an outage even before anything has answered, as a job that
    /// resumes may.
    pub fn expect_answers(&self) {
        self.expects_answers.store(true, Ordering::Relaxed);
    }

    pub(super) fn was_answering(&self, host: &Host) -> bool {
        host.health.answers() > 0
            || self.expects_answers.load(Ordering::Relaxed) && self.health.answers() == 0
    }

    /// A host that has never answered may not exist, so it is waited for only if the network is down.
    fn health_of<'a>(&'a self, host: &'a Host) -> &'a Health {
        if self.was_answering(host) { &host.health } else { &self.health }
    }

    pub(super) fn note_health(
        &self,
        host: &Host,
        request: &Parts,
        purpose: Purpose,
        answer: &Result<Page, Fault>,
    ) {
        match answer {
            Ok(page) if retry::is_passing(page.status()) => host.health.note_failure(),
            Ok(_) => {
                let is_repeatable = matches!(purpose, Purpose::Page | Purpose::Robots)
                    && request.extras().method == http::Method::GET;
                let url = is_repeatable.then_some(&request.url);
                if host.health.note_answer(url) | self.health.note_answer(url) {
                    tracing::info!("{} is answering", request.url.host_str().unwrap_or_default());
                }
            }
            Err(fault) if fault.is_passing() => {
                host.health.note_failure();
                self.health.note_failure();
            }
            Err(_) => {}
        }
    }

    /// Returns once a request for `url` may go to its host's gate.
    pub(super) async fn wait_for(&self, host: &Host, url: &Url, tries: Tries) -> Result<(), Miss> {
        loop {
            // A redirect would meet the host's delay each time that it started again.
            let ready =
                if tries.is_redirected { host.gate.long_pause() } else { host.gate.not_before() };
            if let Some(until) = ready.filter(|time| tries.may_leave && retry::is_far(time)) {
                return Err(Miss::Later(tries.wait_for_host(until)));
            }
            let health = self.health_of(host);
            match health.advise() {
                Advice::Go => return Ok(()),
                Advice::Probe(known_good) => _ = Box::pin(self.probe(known_good)).await?,
                Advice::WaitUntil(until) if tries.may_leave => {
                    return Err(Miss::Later(tries.wait_for_host(until)));
                }
                Advice::WaitUntil(until) => self.sleep_until(until).await?,
                Advice::GiveUp { is_news } => {
                    if is_news {
                        lock(&self.summary).note_lasting_outage(health.answers());
                    }
                    let detail = "nothing has answered for ten minutes";
                    return Err(Failure::new(url, Cause::Outage, detail).into());
                }
            }
        }
    }

    /// Whether the failure that has just been noted is the host's or the network's, and not the page's.
    pub(super) async fn is_outage(
        &self,
        host: &Host,
        url: &Url,
        is_last_try: bool,
    ) -> Result<bool, Miss> {
        let health = self.health_of(host);
        let is_network = std::ptr::eq(health, &self.health);
        let _checking = health.checking.lock().await;
        if let Some(is_waited_for) = health.is_waited_for() {
            return Ok(is_waited_for);
        }
        if !health.is_suspect(is_last_try) {
            return Ok(false);
        }
        let robots = || url.join("/robots.txt").ok().filter(|_| !is_network);
        let Some(known_good) = health.known_good().or_else(robots) else { return Ok(false) };
        // A host that has asked for a rest gets no probe. Its asking shows that the network works.
        let is_down =
            if self.host(&known_good).gate.not_before().as_ref().is_some_and(retry::is_far) {
                !is_network
            } else {
                let status = self.probe(known_good).await?;
                status.is_none_or(|status| !is_network && retry::is_passing(status))
            };
        if is_down {
            health.begin_outage();
            let what = if is_network { "no host is answering" } else { "its host is failing" };
            let message = format!("{what}; pausing, and probing for up to ten minutes");
            lock(&self.summary).warn(url, &message);
        }
        Ok(is_down)
    }

    /// The status that `url` gives now, if it gives any.
    async fn probe(&self, url: Url) -> Result<Option<u16>, Miss> {
        let request = Parts::get(url);
        // As a retry, it gets a new connection.
        let tries = Tries { retries: 1, ..Tries::default() };
        match self.send_politely(&request, Purpose::Robots, tries).await {
            Ok(page) => Ok(Some(page.status())),
            Err(fault @ (Fault::Stopping | Fault::Fatal(_))) => Err(fault.into_miss(&request.url)),
            Err(_) => Ok(None),
        }
    }

    pub(super) async fn sleep_until(&self, until: Instant) -> Result<(), Miss> {
        self.unless_stopping(tokio::time::sleep_until(until)).await.or(Err(Miss::Stopping))
    }
}
