//! A page as an array of its elements and texts, in which a node's text is a range of one string.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use serde_json::Value;
use typed_spider_core::__private::{LazySelector, PageData, Query};
use typed_spider_core::{Match, Page};

use crate::text::push_key;

/// A node's place in [`Outline::nodes`], which are in document order.
pub(crate) type Id = usize;

pub(crate) struct Node<'p> {
    pub found: Match<'p>,
    /// Empty for a text.
    pub tag: &'p str,
    pub attributes: Vec<(&'p str, Cow<'p, str>)>,
    pub parent: Option<Id>,
    /// The sibling before it.
    pub previous: Option<Id>,
    /// The first node after those inside it.
    pub end: Id,
    /// Its part of [`Outline::key`]. Code has none.
    pub range: Range<usize>,
    /// Whether it is a script, a style or a template, or is inside one.
    pub is_code: bool,
}

/// What an attribute names before its pointer, and all that is there.
pub(crate) struct Data {
    /// `schema`, `js` or `json`.
    pub attribute: &'static str,
    pub name: Option<String>,
    pub value: Value,
}

pub(crate) struct Outline<'p> {
    pub page: &'p Page,
    pub nodes: Vec<Node<'p>>,
    /// The [key](crate::text::key) of all the page's text.
    pub key: String,
    data: OnceCell<Vec<Data>>,
}

impl<'p> Node<'p> {
    pub fn is_text(&self) -> bool {
        self.tag.is_empty()
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| *own == name).map(|(_, value)| &**value)
    }

    pub fn classes(&self) -> impl Iterator<Item = &str> {
        self.attribute("class").unwrap_or_default().split_ascii_whitespace()
    }
}

impl<'p> Outline<'p> {
    pub fn new(page: &'p Page) -> Self {
        static NODES: LazySelector = LazySelector::xpath("//* | //text()");
        static ATTRIBUTES: LazySelector = LazySelector::xpath("//@*");
        let mut outline =
            Self { page, nodes: Vec::new(), key: String::new(), data: OnceCell::new() };
        let mut open: Vec<Id> = Vec::new();
        for found in page.select(NODES.get()).raw() {
            let mut previous = None;
            let start = found.span().start;
            while let Some(id) = open.pop_if(|id| outline.nodes[*id].found.span().end <= start) {
                outline.close(id);
                previous = Some(id);
            }
            let parent = open.last().copied();
            let tag = found.name().filter(|_| found.is_element()).unwrap_or_default();
            let is_code = matches!(tag, "script" | "style" | "template")
                || parent.is_some_and(|parent| outline.nodes[parent].is_code);
            let range = outline.key.len()..outline.key.len();
            if tag.is_empty() && !is_code {
                push_key(&mut outline.key, &found.text());
            }
            open.push(outline.nodes.len());
            let attributes = Vec::new();
            outline.nodes.push(Node {
                found,
                tag,
                attributes,
                parent,
                previous,
                end: 0,
                range,
                is_code,
            });
        }
        open.into_iter().for_each(|id| outline.close(id));
        for found in page.select(ATTRIBUTES.get()).raw() {
            if let (Some(owner), Some(name)) = (outline.id_of(&found), found.name()) {
                outline.nodes[owner].attributes.push((name, found.text()));
            }
        }
        outline
    }

    fn close(&mut self, id: Id) {
        self.nodes[id].end = self.nodes.len();
        self.nodes[id].range.end = self.key.len();
    }

    /// The node that a selector found, or for an attribute its element.
    pub fn id_of(&self, found: &Match) -> Option<Id> {
        self.nodes.binary_search_by_key(&found.span().start, |node| node.found.span().start).ok()
    }

    /// The key of a node's text.
    pub fn key_of(&self, id: Id) -> &str {
        &self.key[self.nodes[id].range.clone()]
    }

    /// The key of the page's title.
    pub fn title(&self) -> &str {
        let title = self.nodes.iter().take(1000).position(|node| node.tag == "title");
        title.map_or("", |id| self.key_of(id))
    }

    /// A node's text, as a field reads it.
    pub fn text(&self, id: Id) -> String {
        self.nodes[id].found.untrimmed_text().trim().to_owned()
    }

    /// The node, and then each element around it.
    pub fn lineage(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| self.nodes[id].parent)
    }

    /// The siblings before the node, from the nearest.
    pub fn before(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(self.nodes[id].previous, |&id| self.nodes[id].previous)
    }

    /// The siblings after the node.
    pub fn after(&self, id: Id) -> impl Iterator<Item = Id> {
        let end = self.nodes[id].parent.map_or(0, |parent| self.nodes[parent].end);
        let next = move |&id: &Id| Some(self.nodes[id].end).filter(|&next| next < end);
        std::iter::successors(next(&id), next)
    }

    pub fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        let first = Some(id + 1).filter(|&first| first < self.nodes[id].end);
        first.into_iter().flat_map(|first| [first].into_iter().chain(self.after(first)))
    }

    /// Whether `inner` is `outer` or is inside it.
    pub fn holds(&self, outer: Id, inner: Id) -> bool {
        (outer..self.nodes[outer].end).contains(&inner)
    }

    /// The text node that has this byte of the key.
    pub fn text_at(&self, at: usize) -> Id {
        self.nodes.partition_point(|node| node.range.start <= at).saturating_sub(1)
    }

    /// The page's JSON body, its schema.org entities and the objects in its scripts.
    pub fn data(&self) -> &[Data] {
        self.data.get_or_init(|| {
            let PageData { mut entities, variables, .. } = PageData::of(self.page);
            // A field reads the main entity of a type, which is the first.
            entities.dedup_by(|later, first| later.0 == first.0);
            let named = |attribute| {
                move |(name, json): (String, String)| {
                    Some(Data {
                        attribute,
                        name: Some(name),
                        value: serde_json::from_str(&json).ok()?,
                    })
                }
            };
            let body = Query::new("json", &[""]).ok().and_then(|query| query.read(self.page).ok());
            let body = body.map(|body| Data {
                attribute: "json",
                name: None,
                value: Value::Array(body.values),
            });
            let entities = entities.into_iter().filter_map(named("schema"));
            body.into_iter()
                .chain(entities)
                .chain(variables.into_iter().filter_map(named("js")))
                .collect()
        })
    }
}
