//! A look at a job from outside, which works while a crawl has it.

use std::fmt;

use serde::Serialize;

use crate::crawl::summary::Counts;
use crate::extract::printable;

/// How far a job is, for `typed-spider job`.
#[derive(Serialize)]
pub struct JobStatus {
    pub(super) spider: String,
    #[serde(flatten)]
    pub(super) counts: Counts,
    pub(super) failures: Vec<FailedPage>,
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
