//! Marks the steps and values of a plan that a document may keep from one node to the next.

use super::{Among, Anchor, Axis, Cached, Expr, Function, Path, Start, Step, Type};

/// Indexing a step evaluates those after and inside it, so this bounds that recursion.
const MAX_INDEX_DEPTH: usize = 32;

/// Gives out the slots of the cache. Returns the marked expression, and how many slots there are.
pub(super) fn assign_slots(mut expr: Expr) -> (Cached, usize) {
    let mut slots = Slots(0);
    slots.mark_steps(&mut expr, 0);
    slots.mark_values(&mut expr);
    let root = match expr {
        Expr::Cached(cached) => *cached,
        inner => Cached { slot: slots.next(), anchor: Anchor::Context, inner },
    };
    (root, slots.0)
}

struct Slots(usize);

impl Slots {
    fn next(&mut self) -> usize {
        self.0 += 1;
        self.0 - 1
    }

    fn wrap(&mut self, expr: &mut Expr, anchor: Anchor) {
        let inner = std::mem::replace(expr, Expr::IsScope);
        *expr = Expr::Cached(Box::new(Cached { slot: self.next(), anchor, inner }));
    }

    /// Marks the steps and predicates within `expr`. Returns whether it reads `:scope`.
    fn mark_steps(&mut self, expr: &mut Expr, depth: usize) -> bool {
        let mut reads_scope = match expr {
            Expr::IsScope => true,
            Expr::Once(_, inner) => {
                self.mark_steps(inner, depth);
                self.wrap(inner, Anchor::Document);
                false
            }
            Expr::Nth(nth) => match &mut nth.among {
                Among::Matching(_, step) => self.mark_path(std::slice::from_mut(step), depth),
                Among::All | Among::Namesakes => false,
            },
            Expr::Path(Path { start, steps }) => {
                if let Start::Nodes(_, predicates) = start {
                    self.mark_predicates(predicates, depth);
                }
                self.mark_path(steps, depth)
            }
            _ => false,
        };
        if let Expr::Compare(comparison, pair) = expr
            && breadth(&pair[0]) > breadth(&pair[1])
        {
            pair.swap(0, 1);
            *comparison = comparison.mirrored();
        }
        for operand in expr.operands_mut() {
            reads_scope |= self.mark_steps(operand, depth);
        }
        reads_scope
    }

    /// A step's index depends on the steps after it, so none of them may read `:scope`.
    fn mark_path(&mut self, steps: &mut [Step], depth: usize) -> bool {
        let mut reads_scope = false;
        for (before, step) in steps.iter_mut().enumerate().rev() {
            let depth = depth + before + 1;
            reads_scope |= self.mark_predicates(&mut step.filters, depth);
            reads_scope |= self.mark_predicates(&mut step.positional, depth);
            let is_in_tree = !matches!(step.axis, Axis::Attribute | Axis::Namespace);
            if is_in_tree && !reads_scope && depth <= MAX_INDEX_DEPTH {
                step.slot = Some(self.next());
            }
        }
        reads_scope
    }

    fn mark_predicates(&mut self, predicates: &mut [Expr], depth: usize) -> bool {
        let mut reads_scope = false;
        for predicate in predicates {
            reads_scope |= self.mark_steps(predicate, depth);
            self.mark_condition(predicate);
        }
        reads_scope
    }

    /// A path of which only the truth is wanted is left bare: its indexes answer that.
    fn mark_condition(&mut self, expr: &mut Expr) {
        match expr {
            Expr::And(parts)
            | Expr::Or(parts)
            | Expr::Union(parts)
            | Expr::Call(Function::Not | Function::Boolean, parts) => {
                parts.iter_mut().for_each(|part| self.mark_condition(part));
            }
            Expr::Path(Path { start: Start::Context, .. }) => {}
            _ => self.mark_values(expr),
        }
    }

    /// Marks the largest parts that many nodes agree on, such as `//h1` and `count(../tr)`.
    fn mark_values(&mut self, expr: &mut Expr) {
        if expr.is_constant() {
            return;
        }
        if !expr.reads_context() {
            self.wrap(expr, Anchor::Document);
        } else if let Some(length) = expr.only_path().map(converging).filter(|&n| n > 0) {
            self.wrap(expr, Anchor::Steps(length));
        } else {
            expr.operands_mut().iter_mut().for_each(|part| self.mark_values(part));
        }
    }
}

/// Ranks the sides of a comparison by how likely each is to be a large set.
fn breadth(expr: &Expr) -> u8 {
    match expr {
        _ if expr.value_type() != Type::Nodes => 0,
        _ if !expr.reads_context() => 2,
        Expr::Path(path) if path.steps.iter().any(Step::is_sweeping) => 3,
        _ if expr.only_path().is_some_and(|steps| converging(steps) > 0) => 2,
        _ => 1,
    }
}

/// How many of the first steps tend to lead from many nodes to the same few.
fn converging(steps: &[Step]) -> usize {
    let converges = |step: &&Step| match step.axis {
        Axis::Parent | Axis::Ancestor | Axis::AncestorOrSelf => true,
        axis => axis.is_sideways() && !step.positional.is_empty(),
    };
    let inward = steps.iter().take_while(|step| step.axis.is_inward()).count();
    match steps[inward..].iter().take_while(converges).count() {
        0 => 0,
        outward => inward + outward,
    }
}
