//! Turns a name in the source into its number.

use std::ops::Range;

use crate::tree::{NameId, Names};

#[inline(always)]
pub(super) fn name_id(source: &str, name: Range<usize>, names: &mut Names) -> NameId {
    NameId::known(&source.as_bytes()[name.start..], name.len())
        .unwrap_or_else(|| intern(source, name, names))
}

/// The number of a name that, as written, is not a known one.
#[inline(never)]
fn intern(source: &str, name: Range<usize>, names: &mut Names) -> NameId {
    // Old pages write every name in capitals.
    if let Some(mut start) = source.as_bytes()[name.start..].first_chunk::<16>().copied()
        && start[0].is_ascii_uppercase()
    {
        start.make_ascii_lowercase();
        if let Some(known) = NameId::known(&start, name.len()) {
            return known;
        }
    }
    let name = &source[name];
    names.find_own(name).unwrap_or_else(|| {
        if name.bytes().any(|byte| byte.is_ascii_uppercase() || byte == 0) {
            names.intern(&name.to_ascii_lowercase().replace('\0', "\u{fffd}"))
        } else {
            names.add(name)
        }
    })
}
