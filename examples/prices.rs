//! Watches a shop's prices over two days, and prints what changed on each. A real watcher is one
//! run a day: `prices --job state --again --changes 'changes-{date}.jsonl'`.

mod support;

use std::path::PathBuf;
use std::time::Duration;

use axum::extract::Path;
use axum::response::Html;
use axum::routing::get;
use serde::{Deserialize, Serialize};
use typed_spider::jiff::Timestamp;
use typed_spider::prelude::*;

#[derive(Item, Serialize, Deserialize)]
struct Tea {
    #[item(key)]
    #[css("h1")]
    name: String,
    #[css(".price")]
    price: Price,
    /// It differs each day, and is no change.
    #[page(fetched_at)]
    seen: Timestamp,
}

struct Watcher {
    mirror: String,
    folder: PathBuf,
}

impl Spider for Watcher {
    type Item = Tea;

    fn settings(&self) -> Settings {
        Settings::new("prices")
            .start_urls(["https://shop.example/"])
            .job(self.folder.join("state"))
            .again(true)
            .changes(self.folder.join("changes-{run}.jsonl"))
            .mirror("https://shop.example", &self.mirror)
            .delay(Duration::ZERO)
    }
}

rules! {
    for Watcher;
    allow(r"/tea/\d+$") => item(Tea),
}

/// A line of the feed of changes.
#[derive(Deserialize)]
struct Change {
    change: String,
    item: Tea,
    before: Before,
}

/// It has only the fields that differ.
#[derive(Deserialize)]
struct Before {
    price: Option<Price>,
}

#[tokio::main]
async fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for (day, shelf) in (1..).zip(SHELVES) {
        let watcher = Watcher { mirror: serve(shelf).await, folder: folder.path().into() };
        typed_spider::crawl(watcher).finish().await?;

        let changes = std::fs::read_to_string(folder.path().join(format!("changes-{day}.jsonl")))?;
        for line in changes.lines() {
            let Change { change, item, before } = serde_json::from_str(line)?;
            let was = before.price.map(|price| format!(", was {price}")).unwrap_or_default();
            println!("day {day}: {} is {change} at {}{was}", item.name, item.price);
        }
    }
    Ok(())
}

type Shelf = [(&'static str, &'static str); 3];

const SHELVES: [Shelf; 2] = [
    [("Assam", "3,20 €"), ("Sencha", "4,35 €"), ("Oolong", "12,- €")],
    [("Assam", "3,20 €"), ("Sencha", "3,90 €"), ("Matcha", "19,99 €")],
];

async fn serve(shelf: Shelf) -> String {
    let home = Html("<a href=/tea/0>1</a> <a href=/tea/1>2</a> <a href=/tea/2>3</a>");
    let tea = async move |Path(place): Path<usize>| {
        let (name, price) = shelf[place % shelf.len()];
        Html(format!("<h1>{name}</h1><b class=price>{price}</b>"))
    };
    support::serve(axum::Router::new().route("/", get(home)).route("/tea/{place}", get(tea))).await
}
