//! What each kind of feed implements, and what it may consult.

use std::path::PathBuf;

use foldhash::HashMap;
use heck::ToSnakeCase;

use super::error::{FeedError, Result};
use crate::crawl::base::Record;
use crate::crawl::settings::{Settings, Target};
use crate::crawl::store::LogAndNotes;
use crate::extract::Schema;

/// A batch has about this many bytes, going by the one before it.
pub(super) const BATCH_BYTES: usize = 2 << 20;
pub(super) const SMALL_BATCH: usize = 64;
pub(super) const LARGEST_BATCH: usize = 2000;

pub(super) trait Feed {
    /// How many items of the log it has dealt with, or `u64::MAX` if it wants none.
    fn position(&self) -> u64;

    /// Writes the items that follow those.
    fn write(&mut self, records: &[Record]) -> Result;

    /// Its position as a named note, if it cannot keep that within itself.
    fn mark(&self) -> Option<(&str, String)> {
        None
    }

    /// Completes what it has written, and checks that all of it is still there.
    fn finish(&mut self) -> Result {
        Ok(())
    }

    /// Whether `replace_old` may fail for what the items hold, as when one breaks a constraint.
    fn may_reject_items(&self) -> bool {
        false
    }

    /// Puts the first `count` items of the log in place of the old feed, if it was written beside one.
    fn replace_old(&mut self, _store: &mut dyn LogAndNotes, _count: u64) -> Result {
        Ok(())
    }

    /// Says where its items are, if it has an old feed that it has not replaced.
    fn keep_old(&mut self) -> Result<Option<NewItems>> {
        Ok(None)
    }
}

/// Where the items are that have not replaced an old feed.
pub(super) enum NewItems {
    None,
    In(PathBuf),
    InJob,
}

/// What to do with a feed that exists and is not this job's own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Existing {
    Refuse,
    Append,
    Replace,
    /// Only for a database.
    Upsert,
}

/// What a feed may consult while it is checked.
pub(super) struct Context<'a> {
    pub settings: &'a Settings,
    pub existing: Existing,
    pub job_id: Option<String>,
    pub marks: &'a HashMap<String, Option<String>>,
    pub store: &'a mut dyn LogAndNotes,
    /// How many of the feeds so far were found as this run of the job left them.
    pub own: usize,
    /// Whether the job has had a sound run before this one.
    pub has_normal: bool,
}

impl Context<'_> {
    /// Whether items wait for the run's verdict although there is no old feed to spare. Whoever reads
    /// a job's sound runs would take a feed with today's name for the next of them.
    pub fn holds_back(&self) -> bool {
        self.has_normal && matches!(self.existing, Existing::Replace | Existing::Upsert)
    }

    /// Refuses a feed that exists. `-O` and `--append` are advised only if no job has a stake in it:
    /// a job's items may be in it already, and are lost to the one and repeated by the other.
    pub fn exists(&mut self, is_of_a_job: bool) -> FeedError {
        let advice = match self.store.item_count() {
            Err(error) => return error.into(),
            Ok(1..) => {
                ", and is not as this job left it; name a new feed, and the job writes all its items there"
            }
            Ok(_) if self.settings.limits.again => {
                "; pass -O to replace its items in each run, --append to add to them, or put {date} in its name"
            }
            Ok(_) if is_of_a_job => {
                ", and another job wrote it; pass that --job to go on, or name a new feed"
            }
            Ok(_) => {
                "; pass -O to replace its items with this crawl's, or --append if this crawl's are others"
            }
        };
        FeedError::Refused(format!("it already exists{advice}"))
    }
}

/// A feed that has been checked without being changed. Calling it opens the feed.
pub(super) type Checked = Box<dyn FnOnce() -> Opened>;
pub(super) type Opened = Result<Box<dyn Feed>>;

/// A batch of the `lacking` items that follow the first `after`. Sets the size of the next batch.
pub(super) fn read_log(
    store: &mut dyn LogAndNotes,
    after: u64,
    lacking: u64,
    batch: &mut usize,
) -> Result<Vec<Record>> {
    let records = store.items(after, lacking.min(*batch as u64) as usize)?;
    if records.is_empty() {
        return Err(FeedError::Failed("the job has lost items from its log".into()));
    }
    let bytes: usize = records.iter().map(|record| record.json.len()).sum();
    *batch = (BATCH_BYTES / bytes.div_ceil(records.len()).max(1)).clamp(1, LARGEST_BATCH);
    Ok(records)
}

pub(super) fn table_name(schema: &Schema) -> String {
    schema.name.to_snake_case()
}

/// The table for a kind of item. A name that the user gives is the prefix of an enum's tables.
pub(super) fn table_in(target: &Target, schema: &Schema) -> String {
    match target.table() {
        Ok(Some(name)) if schema.is_variant => format!("{name}_{}", table_name(schema)),
        Ok(Some(name)) => name,
        _ => table_name(schema),
    }
}
