//! A tree under construction, whose nodes are linked so that the parser can move them.

use std::sync::{Arc, OnceLock};

use super::{Attribute, Kind, NameId, Names, Node, Source, Span, Strings, Tree};

/// The document is node 0 and no node's child or sibling, so 0 also serves as "none".
const NONE: u32 = 0;
const DETACHED: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Linked {
    node: Node,
    first_child: u32,
    last_child: u32,
    previous: u32,
    next: u32,
}

pub(crate) struct Draft {
    nodes: Vec<Linked>,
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
        // Real pages spend about this many bytes on a node, and on an attribute.
        let expected = source.text().len() / 32 + 8;
        let mut draft = Self {
            nodes: Vec::with_capacity(expected),
            attributes: Vec::with_capacity(expected),
            names: Names::new(),
            strings: Strings::new(source),
            flattened: false,
            form_owners: Vec::new(),
            last_use: Vec::new(),
        };
        draft.create(Node::leaf(Kind::Document, Span::default()));
        draft
    }

    /// A new node without a parent.
    #[inline]
    pub fn create(&mut self, node: Node) -> u32 {
        let node = Node { parent: DETACHED, ..node };
        let linked =
            Linked { node, first_child: NONE, last_child: NONE, previous: NONE, next: NONE };
        self.nodes.push(linked);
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
        let mut merged = self.start_attributes();
        let own = self.at(element).node.data;
        for index in std::iter::once(own).chain(lists).flat_map(Span::range) {
            let Attribute { name, value } = self.attributes[index];
            self.add_attribute(&mut merged, name, value);
        }
        self.at(element).node.data = merged;
    }

    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.nodes[node as usize].node.parent).filter(|&parent| parent != DETACHED)
    }

    #[inline]
    pub fn append(&mut self, parent: u32, child: u32) {
        let previous = std::mem::replace(&mut self.at(parent).last_child, child);
        self.link(parent, previous, child, NONE);
    }

    #[inline]
    pub fn append_new(&mut self, parent: u32, node: Node) -> u32 {
        let child = self.create(node);
        self.append(parent, child);
        child
    }

    pub fn insert_before(&mut self, sibling: u32, node: u32) {
        if let Some(parent) = self.parent(sibling) {
            self.detach(node);
            let previous = std::mem::replace(&mut self.at(sibling).previous, node);
            self.link(parent, previous, node, sibling);
        }
    }

    pub fn detach(&mut self, node: u32) {
        let Some(parent) = self.parent(node) else { return };
        let Linked { previous, next, .. } = *self.at(node);
        self.at(node).node.parent = DETACHED;
        match previous {
            NONE => self.at(parent).first_child = next,
            _ => self.at(previous).next = next,
        }
        match next {
            NONE => self.at(parent).last_child = previous,
            _ => self.at(next).previous = previous,
        }
    }

    pub fn move_children(&mut self, from: u32, to: u32) {
        while let child @ 1.. = self.at(from).first_child {
            self.detach(child);
            self.append(to, child);
        }
    }

    /// Lays the nodes out in document order, and merges neighbouring text.
    pub fn finish(mut self, is_xml: bool) -> Tree {
        let mut nodes = Vec::with_capacity(self.nodes.len());
        nodes.push(Node { parent: 0, ..self.nodes[0].node });
        let mut resume_at = Vec::new();
        let (mut parent, mut next) = (0, self.nodes[0].first_child);
        loop {
            if next == NONE {
                nodes[parent as usize].end = nodes.len() as u32;
                parent = nodes[parent as usize].parent;
                let Some(sibling) = resume_at.pop() else { break };
                next = sibling;
                continue;
            }
            let linked = &mut self.nodes[next as usize];
            next = linked.next;
            if linked.node.kind == Kind::Text
                && let Some(last) = nodes.last_mut()
                && (last.kind, last.parent) == (Kind::Text, parent)
            {
                last.data = self.strings.join(last.data, linked.node.data);
                continue;
            }
            let index = nodes.len() as u32;
            nodes.push(Node { parent, end: index + 1, ..linked.node });
            linked.node.end = index;
            if linked.first_child != NONE {
                resume_at.push(next);
                (parent, next) = (index, linked.first_child);
            }
        }
        // A draft has no other use for `end`, so it now holds each node's final index.
        let placed = |node: u32| self.nodes[node as usize].node.end;
        let mut form_owners: Vec<_> = self
            .form_owners
            .iter()
            .map(|&(control, form)| (placed(control), placed(form)))
            .collect();
        form_owners.retain(|&(control, form)| control != 0 && form != 0);
        form_owners.sort_unstable();
        let Self { attributes, names, strings, flattened, .. } = self;
        Tree {
            nodes,
            attributes,
            names,
            strings,
            is_xml,
            flattened,
            form_owners,
            ordinals: OnceLock::new(),
        }
    }

    #[inline]
    fn link(&mut self, parent: u32, previous: u32, node: u32, next: u32) {
        match previous {
            NONE => self.at(parent).first_child = node,
            _ => self.at(previous).next = node,
        }
        let linked = self.at(node);
        (linked.node.parent, linked.previous, linked.next) = (parent, previous, next);
    }

    #[inline]
    fn at(&mut self, node: u32) -> &mut Linked {
        &mut self.nodes[node as usize]
    }
}
