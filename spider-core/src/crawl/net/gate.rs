//! Politeness towards one host: how many requests at once, and how soon after one another.

use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

use super::error::Fault;
use super::retry;
use super::shared_gate::{SharedGate, Turn};
use crate::crawl::base::lock;
use crate::crawl::settings::Settings;

const MAX_ADAPTED_DELAY: Duration = Duration::from_secs(60);

pub(super) struct Gate {
    /// The same limits, over all workers of a job.
    shared: Option<SharedGate>,
    slots: Semaphore,
    /// Held by the request that goes next, while it waits.
    turn: tokio::sync::Mutex<()>,
    pace: Mutex<Pace>,
}

struct Pace {
    last_start: Option<Instant>,
    paused_until: Instant,
    /// The longer of the setting and any Crawl-delay.
    delay: Duration,
    adapted_delay: Duration,
    /// How often in a row the host has said that it is overloaded.
    refusals: u32,
}

impl Pace {
    fn delay(&self) -> Duration {
        self.delay.max(self.adapted_delay)
    }
}

/// Leave to make one request.
pub(super) struct Pass<'a> {
    _slot: SemaphorePermit<'a>,
    _connection: SemaphorePermit<'a>,
    turn: Option<Turn>,
}

impl Pass<'_> {
    pub async fn give_back(self) -> Result<(), Fault> {
        match self.turn {
            Some(turn) => turn.end().await,
            None => Ok(()),
        }
    }
}

impl Gate {
    pub fn new(settings: &Settings, shared: Option<SharedGate>) -> Self {
        let pace = Pace {
            last_start: None,
            paused_until: Instant::now(),
            delay: settings.fetching.delay,
            adapted_delay: Duration::ZERO,
            refusals: 0,
        };
        Self {
            shared,
            slots: Semaphore::new(settings.fetching.concurrency),
            turn: Default::default(),
            pace: Mutex::new(pace),
        }
    }

    /// Waits for the host. One of the crawl's `connections` is taken last, so that a paused host
    /// holds none. A request that `may_leave` is turned away from a long pause.
    pub async fn enter<'a>(
        &'a self,
        connections: &'a Semaphore,
        may_leave: bool,
    ) -> Result<Pass<'a>, Fault> {
        let slot = self.slots.acquire().await.or(Err(Fault::Stopping))?;
        let _turn = self.turn.lock().await;
        loop {
            if may_leave && self.long_pause().is_some() {
                return Err(Fault::Paused);
            }
            if let Some(ready) = self.not_before() {
                tokio::time::sleep_until(ready).await;
            }
            let connection = connections.acquire().await.or(Err(Fault::Stopping))?;
            if self.not_before().is_some() {
                continue;
            }
            let delay = lock(&self.pace).delay();
            let turn = match &self.shared {
                Some(shared) => shared.try_enter(delay).await?.map(Some),
                None => Ok(None),
            };
            match turn {
                Ok(turn) => {
                    lock(&self.pace).last_start = Some(Instant::now());
                    return Ok(Pass { _slot: slot, _connection: connection, turn });
                }
                Err(wait) if retry::is_far(&(Instant::now() + wait)) && wait > delay => {
                    lock(&self.pace).paused_until = Instant::now() + wait;
                }
                Err(wait) => {
                    drop(connection);
                    tokio::time::sleep(wait).await;
                }
            }
        }
    }

    pub fn not_before(&self) -> Option<Instant> {
        let pace = lock(&self.pace);
        let after_delay = pace.last_start.map(|start| start + pace.delay());
        after_delay.max(Some(pace.paused_until)).filter(|&ready| ready > Instant::now())
    }

    /// The end of the pause that the host has asked for, if that is far off.
    pub fn long_pause(&self) -> Option<Instant> {
        Some(lock(&self.pace).paused_until).filter(retry::is_far)
    }

    pub fn raise_delay(&self, delay: Duration) {
        let mut pace = lock(&self.pace);
        pace.delay = pace.delay.max(delay);
    }

    /// Pauses for as long as the host asked, or else twice as long as the last time.
    pub fn pause(&self, asked: Option<Duration>, pass: &mut Pass) -> Duration {
        let (mut pace, now) = (lock(&self.pace), Instant::now());
        // Requests that were in flight together are one refusal.
        pace.refusals += u32::from(pace.paused_until <= now);
        let pause =
            asked.unwrap_or(Duration::from_secs(1 << pace.refusals.saturating_sub(1).min(6)));
        pace.paused_until = pace.paused_until.max(now + pause);
        pass.turn.iter_mut().for_each(|turn| turn.pause = pause);
        pause
    }

    pub fn note_success(&self) {
        lock(&self.pace).refusals = 0;
    }

    /// Moves the delay towards the host's latency, so that about one request is in flight. A fault
    /// doubles it.
    pub fn adapt(&self, latency: Duration, is_fault: bool) {
        let mut pace = lock(&self.pace);
        let current = pace.delay();
        pace.adapted_delay = MAX_ADAPTED_DELAY.min(match is_fault {
            true => (current * 2).max(latency).max(Duration::from_millis(250)),
            false => latency.max((current + latency) / 2),
        });
    }
}
