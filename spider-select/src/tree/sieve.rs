//! A quick first test of many nodes at once, by kind, name and names of attributes.
//!
//! Each node has a 32-bit signature in an array of their own, so a scan reads a sixth of the memory
//! and tests sixteen nodes a step. A sieve may let a wrong node through, but never stops a right one.

use std::ops::{ControlFlow, Range};

use wide::u32x4;

use super::{Kind, NameId, Node, NodeId, Tree};

const KIND_SHIFT: u32 = 29;
const NAME_SHIFT: u32 = 16;
const NAME_MASK: u32 = (1 << (KIND_SHIFT - NAME_SHIFT)) - 1;

#[inline]
pub(super) fn bit(attribute: NameId) -> u16 {
    1 << (attribute.0 % u16::BITS)
}

#[inline]
pub(super) fn signature(node: &Node) -> u32 {
    (node.kind as u32) << KIND_SHIFT
        | (node.name.0 & NAME_MASK) << NAME_SHIFT
        | u32::from(node.attribute_bits)
}

#[derive(Clone, Copy)]
pub(crate) struct Sieve {
    mask: u32,
    wanted: u32,
}

impl Sieve {
    pub const ALL: Self = Self { mask: 0, wanted: 0 };

    pub fn of(kind: Kind) -> Self {
        Self { mask: u32::MAX << KIND_SHIFT, wanted: (kind as u32) << KIND_SHIFT }
    }

    pub fn named(self, name: NameId) -> Self {
        Self {
            mask: self.mask | NAME_MASK << NAME_SHIFT,
            wanted: self.wanted | (name.0 & NAME_MASK) << NAME_SHIFT,
        }
    }

    pub fn with_attribute(self, name: NameId) -> Self {
        let bit = u32::from(bit(name));
        Self { mask: self.mask | bit, wanted: self.wanted | bit }
    }
}

impl Tree {
    /// Visits the nodes of `range` that pass, in order.
    #[inline]
    pub fn sift(
        &self,
        range: Range<u32>,
        sieve: Sieve,
        mut visit: impl FnMut(NodeId) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (blocks, rest) =
            self.signatures[range.start as usize..range.end as usize].as_chunks::<16>();
        let (mask, wanted) = (u32x4::splat(sieve.mask), u32x4::splat(sieve.wanted));
        for (first, block) in range.clone().step_by(16).zip(blocks) {
            let quarters = block.as_chunks().0.iter().rev();
            let mut passed = quarters.fold(0, |all, &four| {
                all << 4 | (u32x4::from_array(four) & mask).simd_eq(wanted).to_bitmask()
            });
            while passed != 0 {
                visit(NodeId::new(first + passed.trailing_zeros()))?;
                passed &= passed - 1;
            }
        }
        let rest = (range.end - rest.len() as u32..).zip(rest);
        rest.filter(|(_, signature)| *signature & sieve.mask == sieve.wanted)
            .try_for_each(|(index, _)| visit(NodeId::new(index)))
    }
}
