//! A value in its setting, and the way from it along a JSON pointer.

mod steps;

use std::borrow::Cow;
use std::ops::ControlFlow;

use super::json::{Kind, Value};
use super::schema::{Graph, Role, has_type};
use crate::Match;

#[derive(Clone, Copy)]
pub struct Datum<'a> {
    pub value: Value<'a>,
    /// For schema.org data: what its references refer to.
    pub(super) graph: Option<Graph<'a>>,
    /// The other nodes that describe the same entity.
    pub(super) twins: &'a [u32],
    /// The nearest object on the way here that states a currency.
    priced: Option<u32>,
}

/// What a field takes from the end of a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leaves {
    /// Whatever is there.
    Whole,
    /// An array's elements, or else the value.
    Elements,
    /// Those elements that are not objects or arrays.
    Texts,
    /// The elements, where one that is unreadable fails alone.
    Rows,
}

const CURRENCY_KEYS: [&str; 2] = ["priceCurrency", "currency"];

impl<'a> From<Value<'a>> for Datum<'a> {
    fn from(value: Value<'a>) -> Self {
        Self { value, graph: None, twins: &[], priced: None }
    }
}

impl<'a> Graph<'a> {
    pub fn datum(self, node: u32) -> Datum<'a> {
        Datum { graph: Some(self), ..self.value(node).into() }
    }

    /// The entity that these nodes describe. There is at least one.
    pub fn entity(self, nodes: &'a [u32]) -> Datum<'a> {
        Datum { twins: &nodes[1..], ..self.datum(nodes[0]) }
    }
}

impl<'a> Datum<'a> {
    pub fn is_schema(&self) -> bool {
        self.graph.is_some()
    }

    /// The element whose text it is, in microdata.
    pub fn element(&self) -> Option<Match<'a>> {
        Some(Match::of_element(self.graph?.document.tree(), self.value.element()?))
    }

    /// Empty for a null and for a container.
    pub fn text(&self) -> Cow<'a, str> {
        self.element().map_or(self.value.text().into(), |element| element.text())
    }

    /// The first text at `pointer`, unless it is empty or unreadable. Every entity may ask this of
    /// one large node, so it looks only a little way.
    pub fn text_at(&self, pointer: &str) -> Option<Cow<'a, str>> {
        let walk = Walk {
            leaves: Leaves::Texts,
            is_first_enough: true,
            steps_left: 50,
            found: Vec::new(),
        };
        let first = self.walk(pointer, walk).ok()?.into_iter().flatten().next()?;
        Some(first.text()).filter(|text| !text.trim().is_empty())
    }

    /// The currency that the entity or the offer around it states.
    pub fn currency(&self) -> Option<Cow<'a, str>> {
        let graph = self.graph?;
        let priced = graph.datum(self.priced?);
        priced.text_at("/priceCurrency").or_else(|| priced.text_at("/currency"))
    }

    /// The object or array that it holds as JSON, if it is such a string.
    pub fn embedded(&self) -> Option<Self> {
        self.value.embedded().map(Self::from)
    }

    /// What `pointer` leads to. An array on the way stands for each of its elements, unless the
    /// pointer picks one, and `*` stands for each member. A way that ends early gives `None`.
    ///
    /// # Errors
    /// With the reason, if a part that is needed is unreadable.
    pub fn follow(
        &self,
        pointer: &str,
        leaves: Leaves,
        is_first_enough: bool,
    ) -> Result<Vec<Option<Self>>, String> {
        // Only references and wildcards can lead to one value twice.
        let steps_left = self.graph.map_or(usize::MAX, |graph| 4 * graph.size() + 100_000);
        self.walk(pointer, Walk { leaves, is_first_enough, steps_left, found: Vec::new() })
    }

    /// Walks from each of the entity's nodes in turn, until one has a value.
    fn walk(&self, pointer: &str, mut walk: Walk<'a>) -> Result<Vec<Option<Self>>, String> {
        let twins = self.graph.into_iter().flat_map(|graph| {
            self.twins.iter().map(move |&twin| Self { priced: self.priced, ..graph.datum(twin) })
        });
        let mut gaps = None;
        for start in [Self { twins: &[], ..*self }].into_iter().chain(twins) {
            let start = if pointer.is_empty() { *self } else { start };
            if let ControlFlow::Break(Some(reason)) = walk.along(start, pointer) {
                return Err(reason);
            }
            if walk.found.iter().any(Option::is_some) {
                return Ok(walk.found);
            }
            gaps.get_or_insert(std::mem::take(&mut walk.found));
        }
        Ok(gaps.unwrap_or_default())
    }

    /// The entities of a type that are, or are inside, this one. References are followed, but not
    /// the references in what they lead to, which may lead anywhere.
    pub fn entities_within(&self, type_name: &str) -> Vec<Self> {
        let mut found = Vec::new();
        self.gather(type_name, &mut found);
        found
    }

    /// The readers limit nesting, and so this recursion.
    fn gather(self, type_name: &str, found: &mut Vec<Self>) {
        let node = self.unwrapped();
        if has_type(node.value, type_name) {
            return found.push(node);
        }
        let is_part = |child: &Value| {
            child.is_container() && Role::Top.of_property(child.key()) != Role::Related
        };
        for child in self.value.written().filter(is_part) {
            self.with(child).gather(type_name, found);
        }
        let graph = self.graph.filter(|_| found.is_empty());
        for twin in graph.iter().flat_map(|graph| self.twins.iter().map(|&at| graph.datum(at))) {
            twin.gather(type_name, found);
        }
    }

    pub(super) fn with(&self, value: Value<'a>) -> Self {
        Self { value, twins: &[], ..*self }
    }

    /// The value that it stands for in schema.org data, where it may be a wrapper or a reference.
    fn unwrapped(self) -> Self {
        let inner = self.graph.and_then(|graph| graph.unwrap(self.value));
        Self { value: inner.unwrap_or(self.value), ..self }
    }

    /// What a pointer enters, where that is not the value itself.
    fn entered(self) -> Self {
        let node = || Some(self.with(self.graph?.node_named(self.value.as_str()?)?));
        self.embedded().or_else(node).unwrap_or(self)
    }

    fn member(&self, key: &str) -> Option<Self> {
        let Some(graph) = self.graph else { return self.value.get(key).map(|v| self.with(v)) };
        let (holder, value) = graph.property(self.value, key)?;
        let is_priced = CURRENCY_KEYS.iter().any(|key| holder.get(key).is_some());
        Some(Self { priced: is_priced.then_some(holder.index).or(self.priced), ..self.with(value) })
    }
}

