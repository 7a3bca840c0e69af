//! Names the values in a page's structured data, its scripts and its JSON.

use serde_json::Value;
use typed_spider_core::__private::LazySelector;
use typed_spider_select::data::schema::vocabulary;
use typed_spider_select::unescaped;

use super::view::{Sort, View};
use crate::outline::{Data, Outline};
use crate::source::Source;

/// The types that a site describes on every page, beside what the page is about.
const SURROUNDINGS: &[&str] = &[
    "WebPage",
    "WebSite",
    "Organization",
    "NewsMediaOrganization",
    "Person",
    "ItemList",
    "MediaObject",
    "Review",
    "Comment",
    "Rating",
    "WebPageElement",
];

/// The properties that lead away from an entity to another of its sort.
const OTHER_ENTITIES: &[&str] = &[
    "/isPartOf/",
    "/hasPart/",
    "/mainEntityOfPage/",
    "/review/",
    "/isRelatedTo/",
    "/isSimilarTo/",
];

pub fn add(view: &mut View, outline: &Outline) {
    let mut seen = foldhash::HashSet::default();
    for Data { attribute, name, value } in outline.data() {
        let name = name.as_deref().unwrap_or_default();
        let is = |kind: &str| vocabulary::is_a(name, kind);
        let (sort, name) = match *attribute {
            "js" => (Sort::Script, name),
            "json" => (Sort::Thing, name),
            _ if is("Article") => (Sort::Article, "Article"),
            _ if SURROUNDINGS.iter().any(|kind| is(kind)) && !is("LocalBusiness") => {
                (Sort::Surroundings, name)
            }
            _ => (Sort::Thing, name),
        };
        if seen.insert(name) {
            add_value(view, sort, name, "", value);
            if *attribute == "schema" {
                add_steps(view, sort, name, value);
            }
        }
    }
}

/// Steps read in two ways, with their headings and without, as they do for a field.
fn add_steps(view: &mut View, sort: Sort, root: &str, entity: &Value) {
    for (property, _) in
        entity.as_object().into_iter().flatten().filter(|own| is_steps(own.0, own.1))
    {
        for rest in ["", "/text"] {
            let source = Source::new("schema", [root.into(), format!("/{property}{rest}")]);
            for text in source.texts(view.page) {
                if let Some(spot) = view.add_plain(&without_markup(view, &text)) {
                    view.name(spot, sort, &format!("@{root}/{property}{rest}"), property);
                }
            }
        }
    }
}

fn is_steps(property: &str, value: &Value) -> bool {
    vocabulary::lists_steps(property) && !value.is_string()
}

fn without_markup(view: &View, text: &str) -> String {
    static BODY: LazySelector = LazySelector::css("body");
    if !text.contains("</") {
        return text.into();
    }
    view.page.fragment(text).select(BODY.get()).get().unwrap_or_default()
}

/// serde_json bounds the depth of what it has parsed.
fn add_value(view: &mut View, sort: Sort, root: &str, path: &str, value: &Value) {
    const LONGEST_PATH: usize = 200;
    let text = match value {
        _ if path.len() > LONGEST_PATH => return,
        Value::Array(values) => {
            return values.iter().for_each(|value| add_value(view, sort, root, path, value));
        }
        Value::Object(fields) => {
            for (key, value) in fields.iter().filter(|(key, _)| !key.starts_with('@')) {
                if path.is_empty()
                    && sort != Sort::Script
                    && !root.is_empty()
                    && is_steps(key, value)
                {
                    continue;
                }
                // A list reads the same with sections as without, and as texts or as things.
                let is_wrapper = matches!(&**key, "itemListElement" | "text") && !path.is_empty();
                let path = if is_wrapper { path.into() } else { format!("{path}/{key}") };
                add_value(view, sort, root, &path, value);
            }
            return;
        }
        Value::String(text) if sort != Sort::Script && text.contains("</") => {
            without_markup(view, text)
        }
        Value::String(text) => unescaped(text).to_string(),
        Value::Number(number) => number.to_string(),
        Value::Bool(_) | Value::Null => return,
    };
    let Some(spot) = view.add_plain(&text) else { return };
    let is_of_another = OTHER_ENTITIES.iter().any(|property| path.starts_with(property));
    let is_far =
        is_of_another || path.matches('/').count() > 2 && !root.is_empty() && sort != Sort::Script;
    let is_own = !is_far || path.starts_with("/offers");
    let meaning = match (path, sort) {
        ("/name", Sort::Thing | Sort::Article) => "title",
        ("/name", _) if root == "Person" => "author",
        (_, Sort::Script) => path.rmatch_indices('/').nth(1).map_or(path, |(at, _)| &path[at..]),
        _ => path,
    };
    let sort = if is_own { sort } else { Sort::Surroundings };
    view.name(spot, sort, &format!("@{root}{path}"), meaning);
}
