//! Which answers are worth another try, and when.

use std::num::NonZeroU64;
use std::time::{Duration, SystemTime};

use http::header::{DATE, HeaderMap, RETRY_AFTER};
use tokio::time::Instant;

const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);
/// A page does not wait longer than this for its host, but goes back to the queue.
const LONG_WAIT: Duration = Duration::from_secs(5);
/// The default for a request that is waited for, and for one that waits in the queue.
pub(super) const QUICK_RETRIES: u32 = 2;
pub(super) const QUEUED_RETRIES: u32 = 4;

/// How far a request is with its retries, and where it may wait.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tries {
    pub retries: u32,
    /// Whether it may go back to the queue, to start again from its first URL.
    pub may_leave: bool,
    pub is_seed: bool,
    /// Whether it fetches only the document in which a hash route is to be drawn.
    pub is_for_route: bool,
    pub is_redirected: bool,
    /// A hash of the POST that has led to it, if one has.
    pub posted: Option<NonZeroU64>,
}

/// A request goes back to the queue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Later {
    pub until: Instant,
    pub retries: u32,
    /// Whether the other requests of its host must wait as well.
    pub pauses_host: bool,
}

impl Tries {
    /// After a redirect, the host that must be waited for need not be the one that it is queued under.
    pub(super) fn wait_for_host(self, until: Instant) -> Later {
        Later { until, retries: self.retries, pauses_host: !self.is_redirected }
    }

    pub(super) fn wait_alone(self, until: Instant) -> Later {
        Later { until, retries: self.retries, pauses_host: false }
    }
}

pub(super) fn is_far(time: &Instant) -> bool {
    *time > Instant::now() + LONG_WAIT
}

pub(super) fn is_transient(status: u16) -> bool {
    matches!(status, 408 | 429 | 500 | 502..=504 | 522 | 524)
}

/// The first four add up to more than half a minute, which outlasts most restarts of a server.
pub(super) fn back_off(retries_made: u32) -> Duration {
    let milliseconds = [500, 2000, 8000, 24_000].get(retries_made as usize);
    Duration::from_millis(*milliseconds.unwrap_or(&60_000))
}

/// The wait that a response asks for, in seconds or as a date.
pub(super) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    let longest = MAX_RETRY_AFTER.as_secs_f64();
    let wait = match text(RETRY_AFTER)?.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds.min(longest)).ok()?,
        // The server's clock may differ from ours.
        Err(_) => {
            date(RETRY_AFTER)?.duration_since(date(DATE).unwrap_or(SystemTime::now())).ok()?
        }
    };
    Some(wait.min(MAX_RETRY_AFTER))
}
