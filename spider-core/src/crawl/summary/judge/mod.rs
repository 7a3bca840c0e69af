//! The verdict on a run, from its counts and those of the runs before it.

mod chance;
mod history;
mod items;
mod matches;
mod pages;
#[cfg(test)]
mod tests;
mod values;

use self::history::History;
pub(crate) use self::matches::check_limits;
use super::counts::Summary;
use super::verdict::{Reason, Verdict};
use crate::crawl::base::{CrawlError, Ending};
use crate::crawl::settings::VerdictSettings;

const MOST_REASONS: usize = 20;
/// So many pages or values show what they are like.
const ENOUGH: u64 = 16;
/// A share that is exactly at a limit keeps to it, however the two were rounded.
const TOLERANCE: f64 = 1e-12;

type Check = fn(&Case) -> Vec<Reason>;

/// What each check looks at.
struct Case<'a> {
    run: &'a Summary,
    history: Option<History<'a>>,
    limits: &'a VerdictSettings,
}

/// The verdict on a run, and its reasons. `past` has the job's earlier runs, the oldest first. Only the
/// sound ones count, and the last of those is the baseline.
///
/// A run that a limit has stopped is only a sample of the site, so it is compared with no other.
fn judge(run: &Summary, past: &[Summary], limits: &VerdictSettings) -> (Verdict, Vec<Reason>) {
    let case = Case { run, history: History::of(run, past), limits };
    let (otherwise, checks): (_, &[Check]) = match run.ending {
        Ending::Failed => (Verdict::Failed, &[]),
        Ending::Running | Ending::Interrupted | Ending::OutputClosed => (Verdict::Incomplete, &[]),
        Ending::Limit => (
            Verdict::Incomplete,
            &[pages::damaged, pages::blocked, pages::failed, matches::under_limits],
        ),
        Ending::Finished => (
            Verdict::Sound,
            &[
                pages::blocked,
                pages::damaged,
                pages::failed,
                items::too_few,
                pages::stopped,
                matches::under_limits,
                matches::stopped,
                values::changed,
            ],
        ),
    };
    let reasons: Vec<_> = checks.iter().flat_map(|check| check(&case)).take(MOST_REASONS).collect();
    (if reasons.is_empty() || limits.accept { otherwise } else { Verdict::Broken }, reasons)
}

impl Summary {
    /// Sets the verdict. Call it on the counts of the whole run, once `ending` and `past` are set.
    ///
    /// It knows nothing of errors: a run whose `conclude` fails must not become a baseline. One that a
    /// limit has stopped may be broken too, so only `ending` says whether a run is over.
    pub(crate) fn judge(&mut self, limits: &VerdictSettings) {
        (self.verdict, self.reasons) = judge(self, &self.past, limits);
        self.accepted = limits.accept && self.verdict == Verdict::Sound;
    }

    /// The run has ended in an error, whatever its counts say.
    pub(crate) fn fail(&mut self, error: &CrawlError) {
        self.verdict = Verdict::Failed;
        self.accepted = false;
        self.reasons = vec![Reason::new(error.to_string(), None)];
    }
}

/// A share of a limit, as it was written.
fn percent(share: f64) -> String {
    format!("{}%", (share * 1e6).round() / 1e4)
}
