//! Tells the spider how its run has ended.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;

use crate::crawl::base::{CrawlError, CrawlResult};
use crate::crawl::spider::Handler;
use crate::crawl::summary::Status;

/// Gives `result` back once `Spider::closed` has run. The feeds are closed by then, so the hook's own
/// faults are only logged.
pub(super) async fn heard(
    result: CrawlResult,
    spider: &dyn Handler,
    status: &Status,
    limit: Duration,
) -> CrawlResult {
    if let Err(error) = &result {
        status.summary().fail(error);
    }
    if result.as_ref().is_err_and(CrawlError::is_usage) {
        return result;
    }
    let summary = status.summary().clone();
    let closed = AssertUnwindSafe(async { spider.closed(&summary).await }).catch_unwind();
    match tokio::time::timeout(limit, closed).await {
        Ok(Ok(())) => {}
        Ok(Err(_)) => tracing::error!("`Spider::closed` has panicked"),
        Err(_) => {
            tracing::error!("`Spider::closed` has not returned in {limit:?}; raise --timeout")
        }
    }
    result
}
