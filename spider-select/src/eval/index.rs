//! All the nodes of a tree that one step could reach, ordered so that the share of any context
//! node is found by binary search.

use std::iter::successors;
use std::ops::ControlFlow::Continue;
use std::ops::Range;
use std::sync::OnceLock;

use smallvec::SmallVec;

use super::axis::following_start;
use super::text_index::TextIndex;
use super::{Evaluator, Nodes, put_in_order};
use crate::plan::{Axis, Step};
use crate::tree::{NodeId, Tree};

/// The nodes that pass a step's test and filters. Unless the step counts positions, those from
/// which the rest of the path reaches nothing are left out.
pub(super) struct Index {
    /// In document order, but first by parent if there are `parents`.
    pub nodes: Vec<NodeId>,
    /// For the child and sibling axes: the parent of each node.
    parents: Vec<u32>,
    /// For the other axes: the place of each node's nearest ancestor among them.
    enclosing: Vec<Option<u32>>,
    /// Whether none of the nodes is inside another.
    pub is_flat: bool,
    /// For each place, how many nodes the rest of the path reaches from those before it.
    pub totals: OnceLock<Vec<usize>>,
    /// What the rest of the path reaches, by the place that it was reached from.
    pub texts: OnceLock<TextIndex>,
}

pub(super) type Ranges = SmallVec<[Range<usize>; 2]>;

/// A part of an index.
pub(super) struct Share<'i> {
    pub index: &'i Index,
    /// In order, and neither empty nor overlapping.
    pub ranges: Ranges,
}

impl Index {
    /// For the axes that need no `parents`.
    pub fn new(tree: &Tree, nodes: Nodes) -> Self {
        let enclosing = enclosing(tree, &nodes);
        Self {
            nodes: nodes.into_vec(),
            parents: Vec::new(),
            is_flat: enclosing.iter().all(Option::is_none),
            enclosing,
            totals: OnceLock::new(),
            texts: OnceLock::new(),
        }
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..])
            + size_of_val(&self.parents[..])
            + size_of_val(&self.enclosing[..])
    }

    /// The place of the first node at or after `index`.
    fn place(&self, index: u32) -> usize {
        self.nodes.partition_point(|node| node.index() < index)
    }

    /// The places of the children of `parent` that lie within `range`.
    fn children(&self, parent: u32, range: Range<u32>) -> Range<usize> {
        let first = self.parents.partition_point(|&other| other < parent);
        let end = self.parents.partition_point(|&other| other <= parent);
        let place = |index| first + self.nodes[first..end].partition_point(|n| n.index() < index);
        place(range.start)..place(range.end)
    }

    /// The places below `end` of the nodes that are `index` or hold it, from the innermost.
    fn around(&self, tree: &Tree, index: u32, end: usize) -> impl Iterator<Item = usize> {
        successors(end.checked_sub(1), |&at| self.enclosing[at].map(|at| at as usize))
            .skip_while(move |&at| tree.node(self.nodes[at].index()).end <= index)
    }
}

impl<'i> Share<'i> {
    /// `ranges` may overlap, and be in any order. None may be empty.
    #[inline]
    pub fn new(index: &'i Index, mut ranges: Ranges) -> Self {
        if !ranges.is_sorted_by(|a, b| a.end <= b.start) {
            ranges.sort_unstable_by_key(|range| range.start);
            let sorted = std::mem::take(&mut ranges);
            sorted.into_iter().for_each(|range| add_range(&mut ranges, range));
        }
        Self { index, ranges }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.ranges.iter().map(Range::len).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = NodeId> {
        self.ranges.iter().flat_map(|range| &self.index.nodes[range.clone()]).copied()
    }

    /// Whether the nodes are children of one parent.
    pub fn has_one_parent(&self) -> bool {
        let parents = &self.index.parents;
        let ends = self.ranges.first().zip(self.ranges.last());
        !parents.is_empty()
            && ends.is_none_or(|(first, last)| parents[first.start] == parents[last.end - 1])
    }

    /// Whether [`iter`](Self::iter) is sure to go in document order.
    pub fn is_in_order(&self) -> bool {
        self.index.parents.is_empty() || self.has_one_parent()
    }

    /// Keeps the nodes whose offsets within the share are in `offsets`.
    #[inline]
    pub fn narrow(&mut self, offsets: Range<usize>) {
        if let [only] = &mut self.ranges[..]
            && !offsets.is_empty()
        {
            *only = only.start + offsets.start..only.start + offsets.end;
            return;
        }
        let mut before = 0;
        self.ranges.retain(|range| {
            let place =
                |offset: usize| range.start + offset.saturating_sub(before).min(range.len());
            let kept = place(offsets.start)..place(offsets.end);
            before += range.len();
            *range = kept;
            range.start < range.end
        });
    }
}

impl<'a> Evaluator<'a> {
    /// The index of `step`, if it has earned one. `rest` is all of its path after it.
    #[inline(always)]
    pub(super) fn index(
        &self,
        from: &[NodeId],
        step: &'a Step,
        rest: &'a [Step],
    ) -> Option<&Index> {
        let slot = self.hot_slot(step.slot)?;
        // An index holds no attributes.
        if step.axis.includes_self() && from.iter().any(|node| node.is_owned()) {
            return None;
        }
        slot.index.get().or_else(|| {
            self.has_room().then(|| slot.index.get_or_init(|| self.build_index(step, rest)))
        })
    }

