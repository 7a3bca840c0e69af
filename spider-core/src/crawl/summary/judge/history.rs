//! The sound runs that a run is compared with.

use super::chance::{Share, is_lower_rate};
use crate::crawl::summary::counts::Summary;
use crate::crawl::summary::verdict::Verdict;

/// How many sound runs are looked at.
const WINDOW: usize = 30;
/// A count is restless if it has once moved by this much of the variance of independent arrivals.
const RESTLESS: f64 = 0.35;
/// A small part of a site may come and go, unless this many runs have shown that it stays.
const SETTLED_AFTER: usize = 3;
const SMALL_PART: u64 = 7;

pub(super) struct History<'a> {
    /// The latest first. There is at least one.
    runs: Vec<&'a Summary>,
    /// Whether the run's items were there last time, as a shop's products are and a day's news is not.
    has_lasting_items: bool,
}

impl<'a> History<'a> {
    pub fn of(run: &Summary, past: &'a [Summary]) -> Option<Self> {
        let sound = past.iter().rev().filter(|run| run.verdict == Verdict::Sound);
        let runs: Vec<_> = sound.take(WINDOW).collect();
        let has_lasting_items = has_items_of(run, runs.first()?);
        Some(Self { runs, has_lasting_items })
    }

    pub fn last(&self) -> &'a Summary {
        self.runs[0]
    }

    pub fn all(&self) -> &[&'a Summary] {
        &self.runs
    }

    /// The runs back to the one that set what is normal.
    pub fn since_accepted(&self) -> &[&'a Summary] {
        let accepted = self.runs.iter().position(|run| run.accepted);
        &self.runs[..accepted.map_or(self.runs.len(), |at| at + 1)]
    }

    /// Names one of its runs in a reason.
    pub fn name(&self, run: &Summary) -> String {
        match run.started {
            _ if std::ptr::eq(run, self.last()) => "the last sound run".into(),
            Some(started) => format!("the run of {}", started.strftime("%F")),
            None => "an earlier run".into(),
        }
    }

    /// Whether a count's fall from `then` to `now` is more than chance.
    ///
    /// Lasting items fall only when some are lost. Any others, and a restless part of a site, are drawn
    /// anew each time and so must fall further.
    pub fn is_fall(&self, then: u64, now: u64, is_restless: bool) -> bool {
        let lost = Share::new(then.saturating_sub(now), then);
        if self.has_lasting_items && !is_restless {
            lost.part >= SMALL_PART || lost.is_past_a_bad_day()
        } else {
            is_lower_rate(then, now)
        }
    }

    pub fn is_restless(&self, count: impl Fn(&Summary) -> Option<u64>) -> bool {
        let counts: Vec<_> = self.since_accepted().iter().filter_map(|run| count(run)).collect();
        counts.windows(2).any(|pair| {
            (pair[0].abs_diff(pair[1]) as f64).powi(2) > RESTLESS * (pair[0] + pair[1]) as f64
        })
    }

    /// Whether sound runs have twice fallen about as far, as a site's do on each weekend.
    pub fn has_dipped_to(&self, now: u64, count: impl Fn(&Summary) -> Option<u64>) -> bool {
        let counts: Vec<_> = self.runs.iter().filter_map(|run| count(run)).collect();
        let is_dip = |pair: &&[u64]| 3 * pair[0] < 2 * pair[1] && 2 * pair[0] <= 3 * now;
        let returns = counts.windows(2).filter(|pair| 3 * pair[1] < 2 * pair[0]).count();
        returns >= 2 && counts.windows(2).filter(is_dip).count() >= 2
    }

    /// Whether a rule or a kind of item may have no pages or items today, and the run be sound.
    pub fn comes_and_goes(&self, count: impl Fn(&Summary) -> Option<u64>) -> bool {
        let counts: Vec<_> = self.runs.iter().filter_map(|run| count(run)).collect();
        let is_small = counts.iter().all(|&count| count < SMALL_PART);
        let has_wavered = counts.windows(2).any(|pair| pair[0] != pair[1]);
        counts.contains(&0) || is_small && (counts.len() < SETTLED_AFTER || has_wavered)
    }
}

/// Whether a field that told the earlier items apart had most of this run's values then.
fn has_items_of(run: &Summary, earlier: &Summary) -> bool {
    let kinds = run.fields.iter().filter_map(|kind| Some((kind, earlier.kind(&kind.item)?)));
    let mut columns = kinds.flat_map(|(now, then)| {
        let varied = then.columns().filter(|(_, filled, values)| values.is_varied(*filled));
        varied.filter_map(|(name, _, then)| {
            let (.., now) = now.columns().find(|column| column.0 == name)?;
            Some(now.sketch.kept_in(&then.sketch))
        })
    });
    columns.any(|(kept, known)| 2 * kept > known)
}