/// Whether it is a list as PHP writes one that has a hole: an object with numbers for keys.
fn is_numbered(value: Value) -> bool {
    let is_entry = |member: Value| member.is_container() && member.key().parse::<u64>().is_ok();
    value.kind() == Kind::Object && value.written().all(is_entry)
}

struct Walk<'a> {
    leaves: Leaves,
    is_first_enough: bool,
    steps_left: usize,
    found: Vec<Option<Datum<'a>>>,
}

/// It breaks with a reason, or with none once it has enough.
type Flow = ControlFlow<Option<String>>;

impl<'a> Walk<'a> {
    /// Each call takes a key from the pointer, which bounds the recursion.
    fn along(&mut self, from: Datum<'a>, pointer: &str) -> Flow {
        let from = from.unwrapped();
        let Some(pointer) = pointer.strip_prefix('/') else { return self.arrive(from) };
        let (key, rest) = pointer.split_at(pointer.find('/').unwrap_or(pointer.len()));
        let from = from.entered();
        let index =
            key.parse::<usize>().ok().filter(|_| key == "0" || !key.starts_with(['0', '+']));
        match (from.value.kind(), index) {
            (Kind::Unreadable, _) => self.take(from),
            (Kind::Array, Some(index)) => {
                self.step(from.value.at(index).map(|value| from.with(value)), rest)
            }
            (Kind::Array | Kind::Object, _) if key == "*" => {
                from.value.children().try_for_each(|child| self.step(Some(from.with(child)), rest))
            }
            (Kind::Array, None) if from.value.written().len() == 0 => self.step(None, rest),
            (Kind::Array, None) => from.value.written().try_for_each(|element| {
                self.by_key(from.with(element).unwrapped().entered(), key, rest)
            }),
            // schema.org allows one value wherever it allows a list.
            _ if from.is_schema() && (key == "0" || key == "*") && from.member(key).is_none() => {
                self.step(Some(from), rest)
            }
            _ => self.by_key(from, key, rest),
        }
    }

    fn by_key(&mut self, from: Datum<'a>, key: &str, rest: &str) -> Flow {
        if from.value.kind() == Kind::Unreadable {
            return self.take(from);
        }
        let member = if key.contains('~') {
            from.member(&key.replace("~1", "/").replace("~0", "~").replace("~2", "*"))
        } else {
            from.member(key)
        };
        if let Some(steps) = member.filter(|_| self.is_at_steps(from, key, rest)) {
            return self.steps(steps, rest.is_empty(), 0);
        }
        let takes_null = self.leaves == Leaves::Whole && rest.is_empty();
        self.step(member.filter(|member| takes_null || member.value.kind() != Kind::Null), rest)
    }

    fn step(&mut self, next: Option<Datum<'a>>, rest: &str) -> Flow {
        self.spend()?;
        match next {
            Some(next) => self.along(next, rest),
            None => {
                self.found.push(None);
                Flow::Continue(())
            }
        }
    }

    fn spend(&mut self) -> Flow {
        self.steps_left = self.steps_left.saturating_sub(1);
        if self.steps_left == 0 {
            return Flow::Break(Some("goes round references too many times".into()));
        }
        Flow::Continue(())
    }

    fn arrive(&mut self, end: Datum<'a>) -> Flow {
        let end = if self.leaves == Leaves::Rows { end.entered() } else { end };
        let is_list = end.value.kind() == Kind::Array
            || self.leaves == Leaves::Rows && is_numbered(end.value);
        if self.leaves == Leaves::Whole || !is_list {
            return self.take(end);
        }
        end.value.children().try_for_each(|element| {
            self.spend()?;
            self.take(end.with(element).unwrapped())
        })
    }

    fn take(&mut self, leaf: Datum<'a>) -> Flow {
        let is_value = match (leaf.value.kind(), self.leaves) {
            (Kind::Null, Leaves::Rows) => false,
            (_, Leaves::Rows) => true,
            (Kind::Unreadable, _) => return Flow::Break(Some(leaf.value.text().into())),
            (Kind::Array | Kind::Object, Leaves::Texts) => false,
            _ => true,
        };
        self.found.push(is_value.then_some(leaf));
        if is_value && self.is_first_enough { Flow::Break(None) } else { Flow::Continue(()) }
    }
}
