//! Keeps the buffers of the latest bodies for the next ones to be inflated into.
//!
//! A new buffer must be cleared, and often faulted in, which takes a tenth as long as inflating.

use std::collections::VecDeque;
use std::sync::Mutex;

use crate::crawl::base::lock;

const MAX_COUNT: usize = 32;
const MAX_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Spares(Mutex<VecDeque<Vec<u8>>>);

impl Spares {
    /// `size` bytes of any value. A page may be kept for long, so at most as many again go unused.
    pub fn take(&self, size: usize) -> Vec<u8> {
        let fits = |spare: &Vec<u8>| (size..=2 * size).contains(&spare.capacity());
        let mut spares = lock(&self.0);
        let spare = spares.iter().rposition(fits).and_then(|index| spares.remove(index));
        drop(spares);
        let mut buffer = spare.unwrap_or_default();
        buffer.resize(size, 0);
        buffer
    }

    pub fn keep(&self, buffer: Vec<u8>) {
        if buffer.capacity() > MAX_BYTES / 2 {
            return;
        }
        let mut spares = lock(&self.0);
        spares.push_back(buffer);
        while spares.len() > MAX_COUNT
            || spares.iter().map(Vec::capacity).sum::<usize>() > MAX_BYTES
        {
            spares.pop_front();
        }
    }
}
