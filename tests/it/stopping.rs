//! A crawl that is stopped early leaves whole feeds, and a job that goes on where it was.

use std::fs;

use typed_spider::Ending;
use typed_spider::prelude::*;

use crate::feeds::Giver;
use crate::rules::note;
use crate::support::*;

#[tokio::test]
async fn stopping_or_dropping_a_crawl_closes_its_feeds() {
    let name = if cfg!(feature = "parquet") { "a.parquet" } else { "a.json" };
    for is_awaited in [true, false] {
        let (site, folder) = (Site::tree(5000, 5), tempfile::tempdir().unwrap());
        let feed = folder.path().join(name);
        let mut crawl = typed_spider::crawl(Walker(from(site.url("/item/1")).feed(&feed)));
        for _ in 0..5 {
            crawl.next().await.unwrap();
        }
        assert_eq!(crawl.summary().ending, Ending::Running);
        if is_awaited {
            assert_eq!(crawl.stop().await.unwrap().ending, Ending::Interrupted);
        } else {
            drop(crawl);
        }
        assert!(String::from_utf8_lossy(&fs::read(feed).unwrap()).contains("/item/1"));
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

#[tokio::test]
async fn each_run_of_a_job_gives_its_feed_max_items_more() {
    let (site, folder) = (Site::new(|_| html("")), tempfile::tempdir().unwrap());
    let feed = folder.path().join("a.jsonl");
    let settings = from(site.url("/")).job(folder.path().join("job")).feed(&feed).max_items(10);
    for expected in [10, 20, 26, 26] {
        let notes: Vec<_> = (0..26).map(note).collect();
        try_collect(Giver(settings.clone(), notes.into())).await.1.unwrap();
        assert_eq!(fs::read_to_string(&feed).unwrap().lines().count(), expected);
    }
}

#[tokio::test]
async fn a_failed_download_is_fetched_when_failures_are_retried() {
    let site = Site::new(|asked| match (&*asked.path, asked.attempt) {
        ("/photo.png", 0) => status(403),
        ("/photo.png", _) => reply(200, &["Content-Type: image/png"], "picture"),
        _ => html("<img src=/photo.png>"),
    });
    #[derive(Item, serde::Serialize)]
    struct Photo {
        #[css("img::attr(src)")]
        file: Download,
    }
    struct Album(Settings);
    impl Spider for Album {
        type Item = Photo;

        fn settings(&self) -> Settings {
            self.0.clone()
        }
    }
    rules! { for Album; start => item(Photo) }

    let folder = tempfile::tempdir().unwrap();
    let settings = from(site.url("/")).job(folder.path().join("job")).files(folder.path());
    let (photos, summary) = try_collect(Album(settings.clone())).await;
    assert_eq!(photos[0].file.error(), Some("HTTP 403"));
    assert!(summary.unwrap().to_string().contains("1 request failed; --retry-failed"));
    let (photos, _) = try_collect(Album(settings.retry_failed(true))).await;
    assert_eq!(site.hits("/photo.png"), 2);
    assert_eq!(fs::read(photos[0].file.path().unwrap()).unwrap(), b"picture");
}

#[tokio::test]
async fn a_request_that_allows_duplicates_still_does_after_a_redirect() {
    struct Picker(Settings);
    impl Spider for Picker {
        type Item = Entry;

        fn settings(&self) -> Settings {
            self.0.clone()
        }
    }
    rules! { for Picker; start => pick, allow("/item/") => item(Entry) }
    impl Picker {
        async fn pick(&self, page: &Page) -> Vec<Request> {
            let shops = ["/item/north", "/item/south"].map(|shop| page.follow(shop).unwrap());
            shops.map(Request::allow_duplicate).into()
        }
    }
    let site = Site::new(|asked| match &*asked.path {
        "/" | "/item/1" => titled(asked.attempt),
        _ => redirect("/item/1"),
    });
    assert_eq!(try_collect(Picker(from(site.url("/")).concurrency(1))).await.0.len(), 2);
}
