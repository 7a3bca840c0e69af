//! Reads a page's Markdown back with a real parser. The fuzz target uses this too.

use pulldown_cmark::{Event, Options, Parser, Tag};
use typed_spider::prelude::*;

pub fn parse(markdown: &str) -> Parser<'_> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
}

/// Checks that the Markdown of the page's body has its text and no other, no HTML, and only
/// links that the page has and that are safe to open.
pub fn assert_text_stays_text(page: &Page) {
    let Some(body) = page.select(css!("body")).first() else { return };
    let body = body.without(css!("svg, svg *"));
    let markdown = page.markdown(&body);
    let context = format!("\n{}\n\n{markdown}", page.text());
    let targets = body.select(xpath!(".//@href | .//@src | .//@data-src")).raw().get_all();
    let comparable = |mut url: Url| {
        let _ = (url.set_username(""), url.set_password(None));
        let escapes = [(" ", "%20"), ("\\", "%5C"), ("|", "%7C"), ("`", "%60")];
        escapes.iter().fold(String::from(url), |url, (from, to)| url.replace(from, to))
    };
    let targets: Vec<_> =
        targets.iter().flat_map(|href| page.resolve(href)).map(comparable).collect();
    let mut text = String::new();
    let mut is_in_image = false;
    for event in parse(&markdown) {
        match event {
            Event::Text(piece) | Event::Code(piece) if !is_in_image => text.push_str(&piece),
            Event::Html(_) | Event::InlineHtml(_) => panic!("HTML was passed on:{context}"),
            Event::End(pulldown_cmark::TagEnd::Image) => is_in_image = false,
            Event::Start(
                ref tag @ (Tag::Link { ref dest_url, .. } | Tag::Image { ref dest_url, .. }),
            ) => {
                is_in_image = matches!(tag, Tag::Image { .. });
                let scheme = dest_url.split(':').next().unwrap();
                assert!(["http", "https", "mailto", "tel", "ftp"].contains(&scheme), "{context}");
                assert!(targets.iter().any(|url| *url == **dest_url), "{dest_url}{context}");
            }
            _ => {}
        }
    }
    // A caption goes above its table wherever it is written, as in a browser.
    let may_reorder = !body.select(css!("* ~ caption")).is_empty();
    let letters = |text: &str| {
        let mut letters: Vec<_> = text.split_whitespace().flat_map(str::chars).collect();
        if may_reorder {
            letters.sort_unstable();
        }
        String::from_iter(letters)
    };
    assert_eq!(letters(&text), letters(&body.readable_text()), "{context}");
}
