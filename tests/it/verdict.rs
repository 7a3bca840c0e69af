//! The verdict on a run that has no earlier one, and all the places in which it is told.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use typed_spider::prelude::*;
use typed_spider::{MockSite, Summary, Verdict};

use crate::support::*;

/// The first `good` of `all` products are served, and the rest are forbidden.
fn shop(good: u32, all: u32) -> Site {
    shop_that_answers(403, good, all)
}

fn shop_that_answers(refusal: u16, good: u32, all: u32) -> Site {
    Site::new(move |asked| match asked.path.strip_prefix("/item/").map(str::parse::<u32>) {
        Some(Ok(number)) if number < good => titled(number),
        Some(_) => status(refusal),
        None => links((0..all).map(|number| format!("/item/{number}"))),
    })
}

fn crawl(site: &Site, folder: &Path, words: &str) -> Ran {
    run(&mut example("site", folder, &format!("{} --delay 0 {words}", site.url("/"))))
}

#[test]
fn a_broken_run_exits_with_3_says_why_first_and_replaces_no_feed() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    let words = "-O a.jsonl --stats s.json --report r.html";
    crawl(&shop(20, 20), folder.path(), words).expect(0, "verdict       sound");
    let good = read("a.jsonl");

    let site = shop(1, 20);
    let ran = crawl(&site, folder.path(), words).expect(3, "a.jsonl.new");
    let summary =
        &ran.err[ran.err.find("site looks broken:\n  - 19 of 20 pages of `allow(").unwrap()..];
    let (reasons, _) = summary.split_once("Finished in").unwrap();
    assert!(
        reasons.contains("HTTP 403")
            && reasons.contains(&format!("--check '{}", site.url("/item/")))
    );
    assert_eq!((read("a.jsonl"), read("a.jsonl.new").lines().count()), (good, 1));

    let stats: Summary = serde_json::from_str(&read("s.json")).unwrap();
    assert_eq!((&*stats.name, stats.verdict, stats.reasons.len()), ("site", Verdict::Broken, 1));
    let report = page(&read("r.html"));
    assert_eq!(report.select(css!("h1, h2")).get_all()[..3], ["site", "Broken", "Failures"]);
    assert!(
        report
            .select(css!("time"))
            .get()
            .unwrap()
            .starts_with(&stats.started.unwrap().to_string()[..10])
    );
    assert!(report.select(css!(".bar .good[style='width:100.0%']")).get_all().len() <= 1);

    crawl(&site, folder.path(), &format!("{words} --accept")).expect(0, "but for --accept");
    assert_eq!(read("a.jsonl").lines().count(), 1);
}

#[test]
fn dead_links_are_no_break_once_enough_pages_were_read() {
    for (refusal, good, status) in [(404, 16, 0), (410, 16, 0), (404, 15, 3), (403, 16, 3)] {
        crawl(&shop_that_answers(refusal, good, 50), &std::env::temp_dir(), "").expect(status, "");
    }
}

#[test]
fn limits_of_the_user_take_the_place_of_the_rules() {
    let folder = std::env::temp_dir();
    for (good, all, words, status, part) in [
        (0, 0, "", 3, "There are no items"),
        (0, 0, "--min-items 0", 0, "sound"),
        (1, 3, "", 0, "sound"),
        (9, 9, "--min-items 9", 0, "sound"),
        (9, 9, "--min-items 10", 3, "is 9, and --min-items asks for 10"),
        (18, 19, "--max-failed 5%", 0, "sound"),
        (17, 19, "--max-failed 5%", 3, "2 of 20 pages failed, and --max-failed allows 5%"),
        (1, 19, "--max-failed 90%", 0, "sound"),
        (9, 9, "--max-pages 1 --min-items 5", 0, "verdict       incomplete"),
        (0, 19, "--max-pages 9", 3, "8 of 8 pages"),
    ] {
        crawl(&shop(good, all), &folder, words).expect(status, part);
    }
}

#[test]
fn bad_limits_are_refused_before_any_request() {
    let site = shop(1, 1);
    for (words, part) in [
        ("--min-filled titel=90%", "did you mean `title`?"),
        ("--min-filled Other.title=90%", "no item has a field"),
        ("--min-filled title", "FIELD=PERCENT"),
        ("--min-filled title=101%", "from 0% to 100%"),
        ("--max-failed 5", "such as 5%"),
        ("--max-failed NaN%", "such as 5%"),
        ("--min-items -1", "--min-items"),
    ] {
        crawl(&site, &std::env::temp_dir(), words).expect(2, part);
    }
    assert_eq!(site.hits("/robots.txt") + site.hits("/"), 0);
}