    #[cold]
    fn build_index(&self, step: &'a Step, rest: &'a [Step]) -> Index {
        let mut nodes = self.filtered(&[NodeId::DOCUMENT], Axis::DescendantOrSelf, step);
        if step.positional.is_empty() {
            self.keep_reaching(&mut nodes, rest);
        }
        nodes.shrink_to_fit();
        let mut index = Index::new(self.tree, nodes);
        if matches!(step.axis, Axis::Child | Axis::FollowingSibling | Axis::PrecedingSibling) {
            (index.parents, index.nodes) = self.by_parent(&index.nodes, step).into_iter().unzip();
            index.enclosing = Vec::new();
        }
        self.hold(index.bytes(), 0);
        index
    }

    /// A row in an implied `tbody` is a child of the table too, and so is listed twice.
    fn by_parent(&self, nodes: &[NodeId], step: &Step) -> Vec<(u32, NodeId)> {
        let sees_through = step.axis == Axis::Child && self.is_named(&step.test, "tr");
        let mut pairs = Vec::with_capacity(nodes.len());
        for &node in nodes {
            let Some(parent) = self.tree.parent(node) else { continue };
            pairs.push((parent, node));
            if sees_through && self.is_implied_body(parent) {
                pairs.push((self.tree.node(parent).parent, node));
            }
        }
        pairs.sort();
        pairs
    }

    /// The nodes of `index` that are on the step's axis from `from`.
    #[inline]
    pub(super) fn share<'i>(&self, index: &'i Index, from: NodeId, step: &Step) -> Share<'i> {
        let tree = self.tree;
        let at = from.index();
        let node = tree.node(at);
        let mut ranges = Ranges::new();
        let mut add = |range| add_range(&mut ranges, range);
        match step.axis {
            Axis::Itself | Axis::Parent => {
                let _ = self.walk(from, step.axis, &step.test, &[], |only| {
                    add(index.place(only.index())..index.place(only.index() + 1));
                    Continue(())
                });
            }
            Axis::Ancestor | Axis::AncestorOrSelf => {
                let has_own = step.axis == Axis::AncestorOrSelf || from.is_owned();
                let end = index.place(at + u32::from(has_own));
                index.around(tree, at, end).for_each(|place| add(place..place + 1));
            }
            Axis::Following => {
                add(index.place(following_start(tree, from))..index.nodes.len());
            }
            Axis::Preceding => {
                let mut end = index.place(at);
                for ancestor in index.around(tree, at, end) {
                    add(ancestor + 1..end);
                    end = ancestor;
                }
                add(0..end);
            }
            _ if from.is_owned() => {}
            Axis::Descendant => add(index.place(at + 1)..index.place(node.end)),
            Axis::DescendantOrSelf => add(index.place(at)..index.place(node.end)),
            Axis::Child => add(index.children(at, 0..u32::MAX)),
            Axis::FollowingSibling => add(index.children(node.parent, node.end..u32::MAX)),
            Axis::PrecedingSibling => add(index.children(node.parent, 0..at)),
            Axis::Attribute | Axis::Namespace => {}
        }
        Share::new(index, ranges)
    }

    /// The nodes of a share, in document order.
    pub(super) fn gather(&self, share: &Share) -> Nodes {
        let mut nodes = Nodes::with_capacity(share.len());
        for range in &share.ranges {
            nodes.extend_from_slice(&share.index.nodes[range.clone()]);
        }
        self.spend(nodes.len());
        put_in_order(&mut nodes);
        nodes
    }
}

/// Adds a range unless it is empty, as a part of the last if the two touch.
#[inline(always)]
pub(super) fn add_range(ranges: &mut Ranges, range: Range<usize>) {
    match ranges.last_mut() {
        _ if range.is_empty() => {}
        Some(last) if range.start <= last.end && last.start <= range.end => {
            *last = last.start.min(range.start)..last.end.max(range.end);
        }
        _ => ranges.push(range),
    }
}

fn enclosing(tree: &Tree, nodes: &[NodeId]) -> Vec<Option<u32>> {
    let mut open: Vec<(u32, u32)> = Vec::new();
    let nearest = |(place, node): (u32, &NodeId)| {
        while open.pop_if(|(_, end)| *end <= node.index()).is_some() {}
        let nearest = open.last().map(|&(place, _)| place);
        open.push((place, tree.node(node.index()).end));
        nearest
    };
    (0..).zip(nodes).map(nearest).collect()
}
