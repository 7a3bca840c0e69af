//! Runs a crawl for a person: shows its progress, heeds signals, and sums it up.

use std::io::{self, Write};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, Stream, StreamExt};

use super::progress::Progress;
use super::records::{Records, SAMPLE_EVERY};
use crate::crawl::base::{CrawlError, CrawlResult, Ending, Stage};
use crate::crawl::engine::{Plan, start};
use crate::crawl::settings::{Settings, Target};
use crate::crawl::spider::Handler;
use crate::crawl::summary::{Status, Verdict};

const BROKEN: u8 = 3;
const INTERRUPTED: u8 = 130;

struct Watch {
    status: Status,
    progress: Progress,
    records: Records,
}

/// The first signal lets the requests in flight finish, and the second drops them.
pub(super) async fn crawl(
    spider: Arc<dyn Handler>,
    settings: Settings,
    status: Status,
    progress: Progress,
) -> CrawlResult<u8> {
    // Some systems allow only 256 by default. If this fails, the old limit may well do.
    let _ = rlimit::increase_nofile_limit(4096.max(3 * settings.connections() as u64));
    let records = Records::new(&settings, status.clone()).await?;
    progress.show(settings.output.feeds.iter().any(Target::is_stdout));

    // The spider's code may block every thread of its runtime, so signals have a runtime of their own.
    let cannot_listen = |error| CrawlError::failed(format!("cannot listen for signals: {error}"));
    let runtime = tokio::runtime::Handle::current();
    let (done, exit_status) = tokio::sync::oneshot::channel();
    let listen = move || {
        let own = tokio::runtime::Builder::new_current_thread().enable_all().build();
        own.map_err(cannot_listen)?.block_on(async {
            let signals = signals().map_err(cannot_listen)?;
            let plan =
                Plan { spider, settings, status: status.clone(), stream: None, transport: None };
            Watch { status, progress, records }.until_it_ends(start(plan, runtime), signals).await
        })
    };
    std::thread::Builder::new().spawn(move || _ = done.send(listen())).map_err(cannot_listen)?;
    exit_status.await.unwrap_or_else(|_| Err(CrawlError::failed("the crawl panicked")))
}

impl Watch {
    async fn until_it_ends(
        mut self,
        crawl: impl Future<Output = CrawlResult>,
        mut signals: impl Stream + Unpin,
    ) -> CrawlResult<u8> {
        let mut crawl = pin!(crawl);
        let mut has_signalled = false;
        let result = loop {
            tokio::select! {
                result = &mut crawl => break result,
                () = tokio::time::sleep(SAMPLE_EVERY) => self.progress.update(self.records.sample()),
                _ = signals.next() => {
                    if std::mem::replace(&mut has_signalled, true) {
                        self.status.control.stop(Stage::Aborting, Ending::Interrupted);
                        // Closing the feeds takes a moment, unless one is blocked.
                        let closed = tokio::time::timeout(Duration::from_secs(2), crawl).await;
                        exit(closed.map_or(Ok(INTERRUPTED), |result| self.conclude(result)));
                    }
                    self.status.control.stop(Stage::Draining, Ending::Interrupted);
                    tracing::info!("finishing the requests in flight; interrupt again to stop at once");
                }
            }
        };
        let status = self.conclude(result);
        if self.status.control.has_stuck_visits() {
            exit(status);
        }
        status
    }

    fn conclude(&mut self, result: CrawlResult) -> CrawlResult<u8> {
        self.progress.clear();
        let summary = self.status.summary().clone();
        if summary.has_run(&result) && summary.ending != Ending::OutputClosed {
            let text =
                if self.progress.is_quiet { summary.faults() } else { format!("{summary}\n") };
            let _ = io::stderr().write_all(text.as_bytes());
        }
        self.records.conclude(result)?;
        Ok(match (summary.verdict, summary.ending) {
            (Verdict::Broken, _) => BROKEN,
            (_, Ending::Interrupted) => INTERRUPTED,
            _ => 0,
        })
    }
}

/// The signals that ask a crawl to stop.
#[cfg(unix)]
fn signals() -> io::Result<impl Stream + Unpin> {
    use tokio::signal::unix::{SignalKind, signal};
    let listen = |kind| signal(kind).map(|mut own| stream::poll_fn(move |cx| own.poll_recv(cx)));
    Ok(stream::select(listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?))
}

#[cfg(windows)]
fn signals() -> io::Result<impl Stream + Unpin> {
    tokio::signal::windows::ctrl_c().map(|mut own| stream::poll_fn(move |cx| own.poll_recv(cx)))
}

/// Ends the process without waiting for the runtime, which code that never yields would hold up.
fn exit(status: CrawlResult<u8>) -> ! {
    std::process::exit(exit_status(status).into())
}

/// Prints the error, if there is one.
pub(super) fn exit_status(status: CrawlResult<u8>) -> u8 {
    status.unwrap_or_else(|error| {
        // Standard error may be closed, and then there is no one to tell.
        let _ = writeln!(io::stderr(), "error: {error}");
        if error.is_usage() { 2 } else { 1 }
    })
}
