//! A whole store, and what makes one fit for this spider.

use std::sync::Arc;

use super::journal::Journal;
use super::log::LogAndNotes;
use super::queue::Queue;
use super::runs::Runs;
use crate::crawl::base::{CrawlError, CrawlResult, SharedHosts};

/// The version of what stores keep. `docs/jobs-and-feeds.md` describes it.
pub(crate) const FORMAT: u32 = 2;

/// After an error, a store must be dropped without another commit.
pub(crate) trait Store: Queue + LogAndNotes {
    /// `None` if it ends with the process.
    fn runs(&mut self) -> Option<&mut dyn Runs> {
        None
    }

    /// `None` if one process has the job to itself.
    fn shared_hosts(&self) -> Option<Arc<dyn SharedHosts>> {
        None
    }

    /// `None` if the store needs no help to know which pages a dead process had.
    fn journal(&self) -> Option<Journal> {
        None
    }
}

pub(super) fn no_job(place: &str) -> CrawlError {
    CrawlError::usage(format!("there is no job at {place}"))
}

pub(super) fn check_format(place: &str, format: u32) -> CrawlResult {
    if format <= FORMAT {
        return Ok(());
    }
    Err(CrawlError::usage(format!(
        "the job {place} has format {format}, and this program reads up to {FORMAT}; \
             build it with a newer typed-spider"
    )))
}

pub(super) fn check_owner(place: &str, owner: &str, spider: &str) -> CrawlResult {
    if owner == spider {
        return Ok(());
    }
    Err(CrawlError::usage(format!(
        "the job {place} belongs to the spider {owner:?}, not {spider:?}; give this one a job of its own"
    )))
}
