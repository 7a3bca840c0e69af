//! From a request to its final page: redirects, robots.txt and retries around each exchange.

mod address;
mod body;
mod budget;
mod cache;
pub(crate) mod clients;
mod cookies;
mod credentials;
pub(crate) mod decompress;
mod exchange;
mod fault;
mod file;
mod gate;
mod headers;
mod hosts;
mod mirror;
#[cfg(not(feature = "browser"))]
mod no_browser;
pub(crate) mod once;
pub(crate) mod proxy;
pub(crate) mod redirect;
#[cfg(feature = "browser")]
mod render;
mod retry;
pub(crate) mod robots;
mod session;
mod shared_gate;
mod verifier;
mod wire;

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use http::HeaderMap;
use tokio::sync::Semaphore;
use url::Url;

pub(crate) use self::credentials::Credential;
pub use self::exchange::Next;
pub(crate) use self::fault::{Fault, Miss};
pub(crate) use self::mirror::Mirror;
pub(crate) use self::proxy::parse_proxy;
pub use self::session::Session;
use crate::engine::control::Control;
use crate::engine::handler::Handler;
use crate::engine::scope::Scope;
use crate::failure::{CrawlResult, Skip};
use crate::mock::MockPages;
use crate::request::{MAX_URL_LEN, Parts};
use crate::store::SharedHosts;
use crate::sync::lock;
use crate::{Failure, Page, Request, Settings, Summary};

/// A larger page takes over a millisecond to parse, which is too long for a thread that does I/O.
pub(crate) const LARGE_PAGE: usize = 512 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose<'a> {
    Page,
    Sitemap,
    Robots,
    Login,
    /// A request that a rendered page makes. It holds a clone of this while it is on the wire.
    #[cfg(feature = "browser")]
    Resource(&'a Arc<()>),
    /// The body goes to this file.
    File(&'a Path),
}

/// Decides what one chain of redirects may do.
pub(crate) trait Guide: Send {
    /// Whether a response that would be an error or a redirect is wanted as it is.
    fn accepts(&self, _status: u16) -> bool {
        false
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
    mock: Option<Arc<MockPages>>,
    hosts: Mutex<hosts::Hosts>,
    shared_hosts: OnceLock<Arc<dyn SharedHosts>>,
    cache: Option<cache::Cache>,
    #[cfg(feature = "browser")]
    browsers: render::Browsers,
    connections: Semaphore,
    parsers: Semaphore,
    clients: clients::Clients,
    proxies: proxy::Proxies,
    budget: budget::Budget,
    /// For what a page may be waiting for while it holds its own share.
    side_budget: budget::Budget,
    default_headers: HeaderMap,
}

impl Fetcher {
    pub fn new(
        mut settings: Settings,
        spider: Arc<dyn Handler>,
        control: Control,
        mock: Option<Arc<MockPages>>,
    ) -> CrawlResult<Self> {
        for url in settings
            .start_urls
            .iter_mut()
            .chain(&mut settings.sitemaps)
            .chain(settings.replaced_starts.iter_mut().flatten())
        {
            settings.credentials.extend(Credential::take_from(url));
        }
        let scope = Arc::new(Scope::new(&settings));
        Ok(Self {
            clients: clients::Clients::new(&settings, Arc::clone(&scope))?,
            proxies: proxy::Proxies::new(&settings.proxies)?,
            connections: Semaphore::new(settings.connections()),
            parsers: Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from)),
            default_headers: headers::default_headers(&settings.user_agent),
            summary: Arc::clone(&control.summary),
            budget: budget::Budget::new(),
            side_budget: budget::Budget::new(),
            cache: cache::Cache::new(&settings),
            #[cfg(feature = "browser")]
            browsers: render::Browsers::new(),
            shared_hosts: OnceLock::new(),
            jar: Default::default(),
            hosts: Default::default(),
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
        for _ in 0..=redirect::MAX_HOPS {
            let mut page = self.fetch_once(request, purpose, guide).await?;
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
            let target = match Mirror::of(&self.settings.mirrors, &request.url) {
                Some(mirror) => mirror.to_real(target),
                None => target,
            };
            redirect::follow(request, status, target);
            guide.hop(request)?;
        }
        let detail = format!("gave up after {}", redirect::MAX_HOPS);
        Err(Failure::new(&request.url, "too many redirects", detail).into())
    }

    /// The response of one URL, after any retries.
    async fn fetch_once(
        &self,
        request: &Parts,
        purpose: Purpose<'_>,
        guide: &mut dyn Guide,
    ) -> Result<Page, Miss> {
        let url = &request.url;
        if url.as_str().len() > MAX_URL_LEN {
            return Err(Miss::Skipped(Skip::TooLong, url.clone()));
        }
        if self.mock.is_none() {
            self.target_of(url).map_err(|fault| fault.into_miss(url))?;
        }
        if self.settings.obey_robots && !matches!(purpose, Purpose::Robots | Purpose::Login) {
            self.check_robots(&self.host(url), url).await?;
        }
        let mut retries = 0;
        loop {
            let next = Next { fetcher: self, purpose, is_retry: retries > 0 };
            let answer = self.spider.fetch(Request::from_parts(request.clone()), next).await;
            let answer = answer.map_err(|error| {
                error.downcast_ref().cloned().unwrap_or(Fault::Spider(error.to_string()))
            });
            let is_passing = match &answer {
                Ok(page) => retry::is_passing(page.status()) && !guide.accepts(page.status()),
                Err(fault) => fault.is_passing(),
            };
            if !is_passing || retries >= self.settings.retries {
                return answer.map_err(|fault| fault.into_miss(url));
            }
            drop(answer);
            lock(&self.summary).retries += 1;
            self.unless_stopping(tokio::time::sleep(retry::back_off(retries)))
                .await
                .map_err(|_| Miss::Stopping)?;
            retries += 1;
        }
    }

    /// This is where a page is first parsed, so a large one moves off the threads that do I/O.
    async fn look_for_refresh(&self, page: Page) -> Result<(Page, Option<Url>), Miss> {
        let is_large = page.body().len() > LARGE_PAGE;
        let look = move || {
            let target = redirect::refresh(&page);
            (page, target)
        };
        if !is_large {
            return Ok(look());
        }
        let _parser = self.parsers.acquire().await;
        crate::engine::off_thread(look).await.ok_or(Miss::Stopping)
    }

    async fn unless_stopping<T>(&self, wait: impl Future<Output = T>) -> Result<T, Fault> {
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
