//! The flat tree: nodes in document order, so that a subtree is a range.

mod draft;
mod known;
mod layout;
mod links;
mod names;
mod namespaces;
mod omitted;
mod readable;
mod serialize;
mod siblings;
mod sieve;
mod spare;
mod strings;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

pub(crate) use draft::Draft;
pub(crate) use known::KNOWN_NAMES;
pub(crate) use layout::{Gap, Omit};
pub(crate) use names::{NameId, Names};
pub(crate) use omitted::{Omitted, Skips};
use siblings::Ordinals;
pub(crate) use sieve::Sieve;
pub(crate) use strings::{Reading, Source, Span, Strings, normalize_newlines};

/// Elements nested deeper than this become siblings.
pub(crate) const MAX_DEPTH: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Document,
    Element,
    Text,
    Comment,
    Instruction,
    Attribute,
    Namespace,
}

/// Whose rules an element follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Html,
    /// HTML that no tag in the source asked for, such as the `tbody` around bare rows.
    ImpliedHtml,
    Svg,
    MathMl,
    Xml,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub dialect: Dialect,
    /// A bit for the name of each of its attributes. Names share bits.
    pub attribute_bits: u16,
    pub name: NameId,
    pub parent: u32,
    /// One past the last descendant.
    pub end: u32,
    /// An element's attributes, or any other node's text.
    pub data: Span,
}

impl Node {
    #[inline]
    pub fn leaf(kind: Kind, text: Span) -> Self {
        Self {
            kind,
            dialect: Dialect::Xml,
            attribute_bits: 0,
            name: NameId::NONE,
            parent: 0,
            end: 0,
            data: text,
        }
    }

    #[inline]
    pub fn element(name: NameId, dialect: Dialect, attributes: Attributes) -> Self {
        let attribute_bits = attributes.bits;
        Self { dialect, name, attribute_bits, ..Self::leaf(Kind::Element, attributes.span) }
    }

    /// The attributes of an element.
    pub fn attributes(&self) -> Attributes {
        Attributes { span: self.data, bits: self.attribute_bits }
    }
}

/// A range of a tree's attributes, with the bits of their names.
#[derive(Clone, Copy, Default)]
pub(crate) struct Attributes {
    pub span: Span,
    bits: u16,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Attribute {
    pub name: NameId,
    pub value: Span,
}

/// Any node that XPath can select, ordered as in the document.
///
/// The high half is an index into the tree. The low half is zero for that node itself, and
/// otherwise picks one of its namespaces or attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NodeId(u64);

impl NodeId {
    pub const DOCUMENT: Self = Self(0);
    const ATTRIBUTE: u32 = 1 << 31;

    #[inline]
    pub fn new(index: u32) -> Self {
        Self(u64::from(index) << 32)
    }

    #[inline]
    pub fn attribute(element: u32, attribute: u32) -> Self {
        Self(Self::new(element).0 | u64::from(Self::ATTRIBUTE | attribute))
    }

    /// The node's own index, or that of the element which owns it.
    #[inline]
    pub fn index(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// Whether this is an attribute or a namespace, which have a parent but are not its children.
    #[inline]
    pub fn is_owned(self) -> bool {
        self.slot() != 0
    }

    #[inline]
    fn slot(self) -> u32 {
        self.0 as u32
    }

    #[inline]
    fn attribute_index(self) -> Option<usize> {
        self.slot().checked_sub(Self::ATTRIBUTE).map(|index| index as usize)
    }
}

pub(crate) struct Tree {
    pub nodes: Vec<Node>,
    /// For each node, a number that a [`Sieve`] can test.
    signatures: Vec<u32>,
    pub attributes: Vec<Attribute>,
    pub names: Names,
    pub strings: Strings,
    pub is_xml: bool,
    pub flattened: bool,
    /// Controls in order, each with the form that was open when the parser met it.
    pub form_owners: Vec<(u32, u32)>,
    pub cache: crate::eval::Cache,
    ordinals: OnceLock<Vec<Ordinals>>,
}

impl Drop for Tree {
    fn drop(&mut self) {
        spare::keep(&spare::NODES, std::mem::take(&mut self.nodes));
        spare::keep(&spare::ATTRIBUTES, std::mem::take(&mut self.attributes));
        spare::keep(&spare::NUMBERS, std::mem::take(&mut self.signatures));
    }
}

impl Tree {
    #[inline]
    pub fn node(&self, index: u32) -> &Node {
        &self.nodes[index as usize]
    }

    /// The root element, or the document if it has none.
    pub fn root(&self) -> NodeId {
        let root = self.children(0).find(|&child| self.node(child).kind == Kind::Element);
        root.map_or(NodeId::DOCUMENT, NodeId::new)
    }

    #[inline]
    pub fn kind(&self, id: NodeId) -> Kind {
        match id.slot() {
            0 => self.node(id.index()).kind,
            NodeId::ATTRIBUTE.. => Kind::Attribute,
            _ => Kind::Namespace,
        }
    }

    /// The name as written, or in lower case in HTML. Empty for a node without one.
    pub fn name(&self, id: NodeId) -> &str {
        match self.kind(id) {
            Kind::Namespace => self.namespace_binding(id).0,
            _ => self.names.get(self.name_id(id)),
        }
    }

    #[inline]
    pub fn name_id(&self, id: NodeId) -> NameId {
        match id.attribute_index() {
            Some(index) => self.attributes[index].name,
            None => self.node(id.index()).name,
        }
    }

    #[inline]
    pub fn parent(&self, id: NodeId) -> Option<u32> {
        match id.index() {
            owner if id.is_owned() => Some(owner),
            0 => None,
            index => Some(self.node(index).parent),
        }
    }

    /// From the parent up to the document.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = u32> {
        std::iter::successors(self.parent(id), |&index| self.parent(NodeId::new(index)))
    }

    #[inline]
    pub fn descendants(&self, index: u32) -> Range<u32> {
        index + 1..self.node(index).end
    }

    /// The indexes of an element's attributes. Other nodes have none.
    #[inline]
    pub fn attribute_range(&self, index: u32) -> Range<u32> {
        let node = self.node(index);
        if node.kind == Kind::Element { node.data.start..node.data.end } else { 0..0 }
    }

    #[inline(always)]
    pub fn attribute(&self, index: u32, name: NameId) -> Option<&str> {
        let Range { start, end } = self.attribute_range(index);
        let found = self.attributes[start as usize..end as usize].iter().find(|a| a.name == name);
        found.map(|attribute| self.strings.get(attribute.value))
    }

    /// The XPath string-value.
    pub fn string_value(&self, id: NodeId) -> Cow<'_, str> {
        let node = self.node(id.index());
        match id.attribute_index() {
            Some(index) => self.strings.get(self.attributes[index].value).into(),
            None if id.is_owned() => self.namespace_binding(id).1.into(),
            None if !matches!(node.kind, Kind::Element | Kind::Document) => {
                self.strings.get(node.data).into()
            }
            None => {
                let inside = &self.nodes[id.index() as usize + 1..node.end as usize];
                let texts = inside.iter().filter(|node| node.kind == Kind::Text);
                let mut texts = texts.map(|node| self.strings.get(node.data));
                let mut value = Cow::Borrowed(texts.next().unwrap_or_default());
                texts.for_each(|text| value.to_mut().push_str(text));
                value
            }
        }
    }
}
