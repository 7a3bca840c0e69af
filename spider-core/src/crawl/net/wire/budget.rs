//! One limit on the memory of all the bodies in flight.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Shared by all bodies, in KiB.
const SHARED: u32 = 64 << 10;
/// What each body may have without asking, so that large ones never hold up ordinary pages.
const FREE: usize = 256 << 10;

#[derive(Clone)]
pub(super) struct Budget {
    shared: Arc<Semaphore>,
    /// Lets one body grow to its own limit. Without it, bodies could all wait on one another.
    overdraft: Arc<Semaphore>,
}

/// The memory that one body may use. Dropping it gives that back.
pub(crate) struct Share {
    budget: Budget,
    kib: Option<OwnedSemaphorePermit>,
    overdraft: Option<OwnedSemaphorePermit>,
}

impl Budget {
    pub fn new() -> Self {
        let shared = Arc::new(Semaphore::new(SHARED as usize));
        Self { shared, overdraft: Arc::new(Semaphore::new(1)) }
    }

    pub fn share(&self) -> Share {
        Share { budget: self.clone(), kib: None, overdraft: None }
    }
}

impl Share {
    /// Waits until the body may hold `bytes`.
    pub async fn grow_to(&mut self, bytes: usize) {
        let held = self.kib.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
        let lacking = bytes.saturating_sub(FREE).div_ceil(1024).saturating_sub(held);
        if lacking == 0 || self.overdraft.is_some() {
            return;
        }
        let Budget { shared, overdraft, .. } = self.budget.clone();
        let lacking = u32::try_from(lacking).unwrap_or(u32::MAX).min(SHARED + 1);
        tokio::select! {
            biased;
            Ok(more) = shared.acquire_many_owned(lacking), if lacking <= SHARED => match &mut self.kib {
                Some(kib) => kib.merge(more),
                None => self.kib = Some(more),
            },
            permit = overdraft.acquire_owned() => self.overdraft = permit.ok(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    async fn can_grow(share: &mut Share, bytes: usize) -> bool {
        tokio::time::timeout(Duration::from_secs(60), share.grow_to(bytes)).await.is_ok()
    }

    #[tokio::test(start_paused = true)]
    async fn one_body_may_go_over_and_small_ones_never_wait() {
        let budget = Budget::new();
        let [mut first, mut over, mut waiting] = [(); 3].map(|()| budget.share());
        assert!(can_grow(&mut first, 60 << 20).await);
        assert!(can_grow(&mut over, 500 << 20).await);
        assert!(!can_grow(&mut waiting, 10 << 20).await);
        assert!(can_grow(&mut budget.share(), FREE).await);
        drop(first);
        assert!(can_grow(&mut waiting, 10 << 20).await);
    }
}
