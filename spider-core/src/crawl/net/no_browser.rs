//! Stands in for `render` in a build without the `browser` feature.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::error::NetResult;
use super::network::Network;
use super::session::Session;
use super::session::login::Draw;
use crate::crawl::base::{Cause, CrawlError, CrawlResult, Failure};
use crate::extract::{Page, Render};

const ADVICE: &str = "rendering needs the `browser` feature of typed-spider, in Cargo.toml";

pub(crate) struct Renderer(Arc<Network>);

impl Renderer {
    pub fn new(network: Arc<Network>) -> Self {
        Self(network)
    }

    pub async fn start(&self, _has_rules: bool) -> CrawlResult {
        let browser = &self.0.settings.fetching.browser;
        browser.as_ref().map_or(Ok(()), |_| Err(CrawlError::usage(ADVICE)))
    }

    /// Only a job that another build has stored can ask for this.
    pub async fn render(&self, _: &Session, page: Page, _: &Render) -> NetResult {
        Err(Failure::new(page.url(), Cause::Rendering, ADVICE).into())
    }

    pub async fn stop(&self) {}
}

impl Draw for Renderer {
    fn draw_login<'a>(
        &'a self,
        session: &'a Session,
        page: Page,
        render: &'a Render,
    ) -> BoxFuture<'a, NetResult> {
        Box::pin(self.render(session, page, render))
    }
}
