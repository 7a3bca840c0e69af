//! Steps with predicates such as `[1]` and `[last()]`, which count afresh from each context node.

use std::ops::ControlFlow::{Break, Continue};

use super::axis::following_start;
use super::filter::FEW;
use super::{Evaluator, Focus, Nodes, Value, put_in_order};
use crate::plan::{Axis, Comparison, Expr, Function, Step, Test};
use crate::tree::{Kind, NodeId};

/// How much of an axis the first positional predicate can accept.
#[derive(Clone, Copy)]
enum Reach {
    First(usize),
    Last,
}

impl<'a> Evaluator<'a> {
    pub(super) fn positional_step(&self, from: &[NodeId], step: &'a Step) -> Nodes {
        let reach = self.reach(&step.positional[0]);
        // As for CSS's `+`: no search goes past the next element.
        let is_next_door = matches!(step.axis, Axis::FollowingSibling | Axis::PrecedingSibling)
            && matches!(
                (&step.test, &step.filters[..], reach),
                (Test::AnyName, [], Reach::First(1))
            )
            && from.iter().all(|&node| self.tree.kind(node) == Kind::Element);
        // Many nodes that each search far would cover the same ground, so they share one search.
        let is_shared = from.len() >= FEW
            && !is_next_door
            && !matches!(step.axis, Axis::Ancestor | Axis::AncestorOrSelf)
            && step.axis.far_inverse().is_some()
            && !from.iter().any(|node| node.is_owned());
        let pool = is_shared.then(|| self.pool(from, step));

        let (mut found, mut candidates) = (Nodes::new(), Nodes::new());
        let mut tidy_at = 2 * self.tree.nodes.len();
        for &node in from {
            candidates.clear();
            match &pool {
                Some(pool) => self.draw(pool, node, step.axis, reach, &mut candidates),
                None => self.search(node, step, reach, &mut candidates),
            }
            self.keep_by_position(&mut candidates, &step.positional);
            if step.axis.is_reverse() {
                candidates.reverse();
            }
            found.extend_from_slice(&candidates);
            if found.len() > tidy_at {
                put_in_order(&mut found);
                tidy_at = tidy_at.max(2 * found.len());
            }
        }
        put_in_order(&mut found);
        found
    }

    /// Applies predicates to nodes that are in the order in which positions count.
    pub(super) fn keep_by_position(&self, nodes: &mut Nodes, predicates: &'a [Expr]) {
        for predicate in predicates {
            let (mut position, size) = (0, nodes.len());
            nodes.retain(|&mut node| {
                position += 1;
                match &*self.shared(predicate, Focus { node, position, size }) {
                    Value::Number(wanted) => *wanted == position as f64,
                    value => value.truth(),
                }
            });
        }
    }

    fn reach(&self, predicate: &'a Expr) -> Reach {
        let bound = match predicate {
            Expr::Call(Function::Last, _) => return Reach::Last,
            Expr::Compare(Comparison::Less | Comparison::LessOrEqual | Comparison::Equal, pair)
                if matches!(pair[0], Expr::Call(Function::Position, _)) =>
            {
                &pair[1]
            }
            index => index,
        };
        let is_fixed = matches!(bound, Expr::Number(_) | Expr::Variable(_) | Expr::Once(..));
        match is_fixed.then(|| self.shared(bound, Focus::on(NodeId::DOCUMENT))).as_deref() {
            Some(&Value::Number(bound)) => Reach::First(bound as usize),
            _ => Reach::First(usize::MAX),
        }
    }

    /// Walks the axis from one node, no further than needed.
    fn search(&self, from: NodeId, step: &'a Step, reach: Reach, found: &mut Nodes) {
        let _ = self.walk(from, step.axis, &step.test, &step.filters, |node| {
            if step.filters.iter().all(|filter| self.truth(filter, Focus::on(node))) {
                if let Reach::Last = reach {
                    found.clear();
                }
                found.push(node);
            }
            match reach {
                Reach::First(count) if found.len() >= count => Break(()),
                _ => Continue(()),
            }
        });
    }

    /// All that the step could reach, ordered so that each node's share of it is a slice.
    fn pool(&self, from: &[NodeId], step: &'a Step) -> Nodes {
        let mut pool = self.filtered(from, step);
        if matches!(step.axis, Axis::FollowingSibling | Axis::PrecedingSibling) {
            pool.sort_by_key(|&node| self.tree.parent(node));
        }
        pool
    }

    /// Takes from the pool what `search` would find.
    fn draw(&self, pool: &[NodeId], from: NodeId, axis: Axis, reach: Reach, found: &mut Nodes) {
        let (tree, index) = (self.tree, from.index());
        let at = |index: u32| pool.partition_point(|node| node.index() < index);
        let at_sibling = |index: u32| {
            pool.partition_point(|&node| {
                (tree.parent(node), node.index()) < (tree.parent(from), index)
            })
        };
        let share = &pool[match axis {
            Axis::Descendant => at(index + 1)..at(tree.node(index).end),
            Axis::DescendantOrSelf => at(index)..at(tree.node(index).end),
            Axis::Following => at(following_start(tree, from))..pool.len(),
            Axis::FollowingSibling => at_sibling(index + 1)..at_sibling(u32::MAX),
            Axis::PrecedingSibling => at_sibling(0)..at_sibling(index),
            _ => 0..at(index),
        }];
        let is_ancestor =
            |node: &NodeId| axis == Axis::Preceding && tree.node(node.index()).end > index;
        let mut share = share.iter().copied().filter(|node| !is_ancestor(node));
        match (reach, axis.is_reverse()) {
            (Reach::First(count), false) => found.extend(share.take(count)),
            (Reach::First(count), true) => found.extend(share.rev().take(count)),
            (Reach::Last, false) => found.extend(share.next_back()),
            (Reach::Last, true) => found.extend(share.next()),
        }
    }
}
