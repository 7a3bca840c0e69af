//! A news site, found through its robots.txt and sitemap, from a given day on.

mod support;

use std::process::ExitCode;
use std::time::Duration;

use axum::extract::Path;
use axum::response::Html;
use axum::routing::get;
use serde::Serialize;
use typed_spider::jiff::civil::{Date, date};
use typed_spider::prelude::*;

#[derive(Item, Serialize)]
struct Article {
    #[schema("NewsArticle", "/headline")]
    #[css("h1")]
    title: String,
    #[css("time", format = "%d.%m.%Y")]
    published: Date,
}

struct News {
    mirror: String,
}

impl Spider for News {
    type Item = Article;

    fn settings(&self) -> Settings {
        Settings::new("news")
            .sitemaps(["https://news.example/robots.txt"])
            .modified_since(date(2026, 3, 2))
            .mirror("https://news.example", &self.mirror)
            .delay(Duration::ZERO)
    }
}

rules! {
    for News;
    allow(r"/story/\d+$") => item(Article),
}

#[tokio::main]
async fn main() -> ExitCode {
    let entry = |day| {
        format!(
            "<url><loc>https://news.example/story/{day}</loc><lastmod>2026-03-0{day}</lastmod></url>"
        )
    };
    let story =
        async |Path(day): Path<u32>| Html(format!("<h1>Story {day}</h1><time>{day}.3.2026</time>"));
    let site = axum::Router::new()
        .route("/robots.txt", get("Sitemap: https://news.example/stories.xml"))
        .route("/stories.xml", get(format!("<urlset>{}</urlset>", [1, 2, 3].map(entry).concat())))
        .route("/story/{day}", get(story));
    typed_spider::run(News { mirror: support::serve(site).await }).await
}
