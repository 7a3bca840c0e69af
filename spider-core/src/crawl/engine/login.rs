//! Logs in before the crawl, and again when the site sends a page back to its login form.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use foldhash::HashSet;
use url::Url;

use crate::crawl::base::{Cause, CrawlError, CrawlResult, Failure, lock};
use crate::crawl::net::{NetResult, NoPage, RedirectPolicy, Session};
use crate::crawl::spider::Handler;
use crate::extract::Parts;

/// Logins rest after this many that did not help. A page may be closed to this user for good, and a
/// site may lock an account that keeps logging in.
const USELESS_BEFORE_REST: u32 = 3;
const REST: Duration = Duration::from_secs(300);

pub(super) struct Login {
    pub session: Arc<Session>,
    spider: Arc<dyn Handler>,
    /// The pages on which the spider has met a password field.
    forms: Mutex<HashSet<Url>>,
    count: AtomicU64,
    /// How many logins in a row have not helped, and when the last was. It is held during each.
    useless: tokio::sync::Mutex<Option<(u32, Instant)>>,
}

impl Login {
    pub fn new(session: Arc<Session>, spider: Arc<dyn Handler>) -> Self {
        Self { session, spider, forms: Mutex::default(), count: 0.into(), useless: None.into() }
    }

    pub async fn log_in(&self) -> CrawlResult {
        if self.session.network.settings.inspection.offline {
            return Ok(());
        }
        self.session.begin_login();
        let login = self.spider.login(&self.session).await;
        login.map_err(|error| CrawlError::failed(format!("login failed: {error}")))?;
        lock(&self.forms).extend(self.session.take_forms());
        self.count.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    /// Fails a request that a redirect has sent to the login form.
    pub fn check_logged_in(&self, asked: &Url, target: &Url) -> Result<(), Failure> {
        let forms = lock(&self.forms);
        let is_form = |url| forms.iter().any(|form| is_page_of(form, url));
        let is_spelling = target.path().strip_suffix('/') == Some(asked.path());
        if is_form(target) && !is_form(asked) && !is_spelling {
            return Err(Failure::new(asked, Cause::LoggedOut, "it leads to the login form"));
        }
        Ok(())
    }

    /// Runs `fetch`, and once more after a new login if it finds the session over.
    pub async fn logged_in<T, Fetch: Future<Output = NetResult<T>>>(
        &self,
        fetch: impl Fn() -> Fetch,
    ) -> NetResult<T> {
        let is_out = |result: &NetResult<T>| matches!(result, Err(NoPage::Failed(failure)) if *failure.kind() == Cause::LoggedOut);
        let logins = || self.count.load(Ordering::Relaxed);
        loop {
            let before = logins();
            let result = fetch().await;
            if !is_out(&result) {
                return result;
            }
            let mut useless = self.useless.lock().await;
            let is_resting = useless
                .is_some_and(|(count, then)| count >= USELESS_BEFORE_REST && then.elapsed() < REST);
            if logins() > before {
                continue;
            } else if is_resting {
                return result;
            }
            tracing::info!("the session has ended; logging in again");
            let login = Box::pin(self.log_in()).await;
            // The next run logs in afresh, and has this page still in its queue.
            let is_stopping = self.session.network.status.control.is_stopping();
            login.map_err(
                |error| if is_stopping { NoPage::Stopping } else { NoPage::Fatal(error) },
            )?;
            let result = Box::pin(fetch()).await;
            *useless = is_out(&result)
                .then(|| (useless.map_or(1, |(count, _)| count + 1), Instant::now()));
            return result;
        }
    }
}

/// Follows a download's redirects, unless they lead to the login form.
pub(super) struct StaysLoggedIn<'a>(pub &'a Login, pub &'a Url);

impl RedirectPolicy for StaysLoggedIn<'_> {
    fn hop(&mut self, request: &Parts) -> NetResult<()> {
        Ok(self.0.check_logged_in(self.1, &request.url)?)
    }
}

/// At a site's front door, only a query such as `?do=login` tells the form from the home page.
/// Elsewhere the query holds what differs each time, such as where to go next.
fn is_page_of(form: &Url, url: &Url) -> bool {
    let is_front_door = form.path() == "/" || form.path().contains("/index.");
    let picking: Vec<_> = form.query_pairs().filter(|(_, value)| !value.contains('/')).collect();
    let is_in_url = |pair: &_| url.query_pairs().any(|own| own == *pair);
    let is_picked = !picking.is_empty() && picking.iter().all(is_in_url);
    (form.host(), form.path()) == (url.host(), url.path()) && (!is_front_door || is_picked)
}
