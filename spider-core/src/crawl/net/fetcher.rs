//! From a request to its final page: redirects, robots.txt and retries around each exchange.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use http::HeaderMap;
use http::header::REFRESH;
use regex::bytes::Regex;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use url::Url;

use super::fault::{Fault, Miss};
use super::proxy::Proxies;
use super::render::Browsers;
use super::retry::{self, Tries};
use super::{budget, cache, clients, cookies, headers, health, hosts, redirect};
use crate::crawl::base::{
    Cause, Control, CrawlResult, Failure, Scope, SharedHosts, Skip, lock, off_thread,
};
use crate::crawl::run::MockPages;
use crate::crawl::settings::{Mirror, Settings};
use crate::crawl::spider::Handler;
use crate::crawl::summary::Summary;
use crate::extract::{MAX_URL_LEN, Page, Parts};

/// A larger page takes over a millisecond to parse, which is too long for a thread that does I/O.
const LARGE_PAGE: usize = 512 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose<'a> {
    Page,
    Sitemap,
    Robots,
    Login,
    /// A request that a rendered page makes. It holds a clone of this while it is on the wire.
    #[cfg(feature = "browser")]
    Resource(&'a Arc<()>, cookies::Access),
    /// The body goes to this file.
    File(&'a Path),
}

/// Decides what one chain of redirects may do.
pub(crate) trait Guide: Send {
    /// Whether a response that would be an error or a redirect is wanted as it is.
    fn accepts(&self, _status: u16) -> bool {
        false
    }

    fn tries(&self) -> Tries {
        Tries::default()
    }

    /// Sees each request after the first.
    fn hop(&mut self, _request: &Parts) -> Result<(), Miss> {
        Ok(())
    }
}

pub(crate) struct Unguided;

impl Guide for Unguided {}

pub(crate) struct Fetcher {
    pub settings: Settings,
    pub scope: Arc<Scope>,
    pub jar: cookies::Jar,
    pub spider: Arc<dyn Handler>,
    pub summary: Arc<Mutex<Summary>>,
    pub control: Control,
    /// Pages held in memory, which stand for the whole network.
    pub(super) mock: Option<Arc<MockPages>>,
    pub(super) hosts: Mutex<hosts::Hosts>,
    /// Of all hosts together.
    pub(super) health: health::Health,
    pub(super) expects_answers: AtomicBool,
    pub(super) shared_hosts: OnceLock<Arc<dyn SharedHosts>>,
    pub(super) cache: Option<cache::Cache>,
    #[cfg(feature = "browser")]
    pub(super) browsers: Browsers,
    pub(super) connections: Semaphore,
    pub(super) parsers: Semaphore,
    pub(super) clients: clients::Clients,
    pub(super) proxies: Proxies,
    pub(super) budget: budget::Budget,
    /// For what a page may be waiting for while it holds its own share.
    pub(super) side_budget: budget::Budget,
    pub(super) default_headers: HeaderMap,
}

impl Fetcher {
    pub fn new(
        settings: Settings,
        spider: Arc<dyn Handler>,
        control: Control,
        mock: Option<Arc<MockPages>>,
    ) -> CrawlResult<Self> {
        let scope = Arc::new(settings.scope());
        Ok(Self {
            clients: clients::Clients::new(&settings, Arc::clone(&scope))?,
            proxies: Proxies::new(&settings.fetching.proxies)?,
            connections: Semaphore::new(settings.connections()),
            parsers: Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from)),
            default_headers: headers::default_headers(&settings.fetching.user_agent),
            summary: Arc::clone(&control.summary),
            budget: budget::Budget::new(),
            side_budget: budget::Budget::new(),
            cache: cache::Cache::new(&settings),
            #[cfg(feature = "browser")]
            browsers: Browsers::new(),
            shared_hosts: OnceLock::new(),
            jar: Default::default(),
            hosts: Default::default(),
            health: Default::default(),
            expects_answers: Default::default(),
            settings,
            scope,
            spider,
            control,
            mock,
        })
    }

    /// From now on, each host's limits hold over all workers of the job.
    pub fn share_hosts(&self, hosts: Option<Arc<dyn SharedHosts>>) {
        hosts.map(|hosts| self.shared_hosts.set(hosts));
    }

    /// The page at the end of all redirects, with `request` changed to the one that fetched it.
    pub async fn fetch(
        &self,
        request: &mut Parts,
        purpose: Purpose<'_>,
        guide: &mut dyn Guide,
    ) -> Result<Page, Miss> {
        let mut tries = guide.tries();
        let is_repeatable = request.extras().method == http::Method::GET;
        for _ in 0..=redirect::MAX_HOPS {
            let mut page = self.fetch_once(request, purpose, guide, tries).await?;
            let status = page.status();
            let target = match redirect::location(&page) {
                _ if guide.accepts(status) => None,
                Ok(None) if !(200..300).contains(&status) => {
                    return Err(Failure::of_status(page.url(), status).into());
                }
                Ok(None) if matches!(purpose, Purpose::Page | Purpose::Login) => {
                    let target;
                    (page, target) = self.look_for_refresh(page).await?;
                    target
                }
                location => location?,
            };
            let Some(target) = target else { return Ok(page) };
            let target = match Mirror::of(&self.settings.fetching.mirrors, &request.url) {
                Some(mirror) => mirror.to_real(target),
                None => target,
            };
            redirect::follow(request, status, target);
            guide.hop(request)?;
            // A POST that has been accepted must not be sent again.
            tries = if is_repeatable {
                Tries { is_redirected: true, ..tries }
            } else {
                Tries::default()
            };
        }
        let detail = format!("gave up after {}", redirect::MAX_HOPS);
        Err(Failure::new(&request.url, Cause::TooManyRedirects, detail).into())
    }

    /// The response of one URL, after any retries.
    pub(super) async fn fetch_once(
        &self,
        request: &Parts,
        purpose: Purpose<'_>,
        guide: &mut dyn Guide,
        mut tries: Tries,
    ) -> Result<Page, Miss> {
        let url = &request.url;
        if url.as_str().len() > MAX_URL_LEN {
            return Err(Miss::Skipped(Skip::TooLong, url.clone()));
        }
        if self.mock.is_none() {
            self.target_of(url).map_err(|fault| fault.into_miss(url))?;
        }
        let host = self.host(url);
        if self.settings.fetching.obey_robots
            && !matches!(purpose, Purpose::Robots | Purpose::Login)
        {
            self.check_robots(&host, url, tries).await?;
        }
        loop {
            self.wait_for(&host, url, tries).await?;
            let answer = self.try_once(request, purpose, tries).await;
            let is_passing = match &answer {
                Ok(page) => retry::is_passing(page.status()) && !guide.accepts(page.status()),
                // The gate has turned it away, however the spider's own `fetch` has put that.
                Err(_) if tries.may_leave && host.gate.long_pause().is_some() => continue,
                Err(Fault::Paused) => continue,
                Err(fault) => fault.is_passing(),
            };
            let is_patient = tries.may_leave && (!tries.is_seed || self.was_answering(&host));
            let default = if is_patient { retry::QUEUED_RETRIES } else { retry::QUICK_RETRIES };
            let retries = self.settings.fetching.retries.unwrap_or(default);
            if !is_passing || retries == 0 {
                return answer.map_err(|fault| fault.into_miss(url));
            }
            // The body is dropped first, since a probe may need its share of memory.
            let miss = match answer {
                Ok(page) => Failure::of_status(url, page.status()).into(),
                Err(fault) => fault.into_miss(url),
            };
            let is_last = tries.retries >= retries;
            if Box::pin(self.is_outage(&host, url, is_last)).await? {
                continue;
            } else if is_last {
                return Err(miss);
            }
            lock(&self.summary).retries += 1;
            let until = Instant::now() + retry::back_off(tries.retries);
            tries.retries += 1;
            // Every page of the origin waits for robots.txt, so there is nothing to make room for.
            if tries.may_leave && (purpose != Purpose::Robots || retry::is_far(&until)) {
                return Err(Miss::Later(tries.wait_alone(until)));
            }
            self.sleep_until(until).await?;
        }
    }

    /// Few pages have a refresh, and only those that may are parsed here. A large one moves off the
    /// threads that do I/O.
    async fn look_for_refresh(&self, page: Page) -> Result<(Page, Option<Url>), Miss> {
        static META: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?i-u)-equiv\s*=\s*["']?\s*refresh"#).expect("this is a regex")
        });
        let may_be_utf16 = page.body().iter().take(16).any(|&byte| byte == 0);
        if !(may_be_utf16 || page.headers().contains_key(REFRESH) || META.is_match(page.body())) {
            return Ok((page, None));
        }
        let is_large = page.body().len() > LARGE_PAGE;
        let look = move || {
            let target = redirect::refresh(&page);
            (page, target)
        };
        if !is_large {
            return Ok(look());
        }
        let _parser = self.parsers.acquire().await;
        off_thread(look).await.ok_or(Miss::Stopping)
    }

    pub(super) async fn unless_stopping<T>(
        &self,
        wait: impl Future<Output = T>,
    ) -> Result<T, Fault> {
        if self.control.is_stopping() {
            return Err(Fault::Stopping);
        }
        tokio::select! {
            biased;
            value = wait => Ok(value),
            () = self.control.stopping() => Err(Fault::Stopping),
        }
    }
}
