//! A listing that JavaScript draws. It needs the `browser` feature, and Chromium on PATH.

mod support;

use std::process::ExitCode;
use std::time::Duration;

use axum::response::Html;
use axum::routing::get;
use serde::Serialize;
use typed_spider::prelude::*;

#[derive(Item, Serialize)]
struct Tea {
    #[css("h1")]
    name: String,
}

struct Teas {
    mirror: String,
}

impl Spider for Teas {
    type Item = Tea;

    fn settings(&self) -> Settings {
        Settings::new("teas")
            .start_urls(["https://tea.example/"])
            .mirror("https://tea.example", &self.mirror)
            .delay(Duration::ZERO)
    }
}

// Only the listing pays for a browser.
rules! {
    for Teas;
    start.render(css("#teas a")) => follow,
    allow(r"/tea/\d+$") => item(Tea),
}

const LISTING: &str = "<div id=teas></div><script>
    fetch('/ids.json').then(reply => reply.json()).then(ids => {
        teas.innerHTML = ids.map(id => `<a href=/tea/${id}>Tea</a>`).join('')
    })</script>";

#[tokio::main]
async fn main() -> ExitCode {
    let tea = async |axum::extract::Path(id): axum::extract::Path<u32>| {
        Html(format!("<h1>Blend {id}</h1>"))
    };
    let site = axum::Router::new()
        .route("/", get(Html(LISTING)))
        .route("/ids.json", get("[1, 2, 3]"))
        .route("/tea/{id}", get(tea));
    typed_spider::run(Teas { mirror: support::serve(site).await }).await
}
