//! Follows paths. Once a step has an index, what is asked of the path (its first nodes, its count,
//! whether it reaches anything or has some text) is answered without listing all that it reaches.

use std::ops::ControlFlow::{self, Break, Continue};

use super::filter::FEW;
use super::index::{Index, Ranges, Share, add_range};
use super::text_index::TextIndex;
use super::{ALL, Evaluator, Focus, Nodes, Value, one};
use crate::plan::{Axis, Expr, Path, Start, Step};
use crate::tree::NodeId;

impl<'a> Evaluator<'a> {
    pub(super) fn path(&self, path: &'a Path, focus: Focus, want: usize) -> Nodes {
        self.steps(self.start(path, focus), &path.steps, want)
    }

    #[inline(always)]
    fn start(&self, path: &'a Path, focus: Focus) -> Nodes {
        match &path.start {
            Start::Document => one(NodeId::DOCUMENT),
            Start::Context => one(focus.node),
            Start::Nodes(inner, predicates) => self.group(inner, predicates, focus),
        }
    }

    /// `(inner)[predicates]`.
    fn group(&self, inner: &'a Expr, predicates: &'a [Expr], focus: Focus) -> Nodes {
        let want = predicates.first().map_or(ALL, |first| self.reach(first));
        let mut nodes = self.value_up_to(inner, focus, want).into_nodes();
        self.keep_by_position(&mut nodes, predicates);
        nodes
    }

    #[inline]
    fn steps(&self, from: Nodes, steps: &'a [Step], want: usize) -> Nodes {
        let shortcut = |share: &Share, _, rest| {
            let applies = want != ALL && share.is_in_order() && stays_inside(rest);
            applies.then(|| self.first_nodes(share, rest, want))
        };
        let (Break(nodes) | Continue(nodes)) = self.follow(from, steps, shortcut);
        nodes
    }

    /// Takes each step in turn, unless `shortcut` has the answer from what an indexed step reaches.
    #[inline]
    fn follow<T>(
        &self,
        mut nodes: Nodes,
        mut steps: &'a [Step],
        shortcut: impl Fn(&Share, &'a Step, &'a [Step]) -> Option<T>,
    ) -> ControlFlow<T, Nodes> {
        while let [step, rest @ ..] = steps
            && !nodes.is_empty()
        {
            nodes = match self.indexed_step(&nodes, step, rest) {
                Some(share) => match shortcut(&share, step, rest) {
                    Some(answer) => return Break(answer),
                    None => self.gather(&share),
                },
                None => self.listed_step(&nodes, step, rest),
            };
            steps = rest;
        }
        Continue(nodes)
    }

    /// What `step` reaches, perhaps without the nodes from which `rest` reaches nothing.
    pub(super) fn step(&self, from: &[NodeId], step: &'a Step, rest: &'a [Step]) -> Nodes {
        match self.indexed_step(from, step, rest) {
            Some(share) => self.gather(&share),
            None => self.listed_step(from, step, rest),
        }
    }

