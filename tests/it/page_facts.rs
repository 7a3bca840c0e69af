//! `#[page(fetched_at)]` and `#[page(requested_url)]`.

use serde::Serialize;
use typed_spider::jiff::Timestamp;
use typed_spider::prelude::*;

use crate::support::*;

#[derive(Debug, Item, Serialize)]
struct Visit {
    #[item(key)]
    #[page(requested_url)]
    asked: String,
    #[page(url)]
    url: String,
    #[page(fetched_at)]
    seen: Timestamp,
}

struct Watcher(Settings);

impl Spider for Watcher {
    type Item = Visit;

    fn settings(&self) -> Settings {
        self.0.clone()
    }

    async fn fetch(&self, request: Request, next: Next<'_>) -> Result<Page> {
        let page = next.fetch(request).await?;
        let headers = page.headers().clone();
        Ok(Page::from_response(page.url().clone(), page.status(), headers, page.body().clone()))
    }
}

rules! { for Watcher; start => item(Visit) }

async fn visit(settings: Settings) -> Visit {
    try_collect(Watcher(settings)).await.0.remove(0)
}

#[test]
fn a_page_made_by_hand_takes_a_time_and_a_requested_url() {
    let time = "2024-03-01T08:00:00Z".parse().unwrap();
    let plain = Visit::extract(&page("").with_fetched_at(time)).unwrap();
    assert_eq!((plain.seen, plain.asked), (time, plain.url));
    let moved = page("").with_requested_url(Url::parse("https://old.example/").unwrap());
    assert_eq!(Visit::extract(&moved).unwrap().asked, "https://old.example/");
}

#[tokio::test]
async fn the_requested_url_is_the_one_before_all_redirects() {
    let site = Site::new(|asked| match &*asked.path {
        "/a" => redirect("/b"),
        "/b" => redirect("/c"),
        _ => titled("here"),
    });
    let visit = visit(from(site.url("/a"))).await;
    assert_eq!([visit.asked, visit.url], [site.url("/a"), site.url("/c")]);
}

#[tokio::test]
async fn a_cache_hit_keeps_its_time_and_a_304_renews_it() {
    let site = Site::new(|asked| match asked.header("if-none-match") {
        Some(_) => status(304),
        None => reply(200, &["ETag: \"a\""], "<h1>tea"),
    });
    let folder = tempfile::tempdir().unwrap();
    let settings = || from(site.url("/")).cache(folder.path());
    let first = visit(settings()).await.seen;
    assert!(Timestamp::now().as_second() - first.as_second() < 600);
    assert_eq!(visit(settings()).await.seen, first);
    let renewed = visit(settings().refresh(true)).await.seen;
    assert!(renewed > first);
    assert_eq!(visit(settings()).await.seen, renewed);
    assert_eq!(site.hits("/"), 2);
}
