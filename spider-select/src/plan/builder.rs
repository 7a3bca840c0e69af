//! Puts a plan together for both parsers, choosing the cheapest form with the same meaning.

use super::{
    AttributeTest, Axis, Comparison, Expr, Function, Name, NameRef, Operator, Path, Plan, Start,
    Step, Test, Type, caching,
};
use crate::SelectorError;

#[derive(Default)]
pub(crate) struct Builder {
    names: Vec<Name>,
    name_refs: foldhash::HashMap<String, NameRef>,
    variables: Vec<(String, usize)>,
    slots: usize,
    pub dead_end: Option<SelectorError>,
    pub absolute_at: Option<usize>,
}

impl Builder {
    pub fn finish(self, expr: Expr) -> Plan {
        let Self { names, variables, slots, dead_end, absolute_at, .. } = self;
        let (root, cache_slots) = caching::assign_slots(expr);
        Plan { root, names, variables, slots, cache_slots, dead_end, absolute_at }
    }

    pub fn name(&mut self, written: &str) -> NameRef {
        *self.name_refs.entry(written.into()).or_insert_with(|| {
            self.names.push(Name { written: written.into(), lower: written.to_ascii_lowercase() });
            NameRef(self.names.len() - 1)
        })
    }

    pub fn variable(&mut self, name: &str, at: usize) -> Expr {
        let known = self.variables.iter().position(|(known, _)| known == name);
        Expr::Variable(known.unwrap_or_else(|| {
            self.variables.push((name.into(), at));
            self.variables.len() - 1
        }))
    }

    pub fn slot(&mut self) -> usize {
        self.slots += 1;
        self.slots - 1
    }

    pub fn add_predicate(&mut self, step: &mut Step, predicate: Expr) {
        let predicate = self.predicate(predicate);
        if predicate.may_be_number() || !step.positional.is_empty() || reads_position(&predicate) {
            step.positional.push(predicate);
        } else {
            step.filters.push(predicate);
        }
    }

    /// Readies an expression to be run for many nodes.
    pub fn predicate(&mut self, expr: Expr) -> Expr {
        let mut expr = match expr {
            Expr::Compare(Comparison::Equal, pair) => match *pair {
                [
                    Expr::Call(Function::Position, _),
                    index @ (Expr::Number(_) | Expr::Call(Function::Last, _)),
                ] => index,
                pair => Expr::Compare(Comparison::Equal, pair.into()),
            },
            expr => condition(expr),
        };
        self.hoist(&mut expr);
        expr
    }

    /// Marks the largest parts that ignore the context, such as `//link/@href`, to be run once.
    fn hoist(&mut self, expr: &mut Expr) {
        if expr.reads_context() {
            expr.operands_mut().iter_mut().for_each(|part| self.hoist(part));
        } else if !expr.is_constant() {
            let inner = std::mem::replace(expr, Expr::IsScope);
            *expr = Expr::Once(self.slot(), Box::new(inner));
        }
    }

    /// The start of `(nodes)[predicates]`. `(preceding::h1)[last()]` becomes `preceding::h1[1]`.
    pub fn start(mut nodes: Expr, mut predicates: Vec<Expr>) -> Start {
        if let Expr::Path(Path { start: Start::Context, steps }) = &mut nodes
            && let [step] = &mut steps[..]
            && step.positional.is_empty()
            && let Some(Expr::Call(Function::Last, _)) = predicates.first()
        {
            let last = predicates.remove(0);
            step.positional.push(if step.axis.is_reverse() { Expr::Number(1.0) } else { last });
        }
        Start::Nodes(Box::new(nodes), predicates)
    }

    /// Appends a step, with `//name` made into one scan rather than a visit to every node.
    pub fn push_step(steps: &mut Vec<Step>, mut step: Step) {
        let is_bare = |step: &Step, axis| {
            step.axis == axis && step.test == Test::Node && !step.has_predicates()
        };
        if is_bare(&step, Axis::Itself) {
            return;
        }
        if step.axis == Axis::Child
            && steps.pop_if(|s| is_bare(s, Axis::DescendantOrSelf)).is_some()
        {
            if step.positional.is_empty() {
                step.axis = Axis::Descendant;
            } else {
                // Positions count within each parent, so first find the parents that matter.
                steps.push(Step::new(Axis::Descendant, step.test.clone()));
                steps.push(Step::new(Axis::Parent, Test::Node));
            }
        }
        steps.push(step);
    }