    /// What `step` reaches, if it has an index and its predicates only pick ranges of that.
    #[inline(always)]
    fn indexed_step(&self, from: &[NodeId], step: &'a Step, rest: &'a [Step]) -> Option<Share<'_>> {
        self.joint_share(self.index(from, step, rest)?, from, step)
    }

    /// The shares of all of `from` as one, if the step's predicates only pick ranges of each.
    pub(super) fn joint_share<'i>(
        &self,
        index: &'i Index,
        from: &[NodeId],
        step: &'a Step,
    ) -> Option<Share<'i>> {
        self.spend(from.len());
        let mut ranges = Ranges::new();
        for &node in from {
            let mut share = self.share(index, node, step);
            if !self.narrow(&mut share, step).is_empty() {
                return None;
            }
            share.ranges.iter().for_each(|range| add_range(&mut ranges, range.clone()));
            // Each node may add a range for each ancestor, and most of those are repeats.
            if ranges.len() > 2 * (index.nodes.len() + FEW) {
                ranges = Share::new(index, ranges).ranges;
            }
        }
        Some(Share::new(index, ranges))
    }

    #[inline(always)]
    fn listed_step(&self, from: &[NodeId], step: &'a Step, rest: &'a [Step]) -> Nodes {
        if step.positional.is_empty() {
            self.charged(step.slot, || self.filtered(from, step.axis, step))
        } else {
            self.positional_step(from, step, rest)
        }
    }

    /// All on `axis` from any of `from` that passes the step's test and filters.
    #[inline(always)]
    pub(super) fn filtered(&self, from: &[NodeId], axis: Axis, step: &'a Step) -> Nodes {
        let mut nodes = self.along(from, axis, &step.test, &step.filters);
        for filter in &step.filters {
            self.keep(&mut nodes, filter);
        }
        nodes
    }

    /// `rest` stays inside each node, so each subtree's results come before those of the next.
    fn first_nodes(&self, share: &Share, rest: &'a [Step], want: usize) -> Nodes {
        let mut sources = share.iter().peekable();
        let mut found = Nodes::new();
        while let Some(outer) = sources.next().filter(|_| found.len() < want) {
            let end = self.tree.node(outer.index()).end;
            let mut subtree = one(outer);
            if !rest.is_empty() {
                subtree.extend(std::iter::from_fn(|| sources.next_if(|node| node.index() < end)));
            }
            self.spend(subtree.len());
            found.extend(self.steps(subtree, rest, want - found.len()));
        }
        if found.len() >= want {
            found.truncate(want);
            self.has_cut.set(true);
        }
        found
    }

    /// Whether `steps` reach anything from `from`.
    pub(super) fn reaches(&self, from: NodeId, steps: &'a [Step]) -> bool {
        let shortcut = |share: &Share, step: &Step, rest: &'a [Step]| {
            if step.positional.is_empty() {
                return Some(!share.ranges.is_empty());
            }
            let applies = share.is_in_order() && stays_inside(rest);
            applies.then(|| !self.first_nodes(share, rest, 1).is_empty())
        };
        match self.follow(one(from), steps, shortcut) {
            Break(reaches) => reaches,
            Continue(nodes) => !nodes.is_empty(),
        }
    }

    pub(super) fn count(&self, expr: &'a Expr, focus: Focus) -> usize {
        let Expr::Path(path) = expr else { return self.shared(expr, focus).nodes().len() };
        let shortcut = |share: &Share, _, rest: &'a [Step]| {
            if rest.is_empty() {
                return share.is_in_order().then(|| share.len());
            }
            // Counts add up if no node can be reached from two of the share.
            let is_apart = share.has_one_parent() || share.index.is_flat && share.is_in_order();
            (is_apart && stays_inside(rest) && share.len() >= FEW).then(|| {
                let totals = share.index.totals.get_or_init(|| self.totals(share, rest));
                share.ranges.iter().map(|range| totals[range.end] - totals[range.start]).sum()
            })
        };
        match self.follow(self.start(path, focus), &path.steps, shortcut) {
            Break(count) => count,
            Continue(nodes) => nodes.len(),
        }
    }

    fn totals(&self, share: &Share, rest: &'a [Step]) -> Vec<usize> {
        let mut total = 0;
        let after = self.reached_from_each(share, rest).map(|nodes| {
            total += nodes.len();
            total
        });
        let totals: Vec<_> = std::iter::once(0).chain(after).collect();
        self.hold(size_of_val(&totals[..]), 0);
        totals
    }

    /// Whether `path` reaches a node with any of the texts of `other`. If no index tells, its nodes.
    pub(super) fn has_text(
        &self,
        path: &'a Path,
        other: &Value,
        focus: Focus,
    ) -> ControlFlow<bool, Nodes> {
        let tree = self.tree;
        let shortcut = |share: &Share, _, rest: &'a [Step]| {
            // Otherwise a node would be listed once for each of its ancestors.
            let is_small = share.index.is_flat || rest.iter().all(|step| !step.axis.is_far());
            (is_small && stays_inside(rest) && share.len() >= FEW).then(|| {
                let texts = share.index.texts.get_or_init(|| self.texts(share, rest));
                other.texts(tree).any(|text| {
                    share.ranges.iter().any(|places| texts.contains(tree, &text, places.clone()))
                })
            })
        };
        self.follow(self.start(path, focus), &path.steps, shortcut)
    }

    fn texts(&self, share: &Share, rest: &'a [Step]) -> TextIndex {
        let reached = self.reached_from_each(share, rest).enumerate();
        let placed = reached.flat_map(|(at, nodes)| nodes.into_iter().map(move |node| (at, node)));
        let texts = TextIndex::new(self.tree, placed);
        self.hold(texts.bytes(), 0);
        texts
    }

    /// What `rest` reaches from each node of the whole index.
    fn reached_from_each(&self, share: &Share, rest: &'a [Step]) -> impl Iterator<Item = Nodes> {
        share.index.nodes.iter().map(move |&node| self.steps(one(node), rest, ALL))
    }
}

/// Whether the steps reach only the node that they start from, and what it holds.
fn stays_inside(steps: &[Step]) -> bool {
    steps.iter().all(|step| step.axis.is_inward())
}
