//! Waits for a page in a tab, within its time, and reads it.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use http::HeaderValue;
use http::header::CONTENT_TYPE;
use serde::Deserialize;
use tokio::time::sleep;
use typed_spider_select::Selector;

use super::error::RenderError;
use super::relay::Relay;
use super::tab::Tab;
use crate::crawl::base::lock;
use crate::crawl::settings::Settings;
use crate::extract::{Page, SelectorText};

pub(super) const LOOK_EVERY: Duration = Duration::from_millis(50);
/// A page that has made no request for this long has settled.
const QUIET: Duration = Duration::from_millis(500);

pub(super) struct Watch<'a> {
    pub tab: &'a Tab,
    pub relay: &'a Relay<'a>,
    pub settings: &'a Settings,
    /// The time that the present wait has taken, and what to say if that runs out.
    wait: Mutex<(Duration, String)>,
}

#[derive(Deserialize)]
struct Drawn {
    html: String,
    /// False if rows that a virtual list has dropped could not be put back.
    is_whole: bool,
}

impl<'a> Watch<'a> {
    pub fn new(tab: &'a Tab, relay: &'a Relay<'a>, settings: &'a Settings) -> Self {
        Self { tab, relay, settings, wait: Mutex::default() }
    }

    /// Gives the page `--timeout` anew. `late` says what is wrong if that is not enough.
    pub fn begin_wait(&self, late: String) {
        *lock(&self.wait) = (Duration::ZERO, late);
    }

    /// Ends when a wait has taken too long.
    pub async fn lateness(&self) -> RenderError {
        loop {
            let since = Instant::now();
            sleep(LOOK_EVERY).await;
            let is_held_up = self.relay.is_held_up();
            let (spent, late) = &mut *lock(&self.wait);
            *spent += if is_held_up { Duration::ZERO } else { since.elapsed() };
            if *spent >= self.settings.fetching.timeout {
                let lacking = self.relay.traffic().lacking.take();
                let lacking = lacking.map(|it| format!("; it needs {it}")).unwrap_or_default();
                return RenderError::Page(format!("{late} within --timeout{lacking}"));
            }
        }
    }

    /// The page, as soon as it has a match.
    pub async fn until(&self, selector: &Selector) -> Result<Page, RenderError> {
        let mut pause = Duration::ZERO;
        loop {
            if let Some(html) = self.tab.call("look()").await? {
                let page = self.page_of(html)?;
                if !page.select(selector).is_empty() {
                    return Ok(page);
                }
            }
            // Each look waits for a change, which an animated page makes all the time.
            sleep(pause).await;
            pause = (pause + Duration::from_millis(2)).min(LOOK_EVERY);
        }
    }

    /// Waits until the page has stopped making requests.
    pub async fn settle(&self) -> Result<(), RenderError> {
        let mut ready_since = None;
        loop {
            // A busy browser may not have begun to make its requests, so it must be ready first.
            let is_ready = self.tab.call("isReady()").await? == Some(true);
            ready_since = is_ready.then(|| ready_since.unwrap_or_else(Instant::now));
            let idle_for = self.relay.traffic().idle_for();
            let quiet_for = ready_since.map(|since| since.elapsed().min(idle_for));
            match quiet_for.map(|time| QUIET.saturating_sub(time)) {
                Some(Duration::ZERO) => return Ok(()),
                rest => sleep(rest.unwrap_or(LOOK_EVERY / 2)).await,
            }
        }
    }

    /// The page once it has settled, and whether it has all the rows that were scrolled past.
    pub async fn settled(&self) -> Result<(Page, bool), RenderError> {
        loop {
            self.settle().await?;
            if let Some(Drawn { html, is_whole }) = self.tab.call("drawn()").await?
                && self.relay.traffic().idle_for() >= QUIET
            {
                return Ok((self.page_of(html)?, is_whole));
            }
        }
    }

    pub fn page_of(&self, html: String) -> Result<Page, RenderError> {
        if html.len() as u64 > self.settings.fetching.max_body_size {
            let reason = "the drawn page is too large; raise --max-body-size";
            return Err(RenderError::Page(reason.into()));
        }
        let (url, status, mut headers) = self.relay.document();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8"));
        Ok(Page::from_response(url, status, headers, html))
    }
}

pub(super) fn parse(text: &SelectorText) -> Result<Selector, RenderError> {
    let parsed = match text {
        SelectorText::XPath(text) => Selector::xpath(text),
        SelectorText::Css(text) => Selector::css(text),
    };
    parsed.map_err(|error| RenderError::Page(error.to_string()))
}
