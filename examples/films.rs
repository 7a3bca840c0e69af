//! The crawler that benchmarks race: films that link to one another, on the host it is given.

use std::process::ExitCode;

use serde::Serialize;
use typed_spider::prelude::*;

#[derive(Item, Serialize)]
struct Film {
    #[page(url)]
    url: Url,
    #[xpath(r#"//*[@id="content"]/h1/span[1]/text()"#)]
    name: String,
    #[xpath(r#"//a[@rel="v:directedBy"]/text()"#, join = "/")]
    director: String,
    #[xpath(r#"//*[@id="info"]/span[2]/span[2]/a/text()"#, join = "/")]
    writer: String,
    #[xpath(r#"//*[@class="ll rating_num"]/text()"#)]
    score: Option<f64>,
    #[xpath(r#"//span[@property="v:votes"]/text()"#)]
    collections: Option<u32>,
    #[xpath(r#"//span[@property="v:initialReleaseDate"]/text()"#, join = "/")]
    pub_date: Option<String>,
    #[xpath(r#"//a[@rel="v:starring"]/text()"#, join = "/")]
    actor: String,
    #[xpath(r#"//span[@property="v:genre"]/text()"#, join = "/")]
    classification: String,
}

struct Films;

impl Spider for Films {
    type Item = Film;

    fn settings(&self) -> Settings {
        Settings::new("films")
    }
}

rules! {
    for Films;
    allow(r"/subject/\d+/$").follow() => item(Film),
}

#[tokio::main]
async fn main() -> ExitCode {
    typed_spider::run(Films).await
}
