//! The nodes of a page's JSON-LD scripts.

use super::{Role, Statements, Thing, id_of, is_reference, local_name, types_of, vocabulary};
use crate::data::json::{Kind, Value};
use crate::data::scalar::Dialect;
use crate::data::{body, elements};
use crate::{Document, Format};

/// A script that could not be read.
pub struct Malformed {
    pub error: String,
    text: String,
}

impl Malformed {
    /// Whether it gives a node this type, or one of its subtypes.
    pub fn names(&self, type_name: &str) -> bool {
        const LONGEST_TYPES: usize = 200;
        self.text.split("@type").skip(1).any(|after| {
            let types = &after[..after.floor_char_boundary(LONGEST_TYPES)];
            let is_list = types.split([',', '}']).next().is_some_and(|first| first.contains('['));
            let end = if is_list { &[']'][..] } else { &[',', '}'] };
            let types = types.split(end).next().unwrap_or_default();
            let mut words = types.split(|c: char| !c.is_ascii_alphanumeric());
            words.any(|word| vocabulary::is_a(word, local_name(type_name)))
        })
    }

    pub fn has_types(&self) -> bool {
        self.text.contains("@type")
    }
}

/// Where a value lies.
#[derive(Clone, Copy)]
struct Setting {
    place: u32,
    role: Role,
    parent: Option<usize>,
}

#[derive(Default)]
struct Nodes {
    things: Vec<Thing>,
    ids: Vec<(String, u32)>,
}

impl Statements {
    pub(super) fn add_json_ld(&mut self, document: &Document) {
        if document.format() == Format::Json {
            return self.add_script(document.text(), 0);
        }
        for (place, script) in elements(document, "script") {
            let kind = script.attr("type").unwrap_or_default().to_ascii_lowercase();
            if kind.contains("application/ld+json") {
                self.add_script(&script.text(), place);
            }
        }
    }

    fn add_script(&mut self, text: &str, place: u32) {
        // Templates leave a script empty where a page has nothing to state.
        if !text.contains(['{', '"']) {
            return;
        }
        let values = match body::read_values(text, Dialect::JsonLd, &mut self.json, 0) {
            Ok(values) => values,
            Err(error) => return self.malformed.push(Malformed { error, text: text.into() }),
        };
        let mut nodes = Nodes { things: std::mem::take(&mut self.things), ids: Vec::new() };
        for value in values {
            let root = self.json.add(value);
            nodes.add(self.json.value(root), Setting { place, role: Role::Top, parent: None });
        }
        self.things = nodes.things;
        nodes.ids.iter().for_each(|(id, node)| self.define(id, *node));
    }
}

impl Nodes {
    /// The reader limits nesting, and so this recursion.
    fn add(&mut self, value: Value, setting: Setting) {
        if value.kind() != Kind::Object {
            return value.written().for_each(|element| self.add(element, setting));
        }
        let id = id_of(value).filter(|_| !is_reference(value));
        self.ids.extend(id.map(|id| (id.into(), value.index)));
        let Setting { place, role, mut parent } = setting;
        let is_thing = types_of(value).next().is_some();
        if is_thing {
            self.things.push(Thing { node: value.index, place, is_microdata: false, role, parent });
            parent = Some(self.things.len() - 1);
        }
        for member in value.written().filter(|member| member.is_container()) {
            let inner = match member.key() {
                "@context" => continue,
                "@graph" | "@list" | "@set" => setting,
                // PHP writes a list with a hole in it as an object with numbers for keys.
                key if !is_thing && key.parse::<u32>().is_ok() => setting,
                key => Setting { place, role: role.of_property(key), parent },
            };
            self.add(member, inner);
        }
    }
}
