//! Remembers each origin's robots.txt, and asks it before every request.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use tokio::sync::RwLock;
use url::Url;

use super::error::NoPage;
use super::retry::{Tries, is_transient};
use crate::crawl::base::{Cause, Failure, Skip, lock};
use crate::crawl::formats::RobotsTxt;

/// RFC 9309 allows a day. Old rules that could not be renewed are tried again sooner.
const KEEP_FOR: Duration = Duration::from_secs(24 * 3600);
const RETRY_AFTER: Duration = Duration::from_secs(60);

/// A host's, by scheme and port.
#[derive(Default)]
pub(super) struct Origins(Mutex<HashMap<(bool, Option<u16>), Origin>>);

type Origin = Arc<RwLock<Option<Known>>>;

struct Known {
    rules: Result<RobotsTxt, NoPage>,
    expires: Instant,
}

impl Known {
    fn check(&self, url: &Url) -> Result<(), NoPage> {
        match &self.rules {
            Ok(rules) if rules.allows(url) => Ok(()),
            Ok(_) => Err(NoPage::Skipped(Skip::Robots, url.clone())),
            Err(NoPage::Failed(failure)) => {
                Err(Failure::new(url, Cause::RobotsUnreachable, failure).into())
            }
            Err(other) => Err(other.clone()),
        }
    }

    fn serves(&self, asked: Instant, tries: Tries) -> bool {
        self.expires > asked && (tries.may_leave || !matches!(self.rules, Err(NoPage::Later(_))))
    }
}

impl Origins {
    /// Asks the rules of the URL's origin, which `fetch` gives if they are not known.
    pub async fn check(
        &self,
        url: &Url,
        tries: Tries,
        fetch: impl Future<Output = Result<Result<RobotsTxt, NoPage>, NoPage>>,
    ) -> Result<(), NoPage> {
        let key = (url.scheme() == "https", url.port());
        let origin = Arc::clone(lock(&self.0).entry(key).or_default());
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
        let fetched = fetch.await?;
        let keep_for = if fetched.is_ok() { KEEP_FOR } else { RETRY_AFTER };
        // Old rules serve better than none.
        let rules =
            fetched.or_else(|failure| known.take().and_then(|old| old.rules.ok()).ok_or(failure));
        // A failure holds only for those that waited for it, or a short outage would fail a whole queue.
        let expires = Instant::now() + if rules.is_ok() { keep_for } else { Duration::ZERO };
        known.insert(Known { rules, expires }).check(url)
    }
}

/// Whether a failure to fetch robots.txt says that there is none.
pub fn means_no_robots(failure: &Failure) -> bool {
    match failure.status() {
        Some(status) => status < 500 && !is_transient(status),
        None => matches!(failure.kind(), Cause::TooManyRedirects | Cause::BadRedirect),
    }
}
