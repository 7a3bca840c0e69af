//! Politeness towards one host: how many requests at once, and how soon after one another.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

use super::error::FetchError;
use super::retry;
use crate::crawl::base::{SharedHosts, Slot, lock};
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
pub(super) struct Permit<'a> {
    /// It is dropped first, so that the store hears of it before the next request asks.
    shared: Option<Slot>,
    _slot: SemaphorePermit<'a>,
    _connection: SemaphorePermit<'a>,
}

/// Politeness towards one host over all workers of a job. The job's store keeps the count.
pub(super) struct SharedGate {
    pub hosts: Arc<dyn SharedHosts>,
    pub host: Arc<str>,
    pub concurrency: usize,
}

impl SharedGate {
    /// A slot, or how long to wait before asking again.
    async fn try_enter(&self, delay: Duration) -> Result<Result<Slot, Duration>, FetchError> {
        let admission = self.hosts.enter(Arc::clone(&self.host), self.concurrency, delay).await;
        admission
            .or(Err(FetchError::Stopping))?
            .map_err(|error| FetchError::Fatal(error.to_string()))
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
        let slots = Semaphore::new(settings.fetching.concurrency);
        Self { shared, slots, turn: Default::default(), pace: Mutex::new(pace) }
    }

    /// Waits for the host. One of the crawl's `connections` is taken last, so that a paused host
    /// holds none. A request that `may_leave` is turned away from a long pause.
    pub async fn enter<'a>(
        &'a self,
        connections: &'a Semaphore,
        may_leave: bool,
    ) -> Result<Permit<'a>, FetchError> {
        let slot = self.slots.acquire().await.or(Err(FetchError::Stopping))?;
        let mut turn = None;
        loop {
            if turn.is_none() {
                turn = Some(self.turn.lock().await);
            }
            if may_leave && self.long_pause().is_some() {
                return Err(FetchError::Paused);
            }
            if let Some(ready) = self.not_before() {
                tokio::time::sleep_until(ready).await;
            }
            let connection = connections.acquire().await.or(Err(FetchError::Stopping))?;
            if self.not_before().is_some() {
                continue;
            }
            let delay = lock(&self.pace).delay();
            // Without a delay there is no order to keep, so requests ask the store together.
            turn.take_if(|_| delay.is_zero());
            let admission = match &self.shared {
                Some(shared) => shared.try_enter(delay).await?.map(Some),
                None => Ok(None),
            };
            match admission {
                Ok(shared) => {
                    lock(&self.pace).last_start = Some(Instant::now());
                    return Ok(Permit { _slot: slot, _connection: connection, shared });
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
    pub fn pause(&self, asked: Option<Duration>, permit: &mut Permit) -> Duration {
        let mut pace = lock(&self.pace);
        let now = Instant::now();
        // Requests that were in flight together are one refusal.
        pace.refusals += u32::from(pace.paused_until <= now);
        let pause =
            asked.unwrap_or(Duration::from_secs(1 << pace.refusals.saturating_sub(1).min(6)));
        pace.paused_until = pace.paused_until.max(now + pause);
        permit.shared.iter_mut().for_each(|slot| slot.pause = pause);
        pause
    }

    /// Pauses for a response whose permit has been given back.
    pub async fn pause_until(&self, until: Instant) {
        {
            let mut pace = lock(&self.pace);
            if until <= pace.paused_until {
                return;
            }
            pace.paused_until = until;
        }
        // The other workers hear of a pause when a slot is given back, so one is taken for that.
        let Some(SharedGate { hosts, host, .. }) = &self.shared else { return };
        loop {
            match hosts.enter(Arc::clone(host), Semaphore::MAX_PERMITS, Duration::ZERO).await {
                Ok(Ok(Ok(mut slot))) => {
                    slot.pause = until.saturating_duration_since(Instant::now());
                    return;
                }
                Ok(Ok(Err(wait))) if Instant::now() + wait < until => {
                    tokio::time::sleep(wait).await
                }
                _ => return,
            }
        }
    }

    pub fn note_success(&self) {
        lock(&self.pace).refusals = 0;
    }

    /// Moves the delay towards the host's latency, so that about one request is in flight. An error
    /// doubles it.
    pub fn adapt(&self, latency: Duration, has_failed: bool) {
        let mut pace = lock(&self.pace);
        let current = pace.delay();
        let doubled = (current * 2).max(latency).max(Duration::from_millis(250));
        let delay = if has_failed { doubled } else { latency.max((current + latency) / 2) };
        pace.adapted_delay = delay.min(MAX_ADAPTED_DELAY);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn gate(delay: Duration) -> Gate {
        Gate::new(&Settings::new("test").delay(delay).concurrency(2), None)
    }

    /// When each of the requests starts, in seconds, if each takes `seconds`.
    async fn starts(gate: &Gate, requests: usize, seconds: u32) -> Vec<u64> {
        let (connections, begun) = (Semaphore::new(9), Instant::now());
        let request = |_| async {
            let _permit = gate.enter(&connections, false).await.unwrap();
            let start = begun.elapsed().as_secs();
            tokio::time::sleep(seconds * SECOND).await;
            start
        };
        futures_util::future::join_all((0..requests).map(request)).await
    }

    #[tokio::test(start_paused = true)]
    async fn the_delay_and_the_concurrency_both_hold() {
        assert_eq!(starts(&gate(Duration::ZERO), 5, 10).await, [0, 0, 10, 10, 20]);
        assert_eq!(starts(&gate(3 * SECOND), 4, 1).await, [0, 3, 6, 9]);
        assert_eq!(starts(&gate(3 * SECOND), 4, 10).await, [0, 3, 10, 13]);
    }

    #[tokio::test(start_paused = true)]
    async fn pauses_double_until_a_success_and_a_long_one_turns_requests_away() {
        let (gate, connections) = (gate(Duration::ZERO), Semaphore::new(1));
        let refuse = async |asked| {
            let mut permit = gate.enter(&connections, false).await.unwrap();
            gate.pause(asked, &mut permit).as_secs()
        };
        assert_eq!([refuse(None).await, refuse(None).await, refuse(None).await], [1, 2, 4]);
        gate.note_success();
        assert_eq!([refuse(None).await, refuse(Some(90 * SECOND)).await], [1, 90]);
        assert!(matches!(gate.enter(&connections, true).await, Err(FetchError::Paused)));
        assert_eq!(starts(&gate, 1, 0).await, [90]);
    }

    #[tokio::test(start_paused = true)]
    async fn an_adapted_delay_follows_the_latency_and_doubles_on_failure() {
        let gate = gate(SECOND);
        gate.adapt(4 * SECOND, false);
        gate.adapt(SECOND, true);
        assert_eq!(starts(&gate, 2, 0).await, [0, 8]);
    }
}
