//! Fetches robots.txt.

use std::time::Duration;

use url::Url;

use super::{RedirectPolicy, Session};
use crate::crawl::formats::RobotsTxt;
use crate::crawl::net::error::NoPage;
use crate::crawl::net::hosts::Host;
use crate::crawl::net::retry::Tries;
use crate::crawl::net::robots::means_no_robots;
use crate::crawl::net::transport::Purpose;
use crate::extract::Parts;

const MAX_CRAWL_DELAY: Duration = Duration::from_secs(24 * 3600);

/// The retries of robots.txt count as those of the page that needs it.
impl RedirectPolicy for Tries {
    fn tries(&self) -> Tries {
        *self
    }
}

impl Session {
    /// A file that is not there allows everything. One that cannot be fetched allows nothing.
    pub(super) async fn fetch_robots(
        &self,
        host: &Host,
        url: &Url,
        mut tries: Tries,
    ) -> Result<Result<RobotsTxt, NoPage>, NoPage> {
        let mut request = Parts::get(url.clone());
        request.url.set_path("/robots.txt");
        request.url.set_query(None);
        let text = match Box::pin(self.fetch(&mut request, Purpose::Robots, &mut tries)).await {
            Ok(page) => page.body().clone(),
            Err(NoPage::Skipped(..)) => Default::default(),
            Err(NoPage::Failed(failure)) if means_no_robots(&failure) => Default::default(),
            Err(no_page @ (NoPage::Failed(_) | NoPage::Later(_))) => return Ok(Err(no_page)),
            Err(other) => return Err(other),
        };
        self.network.hosts.add_bytes(text.len().min(robotxt::BYTE_LIMIT));
        let settings = &self.network.settings.fetching;
        let rules = RobotsTxt::parse(&text, &settings.user_agent);
        if let Some(delay) = rules.crawl_delay.filter(|&delay| delay > settings.delay) {
            let name = url.host_str().unwrap_or_default();
            tracing::info!("{name} asks for {delay:?} between requests");
            host.gate.raise_delay(delay.min(MAX_CRAWL_DELAY));
        }
        Ok(Ok(rules))
    }
}
