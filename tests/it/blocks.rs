//! `Error::blocked`, from `fetch` and from a callback.

use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use typed_spider::prelude::*;
use typed_spider::{CrawlError, Summary, Verdict};

use crate::support::*;

#[derive(Clone, Copy, PartialEq)]
enum Looks {
    Never,
    InFetch,
    InCallback,
}

struct Wary(Settings, Looks);

impl Spider for Wary {
    type Item = Entry;

    fn settings(&self) -> Settings {
        self.0.clone()
    }

    async fn fetch(&self, request: Request, next: Next<'_>) -> Result<Page> {
        let page = next.fetch(request).await?;
        self.check(&page, Looks::InFetch).map(|()| page)
    }
}

rules! { for Wary; allow("/item/") => parse }

impl Wary {
    fn check(&self, page: &Page, place: Looks) -> Result<()> {
        let is_block = self.1 == place && page.text().contains("robot");
        if is_block { Err(Error::blocked("the robot check")) } else { Ok(()) }
    }

    async fn parse(&self, page: &Page, entry: Entry) -> (Entry, Result<()>) {
        (entry, self.check(page, Looks::InCallback))
    }
}

async fn titles(settings: Settings, looks: Looks) -> (Vec<String>, Result<Summary, CrawlError>) {
    let (items, summary) = try_collect(Wary(settings, looks)).await;
    (sorted(items.into_iter().map(|item| item.title)), summary)
}

/// A home page, and `count` items for which `block` may answer instead.
fn shop(count: usize, block: impl Fn(&Asked) -> Option<Reply> + Send + Sync + 'static) -> Site {
    Site::new(move |asked| match asked.path.strip_prefix("/item/") {
        Some(number) => block(asked).unwrap_or_else(|| titled(number)),
        None if asked.path == "/" => links((1..=count).map(|number| format!("/item/{number}"))),
        None => titled("robot"),
    })
}

/// Blocks for a second and a half, from the first item on.
fn for_a_moment(reply: fn() -> Reply) -> impl Fn(&Asked) -> Option<Reply> {
    let since = Mutex::new(None);
    move |_| {
        let since = *since.lock().unwrap().get_or_insert_with(Instant::now);
        (since.elapsed() < Duration::from_millis(1500)).then(reply)
    }
}

fn is_cached(folder: &Path, text: &str) -> bool {
    let shards = folder.read_dir().unwrap().flatten();
    let mut entries = shards.flat_map(|shard| shard.path().read_dir().unwrap().flatten());
    entries.any(|entry| std::fs::read_to_string(entry.path()).unwrap().contains(text))
}

async fn in_both(test: impl AsyncFn(Looks)) {
    tokio::join!(test(Looks::InFetch), test(Looks::InCallback));
}

#[tokio::test]
async fn the_host_is_left_alone_and_every_page_comes_once_the_block_ends() {
    in_both(async |looks| {
        let site = shop(40, for_a_moment(|| titled("robot")));
        let (titles, summary) = titles(from(site.url("/")), looks).await;
        assert_eq!(titles, sorted(1..=40));
        assert_eq!(summary.unwrap().failed(), 0);
        // Besides robots.txt and the home page, only those that were under way together.
        assert!(site.requests() <= 2 + 40 + 7, "{}", site.requests());
    })
    .await;
}

#[tokio::test]
async fn pages_that_are_sent_to_one_robot_check_are_not_its_duplicates() {
    in_both(async |looks| {
        let site = shop(12, for_a_moment(|| redirect("/check")));
        assert_eq!(titles(from(site.url("/")), looks).await.0, sorted(1..=12));
    })
    .await;
}

#[tokio::test]
async fn a_blocked_page_behind_a_redirect_is_fetched_again() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => links(["/item/old"]),
        "/item/old" => redirect("/item/1"),
        _ => titled(if asked.attempt == 0 { "robot" } else { "1" }),
    });
    assert_eq!(titles(from(site.url("/")), Looks::InCallback).await.0, ["1"]);
}

#[tokio::test]
async fn a_host_that_blocks_for_good_is_given_up_and_nothing_of_it_is_cached() {
    in_both(async |looks| {
        let site = shop(200, |_| Some(titled("robot")));
        let folder = tempfile::tempdir().unwrap();
        let stats = folder.path().join("stats.json");
        let cache = folder.path().join("cache");
        let settings = from(site.url("/")).retries(1).cache(&cache).stats(&stats);
        let (titles, summary) = titles(settings, looks).await;
        assert_eq!((titles.len(), summary.unwrap().verdict), (0, Verdict::Broken));
        let stats: serde_json::Value =
            serde_json::from_str(&std::fs::read_to_string(stats).unwrap()).unwrap();
        assert_eq!(stats["failures"]["blocked"]["count"], 200);
        assert!(site.requests() < 50, "{}", site.requests());
        assert!(!is_cached(&cache, "<h1>robot"));
    })
    .await;
}

#[tokio::test]
async fn one_page_that_is_always_blocked_fails_alone() {
    in_both(async |looks| {
        let site = shop(20, |asked| (asked.path == "/item/1").then(|| titled("robot")));
        let (titles, summary) = titles(from(site.url("/")).retries(1).concurrency(1), looks).await;
        assert_eq!(titles, sorted(2..=20));
        assert_eq!(causes(&summary.unwrap()), [("blocked", 1)]);
        assert_eq!(site.hits("/item/1"), 2);
    })
    .await;
}

#[tokio::test]
async fn blocks_that_an_earlier_run_has_cached_are_fetched_again() {
    in_both(async |looks| {
        let site = shop(30, |asked| (asked.attempt == 0).then(|| titled("robot")));
        let folder = tempfile::tempdir().unwrap();
        let settings = || from(site.url("/")).retries(1).cache(folder.path());
        assert_eq!(titles(settings(), Looks::Never).await.0, ["robot"; 30]);
        assert!(titles(settings().offline(true), looks).await.0.is_empty());
        assert!(is_cached(folder.path(), "<h1>robot"));
        assert_eq!(titles(settings(), looks).await.0, sorted(1..=30));
        assert!(!is_cached(folder.path(), "<h1>robot"));
    })
    .await;
}
