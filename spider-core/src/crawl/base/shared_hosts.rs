//! What a store that several workers share offers the network.

use std::time::Duration;

use super::failure::CrawlResult;

/// The right to make one request to a host.
pub(crate) struct Slot(#[cfg(feature = "redis")] pub u64);

/// Each host's limits, kept for all workers of a job. Its calls block.
pub(crate) trait SharedHosts: Send + Sync {
    /// A slot, or how long to wait before asking again. The next slot comes `delay` later.
    fn enter(
        &self,
        host: &str,
        concurrency: usize,
        delay: Duration,
    ) -> CrawlResult<Result<Slot, Duration>>;

    /// Gives the slot back, and keeps every worker from the host for `pause`.
    fn leave(&self, host: &str, slot: Slot, pause: Duration) -> CrawlResult;
}
