//! `typed-spider data`: a page's schema.org entities, script variables and JSON, each value with the
//! attribute that reads it.

use std::collections::HashSet;

use clap::Args;
use serde_json::{Map, Value, json};
use typed_spider::__private::{PageData, Query};
use typed_spider::Page;
use typed_spider_suggest::attribute;

use crate::Fault;
use crate::print::{Printer, inert, write};

const SHOWN_SOURCES: usize = 50;
const SHOWN_POINTERS: usize = 40;
const SHOWN_CHARACTERS: usize = 80;
const WIDEST_COLUMN: usize = 60;
/// Strings that hold JSON are entered too, so the limit of serde_json is not enough.
const DEEPEST: usize = 64;

#[derive(Args, Default)]
pub struct Listing {
    /// Show only the values that have this text, in any case
    #[arg(long, value_name = "TEXT", conflicts_with = "json")]
    find: Option<String>,
    /// Show everything, rather than 40 values for each of 50 sources
    #[arg(long)]
    all: bool,
}

/// What an attribute names before its pointer, and all that is there.
struct Source {
    attribute: &'static str,
    name: Option<String>,
    heading: String,
    value: Value,
}

impl Listing {
    pub fn print(&self, page: &Page, printer: &Printer) -> Result<(), Fault> {
        if !printer.json {
            return write(|out| out.write_all(self.text(page).as_bytes()));
        }
        let PageData { entities, variables, malformed } = PageData::of(page);
        let entities: Vec<_> = entities.iter().map(|(_, json)| parsed(json)).collect();
        let variables = variables.into_iter().map(|(name, json)| (name, parsed(&json)));
        let variables: Map<_, _> = variables.collect();
        printer.json(&json!({
            "schema": entities, "js": variables, "json": body(page), "malformed": malformed
        }))
    }

    pub fn text(&self, page: &Page) -> String {
        let data = PageData::of(page);
        let wanted = self.find.as_deref().unwrap_or_default().to_lowercase();
        let has_wanted = |text: &str| text.to_lowercase().contains(&wanted);
        let limit = |limit| if self.all { usize::MAX } else { limit };
        let malformed = data.malformed.iter();
        let mut lines: Vec<_> =
            malformed.map(|error| format!("A JSON-LD script is malformed: {error}")).collect();

        let sources = sources(page, &data).into_iter().map(|source| {
            let mut pointers = Vec::new();
            gather(&source.value, String::new(), 0, &has_wanted, &mut pointers);
            (source, pointers)
        });
        let mut sources = sources.filter(|(_, pointers)| !pointers.is_empty());
        for (source, mut pointers) in sources.by_ref().take(limit(SHOWN_SOURCES)) {
            let mut seen = HashSet::new();
            pointers.retain(|pointer| seen.insert(pointer.clone()));
            // What is near the top is most often what the page is about.
            pointers.sort_by_key(|pointer| pointer.matches('/').count());
            let more = pointers.len().saturating_sub(limit(SHOWN_POINTERS));
            pointers.truncate(limit(SHOWN_POINTERS));
            pointers.sort();
            let rows = pointers.iter().filter_map(|pointer| source.row(page, pointer, &has_wanted));
            let rows: Vec<_> = rows.collect();
            let widths = rows.iter().map(|(attribute, _)| attribute.chars().count());
            let width = widths.filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or(0);
            lines.extend((!lines.is_empty()).then(String::new));
            lines.push(source.heading);
            lines.extend(rows.iter().map(|(left, value)| format!("  {left:width$}  {value}")));
            lines.extend((more > 0).then(|| format!("  and {more} more; add --all or --find")));
        }
        if let more @ 1.. = sources.count() {
            lines.push(format!("And {more} more sources; add --all or --find."));
        } else if lines.is_empty() && self.find.is_some() {
            lines.push("No value of the page's data has that text.".into());
        } else if lines.is_empty() {
            lines.push("The page has no schema.org data, and no objects in its scripts.".into());
        }
        lines.iter().map(|line| inert(line) + "\n").collect()
    }
}

