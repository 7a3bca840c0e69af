//! Turns a name in the source into its number and its atom, without hashing the common ones.

use std::ops::Range;

use html5ever::LocalName;

use super::elements::is_formatting;
use super::lane::Manner;
use super::stand_in;
use crate::tree::{NameId, Names};

const SLOT_BITS: u32 = 8;

pub(super) struct NameCache {
    /// Names of up to eight bytes, as written, packed into a number.
    recent: [(u64, NameId); 1 << SLOT_BITS],
    elements: Vec<Option<(LocalName, Manner)>>,
    hide_formatting: bool,
}

impl NameCache {
    /// With `hide_formatting`, the tree builder will take `b` and its like for unknown elements.
    pub fn new(hide_formatting: bool) -> Self {
        Self { recent: [(0, NameId::NONE); _], elements: Vec::new(), hide_formatting }
    }

    #[inline(always)]
    pub fn id(&mut self, source: &str, name: Range<usize>, names: &mut Names) -> NameId {
        let (Some(&bytes), length @ 1..=8) =
            (source.as_bytes()[name.start..].first_chunk(), name.len())
        else {
            return intern(&source[name], names);
        };
        // Padded with 0xFF, which UTF-8 never holds, and inverted so that no name is zero.
        let key = !u64::from_le_bytes(bytes) & (u64::MAX >> (64 - 8 * length));
        let slot = key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS);
        let slot = &mut self.recent[slot as usize];
        if slot.0 != key {
            *slot = (key, intern(&source[name], names));
        }
        slot.1
    }

    /// The atom and the manner of an element's name.
    #[inline]
    pub fn element(&mut self, id: NameId, names: &Names) -> &(LocalName, Manner) {
        if self.elements.len() <= id.index() {
            self.elements.resize(names.len() * 2, None);
        }
        self.elements[id.index()].get_or_insert_with(|| describe(id, names, self.hide_formatting))
    }

    /// For a name that a tag has had, or else one that the builder has implied.
    pub fn manner(&self, id: NameId, atom: &LocalName) -> Manner {
        let known = self.elements.get(id.index()).and_then(Option::as_ref);
        known.map_or_else(|| Manner::of(atom, atom), |&(_, manner)| manner)
    }
}

#[cold]
fn describe(id: NameId, names: &Names, hide_formatting: bool) -> (LocalName, Manner) {
    const INLINE_ATOM_LEN: usize = 7;
    let name = names.get(id);
    let known = if name.len() <= INLINE_ATOM_LEN {
        Some(LocalName::from(name))
    } else {
        LocalName::try_static(name)
    };
    let known = known.filter(|atom| !(hide_formatting && is_formatting(atom)));
    let atom = known.unwrap_or_else(|| stand_in::unknown_name(id));
    let manner = Manner::of(name, &atom);
    (atom, manner)
}

#[inline(never)]
fn intern(name: &str, names: &mut Names) -> NameId {
    if name.bytes().any(|byte| byte.is_ascii_uppercase() || byte == 0) {
        names.intern(&name.to_ascii_lowercase().replace('\0', "\u{fffd}"))
    } else {
        names.intern(name)
    }
}
