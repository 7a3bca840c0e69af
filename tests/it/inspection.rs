//! Looking inside a spider: `--check`, `--routes`, `--stats`, `--report` and `--metrics`.

use std::fs;

use crate::support::*;

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[test]
fn check_shows_the_rule_the_fields_and_the_requests() {
    let site = Site::new(|asked| match &*asked.path {
        "/old" => redirect("/item/1"),
        _ => html("<h1>Tea\u{1b}[2J</h1><a href=2>a</a><a href=/about>b</a><a href=/a.pdf>c</a>"),
    });
    let words = format!("--check {} --delay 0 -o a.jsonl --job job", site.url("/old"));
    let folder = tempfile::tempdir().unwrap();
    let shown = run(&mut example("site", folder.path(), &words)).expect(0, "").out;
    let parts = [
        ".follow() => item(Entry)",
        r#"title  "Tea\u{1b}[2J""#,
        "/item/2 => item(Entry)",
        "/about => follow",
        "1 file extension",
    ];
    assert_has(&shown, &parts);
    assert!(!shown.contains('\u{1b}'));
    assert_eq!((site.hits("/item/2"), folder.path().read_dir().unwrap().count()), (0, 0));
}

#[test]
fn check_reads_a_saved_page_and_says_where_matches_ran_out() {
    let folder = tempfile::tempdir().unwrap();
    let page = "<div id=content><h1>Tea</h1></div><b class='ll rating_num'>n/a</b>";
    fs::write(folder.path().join("a.html"), page).unwrap();
    let check = |file| {
        let words = format!("--check https://films.example/subject/1/ --file {file}");
        run(&mut example("films", folder.path(), &words))
    };
    let shown = check("a.html").expect(1, "would fail").out;
    let ran_out = r#"error: `//*[@id="content"]/h1` has 1, and then `/span` has none"#;
    assert_has(
        &shown,
        &[ran_out, r#"error: "n/a" is not a number"#, "no value: nothing matches `//span`"],
    );
    check("b.html").expect(2, "cannot read b.html");
}

#[test]
fn routes_says_which_rule_takes_a_url_or_why_none_does() {
    let routes =
        |name, words: &str| run(&mut example(name, &std::env::temp_dir(), words)).expect(0, "").out;
    assert_has(&routes("site", "--routes"), &[".follow() => item(Entry)\n 2  allow().deny("]);
    for (name, url, verdict) in [
        ("site", "http://a.example/item/1", "Taken by rule 1"),
        ("site", "http://b.example/item/1", "b.example is out of scope"),
        ("site", "http://a.example/a.zip", "its extension is skipped"),
        ("films", "http://a.example/about", "no `allow` pattern"),
    ] {
        assert_has(&routes(name, &format!("http://a.example --routes {url}")), &[verdict]);
    }
    let project = "http://a.example --routes http://a.example/logout";
    assert_has(&routes("site", project), &["denied by rule 2"]);
}

const HOSTILE: &str = "</pre><script>document.title = 'ran'</script><img src=x>";

fn crawl_with_records(folder: &std::path::Path) {
    let site = Site::new(|asked| match &*asked.path {
        "/" => links(["/item/1", "/item/2", "/gone"]),
        "/item/1" => titled(HOSTILE.replace('<', "&lt;")),
        "/item/2" => html("<h2>renamed</h2>"),
        _ => status(404),
    });
    let words = format!("{} --delay 0 --stats s.json --report r.html", site.url("/"));
    run(&mut example("site", folder, &words)).expect(0, "");
}

#[test]
fn stats_and_a_report_replace_only_their_own_kind() {
    let folder = tempfile::tempdir().unwrap();
    (0..2).for_each(|_| crawl_with_records(folder.path()));
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let stats: serde_json::Value = serde_json::from_str(&read("s.json")).unwrap();
    assert_eq!((&stats["items"], &stats["failures"]["http_404"]["count"]), (&1.into(), &1.into()));
    let summary: typed_spider::Summary = serde_json::from_value(stats.clone()).unwrap();
    assert_eq!(summary.failures[&typed_spider::Cause::Http(404)].examples[0].cause(), "HTTP 404");
    assert_eq!(serde_json::to_value(summary).unwrap(), stats);
    assert_has(
        &read("r.html"),
        &["Failed: extraction (1)", "Entry.title<td>1 of 1", "&lt;script&gt;"],
    );
    run(&mut example("site", folder.path(), "http://127.0.0.1:9 --stats r.html"))
        .expect(2, "something else");
    run(&mut example("site", folder.path(), "http://127.0.0.1:9 --report no/r.html"))
        .expect(2, "folder");
}

#[test]
#[ignore = "needs Chromium"]
#[cfg(unix)]
fn in_a_browser_the_report_has_its_charts_and_scraped_text_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    crawl_with_records(folder.path());
    let mut chromium = std::process::Command::new("chromium");
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --user-data-dir=profile --dump-dom r.html";
    chromium.current_dir(&folder).arg("--host-resolver-rules=MAP * ~NOTFOUND");
    chromium.args(is_root().then_some("--no-sandbox")).args(flags.split_whitespace());
    let drawn = page(&run(&mut chromium).expect(0, "").out);
    let texts = |css| drawn.select(typed_spider::Selector::css(css).unwrap()).get_all();
    assert_eq!(texts("title"), ["site: crawl report"]);
    assert_eq!((texts("svg polyline").len(), texts("script, img, link").len()), (2, 0));
    assert!(texts("pre").iter().any(|quote| quote.contains(HOSTILE)));
}

