//! The schema.org data in a page's JSON-LD scripts.

use serde_json::Value;

use super::Page;
use crate::lazy::{LazyRegex, LazySelector};

#[derive(Default)]
pub(super) struct Blocks {
    values: Vec<Value>,
    /// Why a script could not be read.
    fault: Option<String>,
}

impl Page {
    /// What `pointer` leads to in each object of the type. An array on the way stands for each of
    /// its elements, unless the pointer picks one, since schema.org allows one or many anywhere.
    pub(crate) fn json_ld(&self, type_name: &str, pointer: &str) -> Vec<&Value> {
        let mut found = Vec::new();
        self.blocks().values.iter().for_each(|block| collect(block, type_name, &mut found));
        for key in pointer.split('/').skip(1) {
            let key = key.replace("~1", "/").replace("~0", "~");
            found = match key.parse::<usize>() {
                Ok(index) => found.into_iter().filter_map(|value| each(value).get(index)).collect(),
                Err(_) => found.into_iter().flat_map(each).filter_map(|v| v.get(&key)).collect(),
            };
        }
        found.into_iter().flat_map(each).collect()
    }

    /// Why a script could not be read, if a field has asked for them.
    pub(crate) fn json_ld_fault(&self) -> Option<&str> {
        self.json_ld.get()?.fault.as_deref()
    }

    fn blocks(&self) -> &Blocks {
        static SCRIPTS: LazySelector = LazySelector::css("script[type*='application/ld+json' i]");
        self.json_ld.get_or_init(|| {
            let mut blocks = Blocks::default();
            for script in self.select(SCRIPTS.get()) {
                // Templates put raw line breaks in strings, and wrap the whole in comment marks.
                let text = script.text().replace(['\n', '\r', '\t'], " ");
                let text = text.trim_start_matches(['/', '*', ' ']);
                let text = ["<![CDATA[", "<!--"]
                    .iter()
                    .find_map(|mark| text.strip_prefix(mark))
                    .unwrap_or(text);
                let text = text.trim_start_matches(['/', '*', ' ']);
                let read = |text: &str| {
                    let mut values = serde_json::Deserializer::from_str(text).into_iter();
                    let first: Option<Value> = values.next().transpose()?;
                    serde_json::Result::Ok(
                        first.into_iter().chain(values.map_while(Result::ok)).collect::<Vec<_>>(),
                    )
                };
                match read(text)
                    .or_else(|error| read(&without_trailing_commas(text)).or(Err(error)))
                {
                    Ok(values) => blocks.values.extend(values),
                    Err(error) => blocks.fault = Some(error.to_string()),
                }
            }
            blocks
        })
    }
}

fn without_trailing_commas(json: &str) -> String {
    static STRING_OR_COMMA: LazyRegex = LazyRegex::new(r#"("(?:[^"\\]|\\.)*")|, *([}\]])"#);
    STRING_OR_COMMA.get().replace_all(json, "$1$2").into()
}

/// serde_json limits nesting to 128 levels, and so this recursion.
fn collect<'a>(value: &'a Value, type_name: &str, found: &mut Vec<&'a Value>) {
    if let Value::Array(values) = value {
        return values.iter().for_each(|value| collect(value, type_name, found));
    }
    let is_wanted =
        |name: &str| name == type_name || name.rsplit(['/', ':']).next() == Some(type_name);
    if each(&value["@type"]).iter().filter_map(Value::as_str).any(is_wanted) {
        found.push(value);
    }
    if let Some(graph) = value.get("@graph") {
        collect(graph, type_name, found);
    }
}

fn each(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
