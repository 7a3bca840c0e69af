//! A crawl's counts over time, in bounded memory.

use std::collections::VecDeque;

use crate::crawl::summary::Summary;

const MOST_POINTS: usize = 240;
/// The current rate is taken over this many samples.
const RECENT: usize = 20;

#[derive(Clone, Copy, Default)]
pub(super) struct Point {
    pub seconds: f64,
    pub pages: u64,
    pub items: u64,
    pub queued: u64,
    pub failed: u64,
    requests: u64,
    latency_seconds: f64,
}

impl Point {
    pub fn of(summary: &Summary, seconds: f64) -> Self {
        let Summary { pages, items, queued, requests, latency_seconds, .. } = *summary;
        Self { seconds, pages, items, queued, failed: summary.failed(), requests, latency_seconds }
    }

    /// Pages a second.
    pub fn rate_since(self, earlier: Self) -> f64 {
        (self.pages - earlier.pages) as f64 / (self.seconds - earlier.seconds).max(0.001)
    }

    /// In milliseconds. `None` if no request ended in that time.
    pub fn latency_since(self, earlier: Self) -> Option<f64> {
        let requests = self.requests - earlier.requests;
        (requests > 0)
            .then(|| (self.latency_seconds - earlier.latency_seconds) * 1e3 / requests as f64)
    }
}

pub(super) struct Timeline {
    kept: Vec<Point>,
    /// The least time between kept points, which doubles whenever there are too many.
    spacing: f64,
    recent: VecDeque<Point>,
}

impl Timeline {
    pub fn new() -> Self {
        Self { kept: vec![Point::default()], spacing: 0.2, recent: [Point::default()].into() }
    }

    /// Gives the current rate.
    pub fn add(&mut self, now: Point) -> f64 {
        if self.kept.last().is_none_or(|last| now.seconds - last.seconds >= self.spacing) {
            self.kept.push(now);
        }
        if self.kept.len() > MOST_POINTS {
            self.kept = self.kept.iter().copied().step_by(2).collect();
            self.spacing *= 2.0;
        }
        self.recent.push_back(now);
        self.recent.drain(..self.recent.len().saturating_sub(RECENT));
        now.rate_since(self.recent[0])
    }

    /// From the start to the latest sample.
    pub fn points(&self) -> Vec<Point> {
        let mut points = self.kept.clone();
        let latest = self.recent.back().copied().unwrap_or_default();
        // A short last interval would show as a spike.
        points.pop_if(|last| last.seconds > 0.0 && latest.seconds - last.seconds < self.spacing);
        points.push(latest);
        points
    }
}
