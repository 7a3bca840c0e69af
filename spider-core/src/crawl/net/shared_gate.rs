//! Politeness towards one host over all workers of a job. The job's store keeps the count.

use std::sync::Arc;
use std::time::Duration;

use super::error::FetchError;
use crate::crawl::base::{CrawlResult, SharedHosts, Slot, off_thread};

#[derive(Clone)]
pub(super) struct SharedGate {
    pub hosts: Arc<dyn SharedHosts>,
    pub host: Arc<str>,
    pub concurrency: usize,
}

/// One of a host's slots, which is given back even if its request is dropped.
pub(super) struct Turn {
    held: Option<(SharedGate, Slot)>,
    /// How long the host is to rest afterwards.
    pub pause: Duration,
}

impl SharedGate {
    /// A turn, or how long to wait before asking again.
    pub async fn try_enter(&self, delay: Duration) -> Result<Result<Turn, Duration>, FetchError> {
        let gate = self.clone();
        ask(move || {
            let slot = gate.hosts.enter(&gate.host, gate.concurrency, delay)?;
            Ok(slot.map(|slot| Turn { held: Some((gate, slot)), pause: Duration::ZERO }))
        })
        .await
    }
}

impl Turn {
    pub async fn end(mut self) -> Result<(), FetchError> {
        ask(self.leave()).await
    }

    fn leave(&mut self) -> impl FnOnce() -> CrawlResult + use<> {
        let (held, pause) = (self.held.take(), self.pause);
        move || held.map_or(Ok(()), |(gate, slot)| gate.hosts.leave(&gate.host, slot, pause))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // Without a runtime the crawl is over, and its slots end with its lease.
        if let (Some(_), Ok(runtime)) = (&self.held, tokio::runtime::Handle::try_current()) {
            runtime.spawn_blocking(self.leave());
        }
    }
}

async fn ask<T: Send + 'static>(
    call: impl FnOnce() -> CrawlResult<T> + Send + 'static,
) -> Result<T, FetchError> {
    off_thread(call)
        .await
        .ok_or(FetchError::Stopping)?
        .map_err(|error| FetchError::Fatal(error.to_string()))
}
