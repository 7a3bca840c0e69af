//! Cases from outside this repository. `CORPUS` names their folder.

use std::path::PathBuf;

use serde_json::Value;
use typed_spider::prelude::*;

fn path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("CORPUS").expect("CORPUS is not set")).join(name)
}

fn cases(name: &str) -> Vec<Value> {
    let cases: Vec<_> = std::fs::read_to_string(path(name))
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(cases.len() >= 5);
    cases
}

#[test]
#[ignore = "needs CORPUS"]
fn same_urls() {
    for case in cases("cases/same-url.jsonl") {
        let key = |name: &str| Request::get(case[name].as_str().unwrap()).fingerprint();
        assert_eq!(key("a") == key("b"), case["same"], "{}", case["id"]);
    }
}

#[test]
#[ignore = "needs CORPUS"]
fn scrapys_links() {
    for case in cases("scrapy-links/expected.jsonl") {
        let text = |name: &str| case[name].as_str().unwrap();
        let body = std::fs::read(path("scrapy-links").join(text("file"))).unwrap();
        let page = Page::new(
            text("page_url").parse().unwrap(),
            Some(&format!("text/html; charset={}", text("encoding"))),
            body,
        );
        let mut expected: Vec<_> = case["links"]
            .as_array()
            .unwrap()
            .iter()
            .map(|link| link["url"].as_str().unwrap().split('#').next().unwrap())
            .collect();
        expected.dedup();
        assert_eq!(
            page.links().iter().map(Url::as_str).collect::<Vec<_>>(),
            expected,
            "{}",
            text("file")
        );
    }
}
