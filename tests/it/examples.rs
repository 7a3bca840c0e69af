//! Each example prints what it should.

use crate::inspection::assert_has;
use crate::support::*;

fn output(name: &str, words: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    run(&mut example(name, folder.path(), words)).expect(0, "").out
}

#[test]
fn douban() {
    let folder = tempfile::tempdir().unwrap();
    let films =
        run(&mut example("douban", folder.path(), "")).expect(0, "10 pages, 6 items, 0 failed").out;
    assert_eq!(column(&films, "score"), ["7.2", "7.9", "8.0", "8.7", "9.1", "null"]);
    assert!(
        films.contains(r#""writer":"编剧甲0/编剧乙0","url":"https://movie.douban.com/subject/0/""#)
    );

    let site = Site::new(|_| html(""));
    let words = format!("--mirror https://movie.douban.com={} --delay 0", site.origin);
    run(&mut example("douban", folder.path(), &words)).expect(3, "There are no items");
    assert_eq!(site.hits("/top250"), 1);
}

#[test]
fn list_and_detail() {
    let teas = output("list_and_detail", "");
    assert_eq!(
        sorted(teas.lines()),
        sorted((0..30).map(|id| format!(r#"{{"name":"Blend {id}","price":{id}.5}}"#)))
    );
}

#[test]
fn json_api() {
    assert_eq!(
        column(&output("json_api", ""), "city"),
        sorted((0..6).map(|id| format!("Town {id}")))
    );
}

#[test]
fn named() {
    assert_eq!(output("named", ""), "{\"name\":\"Sencha\",\"left\":7}\n");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.json"), r#"{"name": "Assam", "left": 2}"#).unwrap();
    let words = "--check https://shop.example/assam --file a.json --carry parse_stock";
    let shown = run(&mut example("named", folder.path(), words)).expect(0, "").out;
    assert!(shown.contains(r#"{"name":"Assam","left":2}"#), "{shown}");
}

#[test]
fn login() {
    assert_eq!(
        column(&output("login", ""), "title"),
        sorted((0..30).map(|id| format!("Thread {id}")))
    );
    let ran = run(&mut example("login", &std::env::temp_dir(), "--password hunter2"))
        .expect(1, "login failed");
    assert!(ran.err.contains("HTTP 403") && !ran.err.contains("hunter2"));
}

#[test]
fn prices() {
    assert_eq!(
        sorted(output("prices", "").lines()),
        [
            "day 1: Assam is new at 3.20 EUR",
            "day 1: Oolong is new at 12 EUR",
            "day 1: Sencha is new at 4.35 EUR",
            "day 2: Matcha is new at 19.99 EUR",
            "day 2: Oolong is gone at 12 EUR",
            "day 2: Sencha is changed at 3.90 EUR, was 4.35 EUR",
        ]
    );
}

#[test]
fn sitemap() {
    assert_eq!(column(&output("sitemap", ""), "published"), ["2026-03-02", "2026-03-03"]);
}

#[test]
fn table() {
    let expected = [
        r#"{"garden":"North Slope","tonnes":1204.5,"organic":true,"year":2026}"#,
        r#"{"garden":"River Bend","tonnes":null,"organic":false,"year":2026}"#,
    ];
    assert_eq!(output("table", "").lines().collect::<Vec<_>>(), expected);
}

#[test]
fn article() {
    let folder = tempfile::tempdir().unwrap();
    let story = |words| run(&mut example("article", folder.path(), words));
    let facts = r#"{"Garden":"North Slope","Harvest":"4 t"}"#;
    let out = story("").expect(0, "").out;
    assert_has(
        &out,
        &["The year's *first* leaves", r"than usual.\n\nThey are", "month.\",", facts],
    );

    story("-o a.csv -o a.db").expect(0, "");
    let csv = std::fs::read_to_string(folder.path().join("a.csv")).unwrap();
    assert_has(&csv, &["text,facts", &facts.replace('"', "\"\"")]);
    let database = rusqlite::Connection::open(folder.path().join("a.db")).unwrap();
    let garden = database.query_row("SELECT facts ->> 'Garden' FROM story", [], |row| row.get(0));
    assert_eq!(garden, Ok("North Slope".to_owned()));

    let shown = story("--check https://news.example/").expect(0, "").out;
    assert_has(&shown, &[r#"facts  "Garden": "North Slope", "Harvest": "4 t" (2 labels)"#]);
    std::fs::write(folder.path().join("a.html"), "<p class=facts>None yet").unwrap();
    let shown = story("--check https://news.example/ --file a.html").expect(1, "would fail").out;
    assert_has(&shown, &["the page has no article", "`.facts` has no label with a value"]);
}

#[test]
fn images() {
    let folder = tempfile::tempdir().unwrap();
    let prints =
        run(&mut example("images", folder.path(), "--files saved")).expect(0, "20 items").out;
    let first: serde_json::Value = serde_json::from_str(prints.lines().next().unwrap()).unwrap();
    let image =
        std::fs::read_to_string(folder.path().join(first["image"]["path"].as_str().unwrap()))
            .unwrap();
    assert!(
        image.contains("r='0'") && folder.path().join("saved").read_dir().unwrap().count() == 20
    );
}

#[test]
fn embed() {
    assert_eq!(output("embed", ""), "Chapter 1\nChapter 2\nChapter 3\n");
}
