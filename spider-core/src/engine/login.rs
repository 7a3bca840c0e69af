//! Logs in before the crawl, and again when the site sends a page back to its login form.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use foldhash::HashSet;
use url::Url;

use super::Engine;
use crate::failure::CrawlResult;
use crate::fetch::Miss;
use crate::sync::lock;
use crate::{CrawlError, Failure, Session};

const LOGGED_OUT: &str = "logged out";
/// A page may be closed to this user for good, and a site may lock an account that keeps logging in.
const REST: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(super) struct Login {
    /// The pages on which the spider has met a password field.
    forms: Mutex<HashSet<Url>>,
    count: AtomicU64,
    /// When a login last did not help. It is held while one is under way.
    was_useless: tokio::sync::Mutex<Option<Instant>>,
}

impl Engine {
    pub(super) async fn log_in(&self) -> CrawlResult {
        if self.fetcher.settings.offline {
            return Ok(());
        }
        let session = Session::new(Arc::clone(&self.fetcher));
        let login = self.fetcher.spider.login(&session).await;
        login.map_err(|error| CrawlError::failed(format!("login failed: {error}")))?;
        lock(&self.login.forms).extend(session.into_forms());
        self.login.count.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    /// Fails a request that a redirect has sent to the login form.
    pub(super) fn check_logged_in(&self, asked: &Url, target: &Url) -> Result<(), Failure> {
        let forms = lock(&self.login.forms);
        let is_form = |url| forms.iter().any(|form| is_page_of(form, url));
        match is_form(target) && !is_form(asked) {
            true => Err(Failure::new(asked, LOGGED_OUT, "it leads to the login form")),
            false => Ok(()),
        }
    }

    /// Runs `fetch`, and once more after a new login if it finds the session over.
    pub(super) async fn logged_in<T, Fetch: Future<Output = Result<T, Miss>>>(
        &self,
        fetch: impl Fn() -> Fetch,
    ) -> Result<T, Miss> {
        let is_out = |result: &Result<T, Miss>| matches!(result, Err(Miss::Failed(failure)) if failure.cause() == LOGGED_OUT);
        let logins = || self.login.count.load(Ordering::Relaxed);
        loop {
            let (before, result) = (logins(), fetch().await);
            if !is_out(&result) {
                return result;
            }
            let mut was_useless = self.login.was_useless.lock().await;
            if logins() > before {
                continue;
            } else if was_useless.is_some_and(|then| then.elapsed() < REST) {
                return result;
            }
            tracing::info!("the session has ended; logging in again");
            let login = Box::pin(self.log_in()).await;
            // The next run logs in afresh, and has this page still in its queue.
            login.map_err(|error| {
                if self.fetcher.control.is_stopping() { Miss::Stopping } else { Miss::Fatal(error) }
            })?;
            let result = Box::pin(fetch()).await;
            *was_useless = is_out(&result).then(Instant::now);
            return result;
        }
    }
}

/// A query may pick the page, as `index.php?do=login` does, or only hold the path to go to next.
fn is_page_of(form: &Url, url: &Url) -> bool {
    let picking: Vec<_> = form.query_pairs().filter(|(_, value)| !value.contains('/')).collect();
    // Sites send visitors home for many other reasons.
    let is_home = picking.is_empty() && (form.path() == "/" || form.path().starts_with("/index."));
    !is_home
        && (form.host(), form.path()) == (url.host(), url.path())
        && picking.iter().all(|pair| url.query_pairs().any(|other| other == *pair))
}
