//! Fetches and remembers each origin's robots.txt, and asks it before every request.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use tokio::sync::RwLock;
use url::Url;

use super::fault::Miss;
use super::fetcher::{Fetcher, Guide, Purpose};
use super::hosts::Host;
use super::retry::{Tries, is_passing};
use crate::crawl::base::{Cause, Failure, Skip, lock};
use crate::crawl::formats::RobotsTxt;
use crate::extract::Parts;

/// RFC 9309 allows a day. Old rules that could not be renewed are tried again sooner.
const KEEP_FOR: Duration = Duration::from_secs(24 * 3600);
const RETRY_AFTER: Duration = Duration::from_secs(60);
const MAX_CRAWL_DELAY: Duration = KEEP_FOR;

/// By scheme and port.
pub(super) type Origins =
    std::sync::Mutex<HashMap<(bool, Option<u16>), Arc<RwLock<Option<Known>>>>>;

pub(super) struct Known {
    rules: Result<RobotsTxt, Miss>,
    expires: Instant,
}

impl Known {
    fn check(&self, url: &Url) -> Result<(), Miss> {
        match &self.rules {
            Ok(rules) if rules.allows(url) => Ok(()),
            Ok(_) => Err(Miss::Skipped(Skip::Robots, url.clone())),
            Err(Miss::Failed(failure)) => {
                Err(Failure::new(url, Cause::RobotsUnreachable, failure).into())
            }
            Err(other) => Err(other.clone()),
        }
    }

    fn serves(&self, asked: Instant, tries: Tries) -> bool {
        self.expires > asked && (tries.may_leave || !matches!(self.rules, Err(Miss::Later(_))))
    }
}

/// The retries of robots.txt count as those of the page that needs it.
impl Guide for Tries {
    fn tries(&self) -> Tries {
        *self
    }
}

impl Fetcher {
    pub(super) async fn check_robots(
        &self,
        host: &Host,
        url: &Url,
        tries: Tries,
    ) -> Result<(), Miss> {
        let origin = Arc::clone(
            lock(&host.robots).entry((url.scheme() == "https", url.port())).or_default(),
        );
        let asked = Instant::now();
        let check = |known: &Option<Known>| {
            known.as_ref().filter(|k| k.serves(asked, tries)).map(|k| k.check(url))
        };
        if let Some(verdict) = check(&*origin.read().await) {
            return verdict;
        }
        let mut known = origin.write().await;
        if let Some(verdict) = check(&known) {
            return verdict;
        }
        let fetched = self.fetch_robots(url, tries).await?;
        let keep_for = if fetched.is_ok() { KEEP_FOR } else { RETRY_AFTER };
        if let Some(delay) = fetched
            .as_ref()
            .ok()
            .and_then(|rules| rules.crawl_delay)
            .filter(|&d| d > self.settings.fetching.delay)
        {
            tracing::info!(
                "{} asks for {delay:?} between requests",
                url.host_str().unwrap_or_default()
            );
            host.gate.raise_delay(delay.min(MAX_CRAWL_DELAY));
        }
        // Old rules serve better than none.
        let rules =
            fetched.or_else(|failure| known.take().and_then(|old| old.rules.ok()).ok_or(failure));
        // A failure holds only for those that waited for it, or a short outage would fail a whole queue.
        let expires = Instant::now() + if rules.is_ok() { keep_for } else { Duration::ZERO };
        known.insert(Known { rules, expires }).check(url)
    }

    /// A file that is not there allows everything. One that cannot be fetched allows nothing.
    async fn fetch_robots(
        &self,
        url: &Url,
        mut tries: Tries,
    ) -> Result<Result<RobotsTxt, Miss>, Miss> {
        let mut robots_url = url.clone();
        robots_url.set_path("/robots.txt");
        robots_url.set_query(None);
        let parse = |text: &[u8]| {
            lock(&self.hosts).bytes += text.len().min(robotxt::BYTE_LIMIT);
            RobotsTxt::parse(text, &self.settings.fetching.user_agent)
        };
        match Box::pin(self.fetch(&mut Parts::get(robots_url), Purpose::Robots, &mut tries)).await {
            Ok(page) => Ok(Ok(parse(page.body()))),
            Err(Miss::Skipped(..)) => Ok(Ok(parse(b""))),
            Err(Miss::Failed(failure)) if means_no_robots(&failure) => Ok(Ok(parse(b""))),
            Err(miss @ (Miss::Failed(_) | Miss::Later(_))) => Ok(Err(miss)),
            Err(other) => Err(other),
        }
    }
}

/// Whether a failure to fetch robots.txt says that there is none.
pub fn means_no_robots(failure: &Failure) -> bool {
    match failure.status() {
        Some(status) => status < 500 && !is_passing(status),
        None => matches!(failure.kind(), Cause::TooManyRedirects | Cause::BadRedirect),
    }
}
