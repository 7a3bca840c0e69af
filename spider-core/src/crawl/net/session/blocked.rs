//! What follows a block: the page leaves the cache, and goes to another session or waits with its host.

use std::sync::Arc;

use tokio::time::Instant;
use url::Url;

use super::Session;
use crate::crawl::base::{Cause, Failure, lock};
use crate::crawl::net::blocks::{self, Blocks, Judge, Outcome};
use crate::crawl::net::challenge::is_of_challenge;
use crate::crawl::net::error::{NetResult, NoPage};
use crate::crawl::net::hosts::Host;
use crate::crawl::net::retry::{self, Later, Tries};
use crate::crawl::net::transport::Trail;

impl Session {
    /// What becomes of a page whose callback or login has met a block, or that is a guest's.
    pub(crate) async fn reject(&self, failure: Failure, trail: Trail, tries: Tries) -> NoPage {
        if *failure.kind() == Cause::LoggedOut {
            return self.evict(&failure, trail).await.err().unwrap_or(failure.into());
        }
        let later = self.note_block(failure, Judge::Callback, trail, tries).await;
        later.map_or_else(|end| end, NoPage::Later)
    }

    /// Ends any block of the host of a page that its callbacks have accepted.
    pub(crate) fn passed(&self, url: &Url) {
        self.note_pass(url, Judge::Callback);
    }

    /// Whether a block has put it out of use.
    pub(crate) fn is_retired(&self) -> bool {
        self.index().is_some_and(|index| self.network.roster.pick(index) != index)
    }

    pub(super) fn note_pass(&self, url: &Url, judge: Judge) {
        if self.network.hosts.has_met_a_block() {
            self.network.hosts.get(url).blocks.note_pass(judge);
            self.own_blocks(url).inspect(|blocks| blocks.note_pass(judge));
        }
    }

    fn own_blocks(&self, url: &Url) -> Option<Arc<Blocks>> {
        lock(&self.blocks).get(url.host_str()?).cloned()
    }

    /// Offline, what the cache has cannot be replaced.
    async fn evict(&self, failure: &Failure, trail: Trail) -> NetResult<()> {
        if self.network.settings.is_offline() {
            return Err(failure.clone().into());
        }
        trail.evict().await.map_err(|error| error.at(failure.url()))
    }

    /// When to try the page again. Gives `failure` back if it is not to be.
    pub(super) async fn note_block(
        &self,
        failure: Failure,
        judge: Judge,
        trail: Trail,
        tries: Tries,
    ) -> NetResult<Later> {
        let is_stale = trail.is_from_cache;
        self.evict(&failure, trail).await?;
        let default = if tries.may_leave { blocks::PAUSES } else { retry::QUICK_RETRIES };
        let retries = self.network.settings.fetching.retries.unwrap_or(default);
        // Going to another session leaves a page all of its tries for the pauses.
        let others = self.index().map_or(0, |_| self.network.settings.fetching.sessions as u32 - 1);
        let spent = tries.retries.saturating_sub(others.min(blocks::RETIRED_WITHOUT_PAUSE));
        let mut until = Instant::now();
        // What the cache kept says nothing of the host as it is now.
        if retries > 0 && !is_stale {
            let host = self.network.hosts.get(failure.url());
            let index = self.index().filter(|_| tries.may_leave);
            let retired = index.and_then(|index| self.network.roster.retire(index));
            if !self.network.hosts.note_a_block() {
                let step =
                    if retired.is_some() { "retiring its session" } else { "pausing its host" };
                let message = format!("blocked ({}); {step}", failure.detail());
                self.network.status.summary().warn(failure.url(), &message);
            }
            if retired.is_none_or(|is_news| host.blocks.note_retirement(judge, is_news)) {
                let Some(end) = self.pause(&host, &failure, judge).await else {
                    return Err(failure.into());
                };
                until = after_other_pages(end).max(until + blocks::pause(spent));
            }
        }
        if spent >= retries {
            return Err(failure.into());
        }
        self.network.status.summary().retries += 1;
        Ok(Tries { retries: tries.retries + 1, ..tries }.wait_alone(until))
    }

    /// The end of the pause, or `None` if the host is given up.
    ///
    /// A session with a key has pauses of its own too. If the host goes on blocking that one alone,
    /// the others need not wait, and their pages do not keep it from being given up.
    async fn pause(&self, host: &Host, failure: &Failure, judge: Judge) -> Option<Instant> {
        let network = &self.network;
        let most_pauses = network.settings.fetching.retries.unwrap_or(blocks::PAUSES);
        let own = self.key().map(|_| {
            let name = failure.url().host_str().unwrap_or_default();
            Arc::clone(lock(&self.blocks).entry(name.into()).or_default())
        });
        let is_alone =
            own.as_ref().is_some_and(|own| own.is_blocking()) && !host.blocks.is_blocking();
        let own = own.map(|own| own.note_block(judge, most_pauses));
        let shared = (!is_alone).then(|| host.blocks.note_block(judge, most_pauses));
        if let Some(Outcome::Paused(until)) = shared {
            network.status.control.unless_stopping(host.gate.pause_until(until)).await;
        }
        let mut end = Instant::now();
        for outcome in [own, shared].into_iter().flatten() {
            match outcome {
                Outcome::Paused(until) => end = end.max(until),
                Outcome::GivenUp { is_news } => {
                    if is_news && !self.is_open_elsewhere(host, failure).await {
                        let mut failure = failure.clone();
                        failure.session = self.key().map(Into::into);
                        network.status.summary().note_lasting_block(failure, host.health.answers());
                    }
                    return None;
                }
            }
        }
        Some(end)
    }

    /// Whether a challenge guards only some pages of the host, since one that worked still does.
    async fn is_open_elsewhere(&self, host: &Host, failure: &Failure) -> bool {
        let url = host.health.known_good().filter(|url| url.path() != "/robots.txt");
        let Some(url) = url.filter(|_| is_of_challenge(failure)) else { return false };
        matches!(self.probe(url).await, Ok(Some(200)))
    }

    /// Returns once no block keeps a request for `url` from its host.
    pub(super) async fn wait_out_block(
        &self,
        host: &Host,
        url: &Url,
        tries: Tries,
    ) -> NetResult<()> {
        let own = self.own_blocks(url);
        loop {
            let own = own.as_ref().and_then(|own| own.holds_back(tries.is_redirected));
            let waits_alone = own.is_some() || tries.retries > 0;
            match own.or_else(|| host.blocks.holds_back(tries.is_redirected)) {
                None => return Ok(()),
                Some(Outcome::Paused(until)) if !tries.may_leave => self.sleep_until(until).await?,
                Some(Outcome::Paused(until)) if waits_alone => {
                    return Err(NoPage::Later(tries.wait_alone(after_other_pages(until))));
                }
                Some(Outcome::Paused(until)) => {
                    return Err(NoPage::Later(tries.wait_for_host(until)));
                }
                Some(Outcome::GivenUp { .. }) => {
                    let detail =
                        "its host still blocks after every pause; to wait longer, raise --retries";
                    return Err(Failure::new(url, Cause::Blocked, detail).into());
                }
            }
        }
    }
}

/// A page that has been blocked lets others go first after a pause. It may be blocked for good,
/// and would then have its whole host given up.
fn after_other_pages(end_of_pause: Instant) -> Instant {
    end_of_pause + blocks::PROBE_INTERVAL / 2
}
