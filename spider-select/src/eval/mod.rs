//! Runs a plan on a tree. A path moves whole sets of nodes at a time, which keeps it linear. What
//! must be asked of each node in turn is kept linear by the document's [`Cache`].

mod axis;
mod cache;
mod compare;
mod filter;
mod function;
mod index;
mod kept;
mod path;
mod position;
mod text_index;
mod value;

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

pub(crate) use self::cache::Cache;
use self::cache::Entry;
use self::kept::Kept;
pub(crate) use self::value::{Nodes, Value};
use crate::Selector;
use crate::plan::{Arithmetic, Expr, NameRef, Path, Plan, Start};
use crate::tree::{NameId, NodeId, Tree};

/// As a number of nodes wanted.
pub(crate) const ALL: usize = usize::MAX;

/// The node that an expression is about, and its place among those being tested.
#[derive(Clone, Copy)]
struct Focus {
    node: NodeId,
    position: usize,
    size: usize,
}

impl Focus {
    fn on(node: NodeId) -> Self {
        Self { node, position: 1, size: 1 }
    }
}

/// What an evaluation keeps in one of the plan's slots.
#[derive(Default)]
struct Remembered {
    value: OnceCell<Arc<Kept>>,
    /// For `:nth-child(n of S)`: each counted element's place from the start and from the end.
    places: RefCell<HashMap<u32, Option<[u32; 2]>>>,
}

pub(crate) struct Evaluator<'a> {
    tree: &'a Tree,
    plan: &'a Plan,
    selector: &'a Selector,
    names: SmallVec<[NameId; 8]>,
    slots: Vec<Remembered>,
    scope: NodeId,
    /// What the document keeps for this selector.
    entry: OnceCell<Arc<Entry>>,
    /// About how many nodes have been visited.
    work: Cell<usize>,
    has_cut: Cell<bool>,
}

impl<'a> Evaluator<'a> {
    #[inline]
    pub fn new(tree: &'a Tree, selector: &'a Selector) -> Self {
        let plan = selector.plan();
        let mut names = SmallVec::new();
        for name in &plan.names {
            names.push(tree.names.find(if tree.is_xml { &name.written } else { &name.lower }));
        }
        let mut slots = Vec::new();
        (0..plan.slots).for_each(|_| slots.push(Remembered::default()));
        Self {
            tree,
            plan,
            selector,
            names,
            slots,
            scope: NodeId::DOCUMENT,
            entry: tree.cache.find(selector).map_or_else(OnceCell::new, OnceCell::from),
            work: Cell::new(0),
            has_cut: Cell::new(false),
        }
    }

