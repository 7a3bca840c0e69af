//! Keeps the arrays of a thread's latest trees for its next ones.
//!
//! Allocators hand large freed blocks back to the system, and the faults that bring them in again
//! can take longer than the parse.

use std::cell::RefCell;
use std::thread::LocalKey;

use super::links::Link;
use super::{Attribute, Node};

/// How many arrays of each kind are kept. A tree that is put in order needs two of some.
const MAX_COUNT: usize = 2;
const MAX_BYTES: usize = 2 << 20;
/// A tree may be kept for long, so it gets no array of more than this many times what it asks for.
const MAX_EXCESS: usize = 8;

type Spares<T> = RefCell<Vec<Vec<T>>>;

thread_local! {
    pub(super) static NODES: Spares<Node> = const { RefCell::new(Vec::new()) };
    pub(super) static ATTRIBUTES: Spares<Attribute> = const { RefCell::new(Vec::new()) };
    pub(super) static LINKS: Spares<Link> = const { RefCell::new(Vec::new()) };
    pub(super) static NUMBERS: Spares<u32> = const { RefCell::new(Vec::new()) };
}

/// An empty array with room for `capacity` items.
pub(super) fn take<T>(spares: &'static LocalKey<Spares<T>>, capacity: usize) -> Vec<T> {
    let fitting = capacity..=capacity * MAX_EXCESS;
    let spare = spares.try_with(|spares| {
        let mut spares = spares.borrow_mut();
        let index = spares.iter().rposition(|spare| fitting.contains(&spare.capacity()))?;
        Some(spares.remove(index))
    });
    spare.ok().flatten().unwrap_or_else(|| Vec::with_capacity(capacity))
}

pub(super) fn keep<T>(spares: &'static LocalKey<Spares<T>>, mut array: Vec<T>) {
    if array.capacity() * size_of::<T>() > MAX_BYTES {
        return;
    }
    array.clear();
    // A thread that is ending has nowhere to keep it.
    let _ = spares.try_with(|spares| {
        let mut spares = spares.borrow_mut();
        if spares.len() == MAX_COUNT {
            spares.remove(0);
        }
        spares.push(array);
    });
}
