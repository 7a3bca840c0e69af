//! Names the values in a page's structured data, its scripts and its JSON.

use serde_json::Value;
use typed_spider_core::__private::LazySelector;
use typed_spider_select::data::schema::vocabulary;
use typed_spider_select::unescaped;

use super::view::{Sort, View};
use crate::outline::{Data, Outline};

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
        }
    }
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
                // A list reads the same with sections as without, and as texts or as steps.
                let is_wrapper = matches!(&**key, "itemListElement" | "text") && !path.is_empty();
                let path = if is_wrapper { path.into() } else { format!("{path}/{key}") };
                add_value(view, sort, root, &path, value);
            }
            return;
        }
        Value::String(text) if sort != Sort::Script && text.contains("</") => {
            static BODY: LazySelector = LazySelector::css("body");
            view.page.fragment(text).select(BODY.get()).get().unwrap_or_default()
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
