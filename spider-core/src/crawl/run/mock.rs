//! Running a spider on pages held in memory, for its tests.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashMap;
use futures_util::future::BoxFuture;
use http::HeaderMap;

use super::embed::Crawl;
use crate::crawl::base::{CrawlError, lock};
use crate::crawl::net::{Exchange, FetchResult, Transport};
use crate::crawl::settings::Settings;
use crate::crawl::spider::Rules;
use crate::crawl::summary::Summary;
use crate::extract::{Fingerprint, Page, Request, parse_header};

/// A site in memory. A spider runs on it through the real engine, one page at a time, with no
/// delay, retries, robots.txt, feeds or job. Any other URL answers 404. Downloads go to a temporary
/// folder, which lasts as long as the result.
///
/// ```
/// # use typed_spider::prelude::*;
/// # #[derive(Item, serde::Serialize)]
/// # struct Tea { #[css("h1")] name: String }
/// # struct Shop;
/// # impl Spider for Shop { type Item = Tea;
/// #   fn settings(&self) -> Settings { Settings::new("shop").start_urls(["https://shop.example/"]) } }
/// # rules! { for Shop; allow("/tea/") => item(Tea) }
/// # #[tokio::main] async fn main() -> Result<()> {
/// let run = typed_spider::MockSite::new()
///     .page("https://shop.example/", "<a href=/tea/1>Sencha</a> <a href=/about>About</a>")
///     .page("https://shop.example/tea/1", "<h1>Sencha</h1>")
///     .crawl(Shop)
///     .await?;
/// assert_eq!(run.items[0].name, "Sencha");
/// assert_eq!(run.urls(), ["https://shop.example/", "https://shop.example/tea/1"]);
/// # Ok(()) }
/// ```
#[derive(Debug, Default)]
#[must_use]
pub struct MockSite {
    responses: HashMap<Fingerprint, (u16, HeaderMap, Bytes)>,
    errors: Vec<String>,
    requests: Mutex<Vec<Request>>,
}

/// What a spider did on a [`MockSite`].
#[derive(Debug)]
#[non_exhaustive]
pub struct MockCrawl<T> {
    /// Its items, in order.
    pub items: Vec<T>,
    /// The requests that it sent, in order.
    pub requests: Vec<Request>,
    /// Its figures and failures.
    pub summary: Summary,
    _files: tempfile::TempDir,
}

impl MockSite {
    /// A site without pages.
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers any request for `url` with status 200 and `body`.
    pub fn page(self, url: impl AsRef<str>, body: impl Into<Bytes>) -> Self {
        self.respond(Request::get(url), 200, [], body)
    }

    /// Answers the request that has this method, URL and body. A GET answers for any other, and
    /// one without a session for every session.
    pub fn respond<'h>(
        mut self,
        request: Request,
        status: u16,
        headers: impl IntoIterator<Item = (&'h str, &'h str)>,
        body: impl Into<Bytes>,
    ) -> Self {
        self.errors.extend(request.parts.extras().error.clone());
        let headers = headers.into_iter().map(|(name, value)| parse_header(name, value.as_bytes()));
        let headers =
            headers.filter_map(|header| header.map_err(|error| self.errors.push(error)).ok());
        self.responses.insert(request.fingerprint(), (status, headers.collect(), body.into()));
        self
    }

    /// Runs the spider to its end.
    ///
    /// # Errors
    /// As [`Crawl::finish`] does.
    pub async fn crawl<S: Rules>(self, spider: S) -> Result<MockCrawl<S::Item>, CrawlError> {
        let mut settings =
            spider.settings().delay(Duration::ZERO).concurrency(1).retries(0).obey_robots(false);
        settings.errors.extend(self.errors.iter().map(|error| ("MockSite".into(), error.clone())));
        let defaults = Settings::new("");
        settings.inspection = defaults.inspection;
        settings.archives = defaults.archives;
        settings.output = defaults.output;
        settings.limits.job = None;
        // A test must leave no file behind.
        let folder = tempfile::tempdir().map_err(|error| CrawlError::failed(error.to_string()))?;
        let settings = settings.retry_failed(false).files(folder.path());
        let pages = Arc::new(self);
        let mut crawl = Crawl::new(settings, spider, Some(Arc::clone(&pages) as _));
        let mut items = Vec::new();
        while let Some(item) = crawl.next().await {
            items.push(item);
        }
        let summary = crawl.finish().await?;
        let requests = std::mem::take(&mut *lock(&pages.requests));
        Ok(MockCrawl { items, requests, summary, _files: folder })
    }
}

impl Transport for MockSite {
    fn send<'a>(&'a self, exchange: Exchange<'a>) -> BoxFuture<'a, FetchResult> {
        let request = exchange.request;
        lock(&self.requests).push(Request::from_parts(request.clone()));
        let keys = [request.fingerprint_without_session(), Fingerprint::of_url(&request.url)];
        let session = exchange.identity.id.key().map(|key| &**key);
        let keys = keys.map(|key| [key.in_session(session), key]).concat();
        let found = keys.iter().find_map(|key| self.responses.get(key)).cloned();
        let (status, headers, body) = found.unwrap_or((404, HeaderMap::new(), Bytes::new()));
        Box::pin(async move { Ok(Page::from_response(request.url.clone(), status, headers, body)) })
    }

    fn is_live(&self) -> bool {
        false
    }
}

impl<T> MockCrawl<T> {
    /// The URL of each request, in order.
    pub fn urls(&self) -> Vec<&str> {
        self.requests.iter().map(|request| request.url().as_str()).collect()
    }
}
