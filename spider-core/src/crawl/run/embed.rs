//! A crawl inside an application.

use std::any::Any;
use std::marker::PhantomData;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use futures_util::future::BoxFuture;
use futures_util::{FutureExt, Stream, TryFutureExt};
use tokio::sync::mpsc;

use super::records::{Records, SAMPLE_EVERY};
use crate::crawl::base::{CrawlError, CrawlResult, Ending, Stage, opaque_debug};
use crate::crawl::engine::{Plan, start};
use crate::crawl::net::Transport;
use crate::crawl::settings::Settings;
use crate::crawl::spider::{AnyItem, Rules, erase};
use crate::crawl::summary::{Status, Summary, Verdict};

/// Runs a spider as a stream of its items. It touches no arguments, signals or logger.
///
/// The crawl starts when the stream is first polled, on that tokio runtime. It waits for a slow
/// reader, and dropping the stream cancels it, as [`Crawl::stop`] does. With a job, a page is done only once all its
/// items have been taken, even past `max_items`. So none is lost, and after a kill some may repeat.
///
/// ```no_run
/// # use typed_spider::prelude::*;
/// # #[derive(Debug, Item, serde::Serialize)]
/// # struct Tea { name: String }
/// # struct Shop;
/// # impl Spider for Shop { type Item = Tea; fn settings(&self) -> Settings { Settings::new("shop") } }
/// # rules! { for Shop; }
/// # async fn example() -> Result<()> {
/// let mut teas = typed_spider::crawl(Shop);
/// while let Some(tea) = teas.next().await {
///     println!("{tea:?}");
/// }
/// let summary = teas.finish().await?;
/// # Ok(()) }
/// ```
pub fn crawl<S: Rules>(spider: S) -> Crawl<S::Item> {
    Crawl::new(spider.settings(), spider, None)
}

/// The stream of [`crawl`]. It just ends if the crawl fails, so call [`finish`](Self::finish).
#[must_use = "a crawl does nothing until it is polled"]
pub struct Crawl<T> {
    state: State,
    items: mpsc::Receiver<Box<dyn AnyItem>>,
    status: Status,
    item: PhantomData<fn() -> T>,
}

enum State {
    Running(BoxFuture<'static, CrawlResult>),
    Ended(CrawlResult),
}

async fn run_recorded(plan: Plan) -> CrawlResult {
    let status = plan.status.clone();
    let result = async {
        let settings = plan.settings.checked()?;
        let mut records = Records::new(&settings, status.clone()).await?;
        let mut crawl = pin!(start(Plan { settings, ..plan }, tokio::runtime::Handle::current()));
        loop {
            match tokio::time::timeout(SAMPLE_EVERY, &mut crawl).await {
                Ok(result) => {
                    records.conclude(result)?;
                    let summary = status.summary().clone();
                    if summary.verdict == Verdict::Broken {
                        tracing::warn!("{}", summary.faults().trim_end());
                    }
                    return summary.came_to_nothing().map_or(Ok(()), Err);
                }
                Err(_) => _ = records.sample(),
            }
        }
    };
    result.await.inspect_err(|_| status.control.conclude(Ending::Failed))
}

impl<T: 'static> Crawl<T> {
    pub(crate) fn new<S: Rules<Item = T>>(
        settings: Settings,
        spider: S,
        transport: Option<Arc<dyn Transport>>,
    ) -> Self {
        let (sender, items) = mpsc::channel(64);
        let status = Status::default();
        let spider = erase(spider, status.clone());
        let plan =
            Plan { spider, settings, status: status.clone(), stream: Some(sender), transport };
        let running = run_recorded(plan).inspect_err(|error| tracing::error!("{error}"));
        Self { state: State::Running(running.boxed()), items, status, item: PhantomData }
    }

    /// The next item, or `None` once the crawl has ended.
    #[allow(clippy::should_implement_trait, reason = "it is `Stream::next`, without an import")]
    pub async fn next(&mut self) -> Option<T> {
        futures_util::StreamExt::next(self).await
    }

    /// The figures so far.
    pub fn summary(&self) -> Summary {
        self.status.summary().clone()
    }

    /// Runs the crawl to its end, passing over any items not yet taken. A run that looks broken still
    /// gives its summary, so look at the [`verdict`](Summary::verdict).
    ///
    /// # Errors
    /// If the settings are wrong, the crawl has failed, or it has no items since every page of a rule failed.
    pub async fn finish(mut self) -> Result<Summary, CrawlError> {
        while self.next().await.is_some() {}
        match &self.state {
            State::Ended(Err(error)) => Err(error.clone()),
            _ => Ok(self.summary()),
        }
    }

    /// Ends the crawl now, and waits until its feeds are closed. A job keeps what was not done.
    ///
    /// Dropping the stream does the same, but blocks its thread meanwhile and reports no error.
    ///
    /// # Errors
    /// As [`finish`](Self::finish) does.
    pub async fn stop(mut self) -> Result<Summary, CrawlError> {
        self.interrupt();
        self.finish().await
    }
}

impl<T> Crawl<T> {
    /// Once the channel is closed, the items in it do not count as taken.
    fn interrupt(&mut self) {
        self.items.close();
        if matches!(self.state, State::Running(_)) {
            self.status.control.stop(Stage::Aborting, Ending::Interrupted);
        }
    }
}

impl<T: 'static> Stream for Crawl<T> {
    type Item = T;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<T>> {
        if let State::Running(running) = &mut self.state
            && let Poll::Ready(result) = running.poll_unpin(context)
        {
            self.state = State::Ended(result);
        }
        match (ready!(self.items.poll_recv(context)), &self.state) {
            (Some(item), _) => {
                Poll::Ready((item as Box<dyn Any>).downcast().ok().map(|item| *item))
            }
            (None, State::Running(_)) => Poll::Pending,
            (None, State::Ended(_)) => Poll::Ready(None),
        }
    }
}

impl<T> Drop for Crawl<T> {
    fn drop(&mut self) {
        self.interrupt();
        // The program may be about to end, and a feed that is not closed may be unreadable.
        self.status.control.wait_for_feeds();
    }
}

opaque_debug!(Crawl<T>);
