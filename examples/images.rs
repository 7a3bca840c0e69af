//! Items whose images are saved to a folder. Pass --files to say which.

mod support;

use std::process::ExitCode;
use std::time::Duration;

use axum::extract::Path;
use axum::http::header::CONTENT_TYPE;
use axum::response::Html;
use axum::routing::get;
use serde::Serialize;
use typed_spider::prelude::*;

#[derive(Item, Serialize)]
struct Print {
    #[css("h1")]
    title: String,
    #[css("img::attr(src)")]
    image: Download,
}

struct Gallery {
    mirror: String,
}

impl Spider for Gallery {
    type Item = Print;

    fn settings(&self) -> Settings {
        Settings::new("gallery")
            .start_urls(["https://gallery.example/print/0"])
            .files(std::env::temp_dir().join("gallery"))
            .mirror("https://gallery.example", &self.mirror)
            .mirror("https://images.example", &self.mirror)
            .delay(Duration::ZERO)
    }
}

rules! {
    for Gallery;
    allow(r"/print/\d+$").follow() => item(Print),
}

#[tokio::main]
async fn main() -> ExitCode {
    let print = async |Path(id): Path<u32>| {
        Html(format!(
            "<h1>Circle {id}</h1><img src=//images.example/image/{id}><a href={}>next</a>",
            (id + 1) % 20
        ))
    };
    let image = async |Path(id): Path<u32>| {
        let svg = format!("<svg xmlns='http://www.w3.org/2000/svg'><circle r='{id}'/></svg>");
        ([(CONTENT_TYPE, "image/svg+xml")], svg)
    };
    let site =
        axum::Router::new().route("/print/{id}", get(print)).route("/image/{id}", get(image));
    typed_spider::run(Gallery { mirror: support::serve(site).await }).await
}
