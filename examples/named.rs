//! A plain spider: it follows no link by itself, and each request names its callback. The shop
//! answers one URL with HTML or with JSON, so no pattern could route them.

mod support;

use std::process::ExitCode;
use std::time::Duration;

use axum::http::HeaderMap;
use axum::response::{Html, IntoResponse};
use axum::routing::get;
use serde::{Deserialize, Serialize};
use typed_spider::prelude::*;

#[derive(Item, Serialize, Deserialize)]
struct Stock {
    name: String,
    left: u32,
}

struct Shop {
    mirror: String,
}

impl Spider for Shop {
    type Item = Stock;

    fn settings(&self) -> Settings {
        Settings::new("shop")
            .start_urls(["https://shop.example/"])
            .mirror("https://shop.example", &self.mirror)
            .delay(Duration::ZERO)
    }
}

rules! {
    for Shop;
    start.nofollow() => parse_home,
    named => parse_stock,
}

impl Shop {
    async fn parse_home(&self, page: &Page) -> Option<Request> {
        Some(page.follow(css!("a.featured"))?.accept_json().to(callback!(parse_stock)))
    }

    async fn parse_stock(&self, Json(stock): Json<Stock>) -> Stock {
        stock
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    let tea = async |headers: HeaderMap| {
        if headers.get("accept").is_some_and(|accept| accept.as_bytes().starts_with(b"text/html")) {
            return Html("<h1>Sencha</h1>").into_response();
        }
        axum::Json(Stock { name: "Sencha".into(), left: 7 }).into_response()
    };
    let home = Html("<a class=featured href=/sencha>Sencha</a> <a href=/about>About</a>");
    let site = axum::Router::new().route("/", get(home)).route("/sencha", get(tea));
    typed_spider::run(Shop { mirror: support::serve(site).await }).await
}
