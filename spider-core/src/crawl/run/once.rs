//! One download without a spider, for the `typed-spider` command.

use std::sync::Arc;
use std::time::Duration;

use crate::crawl::base::{CrawlError, Failure};
use crate::crawl::net::{FollowAll, Network, NoPage, Purpose, Session};
use crate::crawl::settings::Settings;
use crate::crawl::summary::Status;
use crate::extract::{Page, Parts, parse_web_url};

/// Fetches a page as a crawl would. A person asked for it by name, so robots.txt is not consulted.
pub fn fetch_one(url: &str) -> Result<Result<Page, Failure>, CrawlError> {
    let mut settings = Settings::new("command").delay(Duration::ZERO).obey_robots(false);
    settings.starts.start_urls.push(parse_web_url(url).map_err(CrawlError::usage)?);
    let settings = Arc::new(settings.checked()?);
    let mut request = Parts::get(settings.starts.start_urls[0].clone());
    let session = Session::new(Network::new(settings, Status::default(), None)?, None);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| CrawlError::failed(error.to_string()))?;
    let fetched = runtime.block_on(session.fetch(&mut request, Purpose::Page, &mut FollowAll));
    NoPage::split(fetched)
}
