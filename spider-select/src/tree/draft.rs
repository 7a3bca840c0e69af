//! A tree under construction.
//!
//! Most pages only ever append, so their nodes are made in document order and stay where they are.
//! An edit of another kind gives the nodes links, by which they are put in order at the end.

use std::sync::{Arc, OnceLock};

use super::links::Links;
use super::{
    Attribute, Attributes, KNOWN_NAMES, Kind, NameId, Names, Node, Source, Span, Strings, Tree,
    sieve, spare,
};

const DETACHED: u32 = u32::MAX;

pub(crate) struct Draft {
    nodes: Vec<Node>,
    /// While this holds, each node has its `end`, but for the latest one's ancestors.
    is_in_order: bool,
    links: Links,
    /// The nodes from here on have no links yet. Each was appended to its parent, or has none.
    linked: usize,
    pub attributes: Vec<Attribute>,
    pub names: Names,
    pub strings: Strings,
    pub flattened: bool,
    /// Each control that the parser met while a form was open, with that form.
    pub form_owners: Vec<(u32, u32)>,
    /// For each name, one past the index of the latest attribute that has it.
    last_use: Vec<u32>,
}

impl Draft {
    pub const DOCUMENT: u32 = 0;

    pub fn new(source: Arc<Source>) -> Self {
        // Real pages spend a little more than this many bytes on a node, and on an attribute.
        let length = source.text().len();
        let mut nodes = spare::take(&spare::NODES, length / 32 + 8);
        nodes.push(Node::leaf(Kind::Document, Span::default()));
        Self {
            nodes,
            is_in_order: true,
            links: Links::default(),
            linked: 1,
            attributes: spare::take(&spare::ATTRIBUTES, length / 48 + 8),
            names: Names::new(),
            strings: Strings::new(source),
            flattened: false,
            form_owners: Vec::new(),
            last_use: vec![0; 2 * KNOWN_NAMES.len()],
        }
    }

    /// A new node without a parent.
    #[inline]
    pub fn create(&mut self, node: Node) -> u32 {
        self.push(DETACHED, node)
    }

    /// An empty list of attributes, to be filled before the next list is started.
    #[inline]
    pub fn start_attributes(&self) -> Attributes {
        Attributes { span: (self.attributes.len()..self.attributes.len()).into(), bits: 0 }
    }

    /// Adds an attribute to `list`, unless that already has one of the name.
    #[inline(always)]
    pub fn add_attribute(&mut self, list: &mut Attributes, name: NameId, value: Span) {
        if self.last_use.len() <= name.index() {
            self.last_use.resize(name.index() * 2 + 1, 0);
        }
        let last_use = &mut self.last_use[name.index()];
        if *last_use <= list.span.start {
            list.span.end += 1;
            list.bits |= sieve::bit(name);
            *last_use = list.span.end;
            self.attributes.push(Attribute { name, value });
        }
    }

    /// Gives `element` those attributes of `lists` that it lacks.
    pub fn merge_attributes(&mut self, element: u32, lists: impl Iterator<Item = Span>) {
        let mut merged = self.start_attributes();
        for index in std::iter::once(self.node(element).data).chain(lists).flat_map(Span::range) {
            let Attribute { name, value } = self.attributes[index];
            self.add_attribute(&mut merged, name, value);
        }
        let element = &mut self.nodes[element as usize];
        element.data = merged.span;
        element.attribute_bits = merged.bits;
    }

    pub fn node(&self, index: u32) -> Node {
        self.nodes[index as usize]
    }

