//! The Referer of links, forms, requests by hand, redirects and downloads.

use serde::Serialize;
use typed_spider::MockSite;
use typed_spider::prelude::*;

use crate::support::*;

const LIST: &str = "https://shop.example/list?page=2";
const ORIGIN: &str = "https://shop.example/";

fn list(policy: &[&str], html: &str) -> Page {
    let name = typed_spider::http::header::REFERRER_POLICY;
    let headers = policy.iter().map(|value| (name.clone(), value.parse().unwrap())).collect();
    Page::from_response(LIST.parse().unwrap(), 200, headers, format!("<!doctype html>{html}"))
}

fn told(page: &Page, target: &str) -> String {
    page.follow(target).unwrap().referer().unwrap_or_default().into()
}

fn referer(site: &Site, path: &str) -> String {
    site.asked(path).pop().unwrap().header("referer").unwrap_or("none").into()
}

#[test]
fn each_policy_tells_what_the_standard_says() {
    let targets = ["/a", "https://shop.example:8443/", "http://shop.example/"];
    for (policy, expected) in [
        ("", [LIST, ORIGIN, ""]),
        ("no-referrer", ["", "", ""]),
        ("no-referrer-when-downgrade", [LIST, LIST, ""]),
        ("same-origin", [LIST, "", ""]),
        ("origin", [ORIGIN, ORIGIN, ORIGIN]),
        ("strict-origin", [ORIGIN, ORIGIN, ""]),
        ("origin-when-cross-origin", [LIST, ORIGIN, ORIGIN]),
        ("strict-origin-when-cross-origin", [LIST, ORIGIN, ""]),
        ("unsafe-url", [LIST, LIST, LIST]),
    ] {
        let meta = format!("<meta name=referrer content='{policy}'>");
        for page in [list(&[policy], ""), list(&[], &meta), list(&[], &meta).fragment("<p>")] {
            assert_eq!(targets.map(|target| told(&page, target)), expected, "{policy}");
        }
    }
}

#[test]
fn the_nearest_and_last_known_policy_counts() {
    let meta = |content| format!("<meta name=Referrer content={content}>");
    for (headers, html, expected) in [
        (&["no-referrer, origin, from-the-future"][..], String::new(), ORIGIN),
        (&["origin", "no-referrer"], String::new(), ""),
        (&["never"], String::new(), LIST),
        (&["origin"], meta("NEVER"), ""),
        (&["no-referrer"], meta("origin") + &meta("default") + &meta("odd"), LIST),
        (&[], format!("<template>{}</template>", meta("never")), LIST),
        (&[], "<a href=a rel='nofollow NoReferrer' referrerpolicy=unsafe-url>".into(), ""),
        (&["no-referrer"], "<a href=/a referrerpolicy=origin>".into(), ORIGIN),
        (&[], "<a href=/b rel=noreferrer>".into(), LIST),
    ] {
        assert_eq!(told(&list(headers, &html), "/a"), expected, "{headers:?} {html}");
    }
}

#[test]
fn no_password_fragment_or_overlong_url_is_told() {
    let from = |url: &str| told(&Page::new(url.parse().unwrap(), None, ""), ORIGIN);
    assert_eq!(from("https://ann:secret@shop.example/list?page=2#top"), LIST);
    let longest = format!("{LIST:x<4096}");
    assert_eq!(from(&longest), longest);
    assert_eq!(from(&(longest + "x")), ORIGIN);
    assert_eq!(from("file:///home/ann/page.html"), "");
}

#[test]
fn a_form_tells_its_page_unless_it_says_otherwise() {
    let sent = |html| {
        let request = list(&[], html).form(css!("form")).unwrap().submit().unwrap();
        request.referer().map(String::from)
    };
    assert_eq!(sent("<form method=post action=/a>").unwrap(), LIST);
    assert_eq!(sent("<form action=https://pay.example/>").unwrap(), ORIGIN);
    assert_eq!(sent("<form action=/a rel=noreferrer>"), None);
}

#[tokio::test]
async fn no_hop_of_a_redirect_is_told_more_than_the_one_before() {
    let moved = |site: MockSite, from: &str, to, policy| {
        site.respond(Request::get(from), 302, [("location", to), ("referrer-policy", policy)], "")
    };
    let links =
        "<a href=/near></a><a href=/far></a><a href=/plain></a><a href=/shy></a><a href=/wait>";
    let mut site = MockSite::new().page(LIST, links).page(
        "https://shop.example/wait",
        "<!doctype html><meta http-equiv=refresh content='0; url=/item/5'>",
    );
    for (from, to, policy) in [
        ("https://shop.example/near", "/item/1", ""),
        ("https://shop.example/far", "https://id.shop.example/", ""),
        ("https://id.shop.example/", "https://shop.example/item/2", "unsafe-url"),
        ("https://shop.example/plain", "http://shop.example/plain", ""),
        ("http://shop.example/plain", "https://shop.example/item/3", ""),
        ("https://shop.example/shy", "/item/4", "origin"),
    ] {
        site = moved(site, from, to, policy);
    }
    let run = site.crawl(Walker(from(LIST))).await.unwrap();
    let items = run.requests.iter().filter(|request| request.url().path().starts_with("/item/"));
    let told: Vec<_> = items.map(|request| request.referer().unwrap_or_default()).collect();
    assert_eq!(told, [LIST, ORIGIN, "", ORIGIN, "https://shop.example/wait"]);
    assert_eq!(run.requests[0].referer(), None);
}

#[derive(Item, Serialize)]
struct Photos {
    #[css("img::attr(src)")]
    photos: Vec<Download>,
}

struct Hands(Settings);

