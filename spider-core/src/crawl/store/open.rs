//! Finds the store that the settings name.

use std::ffi::OsStr;

use super::job::Store;
use super::memory::Memory;
#[cfg(feature = "redis")]
use super::redis::Redis;
use super::sqlite::Sqlite;
use super::status::JobStatus;
use crate::crawl::base::{CrawlError, CrawlResult};
use crate::crawl::settings::{Location, Settings};

pub(crate) fn open_store(settings: &Settings) -> CrawlResult<Box<dyn Store>> {
    let spider = &settings.name;
    // A mistyped name must not leave an empty job behind.
    let may_create = !settings.limits.export;
    Ok(match &settings.limits.job {
        None => Box::new(Memory::default()),
        Some(Location::Folder(folder)) => Box::new(Sqlite::open(folder, spider, may_create)?),
        #[cfg(feature = "redis")]
        Some(Location::Redis(url)) => {
            Box::new(Redis::open(url, spider, may_create, &settings.fetching.ca_certs)?)
        }
    })
}

/// The pages that a job has kept of its last sound run. This changes nothing in it.
#[cfg(feature = "repair")]
pub(crate) fn read_samples(job: &Location, settings: &Settings) -> CrawlResult<Vec<String>> {
    match job {
        Location::Folder(folder) => Sqlite::samples(folder, &settings.name),
        #[cfg(feature = "redis")]
        Location::Redis(url) => Redis::samples(url, &settings.name, &settings.fetching.ca_certs),
    }
}

impl JobStatus {
    /// Reads the job at a folder or URL, with its first `failures`.
    pub fn read(job: &OsStr, failures: u32) -> CrawlResult<Self> {
        match Location::parse(job).map_err(CrawlError::usage)? {
            Location::Folder(folder) => Sqlite::status(&folder, failures),
            #[cfg(feature = "redis")]
            Location::Redis(url) => Redis::status(&url, failures),
        }
    }
}
