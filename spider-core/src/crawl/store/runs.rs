//! What a store that outlasts its process keeps of its runs.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::log::{LogAndNotes, Logged};
use super::queue::{Queue, Seen};
use super::run::Run;
use crate::crawl::base::{CrawlError, CrawlResult};

/// A list of texts. Those of a run go with it, unless it is the last sound one.
#[derive(Clone, Copy)]
pub(crate) enum List {
    /// Each earlier run, as a `PastRun`.
    History,
    /// What became of each page. A text has one `PageRecord` or more.
    Pages(u32),
    /// The items that the run did not find, but that are not known to be gone, each as `Logged`.
    Carried(u32),
    Changes(u32),
}

impl List {
    /// Its run, and its name.
    pub(super) fn place(self) -> (u32, &'static str) {
        match self {
            Self::History => (0, "history"),
            Self::Pages(run) => (run, "pages"),
            Self::Carried(run) => (run, "carried"),
            Self::Changes(run) => (run, "changes"),
        }
    }
}

/// What one process has counted of a run.
pub(crate) struct StoredShare {
    pub json: String,
    /// The `Finished::tally` of each page that it stored after that, and what became of its items.
    pub tallies: Vec<(String, Vec<Seen>)>,
}

pub(crate) trait Runs: Queue + LogAndNotes {
    /// From now on, the store fails if another worker begins a later run.
    fn current_run(&mut self) -> CrawlResult<Run>;

    /// Replaces the run that has ended, and all of its state, in one step. `false` if another worker
    /// has done so, or is still at work on the old run.
    fn begin_run(&mut self, ended: &Run, next: &Run) -> CrawlResult<bool>;

    /// Whether this worker alone may now end the run. The turn lasts as long as the store.
    fn take_turn(&mut self) -> CrawlResult<bool> {
        Ok(true)
    }

    /// Stores `ended` in place of `before`, and drops the baseline that it has replaced, in one step.
    fn end_run(&mut self, before: &Run, ended: &Run) -> CrawlResult;

    /// As `Log::items`. With `is_kept`, they are those of an earlier run that is the last sound one.
    fn logged(&mut self, is_kept: bool, after: u64, limit: usize) -> CrawlResult<Vec<Logged>>;

    fn read_list(&mut self, list: List, after: u64, limit: usize) -> CrawlResult<Vec<String>>;

    fn append(&mut self, list: List, texts: Vec<String>) -> CrawlResult;

    fn truncate(&mut self, list: List, length: u64) -> CrawlResult;

    /// Keeps a page for the current run, unless it has one of this name.
    fn put_sample(&mut self, name: &str, json: &str) -> CrawlResult;

    /// Replaces this process's share, which must count every page that it has finished.
    fn save_share(&mut self, json: &str) -> CrawlResult;

    fn shares(&mut self) -> CrawlResult<Vec<StoredShare>>;
}

pub(crate) fn to_stored(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("what a job stores is plain data")
}

pub(crate) fn from_stored<T: DeserializeOwned>(json: &str) -> CrawlResult<T> {
    serde_json::from_str(json).map_err(|error| {
        CrawlError::failed(format!("the job is damaged ({error}); restore it, or start a new one"))
    })
}
