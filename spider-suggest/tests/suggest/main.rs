//! What is proposed for small pages, and what it then gives on others.

mod lists;
mod pages;
mod repair;
mod rows;
mod single;

use typed_spider_core::{Page, Url};
use typed_spider_suggest::{Example, Field, Rows, Suggestion, suggest};

fn page(html: &str) -> Page {
    let url = Url::parse("https://shop.example/teas/4711").unwrap();
    Page::new(url, Some("text/html; charset=utf-8"), html.to_owned())
}

fn example(name: &str, html: &str, values: &[(&str, &str)]) -> Example {
    let example = Example::new(name, page(html));
    values.iter().fold(example, |example, (field, value)| example.with(field, value))
}

fn learn(html: &str, values: &[(&str, &str)]) -> Suggestion {
    suggest(&[example("tea.html", html, values)], Rows::Detect)
}

fn recipe(steps: &str) -> String {
    let data = format!(r#"{{"@type": "Recipe", "recipeInstructions": {steps}}}"#);
    format!("<script type=application/ld+json>{data}</script>")
}

/// Loose steps, and a section between them.
const MIXED_STEPS: &str = r#"[{"text": "Boil"}, {"@type": "HowToSection", "name": "Leaves",
    "itemListElement": [{"text": "Weigh"}]}, "Pour"]"#;

fn attributes(field: &Field) -> String {
    field.sources.iter().map(|source| source.attribute()).collect::<Vec<_>>().join(" ")
}

fn read(field: &Field, html: &str) -> Vec<String> {
    field.read(&page(html)).map(|(_, values)| values).unwrap_or_default()
}
