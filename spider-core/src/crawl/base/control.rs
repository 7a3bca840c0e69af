//! What a running crawl shares with whoever started it.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::sync::lock;
use crate::crawl::summary::{Ending, Summary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Running,
    /// No request starts, and those in flight finish.
    Draining,
    /// Those in flight are dropped too.
    Aborting,
}

/// Its clones are counted. Those of a `Control` share one.
type Token = Arc<()>;

#[derive(Clone)]
pub(crate) struct Control {
    stage: watch::Sender<Stage>,
    pub summary: Arc<Mutex<Summary>>,
    /// The crawl holds a clone while its feeds are open.
    writers: Arc<Token>,
    /// Each visit holds a clone until the runtime has dropped it.
    visits: Arc<Token>,
}

impl Control {
    pub fn new() -> Self {
        Self {
            stage: watch::Sender::new(Stage::Running),
            summary: Arc::default(),
            writers: Arc::default(),
            visits: Arc::default(),
        }
    }

    pub fn stop(&self, stage: Stage, ending: Ending) {
        let mut summary = lock(&self.summary);
        if summary.ending != Ending::Interrupted {
            summary.ending = ending;
        }
        self.stage.send_modify(|current| *current = stage.max(*current));
    }

    /// Records why the crawl has ended, unless it was told to stop.
    pub fn conclude(&self, ending: Ending) {
        let mut summary = lock(&self.summary);
        if summary.ending == Ending::Running {
            summary.ending = ending;
        }
    }

    pub fn begin_writing(&self) -> Arc<()> {
        Arc::clone(&self.writers)
    }

    pub fn begin_visit(&self) -> Arc<()> {
        Arc::clone(&self.visits)
    }

    /// Blocks until the feeds are closed, unless one of them is blocked.
    pub fn wait_for_feeds(&self) {
        is_let_go(&self.writers, Duration::from_secs(30));
    }

    /// Blocks for a moment, and says whether a visit still holds a thread of the runtime.
    pub fn has_stuck_visits(&self) -> bool {
        !is_let_go(&self.visits, Duration::from_secs(2))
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

fn is_let_go(token: &Token, limit: Duration) -> bool {
    let started = Instant::now();
    while Arc::strong_count(token) > 1 && started.elapsed() < limit {
        std::thread::sleep(Duration::from_millis(1));
    }
    Arc::strong_count(token) == 1
}
