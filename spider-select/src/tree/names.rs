//! Numbers for one document's element and attribute names.

use std::hash::BuildHasher;

use hashbrown::HashTable;

use super::{KNOWN_NAMES, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct NameId(pub u32);

impl NameId {
    /// The name of a node that has none.
    pub const NONE: Self = Self(u32::MAX);
    /// A name that has no number in the document, and so matches no node.
    pub const UNUSED: Self = Self(u32::MAX - 1);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The known names, and after them the document's own.
pub(crate) struct Names {
    text: String,
    spans: Vec<Span>,
    ids: HashTable<NameId>,
    hasher: foldhash::fast::RandomState,
}

impl Names {
    pub fn new() -> Self {
        const USUAL_COUNT: usize = 56;
        Self {
            text: String::with_capacity(USUAL_COUNT * 16),
            spans: Vec::with_capacity(USUAL_COUNT),
            ids: HashTable::with_capacity(USUAL_COUNT),
            hasher: Default::default(),
        }
    }

    #[inline]
    pub fn get(&self, id: NameId) -> &str {
        match id.index().checked_sub(KNOWN_NAMES.len()) {
            None => KNOWN_NAMES[id.index()],
            Some(own) => self.spans.get(own).map_or("", |span| &self.text[span.range()]),
        }
    }

    /// A known name has its number whether or not the document uses it.
    pub fn find(&self, name: &str) -> NameId {
        let known = NameId::known(name.as_bytes(), name.len());
        known.or_else(|| self.find_own(name)).unwrap_or(NameId::UNUSED)
    }

    #[inline]
    pub fn find_own(&self, name: &str) -> Option<NameId> {
        let is_name = |id: &NameId| {
            let span = self.spans[id.index() - KNOWN_NAMES.len()];
            self.text.as_bytes()[span.range()] == *name.as_bytes()
        };
        self.ids.find(self.hasher.hash_one(name), is_name).copied()
    }

    pub fn intern(&mut self, name: &str) -> NameId {
        let found = self.find(name);
        if found == NameId::UNUSED { self.add(name) } else { found }
    }

    /// Numbers a name that has no number yet.
    pub fn add(&mut self, name: &str) -> NameId {
        let id = NameId(self.len() as u32);
        let Self { text, spans, ids, hasher } = self;
        spans.push((text.len()..text.len() + name.len()).into());
        text.push_str(name);
        let hash_of =
            |id: &NameId| hasher.hash_one(&text[spans[id.index() - KNOWN_NAMES.len()].range()]);
        ids.insert_unique(hash_of(&id), id, hash_of);
        id
    }

    pub fn len(&self) -> usize {
        KNOWN_NAMES.len() + self.spans.len()
    }
}