#[test]
#[cfg(feature = "metrics")]
fn metrics_follow_the_crawl() {
    use std::io::Write;

    let site =
        Site::new(
            |asked| if asked.path == "/item/1" { html("<h1>a</h1><a href=2>") } else { raw("") },
        );
    let (folder, port) = (std::env::temp_dir(), free_port());
    let words = format!("{} --delay 0 --metrics {port}", site.url("/item/1"));
    let _crawl = Server::start(&mut example("site", &folder, &words), port);
    let scrape = || {
        let mut stream = std::net::TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        let answer = std::io::read_to_string(stream).unwrap();
        assert!(answer.starts_with("HTTP/1.0 200 "), "{answer}");
        answer
    };
    wait_until(|| scrape().contains("typed_spider_items_total 1.0"));
    assert_has(&scrape(), &["typed_spider_responses_total{status=\"200\"} 1\n", "# EOF"]);
    assert_has(&scrape(), &["typed_spider_verdict{spider=\"site\",verdict=\"incomplete\"} 1\n"]);
    run(&mut example("site", &folder, &words)).expect(2, "cannot serve metrics at 127.0.0.1");
}

#[tokio::test]
#[cfg(feature = "scraper")]
async fn a_callback_can_take_the_html_of_scraper() {
    use typed_spider::prelude::*;

    use crate::rules::{Note, note, texts};

    struct Ported;

    impl Spider for Ported {
        type Item = Note;

        fn settings(&self) -> Settings {
            from("https://a.example/")
        }
    }

    rules! {
        for Ported;
        start => parse,
    }

    impl Ported {
        async fn parse(&self, html: scraper::Html) -> Note {
            tokio::task::yield_now().await;
            note(html.root_element().text().collect::<String>())
        }
    }

    let site = typed_spider::MockSite::new().page("https://a.example/", "<p>tea");
    assert_eq!(texts(&site.crawl(Ported).await.unwrap().items), ["tea"]);
}

#[test]
fn check_takes_a_carried_value() {
    let check = |more: &str| {
        let words = format!("--check https://shop.example/tea/1 {more}");
        run(&mut example("list_and_detail", &std::env::temp_dir(), &words))
    };
    assert_has(&check("").expect(0, "").out, &["--carry TYPE=JSON"]);
    check("--carry Tease={}").expect(2, r#"one of ["Teaser"]"#);
    let shown = check(r#"--carry Teaser={"url":"https://a.example","price":7}"#).expect(0, "").out;
    assert_has(&shown, &[r#"{"name":"Blend 1","price":7.0}"#]);
}
