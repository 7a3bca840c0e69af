//! Which of the `--sessions` are retired, after a block.

use std::sync::Mutex;

use jiff::Timestamp;

use crate::crawl::base::lock;

/// A retired session comes back after this many seconds, or a long crawl would use up all of them.
const RETIREMENT: i64 = 15 * 60;

/// For each session, the Unix time until which it is retired.
pub(crate) struct Roster(Mutex<Vec<i64>>);

impl Roster {
    pub(super) fn new(count: usize) -> Self {
        Self(Mutex::new(vec![0; count]))
    }

    /// The session at `index`, or the next one that is not retired.
    pub fn pick(&self, index: usize) -> usize {
        let ends = lock(&self.0);
        let index = index % ends.len();
        let now = Timestamp::now().as_second();
        (index..ends.len()).chain(0..index).find(|&other| ends[other] <= now).unwrap_or(index)
    }

    /// `None` if no other session is left, and otherwise whether it was in use until now.
    pub(super) fn retire(&self, index: usize) -> Option<bool> {
        let mut ends = lock(&self.0);
        let now = Timestamp::now().as_second();
        (0..ends.len()).find(|&other| other != index && ends[other] <= now)?;
        Some(std::mem::replace(&mut ends[index], now + RETIREMENT) <= now)
    }

    pub(super) fn retired_until(&self, index: usize) -> Option<i64> {
        Some(lock(&self.0)[index]).filter(|&end| end > Timestamp::now().as_second())
    }

    pub(super) fn restore(&self, index: usize, until: i64) {
        let end = &mut lock(&self.0)[index];
        *end = until.max(*end);
    }
}
