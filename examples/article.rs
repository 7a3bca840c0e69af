//! A story's main text as Markdown, with no selector for it, and its box of facts as a map.

mod support;

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use serde::Serialize;
use typed_spider::prelude::*;

#[derive(Item, Serialize)]
struct Story {
    #[page(article, markdown, without = ".facts")]
    text: String,
    #[css(".facts", pairs)]
    facts: BTreeMap<String, String>,
}

struct Stories {
    mirror: String,
}

impl Spider for Stories {
    type Item = Story;

    fn settings(&self) -> Settings {
        Settings::new("stories")
            .start_urls(["https://news.example/"])
            .mirror("https://news.example", &self.mirror)
            .delay(Duration::ZERO)
    }
}

rules! {
    for Stories;
    start => item(Story),
}

const PAGE: &str = "<nav><a href=/>Home</a></nav><article><h1>The first flush</h1>
    <p>The year's <em>first</em> leaves were picked on Monday, a week earlier than usual.
    <dl class=facts><dt>Garden:<dd>North Slope<dt>Harvest:<dd>4 t</dl>
    <p>They are steamed within hours, which keeps the colour that they had in the field.
    <p>The first tins should reach the shops before the end of the month.
    <div class=share>Send this to a friend</div></article>";

#[tokio::main]
async fn main() -> ExitCode {
    let site = axum::Router::new().route("/", axum::routing::get(axum::response::Html(PAGE)));
    typed_spider::run(Stories { mirror: support::serve(site).await }).await
}
