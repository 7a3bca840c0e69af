//! Films from Douban. With no arguments, it crawls a bundled site of invented ones.

mod site;
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;

use clap::Parser;
use serde::Serialize;
use typed_spider::prelude::*;

#[derive(Debug, Item, Serialize)]
struct MovieItem {
    #[xpath(r#"//*[@id="content"]/h1/span[1]/text()"#)]
    name: String,
    #[xpath(r#"//a[@rel="v:directedBy"]/text()"#, join = "/")]
    director: String,
    #[xpath(
        r#"//*[@id="info"]/span[span[@class="pl"]="编剧"]/span[@class="attrs"]//a/text()"#,
        join = "/"
    )]
    writer: String,
    #[page(url)]
    url: Url,
    #[xpath(r#"//*[@class="ll rating_num"]/text()"#)]
    score: Option<f64>,
    #[xpath(r#"//span[@property="v:votes"]/text()"#)]
    collections: Option<u32>,
    #[xpath(r#"//span[@property="v:initialReleaseDate"]/text()"#)]
    pub_date: Option<String>,
    #[css(r#"a[rel="v:starring"]::text"#, join = "/")]
    actor: String,
    #[xpath(r#"//span[@property="v:genre"]/text()"#, join = "/")]
    classification: String,
}

struct Douban;

impl Spider for Douban {
    type Item = MovieItem;

    fn settings(&self) -> Settings {
        // Today's /tag/ is drawn by JavaScript, so the top 250 are a second way in.
        Settings::new("doubanmovies")
            .allowed_domains(["douban.com"])
            .start_urls(["https://movie.douban.com/tag/", "https://movie.douban.com/top250"])
    }
}

rules! {
    for Douban;
    start => parse_start_url,
    allow(r"https://movie\.douban\.com/subject/\d+/$")
        .example("https://movie.douban.com/subject/1292052/") => parse_item,
    allow(r"https://movie\.douban\.com/top250\?start=\d+")
        .example("https://movie.douban.com/top250?start=25&filter=") => follow,
}

impl Douban {
    async fn parse_start_url(&self, page: &Page) -> Vec<Request> {
        page.follow_all(xpath!(r#"//div[@class="article"]//a/@href"#))
    }

    async fn parse_item(&self, movie: MovieItem) -> MovieItem {
        movie
    }
}

/// Scrapes films from Douban. Without --live or --mirror, from a bundled site of invented ones.
#[derive(Parser)]
#[command(args_override_self = true)]
struct Cli {
    /// Crawl the real site, politely
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    crawl: typed_spider::Args,
}

#[tokio::main]
async fn main() -> ExitCode {
    let mut cli = Cli::parse();
    if !cli.live && !cli.crawl.has_mirror() {
        let mirror =
            format!("--mirror=https://movie.douban.com={}", support::serve(site::site()).await);
        let mut words: Vec<_> = std::env::args_os().collect();
        words.splice(1..1, [mirror.into(), "--delay=0".into()]);
        cli = Cli::parse_from(words);
    }
    typed_spider::run_with(Douban, cli.crawl).await
}
