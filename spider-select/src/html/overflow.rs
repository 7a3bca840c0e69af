//! The elements nested past the limit, which the tree builder is never told about.

use foldhash::HashMap;

use crate::tree::NameId;

#[derive(Default)]
pub(super) struct Overflow {
    open: Vec<NameId>,
    counts: HashMap<NameId, usize>,
    /// The latest such element, while it is open and no tag has followed. Text goes into it.
    pub receiver: Option<u32>,
}

impl Overflow {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn open(&mut self, name: NameId, element: u32) {
        self.open.push(name);
        *self.counts.entry(name).or_default() += 1;
        self.receiver = Some(element);
    }

    /// Closes the innermost element of this name, and says whether there was one.
    pub fn close(&mut self, name: NameId) -> bool {
        self.receiver = None;
        if self.counts.get(&name).is_none_or(|&count| count == 0) {
            return false;
        }
        while let Some(closed) = self.open.pop() {
            self.counts.entry(closed).and_modify(|count| *count -= 1);
            if closed == name {
                break;
            }
        }
        true
    }
}
