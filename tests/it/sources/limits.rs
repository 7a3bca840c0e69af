//! Input that would overflow a stack, or take quadratic time and so outlast any test run.

use proptest::prelude::*;
use typed_spider::__private::PageData;

use super::*;
use crate::support::{page, seeded};

#[derive(Item, Serialize)]
struct Anything {
    #[js("a", "/a/a")]
    #[js("a:")]
    #[js("a()", "/*")]
    #[schema("Thing", "/a/a/a/name")]
    #[schema("Thing")]
    #[json("/a/0")]
    value: Option<Value>,
}

#[derive(Item, Serialize)]
#[item(each = schema("Thing"))]
struct Thing {
    #[json("/a/a/name")]
    name: Option<String>,
}

/// What it gives can be written as JSON, and an error can be shown.
fn read_all_ways(text: &str) {
    let scripts = format!("<script>{text}</script>{}", json_ld(text));
    for page in [page(&scripts), page(text), body(text)] {
        let shown =
            Anything::extract(&page).map_or_else(|e| e.to_string(), |item| json!(item).to_string());
        assert!(!shown.contains("udead"), "{shown}");
        Thing::extract_all(&page);
        for (_, json) in PageData::of(&page).variables {
            serde_json::from_str::<serde::de::IgnoredAny>(&json).unwrap();
        }
    }
}

#[test]
fn deep_nesting_and_endless_repeats_are_read_in_one_pass() {
    for piece in [
        "[",
        "{a:",
        "a=[",
        "a={f(){",
        "a(",
        "a=(",
        "a=`${",
        "a=a=",
        "a.",
        "/*",
        "a='",
        "<!--",
        "{a:1,",
        r#"{"@type":"Thing","a":"#,
        "a=JSON.parse(",
        "<b itemscope itemtype=Thing itemprop=a>",
    ] {
        read_all_ways(&piece.repeat(20_000 / piece.len()));
    }
    let deep = format!("a = {{deep: {}{}, n: 1}}", "[".repeat(100_000), "]".repeat(100_000));
    let page = page(&format!("<script>{deep}</script>"));
    assert_eq!(page.js::<u8>("a", "/n").unwrap(), 1);
    assert!(page.js::<Value>("a", "/deep").is_err());
}

#[test]
fn references_may_go_round() {
    let ring = r##"[{"@type": "Thing", "@id": "#x", "name": "x", "a": {"@id": "#y"}},
        {"@id": "#y", "name": "y", "a": {"@id": "#x"}}]"##;
    assert_eq!(item::<Anything>(&page(&json_ld(ring)))["value"], "y");
    assert_eq!(
        page(&json_ld(ring)).schema::<Value>("Thing").unwrap()[0]["a"]["a"],
        json!({"@id": "#x"})
    );

    let many = [r##"{"@id": "#x"}"##; 1000].join(",");
    let fan = format!(r##"{{"@type": "Thing", "@id": "#x", "a": [{many}]}}"##);
    assert_fails::<Thing>(&page(&json_ld(&fan)), "goes round references");
    read_all_ways(
        "<p id=p itemscope itemtype=Thing itemprop=a itemref=q></p><p id=q itemscope itemprop=a itemref=p>",
    );
}

#[test]
fn many_nodes_may_share_one_that_is_large() {
    let names = "{},".repeat(10_000);
    let others = r##"{"@type": "Thing", "@id": "#x", "b": 1},"##.repeat(2000);
    let all = format!(r##"[{{"@type": "Thing", "@id": "#x", "name": [{names}]}}, {others}]"##);
    assert_eq!(Thing::extract_all(&page(&json_ld(&all))).len(), 1);
}

const PIECES: &[&str] = &[
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    ",",
    ":",
    ";",
    "=",
    "a",
    "a",
    "a = ",
    "'",
    "\"",
    "`",
    "${",
    "\\",
    "\\u",
    "d83d",
    "/",
    "*",
    "\n",
    " ",
    "é",
    "\u{a0}",
    "0",
    "1",
    ".",
    "-",
    "e",
    "x",
    "!",
    "...",
    "<!--",
    "&quot;",
    "JSON.parse('",
    "window.",
    "function",
    "\"@type\":\"Thing\",",
    "\"@id\":\"#a\"",
    "\"a\":",
    "<p itemscope itemtype=Thing>",
    "<b itemprop=a itemscope itemref=i>",
    "<i id=i itemprop=name>",
];

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn any_text_gives_a_value_or_an_error(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..24)) {
        read_all_ways(&pieces.concat());
        read_all_ways(&format!("a = {{{}", pieces.concat()));
    }
}
