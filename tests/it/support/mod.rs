//! What the tests share.

mod examples;
mod process;
#[cfg(unix)]
mod servers;
mod shop;
mod site;

use std::io::Write;
use std::time::Duration;

pub use examples::*;
pub use process::*;
use serde::Serialize;
#[cfg(unix)]
pub use servers::*;
pub use shop::*;
pub use site::*;
use typed_spider::prelude::*;
use typed_spider::{CrawlError, Rules, Summary};

#[derive(Debug, Item, Serialize)]
pub struct Entry {
    #[page(url)]
    pub url: Url,
    #[css("h1")]
    pub title: String,
}

/// Follows every link but those to /denied, and takes the title of each /item/ page.
pub struct Walker(pub Settings);

impl Spider for Walker {
    type Item = Entry;

    fn settings(&self) -> Settings {
        self.0.clone()
    }
}

rules! {
    for Walker;
    allow("/item/").deny("/denied").follow() => item(Entry),
    allow().deny("/denied") => follow,
}

pub fn from(url: impl AsRef<str>) -> Settings {
    Settings::new("walker").start_urls([url]).delay(Duration::ZERO)
}

pub async fn try_collect<S: Rules>(spider: S) -> (Vec<S::Item>, Result<Summary, CrawlError>) {
    let (mut crawl, mut items) = (typed_spider::crawl(spider), Vec::new());
    while let Some(item) = crawl.next().await {
        items.push(item);
    }
    (items, crawl.finish().await)
}

/// The titles, sorted.
pub async fn walk(settings: Settings) -> (Vec<String>, Summary) {
    let (items, summary) = try_collect(Walker(settings)).await;
    let mut titles: Vec<_> = items.into_iter().map(|item| item.title).collect();
    titles.sort();
    (titles, summary.unwrap())
}

pub async fn walk_error(settings: Settings) -> CrawlError {
    try_collect(Walker(settings)).await.1.unwrap_err()
}

/// Each cause of failure, with its count.
pub fn causes(summary: &Summary) -> Vec<(&str, u64)> {
    let groups = summary.failures.values();
    let mut causes: Vec<_> = groups.map(|group| (group.examples[0].cause(), group.count)).collect();
    causes.sort();
    causes
}

pub fn page(html: &str) -> Page {
    Page::new(
        Url::parse("https://shop.example/a/b?q").unwrap(),
        Some("text/html; charset=utf-8"),
        html.to_owned(),
    )
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// The field of each line of JSON, sorted.
pub fn column(json_lines: &str, field: &str) -> Vec<String> {
    let values = json_lines
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()[field].take());
    sorted(values.map(|value| value.as_str().map_or(value.to_string(), String::from)))
}

pub fn sorted(values: impl IntoIterator<Item: ToString>) -> Vec<String> {
    let mut values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
    values.sort();
    values
}
