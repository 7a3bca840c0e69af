//! A crawl inside an application: its items are a stream, and dropping that ends it.

mod support;

use std::time::Duration;

use axum::extract::Path;
use axum::response::Html;
use serde::Serialize;
use typed_spider::prelude::*;

#[derive(Item, Serialize)]
struct Chapter {
    #[css("h1")]
    title: String,
}

struct Serial {
    start: String,
}

impl Spider for Serial {
    type Item = Chapter;

    fn settings(&self) -> Settings {
        Settings::new("serial").start_urls([&self.start]).delay(Duration::ZERO)
    }
}

rules! {
    for Serial;
    allow(r"/chapter/\d+$").follow() => item(Chapter),
}

#[tokio::main]
async fn main() -> Result<()> {
    let chapter =
        async |Path(n): Path<u32>| Html(format!("<h1>Chapter {n}</h1><a href={}>next</a>", n + 1));
    let origin =
        support::serve(axum::Router::new().route("/chapter/{n}", axum::routing::get(chapter)))
            .await;

    let mut chapters = typed_spider::crawl(Serial { start: format!("{origin}/chapter/1") });
    while let Some(chapter) = chapters.next().await {
        println!("{}", chapter.title);
        if chapter.title == "Chapter 3" {
            return Ok(());
        }
    }
    // The site has no end, so the stream ends only if the crawl has failed.
    chapters.finish().await?;
    Ok(())
}
