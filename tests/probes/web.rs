//! A spider for any site, which `docs/performance.md` times on pages of many.

use typed_spider::prelude::*;

#[derive(Item, serde::Serialize)]
struct Record {
    #[page(url)]
    url: Url,
    #[css("title")]
    title: Option<String>,
    #[css(r#"meta[name="description"]::attr(content)"#)]
    description: Option<String>,
    #[css("h1")]
    heading: Option<String>,
    #[css("img::attr(src)")]
    images: Vec<String>,
}

struct Web;

impl Spider for Web {
    type Item = Record;

    fn settings(&self) -> Settings {
        Settings::new("web")
    }
}

rules! {
    for Web;
    allow(r"-\d+\.html$").follow() => item(Record),
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    typed_spider::run(Web).await
}
