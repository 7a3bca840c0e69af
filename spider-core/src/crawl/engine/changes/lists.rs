//! Reads and writes a job's long lists, a batch at a time.

use crate::crawl::base::CrawlResult;
use crate::crawl::store::{List, Logged, Runs};

const BATCH_BYTES: usize = 1 << 20;
const FIRST_BATCH: usize = 16;
/// A larger batch leaves the CPU's cache before it has been used and freed.
const LARGEST_BATCH: usize = 256;

/// Shows `visit` the values from `start` up to `end`, or to the end of the list. `read` gives a batch.
fn for_each<T>(
    (mut start, end): (u64, u64),
    mut read: impl FnMut(u64, usize) -> CrawlResult<Vec<T>>,
    size: fn(&T) -> usize,
    mut visit: impl FnMut(T) -> CrawlResult,
) -> CrawlResult {
    let mut batch = FIRST_BATCH;
    while start < end {
        let values = read(start, (end - start).min(batch as u64) as usize)?;
        if values.is_empty() {
            break;
        }
        start += values.len() as u64;
        let mean = values.iter().map(size).sum::<usize>().div_ceil(values.len()).max(1);
        batch = (BATCH_BYTES / mean).clamp(1, LARGEST_BATCH);
        values.into_iter().try_for_each(&mut visit)?;
    }
    Ok(())
}

/// The first `count` items of the log, or with `is_kept` of an earlier run's.
pub(crate) fn for_each_item(
    store: &mut dyn Runs,
    is_kept: bool,
    count: u64,
    visit: impl FnMut(Logged) -> CrawlResult,
) -> CrawlResult {
    let read = |after, limit| store.logged(is_kept, after, limit);
    for_each((0, count), read, |item| item.record.json.len(), visit)
}

pub(super) fn for_each_text(
    store: &mut dyn Runs,
    list: List,
    range: (u64, u64),
    visit: impl FnMut(String) -> CrawlResult,
) -> CrawlResult {
    for_each(range, |after, limit| store.read_list(list, after, limit), String::len, visit)
}

/// Adds to the end of a list.
pub(super) struct Appender {
    list: List,
    added: u64,
    pending: Vec<String>,
    bytes: usize,
}

impl Appender {
    pub fn new(list: List) -> Self {
        Self { list, added: 0, pending: Vec::new(), bytes: 0 }
    }

    pub fn push(&mut self, store: &mut dyn Runs, text: String) -> CrawlResult {
        self.added += 1;
        self.bytes += text.len();
        self.pending.push(text);
        if self.bytes >= BATCH_BYTES || self.pending.len() >= LARGEST_BATCH {
            self.flush(store)?;
        }
        Ok(())
    }

    /// Gives the number of texts that it has added in all.
    pub fn flush(&mut self, store: &mut dyn Runs) -> CrawlResult<u64> {
        self.bytes = 0;
        store.append(self.list, std::mem::take(&mut self.pending)).map(|()| self.added)
    }
}
