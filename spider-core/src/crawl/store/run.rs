//! What a job knows of its current run, and of those before it. Stores keep these as JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::crawl::settings::Stamp;
use crate::crawl::summary::{Counts, Summary};

/// For each kind of item, the names of its fields.
pub(crate) type Columns = BTreeMap<String, BTreeSet<String>>;

/// A job's current run. Storing it is the one step that ends the run.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Run {
    pub stamp: Stamp,
    /// Whether it began in format 1, which kept no summary.
    pub is_migrated: bool,
    /// Whether it began in a version that drops tracking parameters from links.
    #[serde(default)]
    pub drops_tracking: bool,
    /// The number of the last sound run before this one, or 0.
    pub normal: u32,
    /// The last sound run, which may be this one.
    pub baseline: Option<Baseline>,
    pub changes: ChangeLog,
    pub end: Option<End>,
}

/// The items that the next changes are measured against.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub stamp: Stamp,
    /// How many items of that run's log it has.
    pub items: u64,
    /// The part of that run's `List::Carried` that it has.
    pub carried: Range<u64>,
    pub columns: Columns,
    /// How it differs from the one before.
    #[serde(default)]
    pub changes: ChangeLog,
    /// Whether it began in format 1, which kept neither `unique_by` keys nor records of pages.
    pub is_migrated: bool,
    /// As its run has it.
    #[serde(default)]
    pub drops_tracking: bool,
}

/// A run's changes: the first `fresh` items of its log as new, and then `listed` of `List::Changes`.
/// So a first run need not store its items twice.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct ChangeLog {
    pub fresh: u64,
    pub listed: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct End {
    /// `None` for a run that ended in format 1.
    pub at: Option<Timestamp>,
    pub counts: Counts,
    pub summary: Summary,
}

/// A run as the job's history has it.
#[derive(Serialize, Deserialize)]
pub(crate) struct PastRun {
    pub finished: Option<Timestamp>,
    pub summary: Summary,
}

impl Run {
    pub(super) fn first(is_migrated: bool) -> Self {
        let changes = ChangeLog::default();
        Self {
            stamp: Stamp::now(1),
            is_migrated,
            drops_tracking: !is_migrated,
            normal: 0,
            baseline: None,
            changes,
            end: None,
        }
    }

    pub fn next(&self) -> Self {
        Self {
            stamp: Stamp::now(self.stamp.number + 1),
            normal: self.kept(),
            baseline: self.baseline.clone(),
            ..Self::first(false)
        }
    }

    /// Its end, unless the job has had more to do since, as after `--retry-failed`.
    pub fn end_at(&self, counts: Counts) -> Option<&End> {
        self.end.as_ref().filter(|end| end.counts == counts)
    }

    /// The number of the last sound run, or 0.
    pub(super) fn kept(&self) -> u32 {
        self.baseline.as_ref().map_or(0, |baseline| baseline.stamp.number)
    }

    pub fn is_baseline(&self) -> bool {
        self.kept() == self.stamp.number
    }

    pub(super) fn as_past(&self) -> Option<PastRun> {
        self.end.clone().map(|End { at, summary, .. }| PastRun { finished: at, summary })
    }
}

impl End {
    /// As `finished at 2026-03-01 08:00 CET`.
    pub fn when(&self) -> String {
        self.at.map_or("has finished".into(), |at| format!("finished at {}", local_time(at)))
    }
}

pub(super) fn local_time(time: Timestamp) -> String {
    jiff::ZonedDateTime::new(time, TimeZone::system()).strftime("%Y-%m-%d %H:%M %Z").to_string()
}

impl ChangeLog {
    pub fn count(self) -> u64 {
        self.fresh + self.listed
    }
}
