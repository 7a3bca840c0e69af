//! Any bytes give the tree that plain html5ever builds.

#![no_main]

#[path = "../../spider-select/tests/select/oracle.rs"]
mod oracle;

use typed_spider_select::Document;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Without a charset, the scanner also looks for a `meta`.
    let _ = Document::new(Some("text/html"), bytes.to_vec());
    let document = Document::new(Some("text/html; charset=utf-8"), bytes.to_vec());
    if !document.is_flattened() {
        oracle::assert_same_tree(&document);
    }
});
