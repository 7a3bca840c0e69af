//! A crawl's own archive gives what the crawl did.

use std::time::Duration;

use serde::Serialize;
use typed_spider::jiff::Timestamp;
use typed_spider::prelude::*;

use super::{scan, text_of};
use crate::support::*;

#[derive(Item, Serialize)]
struct Tea {
    #[page(url)]
    url: Url,
    #[css("h1")]
    title: String,
    #[css("img::attr(src)")]
    image: Option<Download>,
    #[page(fetched_at)]
    seen: Timestamp,
}

struct Teas(Settings, String);

impl Spider for Teas {
    type Item = Tea;

    fn settings(&self) -> Settings {
        self.0.clone().concurrency(1)
    }

    async fn login(&self, session: &Session) -> Result<()> {
        session
            .send(Request::post(format!("{}/login", self.1)).form([("key", "hunter2")]))
            .await
            .map(drop)
    }
}

rules! {
    for Teas;
    allow("/forms$") => forms,
    allow("/twins$") => twins,
    allow("/item/") => item(Tea),
}

impl Teas {
    async fn twins(&self, _: &Page) -> Vec<Request> {
        let get = |key| Request::get(format!("{}/item/account?api_key={key}", self.1));
        vec![get("hunter2"), get("hunter3")]
    }

    async fn forms(&self, _: &Page) -> Vec<Request> {
        let url = |path| format!("{}/item/{path}", self.1);
        let again = |request: Request| request.allow_duplicate();
        vec![
            Request::post(url("echo")).form([("q", "green"), ("user[password]", "hunter2")]),
            Request::post(url("echo")).json(serde_json::json!({"q": "black", "pwd": "hunter2"})),
            Request::post(url("search")).form([("q", "white")]),
            Request::post(url("search")).form([("q", "red")]),
            again(Request::get(url("paged")).header("x-page", "1").header("x-token", "hunter2")),
            again(Request::get(url("paged")).header("x-page", "2")),
            Request::get(url("account")).session("ann"),
            Request::get(url("account")).session("bob"),
        ]
    }
}

fn site() -> Site {
    let search = std::sync::Mutex::new(String::new());
    Site::bare("127.0.0.1", move |asked| {
        let body = String::from_utf8_lossy(&asked.body);
        match &*asked.path {
            "/robots.txt" => html("User-agent: *\nDisallow: /item/closed"),
            "/sitemap.xml" => html("<urlset><url><loc>/item/listed</loc></url></urlset>"),
            "/login" => reply(200, &["Set-Cookie: id=hunter2"], "welcome, hunter2"),
            "/" => links([
                "/forms",
                "/item/closed",
                "/item/moved",
                "/item/busy",
                "/item/zipped",
                "/item/chunked",
                "/item/gone",
                "/item/tagged",
            ]),
            "/item/moved" => redirect("/item/arrived"),
            "/item/busy" if asked.attempt == 0 => status(503),
            "/item/gone" => status(404),
            "/item/zipped" => {
                let headers =
                    ["Content-Encoding: gzip", "Set-Cookie: a=hunter2", "X-Team: hunter2"];
                reply(200, &headers, gzip("<h1>zipped</h1><img src=/photo>"))
            }
            "/item/chunked" => raw(
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n7\r\n<h1>chu\r\n4\r\nnked\r\n0\r\n\r\n",
            ),
            "/item/tagged" if asked.header("if-none-match").is_some() => status(304),
            "/item/tagged" => {
                reply(200, &["ETag: \"a\"", "Content-Encoding: gzip"], gzip("<h1>tagged"))
            }
            "/item/echo" => titled(if body.contains("green") { "green" } else { "black" }),
            "/item/search" => {
                *search.lock().unwrap() = body.into();
                redirect("/item/results")
            }
            "/item/results" => titled(search.lock().unwrap()),
            "/item/paged" => titled(format!("page {}", asked.header("x-page").unwrap())),
            "/item/account" => titled(format!("account {}", asked.attempt)),
            "/photo" => redirect("/photo.gif"),
            "/photo.gif" if asked.header("if-modified-since").is_some() => status(304),
            "/photo.gif" => html("GIF89a".repeat(200_000)),
            path => titled(&path[1..]),
        }
    })
}

