//! Numbers for one document's element and attribute names.

use std::hash::BuildHasher;

use hashbrown::HashTable;

use super::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct NameId(pub u32);

impl NameId {
    /// The name of a node that has none.
    pub const NONE: Self = Self(u32::MAX);
    /// A name that the document does not use, and so matches no node.
    pub const UNUSED: Self = Self(u32::MAX - 1);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) struct Names {
    text: String,
    spans: Vec<Span>,
    ids: HashTable<NameId>,
    hasher: foldhash::fast::RandomState,
}

impl Names {
    pub fn new() -> Self {
        const USUAL_COUNT: usize = 96;
        Self {
            text: String::with_capacity(USUAL_COUNT * 8),
            spans: Vec::with_capacity(USUAL_COUNT),
            ids: HashTable::with_capacity(USUAL_COUNT),
            hasher: Default::default(),
        }
    }

    #[inline]
    pub fn get(&self, id: NameId) -> &str {
        self.spans.get(id.index()).map_or("", |span| &self.text[span.range()])
    }

    pub fn find(&self, name: &str) -> NameId {
        let found = self.ids.find(self.hasher.hash_one(name), |&id| self.get(id) == name);
        found.copied().unwrap_or(NameId::UNUSED)
    }

    pub fn intern(&mut self, name: &str) -> NameId {
        let known = self.find(name);
        if known != NameId::UNUSED {
            return known;
        }
        let Self { text, spans, ids, hasher } = self;
        let id = NameId(spans.len() as u32);
        spans.push((text.len()..text.len() + name.len()).into());
        text.push_str(name);
        let hash_of = |id: &NameId| hasher.hash_one(&text[spans[id.index()].range()]);
        ids.insert_unique(hash_of(&id), id, hash_of);
        id
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }
}
