//! Steps with predicates such as `[1]` and `[last()]`, which count afresh from each context node.

use std::ops::ControlFlow::{Break, Continue};
use std::ops::Range;

use super::filter::FEW;
use super::index::{Index, Share};
use super::{ALL, Evaluator, Focus, Nodes, Value, put_in_order};
use crate::plan::{Axis, Comparison, Expr, Function, Step};
use crate::tree::NodeId;

/// The positions that a predicate may accept, counted from 0.
struct Window {
    offsets: Range<usize>,
    /// Whether it accepts them all.
    is_exact: bool,
}

impl Window {
    /// The whole positions from `least` to `most`, counted from 1, of `size` nodes.
    #[inline]
    fn between(least: f64, most: f64, size: usize) -> Self {
        let end = if least.is_nan() { 0 } else { (most as usize).min(size) };
        let below = least as usize;
        let start = if (below as f64) < least { below } else { below.saturating_sub(1) };
        Self { offsets: start.min(end)..end, is_exact: true }
    }

    fn unknown(size: usize) -> Self {
        Self { offsets: 0..size, is_exact: false }
    }

    fn and(self, other: Self) -> Self {
        let end = self.offsets.end.min(other.offsets.end);
        let start = self.offsets.start.max(other.offsets.start).min(end);
        Self { offsets: start..end, is_exact: self.is_exact && other.is_exact }
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn positional_step(
        &self,
        from: &[NodeId],
        step: &'a Step,
        rest: &'a [Step],
    ) -> Nodes {
        // Many nodes that each search the whole document share one search from the start.
        let is_shared = from.len() >= FEW
            && matches!(step.axis, Axis::Following | Axis::Preceding)
            && self.hot_slot(step.slot).is_none();
        let shared = is_shared.then(|| {
            Index::new(self.tree, self.charged(step.slot, || self.filtered(from, step.axis, step)))
        });
        let reach = self.reach(&step.positional[0]);
        let mut found = Nodes::new();
        let mut candidates = Nodes::new();
        let mut tidy_at = 2 * self.tree.nodes.len();
        let mut index = None;
        for (done, &node) in from.iter().enumerate() {
            if index.is_none() {
                index = shared.as_ref().or_else(|| self.index(&from[done..], step, rest));
                if let Some(share) = index.and_then(|i| self.joint_share(i, &from[done..], step)) {
                    found.extend_from_slice(&self.gather(&share));
                    break;
                }
            }
            candidates.clear();
            match index {
                Some(index) => self.draw(self.share(index, node, step), step, &mut candidates),
                None => {
                    self.charged(step.slot, || self.search(node, step, reach, &mut candidates));
                    self.keep_by_position(&mut candidates, &step.positional);
                }
            }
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

    /// Walks the axis from one node, until it has found `reach` nodes.
    fn search(&self, from: NodeId, step: &'a Step, reach: usize, found: &mut Nodes) {
        let _ = self.walk(from, step.axis, &step.test, &step.filters, |node| {
            if step.filters.iter().all(|filter| self.truth(filter, Focus::on(node))) {
                found.push(node);
            }
            if found.len() >= reach { Break(()) } else { Continue(()) }
        });
    }

    /// Lists the nodes of one node's share that pass the positional predicates, nearest first.
    fn draw(&self, mut share: Share, step: &'a Step, found: &mut Nodes) {
        let predicates = self.narrow(&mut share, step);
        let size = share.len();
        let offsets = predicates.first().map_or(0..size, |next| self.window(next, size).offsets);
        share.narrow(in_document_order(offsets.clone(), size, step));
        *found = self.gather(&share);
        if step.axis.is_reverse() {
            found.reverse();
        }
        if let [next, later @ ..] = predicates {
            self.keep_passing(found, next, offsets.start, size);
            self.keep_by_position(found, later);
        }
    }

    /// Applies the first predicates that only pick a range of positions, and returns the others.
    #[inline]
    pub(super) fn narrow(&self, share: &mut Share, step: &'a Step) -> &'a [Expr] {
        let mut predicates = &step.positional[..];
        while let [next, later @ ..] = predicates {
            let size = share.len();
            let window = self.window(next, size);
            if !window.is_exact && size > 0 {
                break;
            }
            share.narrow(in_document_order(window.offsets, size, step));
            predicates = later;
        }
        predicates
    }

    /// Applies predicates to nodes that are in the order in which positions count.
    pub(super) fn keep_by_position(&self, nodes: &mut Nodes, predicates: &'a [Expr]) {
        for predicate in predicates {
            let size = nodes.len();
            let Window { offsets, is_exact } = self.window(predicate, size);
            if offsets.start > 0 {
                nodes.copy_within(offsets.clone(), 0);
            }
            nodes.truncate(offsets.len());
            if !is_exact {
                self.keep_passing(nodes, predicate, offsets.start, size);
            }
        }
    }

    /// `nodes` come after `before` others, among `size` in all.
    fn keep_passing(&self, nodes: &mut Nodes, predicate: &'a Expr, before: usize, size: usize) {
        let mut position = before;
        let may_be_index = predicate.may_be_number();
        nodes.retain(|&mut node| {
            position += 1;
            let focus = Focus { node, position, size };
            if !may_be_index {
                return self.truth(predicate, focus);
            }
            match &*self.shared(predicate, focus) {
                Value::Number(wanted) => *wanted == position as f64,
                value => value.truth(),
            }
        });
    }

    /// How many nodes a predicate needs to see.
    #[inline]
    pub(super) fn reach(&self, predicate: &'a Expr) -> usize {
        if let Expr::Number(position) = predicate {
            return *position as usize;
        }
        if reads_size(predicate) { ALL } else { self.window(predicate, ALL).offsets.end }
    }

    #[inline(always)]
    fn window(&self, predicate: &'a Expr, size: usize) -> Window {
        match self.fixed_number(predicate, size) {
            Some(position) => Window::between(position, position, size),
            None => self.window_of_condition(predicate, size),
        }
    }

    fn window_of_condition(&self, condition: &'a Expr, size: usize) -> Window {
        let is_position = |expr: &Expr| matches!(expr, Expr::Call(Function::Position, _));
        let (comparison, bound) = match condition {
            Expr::And(parts) => {
                let windows = parts.iter().map(|part| self.window_of_condition(part, size));
                return windows.reduce(Window::and).unwrap_or(Window::unknown(size));
            }
            Expr::Compare(comparison, pair) if is_position(&pair[0]) => (*comparison, &pair[1]),
            Expr::Compare(comparison, pair) if is_position(&pair[1]) => {
                (comparison.mirrored(), &pair[0])
            }
            _ => return Window::unknown(size),
        };
        let Some(bound) = self.fixed_number(bound, size) else { return Window::unknown(size) };
        match comparison {
            Comparison::Equal => Window::between(bound, bound, size),
            Comparison::Less => Window::between(1.0, bound.ceil() - 1.0, size),
            Comparison::LessOrEqual => Window::between(1.0, bound, size),
            Comparison::Greater => Window::between(bound.floor() + 1.0, f64::INFINITY, size),
            Comparison::GreaterOrEqual => Window::between(bound, f64::INFINITY, size),
            Comparison::NotEqual => Window::unknown(size),
        }
    }

    /// The value of `expr`, if it is the same number at each of `size` nodes.
    #[inline(always)]
    fn fixed_number(&self, expr: &'a Expr, size: usize) -> Option<f64> {
        match expr {
            Expr::Number(number) => Some(*number),
            Expr::Call(Function::Last, _) => Some(size as f64),
            _ if size == 0 || !expr.may_be_number() || !is_fixed(expr) => None,
            _ => match *self.shared(expr, Focus { node: NodeId::DOCUMENT, position: 1, size }) {
                Value::Number(number) => Some(number),
                _ => None,
            },
        }
    }
}

fn in_document_order(offsets: Range<usize>, size: usize, step: &Step) -> Range<usize> {
    if step.axis.is_reverse() { size - offsets.end..size - offsets.start } else { offsets }
}

/// Whether it reads nothing of its context but `last()`.
fn is_fixed(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(Function::Last, _))
        || !expr.itself_reads_context() && expr.operands().iter().all(is_fixed)
}

fn reads_size(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(Function::Last, _)) || expr.operands().iter().any(reads_size)
}