impl Spider for Hands {
    type Item = Photos;

    fn settings(&self) -> Settings {
        self.0.clone()
    }
}

rules! {
    for Hands;
    start => ask,
    allow("/item/") => follow,
}

impl Hands {
    async fn ask(&self, page: &Page, photos: Photos) -> (Photos, [Request; 3]) {
        let get = |path| Request::get(page.resolve(path).unwrap());
        let own = |path| get(path).header("referer", "https://own.example/");
        (photos, [get("/item/hand"), own("/item/own"), own("/item/away")])
    }
}

#[tokio::test]
async fn links_requests_and_downloads_tell_their_page_and_a_users_own_wins() {
    let other = Site::new(|_| reply(200, &["Content-Type: image/gif"], "GIF89a"));
    let far = other.origin.clone();
    let site = Site::new(move |asked| match &*asked.path {
        "/?a=1" => html(format!(
            "<a href=/item/link></a><a href=/item/shy rel=noreferrer></a><img src=/near.gif>\
             <img src={far}/far.gif><img src={far}/shy.gif referrerpolicy=no-referrer>"
        )),
        "/item/away" => redirect(&format!("{far}/item/arrived")),
        _ => reply(200, &["Content-Type: image/gif"], "GIF89a"),
    });
    let start = site.url("/?a=1");
    let crawl = async |settings: Settings| {
        let folder = tempfile::tempdir().unwrap();
        try_collect(Hands(settings.files(folder.path()))).await.1.unwrap();
        let near = ["/?a=1", "/item/link", "/item/shy", "/item/hand", "/item/own", "/near.gif"];
        near.map(|path| referer(&site, path))
    };
    let own = "https://own.example/";
    assert_eq!(crawl(from(&start)).await, ["none", &start, "none", &start, own, &start]);
    let far = ["/far.gif", "/shy.gif", "/item/arrived"].map(|path| referer(&other, path));
    assert_eq!(far, [&site.url("/"), "none", "none"]);
    assert_eq!(referer(&site, "/robots.txt"), "none");

    let set = "https://set.example/";
    assert_eq!(crawl(from(&start).header("referer", set)).await, [set, set, set, set, own, set]);
    let none = ["none", "none", "none", "none", own, "none"];
    assert_eq!(crawl(from(&start).header("referer", "")).await, none);
}

#[tokio::test]
async fn a_mirror_is_told_the_real_page_and_a_cache_answers_whichever_page_links() {
    let site = Site::new(|asked| match &*asked.path {
        "/item/1" => reply(200, &["Vary: Referer"], "<h1>Tea</h1>"),
        _ => links(["/item/1"]),
    });
    let folder = tempfile::tempdir().unwrap();
    for start in [LIST, ORIGIN] {
        let settings = from(start).mirror(ORIGIN, &site.origin).cache(folder.path());
        assert_eq!(walk(settings).await.0, ["Tea"]);
    }
    assert_eq!((site.hits("/item/1"), referer(&site, "/item/1")), (1, LIST.into()));
}

/// Stops after each list, so that every link goes through the job. Gives the long list's URL.
async fn a_job_keeps_referers(job: &str) -> String {
    let long = format!("/long?{}", "q".repeat(3000));
    let site = Site::new(|asked| match &asked.path[..5] {
        "/long" => links((1..=400).map(|number| format!("/item/{number}"))),
        "/shor" => links(["/item/short"]),
        "/bare" => reply(200, &["Referrer-Policy: origin"], "<html><a href=/item/bare>"),
        _ => titled("Tea"),
    });
    let starts = ["/short", "/bare", &long].map(|path| site.url(path));
    let settings = from(&starts[0]).start_urls(&starts[1..]).job(job).concurrency(1);
    walk(settings.clone().max_pages(3).max_depth(0)).await;
    walk(settings.max_pages(4)).await;
    let told = site.log().into_iter().filter(|asked| asked.path.starts_with("/item/"));
    for asked in told {
        let expected = match &*asked.path {
            "/item/short" => &starts[0],
            "/item/bare" => &site.url("/"),
            _ => &starts[2],
        };
        assert_eq!(asked.header("referer"), Some(&**expected), "{}", asked.path);
    }
    assert_eq!(site.requests() - site.hits("/robots.txt"), 7);
    long
}

#[tokio::test]
async fn a_job_in_a_folder_keeps_a_long_referer_once() {
    let folder = tempfile::tempdir().unwrap();
    let long = a_job_keeps_referers(folder.path().to_str().unwrap()).await;
    let files = folder.path().read_dir().unwrap().flatten();
    let size: u64 = files.map(|file| file.metadata().unwrap().len()).sum();
    assert!(size < 400 * long.len() as u64 / 3, "{size}");
}

#[cfg(all(unix, feature = "redis"))]
#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_job_on_redis_keeps_a_long_referer_once() {
    let redis = Redis::start("");
    let long = a_job_keeps_referers(&redis.url()).await;
    let keys = redis.call("KEYS *queue*");
    let queue = redis.call(&format!("ZRANGE {} 0 -1", keys.trim()));
    assert!(queue.contains("/item/") && !queue.contains(&long));
}

#[tokio::test]
async fn a_queue_too_long_for_memory_keeps_its_referers() {
    let start = format!("{LIST:x<200}");
    let hrefs = (0..8300).map(|number| format!("<a href=/{number}></a>"));
    let site = MockSite::new().page(&start, hrefs.collect::<String>());
    let run = site.crawl(Walker(from(&start).max_pages(4200))).await.unwrap();
    assert_eq!(run.requests.len(), 4200);
    assert!(run.requests[1..].iter().all(|request| request.referer() == Some(&*start)));
}
