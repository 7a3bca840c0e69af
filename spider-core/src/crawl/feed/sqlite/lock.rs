//! Keeps crawls from writing one table at once, unless they share a job or all append.
//!
//! The lock is on a file beside the database, since closing a descriptor of the database itself
//! would drop SQLite's own locks. Each holder shares it, and the first writes down who may join.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{Read, Seek, Write};
use std::path::PathBuf;

use crate::crawl::base::unique_id;
use crate::crawl::feed::disk;
use crate::crawl::feed::error::{FeedError, Result};
use crate::crawl::feed::interface::{Context, Existing};

const APPENDERS: &str = "append";

pub(super) struct TableLock {
    file: File,
    path: PathBuf,
}

impl TableLock {
    pub fn take(path: PathBuf, context: &Context) -> Result<Self> {
        let job = context.job_id.clone().unwrap_or_else(unique_id);
        let mut groups = vec![&*job];
        if context.existing == Existing::Append {
            groups.push(APPENDERS);
        }
        let mut options = OpenOptions::new();
        options.read(true).write(true).create(true).truncate(false);
        loop {
            let mut file = options.open(&path)?;
            match file.try_lock() {
                Ok(()) => {
                    file.set_len(0)?;
                    file.write_all(groups.join("\n").as_bytes())?;
                    file.unlock()?;
                }
                Err(TryLockError::WouldBlock) => {}
                // This file system has no locks.
                Err(TryLockError::Error(_)) => return Ok(Self { file, path }),
            }
            file.lock_shared()?;
            let mut holders = String::new();
            file.rewind()?;
            file.read_to_string(&mut holders)?;
            // The last holder has removed it meanwhile.
            if !disk::is_at(&file, &path) {
                continue;
            }
            let may_join = holders.lines().any(|group| groups.contains(&group));
            return if may_join { Ok(Self { file, path }) } else { Err(FeedError::in_use()) };
        }
    }
}

impl Drop for TableLock {
    fn drop(&mut self) {
        let is_last = self.file.unlock().is_ok() && self.file.try_lock().is_ok();
        if is_last && disk::is_at(&self.file, &self.path) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
