//! A look at a job from outside, which works while a crawl has it.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::run::{PastRun, Run, local_time};
use super::runs::from_stored;
use crate::crawl::base::CrawlResult;
use crate::crawl::summary::{Counts, Verdict};
use crate::extract::printable;

/// How far a job is, for `typed-spider job`.
#[derive(Serialize)]
pub struct JobStatus {
    pub(super) spider: String,
    #[serde(flatten)]
    pub(super) counts: Counts,
    /// The oldest first. The counts and the failures are those of the last.
    pub(super) runs: Vec<RunStatus>,
    pub(super) failures: Vec<FailedPage>,
}

#[derive(Default, Serialize)]
pub(super) struct RunStatus {
    run: u64,
    started: Option<Timestamp>,
    finished: Option<Timestamp>,
    verdict: Verdict,
    pages: u64,
    failed: u64,
    items: u64,
    new: Option<u64>,
    changed: Option<u64>,
    gone: Option<u64>,
    reasons: Vec<String>,
}

impl JobStatus {
    pub(super) fn with_runs(mut self, history: &[String], current: &Run) -> CrawlResult<Self> {
        for text in history {
            self.runs.push(from_stored::<PastRun>(text)?.into());
        }
        let Counts { done, failed, items, .. } = self.counts;
        let ended = current.end_at(self.counts).and_then(|_| current.as_past());
        self.runs.push(ended.map(RunStatus::from).unwrap_or_else(|| RunStatus {
            run: current.stamp.number.into(),
            started: Some(current.stamp.started),
            pages: done,
            failed,
            items,
            ..RunStatus::default()
        }));
        Ok(self)
    }
}

impl From<PastRun> for RunStatus {
    fn from(PastRun { finished, summary }: PastRun) -> Self {
        let changes = summary.changes.as_ref();
        Self {
            run: summary.run.unwrap_or_default(),
            started: summary.started,
            finished,
            verdict: summary.verdict,
            pages: summary.pages,
            failed: summary.failed(),
            items: summary.items,
            new: changes.map(|changes| changes.new),
            changed: changes.map(|changes| changes.changed),
            gone: changes.map(|changes| changes.gone),
            reasons: summary.reasons.into_iter().map(|reason| reason.message).collect(),
        }
    }
}

impl fmt::Display for RunStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { run, verdict, pages, failed, items, .. } = self;
        let started = self.started.map(local_time).unwrap_or_default();
        write!(
            f,
            "Run {run:<3} {started}  {verdict:10}  {pages} pages, {items} items, {failed} failed"
        )?;
        if let (Some(new), Some(changed), Some(gone)) = (self.new, self.changed, self.gone) {
            write!(f, "; {new} new, {changed} changed, {gone} gone")?;
        }
        let reason = self.reasons.first().and_then(|reason| reason.lines().next());
        let accepted = if *verdict == Verdict::Sound { "Accepted: " } else { "" };
        reason.map_or(Ok(()), |reason| write!(f, "\n        {accepted}{}", printable(reason)))
    }
}

#[derive(Serialize, serde::Deserialize)]
pub(super) struct FailedPage {
    pub url: String,
    pub cause: String,
    pub detail: String,
}

impl fmt::Display for JobStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Counts { waiting, active, parked, done, failed, items } = self.counts;
        let state = if waiting + active == 0 { "finished" } else { "unfinished" };
        writeln!(f, "The job of {} is {state}.", printable(&self.spider))?;
        let counts = [
            ("done", done),
            ("in progress", active),
            ("waiting", waiting),
            ("past max-depth", parked),
            ("failed", failed),
            ("items", items),
        ];
        counts.iter().try_for_each(|(name, count)| writeln!(f, "  {name:15} {count}"))?;
        self.runs.iter().try_for_each(|run| writeln!(f, "{run}"))?;
        for FailedPage { url, cause, detail } in &self.failures {
            let text = printable(&format!("{url}: {cause}: {detail}"));
            writeln!(f, "{}", text.trim_end_matches([':', ' ']))?;
        }
        match failed.saturating_sub(self.failures.len() as u64) {
            0 => Ok(()),
            more => writeln!(f, "and {more} more; raise --failures to list them"),
        }
    }
}
