//! The evaluator's shortcuts agree with XPath as the standard words it: one node at a time.

use proptest::prelude::*;
use proptest::sample::select;
use typed_spider_select::Document;

use crate::{seeded, xpath};

/// Elements in document order. Node 0 is the document.
struct Model {
    parents: Vec<usize>,
    names: Vec<&'static str>,
}

#[derive(Clone, Debug)]
struct Step(&'static str, &'static str, Vec<Predicate>);

#[derive(Clone, Debug)]
enum Predicate {
    At(usize),
    UpTo(usize),
    Last,
    Even,
    Has(Vec<Step>),
    Not(Box<Predicate>),
    Or(Vec<Step>, Vec<Step>),
}

impl Model {
    /// Each element first closes some of those that are open, though never the root.
    fn new(elements: &[(usize, &'static str)]) -> (Self, String) {
        let mut model = Self { parents: vec![0, 0], names: vec!["", "a"] };
        let (mut open, mut markup) = (vec![1], "<a n='1'>".to_owned());
        for &(closes, name) in elements {
            for closed in open.split_off(open.len().saturating_sub(closes).max(1)).iter().rev() {
                markup += &format!("</{}>", model.names[*closed]);
            }
            markup += &format!("<{name} n='{}'>", model.names.len());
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
        for predicate in predicates {
            let size = nodes.len();
            let kept = (1..).zip(nodes).filter(|&(at, node)| self.holds(predicate, node, at, size));
            nodes = kept.map(|(_, node)| node).collect();
        }
        nodes
    }

    fn path(&self, from: Vec<usize>, steps: &[Step]) -> Vec<usize> {
        steps.iter().fold(from, |nodes, step| {
            let reached = nodes.into_iter().flat_map(|node| self.step(node, step));
            reached.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
        })
    }

    fn holds(&self, predicate: &Predicate, node: usize, at: usize, size: usize) -> bool {
        let has = |steps| !self.path(vec![node], steps).is_empty();
        match predicate {
            Predicate::At(index) => at == *index,
            Predicate::UpTo(index) => at <= *index,
            Predicate::Last => at == size,
            Predicate::Even => at.is_multiple_of(2),
            Predicate::Has(steps) => has(steps),
            Predicate::Not(inner) => !self.holds(inner, node, at, size),
            Predicate::Or(left, right) => has(left) || has(right),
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

fn write_predicate(predicate: &Predicate) -> String {
    match predicate {
        Predicate::At(index) => format!("position() = {index}"),
        Predicate::UpTo(index) => format!("position() <= {index}"),
        Predicate::Last => "position() = last()".into(),
        Predicate::Even => "position() mod 2 = 0".into(),
        Predicate::Has(steps) => write_path(steps),
        Predicate::Not(inner) => format!("not({})", write_predicate(inner)),
        Predicate::Or(left, right) => format!("{} or {}", write_path(left), write_path(right)),
    }
}

fn steps(predicate: impl Strategy<Value = Predicate>) -> impl Strategy<Value = Vec<Step>> {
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

fn predicate() -> impl Strategy<Value = Predicate> {
    let simple = prop_oneof![
        (1..3usize).prop_map(Predicate::At),
        (1..4usize).prop_map(Predicate::UpTo),
        Just(Predicate::Last),
        Just(Predicate::Even),
    ];
    simple.prop_recursive(2, 8, 2, |inner| {
        prop_oneof![
            steps(inner.clone()).prop_map(Predicate::Has),
            steps(inner.clone()).prop_map(|steps| Predicate::Not(Predicate::Has(steps).into())),
            inner.clone().prop_map(|inner| Predicate::Not(inner.into())),
            (steps(inner.clone()), steps(inner)).prop_map(|(a, b)| Predicate::Or(a, b)),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn paths_agree_with_the_definition(
        elements in prop::collection::vec((0..3usize, select(&["a", "b"][..])), 10..30),
        path in steps(predicate()),
    ) {
        let (model, markup) = Model::new(&elements);
        let expected = model.path((0..model.names.len()).collect(), &path);
        let expected: Vec<_> = expected.iter().map(usize::to_string).collect();
        let source = format!("//{}/@n", write_path(&path));
        let found = xpath(&Document::new(Some("text/xml"), markup.clone()), &source);
        prop_assert_eq!(found, expected, "{} in {}", source, markup);
    }
}
