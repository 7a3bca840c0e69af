//! How a crawl is told to stop, and why it did.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tokio::sync::watch;

/// Why a crawl stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// It has not stopped yet.
    #[default]
    Running,
    /// Nothing was left to fetch.
    Finished,
    /// It reached `max_pages`, `max_items` or `max_time`.
    Limit,
    /// By a signal, or by dropping its stream.
    Interrupted,
    /// The reader of standard output went away.
    OutputClosed,
    /// By an error that it could not go on after.
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    #[default]
    Running,
    /// No request starts, and those in flight finish.
    Draining,
    /// Those in flight are dropped too.
    Aborting,
}

/// Its clones are counted. Those of a `Control` share one.
type Token = Arc<()>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Control {
    state: watch::Sender<(Stage, Ending)>,
    /// The crawl holds a clone while its feeds are open.
    writers: Arc<Token>,
    /// Each visit holds a clone until the runtime has dropped it.
    visits: Arc<Token>,
}

impl Control {
    pub fn stop(&self, stage: Stage, ending: Ending) {
        self.state.send_modify(|state| {
            state.0 = stage.max(state.0);
            if state.1 != Ending::Interrupted {
                state.1 = ending;
            }
        });
    }

    /// Records why the crawl has ended, unless it was told to stop.
    pub fn conclude(&self, ending: Ending) {
        if self.ending() == Ending::Running {
            self.stop(Stage::Running, ending);
        }
    }

    pub fn ending(&self) -> Ending {
        self.state.borrow().1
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
        self.state.borrow().0
    }

    pub fn is_stopping(&self) -> bool {
        self.stage() >= Stage::Draining
    }

    pub async fn stopping(&self) {
        self.reaches(Stage::Draining).await;
    }

    pub async fn reaches(&self, stage: Stage) {
        // The sender is in `self`, so the channel cannot close.
        let _ = self.state.subscribe().wait_for(|state| state.0 >= stage).await;
    }

    /// `None` if the crawl is stopping before `wait` is over.
    pub async fn unless_stopping<T>(&self, wait: impl Future<Output = T>) -> Option<T> {
        if self.is_stopping() {
            return None;
        }
        tokio::select! {
            biased;
            value = wait => Some(value),
            () = self.stopping() => None,
        }
    }
}

fn is_let_go(token: &Token, limit: Duration) -> bool {
    let started = Instant::now();
    while Arc::strong_count(token) > 1 && started.elapsed() < limit {
        std::thread::sleep(Duration::from_millis(1));
    }
    Arc::strong_count(token) == 1
}
