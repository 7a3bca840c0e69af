//! A JSON API whose pages are asked for by POST, each with the cursor from the one before.

mod support;

use std::process::ExitCode;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use typed_spider::prelude::*;

#[derive(Item, Serialize, Deserialize)]
struct Store {
    id: u32,
    city: String,
}

#[derive(Deserialize)]
struct Results {
    stores: Vec<Store>,
    next: Option<u32>,
}

struct Stores {
    mirror: String,
}

fn search(cursor: u32) -> Request {
    Request::post("https://stores.example/api/search").json(json!({ "cursor": cursor }))
}

impl Spider for Stores {
    type Item = Store;

    fn settings(&self) -> Settings {
        Settings::new("stores").mirror("https://stores.example", &self.mirror).delay(Duration::ZERO)
    }

    fn starts(&self) -> Starts<'_, Self> {
        Starts::new([search(0)])
    }
}

rules! {
    for Stores;
    allow(r"/api/search$") => parse_results,
}

impl Stores {
    async fn parse_results(&self, Json(results): Json<Results>) -> (Vec<Store>, Option<Request>) {
        (results.stores, results.next.map(search))
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    let answer = async |axum::Json(query): axum::Json<Value>| {
        let cursor = query["cursor"].as_u64().unwrap_or(0);
        let stores =
            [cursor, cursor + 1].map(|id| json!({ "id": id, "city": format!("Town {id}") }));
        axum::Json(json!({ "stores": stores, "next": (cursor < 4).then_some(cursor + 2) }))
    };
    let site = axum::Router::new().route("/api/search", axum::routing::post(answer));
    typed_spider::run(Stores { mirror: support::serve(site).await }).await
}
