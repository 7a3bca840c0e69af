//! The schema.org data of a page, from JSON-LD and microdata, as one graph.

mod json_ld;
mod microdata;
pub mod vocabulary;

use foldhash::HashMap;

pub use self::json_ld::Malformed;
use super::json::{Json, Kind, Value, WIDE};
use crate::Document;

/// A template that reuses an `@id` may give it to any number of nodes, which are then not one thing.
const MOST_NODES_OF_AN_ID: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntaxes {
    JsonLd,
    All,
}

/// All that a page states. [`Graph`] reads it.
#[derive(Default)]
pub struct Statements {
    json: Json,
    /// Those of JSON-LD and then those of microdata, each before the ones inside it.
    pub things: Vec<Thing>,
    pub malformed: Vec<Malformed>,
    by_id: HashMap<Box<str>, Vec<u32>>,
    /// The one `@id` that ends in each fragment, or `None` if there are several.
    by_fragment: HashMap<Box<str>, Option<Box<str>>>,
}

/// A node that has a type.
pub struct Thing {
    pub node: u32,
    /// The place in the document of its element or its script.
    pub place: u32,
    pub is_microdata: bool,
    pub role: Role,
    /// The thing that it is inside.
    pub parent: Option<usize>,
}

/// How a thing comes to be on the page, from the least central.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A related thing, or a part of one.
    Related,
    /// An element of a list, or a part of one.
    Listed,
    Part,
    Top,
    MainEntity,
}

impl Role {
    /// The role of a thing that one in this role has as its property.
    pub fn of_property(self, key: &str) -> Self {
        let own = match local_name(key) {
            "mainEntity" if self >= Self::Top => return Self::MainEntity,
            "isRelatedTo" | "isSimilarTo" | "isAccessoryOrSparePartFor" | "isConsumableFor" => {
                Self::Related
            }
            "predecessorOf" | "successorOf" | "mentions" | "citation" | "isBasedOn" => {
                Self::Related
            }
            "itemListElement" => Self::Listed,
            _ => Self::Part,
        };
        own.min(self)
    }
}

impl Statements {
    pub fn of(document: &Document, syntaxes: Syntaxes) -> Self {
        let mut statements = Self::default();
        statements.add_json_ld(document);
        if syntaxes == Syntaxes::All {
            statements.add_microdata(document);
        }
        statements
    }

    pub fn graph<'a>(&'a self, document: &'a Document) -> Graph<'a> {
        Graph { statements: self, document }
    }

    fn define(&mut self, id: &str, node: u32) {
        let nodes = self.by_id.entry(id.into()).or_default();
        if let Some(at) = id.find('#').filter(|_| nodes.is_empty()) {
            let only = self.by_fragment.entry(id[at..].into());
            only.and_modify(|only| *only = None).or_insert_with(|| Some(id.into()));
        }
        if nodes.len() < MOST_NODES_OF_AN_ID {
            nodes.push(node);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Graph<'a> {
    pub statements: &'a Statements,
    pub(super) document: &'a Document,
}

impl<'a> Graph<'a> {
    pub(super) fn size(self) -> usize {
        self.statements.json.len()
    }

    pub fn value(self, node: u32) -> Value<'a> {
        self.statements.json.value(node)
    }

    /// The places in `things` of those that have this type or one of its subtypes.
    pub fn things_of(self, type_name: &str) -> impl Iterator<Item = usize> {
        let things = &self.statements.things;
        (0..things.len()).filter(move |&at| has_type(self.value(things[at].node), type_name))
    }

    /// The nodes that have this `@id`. One may be written in full, and the other from its path on.
    fn nodes_named(self, id: &str) -> impl Iterator<Item = Value<'a>> + use<'a> {
        let Statements { by_id, by_fragment, .. } = self.statements;
        let by_end = || {
            let other = by_fragment.get(&id[id.find('#')?..])?.as_deref()?;
            by_id.get(other).filter(|_| other.ends_with(id) || id.ends_with(other))
        };
        by_id.get(id).or_else(by_end).into_iter().flatten().map(move |&node| self.value(node))
    }

    pub(super) fn node_named(self, id: &str) -> Option<Value<'a>> {
        self.nodes_named(id).next()
    }

    /// What a wrapper holds, or what a bare reference refers to.
    pub(super) fn unwrap(self, value: Value<'a>) -> Option<Value<'a>> {
        let inner = ["@value", "@list", "@set"].iter().find_map(|key| value.get(key));
        inner.or_else(|| self.referent(value))
    }

    pub(super) fn referent(self, value: Value<'a>) -> Option<Value<'a>> {
        self.node_named(id_of(value).filter(|_| is_reference(value))?)
    }

    /// A node's property and the node that states it, which may be another with the same `@id`.
    pub(super) fn property(self, node: Value<'a>, key: &str) -> Option<(Value<'a>, Value<'a>)> {
        let stated = |node: Value<'a>| Some((node, own_property(node, key)?));
        stated(node).or_else(|| {
            let name = |node| own_property(node, "name").and_then(Value::as_str);
            let is_same =
                |other: &Value<'a>| name(node).zip(name(*other)).is_none_or(|(a, b)| a == b);
            self.nodes_named(id_of(node)?).filter(is_same).find_map(stated)
        })
    }
}

/// Sites write `Name` and `schema:name` for `name`.
fn own_property<'a>(node: Value<'a>, key: &str) -> Option<Value<'a>> {
    let loosely = || {
        let is_narrow = node.kind() == Kind::Object && node.written().len() <= 4 * WIDE;
        let is_same = |member: &Value| without_schema(member.key()).eq_ignore_ascii_case(key);
        is_narrow.then(|| node.written().rfind(is_same))?
    };
    node.get(key).or_else(loosely).filter(|value| value.kind() != Kind::Null)
}

fn without_schema(key: &str) -> &str {
    let prefixes = ["schema:", "http://schema.org/", "https://schema.org/"];
    prefixes.iter().find_map(|prefix| key.strip_prefix(prefix)).unwrap_or(key)
}

pub fn id_of(node: Value<'_>) -> Option<&str> {
    node.get("@id")?.as_str().filter(|id| !id.is_empty())
}

/// Whether it says nothing but which node it is.
pub fn is_reference(node: Value) -> bool {
    node.written().all(|member| matches!(member.key(), "@id" | "@type" | "@context"))
}

/// The names of a node's types, without their vocabulary's address.
pub fn types_of(node: Value<'_>) -> impl Iterator<Item = &str> {
    // schema.org's context has `type` for `@type`. Other data has that key too, with other words.
    let is_known = |name: &Value| name.as_str().is_some_and(vocabulary::has_exactly);
    let types = node.get("@type").or_else(|| node.get("@Type"));
    let types = types.or_else(|| node.get("type").filter(is_known));
    types.into_iter().flat_map(Value::each).filter_map(Value::as_str).map(local_name)
}

pub fn has_type(node: Value, type_name: &str) -> bool {
    types_of(node).any(|own| vocabulary::is_a(own, local_name(type_name)))
}

pub fn local_name(name: &str) -> &str {
    name.trim().trim_end_matches('/').rsplit(['/', ':', '#']).next().unwrap_or(name)
}
