//! A suggestion as Rust source. Names and page text come from outside, and never become code.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};

use crate::field::{Field, preview};
use crate::source::{Source, literal};
use crate::text::inert;

/// How many previews a field shows.
const MOST_PREVIEWS: usize = 3;

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";

/// The names that a struct would hide from its own module.
const TAKEN: &str = "Box Carried Decimal Default Download Err Error Extract Failure Item Json Next \
    None Ok Option Output Page Pipeline Price Request Result Selector Self Serialize Session \
    Settings Some Spider Starts String Url Vec";

/// A name for a struct that is as like `name` as Rust and the prelude allow.
///
/// ```
/// # use typed_spider_suggest::type_name;
/// assert_eq!([type_name("green-tea"), type_name("page"), type_name("?")], ["GreenTea", "PageItem", "Record"]);
/// ```
pub fn type_name(name: &str) -> String {
    let name = ascii(name).to_upper_camel_case();
    match name.trim_start_matches(|c: char| c.is_ascii_digit()).to_upper_camel_case() {
        name if name.is_empty() || name == "Item" => "Record".into(),
        name if TAKEN.split(' ').any(|taken| taken == name) => name + "Item",
        name => name,
    }
}

/// Without accents, and with a space for each other character that is not a letter or a digit.
fn ascii(name: &str) -> String {
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let words = name.split_whitespace().map(crate::text::key).collect::<Vec<_>>().join(" ");
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { ' ' };
    words.chars().filter(|c| !is_accent(c)).map(plain).collect()
}

fn field_name(name: &str, taken: &mut HashSet<String>) -> String {
    let mut stem = ascii(name).to_snake_case();
    if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
        stem = format!("field_{stem}").trim_end_matches('_').into();
    } else if KEYWORDS.split(' ').any(|keyword| keyword == stem) {
        stem.push('_');
    }
    let mut own = stem.clone();
    let mut number = 1;
    while !taken.insert(own.clone()) {
        number += 1;
        own = format!("{}_{number}", stem.trim_end_matches('_'));
    }
    own
}

/// The attribute that names the rows.
pub(crate) fn each(rows: &Source) -> String {
    let attribute = rows.attribute();
    format!("#[item(each = {})]", &attribute[2..attribute.len() - 1])
}

/// The key gives way to the fields, both to their names in Rust and to those in the output.
fn key_name(fields: &[Field], taken: &HashSet<String>) -> String {
    let mut name = String::from("url");
    while taken.contains(&name) || fields.iter().any(|field| field.name == name) {
        name.insert_str(0, "page_");
    }
    name
}

/// With a `sample` it is a project's item, whose key is its page's URL unless it is a row.
pub(crate) fn item(
    name: &str,
    rows: Option<&Source>,
    fields: &[Field],
    sample: Option<&str>,
) -> String {
    let mut lines = vec!["#[derive(Item, Serialize)]".to_owned()];
    lines.extend(rows.map(each));
    lines.extend(sample.map(|path| format!("#[item(sample = {})]", literal(path))));
    lines.push(format!("struct {} {{", type_name(name)));
    let mut taken = HashSet::new();
    let names: Vec<_> = fields.iter().map(|field| field_name(&field.name, &mut taken)).collect();
    if sample.is_some() && rows.is_none() {
        let key = key_name(fields, &taken);
        lines.push(format!("    #[item(key)]\n    #[page(url)]\n    {key}: Url,"));
    }
    for (field, own) in fields.iter().zip(names) {
        if field.sources.is_empty() {
            lines.push(format!("    // Nothing was found for {own}."));
            continue;
        }
        lines.extend(field.errors.iter().map(|error| format!("    // FIXME: {error}")));
        lines.extend(field.sources.iter().map(|source| format!("    {}", source.attribute())));
        if own != field.name && !field.name.is_empty() {
            lines.push(format!("    #[serde(rename = {})]", literal(&field.name)));
        }
        let previews = field.previews.iter().take(MOST_PREVIEWS);
        let previews =
            previews.map(|(page, values)| format!("{}: {}", inert(page), preview(values)));
        let previews = previews.collect::<Vec<_>>().join("; ");
        let comment = if previews.is_empty() { "" } else { " // " };
        lines.push(format!("    {own}: {},{comment}{previews}", field.rust_type()));
    }
    lines.push("}\n".into());
    lines.join("\n")
}
