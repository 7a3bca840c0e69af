//! The report's list of what has changed since the last sound run.

use serde_json::Value;

use super::html::{section, text, wrap};
use crate::crawl::summary::Changes;

const LONGEST_VALUE: usize = 80;
const LONGEST_ITEM: usize = 240;

pub(super) fn list(changes: &Changes) -> String {
    let Changes { new, changed, gone, samples } = changes;
    let more = if samples.is_empty() { "" } else { " Some of them:" };
    let mut samples: Vec<_> = samples.iter().collect();
    let sorts = ["new", "changed", "gone"].map(|sort| format!(r#"{{"change":"{sort}""#));
    samples.sort_by_key(|sample| sorts.iter().position(|start| sample.starts_with(start)));
    let rows = wrap("table class=changes", samples.into_iter().map(|sample| row(sample)).collect());
    section("Changes", format!("<p>{new} new, {changed} changed and {gone} gone.{more}</p>{rows}"))
}

/// A sample that was cut short is shown as it is.
fn row(sample: &str) -> String {
    let Ok(change) = serde_json::from_str::<Value>(sample) else {
        return format!("<tr><td><td>{}", text(&shortened(sample, LONGEST_ITEM)));
    };
    // A variant of an enum of items is wrapped in its name.
    let item = &change["item"];
    let inner =
        item.as_object().filter(|fields| fields.len() == 1).and_then(|one| one.values().next());
    let item = inner.filter(|inner| inner.is_object()).unwrap_or(item);
    let brief = |value: &Value| shortened(&value.to_string(), LONGEST_VALUE);
    let differences = change["before"].as_object().into_iter().flatten().map(|(field, old)| {
        wrap("div", text(&format!("{field}: {} → {}", brief(old), brief(&item[field]))))
    });
    // The text has the fields in the item's own order, which a parsed object has lost.
    let written =
        serde_json::from_str::<Written>(sample).map_or(sample, |change| change.item.get());
    format!(
        "<tr><td>{}<td>{}<code>{}</code>",
        text(change["change"].as_str().unwrap_or_default()),
        differences.collect::<String>(),
        text(&shortened(written, LONGEST_ITEM))
    )
}

#[derive(serde::Deserialize)]
struct Written<'a> {
    #[serde(borrow)]
    item: &'a serde_json::value::RawValue,
}

fn shortened(whole: &str, longest: usize) -> String {
    let start = &whole[..whole.floor_char_boundary(longest)];
    format!("{start}{}", if start.len() < whole.len() { "…" } else { "" })
}
