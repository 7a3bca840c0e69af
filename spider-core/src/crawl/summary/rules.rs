//! The counts of a rule, and of a cause of failure.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::crawl::base::{Cause, Failure};
use crate::extract::without_password;

/// How many failures of each cause, and how many warnings, are kept as examples.
pub(super) const EXAMPLES: usize = 5;
/// How many failures of each cause are logged. A job keeps them all.
const LOGGED: u64 = 100;
/// A longer URL is not kept as an example, since jobs store summaries.
const LONGEST_URL: usize = 1000;
const LONGEST_STORED_DETAIL: usize = 400;

/// How often a rule ran.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RuleCount {
    /// The rule, as `trigger => action`.
    pub rule: String,
    /// The pages that it took.
    pub pages: u64,
    /// How many of those failed, wholly or in part.
    pub failed: u64,
    /// Its requests that brought no page, and so are not among those.
    pub unfetched: u64,
    /// Whether its action can yield items.
    pub(crate) makes_items: bool,
    /// The pages that brought more failures than results, fetched or not, by cause.
    pub(super) losses: BTreeMap<Cause, Examples>,
    /// One of its pages.
    pub(super) page: Option<String>,
}

impl RuleCount {
    /// Its pages, fetched or not.
    pub(crate) fn tried(&self) -> u64 {
        self.pages + self.unfetched
    }

    pub(crate) fn lost(&self) -> u64 {
        self.losses.values().map(|group| group.count).sum()
    }

    pub(super) fn lose(&mut self, failure: &Failure) {
        let group = self.losses.entry(failure.kind().clone()).or_default();
        group.count += 1;
        if group.examples.is_empty() {
            group.examples.push(failure.clone());
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.pages += other.pages;
        self.failed += other.failed;
        self.unfetched += other.unfetched;
        self.makes_items |= other.makes_items;
        self.page = self.page.take().or_else(|| other.page.clone());
        for (cause, group) in &other.losses {
            self.losses.entry(cause.clone()).or_default().merge(group);
        }
    }
}

/// A count, with its first few cases.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Examples {
    /// How many there were.
    pub count: u64,
    /// The first five.
    pub examples: Vec<Failure>,
}

impl Examples {
    pub(super) fn add(&mut self, failure: &Failure) {
        self.count += 1;
        if self.examples.len() < EXAMPLES {
            self.examples.push(failure.clone());
        }
        match self.count {
            ..LOGGED => tracing::warn!("{failure}"),
            LOGGED => {
                tracing::warn!("{failure}\n  (more like this are logged only with RUST_LOG=debug)")
            }
            _ => tracing::debug!("{failure}"),
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.count += other.count;
        let room = EXAMPLES.saturating_sub(self.examples.len());
        self.examples.extend(other.examples.iter().take(room).cloned());
    }

    /// Keeps `most` examples, each of a bounded size.
    pub(super) fn shorten(&mut self, most: usize) {
        self.examples.truncate(most);
        for failure in &mut self.examples {
            let detail = failure.detail();
            let detail = &detail[..detail.floor_char_boundary(LONGEST_STORED_DETAIL)];
            let url = failure.url().as_str();
            let start = Url::parse(&url[..url.floor_char_boundary(LONGEST_URL)]);
            *failure = Failure::new(
                start.as_ref().unwrap_or(failure.url()),
                failure.kind().clone(),
                detail,
            );
        }
    }
}

/// Keeps the first page that it is given.
pub(super) fn note_page(page: &mut Option<String>, url: Option<&Url>) {
    if page.is_none() {
        let url = url.filter(|url| url.as_str().len() <= LONGEST_URL);
        *page = url.map(|url| without_password(url).into());
    }
}
