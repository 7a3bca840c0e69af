//! Turns a name in the source into its number and its atom, without hashing the common ones.

use std::ops::Range;

use html5ever::LocalName;

use super::elements::is_formatting;
use super::stand_in;
use crate::tree::{NameId, Names};

const SLOT_BITS: u32 = 7;

pub(super) struct NameCache {
    /// Names of up to eight bytes, as written, packed into a number.
    recent: [(u64, NameId); 1 << SLOT_BITS],
    atoms: Vec<Option<LocalName>>,
    hide_formatting: bool,
}

impl NameCache {
    /// With `hide_formatting`, the tree builder will take `b` and its like for unknown elements.
    pub fn new(hide_formatting: bool) -> Self {
        Self { recent: [(0, NameId::NONE); _], atoms: Vec::new(), hide_formatting }
    }

    #[inline]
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

    #[inline]
    pub fn atom(&mut self, id: NameId, names: &Names) -> LocalName {
        if self.atoms.len() <= id.index() {
            self.atoms.resize(names.len() * 2, None);
        }
        let atom = self.atoms[id.index()].get_or_insert_with(|| {
            const INLINE_ATOM_LEN: usize = 7;
            let known = match names.get(id) {
                name if name.len() <= INLINE_ATOM_LEN => Some(LocalName::from(name)),
                name => LocalName::try_static(name),
            };
            let known = known.filter(|atom| !(self.hide_formatting && is_formatting(atom)));
            known.unwrap_or_else(|| stand_in::unknown_name(id))
        });
        atom.clone()
    }
}

fn intern(name: &str, names: &mut Names) -> NameId {
    if name.bytes().any(|byte| byte.is_ascii_uppercase() || byte == 0) {
        names.intern(&name.to_ascii_lowercase().replace('\0', "\u{fffd}"))
    } else {
        names.intern(name)
    }
}
