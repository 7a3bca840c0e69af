//! XPath's four types, and its rules for converting and comparing them.

use std::borrow::Cow;

use foldhash::HashSet;
use smallvec::SmallVec;

use crate::plan::Comparison;
use crate::tree::{NodeId, Tree};

/// In document order without repeats, except while a step is building one.
pub(crate) type Nodes = SmallVec<[NodeId; 4]>;

#[derive(Clone, Debug)]
pub(crate) enum Value<'a> {
    Nodes(Nodes),
    Text(Cow<'a, str>),
    Number(f64),
    Boolean(bool),
}

impl<'a> Value<'a> {
    /// Its nodes. Other types have none.
    #[inline]
    pub fn nodes(&self) -> &[NodeId] {
        if let Self::Nodes(nodes) = self { nodes } else { &[] }
    }

    #[inline]
    pub fn into_nodes(self) -> Nodes {
        if let Self::Nodes(nodes) = self { nodes } else { Nodes::new() }
    }

    pub fn into_static(self) -> Value<'static> {
        match self {
            Self::Nodes(nodes) => Value::Nodes(nodes),
            Self::Text(text) => Value::Text(Cow::Owned(text.into_owned())),
            Self::Number(number) => Value::Number(number),
            Self::Boolean(truth) => Value::Boolean(truth),
        }
    }

    pub fn truth(&self) -> bool {
        match self {
            Self::Nodes(nodes) => !nodes.is_empty(),
            Self::Text(text) => !text.is_empty(),
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Boolean(truth) => *truth,
        }
    }

    pub fn number(&self, tree: &Tree) -> f64 {
        match self {
            Self::Nodes(nodes) => {
                nodes.first().map_or(f64::NAN, |&n| number(&tree.string_value(n)))
            }
            Self::Text(text) => number(text),
            Self::Number(number) => *number,
            Self::Boolean(truth) => f64::from(*truth),
        }
    }

    pub fn into_text(self, tree: &'a Tree) -> Cow<'a, str> {
        match self {
            Self::Nodes(nodes) => nodes.first().map(|&n| tree.string_value(n)).unwrap_or_default(),
            Self::Text(text) => text,
            Self::Number(f64::INFINITY) => "Infinity".into(),
            Self::Number(f64::NEG_INFINITY) => "-Infinity".into(),
            Self::Number(0.0) => "0".into(),
            Self::Number(number) => number.to_string().into(),
            Self::Boolean(truth) => if truth { "true" } else { "false" }.into(),
        }
    }

    /// The text of each node, or the one text of any other value.
    pub fn texts<'v>(&'v self, tree: &'v Tree) -> impl Iterator<Item = Cow<'v, str>> {
        let (nodes, single) = match self {
            Self::Nodes(nodes) => (&nodes[..], None),
            Self::Text(text) => (&[][..], Some(Cow::Borrowed(&**text))),
            other => (&[][..], Some(other.clone().into_text(tree))),
        };
        nodes.iter().map(|&node| tree.string_value(node)).chain(single)
    }

    /// The least of its numbers, or the greatest. NaN if it has none.
    pub fn extreme(&self, tree: &Tree, least: bool) -> f64 {
        self.numbers(tree).fold(f64::NAN, if least { f64::min } else { f64::max })
    }

    fn numbers<'v>(&'v self, tree: &'v Tree) -> impl Iterator<Item = f64> {
        let (nodes, single) = match self {
            Self::Nodes(nodes) => (&nodes[..], None),
            other => (&[][..], Some(other.number(tree))),
        };
        nodes.iter().map(|&node| number(&tree.string_value(node))).chain(single)
    }
}

pub(super) fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\r' | '\n')
}

/// Digits with an optional minus and point. Anything else, an exponent too, is NaN.
pub(super) fn number(text: &str) -> f64 {
    let text = text.trim_matches(is_space);
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    text.parse().ok().filter(|_| is_plain).unwrap_or(f64::NAN)
}

/// A set of nodes compares true if any of them does. Two sets take time for each, not each pair.
pub(super) fn compare(comparison: Comparison, left: &Value, right: &Value, tree: &Tree) -> bool {
    use Comparison::*;
    let holds = |left: f64, right: f64| match comparison {
        Equal => left == right,
        NotEqual => left != right,
        Less => left < right,
        LessOrEqual => left <= right,
        Greater => left > right,
        GreaterOrEqual => left >= right,
    };
    let either = |test: fn(&Value) -> bool| test(left) || test(right);
    let is_equality = matches!(comparison, Equal | NotEqual);
    let has_nodes = either(|value| matches!(value, Value::Nodes(_)));
    if either(|value| matches!(value, Value::Boolean(_))) && (is_equality || has_nodes) {
        return holds(left.truth().into(), right.truth().into());
    }
    if !is_equality {
        let is_less = comparison.is_less();
        return holds(left.extreme(tree, is_less), right.extreme(tree, !is_less));
    }
    if let (Value::Number(one), other) | (other, Value::Number(one)) = (left, right) {
        return other.numbers(tree).any(|number| holds(number, *one));
    }
    let size = |value: &Value| if let Value::Nodes(nodes) = value { nodes.len() } else { 1 };
    let (few, many) = if size(left) <= size(right) { (left, right) } else { (right, left) };
    let wants_equal = comparison == Equal;
    if size(few) <= 1 {
        let Some(one) = few.texts(tree).next() else { return false };
        return many.texts(tree).any(|text| (text == one) == wants_equal);
    }
    let known: HashSet<_> = few.texts(tree).collect();
    !wants_equal && known.len() > 1
        || many.texts(tree).any(|text| known.contains(&text) == wants_equal)
}
