//! Moving among the children of one parent, and counting them.

use std::iter::successors;

use super::{Kind, Tree};

/// An element's place among its sibling elements, counted from 1 at the start and at the end.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ordinals {
    pub among_all: [u32; 2],
    pub among_namesakes: [u32; 2],
}

impl Tree {
    #[inline]
    pub fn children(&self, index: u32) -> impl Iterator<Item = u32> {
        self.siblings_in(index + 1, self.node(index).end)
    }

    #[inline]
    pub fn following_siblings(&self, index: u32) -> impl Iterator<Item = u32> {
        let node = self.node(index);
        self.siblings_in(node.end, self.node(node.parent).end)
    }

    /// Nearest first.
    pub fn preceding_siblings(&self, index: u32) -> impl Iterator<Item = u32> {
        successors(self.previous_sibling(index), |&sibling| self.previous_sibling(sibling))
    }

    /// Counted for the whole tree at first use, so that `:nth-child` is linear however it is run.
    pub fn ordinals(&self, index: u32) -> Ordinals {
        self.ordinals.get_or_init(|| self.count_siblings())[index as usize]
    }

    #[inline]
    fn siblings_in(&self, mut next: u32, end: u32) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || {
            let sibling = (next < end).then_some(next)?;
            next = self.node(sibling).end;
            Some(sibling)
        })
    }

    /// The node just before this one is its parent, or lies within its previous sibling.
    fn previous_sibling(&self, index: u32) -> Option<u32> {
        let parent = self.node(index).parent;
        let mut node = index.checked_sub(1).filter(|&before| before != parent)?;
        while self.node(node).parent != parent {
            node = self.node(node).parent;
        }
        Some(node)
    }

    fn count_siblings(&self) -> Vec<Ordinals> {
        let mut ordinals = vec![Ordinals::default(); self.nodes.len()];
        let mut namesakes = vec![0; self.names.len()];
        let mut elements = Vec::new();
        for parent in 0..self.nodes.len() as u32 {
            elements.clear();
            elements.extend(self.children(parent).filter(|&c| self.node(c).kind == Kind::Element));
            let total = elements.len() as u32;
            for (before, &element) in (0..).zip(&elements) {
                let count = &mut namesakes[self.node(element).name.index()];
                *count += 1;
                ordinals[element as usize] = Ordinals {
                    among_all: [before + 1, total - before],
                    among_namesakes: [*count, 0],
                };
            }
            // Counting back down gives each place from the end, and clears the counts.
            for &element in &elements {
                let count = &mut namesakes[self.node(element).name.index()];
                ordinals[element as usize].among_namesakes[1] = *count;
                *count -= 1;
            }
        }
        ordinals
    }
}
