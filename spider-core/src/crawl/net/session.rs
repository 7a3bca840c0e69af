//! Requests outside the queue, for logging in.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use url::Url;

use super::fault::Miss;
use super::fetcher::{Fetcher, Guide, Purpose};
use crate::crawl::base::{Failure, Scope, Skip, lock};
use crate::extract::{LazySelector, Page, Parts, Request, Result};

/// What [`Spider::login`](crate::Spider::login) sends its requests with.
///
/// They share the crawl's politeness and retries, give it their cookies, and follow redirects. They
/// skip the rules, robots.txt and the duplicate filter, and are never stored.
pub struct Session {
    fetcher: Arc<Fetcher>,
    has_sent: AtomicBool,
    forms: Mutex<Vec<Url>>,
}

impl Session {
    pub(crate) fn new(fetcher: Arc<Fetcher>) -> Self {
        fetcher.jar.begin_login();
        Self { fetcher, has_sent: AtomicBool::new(false), forms: Mutex::default() }
    }

    /// The pages that had a password field.
    pub(crate) fn into_forms(self) -> Vec<Url> {
        std::mem::take(&mut lock(&self.forms))
    }

    /// Fetches a URL.
    ///
    /// # Errors
    /// As for [`send`](Self::send).
    pub async fn get(&self, url: impl AsRef<str>) -> Result<Page> {
        self.send(Request::get(url)).await
    }

    /// Sends a request.
    ///
    /// # Errors
    /// If it cannot be fetched, or its final status is not 2xx.
    pub async fn send(&self, request: Request) -> Result<Page> {
        let (mut request, scope) = (request.parts, &self.fetcher.scope);
        // The first URL is the user's own. A later one may come from a page.
        if !self.has_sent.swap(true, Ordering::Relaxed) {
            scope.add_own(&request.url);
        }
        let mut guide = BodiesStayHome { first: request.url.clone(), scope };
        let fetched = self.fetcher.fetch(&mut request, Purpose::Login, &mut guide).await;
        let page = fetched
            .map_or_else(Miss::into_result, |page| Ok(Ok(page)))?
            .map_err(Failure::without_query)?;
        static PASSWORD: LazySelector = LazySelector::css("input[type=password i]");
        if !page.select(PASSWORD.get()).is_empty() {
            lock(&self.forms).push(page.url().clone());
        }
        Ok(page)
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session").finish_non_exhaustive()
    }
}

/// A login may pass through other sites, but a redirect may not take its password to them.
struct BodiesStayHome<'a> {
    first: Url,
    scope: &'a Scope,
}

impl Guide for BodiesStayHome<'_> {
    fn hop(&mut self, request: &Parts) -> Result<(), Miss> {
        let url = &request.url;
        let is_home = url.host() == self.first.host() || self.scope.contains(url);
        let is_downgrade = self.first.scheme() == "https" && url.scheme() == "http";
        match request.extras().body.is_empty() || is_home && !is_downgrade {
            true => Ok(()),
            false => Err(Miss::Skipped(Skip::OutOfScope, url.clone())),
        }
    }
}
