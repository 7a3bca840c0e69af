//! One of a job's logs, as feeds see it. To them, each run is a job of its own.

use foldhash::HashMap;

use crate::crawl::base::{CrawlResult, Record};
use crate::crawl::engine::changes;
use crate::crawl::store::{ChangeLog, List, Log, Note, Notes, Runs};

pub(super) type Marks = HashMap<String, Option<String>>;

#[derive(Clone, Copy)]
pub(super) enum Source {
    Items,
    /// This many items of an earlier run, which is the last sound one.
    Kept(u64),
    Changes(ChangeLog),
    /// Those of an earlier run, which is the last sound one.
    LateChanges(ChangeLog),
    /// The log of a run that has yet to begin.
    Nothing,
}

pub(super) struct View<'a> {
    store: &'a mut dyn Runs,
    run: u32,
    id: String,
    source: Source,
    marks: &'a Marks,
}

impl<'a> View<'a> {
    pub fn new(store: &'a mut dyn Runs, run: u32, source: Source, marks: &'a Marks) -> Self {
        let job = store.job_id().unwrap_or_default();
        // The feeds of format 1 know the first run by the job's id.
        let id = if run == 1 { job.into() } else { format!("{job}.{run}") };
        Self { store, run, id, source, marks }
    }
}

impl Log for View<'_> {
    fn job_id(&self) -> Option<&str> {
        Some(&self.id)
    }

    fn is_shared(&self) -> bool {
        self.store.is_shared()
    }

    fn item_count(&mut self) -> CrawlResult<u64> {
        match self.source {
            Source::Items => self.store.item_count(),
            Source::Kept(count) => Ok(count),
            Source::Changes(log) | Source::LateChanges(log) => Ok(log.count()),
            Source::Nothing => Ok(0),
        }
    }

    fn items(&mut self, after: u64, limit: usize) -> CrawlResult<Vec<Record>> {
        let up_to = |end: u64| end.saturating_sub(after).min(limit as u64) as usize;
        Ok(match self.source {
            Source::Items => self.store.items(after, limit)?,
            Source::Kept(count) => {
                let items = self.store.logged(true, after, up_to(count))?;
                items.into_iter().map(|item| item.record).collect()
            }
            Source::Changes(log) if after < log.fresh => {
                let items = self.store.items(after, up_to(log.fresh))?;
                items.iter().map(changes::as_new).map(changes::record).collect()
            }
            Source::LateChanges(log) if after < log.fresh => {
                let items = self.store.logged(true, after, up_to(log.fresh))?;
                items.iter().map(|item| changes::record(changes::as_new(&item.record))).collect()
            }
            Source::Changes(log) | Source::LateChanges(log) => {
                let list = List::Changes(self.run);
                let texts = self.store.read_list(list, after - log.fresh, up_to(log.count()))?;
                texts.into_iter().map(changes::record).collect()
            }
            Source::Nothing => Vec::new(),
        })
    }
}

/// Feeds keep no notes but their marks.
impl Notes for View<'_> {
    fn put_note(&mut self, _: Note, name: &str, value: Option<&str>) -> CrawlResult {
        match self.source {
            Source::Items => self.store.put_note(Note::Feed, name, value),
            Source::Changes(_) => self.store.put_note(Note::ChangeFeed, name, value),
            Source::LateChanges(_) => self.store.put_note(Note::LateChangeFeed, name, value),
            Source::Kept(_) | Source::Nothing => Ok(()),
        }
    }

    fn new_notes(&mut self, _: Note) -> CrawlResult<Vec<(String, Option<String>)>> {
        Ok(self.marks.clone().into_iter().collect())
    }

    fn commit(&mut self) -> CrawlResult {
        self.store.commit()
    }
}