    /// The selector's value. A set of nodes is either whole, or cut to exactly the first `want`.
    #[inline]
    pub fn run(&mut self, start: NodeId, want: usize) -> Value<'a> {
        self.scope = start;
        self.slots.iter_mut().for_each(|slot| slot.places.get_mut().clear());
        self.counted(|| self.cached(&self.plan.root, Focus::on(start), want))
    }

    /// Whether any set has been cut. If not, every value has been whole.
    pub fn has_cut(&self) -> bool {
        self.has_cut.get()
    }

    #[inline]
    fn name(&self, name: NameRef) -> NameId {
        self.names[name.0]
    }

    #[inline]
    fn value(&self, expr: &'a Expr, focus: Focus) -> Value<'a> {
        self.value_up_to(expr, focus, ALL)
    }

    /// A value whose nodes may be cut, as for [`run`](Self::run).
    fn value_up_to(&self, expr: &'a Expr, focus: Focus, want: usize) -> Value<'a> {
        match expr {
            Expr::Text(text) => Value::Text(Cow::Borrowed(text)),
            Expr::Number(number) => Value::Number(*number),
            Expr::Variable(index) => self.selector.variables()[*index].value(),
            Expr::Path(path) => Value::Nodes(self.path(path, focus, want)),
            Expr::Union(parts) => {
                let nodes_of = |part| self.value_up_to(part, focus, want).into_nodes();
                let mut nodes = parts.iter().flat_map(nodes_of).collect();
                put_in_order(&mut nodes);
                if self.has_cut() {
                    nodes.truncate(want);
                }
                Value::Nodes(nodes)
            }
            Expr::Arithmetic(operator, pair) => {
                let (left, right) = (self.number(&pair[0], focus), self.number(&pair[1], focus));
                Value::Number(match operator {
                    Arithmetic::Add => left + right,
                    Arithmetic::Subtract => left - right,
                    Arithmetic::Multiply => left * right,
                    Arithmetic::Divide => left / right,
                    Arithmetic::Remainder => left % right,
                })
            }
            Expr::Negate(inner) => Value::Number(-self.number(inner, focus)),
            Expr::Call(function, arguments) => self.call(*function, arguments, focus),
            Expr::Once(slot, inner) => self.head(&self.once(*slot, inner, focus).value, want),
            Expr::Cached(cached) => self.cached(cached, focus, want),
            Expr::And(_)
            | Expr::Or(_)
            | Expr::Compare(..)
            | Expr::Matches(..)
            | Expr::Attribute(_)
            | Expr::Nth(_)
            | Expr::IsScope => Value::Boolean(self.truth(expr, focus)),
        }
    }

    /// A value, without a copy if it is remembered.
    fn shared(&self, expr: &'a Expr, focus: Focus) -> Cow<'_, Value<'a>> {
        let Expr::Once(slot, inner) = expr else { return Cow::Owned(self.value(expr, focus)) };
        Cow::Borrowed(&self.once(*slot, inner, focus).value)
    }

    #[inline]
    fn truth(&self, expr: &'a Expr, focus: Focus) -> bool {
        match expr {
            Expr::Attribute(test) => self.has_attribute(test, focus.node),
            Expr::And(parts) => parts.iter().all(|part| self.truth(part, focus)),
            Expr::Or(parts) | Expr::Union(parts) => {
                parts.iter().any(|part| self.truth(part, focus))
            }
            Expr::Path(Path { start: Start::Context, steps }) => self.reaches(focus.node, steps),
            Expr::Compare(comparison, pair) => self.compare(*comparison, pair, focus),
            Expr::Matches(text, regex) => regex.is_match(&self.text(text, focus)),
            Expr::Nth(nth) => self.is_nth(nth, focus.node.index()),
            Expr::IsScope => focus.node == self.scope,
            _ => self.value_up_to(expr, focus, 1).truth(),
        }
    }

    fn number(&self, expr: &'a Expr, focus: Focus) -> f64 {
        self.scalar(expr, focus).number(self.tree)
    }

    fn text(&self, expr: &'a Expr, focus: Focus) -> Cow<'a, str> {
        self.scalar(expr, focus).into_text(self.tree)
    }

    /// A value that is to be read as a number or as text, for which only its first node counts.
    #[inline]
    fn scalar(&self, expr: &'a Expr, focus: Focus) -> Value<'a> {
        let value = self.value_up_to(expr, focus, 1);
        self.spend_on_texts(value.nodes().get(..1).unwrap_or_default());
        value
    }

    #[inline]
    fn spend_on_texts(&self, nodes: &[NodeId]) {
        for node in nodes.iter().filter(|node| !node.is_owned()) {
            self.spend(self.tree.descendants(node.index()).len());
        }
    }
}

#[inline(always)]
fn one(node: NodeId) -> Nodes {
    Nodes::from_buf_and_len([node; _], 1)
}

#[inline]
fn put_in_order(nodes: &mut Nodes) {
    if !nodes.is_sorted_by(|a, b| a < b) {
        // Disorder here is a few long runs, which the stable sort merges in linear time.
        nodes.sort();
        nodes.dedup();
    }
}
