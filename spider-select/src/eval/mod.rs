//! Runs a plan on a tree. A path moves whole sets of nodes at a time, which keeps it linear.

mod axis;
mod filter;
mod function;
mod position;
mod value;

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

pub(crate) use self::value::{Nodes, Value};
use crate::Variable;
use crate::plan::{Arithmetic, Comparison, Expr, NameRef, Path, Plan, Start, Step, Type};
use crate::tree::{NameId, NodeId, Tree};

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
struct Remembered<'a> {
    value: OnceCell<Value<'a>>,
    /// The texts of `value`, for equality tests.
    texts: OnceCell<HashSet<String>>,
    /// For `:nth-child(n of S)`: each counted element's place from the start and from the end.
    places: RefCell<HashMap<u32, Option<[u32; 2]>>>,
}

pub(crate) struct Evaluator<'a> {
    tree: &'a Tree,
    plan: &'a Plan,
    variables: &'a [Variable],
    names: SmallVec<[NameId; 8]>,
    slots: Vec<Remembered<'a>>,
    ids: OnceCell<HashMap<&'a str, u32>>,
    scope: NodeId,
}

impl<'a> Evaluator<'a> {
    pub fn new(tree: &'a Tree, plan: &'a Plan, variables: &'a [Variable]) -> Self {
        let names =
            plan.names.iter().map(|name| if tree.is_xml { &name.written } else { &name.lower });
        Self {
            tree,
            plan,
            variables,
            names: names.map(|name| tree.names.find(name)).collect(),
            slots: std::iter::repeat_with(Remembered::default).take(plan.slots).collect(),
            ids: OnceCell::new(),
            scope: NodeId::DOCUMENT,
        }
    }

    pub fn run(&mut self, start: NodeId) -> Value<'a> {
        self.scope = start;
        self.slots.iter_mut().for_each(|slot| slot.places.get_mut().clear());
        self.value(&self.plan.expr, Focus::on(start))
    }

    #[inline]
    fn name(&self, name: NameRef) -> NameId {
        self.names[name.0]
    }

    fn value(&self, expr: &'a Expr, focus: Focus) -> Value<'a> {
        match expr {
            Expr::Text(text) => Value::Text(Cow::Borrowed(text)),
            Expr::Number(number) => Value::Number(*number),
            Expr::Variable(index) => self.variables[*index].value(),
            Expr::Path(path) => Value::Nodes(self.path(path, focus)),
            Expr::Union(parts) => {
                let mut nodes = parts.iter().flat_map(|part| self.nodes(part, focus)).collect();
                put_in_order(&mut nodes);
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
            Expr::Once(..) => self.shared(expr, focus).into_owned(),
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
        Cow::Borrowed(self.slots[*slot].value.get_or_init(|| self.value(inner, focus)))
    }

    #[inline]
    fn truth(&self, expr: &'a Expr, focus: Focus) -> bool {
        match expr {
            Expr::Attribute(test) => self.has_attribute(test, focus.node),
            Expr::And(parts) => parts.iter().all(|part| self.truth(part, focus)),
            Expr::Or(parts) => parts.iter().any(|part| self.truth(part, focus)),
            Expr::Compare(comparison, pair) => self.compare(*comparison, pair, focus),
            Expr::Matches(text, regex) => regex.is_match(&self.text(text, focus)),
            Expr::Nth(nth) => self.is_nth(nth, focus.node.index()),
            Expr::IsScope => focus.node == self.scope,
            _ => self.shared(expr, focus).truth(),
        }
    }

    fn compare(&self, comparison: Comparison, pair: &'a [Expr; 2], focus: Focus) -> bool {
        // `@href = //link/@href` looks each node up, rather than comparing it with every link.
        if let [own, fixed @ Expr::Once(slot, _)] | [fixed @ Expr::Once(slot, _), own] = pair
            && comparison == Comparison::Equal
            && fixed.value_type() == Type::Nodes
            && matches!(own.value_type(), Type::Nodes | Type::Text)
        {
            let collect =
                || self.shared(fixed, focus).texts(self.tree).map(Cow::into_owned).collect();
            let known = self.slots[*slot].texts.get_or_init(collect);
            return self.shared(own, focus).texts(self.tree).any(|text| known.contains(&*text));
        }
        let (left, right) = (self.shared(&pair[0], focus), self.shared(&pair[1], focus));
        value::compare(comparison, &left, &right, self.tree)
    }

    fn number(&self, expr: &'a Expr, focus: Focus) -> f64 {
        self.shared(expr, focus).number(self.tree)
    }

    fn text(&self, expr: &'a Expr, focus: Focus) -> Cow<'a, str> {
        match self.shared(expr, focus) {
            Cow::Borrowed(Value::Nodes(nodes)) => {
                Value::Nodes(nodes.iter().take(1).copied().collect())
            }
            value => value.into_owned(),
        }
        .into_text(self.tree)
    }

    /// The parser has checked that `expr` gives nodes.
    fn nodes(&self, expr: &'a Expr, focus: Focus) -> Nodes {
        match self.value(expr, focus) {
            Value::Nodes(nodes) => nodes,
            _ => Nodes::new(),
        }
    }

    fn path(&self, path: &'a Path, focus: Focus) -> Nodes {
        let start = match &path.start {
            Start::Document => Nodes::from_elem(NodeId::DOCUMENT, 1),
            Start::Context => Nodes::from_elem(focus.node, 1),
            Start::Nodes(inner, predicates) => {
                let mut nodes = self.nodes(inner, focus);
                self.keep_by_position(&mut nodes, predicates);
                nodes
            }
        };
        self.steps(start, &path.steps)
    }

    fn steps(&self, mut nodes: Nodes, steps: &'a [Step]) -> Nodes {
        for step in steps {
            if nodes.is_empty() {
                break;
            }
            nodes = match step.positional.is_empty() {
                true => self.filtered(&nodes, step),
                false => self.positional_step(&nodes, step),
            };
        }
        nodes
    }

    /// All that a step reaches from any of `from`, before its positional predicates.
    fn filtered(&self, from: &[NodeId], step: &'a Step) -> Nodes {
        let mut nodes = self.along(from, step.axis, &step.test, &step.filters);
        for filter in &step.filters {
            self.keep(&mut nodes, filter);
        }
        nodes
    }
}

#[inline]
fn put_in_order(nodes: &mut Nodes) {
    if !nodes.is_sorted_by(|a, b| a < b) {
        // Disorder here is a few long runs, which the stable sort merges in linear time.
        nodes.sort();
        nodes.dedup();
    }
}
