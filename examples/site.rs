//! Follows every link on the host it is given, and records the title of each /item/N.

use std::process::ExitCode;

use serde::Serialize;
use typed_spider::prelude::*;

#[derive(Item, Serialize)]
struct Entry {
    #[page(url)]
    url: Url,
    #[css("h1")]
    title: String,
}

struct Site;

impl Spider for Site {
    type Item = Entry;

    fn settings(&self) -> Settings {
        Settings::new("site")
    }
}

rules! {
    for Site;
    allow(r"^https?://[^/]+/item/\d+($|\?)").follow() => item(Entry),
    allow().deny(r"/logout\b") => follow,
}

#[tokio::main]
async fn main() -> ExitCode {
    typed_spider::run(Site).await
}
