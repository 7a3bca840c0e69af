use std::collections::BTreeMap;

use serde::Serialize;
use typed_spider::jiff::Timestamp;
use typed_spider::prelude::*;

#[derive(Item, Serialize)]
struct Maker {
    name: String,
}

#[derive(Item, Serialize)]
struct Built {
    #[item(key)]
    tags: Vec<String>,
    #[item(key)]
    size: Option<u32>,
    #[item(key)]
    specs: BTreeMap<String, String>,
    #[item(key)]
    maker: Maker,
    #[item(key)]
    price: Price,
    #[item(key)]
    #[serde(skip)]
    hidden: u32,
}

#[derive(Item, Serialize)]
struct Read {
    #[item(key)]
    #[page(fetched_at)]
    seen: Timestamp,
    #[page(fetched_at)]
    when: String,
}

fn main() {}
