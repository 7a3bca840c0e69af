//! The sources `schema`, `json` and `js`, and the options and tools that all sources share.

mod crawl;
mod js;
mod json;
mod limits;
mod loose;
mod options;
mod schema;

use serde::Serialize;
use serde_json::{Value, json};
use typed_spider::prelude::*;

fn body(text: &str) -> Page {
    let url = Url::parse("https://shop.example/api").unwrap();
    Page::new(url, Some("application/json"), text.to_owned())
}

fn json_ld(json: &str) -> String {
    format!("<script type=application/ld+json>{json}</script>")
}

#[track_caller]
fn item<T: Extract + Serialize>(page: &Page) -> Value {
    json!(T::extract(page).unwrap_or_else(|error| panic!("{error}\nin {}", page.text())))
}

/// Each row, or `"failed"`.
fn rows<T: Extract + Serialize>(page: &Page) -> Value {
    T::extract_all(page)
        .iter()
        .map(|row| row.as_ref().map_or(json!("failed"), |row| json!(row)))
        .collect()
}

#[track_caller]
fn assert_fails<T: Extract + Serialize>(page: &Page, reason: &str) {
    let error = T::extract(page).map(|item| json!(item)).unwrap_err().to_string();
    assert!(error.contains(reason), "{error}");
}
