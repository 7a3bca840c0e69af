//! A tree under construction.
//!
//! Most pages only ever append, so their nodes are made in document order and stay where they are.
//! The first edit of another kind gives the nodes links, by which they are put in order at the end.

use std::sync::{Arc, OnceLock};

use super::links::Links;
use super::{Attribute, Dialect, Kind, NameId, Names, Node, Source, Span, Strings, Tree, sieve};

const DETACHED: u32 = u32::MAX;

pub(crate) struct Draft {
    nodes: Vec<Node>,
    links: Option<Links>,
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
        let mut nodes = Vec::with_capacity(length / 32 + 8);
        nodes.push(Node::leaf(Kind::Document, Span::default()));
        Self {
            nodes,
            links: None,
            attributes: Vec::with_capacity(length / 48 + 8),
            names: Names::new(),
            strings: Strings::new(source),
            flattened: false,
            form_owners: Vec::new(),
            last_use: vec![0; 128],
        }
    }

    #[inline]
    pub fn element(&self, name: NameId, dialect: Dialect, attributes: Span) -> Node {
        let attribute_bits = match &self.attributes[attributes.range()] {
            few if few.len() <= 16 => {
                few.iter().fold(0, |bits, attribute| bits | sieve::bit(attribute.name))
            }
            _ => u16::MAX,
        };
        Node { dialect, name, attribute_bits, ..Node::leaf(Kind::Element, attributes) }
    }

    /// A new node without a parent.
    #[inline]
    pub fn create(&mut self, node: Node) -> u32 {
        self.nodes.push(Node { parent: DETACHED, ..node });
        self.nodes.len() as u32 - 1
    }

    /// An empty list of attributes, to be filled before the next list is started.
    #[inline]
    pub fn start_attributes(&self) -> Span {
        (self.attributes.len()..self.attributes.len()).into()
    }

    /// Adds an attribute to `list`, unless that already has one of the name.
    #[inline]
    pub fn add_attribute(&mut self, list: &mut Span, name: NameId, value: Span) {
        if self.last_use.len() <= name.index() {
            self.last_use.resize(name.index() * 2 + 1, 0);
        }
        let last_use = &mut self.last_use[name.index()];
        if *last_use <= list.start {
            self.attributes.push(Attribute { name, value });
            list.end += 1;
            *last_use = list.end;
        }
    }

    /// Gives `element` those attributes of `lists` that it lacks.
    pub fn merge_attributes(&mut self, element: u32, lists: impl Iterator<Item = Span>) {
        let (mut merged, own) = (self.start_attributes(), self.nodes[element as usize]);
        for index in std::iter::once(own.data).chain(lists).flat_map(Span::range) {
            let Attribute { name, value } = self.attributes[index];
            self.add_attribute(&mut merged, name, value);
        }
        self.nodes[element as usize] =
            Node { parent: own.parent, ..self.element(own.name, own.dialect, merged) };
    }

    pub fn node(&self, index: u32) -> Node {
        self.nodes[index as usize]
    }

    #[inline]
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.nodes[node as usize].parent)
            .filter(|&parent| parent != DETACHED && node != Self::DOCUMENT)
    }

    pub fn ends_with_text_in(&self, parent: u32) -> bool {
        self.nodes.last().is_some_and(|last| (last.kind, last.parent) == (Kind::Text, parent))
    }

    pub fn append(&mut self, parent: u32, child: u32) {
        if self.links.is_some() || child as usize + 1 != self.nodes.len() {
            self.links().append(parent, child);
        }
        self.nodes[child as usize].parent = parent;
    }

    #[inline(always)]
    pub fn append_new(&mut self, parent: u32, node: Node) -> u32 {
        let child = self.nodes.len() as u32;
        self.nodes.push(Node { parent, ..node });
        if let Some(links) = &mut self.links {
            links.append(parent, child);
        }
        child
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
        if self.links.is_some() || !self.settle_in_place() {
            self.put_in_order();
            self.settle_in_place();
        }
        self.form_owners.sort_unstable();
        let Self { nodes, attributes, names, strings, flattened, form_owners, .. } = self;
        let signatures = nodes.iter().map(sieve::signature).collect();
        Tree {
            nodes,
            signatures,
            attributes,
            names,
            strings,
            is_xml,
            flattened,
            form_owners,
            ordinals: OnceLock::new(),
            layouts: OnceLock::new(),
        }
    }

    /// Merges neighbouring text, gives each node its `end`, and says whether they are in order.
    fn settle_in_place(&mut self) -> bool {
        self.merge_text();
        let nodes = &mut self.nodes[..];
        // At first `end` counts the node's descendants.
        for index in (1..nodes.len()).rev() {
            let Node { parent, end, .. } = nodes[index];
            let Some(parent) = nodes[..index].get_mut(parent as usize) else { return false };
            parent.end += end + 1;
        }
        nodes[0].end += 1;
        let mut is_in_order = true;
        for index in 1..nodes.len() {
            nodes[index].end += index as u32 + 1;
            is_in_order &= nodes[index].end <= nodes[nodes[index].parent as usize].end;
        }
        is_in_order
    }

    /// Nodes before the first split stay where they are, and on most pages that is at `</body>`.
    fn merge_text(&mut self) {
        let is_split = |before: &Node, node: &Node| {
            (node.parent == before.parent) & (node.kind == Kind::Text) & (before.kind == Kind::Text)
        };
        let Some(first) = self.nodes.windows(2).position(|pair| is_split(&pair[0], &pair[1]))
        else {
            return;
        };
        let rest = self.nodes.split_off(first + 1);
        let mut placed = Vec::with_capacity(rest.len());
        let moved = |placed: &[u32], old: u32| {
            let after_first = (old as usize).checked_sub(first + 1);
            after_first.and_then(|at| placed.get(at)).map_or(old, |&new| new)
        };
        for node in rest {
            let node = Node { parent: moved(&placed, node.parent), ..node };
            match self.nodes.last_mut() {
                Some(last) if is_split(last, &node) => {
                    last.data = self.strings.join(last.data, node.data)
                }
                _ => self.nodes.push(node),
            }
            placed.push(self.nodes.len() as u32 - 1);
        }
        for (control, form) in &mut self.form_owners {
            (*control, *form) = (moved(&placed, *control), moved(&placed, *form));
        }
    }

    /// Lays the nodes out anew by their links.
    fn put_in_order(&mut self) {
        let links = std::mem::take(self.links());
        let mut nodes = Vec::with_capacity(self.nodes.len());
        nodes.push(Node { end: 0, ..self.nodes[0] });
        let (mut placed, mut resume_at) = (vec![0; self.nodes.len()], Vec::new());
        let mut next = links.first_child(Self::DOCUMENT);
        while let Some(old) = next.or_else(|| resume_at.pop()) {
            let node = self.nodes[old as usize];
            placed[old as usize] = nodes.len() as u32;
            nodes.push(Node { parent: placed[node.parent as usize], end: 0, ..node });
            resume_at.extend(links.next_sibling(old));
            next = links.first_child(old);
        }
        self.nodes = nodes;
        self.form_owners.retain_mut(|(control, form)| {
            (*control, *form) = (placed[*control as usize], placed[*form as usize]);
            *control != 0 && *form != 0
        });
    }

    fn links(&mut self) -> &mut Links {
        self.links.get_or_insert_with(|| {
            let mut links = Links::with_room_for(self.nodes.len());
            let attached =
                (0..).zip(&self.nodes).skip(1).filter(|(_, node)| node.parent != DETACHED);
            attached.for_each(|(index, node)| links.append(node.parent, index));
            links
        })
    }
}
