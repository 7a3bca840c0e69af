//! Finds items that share a key, in a crawl without a job. A job finds them when its run ends.

use foldhash::HashSet;
use url::Url;

use super::changes::{ItemKey, key_of, report_repeat};
use super::output::Scraped;
use crate::crawl::store::Seen;
use crate::crawl::summary::Summary;
use crate::extract::Schema;

/// The hash of each key so far.
#[derive(Default)]
pub(super) struct Repeats(HashSet<u64>);

/// A page, and the key of each of its items.
pub(super) struct PageKeys(Url, Vec<Option<ItemKey>>);

impl PageKeys {
    /// `None` if no item has a key.
    pub fn of(url: &Url, items: &[Scraped], schemas: &[Schema]) -> Option<Self> {
        let key = |item: &Scraped| key_of(&schemas[item.schema], &item.record);
        let has_keys = items.iter().any(|item| schemas[item.schema].keys().next().is_some());
        has_keys.then(|| Self(url.clone(), items.iter().map(key).collect()))
    }
}

impl Repeats {
    /// `seen` says which of the items the store has taken.
    pub fn report(&mut self, PageKeys(url, keys): PageKeys, seen: &[Seen], summary: &mut Summary) {
        let stored = keys.into_iter().zip(seen).filter(|(_, seen)| **seen == Seen::New);
        for key in stored.filter_map(|(key, _)| key) {
            if !self.0.insert(key.hash as u64) {
                report_repeat(summary, &url, &key.text);
            }
        }
    }
}
