//! What a document keeps for the selectors that go over the same ground again and again.
//!
//! Work is counted in nodes visited. A step or a value is cached only once it has cost several
//! passes over the tree, so a selector that is run once, or that stays near, pays for no cache.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::Evaluator;
use super::index::Index;
use super::kept::Kept;
use crate::Selector;
use crate::tree::Tree;

/// How many passes over the tree are spent before anything is cached.
const PASSES: usize = 4;
/// Work up to this is no dearer than a look in the cache.
const NEAR: usize = 32;
const MAX_SELECTORS: usize = 256;
const BYTES_A_NODE: usize = 64;
const MIN_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct Cache {
    /// The work of all evaluations that went far.
    work: AtomicUsize,
    /// A bit for each selector that has had an entry, so that most others skip the lock.
    bits: AtomicU64,
    /// Each with its selector's hash. The one used last is last.
    entries: Mutex<Vec<(u64, Arc<Entry>)>>,
    /// The first element with each `id`.
    pub(super) ids: OnceLock<foldhash::HashMap<Box<str>, u32>>,
}

/// What is kept for one selector, with one set of values for its variables.
pub(super) struct Entry {
    selector: Selector,
    slots: Box<[Slot]>,
    bytes: AtomicUsize,
}

/// What is kept for one step, or for one value.
#[derive(Default)]
pub(super) struct Slot {
    spent: AtomicUsize,
    pub index: OnceLock<Index>,
    pub last: Mutex<Option<Arc<Kept>>>,
}

impl Cache {
    #[inline]
    pub(super) fn find(&self, selector: &Selector) -> Option<Arc<Entry>> {
        if self.bits.load(Relaxed) & bit(selector) == 0 {
            return None;
        }
        let mut entries = lock(&self.entries);
        let at = entries.iter().rposition(|(hash, entry)| {
            *hash == selector.source_hash() && entry.selector.is_same_as(selector)
        })?;
        entries[at..].rotate_left(1);
        entries.last().map(|(_, entry)| Arc::clone(entry))
    }
}

impl Evaluator<'_> {
    #[inline(always)]
    pub(super) fn spend(&self, work: usize) {
        self.work.set(self.work.get().wrapping_add(work));
    }

    /// The result of `run`, and its work if that went far.
    #[inline(always)]
    pub(super) fn measure<T>(&self, run: impl FnOnce() -> T) -> (T, Option<usize>) {
        let before = self.work.get();
        let result = run();
        let work = self.work.get().wrapping_sub(before);
        (result, (work > NEAR.min(self.tree.nodes.len() / 8)).then_some(work))
    }

    /// Counts the work of `run` towards caching `slot`.
    #[inline(always)]
    pub(super) fn charged<T>(&self, slot: Option<usize>, run: impl FnOnce() -> T) -> T {
        let (result, work) = self.measure(run);
        if let (Some(slot), Some(work)) = (slot, work) {
            self.charge(slot, work);
        }
        result
    }

    /// Counts the work of `run` towards the document's having a cache at all.
    #[inline(always)]
    pub(super) fn counted<T>(&self, run: impl FnOnce() -> T) -> T {
        let (result, work) = self.measure(run);
        if let Some(work) = work {
            self.tree.cache.work.fetch_add(work, Relaxed);
        }
        result
    }

    fn charge(&self, slot: usize, work: usize) {
        let size = self.tree.nodes.len();
        let total = self.tree.cache.work.load(Relaxed).saturating_add(self.work.get());
        if total > PASSES * size {
            let entry = self.entry.get_or_init(|| self.add_entry());
            // No one run counts for much, since a cache only pays when there are many.
            entry.slots[slot].spent.fetch_add(work.min(size / 2), Relaxed);
        }
    }

    fn add_entry(&self) -> Arc<Entry> {
        let slots = std::iter::repeat_with(Slot::default).take(self.plan.cache_slots).collect();
        let entry = Entry { selector: self.selector.clone(), slots, bytes: AtomicUsize::new(0) };
        let entry = Arc::new(entry);
        let cache = &self.tree.cache;
        cache.bits.fetch_or(bit(self.selector), Relaxed);
        let mut entries = lock(&cache.entries);
        if entries.len() == MAX_SELECTORS {
            entries.remove(0);
        }
        entries.push((self.selector.source_hash(), Arc::clone(&entry)));
        entry
    }

    /// The slot, if it has cost enough to be cached.
    #[inline(always)]
    pub(super) fn hot_slot(&self, slot: Option<usize>) -> Option<&Slot> {
        let slot = &self.entry.get()?.slots[slot?];
        (slot.spent.load(Relaxed) > PASSES * self.tree.nodes.len()).then_some(slot)
    }

    /// Whether this selector may keep any more.
    pub(super) fn has_room(&self) -> bool {
        self.entry.get().is_some_and(|entry| entry.bytes.load(Relaxed) <= budget(self.tree))
    }

    /// Counts what this selector has added and freed, and drops the stalest entries to fit.
    pub(super) fn hold(&self, added: usize, freed: usize) {
        let Some(entry) = self.entry.get() else { return };
        entry.bytes.fetch_add(added.wrapping_sub(freed), Relaxed);
        if added <= freed {
            return;
        }
        let mut entries = lock(&self.tree.cache.entries);
        let mut total = 0usize;
        let too_many = entries.iter().rposition(|(_, entry)| {
            total = total.saturating_add(entry.bytes.load(Relaxed));
            total > budget(self.tree)
        });
        if let Some(last) = too_many {
            entries.drain(..=last);
        }
    }
}

fn budget(tree: &Tree) -> usize {
    tree.nodes.len().saturating_mul(BYTES_A_NODE).max(MIN_BYTES)
}

#[inline]
fn bit(selector: &Selector) -> u64 {
    1 << (selector.source_hash() % 64)
}

/// No panic can leave what these locks guard half changed.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
