//! The threads on which pages are parsed and callbacks run.
//!
//! They are not the runtime's, so a callback that blocks holds up no I/O, timer or signal. One that
//! never returns cannot be stopped, so its thread is left to it and another takes its place.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use async_task::Runnable;
use futures_util::future::BoxFuture;
use tokio::runtime::Handle;
use tokio::time::Instant;

use super::control::Control;
use super::sync::lock;

const CHECK_EVERY: Duration = Duration::from_millis(250);
/// A thread with nothing to do ends after this long.
const LINGER: Duration = Duration::from_secs(2);
/// How long a callback may still take once the crawl is stopping.
pub(crate) const GRACE: Duration = Duration::from_secs(5);
/// The most threads beyond the cores. Each blocked callback keeps one.
const MAX_THREADS: usize = 256;

#[derive(Clone)]
pub(crate) struct Workers(Arc<Pool>);

struct Pool {
    state: Mutex<State>,
    has_work: Condvar,
    cores: usize,
    runtime: Handle,
}

struct State {
    queue: VecDeque<Runnable>,
    threads: usize,
    idle: usize,
    /// How many jobs have been taken, and how many had been at the latest check.
    taken: [u64; 2],
    checked: Instant,
}

/// Why work came to no end.
pub(crate) enum Stuck {
    /// This step has taken too long.
    In(&'static str),
    /// Every thread is blocked, and there can be no more.
    NoThread,
}

/// The number and the name of the step that some work is at. Number 0 has yet to start.
type Progress = Arc<Mutex<(u64, &'static str)>>;

thread_local! {
    static PROGRESS: RefCell<Option<Progress>> = const { RefCell::new(None) };
}

/// Names what the current work does next. Each step has the whole time limit.
pub(crate) fn begin_step(name: &'static str) {
    PROGRESS.with_borrow(|progress| {
        if let Some(progress) = progress {
            let mut step = lock(progress);
            *step = (step.0 + 1, name);
        }
    });
}

impl Workers {
    pub fn new() -> Self {
        let checked = Instant::now();
        let state = State { queue: VecDeque::new(), threads: 0, idle: 0, taken: [0; 2], checked };
        Self(Arc::new(Pool {
            state: Mutex::new(state),
            has_work: Condvar::new(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            runtime: Handle::current(),
        }))
    }

    /// Runs `work`, unless one of its steps takes longer than `limit`. A panic is passed on.
    pub async fn run<T: Send + 'static>(
        &self,
        mut work: BoxFuture<'static, T>,
        limit: Duration,
        control: &Control,
    ) -> Result<T, Stuck> {
        let progress = Progress::default();
        let own = Arc::clone(&progress);
        let watched = std::future::poll_fn(move |context| {
            PROGRESS.set(Some(Arc::clone(&own)));
            if lock(&own).0 == 0 {
                begin_step("reading the page");
            }
            work.as_mut().poll(context)
        });
        let pool = Arc::clone(&self.0);
        let (job, mut task) = async_task::Builder::new()
            .propagate_panic(true)
            .spawn(|()| watched, move |job| pool.push(job));
        job.schedule();

        let mut step = 0;
        let mut since = Instant::now();
        let mut stopping_since = None;
        loop {
            if let Ok(output) = tokio::time::timeout(CHECK_EVERY, &mut task).await {
                return Ok(output);
            }
            let has_threads = self.0.grow_if_stalled();
            let (current, name) = *lock(&progress);
            if current != step || current == 0 && has_threads {
                step = current;
                since = Instant::now();
            }
            if control.is_stopping() {
                stopping_since.get_or_insert_with(Instant::now);
            }
            let is_past_grace = stopping_since.is_some_and(|then| then.elapsed() >= GRACE);
            if since.elapsed() >= limit || is_past_grace {
                return Err(if current == 0 { Stuck::NoThread } else { Stuck::In(name) });
            }
        }
    }
}

impl Pool {
    fn push(self: &Arc<Self>, job: Runnable) {
        let mut state = lock(&self.state);
        state.queue.push_back(job);
        if state.idle < state.queue.len() && state.threads < self.cores {
            self.add_thread(&mut state);
        } else if state.idle > 0 {
            drop(state);
            self.has_work.notify_one();
        }
    }

    /// Adds a thread if jobs are waiting and none has been taken lately. `false` if it cannot.
    fn grow_if_stalled(self: &Arc<Self>) -> bool {
        let mut state = lock(&self.state);
        if state.checked.elapsed() >= CHECK_EVERY {
            let [now, before] = state.taken;
            state.taken = [now; 2];
            state.checked = Instant::now();
            if now == before && state.idle == 0 && !state.queue.is_empty() {
                let has_grown =
                    state.threads < self.cores + MAX_THREADS && self.add_thread(&mut state);
                // The job that the new thread takes does not show that the others are moving.
                state.taken[1] += u64::from(has_grown);
                return has_grown;
            }
        }
        state.threads < self.cores + MAX_THREADS
    }

    fn add_thread(self: &Arc<Self>, state: &mut State) -> bool {
        let pool = Arc::clone(self);
        let thread = std::thread::Builder::new().name("callbacks".into());
        let has_started = thread.spawn(move || pool.work()).is_ok();
        state.threads += usize::from(has_started);
        has_started
    }

    fn work(&self) {
        let _runtime = self.runtime.enter();
        let mut state = lock(&self.state);
        loop {
            if let Some(job) = state.queue.pop_front() {
                state.taken[0] += 1;
                drop(state);
                job.run();
                state = lock(&self.state);
                continue;
            }
            state.idle += 1;
            let woken = self.has_work.wait_timeout(state, LINGER);
            let (woken, wait) = woken.unwrap_or_else(PoisonError::into_inner);
            state = woken;
            state.idle -= 1;
            if wait.timed_out() && state.queue.is_empty() {
                state.threads -= 1;
                return;
            }
        }
    }
}
