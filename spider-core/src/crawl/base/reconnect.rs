//! Waits for a server or a database that is out of reach in the middle of a crawl.

use std::time::{Duration, Instant};

const LIMIT: Duration = Duration::from_secs(300);

/// Repeats `attempt`, which must be safe to repeat, while its error is transient.
pub(crate) fn wait_out<T, E: std::fmt::Display>(
    server: &str,
    is_transient: impl Fn(&E) -> bool,
    mut attempt: impl FnMut() -> Result<T, E>,
) -> Result<T, E> {
    let mut since = None;
    loop {
        let error = match attempt() {
            Err(error) if is_transient(&error) => error,
            result => return result,
        };
        let since = since.get_or_insert_with(|| {
            tracing::warn!(
                "{server} cannot be used for now ({error}); waiting up to 5 minutes for it"
            );
            Instant::now()
        });
        if since.elapsed() >= LIMIT {
            return Err(error);
        }
        std::thread::sleep(Duration::from_millis(250));
    }
}
