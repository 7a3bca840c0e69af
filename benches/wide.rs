//! What the headline leaves out: other pages and sizes, each interface, rows, and each feed.

mod support;

use std::hint::black_box;

use serde::Serialize;
use support::{Body, best_seconds};
use typed_spider::MockSite;
use typed_spider::prelude::*;

const START: &str = "https://a.example/";

#[derive(Item)]
struct Links {
    #[xpath("//a/@href")]
    hrefs: Vec<String>,
}

#[derive(Item, Serialize)]
#[item(each = css("tr"))]
struct Row {
    #[xpath("td[1]")]
    name: String,
    #[xpath("td[2]")]
    price: f64,
    #[css("a::attr(href)")]
    link: Url,
}

struct Rows(Settings);

impl Spider for Rows {
    type Item = Row;

    fn settings(&self) -> Settings {
        self.0.clone()
    }
}

rules! {
    for Rows;
    start => item(Row),
}

fn table(rows: usize) -> Body {
    let row = |n| {
        format!("<tr><td>Blend {n}</td><td>${n}.50</td><td><a href=/tea/{n}>more</a></td></tr>\n")
    };
    format!(
        "<!DOCTYPE html><meta charset=utf-8><table>{}</table>",
        (0..rows).map(row).collect::<String>()
    )
    .into()
}

/// From bytes to all hrefs, through each interface and through scraper.
fn links(label: &str, bodies: &[Body]) -> Result<()> {
    let url = Url::parse(START)?;
    let time = |read: &dyn Fn(&Page) -> Vec<String>| {
        let page = |body: &Body| Page::new(url.clone(), Some("text/html"), body.clone());
        best_seconds(0.6, || bodies.iter().for_each(|body| drop(black_box(read(&page(body))))))
            * 1e6
            / bodies.len() as f64
    };
    let derive = time(&|page| Links::extract(page).map(|links| links.hrefs).unwrap_or_default());
    let checked = time(&|page| page.select(xpath!("//a/@href")).get_all());
    let parsed = time(&|page| {
        Selector::xpath("//a/@href").map(|hrefs| page.select(hrefs).get_all()).unwrap_or_default()
    });
    let anchors = scraper::Selector::parse("a").map_err(|error| Error::new(error.to_string()))?;
    let scraper = time(&|page| {
        let html = scraper::Html::parse_document(page.text());
        html.select(&anchors).filter_map(|a| Some(a.attr("href")?.into())).collect()
    });
    println!(
        "{label}, µs: derive {derive:.0}, xpath! {checked:.0}, Selector {parsed:.0}, scraper {scraper:.0}"
    );
    Ok(())
}

fn main() -> Result<()> {
    links("the folder's pages", &support::pages()?)?;
    links("1 KB", &[table(13)])?;
    links("20 MB", &[table(240_000)])?;
    for rows in [10_000, 100_000] {
        let (body, url) = (table(rows), Url::parse(START)?);
        let read =
            || drop(black_box(Row::extract_all(&Page::new(url.clone(), None, body.clone()))));
        println!("{rows} rows: {:.1} ms", best_seconds(0.6, read) * 1e3);
    }
    let (runtime, body) = (tokio::runtime::Runtime::new()?, table(100_000));
    let formats = ["jsonl", "json", "csv", "db"]
        .into_iter()
        .chain(cfg!(feature = "parquet").then_some("parquet"));
    for format in formats {
        let crawl = || {
            let folder = tempfile::tempdir()?;
            let settings = Settings::new("rows")
                .start_urls([START])
                .max_depth(0)
                .feed(folder.path().join(format!("a.{format}")));
            Ok::<_, Error>(
                runtime
                    .block_on(MockSite::new().page(START, body.clone()).crawl(Rows(settings)))?
                    .items
                    .len(),
            )
        };
        let seconds = best_seconds(0.6, || assert_eq!(crawl().ok(), Some(100_000)));
        println!("a crawl of 100,000 rows to .{format}: {:.0} ms", seconds * 1e3);
    }
    Ok(())
}
