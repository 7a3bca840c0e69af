//! Nodes by their text, so that `=` is a look-up rather than a pass over a set.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;

use crate::tree::{NodeId, Tree};

pub(super) struct TextIndex {
    hasher: RandomState,
    /// The hash of a node's text, the place that it was given, and the node. In order.
    entries: Vec<(u32, u32, NodeId)>,
}

impl TextIndex {
    pub const BYTES_A_NODE: usize = size_of::<(u32, u32, NodeId)>();

    pub fn new(tree: &Tree, nodes: impl Iterator<Item = (usize, NodeId)>) -> Self {
        let hasher = RandomState::default();
        let hash = |node| hasher.hash_one(&*tree.string_value(node)) as u32;
        let mut entries: Vec<_> = nodes.map(|(at, node)| (hash(node), at as u32, node)).collect();
        entries.sort_unstable();
        entries.shrink_to_fit();
        Self { hasher, entries }
    }

    pub fn bytes(&self) -> usize {
        self.entries.len() * Self::BYTES_A_NODE
    }

    /// Whether a node whose place is among `places` has this text.
    pub fn contains(&self, tree: &Tree, text: &str, places: Range<usize>) -> bool {
        let hash = self.hasher.hash_one(text) as u32;
        let key = |entry: &(u32, u32, NodeId)| (entry.0, entry.1 as usize);
        let first = self.entries.partition_point(|entry| key(entry) < (hash, places.start));
        self.entries[first..]
            .iter()
            .take_while(|entry| key(entry) < (hash, places.end))
            .any(|&(_, _, node)| tree.string_value(node) == text)
    }
}