impl Source {
    /// The attribute, and what a field gets with it, which is read as the field would read it.
    fn row(
        &self,
        page: &Page,
        pointer: &str,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Option<(String, String)> {
        let arguments: Vec<_> = self.name.as_deref().into_iter().chain([pointer]).collect();
        let reading =
            Query::new(self.attribute, &arguments).map(|query| query.read::<String>(page));
        let shown = match reading {
            Ok(Ok(reading)) => {
                let value = reading.values.iter().find(|value| is_wanted(value))?;
                let cut = if value.chars().count() > SHOWN_CHARACTERS { "…" } else { "" };
                let count = reading.values.len();
                let among = if count > 1 { format!(" (one of {count})") } else { String::new() };
                format!("\"{value:.SHOWN_CHARACTERS$}{cut}\"{among}")
            }
            Ok(Err(errors)) => format!("error: {}", errors.first()?.reason),
            Err(error) => format!("error: {}", error.to_string().lines().next()?),
        };
        Some((attribute(self.attribute, &arguments, std::iter::empty()), shown))
    }
}

fn sources(page: &Page, data: &PageData) -> Vec<Source> {
    let entities = data.entities.chunk_by(|(a, _), (b, _)| a == b).map(|all| {
        let (name, json) = &all[0];
        let heading = match all.len() {
            1 => format!("schema.org {name}"),
            count => format!(
                "schema.org {name}, {count} of them. A field reads the main one, if there is one, \
                 and #[item(each = schema({name:?}))] reads each"
            ),
        };
        Source { attribute: "schema", name: Some(name.clone()), heading, value: parsed(json) }
    });
    let variables = data.variables.iter().map(|(name, json)| Source {
        attribute: "js",
        name: Some(name.clone()),
        heading: format!("script value {name}"),
        value: parsed(json),
    });
    let body = body(page).map(|value| Source {
        attribute: "json",
        name: None,
        heading: "JSON body".into(),
        value,
    });
    body.into_iter().chain(entities).chain(variables).collect()
}

fn body(page: &Page) -> Option<Value> {
    let mut values = Query::new("json", &[""]).ok()?.read::<Value>(page).ok()?.values;
    // An array has come as its elements.
    if page.text().trim_end().ends_with(']') { Some(values.into()) } else { values.pop() }
}

fn parsed(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_else(|error| format!("cannot be shown: {error}").into())
}

/// Adds the pointer to each plain value that is wanted. A pointer passes through an array.
fn gather(
    value: &Value,
    pointer: String,
    depth: usize,
    is_wanted: &dyn Fn(&str) -> bool,
    pointers: &mut Vec<String>,
) {
    let is_number = |key: &String| key.parse::<usize>().is_ok();
    match value {
        _ if depth > DEEPEST => {}
        Value::Null => {}
        Value::Object(members) => {
            let is_noise = |key: &str| key == "@context" || key == "@type" && depth == 0;
            for (key, member) in members.iter().filter(|(key, _)| !is_noise(key)) {
                let key = key.replace('~', "~0").replace('/', "~1");
                let key = if key == "*" { "~2" } else { &key };
                gather(member, format!("{pointer}/{key}"), depth + 1, is_wanted, pointers);
            }
        }
        Value::Array(elements) => {
            for element in elements {
                // After an array, a number would pick an element.
                let is_spelt_out = element.is_array()
                    || element.as_object().is_some_and(|members| members.keys().any(is_number));
                let pointer = if is_spelt_out { format!("{pointer}/*") } else { pointer.clone() };
                gather(element, pointer, depth + 1, is_wanted, pointers);
            }
        }
        Value::String(text) => match serde_json::from_str::<Map<_, _>>(text) {
            Ok(inner) => gather(&inner.into(), pointer, depth + 1, is_wanted, pointers),
            Err(_) => pointers.extend((!text.is_empty() && is_wanted(text)).then_some(pointer)),
        },
        plain => pointers.extend(is_wanted(&plain.to_string()).then_some(pointer)),
    }
}
