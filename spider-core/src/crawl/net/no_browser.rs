//! Stands in for `render` in a build without the `browser` feature.

use super::fault::Miss;
use super::fetcher::Fetcher;
use crate::crawl::base::{CrawlError, CrawlResult, Failure};
use crate::extract::{Page, Render};

const ADVICE: &str = "rendering needs the `browser` feature of typed-spider, in Cargo.toml";

impl Fetcher {
    pub async fn start_browser(&self) -> CrawlResult {
        self.settings.fetching.browser.as_ref().map_or(Ok(()), |_| Err(CrawlError::usage(ADVICE)))
    }

    /// Only a job that another build has stored can ask for this.
    pub async fn render(&self, page: Page, _: &Render) -> Result<Page, Miss> {
        Err(Failure::new(page.url(), Cause::Rendering, ADVICE).into())
    }

    pub async fn stop_browser(&self) {}
}
