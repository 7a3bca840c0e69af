//! Asks robots.txt before every request, and fetches it if it is not known.

use std::sync::Arc;
use std::time::{Duration, Instant};

use url::Url;

use super::{RedirectPolicy, Session};
use crate::crawl::base::{Cause, Failure, Skip};
use crate::crawl::formats::RobotsTxt;
use crate::crawl::net::error::NoPage;
use crate::crawl::net::hosts::Host;
use crate::crawl::net::retry::Tries;
use crate::crawl::net::robots::{Origin, means_no_robots};
use crate::crawl::net::transport::Purpose;
use crate::extract::Parts;

const MAX_CRAWL_DELAY: Duration = Duration::from_secs(24 * 3600);

/// The retries of robots.txt count as those of the page that needs it.
impl RedirectPolicy for Tries {
    fn tries(&self) -> Tries {
        *self
    }
}

impl Session {
    /// Whether a crawl would be let at `url`, without asking for it.
    pub(crate) async fn ask_robots(&self, url: &Url) -> Result<(), NoPage> {
        self.check_robots(&self.network.hosts.get(url), url, Tries::default()).await
    }

    pub(super) async fn check_robots(
        &self,
        host: &Host,
        url: &Url,
        tries: Tries,
    ) -> Result<(), NoPage> {
        let rules = match self.network.robots.get(Origin::of(url)) {
            Some(rules) => Ok(rules),
            None => Box::pin(self.learn_robots(host, url, tries)).await,
        };
        let rules = rules.map_err(|error| match error {
            NoPage::Failed(failure) => {
                let is_block = *failure.kind() == Cause::Blocked;
                let cause = if is_block { Cause::Blocked } else { Cause::RobotsUnreachable };
                Failure::new(url, cause, failure).into()
            }
            other => other,
        })?;
        rules.crawl_delay.inspect(|&delay| host.gate.raise_delay(delay.min(MAX_CRAWL_DELAY)));
        if rules.allows(url) { Ok(()) } else { Err(NoPage::Skipped(Skip::Robots, url.clone())) }
    }

    /// One request fetches it for all that wait. A failure holds only for those, or a short outage
    /// would fail a whole queue.
    async fn learn_robots(
        &self,
        host: &Host,
        url: &Url,
        tries: Tries,
    ) -> Result<Arc<RobotsTxt>, NoPage> {
        let robots = &self.network.robots;
        let origin = Origin::of(url);
        let asked = Instant::now();
        let mut latest_failure = host.robots_failure.lock().await;
        if let Some(rules) = robots.get(origin) {
            return Ok(rules);
        }
        if let Some((failed, then, error)) = latest_failure.as_deref()
            && *failed == origin
            && *then > asked
            && (tries.may_leave || !matches!(error, NoPage::Later(_)))
        {
            return Err(error.clone());
        }
        match self.fetch_robots(url, tries).await {
            Err(error @ (NoPage::Failed(_) | NoPage::Later(_))) => {
                *latest_failure = Some(Box::new((origin, Instant::now(), error.clone())));
                robots.get_expired(origin).ok_or(error)
            }
            other => other,
        }
    }

    /// A file that is not there allows everything. One that cannot be fetched allows nothing.
    async fn fetch_robots(&self, url: &Url, mut tries: Tries) -> Result<Arc<RobotsTxt>, NoPage> {
        let mut request = Parts::get(url.clone());
        request.url.set_path("/robots.txt");
        request.url.set_query(None);
        let text = match self.fetch(&mut request, Purpose::Robots, &mut tries).await {
            Ok(page) => page.body().clone(),
            Err(NoPage::Skipped(..)) => Default::default(),
            Err(NoPage::Failed(failure)) if means_no_robots(&failure) => Default::default(),
            Err(other) => return Err(other),
        };
        let rules = self.network.robots.insert(Origin::of(url), &text);
        if let Some(delay) =
            rules.crawl_delay.filter(|&delay| delay > self.network.settings.fetching.delay)
        {
            let name = url.host_str().unwrap_or_default();
            tracing::info!("{name} asks for {delay:?} between requests");
        }
        Ok(rules)
    }
}
