//! The pages that redirects lead to, and which of them a callback has taken for a block or a
//! guest's page.
//!
//! A site may send every request to one robot check. Only the first to arrive runs a callback, and
//! the others would be lost as its duplicates. So they wait for what that callback says.

use std::sync::Mutex;

use foldhash::HashMap;
use tokio::sync::watch;

use crate::crawl::base::{Failure, lock};
use crate::extract::Fingerprint;

#[derive(Default)]
pub(super) struct BlockPages(Mutex<HashMap<Fingerprint, watch::Sender<Target>>>);

#[derive(Default)]
struct Target {
    /// How many visits have arrived, and are not yet over.
    visits: usize,
    block: Option<Failure>,
}

/// A visit that a redirect has brought to a page.
pub(super) struct Arrival<'a> {
    pages: &'a BlockPages,
    key: Fingerprint,
    target: watch::Sender<Target>,
}

impl BlockPages {
    pub fn arrive(&self, key: Fingerprint) -> Arrival<'_> {
        let mut targets = lock(&self.0);
        let target = targets.entry(key).or_default().clone();
        target.send_modify(|target| target.visits += 1);
        Arrival { pages: self, key, target }
    }

    /// The block that this page was, once no visit is at it.
    pub async fn block_at(&self, key: Fingerprint) -> Option<Failure> {
        let mut target = lock(&self.0).get(&key)?.subscribe();
        target.wait_for(|target| target.visits == 0).await.ok()?.block.clone()
    }
}

impl Arrival<'_> {
    pub fn conclude(self, block: Option<Failure>) {
        self.target.send_modify(|target| target.block = block);
    }
}

impl Drop for Arrival<'_> {
    fn drop(&mut self) {
        let mut targets = lock(&self.pages.0);
        self.target.send_modify(|target| {
            target.visits -= 1;
            if target.visits == 0 && target.block.is_none() {
                targets.remove(&self.key);
            }
        });
    }
}
