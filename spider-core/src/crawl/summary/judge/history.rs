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

/// The latest first. There is at least one.
pub(super) struct History<'a>(Vec<&'a Summary>);

impl<'a> History<'a> {
    pub fn of(past: &'a [Summary]) -> Option<Self> {
        let sound = past.iter().rev().filter(|run| run.verdict == Verdict::Sound);
        Some(Self(sound.take(WINDOW).collect())).filter(|runs| !runs.0.is_empty())
    }

    pub fn last(&self) -> &'a Summary {
        self.0[0]
    }

    pub fn all(&self) -> &[&'a Summary] {
        &self.0
    }

    /// The runs back to the one that set what is normal.
    pub fn since_accepted(&self) -> &[&'a Summary] {
        let accepted = self.0.iter().position(|run| run.accepted);
        &self.0[..accepted.map_or(self.0.len(), |at| at + 1)]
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
    /// A steady count, such as a shop's products, falls only when some are lost. A restless one, such
    /// as a day's news, is drawn anew each time and so must fall further.
    pub fn is_fall(&self, then: u64, now: u64, count: impl Fn(&Summary) -> Option<u64>) -> bool {
        let counts: Vec<_> = self.since_accepted().iter().filter_map(|run| count(run)).collect();
        let is_restless = counts.windows(2).any(|pair| {
            (pair[0].abs_diff(pair[1]) as f64).powi(2) > RESTLESS * (pair[0] + pair[1]) as f64
        });
        Share::new(then.saturating_sub(now), then).is_past_a_bad_day()
            && (!is_restless || is_lower_rate(then, now))
    }

    /// Whether a rule or a kind of item may have no pages or items today, and the run be sound.
    pub fn comes_and_goes(&self, count: impl Fn(&Summary) -> Option<u64>) -> bool {
        let counts: Vec<_> = self.0.iter().filter_map(|run| count(run)).collect();
        let is_small = counts.iter().all(|&count| count < SMALL_PART);
        let has_wavered = counts.windows(2).any(|pair| pair[0] != pair[1]);
        counts.contains(&0) || is_small && (counts.len() < SETTLED_AFTER || has_wavered)
    }
}