    #[inline]
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.nodes[node as usize].parent)
            .filter(|&parent| parent != DETACHED && node != Self::DOCUMENT)
    }

    /// How many ancestors a node has.
    pub fn depth(&self, node: u32) -> usize {
        std::iter::successors(self.parent(node), |&node| self.parent(node)).count()
    }

    #[inline]
    pub fn ends_with_text_in(&self, parent: u32) -> bool {
        self.nodes.last().is_some_and(|last| (last.kind == Kind::Text) & (last.parent == parent))
    }

    pub fn append(&mut self, parent: u32, child: u32) {
        if child as usize + 1 == self.nodes.len() && child as usize >= self.linked {
            self.close_inside(parent, child);
        } else {
            self.links().append(parent, child);
        }
        self.nodes[child as usize].parent = parent;
    }

    /// Appends a new node, and returns its index. Text may become a part of the text before it.
    #[inline]
    pub fn append_new(&mut self, parent: u32, node: Node) -> u32 {
        self.return_to(parent);
        if node.kind == Kind::Text {
            self.push_text(parent, node.data);
        } else {
            self.push(parent, node);
        }
        self.nodes.len() as u32 - 1
    }

    /// Closes all that is open inside `parent`, so that nodes can be pushed there.
    #[inline]
    pub fn return_to(&mut self, parent: u32) {
        self.close_inside(parent, self.nodes.len() as u32);
    }

    /// Ends the node before `end`, and its ancestors inside `parent`, at `end`.
    #[inline]
    fn close_inside(&mut self, parent: u32, end: u32) {
        if !self.is_in_order {
            return;
        }
        let mut open = end - 1;
        while let Some(node) = self.nodes.get_mut(open as usize).filter(|_| open > parent) {
            node.end = end;
            open = node.parent;
        }
        self.is_in_order = open == parent;
    }

    /// Appends a new node to a parent in which nothing is left open.
    #[inline(always)]
    pub fn push(&mut self, parent: u32, node: Node) -> u32 {
        let index = self.nodes.len() as u32;
        self.nodes.push(Node { parent, end: index + 1, ..node });
        index
    }

    /// As [`push`](Self::push), but joins neighbouring text.
    #[inline(always)]
    pub fn push_text(&mut self, parent: u32, text: Span) {
        if self.ends_with_text_in(parent) && self.is_in_order {
            self.extend_text(text);
        } else {
            self.push(parent, Node::leaf(Kind::Text, text));
        }
    }

    #[cold]
    fn extend_text(&mut self, text: Span) {
        if let Some(last) = self.nodes.last_mut() {
            last.data = self.strings.join(last.data, text);
        }
    }

    /// Ends an element after the latest node.
    #[inline(always)]
    pub fn close(&mut self, element: u32) {
        self.nodes[element as usize].end = self.nodes.len() as u32;
    }

    pub fn insert_before(&mut self, sibling: u32, node: u32) {
        if let Some(parent) = self.parent(sibling) {
            self.detach(node);
            self.links().insert_before(parent, sibling, node);
            self.nodes[node as usize].parent = parent;
        }
    }

    pub fn detach(&mut self, node: u32) {
        if let Some(parent) = self.parent(node) {
            self.links().remove(parent, node);
            self.nodes[node as usize].parent = DETACHED;
        }
    }

    pub fn move_children(&mut self, from: u32, to: u32) {
        while let Some(child) = self.links().first_child(from) {
            self.detach(child);
            self.append(to, child);
        }
    }

    pub fn finish(mut self, is_xml: bool) -> Tree {
        if !self.is_in_order {
            self.put_in_order();
        }
        self.return_to(Self::DOCUMENT);
        self.close(Self::DOCUMENT);
        self.form_owners.sort_unstable();
        let Self { nodes, attributes, names, strings, flattened, form_owners, .. } = self;
        let mut signatures = spare::take(&spare::NUMBERS, nodes.len());
        signatures.extend(nodes.iter().map(sieve::signature));
        Tree {
            nodes,
            signatures,
            attributes,
            names,
            strings,
            is_xml,
            flattened,
            form_owners,
            cache: Default::default(),
            ordinals: OnceLock::new(),
        }
    }

    /// Lays the nodes out anew by their links.
    fn put_in_order(&mut self) {
        let links = std::mem::take(self.links());
        let room = spare::take(&spare::NODES, self.nodes.len());
        let nodes = std::mem::replace(&mut self.nodes, room);
        self.nodes.push(nodes[0]);
        self.is_in_order = true;
        let mut placed = spare::take(&spare::NUMBERS, nodes.len());
        placed.resize(nodes.len(), 0);
        let mut resume_at = Vec::new();
        let mut next = links.first_child(Self::DOCUMENT);
        while let Some(old) = next.or_else(|| resume_at.pop()) {
            let node = nodes[old as usize];
            placed[old as usize] = self.append_new(placed[node.parent as usize], node);
            resume_at.extend(links.next_sibling(old));
            next = links.first_child(old);
        }
        self.form_owners.retain_mut(|(control, form)| {
            (*control, *form) = (placed[*control as usize], placed[*form as usize]);
            *control != 0 && *form != 0
        });
        links.discard();
        spare::keep(&spare::NODES, nodes);
        spare::keep(&spare::NUMBERS, placed);
    }

    /// The links of all nodes, for an edit that puts them out of order.
    fn links(&mut self) -> &mut Links {
        self.is_in_order = false;
        self.links.make_room_for(self.nodes.len(), self.nodes.capacity());
        for (index, node) in (self.linked as u32..).zip(&self.nodes[self.linked..]) {
            if node.parent != DETACHED {
                self.links.append(node.parent, index);
            }
        }
        self.linked = self.nodes.len();
        &mut self.links
    }
}
