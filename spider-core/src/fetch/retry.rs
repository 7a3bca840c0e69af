//! Which answers are worth another try, and when.

use std::time::{Duration, SystemTime};

use http::header::{DATE, HeaderMap, RETRY_AFTER};

const MAX_RETRY_AFTER: Duration = Duration::from_secs(3600);

pub(super) fn is_passing(status: u16) -> bool {
    matches!(status, 408 | 429 | 500 | 502..=504 | 522 | 524)
}

/// 0.5 s before the first retry, then four times as long each time, up to a minute.
pub(super) fn back_off(retries_made: u32) -> Duration {
    Duration::from_millis(500 << (2 * retries_made.min(4))).min(Duration::from_secs(60))
}

/// The wait that a response asks for, in seconds or as a date.
pub(super) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    let wait = match text(RETRY_AFTER)?.parse::<f64>() {
        Ok(seconds) => {
            Duration::try_from_secs_f64(seconds.min(MAX_RETRY_AFTER.as_secs_f64())).ok()?
        }
        // The server's clock may differ from ours.
        Err(_) => {
            date(RETRY_AFTER)?.duration_since(date(DATE).unwrap_or_else(SystemTime::now)).ok()?
        }
    };
    Some(wait.min(MAX_RETRY_AFTER))
}
