//! What a running crawl shares with whoever started it.

use std::sync::{Arc, Mutex, MutexGuard};

use super::counts::Summary;
use crate::crawl::base::{Control, lock};

#[derive(Clone, Debug, Default)]
pub(crate) struct Status {
    pub control: Control,
    summary: Arc<Mutex<Summary>>,
}

impl Status {
    pub fn summary(&self) -> MutexGuard<'_, Summary> {
        let mut summary = lock(&self.summary);
        summary.ending = self.control.ending();
        summary
    }
}
