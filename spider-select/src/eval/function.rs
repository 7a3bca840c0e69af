//! The XPath functions.

use std::borrow::Cow;
use std::ops::Range;

use super::filter::{has_word, is_language};
use super::value::{is_space, number};
use super::{ALL, Evaluator, Focus, Nodes, Value, put_in_order};
use crate::plan::{Expr, Function};
use crate::tree::{NodeId, Tree};

impl<'a> Evaluator<'a> {
    /// The parser has checked the arguments, and filled in those that default to the context.
    pub(super) fn call(
        &self,
        function: Function,
        arguments: &'a [Expr],
        focus: Focus,
    ) -> Value<'a> {
        let tree = self.tree;
        let text = |index: usize| self.text(&arguments[index], focus);
        let numeric = |index: usize| self.number(&arguments[index], focus);
        let nodes = |want| self.value_up_to(&arguments[0], focus, want).into_nodes();
        let name = |of: fn(&'a Tree, NodeId) -> &'a str| {
            Value::Text(nodes(1).first().map_or("", |&node| of(tree, node)).into())
        };
        match function {
            Function::Last => Value::Number(focus.size as f64),
            Function::Position => Value::Number(focus.position as f64),
            Function::Count => Value::Number(self.count(&arguments[0], focus) as f64),
            Function::Id => Value::Nodes(self.by_id(&self.value(&arguments[0], focus))),
            Function::LocalName => name(Tree::local_name),
            Function::NamespaceUri => name(Tree::namespace_uri),
            Function::Name => name(Tree::name),
            Function::String => Value::Text(text(0)),
            Function::Concat => {
                Value::Text((0..arguments.len()).map(text).collect::<String>().into())
            }
            Function::StartsWith => Value::Boolean(text(0).starts_with(&*text(1))),
            Function::Contains => Value::Boolean(text(0).contains(&*text(1))),
            Function::SubstringBefore => {
                Value::Text(part(text(0), |whole| 0..whole.find(&*text(1)).unwrap_or(0)))
            }
            Function::SubstringAfter => Value::Text(part(text(0), |whole| {
                whole.len() - whole.split_once(&*text(1)).map_or(0, |(_, after)| after.len())
                    ..whole.len()
            })),
            Function::Substring => {
                let start = round(numeric(1));
                let end =
                    if arguments.len() > 2 { start + round(numeric(2)) } else { f64::INFINITY };
                Value::Text(part(text(0), |whole| characters(whole, start, end)))
            }
            Function::StringLength => Value::Number(text(0).chars().count() as f64),
            Function::NormalizeSpace => Value::Text(normalize_space(text(0))),
            Function::Translate => Value::Text(translate(&text(0), &text(1), &text(2)).into()),
            Function::Boolean => Value::Boolean(self.truth(&arguments[0], focus)),
            Function::Not => Value::Boolean(!self.truth(&arguments[0], focus)),
            Function::True => Value::Boolean(true),
            // `re:test` is parsed to `Expr::Matches`.
            Function::False | Function::RegexTest => Value::Boolean(false),
            Function::Lang => Value::Boolean(self.language_of(focus.node).is_some_and(|tag| {
                is_language(&tag.to_ascii_lowercase(), &text(0).to_ascii_lowercase())
            })),
            Function::Number => Value::Number(numeric(0)),
            Function::Sum => {
                let nodes = nodes(ALL);
                self.spend_on_texts(&nodes);
                Value::Number(nodes.iter().map(|&n| number(&tree.string_value(n))).sum())
            }
            Function::Floor => Value::Number(numeric(0).floor()),
            Function::Ceiling => Value::Number(numeric(0).ceil()),
            Function::Round => Value::Number(round(numeric(0))),
            Function::HasClass => {
                let classes = tree.attribute(focus.node.index(), tree.names.find("class"));
                let classes = classes.filter(|_| !focus.node.is_owned()).unwrap_or_default();
                Value::Boolean((0..arguments.len()).all(|index| has_word(classes, &text(index))))
            }
        }
    }

    fn by_id(&self, ids: &Value) -> Nodes {
        let tree = self.tree;
        let known = tree.cache.ids.get_or_init(|| {
            let id = tree.names.find("id");
            // Backwards, so that the first element with an id is the one kept.
            let elements = (0..tree.nodes.len() as u32).rev();
            elements
                .filter_map(|element| Some((tree.attribute(element, id)?.into(), element)))
                .collect()
        });
        let mut found = Nodes::new();
        for text in ids.texts(tree) {
            let ids = text.split(is_space).filter(|id| !id.is_empty());
            found.extend(ids.filter_map(|id| known.get(id).copied().map(NodeId::new)));
        }
        put_in_order(&mut found);
        found
    }

    fn language_of(&self, node: NodeId) -> Option<&'a str> {
        let tree = self.tree;
        let names = ["xml:lang", "lang"].map(|name| tree.names.find(name));
        let names = if tree.is_xml { &names[..1] } else { &names[..] };
        let mut elements = std::iter::once(node.index()).chain(tree.ancestors(node));
        elements.find_map(|element| names.iter().find_map(|&name| tree.attribute(element, name)))
    }
}

/// Halves go up, towards positive infinity.
fn round(number: f64) -> f64 {
    let floor = number.floor();
    (if number - floor >= 0.5 { floor + 1.0 } else { floor }).copysign(number)
}

/// The bytes of the characters whose positions, counted from 1, are in `start..end`.
fn characters(text: &str, start: f64, end: f64) -> Range<usize> {
    let offset = |position: f64| {
        let character = text.char_indices().nth((position - 1.0) as usize);
        character.map_or(text.len(), |(offset, _)| offset)
    };
    if start < end { offset(start)..offset(end) } else { 0..0 }
}

fn part<'t>(text: Cow<'t, str>, pick: impl FnOnce(&str) -> Range<usize>) -> Cow<'t, str> {
    let range = pick(&text);
    match text {
        Cow::Borrowed(text) => text[range].into(),
        Cow::Owned(text) => text[range].to_owned().into(),
    }
}

fn normalize_space(text: Cow<'_, str>) -> Cow<'_, str> {
    if !text.contains(is_space) {
        return text;
    }
    let mut words = text.split(is_space).filter(|word| !word.is_empty());
    let mut joined = words.next().unwrap_or_default().to_owned();
    words.for_each(|word| joined.extend([" ", word]));
    joined.into()
}

fn translate(text: &str, from: &str, to: &str) -> String {
    let replace = |character| match from.chars().position(|listed| listed == character) {
        Some(index) => to.chars().nth(index),
        None => Some(character),
    };
    text.chars().filter_map(replace).collect()
}
