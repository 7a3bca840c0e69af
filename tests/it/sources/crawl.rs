use typed_spider::MockSite;

use super::*;
use crate::support::{example, run};

#[derive(Item, Serialize)]
#[item(each = json("/stores"))]
struct Store {
    #[json("/id")]
    id: u32,
    #[json("/phone")]
    phone: Option<String>,
}

struct Stores;

impl Spider for Stores {
    type Item = Store;

    fn settings(&self) -> Settings {
        Settings::new("stores").start_urls(["https://shop.example/api"])
    }
}

rules! {
    for Stores;
    start => item(Store),
}

#[tokio::test]
async fn rows_of_data_are_counted_as_those_of_markup_are() {
    let api = r#"{"stores": [{"id": 1, "phone": "5"}, {"id": "two"}, {"id": 3}]}"#;
    let run = MockSite::new().page("https://shop.example/api", api).crawl(Stores).await.unwrap();
    assert_eq!(run.items.iter().map(|store| store.id).collect::<Vec<_>>(), [1, 3]);
    assert_eq!(run.summary.failures.values().map(|failed| failed.count).sum::<u64>(), 1);
    let phone = run.summary.matches.iter().find(|count| count.field == "phone").unwrap();
    assert_eq!((phone.read, phone.matched), (2, 1));
}

#[test]
fn check_shows_what_a_pointer_finds_or_where_it_ends() {
    let folder = tempfile::tempdir().unwrap();
    let check = |article: &str, status| {
        let html = json_ld(article) + "<time>1.3.2026</time>";
        std::fs::write(folder.path().join("a.html"), html).unwrap();
        let words = "--check https://news.example/story/1 --file a.html";
        run(&mut example("sitemap", folder.path(), words)).expect(status, "").out
    };
    let shown = check(r#"{"@type": "NewsArticle", "headline": "Tea"}"#, 0);
    assert!(shown.contains(r#"title      "Tea""#), "{shown}");
    let shown = check(r#"{"@type": "NewsArticle", "name": "Tea"}"#, 1);
    assert!(shown.contains("the NewsArticle has no `headline`, only `name`"), "{shown}");
}