/// Each item as JSON, without the folder of its file.
async fn crawl(
    site: &Site,
    settings: Settings,
    files: &std::path::Path,
) -> (Vec<String>, typed_spider::Summary) {
    let settings = settings.sitemaps([site.url("/sitemap.xml")]).files(files);
    let (items, summary) = try_collect(Teas(settings, site.origin.clone())).await;
    let json = |item| serde_json::to_string(item).unwrap().replace(files.to_str().unwrap(), "");
    (sorted(items.iter().map(json)), summary.unwrap())
}

#[tokio::test]
async fn every_kind_of_request_replays_as_it_went_and_no_secret_is_kept() {
    let (site, folder) = (site(), tempfile::tempdir().unwrap());
    let at = |name| folder.path().join(name);
    let live =
        from(site.url("/")).header("x-team", "hunter2").basic_auth("127.0.0.1", "ann", "hunter2");
    let (items, summary) = crawl(&site, live.archive(at("a.warc.gz")), &at("live")).await;
    assert_eq!((items.len(), causes(&summary)), (14, vec![("HTTP 404", 1)]));
    let text = text_of(&at("a.warc.gz"));
    for secret in ["hunter2", "/login", "cookie", "authorization"] {
        assert!(!text.contains(secret), "{secret}");
    }
    assert!(text.contains("q=green&user%5Bpassword%5D=***") && text.contains("HTTP/1.1 503"));
    assert!(text.contains("content-encoding: gzip") && !text.contains("transfer-encoding"));

    let requests = site.requests();
    let later = from(site.url("/")).delay(Duration::from_secs(3600)).replay([at("a.warc.gz")]);
    let (again, replayed) = crawl(&site, later, &at("again")).await;
    assert_eq!(again, items);
    assert_eq!((causes(&replayed), &replayed.skipped), (causes(&summary), &summary.skipped));
    let (scanned, summary) = crawl(&site, scan(&at("a.warc.gz")), &at("scanned")).await;
    assert_eq!((scanned, causes(&summary)), (items, vec![("HTTP 404", 1), ("HTTP 503", 1)]));
    assert_eq!(site.requests(), requests);
}

#[tokio::test]
async fn requests_that_differ_only_in_secrets_never_get_each_others_page() {
    let (site, folder) =
        (Site::new(|asked| titled(asked.path.len())), tempfile::tempdir().unwrap());
    let path = folder.path().join("a.warc.gz");
    let crawl = |settings| try_collect(Teas(settings, site.origin.clone()));
    assert_eq!(crawl(from(site.url("/twins")).archive(&path)).await.0.len(), 2);
    assert!(!text_of(&path).contains("hunter"));
    let (items, summary) = crawl(from(site.url("/twins")).replay([&path])).await;
    assert_eq!((items.len(), causes(&summary.unwrap())), (0, vec![("not in the archive", 2)]));
}

#[tokio::test]
async fn what_the_cache_and_the_folder_of_files_had_is_archived_too() {
    let (site, folder) = (site(), tempfile::tempdir().unwrap());
    let at = |name: &str| folder.path().join(name);
    let cached = || from(site.url("/")).cache(at("cache"));
    crawl(&site, cached(), &at("files")).await;
    for (name, refreshes) in [("cached.warc.gz", false), ("refreshed.warc.gz", true)] {
        let (items, _) =
            crawl(&site, cached().refresh(refreshes).archive(at(name)), &at("files")).await;
        assert_eq!(
            text_of(&at(name)).matches("WARC-Type: revisit").count(),
            2 * usize::from(refreshes)
        );
        let replay = from(site.url("/")).replay([at(name)]);
        assert_eq!(crawl(&site, replay, &at(&name[..4])).await.0, items);
        assert_eq!(crawl(&site, scan(&at(name)), &at(&name[..5])).await.0, items);
    }
    assert_eq!(site.hits("/photo.gif"), 2);
}

