//! What a running crawl shares with whoever started it.

use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use crate::sync::lock;
use crate::{Ending, Summary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Running,
    /// No request starts, and those in flight finish.
    Draining,
    /// Those in flight are dropped too.
    Aborting,
}

#[derive(Clone)]
pub(crate) struct Control {
    stage: watch::Sender<Stage>,
    pub summary: Arc<Mutex<Summary>>,
}

impl Control {
    pub fn new() -> Self {
        Self { stage: watch::Sender::new(Stage::Running), summary: Arc::default() }
    }

    pub fn stop(&self, stage: Stage, ending: Ending) {
        let mut summary = lock(&self.summary);
        if summary.ending != Ending::Interrupted {
            summary.ending = ending;
        }
        self.stage.send_modify(|current| *current = stage.max(*current));
    }

    pub fn stage(&self) -> Stage {
        *self.stage.borrow()
    }

    pub fn is_stopping(&self) -> bool {
        self.stage() >= Stage::Draining
    }

    pub async fn stopping(&self) {
        self.reaches(Stage::Draining).await;
    }

    pub async fn reaches(&self, stage: Stage) {
        // The sender is in `self`, so the channel cannot close.
        let _ = self.stage.subscribe().wait_for(|&current| current >= stage).await;
    }
}
