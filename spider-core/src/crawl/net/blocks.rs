//! Keeps from a host that blocks the crawl, and gives it up if that does not end.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;

use crate::crawl::base::lock;

/// The default number of pauses in a row. They add up to about two minutes.
pub(super) const PAUSES: u32 = 6;
/// A host that has had this many sessions retired in a row is paused for each further one.
pub(super) const RETIRED_WITHOUT_PAUSE: u32 = 2;
/// Until a page gets through again, requests go at least this far apart.
pub(super) const PROBE_INTERVAL: Duration = Duration::from_secs(1);

/// Who has looked at a response. `fetch` cannot tell the end of a block that only a callback sees.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Judge {
    Fetch,
    Callback,
}

#[derive(Default)]
pub(super) struct Blocks {
    block: Mutex<Option<Block>>,
    /// How many sessions it has retired since a page got through, and who judged the latest.
    retired: Mutex<Option<(u32, Judge)>>,
}

struct Block {
    judge: Judge,
    /// How many pauses it has caused.
    pauses: u32,
    paused_until: Instant,
    next_probe: Instant,
    is_given_up: bool,
}

/// What comes of a block.
#[derive(Debug, PartialEq)]
pub(super) enum Outcome {
    Paused(Instant),
    /// `is_news` the first time.
    GivenUp {
        is_news: bool,
    },
}

/// 2 s, and twice as long each time, up to 64 s.
pub(super) fn pause(earlier: u32) -> Duration {
    Duration::from_secs(2 << earlier.min(5))
}

impl Blocks {
    pub fn note_block(&self, judge: Judge, most_pauses: u32) -> Outcome {
        let now = Instant::now();
        let mut block = lock(&self.block);
        let block = block.get_or_insert(Block {
            judge,
            pauses: 0,
            paused_until: now,
            next_probe: now,
            is_given_up: false,
        });
        // Requests that were in flight together are one block.
        if now < block.paused_until {
            return Outcome::Paused(block.paused_until);
        }
        block.next_probe = now + pause(block.pauses);
        if block.pauses >= most_pauses {
            return Outcome::GivenUp { is_news: !std::mem::replace(&mut block.is_given_up, true) };
        }
        block.pauses += 1;
        block.paused_until = block.next_probe;
        Outcome::Paused(block.paused_until)
    }

    /// A page that gets through during a pause was asked for before the block, and proves nothing.
    pub fn note_pass(&self, judge: Judge) {
        lock(&self.retired).take_if(|(_, blocker)| judge >= *blocker);
        lock(&self.block)
            .take_if(|block| judge >= block.judge && Instant::now() >= block.paused_until);
    }

    /// Notes a block that has retired a session, unless that `is_news` no longer. Says whether so
    /// many have gone in a row that the host is blocking the crawl, and not one session.
    pub fn note_retirement(&self, judge: Judge, is_news: bool) -> bool {
        let mut retired = lock(&self.retired);
        let count = retired.map_or(0, |(count, _)| count) + u32::from(is_news);
        *retired = Some((count, judge));
        count > RETIRED_WITHOUT_PAUSE
    }

    pub fn is_blocking(&self) -> bool {
        lock(&self.block).is_some()
    }

    /// `None` if a request may go. A redirect goes on with the probe that met it.
    pub fn holds_back(&self, is_redirected: bool) -> Option<Outcome> {
        let mut block = lock(&self.block);
        let block = block.as_mut()?;
        let now = Instant::now();
        let until = if is_redirected { block.paused_until } else { block.next_probe };
        if now < until && block.is_given_up {
            return Some(Outcome::GivenUp { is_news: false });
        } else if now < until {
            return Some(Outcome::Paused(until));
        }
        block.next_probe = block.next_probe.max(now + PROBE_INTERVAL);
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_host_is_given_up_after_two_minutes_and_a_page_that_passes_ends_that() {
        let blocks = Blocks::default();
        let start = Instant::now();
        let mut probes = Vec::new();
        while let Outcome::Paused(until) = blocks.note_block(Judge::Callback, PAUSES) {
            assert_eq!(blocks.note_block(Judge::Callback, PAUSES), Outcome::Paused(until));
            blocks.note_pass(Judge::Callback);
            assert_eq!(blocks.holds_back(true), Some(Outcome::Paused(until)));
            tokio::time::sleep_until(until).await;
            assert_eq!([blocks.holds_back(false), blocks.holds_back(true)], [None, None]);
            assert!(blocks.holds_back(false).is_some());
            probes.push(start.elapsed().as_secs());
        }
        assert_eq!(probes, [2, 6, 14, 30, 62, 126]);
        blocks.note_pass(Judge::Fetch);
        assert_eq!(blocks.holds_back(false), Some(Outcome::GivenUp { is_news: false }));
        tokio::time::sleep(pause(PAUSES)).await;
        assert_eq!(blocks.holds_back(false), None);
        blocks.note_pass(Judge::Callback);
        assert_eq!(blocks.holds_back(false), None);
    }
}
