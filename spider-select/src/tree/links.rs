//! The order of each node's children, while a parser is moving them about.

use super::spare;

/// The document is node 0 and no node's child or sibling, so 0 also serves as "none".
const NONE: u32 = 0;

#[derive(Clone, Copy, Default)]
pub(super) struct Link {
    first_child: u32,
    last_child: u32,
    previous: u32,
    next: u32,
}

#[derive(Default)]
pub(super) struct Links(Vec<Link>);

impl Links {
    pub fn discard(self) {
        spare::keep(&spare::LINKS, self.0);
    }

    /// Makes room for `nodes` now, of the `expected` number in the end.
    pub fn make_room_for(&mut self, nodes: usize, expected: usize) {
        if self.0.is_empty() {
            self.0 = spare::take(&spare::LINKS, expected);
        }
        self.0.resize(nodes, Link::default());
    }

    pub fn first_child(&self, node: u32) -> Option<u32> {
        Some(self.0.get(node as usize)?.first_child).filter(|&child| child != NONE)
    }

    pub fn next_sibling(&self, node: u32) -> Option<u32> {
        Some(self.0.get(node as usize)?.next).filter(|&sibling| sibling != NONE)
    }

    #[inline]
    pub fn append(&mut self, parent: u32, child: u32) {
        let last = self.at(parent).last_child;
        self.join(parent, last, child);
        self.join(parent, child, NONE);
    }

    pub fn insert_before(&mut self, parent: u32, sibling: u32, node: u32) {
        let previous = self.at(sibling).previous;
        self.join(parent, previous, node);
        self.join(parent, node, sibling);
    }

    pub fn remove(&mut self, parent: u32, node: u32) {
        let Link { previous, next, .. } = *self.at(node);
        self.join(parent, previous, next);
    }

    /// Makes `after` follow `before` among the children of `parent`.
    #[inline(always)]
    fn join(&mut self, parent: u32, before: u32, after: u32) {
        match before {
            NONE => self.at(parent).first_child = after,
            _ => self.at(before).next = after,
        }
        match after {
            NONE => self.at(parent).last_child = before,
            _ => self.at(after).previous = before,
        }
    }

    #[inline(always)]
    fn at(&mut self, node: u32) -> &mut Link {
        &mut self.0[node as usize]
    }
}
