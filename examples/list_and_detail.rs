//! A list that has the prices, and detail pages that have the rest: carry one to the other.

mod support;

use std::process::ExitCode;
use std::time::Duration;

use axum::extract::Path;
use axum::response::Html;
use axum::routing::get;
use serde::{Deserialize, Serialize};
use typed_spider::prelude::*;

#[derive(Item, Serialize, Deserialize)]
#[item(each = css("li.tea"))]
struct Teaser {
    #[css("a::attr(href)")]
    url: Url,
    #[css(".price")]
    price: f64,
}

#[derive(Item, Serialize)]
struct Tea {
    #[css("h1")]
    name: String,
    #[item(skip)]
    price: f64,
}

struct Shop {
    mirror: String,
}

impl Spider for Shop {
    type Item = Tea;

    fn settings(&self) -> Settings {
        Settings::new("shop")
            .start_urls(["https://shop.example/list/0"])
            .mirror("https://shop.example", &self.mirror)
            .delay(Duration::ZERO)
    }
}

rules! {
    for Shop;
    start => parse_list,
    allow(r"/list/\d+$").follow() => parse_list,
    carrying(Teaser) => parse_detail,
}

impl Shop {
    async fn parse_list(&self, teasers: Vec<Teaser>) -> Vec<Request<Teaser>> {
        teasers.into_iter().map(|teaser| Request::get(&teaser.url).carry(teaser)).collect()
    }

    async fn parse_detail(&self, tea: Tea, teaser: Carried<Teaser>) -> Tea {
        Tea { price: teaser.price, ..tea }
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    let list = async |Path(page): Path<u32>| {
        let tea =
            |id| format!("<li class=tea><a href=/tea/{id}>more</a> <b class=price>${id}.50</b>");
        let teas: String = (page * 10..page * 10 + 10).map(tea).collect();
        Html(format!("<ul>{teas}</ul><a href=/list/{}>next</a>", (page + 1) % 3))
    };
    let detail = async |Path(id): Path<u32>| Html(format!("<h1>Blend {id}</h1>"));
    let site = axum::Router::new().route("/list/{page}", get(list)).route("/tea/{id}", get(detail));
    typed_spider::run(Shop { mirror: support::serve(site).await }).await
}
