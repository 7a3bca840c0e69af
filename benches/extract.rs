//! From bytes to a film's eight fields and all hrefs, on one thread: `extract FOLDER`.
//!
//! It prints the mean µs a page as its last word, for `time_peers.py`.

mod support;

use std::hint::black_box;

use typed_spider::prelude::*;

#[derive(Item)]
#[expect(dead_code, reason = "only the reading is timed")]
struct Film {
    #[xpath(r#"//*[@id="content"]/h1/span[1]/text()"#)]
    name: Vec<String>,
    #[xpath(r#"//a[@rel="v:directedBy"]/text()"#)]
    director: Vec<String>,
    #[xpath(r#"//*[@id="info"]/span[2]/span[2]/a/text()"#)]
    writer: Vec<String>,
    #[xpath(r#"//*[@class="ll rating_num"]/text()"#)]
    score: Vec<String>,
    #[xpath(r#"//span[@property="v:votes"]/text()"#)]
    collections: Vec<String>,
    #[xpath(r#"//span[@property="v:initialReleaseDate"]/text()"#)]
    pub_date: Vec<String>,
    #[xpath(r#"//a[@rel="v:starring"]/text()"#)]
    actor: Vec<String>,
    #[xpath(r#"//span[@property="v:genre"]/text()"#)]
    classification: Vec<String>,
    #[xpath("//a/@href")]
    links: Vec<String>,
}

fn main() -> Result<()> {
    let (bodies, url) = (support::pages()?, Url::parse("https://films.example/")?);
    let read = |body: &support::Body| {
        Film::extract(&Page::new(url.clone(), Some("text/html; charset=utf-8"), body.clone()))
    };
    for body in &bodies {
        assert_eq!(read(body)?.name.len(), 1);
    }
    let all =
        support::mean_seconds(1.0, || bodies.iter().for_each(|body| drop(black_box(read(body)))));
    println!("µs a page: {:.1}", all * 1e6 / bodies.len() as f64);
    Ok(())
}
