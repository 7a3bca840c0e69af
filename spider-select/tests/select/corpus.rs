//! Real pages and the html5lib tests, which are not in this repository. `CORPUS` names their folder.

use std::fs;
use std::path::PathBuf;

use encoding_rs::Encoding;
use typed_spider_select::Document;

use crate::html;
use crate::oracle::assert_same_tree;

fn files(folder: &str, extension: &str) -> Vec<Vec<u8>> {
    let folder = PathBuf::from(std::env::var_os("CORPUS").expect("CORPUS is not set")).join(folder);
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
    paths.map(|path| fs::read(path).unwrap()).collect()
}

/// Each case's `#data`, and all that follows `next`.
fn cases(folder: &str, next: &str) -> Vec<(Vec<u8>, String)> {
    let case = regex::bytes::Regex::new(&format!(r"(?ms-u)\A(.*?)\n?^{next}\n(.*)")).unwrap();
    let start = regex::bytes::Regex::new(r"(?m)^#data\n").unwrap();
    let mut cases = Vec::new();
    for file in files(folder, "dat") {
        for parts in start.split(&file).skip(1).map(|text| case.captures(text).unwrap()) {
            cases.push((parts[1].to_vec(), String::from_utf8_lossy(&parts[2]).into_owned()));
        }
    }
    cases
}

#[test]
#[ignore = "needs CORPUS"]
fn html5lib_trees() {
    let mut cases = cases("html5lib/tree-construction", "#errors");
    cases.retain(|(_, rest)| !rest.contains("#document-fragment\n"));
    println!("{} whole documents", cases.len());
    assert!(cases.len() > 1000);
    for (data, _) in cases {
        assert_same_tree(&html(std::str::from_utf8(&data).unwrap()));
    }
}

#[test]
#[ignore = "needs CORPUS"]
fn html5lib_encodings() {
    let cases = cases("html5lib/encoding", "#encoding");
    println!("{} declarations", cases.len());
    assert!(cases.len() > 50);
    let wrong = cases.into_iter().filter_map(|(data, rest)| {
        let expected = Encoding::for_label(rest.lines().next().unwrap().as_bytes()).unwrap();
        let found = Document::new(Some("text/html"), data.clone()).encoding();
        (found != expected).then(|| {
            format!("{:.200}: {found:?}, not {expected:?}", data.escape_ascii().to_string())
        })
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
#[ignore = "needs CORPUS"]
fn real_pages() {
    let pages = ["web", "many-sites", "douban", "douban/listings"]
        .map(|folder| files(folder, "html"))
        .concat();
    println!("{} pages", pages.len());
    assert!(pages.len() > 50);
    for page in pages {
        assert_same_tree(&Document::new(Some("text/html"), page));
    }
}
