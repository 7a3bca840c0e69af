//! Runs a crawl for a person: shows its progress, heeds signals, and sums it up.

use std::io::Write;
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::progress::Progress;
use super::records::Records;
use super::signals::Signals;
use super::timeline::{Point, Timeline};
use crate::engine::control::{Control, Stage};
use crate::engine::handler::Handler;
use crate::engine::{self, Plan};
use crate::failure::CrawlResult;
use crate::feed::Target;
use crate::sync::lock;
use crate::{CrawlError, Ending, Settings};

const INTERRUPTED: u8 = 130;
const SAMPLE_EVERY: Duration = Duration::from_millis(250);

struct Watch {
    control: Control,
    progress: Progress,
    records: Records,
    timeline: Timeline,
    started: Instant,
}

/// The first signal lets the requests in flight finish, and the second drops them.
pub(super) async fn crawl(
    spider: Arc<dyn Handler>,
    settings: Settings,
    progress: Progress,
) -> CrawlResult<ExitCode> {
    // Some systems allow only 256 by default. If this fails, the old limit may well do.
    let _ = rlimit::increase_nofile_limit(4096.max(3 * settings.connections() as u64));
    let (control, records) = (Control::new(), Records::new(&settings)?);
    #[cfg(feature = "metrics")]
    let _server = match settings.metrics {
        Some(address) => Some(super::metrics::serve(address, Arc::clone(&control.summary)).await?),
        None => None,
    };
    let mut signals = Signals::new()
        .map_err(|error| CrawlError::failed(format!("cannot listen for signals: {error}")))?;
    progress.show(settings.feeds.iter().any(Target::is_stdout));

    let plan = Plan { spider, settings, control: control.clone(), stream: None, mock: None };
    let mut watch =
        Watch { control, progress, records, timeline: Timeline::new(), started: Instant::now() };
    let (mut crawl, mut has_signalled) = (pin!(engine::start(plan)), false);
    loop {
        tokio::select! {
            result = &mut crawl => return watch.conclude(result),
            () = tokio::time::sleep(SAMPLE_EVERY) => watch.sample(),
            () = signals.next() => {
                if std::mem::replace(&mut has_signalled, true) {
                    break;
                }
                watch.control.stop(Stage::Draining, Ending::Interrupted);
                tracing::info!("finishing the requests in flight; interrupt again to stop at once");
            }
        }
    }
    watch.control.stop(Stage::Aborting, Ending::Interrupted);
    // Closing the feeds takes a moment, unless one is blocked. A callback that never yields would
    // keep the runtime from ending, so the process exits here.
    if let Ok(result) = tokio::time::timeout(Duration::from_secs(2), crawl).await
        && let Err(error) = watch.conclude(result)
    {
        tracing::error!("{error}");
    }
    std::process::exit(INTERRUPTED.into())
}

impl Watch {
    fn sample(&mut self) {
        let now = Point::of(&lock(&self.control.summary), self.started.elapsed().as_secs_f64());
        self.progress.update(now, self.timeline.add(now));
    }

    fn conclude(&mut self, result: CrawlResult) -> CrawlResult<ExitCode> {
        self.sample();
        self.progress.clear();
        let summary = lock(&self.control.summary).clone();
        let status = if summary.ending == Ending::Interrupted {
            INTERRUPTED.into()
        } else {
            ExitCode::SUCCESS
        };
        if !summary.has_begun || result.as_ref().is_err_and(CrawlError::is_usage) {
            return result.map(|()| status);
        }
        if summary.ending != Ending::OutputClosed {
            let _ = writeln!(std::io::stderr(), "{summary}");
        }
        result.and(self.records.write(&summary, &self.timeline))?;
        Ok(status)
    }
}
