//! Takes a keyed item from each row of a paged table. benches/runs.py runs it day after day.

use std::process::ExitCode;

use serde::Serialize;
use typed_spider::jiff::Timestamp;
use typed_spider::prelude::*;

#[derive(Item, Serialize)]
#[item(each = css("tr"))]
struct Product {
    #[item(key)]
    #[xpath("td[1]")]
    sku: String,
    #[xpath("td[2]")]
    name: String,
    #[xpath("td[3]")]
    price: f64,
    #[xpath("td[4]")]
    stock: Option<u32>,
    #[page(fetched_at)]
    seen: Timestamp,
}

struct Catalog;

impl Spider for Catalog {
    type Item = Product;

    fn settings(&self) -> Settings {
        Settings::new("catalog")
    }
}

rules! {
    for Catalog;
    allow(r"/list/\d+$").follow() => item(Product),
}

#[tokio::main]
async fn main() -> ExitCode {
    typed_spider::run(Catalog).await
}
