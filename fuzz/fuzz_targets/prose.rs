//! Any page has an article or none, and its Markdown reads back as its own text and nothing more.

#![no_main]

#[path = "../../tests/it/markdown/round_trip.rs"]
mod round_trip;

use typed_spider::prelude::*;

/// Stands for each `¶`, since an input is too short to hold an article by itself.
const PROSE: &str = "Green tea is steamed within hours of being picked, which stops it from \
    darkening, and keeps the taste of the leaf as it was in the field on that morning.";

libfuzzer_sys::fuzz_target!(|html: &str| {
    let url = Url::parse("https://shop.example/").unwrap();
    let page = Page::new(url, Some("text/html; charset=utf-8"), html.replace('¶', PROSE));
    round_trip::assert_text_stays_text(&page);
    if let Some(article) = page.article() {
        // An article only leaves things out.
        let whole = page.select(xpath!("/*")).first().unwrap().text();
        let mut letters = whole.chars();
        let text = article.readable_text();
        assert!(text.split_whitespace().flat_map(str::chars).all(|c| letters.any(|own| own == c)));
        assert!(!text.is_empty());
        let _ = (page.markdown(&article), article.html());
    }
});
