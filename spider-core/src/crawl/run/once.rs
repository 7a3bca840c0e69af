//! One download without a spider, for the `typed-spider` command.

use serde::Serialize;
use url::Url;

use crate::crawl::base::{Control, CrawlError, Failure};
use crate::crawl::net::{Fetcher, Miss, Purpose, Unguided};
use crate::crawl::settings::Settings;
use crate::crawl::spider::{Call, Output, RuleTable, Rules, Spider, handler};
use crate::extract::{Item, Page, Parts, Result, Schema, parse_web_url};

/// Fetches a page as a crawl would. A person asked for it by name, so robots.txt is not consulted.
pub fn fetch_one(url: &str) -> Result<Result<Page, Failure>, CrawlError> {
    let mut settings = Idle.settings();
    settings.starts.start_urls.push(parse_web_url(url).map_err(CrawlError::usage)?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| CrawlError::failed(error.to_string()))?.block_on(async {
        let fetcher =
            Fetcher::new(settings.checked()?, handler::erase(Idle), Control::new(), None)?;
        let mut request = Parts::get(fetcher.settings.starts.start_urls[0].clone());
        fetcher
            .fetch(&mut request, Purpose::Page, &mut Unguided)
            .await
            .map_or_else(Miss::into_result, |page| Ok(Ok(page)))
    })
}

#[derive(Serialize)]
struct Idle;

impl Item for Idle {
    fn schemas() -> Vec<Schema> {
        Vec::new()
    }
}

impl Spider for Idle {
    type Item = Self;

    fn settings(&self) -> Settings {
        Settings::new("command").delay(std::time::Duration::ZERO).obey_robots(false)
    }
}

impl Rules for Idle {
    fn table() -> &'static RuleTable {
        &RuleTable { rules: &[], owners: &[], automata: &[], oversized: &[] }
    }

    fn holds(&self, _: usize, _: &Url) -> bool {
        true
    }

    async fn call<'a>(&'a self, _: usize, _: &'a Call<'a>, _: &'a mut Output<Self>) -> Result<()> {
        Ok(())
    }
}
