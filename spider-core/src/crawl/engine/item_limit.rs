//! `max_items`: each run gives the feeds that many more.
//!
//! A page's items are stored together, so the last page may leave some in the log that the feeds
//! do not get. The next run begins with those.

use crate::crawl::base::CrawlResult;
use crate::crawl::settings::Settings;
use crate::crawl::store::{Note, Store};

pub(super) struct ItemLimit {
    /// How many more items the crawl may store.
    pub left: u64,
    /// The most items of the log that feeds get in this run.
    pub feed_limit: u64,
    /// How many of them an earlier run has stored.
    pub backlog: u64,
    saved: Option<String>,
}

impl ItemLimit {
    pub fn new(settings: &Settings, store: &mut dyn Store) -> CrawlResult<Self> {
        let stored = store.counts()?.items;
        let saved = store.new_notes(Note::Withheld)?.pop().and_then(|(_, note)| note);
        // If the log has grown since, another worker has gone on without that limit.
        let given = saved
            .as_deref()
            .and_then(|note| serde_json::from_str::<[u64; 2]>(note).ok())
            .filter(|&[_, end]| end == stored && !settings.output.feeds.is_empty())
            .map_or(stored, |[start, _]| start.min(stored));
        let limit = settings.limits.max_items.unwrap_or(u64::MAX);
        let backlog = limit.min(stored - given);
        Ok(Self { left: limit - backlog, feed_limit: given.saturating_add(limit), backlog, saved })
    }

    /// Call it before each commit.
    pub fn save(&mut self, store: &mut dyn Store) -> CrawlResult {
        let stored = store.counts()?.items;
        let note = (stored > self.feed_limit).then(|| format!("[{},{stored}]", self.feed_limit));
        if note != self.saved {
            store.put_note(Note::Withheld, "items", note.as_deref())?;
            self.saved = note;
        }
        Ok(())
    }
}
