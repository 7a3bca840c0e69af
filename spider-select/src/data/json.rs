//! JSON values in flat arrays, so that building and dropping them takes no recursion.

use std::ops::Range;
use std::sync::OnceLock;

/// An object with more members than this is searched through a sorted list of them.
pub(super) const WIDE: usize = 32;

/// Any number of values. The children of each lie side by side.
#[derive(Default)]
pub struct Json {
    nodes: Vec<Node>,
    /// Keys, strings, digits and reasons, one after another.
    pub(super) text: String,
    /// The members of each wide object, by key.
    sorted: Vec<u32>,
    /// A place for each string that may hold JSON, which is read when it is first entered.
    embedded: Vec<OnceLock<Option<Box<Json>>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    /// Its text is a strict JSON number, with all the digits that were written.
    Number,
    String,
    Array,
    Object,
    /// The text of an element, which microdata names.
    Element,
    /// Code, or a part that is malformed. Its text is the reason, worded to follow a subject.
    Unreadable,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub kind: Kind,
    /// Whether it is code that may stand for any number of members or elements, as `...rest` does.
    pub is_spread: bool,
    has_spread: bool,
    pub key: Span,
    /// Its children, or else its text.
    content: Span,
    /// Its place in `sorted` or `embedded`, or its element.
    link: u32,
}

const NO_LINK: u32 = u32::MAX;

impl Node {
    pub fn new(kind: Kind, content: Span) -> Self {
        let key = Span::default();
        Self { kind, is_spread: false, has_spread: false, key, content, link: NO_LINK }
    }

    pub fn null() -> Self {
        Self::new(Kind::Null, Span::default())
    }

    pub fn element(index: u32) -> Self {
        Self { link: index, ..Self::new(Kind::Element, Span::default()) }
    }
}

impl Json {
    /// The value that was added last, which for a body is the whole.
    pub fn root(&self) -> Value<'_> {
        self.value(self.nodes.len() as u32 - 1)
    }

    pub(super) fn value(&self, index: u32) -> Value<'_> {
        Value { json: self, index }
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn add(&mut self, node: Node) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    pub(super) fn add_text(&mut self, text: &str) -> Span {
        let start = self.text.len();
        self.text.push_str(text);
        (start..self.text.len()).into()
    }

    pub(super) fn scalar(&mut self, kind: Kind, text: &str) -> Node {
        Node::new(kind, self.add_text(text))
    }

    pub(super) fn string(&mut self, content: Span) -> Node {
        let mut node = Node::new(Kind::String, content);
        if self.text[content.range()].trim_start().starts_with(['{', '[']) {
            node.link = self.embedded.len() as u32;
            self.embedded.push(OnceLock::new());
        }
        node
    }

    pub(super) fn container(&mut self, kind: Kind, children: &[Node]) -> Node {
        let start = self.nodes.len();
        self.nodes.extend_from_slice(children);
        let mut node = Node::new(kind, (start..self.nodes.len()).into());
        node.has_spread = children.iter().any(|child| child.is_spread);
        if kind == Kind::Object && children.len() > WIDE {
            let Self { nodes, text, sorted, .. } = self;
            node.link = sorted.len() as u32;
            sorted.extend(node.content.start..node.content.end);
            sorted[node.link as usize..].sort_by_key(|&at| &text[nodes[at as usize].key.range()]);
        }
        node
    }
}

/// One value of a [`Json`].
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub(super) json: &'a Json,
    pub(super) index: u32,
}

impl<'a> Value<'a> {
    fn node(self) -> &'a Node {
        &self.json.nodes[self.index as usize]
    }

    pub fn kind(self) -> Kind {
        self.node().kind
    }

    pub fn is_container(self) -> bool {
        matches!(self.kind(), Kind::Array | Kind::Object)
    }

    /// Its name, if it is a member of an object.
    pub fn key(self) -> &'a str {
        &self.json.text[self.node().key.range()]
    }

    /// Empty for a null, a container and an element.
    pub fn text(self) -> &'a str {
        if self.is_container() { "" } else { &self.json.text[self.node().content.range()] }
    }

    pub fn as_str(self) -> Option<&'a str> {
        (self.kind() == Kind::String).then(|| self.text())
    }

    pub(super) fn element(self) -> Option<u32> {
        (self.kind() == Kind::Element).then(|| self.node().link)
    }

    /// Its elements or members as they were written, with any key that is repeated.
    pub(super) fn written(
        self,
    ) -> impl DoubleEndedIterator<Item = Value<'a>> + ExactSizeIterator + use<'a> {
        let Span { start, end } =
            if self.is_container() { self.node().content } else { Span::default() };
        (start..end).map(move |index| self.json.value(index))
    }

    /// Its elements or members. Of members with one key the last counts, as in a browser.
    pub fn children(self) -> impl Iterator<Item = Value<'a>> {
        self.written().filter(move |child| {
            self.kind() == Kind::Array
                || child.node().is_spread
                || self.member(child.key()).is_some_and(|last| last.index == child.index)
        })
    }

    /// An array's elements, or else the value alone.
    pub fn each(self) -> impl Iterator<Item = Value<'a>> {
        let Span { start, end } = match self.kind() {
            Kind::Array => self.node().content,
            _ => Span { start: self.index, end: self.index + 1 },
        };
        (start..end).map(move |index| self.json.value(index))
    }

    /// An object's member, or the code after it that may replace it.
    pub fn get(self, key: &str) -> Option<Value<'a>> {
        let member = self.member(key);
        if !self.node().has_spread || self.kind() != Kind::Object {
            return member;
        }
        let is_later = |other: &Value| member.is_none_or(|member| other.index > member.index);
        self.written().rev().take_while(is_later).find(|other| other.node().is_spread).or(member)
    }

    /// An array's element, or the code before it that may move it.
    pub(super) fn at(self, index: usize) -> Option<Value<'a>> {
        if self.node().has_spread
            && let Some(spread) = self.written().take(index).find(|other| other.node().is_spread)
        {
            return Some(spread);
        }
        (index < self.written().len())
            .then(|| self.json.value(self.node().content.start + index as u32))
    }

    /// The code in an object that may add members to it.
    pub(super) fn spread(self) -> Option<Value<'a>> {
        self.written().find(|child| child.node().is_spread)
    }

    fn member(self, key: &str) -> Option<Value<'a>> {
        let node = Some(self.node()).filter(|node| node.kind == Kind::Object)?;
        if node.link == NO_LINK {
            return self.written().rfind(|member| member.key() == key);
        }
        let sorted = &self.json.sorted[node.link as usize..][..self.written().len()];
        let after = sorted.partition_point(|&index| self.json.value(index).key() <= key);
        Some(self.json.value(*sorted[..after].last()?)).filter(|member| member.key() == key)
    }

    /// The object or array that a string holds as JSON.
    pub(super) fn embedded(self) -> Option<Value<'a>> {
        let text = self.as_str()?;
        let place = self.json.embedded.get(self.node().link as usize)?;
        let json = place.get_or_init(|| Json::read(text).ok().map(Box::new));
        // Text such as `[draft]` reads as an array of code.
        let is_data = |root: &Value| {
            root.written()
                .next()
                .is_none_or(|first| root.kind() == Kind::Object || first.kind() != Kind::Unreadable)
        };
        Some(json.as_ref()?.root()).filter(is_data)
    }
}
