//! What becomes of a link before it is routed: tracking parameters, and `Spider::link`.

use proptest::prelude::*;
use serde::Serialize;
use typed_spider::prelude::*;
use typed_spider::{MockCrawl, MockSite, Skip};

use crate::support::*;

const HOME: &str = "https://shop.example/";

/// The path and query that a link is fetched with.
async fn fetched(settings: Settings, href: &str) -> String {
    let site = MockSite::new().page(HOME, format!("<a href=\"{}\">", href.replace('&', "&amp;")));
    site.crawl(Walker(settings)).await.unwrap().urls()[1][HOME.len() - 1..].into()
}

#[tokio::test]
async fn tracking_parameters_go_and_the_rest_stays_as_written() {
    for (href, expected) in [
        ("/a?utm_source=x&gclid=1&fbclid", "/a"),
        ("/a?z=%7e+1&UTM_Medium=x&&b&a=%2f=", "/a?z=%7e+1&&b&a=%2f="),
        ("/a?utm%5Fterm=x&", "/a"),
        ("/a?id=1&amp;utm_source=x", "/a?id=1"),
        ("/a;jsessionid=AB.1?id=1&PHPSESSID=2", "/a?id=1"),
        ("/a;JSESSIONID=1;v=2/%7e;x", "/a;v=2/%7e;x"),
    ] {
        assert_eq!(fetched(from(HOME), href).await, expected);
    }
    for href in [
        "/a?ref=1&id=2&source=3&sid=4&from=5&campaign=6&session=7&utm=8&xgclid=9",
        "/a?q=utm_source%3Dx&next=/b?utm_source=x",
        "/a?utm_source=x;id=5",
        "/a?utm_source=x?id=5",
        "/utm_source=x/a;gclid",
        "/a?",
    ] {
        assert_eq!(fetched(from(HOME), href).await, href);
    }
}

#[tokio::test]
async fn settings_add_names_and_spare_them() {
    let href = "/a;v=1?sort=1&aff_id=2&aff_no=3&utm_zone=4&utm_source=5";
    let settings = from(HOME).drop_query(["sort", "aff_*", "v"]).keep_query(["utm_zone", "aff_no"]);
    assert_eq!(fetched(settings.clone(), href).await, "/a?aff_no=3&utm_zone=4");
    assert_eq!(fetched(settings.keep_query(["*"]), href).await, href);
    let error = walk_error(from(HOME).drop_query(["a,b"])).await.to_string();
    assert!(error.contains("one name at a time"), "{error}");
}

proptest! {
    #![proptest_config(seeded(24))]
    #[test]
    fn a_link_with_tracking_is_fetched_as_it_would_be_without(
        pairs in prop::collection::vec("[a-c%+/:é' ]{1,4}(=[a-c%+=?;é]{0,4})?", 1..5),
        place in 0..5usize,
    ) {
        let mut tracked = pairs.clone();
        tracked.insert(place.min(pairs.len()), "utm_id=1".into());
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let [plain, tracked] = [pairs, tracked].map(|pairs| {
            runtime.block_on(fetched(from(HOME), &format!("/a?{}&end", pairs.join("&"))))
        });
        prop_assert_eq!(plain, tracked);
    }
}

/// Its `link` comes before that of a spider which has none of its own.
struct Rewriter(Walker);

impl Spider for Rewriter {
    type Item = Entry;

    fn settings(&self) -> Settings {
        self.0.settings()
    }

    fn link(&self, url: Url) -> Option<Url> {
        let url = self.0.link(url)?;
        match url.query_pairs().find(|(name, _)| name == "to") {
            Some((_, target)) => target.parse().ok(),
            None => (url.path() != "/item/0").then_some(url),
        }
    }
}

rules! {
    for Rewriter;
    start => ask,
    allow(r"/item/\d$") => item(Entry),
    allow(r"/nav/\d$").within(css("nav")) => item(Entry),
}

impl Rewriter {
    async fn ask(&self, page: &Page) -> Vec<Request> {
        let mut requests = page.follow_all(css!("button::attr(data-href)"));
        requests.extend(page.select(css!("code")).get_all().into_iter().map(Request::get));
        requests
    }
}

async fn rewritten(settings: Settings, body: &'static str) -> MockCrawl<Entry> {
    MockSite::new().page(HOME, body).crawl(Rewriter(Walker(settings))).await.unwrap()
}

