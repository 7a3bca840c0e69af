//! The evaluator's shortcuts agree with XPath as the standard words it: one node at a time.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use typed_spider_select::{Document, Selector};

use crate::seeded;

/// Elements in document order. Node 0 is the document.
struct Model {
    parents: Vec<usize>,
    names: Vec<&'static str>,
}

#[derive(Clone, Debug)]
struct Step(&'static str, &'static str, Vec<Predicate>);

#[derive(Clone, Debug)]
enum Set {
    Relative(Vec<Step>),
    Absolute(Vec<Step>),
    Union(Vec<Step>, Vec<Step>),
    /// `(set)[predicate]`.
    Filtered(Box<Set>, Box<Predicate>),
}

#[derive(Clone, Debug)]
enum Number {
    Literal(f64),
    /// `$two`.
    Variable,
    Position,
    FromEnd(usize),
    Count(Set),
    /// The `v` of the first node.
    First(Set),
}

#[derive(Clone, Debug)]
enum Operand {
    Number(Number),
    Text(usize),
    /// The `v` of each node.
    Values(Set),
}

#[derive(Clone, Debug)]
enum Predicate {
    At(Number),
    Even,
    Compare(Operand, &'static str, Operand),
    Has(Set),
    Not(Box<Predicate>),
    And(Box<[Predicate; 2]>),
    Or(Box<[Predicate; 2]>),
}

/// A node, its position, and the number of nodes being tested.
type Focus = (usize, usize, usize);

/// An element's attribute `v`, which some others share.
fn value_of(node: usize) -> usize {
    node * node % 11
}

impl Model {
    /// Each element first closes some of those that are open, though never the root.
    fn new(elements: &[(usize, &'static str)]) -> (Self, String) {
        let mut model = Self { parents: vec![0, 0], names: vec!["", "a"] };
        let (mut open, mut markup) = (vec![1], "<a n='1' v='1'>".to_owned());
        for &(closes, name) in elements {
            for closed in open.split_off(open.len().saturating_sub(closes).max(1)).iter().rev() {
                markup += &format!("</{}>", model.names[*closed]);
            }
            let node = model.names.len();
            markup += &format!("<{name} n='{node}' v='{}'>", value_of(node));
            model.parents.push(*open.last().unwrap());
            open.push(model.names.len());
            model.names.push(name);
        }
        (model, markup)
    }

    fn is_inside(&self, node: usize, outer: usize) -> bool {
        node != 0 && (self.parents[node] == outer || self.is_inside(self.parents[node], outer))
    }

    fn step(&self, from: usize, Step(axis, name, predicates): &Step) -> Vec<usize> {
        let is_sibling = |to: usize| from != 0 && self.parents[to] == self.parents[from];
        let on_axis = |&to: &usize| match *axis {
            "self::" => to == from,
            "" => self.parents[to] == from,
            "parent::" => self.parents[from] == to,
            "descendant::" => self.is_inside(to, from),
            "descendant-or-self::" => to == from || self.is_inside(to, from),
            "ancestor::" => self.is_inside(from, to),
            "ancestor-or-self::" => to == from || self.is_inside(from, to),
            "following::" => to > from && !self.is_inside(to, from),
            "preceding::" => to < from && !self.is_inside(from, to),
            "following-sibling::" => to > from && is_sibling(to),
            _ => to < from && is_sibling(to),
        };
        let named = |&to: &usize| *name == "*" || self.names[to] == *name;
        let mut nodes: Vec<_> = (1..self.names.len()).filter(on_axis).filter(named).collect();
        if axis.starts_with("ancestor") || axis.starts_with("preceding") {
            nodes.reverse();
        }
        predicates.iter().fold(nodes, |nodes, predicate| self.filter(nodes, predicate))
    }

    fn filter(&self, nodes: Vec<usize>, predicate: &Predicate) -> Vec<usize> {
        let size = nodes.len();
        let kept = (1..).zip(nodes).filter(|&(at, node)| self.holds(predicate, (node, at, size)));
        kept.map(|(_, node)| node).collect()
    }

    fn path(&self, from: Vec<usize>, steps: &[Step]) -> Vec<usize> {
        steps.iter().fold(from, |nodes, step| {
            let reached = nodes.into_iter().flat_map(|node| self.step(node, step));
            reached.collect::<BTreeSet<_>>().into_iter().collect()
        })
    }

    fn set(&self, set: &Set, from: usize) -> Vec<usize> {
        match set {
            Set::Relative(steps) => self.path(vec![from], steps),
            Set::Absolute(steps) => self.path(vec![1], steps),
            Set::Union(left, right) => {
                let both = [left, right].map(|steps| self.path(vec![from], steps));
                both.concat().into_iter().collect::<BTreeSet<_>>().into_iter().collect()
            }
            Set::Filtered(set, predicate) => self.filter(self.set(set, from), predicate),
        }
    }

    fn number(&self, number: &Number, (node, at, size): Focus) -> f64 {
        match number {
            Number::Literal(number) => *number,
            Number::Variable => 2.0,
            Number::Position => at as f64,
            Number::FromEnd(back) => size as f64 - *back as f64,
            Number::Count(set) => self.set(set, node).len() as f64,
            Number::First(set) => {
                self.set(set, node).first().map_or(f64::NAN, |&first| value_of(first) as f64)
            }
        }
    }

    /// Each text is a plain number, so texts compare as their numbers do.
    fn numbers(&self, operand: &Operand, focus: Focus) -> Vec<f64> {
        match operand {
            Operand::Number(number) => vec![self.number(number, focus)],
            Operand::Text(number) => vec![*number as f64],
            Operand::Values(set) => {
                self.set(set, focus.0).into_iter().map(|node| value_of(node) as f64).collect()
            }
        }
    }

    fn holds(&self, predicate: &Predicate, focus: Focus) -> bool {
        let (node, at, _) = focus;
        match predicate {
            Predicate::At(number) => self.number(number, focus) == at as f64,
            Predicate::Even => at.is_multiple_of(2),
            Predicate::Compare(left, operator, right) => {
                let holds = |left: &f64, right: &f64| match *operator {
                    "=" => left == right,
                    "!=" => left != right,
                    "<" => left < right,
                    "<=" => left <= right,
                    ">" => left > right,
                    _ => left >= right,
                };
                let rights = self.numbers(right, focus);
                self.numbers(left, focus).iter().any(|left| rights.iter().any(|r| holds(left, r)))
            }
            Predicate::Has(set) => !self.set(set, node).is_empty(),
            Predicate::Not(inner) => !self.holds(inner, focus),
            Predicate::And(parts) => parts.iter().all(|part| self.holds(part, focus)),
            Predicate::Or(parts) => parts.iter().any(|part| self.holds(part, focus)),
        }
    }
}

fn write_path(steps: &[Step]) -> String {
    let write_step = |Step(axis, name, predicates): &Step| {
        let predicates = predicates.iter().map(|p| format!("[{}]", write_predicate(p)));
        format!("{axis}{name}{}", predicates.collect::<String>())
    };
    steps.iter().map(write_step).collect::<Vec<_>>().join("/")
}

fn write_set(set: &Set) -> String {
    match set {
        Set::Relative(steps) => write_path(steps),
        Set::Absolute(steps) => format!("/*/{}", write_path(steps)),
        Set::Union(left, right) => format!("({} | {})", write_path(left), write_path(right)),
        Set::Filtered(set, predicate) => {
            format!("({})[{}]", write_set(set), write_predicate(predicate))
        }
    }
}

fn write_number(number: &Number) -> String {
    match number {
        Number::Literal(number) => number.to_string(),
        Number::Variable => "$two".into(),
        Number::Position => "position()".into(),
        Number::FromEnd(0) => "last()".into(),
        Number::FromEnd(back) => format!("last() - {back}"),
        Number::Count(set) => format!("count({})", write_set(set)),
        Number::First(set) => format!("number({}/@v)", write_set(set)),
    }
}

fn write_operand(operand: &Operand) -> String {
    match operand {
        Operand::Number(number) => write_number(number),
        Operand::Text(number) => format!("'{number}'"),
        Operand::Values(set) => format!("{}/@v", write_set(set)),
    }
}

fn write_predicate(predicate: &Predicate) -> String {
    let condition = |predicate: &Predicate| match predicate {
        Predicate::At(number) => format!("position() = {}", write_number(number)),
        other => write_predicate(other),
    };
    match predicate {
        Predicate::At(number) => write_number(number),
        Predicate::Even => "position() mod 2 = 0".into(),
        Predicate::Compare(left, operator, right) => {
            format!("{} {operator} {}", write_operand(left), write_operand(right))
        }
        Predicate::Has(set) => write_set(set),
        Predicate::Not(inner) => format!("not({})", condition(inner)),
        Predicate::And(parts) => format!("({} and {})", condition(&parts[0]), condition(&parts[1])),
        Predicate::Or(parts) => format!("({} or {})", condition(&parts[0]), condition(&parts[1])),
    }
}

fn steps(predicate: BoxedStrategy<Predicate>) -> impl Strategy<Value = Vec<Step>> {
    const AXES: &[&str] = &[
        "",
        "",
        "self::",
        "parent::",
        "descendant::",
        "descendant-or-self::",
        "ancestor::",
        "ancestor-or-self::",
        "following::",
        "preceding::",
        "following-sibling::",
        "preceding-sibling::",
    ];
    let predicates = prop_oneof![Just(Vec::new()), prop::collection::vec(predicate, 1..3)];
    let step = (select(AXES), select(&["*", "*", "a", "b"][..]), predicates);
    prop::collection::vec(step.prop_map(|(axis, name, all)| Step(axis, name, all)), 1..3)
}

fn set(predicate: BoxedStrategy<Predicate>) -> BoxedStrategy<Set> {
    let steps = steps(predicate.clone()).boxed();
    let plain = prop_oneof![
        6 => steps.clone().prop_map(Set::Relative),
        1 => steps.clone().prop_map(Set::Absolute),
        1 => (steps.clone(), steps).prop_map(|(left, right)| Set::Union(left, right)),
    ];
    (plain, prop::option::weighted(0.15, predicate))
        .prop_map(|(set, predicate)| match predicate {
            Some(predicate) => Set::Filtered(set.into(), predicate.into()),
            None => set,
        })
        .boxed()
}

fn fixed_number() -> impl Strategy<Value = Number> {
    prop_oneof![
        4 => select(&[1.0, 1.0, 1.0, 2.0, 2.0, 3.0, 4.0, 0.0, 1.5][..]).prop_map(Number::Literal),
        1 => Just(Number::Variable),
        3 => select(&[0, 0, 1, 2][..]).prop_map(Number::FromEnd),
    ]
}

fn predicate(depth: u32) -> BoxedStrategy<Predicate> {
    let operator = || select(&["=", "=", "=", "!=", "<", "<=", ">", ">="][..]);
    let position =
        (operator(), fixed_number(), any::<bool>()).prop_map(|(operator, bound, flip)| {
            let mut sides = [Number::Position, bound];
            sides.rotate_left(flip.into());
            let [left, right] = sides.map(Operand::Number);
            Predicate::Compare(left, operator, right)
        });
    let position = position.boxed();
    let simple = prop_oneof![
        3 => fixed_number().prop_map(Predicate::At),
        3 => position.clone(),
        1 => [position.clone(), position].prop_map(|parts| Predicate::And(parts.into())),
        1 => Just(Predicate::Even),
    ];
    if depth == 0 {
        return simple.boxed();
    }
    let inner = predicate(depth - 1);
    let set = set(inner.clone());
    let operand = prop_oneof![
        1 => fixed_number().prop_map(Operand::Number),
        1 => (0..6usize).prop_map(Operand::Text),
        2 => set.clone().prop_map(|set| Operand::Number(Number::Count(set))),
        1 => set.clone().prop_map(|set| Operand::Number(Number::First(set))),
        1 => Just(Operand::Values(Set::Relative(vec![Step("self::", "*", Vec::new())]))),
        4 => set.clone().prop_map(Operand::Values),
    ];
    let operand = operand.boxed();
    let compare = (operand.clone(), operator(), operand);
    let pair = || [inner.clone(), inner.clone()];
    prop_oneof![
        3 => simple,
        4 => compare.prop_map(|(left, operator, right)| Predicate::Compare(left, operator, right)),
        3 => set.clone().prop_map(Predicate::Has),
        1 => set.clone().prop_map(|set| Predicate::Not(Predicate::Has(set).into())),
        1 => set.prop_map(|set| Predicate::At(Number::Count(set))),
        1 => inner.clone().prop_map(|inner| Predicate::Not(inner.into())),
        1 => pair().prop_map(|parts| Predicate::And(parts.into())),
        1 => pair().prop_map(|parts| Predicate::Or(parts.into())),
    ]
    .boxed()
}

/// Deep trees, and trees with long runs of siblings.
fn elements(most: usize) -> impl Strategy<Value = Vec<(usize, &'static str)>> {
    const CLOSES: &[&[usize]] = &[&[0, 1, 2], &[0, 1, 1, 1, 1, 1, 1, 1, 1, 2], &[0, 9, 9]];
    select(CLOSES).prop_flat_map(move |closes| {
        prop::collection::vec((select(closes), select(&["a", "b"][..])), most / 3..most)
    })
}

/// Runs `source` from each element, often enough that the document comes to cache what it can.
fn check_each_element(
    markup: &str,
    source: &str,
    expected: impl Fn(usize) -> Vec<String>,
) -> Result<(), TestCaseError> {
    let document = Document::new(Some("text/xml"), markup.to_owned());
    let elements = document.select(Selector::xpath("//*")?);
    let selector = Selector::xpath_with(source, &[("two", 2.into())])?;
    let expected: Vec<_> = (1..=elements.len()).map(expected).collect();
    for round in 0..4 {
        for ((node, element), expected) in (1..).zip(elements.iter()).zip(&expected) {
            let found = element.select(&selector);
            let found = found.iter().map(|found| found.attr("n").map_or(found.text(), Into::into));
            let found: Vec<_> = found.collect();
            prop_assert_eq!(
                &found,
                expected,
                "{} from {}, round {}, in {}",
                source,
                node,
                round,
                markup
            );
        }
    }
    prop_assert_eq!(elements.select(&selector).len(), expected.concat().len(), "{}", source);
    Ok(())
}

/// One step that reaches many nodes, and perhaps one down from them. Such paths are counted and
/// searched by text without being listed.
fn wide_path() -> impl Strategy<Value = Set> {
    const WIDE: &[&str] = &[
        "following::",
        "preceding::",
        "following-sibling::",
        "preceding-sibling::",
        "descendant::",
    ];
    let step = |axes: &'static [&str]| {
        let predicates = prop::option::weighted(0.2, predicate(0));
        (select(axes), select(&["*", "a", "b"][..]), predicates)
            .prop_map(|(axis, name, predicate)| Step(axis, name, Vec::from_iter(predicate)))
    };
    (step(WIDE), prop::option::of(step(&["", "self::", "descendant-or-self::"])))
        .prop_map(|(wide, down)| Set::Relative([wide].into_iter().chain(down).collect()))
}

fn written(nodes: Vec<usize>) -> Vec<String> {
    nodes.iter().map(usize::to_string).collect()
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn paths_agree_with_the_definition(elements in elements(30), path in steps(predicate(2))) {
        let (model, markup) = Model::new(&elements);
        let expected = written(model.path((0..model.names.len()).collect(), &path));
        let source = format!("//{}/@n", write_path(&path));
        let selector = Selector::xpath_with(&source, &[("two", 2.into())])?;
        let found = Document::new(Some("text/xml"), markup.clone()).select(selector).get_all();
        prop_assert_eq!(found, expected, "{} in {}", source, markup);
    }
}

proptest! {
    #![proptest_config(seeded(700))]

    #[test]
    fn sets_agree_from_each_element(elements in elements(40), set in set(predicate(1))) {
        let (model, markup) = Model::new(&elements);
        check_each_element(&markup, &write_set(&set), |node| written(model.set(&set, node)))?;
    }

    #[test]
    fn counts_agree_from_each_element(elements in elements(60), set in set(predicate(0))) {
        let (model, markup) = Model::new(&elements);
        let source = format!("count({})", write_set(&set));
        check_each_element(&markup, &source, |node| written(vec![model.set(&set, node).len()]))?;
    }

    #[test]
    fn wide_paths_agree_on_counts_and_texts(elements in elements(60), set in wide_path()) {
        let (model, markup) = Model::new(&elements);
        let expected = |node| {
            let reached = model.set(&set, node);
            let has_twin = reached.iter().any(|&other| value_of(other) == value_of(node));
            vec![format!("{}{has_twin}", reached.len())]
        };
        let source = format!("concat(count({0}/@n), @v = {0}/@v)", write_set(&set));
        check_each_element(&markup, &source, expected)?;
    }

    #[test]
    fn conditions_agree_from_each_element(elements in elements(60), condition in predicate(1)) {
        let (model, markup) = Model::new(&elements);
        let expected = |node| vec![(!model.holds(&condition, (node, 1, 1))).to_string()];
        let source = write_predicate(&Predicate::Not(condition.clone().into()));
        check_each_element(&markup, &source, expected)?;
    }
}
