//! All that one visit has found.

use xxhash_rust::xxh3::xxh3_64;

use super::context::Engine;
use super::inbox::Message;
use super::known_links::Href;
use super::samples::Sample;
use crate::crawl::base::{Failure, Record, Skip, begin_step};
use crate::crawl::spider::AnyItem;
use crate::crawl::store::Candidate;
use crate::crawl::summary::{Tally, Value};
use crate::extract::{Download, Fingerprint, Referrer};

/// The store is given about this many requests and items at a time.
pub(super) const MOST_AT_ONCE: usize = 5000;

#[derive(Default)]
pub(crate) struct PageOutput {
    pub requests: Vec<Candidate>,
    /// The links among them, to be remembered once the store has them.
    pub(super) links: Vec<Href>,
    pub items: Vec<Scraped>,
    /// The first of these is kept with the entry.
    pub failures: Vec<Failure>,
    pub tally: Tally,
    /// Why the page itself was passed over.
    pub(super) skip: Option<Skip>,
    /// Whether only a part of it could be read, though that is no failure.
    pub(super) is_cut_short: bool,
    /// Whether its links were followed, and no rule took any.
    pub(super) is_dead_end: bool,
    /// Whether a callback has made requests.
    pub(super) has_hand_made: bool,
    /// Whether some of its requests have been queued ahead of it.
    pub(super) has_offered: bool,
    pub(super) sample: Option<Box<Sample>>,
    /// Items that are not yet in `items`, each with its record unless it waits for a download.
    pub(super) drafts: Vec<Draft>,
    pub(super) downloads: Vec<(Option<Referrer>, Download)>,
}

type Draft = (Option<Fingerprint>, Box<dyn AnyItem>, Option<serde_json::Result<(usize, Record)>>);

impl PageOutput {
    pub fn failed(failure: Failure) -> Self {
        Self { failures: vec![failure], ..Self::default() }
    }

    /// How many items and requests its callbacks have made so far, dropped ones too.
    pub(super) fn results(&self) -> usize {
        self.drafts.len() + self.requests.len() + self.tally.dropped.len()
    }

    /// Queues a great many requests ahead of their page, so that they are never all in memory.
    /// If the page is visited again, the duplicate filter drops them. Those that skip it stay.
    pub(super) async fn offer_early(&mut self, engine: &Engine) {
        if engine.settings.is_dry || self.requests.len() < MOST_AT_ONCE {
            return;
        }
        self.links.clear();
        self.has_offered = true;
        let mut filtered = self.requests.extract_if(.., |request| request.key.is_some()).peekable();
        while filtered.peek().is_some() {
            let candidates = filtered.by_ref().take(MOST_AT_ONCE).collect();
            // An error means that the crawl is over, and so the page will not count as done.
            let _ = engine.inbox.ask(|reply| Message::Offer { candidates, reply }).await;
            begin_step("routing the links");
        }
    }
}

pub(crate) struct Scraped {
    pub key: Option<Fingerprint>,
    pub schema: usize,
    pub record: Record,
    /// Its columns, as the summary counts them.
    pub filled: Vec<Value>,
    /// Only if the crawl has a stream.
    pub item: Option<Box<dyn AnyItem>>,
}

impl Scraped {
    pub fn hash(&self) -> u64 {
        xxh3_64(self.record.json.as_bytes())
    }
}