fn paths(run: &MockCrawl<Entry>) -> Vec<&str> {
    run.urls().into_iter().skip(1).map(|url| &url[HOME.len() - 1..]).collect()
}

#[tokio::test]
async fn the_spider_rewrites_links_before_the_scope_and_the_rules() {
    let html = "<a href=/item/1?gclid=1></a><a href=/item/1?gclid=2></a><a href=/item/0></a>\
        <a href=https://ads.example/?to=https://shop.example/item/2%23top></a>\
        <a href=/?to=https://far.example/item/3></a><a href=/?to=mailto:ann@shop.example></a>\
        <nav><a href=/nav/1?utm_id=1></a></nav><a href=/nav/2?utm_id=1></a>\
        <button data-href=/item/4?utm_id=1></button><button data-href=/item/0></button>\
        <code>https://shop.example/own?utm_id=1</code>";
    let run = rewritten(from(HOME), html).await;
    assert_eq!(paths(&run), ["/item/4", "/own?utm_id=1", "/item/1", "/item/2", "/nav/1"]);
    let skipped = [Skip::Denied, Skip::OutOfScope].map(|skip| run.summary.skipped[&skip]);
    assert_eq!(skipped, [2, 1]);
    assert!(run.summary.to_string().contains("`Spider::link` gave no web address"));
}

#[tokio::test]
async fn the_pages_of_a_sitemap_are_rewritten_but_not_its_sitemaps() {
    let pages = "<urlset><url><loc>/item/1?utm_id=1</loc></url><url><loc>/item/0</loc></url>\
        <url><loc>https://ads.example/?to=https://shop.example/item/2</loc></url></urlset>";
    let site = MockSite::new()
        .page(HOME, "<sitemapindex><sitemap><loc>/map?page=2</loc></sitemap></sitemapindex>")
        .page("https://shop.example/map?page=2", pages);
    let settings = Settings::new("shop").sitemaps([HOME]).drop_query(["page"]);
    let run = site.crawl(Rewriter(Walker(settings))).await.unwrap();
    assert_eq!(paths(&run), ["/map?page=2", "/item/1", "/item/2"]);
}

#[tokio::test]
async fn a_request_by_hand_that_leaves_the_scope_gets_a_warning() {
    let html = "<code>https://api.example/1</code><code>https://api.example/2</code>\
        <a href=https://far.example/>";
    let summary = rewritten(from(HOME), html).await.summary;
    assert_eq!((summary.warnings.count, summary.skipped[&Skip::OutOfScope]), (1, 3));
    let warning = summary.warnings.examples[0].to_string();
    assert!(warning.contains("api.example/1") && warning.contains("`.offsite()`"), "{warning}");
}

#[test]
fn the_flags_reach_routes() {
    let words = "http://a.example/ --drop-query sort --keep-query gclid \
        --routes http://a.example/item/1?sort=1&gclid=2&utm_id=3";
    let shown = run(&mut example("site", &std::env::temp_dir(), words)).expect(0, "").out;
    assert!(shown.starts_with("A link to it becomes http://a.example/item/1?gclid=2\n"), "{shown}");
}

#[derive(Item, Serialize)]
struct Keyed {
    #[item(key)]
    #[page(url)]
    url: Url,
    #[css("h1")]
    title: String,
}

struct Watcher(Settings);

impl Spider for Watcher {
    type Item = Keyed;

    fn settings(&self) -> Settings {
        self.0.clone()
    }
}

rules! {
    for Watcher;
    allow("/item/") => item(Keyed),
}

#[tokio::test]
async fn a_baseline_from_before_links_were_cleaned_gives_no_false_changes() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => links((1..=20).map(|number| format!("/item/{number}?utm_source=list"))),
        "/item/1" => status(500),
        "/item/2" => titled("Renamed"),
        _ => titled("Tea"),
    });
    let folder = tempfile::tempdir().unwrap();
    let settings = from(site.url("/")).job(folder.path()).again(true).retries(0);
    try_collect(Watcher(settings.clone().keep_query(["*"]))).await.1.unwrap();
    let old =
        "UPDATE job SET run = json_remove(run, '$.drops_tracking', '$.baseline.drops_tracking')";
    rusqlite::Connection::open(folder.path().join("job.db")).unwrap().execute(old, []).unwrap();
    let changes = try_collect(Watcher(settings)).await.1.unwrap().changes.unwrap();
    assert_eq!((changes.new, changes.changed, changes.gone), (0, 1, 0));
}
