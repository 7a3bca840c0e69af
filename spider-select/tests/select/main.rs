//! Documents and selectors, through the public API.

mod caches;
mod corpus;
mod css;
mod decoding;
mod errors;
mod limits;
mod oracle;
mod soup;
mod trees;
mod xml;
mod xpath;
mod xpath_model;

use proptest::test_runner::{Config, RngSeed};
use typed_spider_select::{Document, Selector};

fn html(markup: &str) -> Document {
    Document::new(Some("text/html; charset=utf-8"), markup.to_owned())
}

/// The untrimmed values that an XPath gives.
#[track_caller]
fn xpath(document: &Document, source: &str) -> Vec<String> {
    let selector = Selector::xpath(source).unwrap_or_else(|error| panic!("{error}"));
    document.select(selector).raw().get_all()
}

#[track_caller]
fn css(document: &Document, source: &str) -> Vec<String> {
    let selector = Selector::css(source).unwrap_or_else(|error| panic!("{error}"));
    document.select(selector).raw().get_all()
}

/// The same cases on every run. `PROPTEST_CASES` asks for more.
fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |count| count.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
