//! The schema.org data in a page's JSON-LD scripts.

mod entities;
mod scripts;

use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;

use self::entities::Entities;
use self::scripts::{Scripts, each};
use super::Page;

pub(super) struct Blocks {
    scripts: Scripts,
    /// Kept for each type, since every field of every row asks again.
    entities: Mutex<Vec<(&'static str, Arc<Entities>)>>,
}

/// What a field asks of a page's entities.
#[derive(Clone, Copy)]
pub(crate) struct Query {
    pub type_name: &'static str,
    pub pointer: &'static str,
    /// Whether it reads a list of entities, rather than the main one.
    pub is_list: bool,
    /// Whether the field can hold a gap for a missing value.
    pub has_gaps: bool,
}

impl Page {
    /// The values that the query finds, with a null to keep the place of each that is missing.
    ///
    /// # Errors
    /// With the error of a malformed script, if the answer may have been in it.
    pub(crate) fn json_ld(&self, query: Query) -> Result<Vec<&Value>, &str> {
        let Scripts { nodes, malformed } = &self.blocks().scripts;
        let entities = self.entities(query.type_name);
        let read = if query.is_list { &entities.list[..] } else { entities.main.as_slice() };
        let mut found = Vec::new();
        let mut has_value = false;
        for entity in read {
            let mut values = follow(entity.iter().map(|&node| &nodes[node].value), query.pointer);
            has_value |= values.iter().any(Option::is_some);
            let is_column = read.len() > 1;
            if !query.has_gaps || is_column {
                values.retain(Option::is_some);
            }
            if is_column && (query.has_gaps || values.is_empty()) {
                values.resize(1, None);
            }
            found.extend(values.into_iter().map(|value| value.unwrap_or(&Value::Null)));
        }
        let is_complete = has_value && entities.is_main_certain && !query.is_list;
        if let Some(script) = entities.suspect.filter(|_| !is_complete) {
            return Err(&malformed[script].error);
        }
        let keeps_places = query.has_gaps && query.is_list;
        if !has_value && !keeps_places {
            found.clear();
        }
        Ok(found)
    }

    /// Why a script could not be read, if a field has asked for them.
    pub(crate) fn json_ld_error(&self) -> Option<&str> {
        Some(&self.json_ld.get()?.scripts.malformed.last()?.error)
    }

    fn blocks(&self) -> &Blocks {
        self.json_ld
            .get_or_init(|| Blocks { scripts: Scripts::of(self), entities: Mutex::default() })
    }

    fn entities(&self, type_name: &'static str) -> Arc<Entities> {
        let Blocks { scripts, entities } = self.blocks();
        let mut known = entities.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, entities)) = known.iter().find(|(name, _)| *name == type_name) {
            return Arc::clone(entities);
        }
        let entities = Arc::new(Entities::of(self, scripts, type_name));
        known.push((type_name, Arc::clone(&entities)));
        entities
    }
}

/// What `pointer` leads to, from the first of an entity's nodes that has its first key. An array on
/// the way stands for each of its elements, unless the pointer picks one, since schema.org allows
/// one or many anywhere. An element that lacks the rest of the way gives `None`.
fn follow<'a>(mut nodes: impl Iterator<Item = &'a Value>, pointer: &str) -> Vec<Option<&'a Value>> {
    let keys = pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
    let mut keys = keys.peekable();
    let has_key = |node: &&Value| keys.peek().is_none_or(|key| !node[key].is_null());
    let mut found = vec![nodes.find(has_key)];
    for key in keys {
        found = match key.parse::<usize>() {
            Ok(index) => found.into_iter().map(|value| each(value?).get(index)).collect(),
            Err(_) => spread(found).map(|value| value?.get(&key)).collect(),
        };
    }
    spread(found).collect()
}

/// Puts the elements of each array in its place.
fn spread(values: Vec<Option<&Value>>) -> impl Iterator<Item = Option<&Value>> {
    values.into_iter().flat_map(|value| {
        let elements = value.map_or(&[][..], each);
        elements.iter().map(Some).chain(elements.is_empty().then_some(None))
    })
}
