//! A crawl's state: the queue, the log of items, and notes.

mod entry;
mod job;
mod journal;
mod log;
mod memory;
mod notes;
mod open;
mod queue;
#[cfg(feature = "redis")]
mod redis;
mod spool;
mod sqlite;
mod status;
#[cfg(test)]
mod suite;
mod tables;

pub(crate) use entry::{Entry, Role, Route};
pub(crate) use job::Store;
pub(crate) use journal::{Journal, Written};
pub(crate) use log::LogAndNotes;
pub(crate) use notes::Note;
pub(crate) use open::open_store;
pub(crate) use queue::{Accepted, Candidate, Finished, Key, Lease, Seen, Tag};
pub use status::JobStatus;
