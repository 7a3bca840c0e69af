//! What a store that several workers share offers the network.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;

use super::failure::CrawlResult;

/// Each host's limits, kept for all workers of a job.
pub(crate) trait SharedHosts: Send + Sync {
    /// A slot, or how long to wait before asking again. The next slot comes `delay` later.
    fn enter(
        &self,
        host: Arc<str>,
        concurrency: usize,
        delay: Duration,
    ) -> oneshot::Receiver<Admission>;
}

pub(crate) type Admission = CrawlResult<Result<Slot, Duration>>;

/// The right to make one request to a host. Dropping it gives it back.
pub(crate) struct Slot {
    /// How long every worker is to keep from the host afterwards.
    pub pause: Duration,
    pub give_back: Box<dyn Fn(Duration) + Send + Sync>,
}

impl Drop for Slot {
    fn drop(&mut self) {
        (self.give_back)(self.pause);
    }
}
