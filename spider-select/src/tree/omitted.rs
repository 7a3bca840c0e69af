//! Subtrees that a match leaves out.

use std::ops::Range;
use std::sync::Arc;

use super::Tree;

/// The ranges of nodes that are left out, in order and apart. Most matches have none.
#[derive(Clone, Default)]
pub(crate) struct Omitted(Option<Arc<Vec<Range<u32>>>>);

impl Omitted {
    /// These, and the subtrees of `nodes`, as far as they are inside `element`.
    pub fn and(&self, tree: &Tree, element: u32, nodes: impl Iterator<Item = u32>) -> Self {
        let inside = tree.descendants(element);
        let own = self.after(element).0.iter().map(|range| range.start);
        let own = own.take_while(|node| inside.contains(node));
        let nodes = nodes.filter(|node| inside.contains(node)).chain(own);
        let mut ranges: Vec<_> = nodes.map(|node| node..tree.node(node).end).collect();
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|inner, outer| inner.start < outer.end);
        Self((!ranges.is_empty()).then(|| Arc::new(ranges)))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub fn contains(&self, node: u32) -> bool {
        self.0.as_ref().is_some_and(|ranges| {
            let later = ranges.partition_point(|range| range.start <= node);
            ranges[..later].last().is_some_and(|range| range.contains(&node))
        })
    }

    /// Those that a walk from `node` has yet to meet.
    #[inline]
    pub fn after(&self, node: u32) -> Skips<'_> {
        Skips(
            self.0.as_ref().map_or(&[], |ranges| {
                &ranges[ranges.partition_point(|range| range.start <= node)..]
            }),
        )
    }
}

/// What a walk in document order has yet to pass over.
#[derive(Clone, Copy)]
pub(crate) struct Skips<'a>(&'a [Range<u32>]);

impl Skips<'_> {
    /// Whether the subtree of `node` is left out. Each call must be for a later node.
    #[inline]
    pub fn has(&mut self, node: u32) -> bool {
        while let [next, rest @ ..] = self.0 {
            if next.start >= node {
                return next.start == node;
            }
            self.0 = rest;
        }
        false
    }
}
