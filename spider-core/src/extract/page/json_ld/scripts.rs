//! JSON-LD scripts as sites write them, read into one list of nodes.

use serde_json::Value;

use crate::extract::lazy::{LazyRegex, LazySelector};
use crate::extract::page::Page;

#[derive(Default)]
pub(super) struct Scripts {
    pub nodes: Vec<Node>,
    pub malformed: Vec<Malformed>,
}

/// An object at the top of a script or of a `@graph`, or the `mainEntity` of one.
pub(super) struct Node {
    pub value: Value,
    pub is_main_entity: bool,
}

pub(super) struct Malformed {
    pub error: String,
    /// In lower case.
    text: String,
}

impl Scripts {
    pub fn of(page: &Page) -> Self {
        static SCRIPTS: LazySelector = LazySelector::css("script[type*='application/ld+json' i]");
        let mut scripts = Self::default();
        for script in page.select(SCRIPTS.get()) {
            // Templates put raw line breaks in strings, and wrap the whole in comment marks.
            let text = script.text().replace(['\n', '\r', '\t'], " ");
            let text = text.trim_start_matches(['/', '*', ' ']);
            let marks = ["<![CDATA[", "<!--"];
            let text = marks.iter().find_map(|mark| text.strip_prefix(mark)).unwrap_or(text);
            let text = text.trim_start_matches(['/', '*', ' ']);
            match read(text).or_else(|error| read(&without_trailing_commas(text)).or(Err(error))) {
                Ok(values) => values.into_iter().for_each(|value| scripts.add(value)),
                Err(error) => {
                    let text = text.to_ascii_lowercase();
                    scripts.malformed.push(Malformed { error: error.to_string(), text });
                }
            }
        }
        scripts
    }

    /// serde_json limits nesting to 128 levels, and so this recursion.
    fn add(&mut self, value: Value) {
        match value {
            Value::Array(values) => values.into_iter().for_each(|value| self.add(value)),
            Value::Object(mut object) => {
                let graph = object.remove("@graph");
                let main = object.get("mainEntity").cloned().unwrap_or_default();
                self.nodes.push(Node { value: object.into(), is_main_entity: false });
                let main = each(&main).iter().filter(|value| value.is_object()).cloned();
                self.nodes.extend(main.map(|value| Node { value, is_main_entity: true }));
                graph.into_iter().for_each(|graph| self.add(graph));
            }
            _ => {}
        }
    }
}

impl Malformed {
    /// Whether a string in it ends in the name, which is in lower case.
    pub fn names(&self, type_name: &str) -> bool {
        self.text.match_indices(type_name).any(|(at, _)| {
            let rest = &self.text[at + type_name.len()..];
            rest.is_empty() || rest.starts_with(['"', '\'', '\\', '&'])
        })
    }

    pub fn has_types(&self) -> bool {
        self.text.contains("@type")
    }
}

/// The values of a script, which may have several. What follows them is ignored if it holds no data.
fn read(mut text: &str) -> serde_json::Result<Vec<Value>> {
    let after_data = text.rsplit(['{', '"']).next().unwrap_or_default().len();
    let mut values = Vec::new();
    loop {
        let mut stream = serde_json::Deserializer::from_str(text).into_iter();
        values.extend(stream.next().transpose()?);
        text = text[stream.byte_offset()..].trim_start_matches([' ', ',', ';']);
        if text.len() <= after_data {
            return Ok(values);
        }
    }
}

fn without_trailing_commas(json: &str) -> String {
    static STRING_OR_COMMA: LazyRegex = LazyRegex::new(r#"("(?:[^"\\]|\\.)*")|, *([}\]])"#);
    STRING_OR_COMMA.get().replace_all(json, "$1$2").into()
}

/// An array's elements, or else the value alone.
pub(super) fn each(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