    pub fn call(&mut self, function: Function, mut arguments: Vec<Expr>) -> Expr {
        match (function, &mut arguments[..]) {
            (Function::Contains | Function::StartsWith, [subject, Expr::Text(part)]) => {
                if let Some(name) = attribute_name(subject).filter(|_| !part.is_empty()) {
                    let operator = match function {
                        Function::Contains => Operator::Contains,
                        _ => Operator::StartsWith,
                    };
                    return attribute_test(name, operator, part);
                }
            }
            (Function::HasClass, [Expr::Text(class)]) => {
                return attribute_test(self.name("class"), Operator::HasWord, class);
            }
            (Function::Not | Function::Boolean, [argument]) => {
                *argument = condition(std::mem::replace(argument, Expr::IsScope));
            }
            (_, []) if function.defaults_to_context() => arguments.push(Expr::relative(Vec::new())),
            _ => {}
        }
        Expr::Call(function, arguments)
    }

    pub fn compare(&mut self, comparison: Comparison, pair: [Expr; 2]) -> Expr {
        if let [subject, Expr::Text(value)] | [Expr::Text(value), subject] = &pair
            && let Some(name) = attribute_name(subject).filter(|_| comparison == Comparison::Equal)
        {
            return attribute_test(name, Operator::Equals, value);
        }
        let [left, right] = pair;
        match (left, right) {
            (Expr::Path(path), fixed) if is_search(&path, &fixed) => {
                self.search(path, comparison, fixed)
            }
            (fixed, Expr::Path(path)) if is_search(&path, &fixed) => {
                self.search(path, comparison.mirrored(), fixed)
            }
            (left, right) => Expr::Compare(comparison, Box::new([left, right])),
        }
    }

    /// `preceding::dt = 'x'` as `boolean(preceding::dt[. = 'x'])`, which tests each `dt` once.
    fn search(&mut self, mut path: Path, comparison: Comparison, fixed: Expr) -> Expr {
        if let Some(last) = path.steps.last_mut() {
            let pair = [Expr::relative(Vec::new()), fixed];
            self.add_predicate(last, Expr::Compare(comparison, Box::new(pair)));
        }
        Expr::Call(Function::Boolean, vec![Expr::Path(path)])
    }

    /// `parts` joined by `and` or `or`.
    pub fn connect(join: fn(Vec<Expr>) -> Expr, parts: Vec<Expr>) -> Expr {
        match <[Expr; 1]>::try_from(parts) {
            Ok([only]) => only,
            Err(parts) => join(parts.into_iter().map(condition).collect()),
        }
    }

    pub fn attribute(&mut self, name: &str, operator: Operator, value: &str) -> Expr {
        attribute_test(self.name(name), operator, value)
    }
}

fn attribute_test(name: NameRef, operator: Operator, value: &str) -> Expr {
    Expr::Attribute(AttributeTest { name, operator, value: value.into(), ignore_case: false })
}

/// An expression of which only the truth is wanted.
fn condition(expr: Expr) -> Expr {
    attribute_name(&expr).map_or(expr, |name| attribute_test(name, Operator::Exists, ""))
}

/// The name in a plain `@name`.
fn attribute_name(expr: &Expr) -> Option<NameRef> {
    let Expr::Path(Path { start: Start::Context, steps }) = expr else { return None };
    match &steps[..] {
        [step @ Step { axis: Axis::Attribute, test: Test::Name(name), .. }] => {
            (!step.has_predicates()).then_some(*name)
        }
        _ => None,
    }
}

/// Whether a comparison looks along `path` for something that is the same from every node.
/// A boolean, which a variable may be, is compared with the whole set rather than with each node.
fn is_search(path: &Path, fixed: &Expr) -> bool {
    matches!(path.start, Start::Context)
        && path.steps.iter().any(Step::is_sweeping)
        && !matches!(fixed.value_type(), Type::Boolean | Type::Scalar)
        && !fixed.reads_context()
}

fn reads_position(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(function, _) if function.reads_position())
        || expr.operands().iter().any(reads_position)
}