#[tokio::test]
async fn files_roll_over_and_none_is_replaced() {
    let (site, folder) = (Site::tree(40, 0), tempfile::tempdir().unwrap());
    let path = folder.path().join("new/day.warc.gz");
    let settings = || from(site.url("/item/1")).archive(&path).archive_size(10_000);
    let (titles, _) = walk(settings()).await;
    let sizes = || {
        sorted(
            path.parent()
                .unwrap()
                .read_dir()
                .unwrap()
                .map(|file| file.unwrap().metadata().unwrap().len()),
        )
    };
    let before = sizes();
    assert!(before.len() > 3 && before.iter().all(|size| size.parse::<u64>().unwrap() <= 10_000));
    assert!(
        text_of(&path.with_file_name("day.00002.warc.gz"))
            .starts_with("WARC/1.1\r\nWARC-Type: warcinfo")
    );
    assert_eq!(walk(from(site.url("/item/1")).replay([&path])).await.0, titles);
    assert_eq!(walk(scan(&path).scan([folder.path()])).await.0, titles);

    let error = walk_error(settings()).await;
    assert!(error.is_usage() && error.to_string().contains("never replaced"), "{error}");
    assert_eq!(sizes(), before);
}

#[test]
fn the_flags_take_several_paths_and_refuse_what_cannot_work() {
    let shop = Shop::new(12);
    shop.run("--archive {name}.warc.gz").expect(0, "12 items");
    let requests = shop.site.requests();
    let start = shop.site.url("/");
    let run = |words: &str| run(&mut example("shop", shop.folder.path(), words));
    run(&format!("--replay shop.warc.gz . {start}")).expect(0, "12 items");
    run("--scan shop.warc.gz").expect(0, "12 items");
    run("--scan shop.warc.gz --max-pages 2").expect(0, "Reached its limit");
    let checked = run(&format!("--replay shop.warc.gz --check {start}p/104")).expect(0, "");
    assert!(checked.out.contains(r#""sku":"T104""#), "{}", checked.out);
    run(&format!("--replay shop.warc.gz --check {start}p/7")).expect(1, "not in the archive");
    run(&format!("--replay {start}")).expect(2, "--replay takes files");
    run("--scan none.warc.gz").expect(2, "cannot read the archive none.warc.gz");
    run("--scan . --job state").expect(2, "--scan cannot be used with a --job");
    run("--scan . --archive b.warc.gz").expect(2, "only one of");
    shop.run("--archive pages.zip").expect(2, "ends in .warc.gz");
    assert_eq!(shop.site.requests(), requests);
}

#[cfg(feature = "browser")]
mod drawn {
    use super::*;

    struct Drawn(Settings);

    impl Spider for Drawn {
        type Item = Entry;

        fn settings(&self) -> Settings {
            self.0.clone()
        }
    }

    rules! {
        for Drawn;
        allow("/item/").render(css("h1")) => drawn,
    }

    impl Drawn {
        async fn drawn(&self, page: &Page) -> Result<Entry> {
            let Entry { url, title } = Entry::extract(page)?;
            let title = format!("{title} {} {:?}", page.replies()?[0].text(), url.fragment());
            Ok(Entry { url, title })
        }
    }

    #[tokio::test]
    #[ignore = "needs Chromium"]
    async fn a_rendered_page_replays_as_it_was_drawn_without_a_browser() {
        let site = Site::new(|asked| match &*asked.path {
            "/" => links(["/item/1", "/app#/item/2", "/app#/item/3"]),
            "/name" => reply(200, &["Content-Type: application/json"], "7"),
            _ => html(
                "<body><script>fetch('/name').then(r => r.text()).then(t => document.body.innerHTML = `<h1>${t}${location.hash}`)</script>",
            ),
        });
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.warc.gz");
        let live = from(site.url("/")).archive(&path);
        let later =
            [from(site.url("/")).replay([&path]), scan(&path)].map(|one| one.browser("/none"));
        for settings in [live].into_iter().chain(later) {
            let (items, summary) = try_collect(Drawn(settings)).await;
            assert_eq!(causes(&summary.unwrap()), []);
            assert_eq!(
                sorted(items.into_iter().map(|item| item.title)),
                ["7 7 None", r#"7#/item/2 7 Some("/item/2")"#, r#"7#/item/3 7 Some("/item/3")"#]
            );
        }
        assert_eq!(
            (site.hits("/name"), text_of(&path).matches("WARC-Type: conversion").count()),
            (3, 3)
        );
    }
}
