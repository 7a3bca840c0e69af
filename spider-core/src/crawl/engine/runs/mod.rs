//! A job's runs: which one a command works on, what it has counted, and how it ends.

mod export;
mod job;
mod open;
mod share;
mod view;

pub(super) use export::export;
pub(super) use job::Job;
pub(super) use open::open;
pub(super) use share::{PageCounts, Share};
