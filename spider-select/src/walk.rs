//! A walk over what a reader sees of an element, for the readers of prose in spider-core.

#![allow(missing_docs, reason = "public only for spider-core")]

use crate::tree::{Gap, Kind, Skips, Tree};

/// One step of a [`Walk`].
#[derive(Clone, Copy)]
pub enum Event<'d> {
    Open(Element<'d>),
    Text(TextNode<'d>),
    Close(Element<'d>),
    /// In place of an element that the match leaves out.
    Omitted(Element<'d>),
    /// In place of an element that a reader does not see.
    Unseen(Element<'d>),
}

#[derive(Clone, Copy)]
pub struct TextNode<'d> {
    pub text: &'d str,
    /// Its number in document order.
    pub index: u32,
}

#[derive(Clone, Copy)]
pub struct Element<'d> {
    pub(crate) tree: &'d Tree,
    pub(crate) index: u32,
}

impl<'d> Element<'d> {
    /// Its number in document order.
    #[inline]
    pub fn index(self) -> u32 {
        self.index
    }

    /// In lower case in HTML, and empty for the document.
    #[inline]
    pub fn name(self) -> &'d str {
        self.tree.names.get(self.tree.node(self.index).name)
    }

    /// `name` must be in lower case.
    pub fn attr(self, name: &str) -> Option<&'d str> {
        self.tree.attribute(self.index, self.tree.names.find(name))
    }

    /// Whether a browser starts a line before it and after it.
    #[inline]
    pub fn is_block(self) -> bool {
        self.tree.gap_of(self.index) == Gap::Line
    }

    /// Whether a browser shows it apart from the text around it, in the line or not.
    #[inline]
    pub fn is_apart(self) -> bool {
        self.tree.gap_of(self.index) >= Gap::Space
    }

    /// Whether a browser shows its white space as written.
    pub fn is_verbatim(self) -> bool {
        self.tree.is_verbatim(self.index)
    }
}

/// An element and all in it that `readable_text` reads, in document order and without recursion.
pub struct Walk<'a, 'd> {
    tree: &'d Tree,
    skips: Skips<'a>,
    root: Option<u32>,
    open: Vec<u32>,
    next: u32,
}

impl<'a, 'd> Walk<'a, 'd> {
    pub(crate) fn new(tree: &'d Tree, root: Option<u32>, skips: Skips<'a>) -> Self {
        Self { tree, skips, root, open: Vec::new(), next: 0 }
    }

    /// Passes over the rest of the innermost open element, which gets no `Close`.
    pub fn skip_element(&mut self) {
        if let Some(element) = self.open.pop() {
            self.next = self.tree.node(element).end;
        }
    }

    fn enter(&mut self, index: u32) -> Event<'d> {
        self.open.push(index);
        self.next = index + 1;
        Event::Open(Element { tree: self.tree, index })
    }
}

impl<'d> Iterator for Walk<'_, 'd> {
    type Item = Event<'d>;

    #[inline]
    fn next(&mut self) -> Option<Event<'d>> {
        let tree = self.tree;
        if let Some(root) = self.root.take() {
            return Some(self.enter(root));
        }
        let parent = *self.open.last()?;
        while self.next < tree.node(parent).end {
            let index = self.next;
            let node = tree.node(index);
            self.next = node.end;
            match node.kind {
                Kind::Text if !self.skips.has(index) => {
                    return Some(Event::Text(TextNode {
                        text: tree.strings.get(node.data),
                        index,
                    }));
                }
                Kind::Element if self.skips.has(index) => {
                    return Some(Event::Omitted(Element { tree, index }));
                }
                Kind::Element if tree.is_unseen(index) => {
                    return Some(Event::Unseen(Element { tree, index }));
                }
                Kind::Element => return Some(self.enter(index)),
                _ => {}
            }
        }
        self.open.pop();
        Some(Event::Close(Element { tree, index: parent }))
    }
}
