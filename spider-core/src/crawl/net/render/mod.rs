//! Pages as Chromium draws them.
//!
//! The browser has no network. Each request that a page makes is handed to the session, so the
//! crawl's cookies, proxies, mirrors, politeness, certificates and address guard apply to it.

mod answer;
mod browser;
mod cookies;
mod draw;
mod error;
mod markers;
mod process;
mod protocol;
mod relay;
mod steps;
mod storage;
mod tab;
mod traffic;
mod watch;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use typed_spider_select::Format;

use self::answer::Scripts;
use self::browser::Browser;
use self::error::RenderError;
use super::error::{NetResult, NoPage};
use super::network::Network;
use super::session::Session;
use super::session::login::Draw;
use crate::crawl::base::{Cause, CrawlError, CrawlResult, Failure};
use crate::extract::{Page, Render};

pub(crate) struct Renderer {
    network: Arc<Network>,
    running: Mutex<Option<Arc<Browser>>>,
    tabs: Semaphore,
    scripts: Scripts,
}

/// How many pages are drawn at once.
fn most_tabs(network: &Network) -> usize {
    network.settings.fetching.concurrency.clamp(4, 16)
}

impl Renderer {
    pub fn new(network: Arc<Network>) -> Self {
        let tabs = Semaphore::new(most_tabs(&network));
        Self { network, running: Mutex::default(), tabs, scripts: Scripts::default() }
    }

    /// If a rule renders, a missing browser is found out before the first request.
    pub async fn start(&self, has_rules: bool) -> CrawlResult {
        let Network { transport, settings, .. } = &*self.network;
        if transport.is_live() && (has_rules || settings.fetching.browser.is_some()) {
            self.browser().await?;
        }
        Ok(())
    }

    pub async fn stop(&self) {
        if let Some(browser) = self.running.lock().await.take().and_then(Arc::into_inner) {
            browser.close().await;
        }
    }

    pub async fn render(&self, session: &Session, page: Page, render: &Render) -> NetResult {
        self.render_as(session, page, render, false).await
    }

    async fn render_as(
        &self,
        session: &Session,
        page: Page,
        render: &Render,
        is_login: bool,
    ) -> NetResult {
        let network = &self.network;
        if !network.transport.is_live() || page.document().format() != Format::Html {
            return Ok(page);
        }
        let url = page.url().clone();
        let failure = |detail: String| NoPage::from(Failure::new(&url, Cause::Rendering, detail));
        let fetched_at = page.fetched_at();
        let (page, _tab) = self.wait_for_tab(page).await?;
        let retries = network.settings.fetching.retries.unwrap_or(2);
        let mut crashes = 0;
        loop {
            let browser = self.browser().await.map_err(NoPage::Fatal)?;
            let drawn = tokio::select! {
                drawn = self.draw(session, &browser, &page, render, is_login) => drawn,
                () = browser.exit() => Err(RenderError::Crash("it has exited".into())),
            };
            match drawn {
                Ok(drawn) => return Ok(drawn.with_fetched_at(fetched_at)),
                Err(RenderError::Page(reason)) => return Err(failure(reason)),
                Err(RenderError::NoPage(error)) => return Err(error),
                // A signal to all of a service's processes reaches the browser too.
                Err(RenderError::Crash(_)) if network.status.control.is_stopping() => {
                    return Err(NoPage::Stopping);
                }
                Err(RenderError::Crash(reason)) if crashes >= retries => {
                    return Err(failure(format!("the browser failed: {reason}")));
                }
                Err(RenderError::Crash(reason)) => {
                    tracing::info!("the browser failed ({reason}); starting another");
                    self.running.lock().await.take_if(|running| Arc::ptr_eq(running, &browser));
                    crashes += 1;
                }
            }
        }
    }

    /// A page has nothing from earlier ones but its session's cookies, and its login's storage.
    async fn draw(
        &self,
        session: &Session,
        browser: &Browser,
        page: &Page,
        render: &Render,
        is_login: bool,
    ) -> Result<Page, RenderError> {
        let origin = page.url().origin().ascii_serialization();
        let lent = browser.lend(&session.identity.id, &origin).await?;
        let (drawn, origins) =
            draw::draw(session, &self.scripts, &lent.tab, page, render, is_login).await?;
        // A step may have opened what emptying does not close, such as a window.
        if render.steps.is_empty() {
            browser.take_back(lent, origins, most_tabs(&self.network)).await;
        }
        Ok(drawn)
    }

    /// A page that waits for a tab gives up its share of memory, and waits on disk. Otherwise the
    /// requests of open tabs could queue behind bodies that wait for that share.
    async fn wait_for_tab(&self, page: Page) -> NetResult<(Page, SemaphorePermit<'_>)> {
        let on_disk = |error| {
            NoPage::Fatal(CrawlError::failed(format!("cannot use a temporary file: {error}")))
        };
        let file = tempfile::NamedTempFile::new().map_err(on_disk)?.into_temp_path();
        tokio::fs::write(&file, page.body()).await.map_err(on_disk)?;
        let url = page.url().clone();
        let status = page.status();
        let headers = page.headers().clone();
        drop(page);
        let control = &self.network.status.control;
        let Some(Ok(tab)) = control.unless_stopping(self.tabs.acquire()).await else {
            return Err(NoPage::Stopping);
        };
        let body = tokio::fs::read(&file).await.map_err(on_disk)?;
        Ok((Page::from_response(url, status, headers, body), tab))
    }

    async fn browser(&self) -> CrawlResult<Arc<Browser>> {
        let mut running = self.running.lock().await;
        if let Some(browser) = running.as_ref().filter(|browser| !browser.has_exited()) {
            return Ok(Arc::clone(browser));
        }
        let launched = Browser::launch(&self.network.settings).await.map_err(|reason| {
            CrawlError::failed(format!(
                "cannot start a browser: {reason}; install Chromium, or name one with --browser"
            ))
        })?;
        Ok(Arc::clone(running.insert(Arc::new(launched))))
    }
}

impl Draw for Renderer {
    fn draw_login<'a>(
        &'a self,
        session: &'a Session,
        page: Page,
        render: &'a Render,
    ) -> BoxFuture<'a, NetResult> {
        Box::pin(self.render_as(session, page, render, true))
    }
}
