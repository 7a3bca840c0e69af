//! What follows `Error::blocked`: the page leaves the cache and waits, and so does its host.

use tokio::time::Instant;
use url::Url;

use super::Session;
use crate::crawl::base::{Cause, Failure};
use crate::crawl::net::blocks::{self, Judge, Outcome};
use crate::crawl::net::error::{NetResult, NoPage};
use crate::crawl::net::hosts::Host;
use crate::crawl::net::retry::{self, Later, Tries};
use crate::crawl::net::transport::Trail;

impl Session {
    /// What becomes of a page that a callback has taken for a block.
    pub(crate) async fn blocked(&self, failure: Failure, trail: Trail, tries: Tries) -> NoPage {
        let later = self.note_block(failure, Judge::Callback, trail, tries).await;
        later.map_or_else(|end| end, NoPage::Later)
    }

    /// Ends any block of the host of a page that its callbacks have accepted.
    pub(crate) fn passed(&self, url: &Url) {
        if self.network.hosts.has_met_a_block() {
            self.network.hosts.get(url).blocks.note_pass(Judge::Callback);
        }
    }

    /// When to try the page again. Gives `failure` back if it is not to be.
    pub(super) async fn note_block(
        &self,
        failure: Failure,
        judge: Judge,
        trail: Trail,
        tries: Tries,
    ) -> NetResult<Later> {
        let settings = &self.network.settings;
        if settings.inspection.offline {
            return Err(failure.into());
        }
        let is_stale = trail.is_from_cache;
        trail.evict().await.map_err(|error| error.at(failure.url()))?;
        let default = if tries.may_leave { blocks::PAUSES } else { retry::QUICK_RETRIES };
        let retries = settings.fetching.retries.unwrap_or(default);
        let mut until = Instant::now();
        // What the cache kept says nothing of the host as it is now.
        if retries > 0 && !is_stale {
            let Some(end) = self.pause_host(&failure, judge).await else {
                return Err(failure.into());
            };
            until = after_other_pages(end).max(until + blocks::pause(tries.retries));
        }
        if tries.retries >= retries {
            return Err(failure.into());
        }
        self.network.status.summary().retries += 1;
        Ok(Tries { retries: tries.retries + 1, ..tries }.wait_alone(until))
    }

    /// The end of the pause, or `None` if the host is given up.
    async fn pause_host(&self, failure: &Failure, judge: Judge) -> Option<Instant> {
        let network = &self.network;
        let host = network.hosts.get(failure.url());
        let most_pauses = network.settings.fetching.retries.unwrap_or(blocks::PAUSES);
        if !network.hosts.note_a_block() {
            let message = format!("blocked ({}); pausing its host", failure.detail());
            network.status.summary().warn(failure.url(), &message);
        }
        match host.blocks.note_block(judge, most_pauses) {
            Outcome::Paused(until) => {
                network.status.control.unless_stopping(host.gate.pause_until(until)).await;
                Some(until)
            }
            Outcome::GivenUp { is_news } => {
                if is_news {
                    network.status.summary().note_lasting_outage(host.health.answers());
                }
                None
            }
        }
    }

    /// Returns once no block keeps a request for `url` from its host.
    pub(super) async fn wait_out_block(
        &self,
        host: &Host,
        url: &Url,
        tries: Tries,
    ) -> NetResult<()> {
        loop {
            match host.blocks.holds_back(tries.is_redirected) {
                None => return Ok(()),
                Some(Outcome::Paused(until)) if !tries.may_leave => self.sleep_until(until).await?,
                Some(Outcome::Paused(until)) if tries.retries > 0 => {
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