#[test]
fn quiet_prints_only_what_is_wrong() {
    let folder = tempfile::tempdir().unwrap();
    let quiet = |site, words| crawl(&site, folder.path(), &format!("--quiet -O a.jsonl {words}"));
    assert_eq!(quiet(shop(8, 9), "").expect(0, "").err, "");
    let broken = quiet(shop(1, 9), "").expect(3, "site looks broken").expect(3, "a.jsonl.new").err;
    assert!(!broken.contains("requests") && !broken.contains("Forbidden"), "{broken}");
    assert_eq!(
        quiet(shop(9, 9), "--max-pages 3").expect(0, "is incomplete").err.lines().count(),
        1
    );
    let failed =
        quiet(Site::new(|_| status(404)), "--stats s.json").expect(1, "error: no start page").err;
    assert_eq!(failed.matches("no start page").count(), 1);
    assert!(
        fs::read_to_string(folder.path().join("s.json"))
            .unwrap()
            .contains(r#""verdict": "failed""#)
    );
}

#[derive(Debug, Item, Serialize)]
#[serde(rename_all = "camelCase")]
struct Tea {
    #[css(".stock", default = 0)]
    in_stock: u32,
    #[css(".sale", exists)]
    #[serde(rename = "offer")]
    is_on_sale: bool,
    #[css("li")]
    sizes: Vec<Size>,
}

#[derive(Debug, Item, Serialize)]
#[item(nested)]
struct Size {
    #[css("b")]
    grams: Option<u32>,
}

#[derive(Debug, Item, Serialize)]
struct Teashop {
    town: Option<String>,
}

#[derive(Debug, Item, Serialize)]
enum Found {
    Product(Tea),
    Teashop(Teashop),
}

struct Teas {
    settings: Settings,
    heard: Arc<Mutex<Vec<Summary>>>,
}

impl Spider for Teas {
    type Item = Found;

    fn settings(&self) -> Settings {
        self.settings.clone()
    }

    async fn gave_up(&self, _: &Failure) -> Output<Self> {
        typed_spider::count("dead links", 1);
        Output::new()
    }

    async fn closed(&self, summary: &Summary) {
        tokio::task::yield_now().await;
        self.heard.lock().unwrap().push(summary.clone());
    }
}

rules! {
    for Teas;
    allow("/tea/") => item(Tea),
    allow("/shop") => teashop,
}

impl Teas {
    async fn teashop(&self, page: &Page) -> Teashop {
        tokio::task::yield_now().await;
        page.select(css!("i")).iter().for_each(|name| typed_spider::count(&name.text(), 2));
        Teashop { town: None }
    }
}

/// What `closed` has heard.
async fn teas(settings: Settings, shop: &str) -> Vec<Summary> {
    let home = "<a href=/tea/1></a><a href=/tea/2></a><a href=/tea/3></a><a href=/shop></a>";
    let site = MockSite::new()
        .page("https://a.example/", home)
        .page("https://a.example/tea/1", "<p class=stock>0<p class=sale><li><b>50</b><li>big")
        .page("https://a.example/tea/2", "<p>")
        .page("https://a.example/shop", shop.to_owned());
    let heard = Arc::default();
    let _ = site.crawl(Teas { settings, heard: Arc::clone(&heard) }).await;
    heard.lock().unwrap().clone()
}

#[tokio::test]
async fn a_field_counts_by_its_matches_under_the_name_that_the_feeds_give_it() {
    let home = || from("https://a.example/");
    let summary = teas(home().min_filled("inStock", 0.5).min_filled("Product.offer", 0.5), "")
        .await
        .remove(0);
    let matches = summary
        .matches
        .iter()
        .map(|it| format!("{}.{} {}/{}", it.item, it.field, it.matched, it.read));
    let expected = ["Tea.in_stock 1/2", "Tea.is_on_sale 1/2", "Tea.sizes 1/2", "sizes.grams 1/2"];
    assert_eq!((summary.verdict, sorted(matches)), (Verdict::Sound, sorted(expected)));

    for (field, reason, page) in [
        ("inStock", "`Product.inStock` was found in 1 of 2", Some("https://a.example/tea/2")),
        ("offer", "`Product.offer` was found in 1 of 2", Some("https://a.example/tea/2")),
        ("town", "`Teashop.town` was found in 0 of 1", None),
    ] {
        let summary = teas(home().min_filled(field, 0.9), "").await.remove(0);
        assert_eq!((summary.verdict, summary.reasons.len()), (Verdict::Broken, 1));
        assert!(summary.reasons[0].message.starts_with(reason), "{summary}");
        assert!(page.is_none_or(|page| summary.reasons[0].page.as_deref() == Some(page)));
    }
}

#[tokio::test]
async fn closed_hears_of_a_failure_once_and_not_of_bad_usage() {
    let heard = teas(from("https://a.example/gone"), "").await;
    assert_eq!((heard.len(), heard[0].verdict), (1, Verdict::Failed));
    assert!(heard[0].reasons[0].message.contains("no start page"));
    assert!(teas(from("https://a.example/").min_filled("nope", 1.0), "").await.is_empty());
    assert!(teas(from("https://a.example/").max_failed(5.0), "").await.is_empty());
}

#[tokio::test]
async fn counters_reach_the_summary_and_the_report_and_are_bounded() {
    let summary = teas(from("https://a.example/"), "<i>green</i><i>green</i>").await.remove(0);
    assert!(summary.to_string().contains("counters      1 dead links, 4 green"), "{summary}");
    let many: String =
        (0..300).map(|number| format!("<i>{number}{}</i>", "é".repeat(99))).collect();
    let counters = teas(from("https://a.example/"), &many).await.remove(0).counters;
    assert_eq!((counters.len(), counters.values().sum::<u64>()), (201, 601));

    let folder = tempfile::tempdir().unwrap();
    let site = Site::new(|_| html("<i>&lt;script></i>"));
    let settings = from(site.url("/shop")).report(folder.path().join("r.html"));
    try_collect(Teas { settings, heard: Arc::default() }).await.1.unwrap();
    assert!(
        fs::read_to_string(folder.path().join("r.html"))
            .unwrap()
            .contains("<td>&lt;script&gt;<td>2<")
    );
}

#[tokio::test]
async fn a_spider_whose_rules_yield_no_items_is_sound_without_any() {
    struct Checker;

    impl Spider for Checker {
        type Item = Entry;

        fn settings(&self) -> Settings {
            from("https://a.example/")
        }
    }

    rules! {
        for Checker;
        allow("/never") => look,
        allow("/dead") => onward,
    }

    impl Checker {
        async fn look(&self) {}

        async fn onward(&self) -> Result<(Vec<Request>, Option<()>)> {
            Ok((Vec::new(), None))
        }
    }

    let home: String = (0..9).map(|number| format!("<a href=/dead/{number}></a>")).collect();
    let site = || MockSite::new().page("https://a.example/", home.clone());
    assert_eq!(site().crawl(Checker).await.unwrap().summary.verdict, Verdict::Sound);
    let walker = Walker(from("https://a.example/"));
    assert_eq!(site().crawl(walker).await.unwrap().summary.verdict, Verdict::Broken);
}

#[tokio::test]
async fn a_bad_row_on_every_page_loses_no_page() {
    #[derive(Debug, Item, Serialize)]
    #[item(each = css("li"))]
    struct Row {
        #[css("b")]
        price: u32,
    }

    struct Lists;

    impl Spider for Lists {
        type Item = Row;

        fn settings(&self) -> Settings {
            from("https://a.example/")
        }
    }

    rules! { for Lists; allow("/list/") => item(Row) }

    for (rows, verdict) in [
        ("<li><b>1</b><li><b>2</b><li>", Verdict::Sound),
        ("<li><b>1</b><li><li>", Verdict::Broken),
    ] {
        let home: String = (0..9).map(|number| format!("<a href=/list/{number}></a>")).collect();
        let site = MockSite::new().page("https://a.example/", home);
        let site = (0..9)
            .fold(site, |site, number| site.page(format!("https://a.example/list/{number}"), rows));
        assert_eq!(site.crawl(Lists).await.unwrap().summary.verdict, verdict);
    }
}

#[test]
fn a_summary_from_before_verdicts_still_reads() {
    let old = r#"{"ending": "finished", "pages": 3, "items": 2,
        "rules": [{"rule": "allow() => item(Tea)", "pages": 2, "failed": 0}],
        "fields": [{"item": "Tea", "count": 2, "filled": [["name", 2]]}]}"#;
    let summary: Summary = serde_json::from_str(old).unwrap();
    assert_eq!((summary.verdict, summary.rules[0].pages), (Verdict::Incomplete, 2));
    assert!(summary.to_string().contains("of 2 Tea: name 2"));
}
