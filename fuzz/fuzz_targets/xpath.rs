//! Any text is a selector that runs, or an error that prints.

#![no_main]

use std::sync::LazyLock;

use typed_spider_select::{Document, Selector};

static PAGE: LazyLock<Document> = LazyLock::new(|| {
    Document::new(None, "<p id=a class='b c' lang=en>1<!--2--><a href=é>三</a><table><tr><td><svg>")
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    for parsed in [Selector::xpath_with(text, &[("a", "1".into())]), Selector::css(text)] {
        match parsed {
            Ok(selector) => drop(PAGE.select(selector).get_all()),
            Err(error) => assert!(!error.to_string().is_empty()),
        }
    }
});
