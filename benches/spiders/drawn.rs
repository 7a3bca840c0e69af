//! The spider that `benches/render.py` times.

use std::process::ExitCode;

use serde::Serialize;
use typed_spider::prelude::*;

#[derive(Item, Serialize)]
struct Tea {
    #[css("h1")]
    name: String,
    #[css(".price")]
    price: String,
    #[css(".review")]
    reviews: Vec<String>,
}

struct Teas;

impl Spider for Teas {
    type Item = Tea;

    fn settings(&self) -> Settings {
        Settings::new("teas")
    }
}

rules! {
    for Teas;
    allow(r"/tea/\d+$").render(css("h1")) => item(Tea),
}

#[tokio::main]
async fn main() -> ExitCode {
    typed_spider::run(Teas).await
}
