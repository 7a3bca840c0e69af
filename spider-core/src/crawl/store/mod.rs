//! A crawl's state: the queue, the log of items, notes, and a job's runs.

mod entry;
mod job;
mod journal;
mod log;
mod memory;
mod notes;
mod open;
mod page;
mod queue;
#[cfg(feature = "redis")]
mod redis;
mod referrer;
mod run;
mod runs;
mod spool;
mod sqlite;
mod status;
#[cfg(test)]
mod suite;
mod tables;

pub(crate) use entry::{Entry, Role, Route};
pub(crate) use job::Store;
pub(crate) use journal::{Journal, Written};
pub(crate) use log::{Log, LogAndNotes, Logged};
pub(crate) use notes::{Note, Notes};
pub(crate) use open::open_store;
#[cfg(feature = "repair")]
pub(crate) use open::read_samples;
pub(crate) use page::{PageRecord, PageState};
pub(crate) use queue::{Accepted, Candidate, Finished, Key, Lease, Seen, Tag};
pub(crate) use run::{Baseline, ChangeLog, Columns, End, PastRun, Run};
pub(crate) use runs::{List, Runs, from_stored, to_stored};
pub use status::JobStatus;
