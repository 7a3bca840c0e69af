//! XML documents.

use typed_spider_select::{Document, Selector};

use crate::{css, xpath};

fn xml(markup: &'static str) -> Document {
    Document::new(Some("application/xml"), markup)
}

const FEED: &str = r#"<?xml version="1.0"?><?style href="a.xsl"?>
<rss xmlns="urn:rss" xmlns:atom="urn:atom" xml:lang="en-GB"><channel>
<atom:link href="/feed?a=1&amp;b=2"/><link>/home?a=1&amp;b=2</link>
<item><pubDate>today</pubDate><title><![CDATA[<b>Tea</b>]]> &#38; cake</title></item>
</channel></rss>"#;

#[test]
fn names_match_as_written() {
    let feed = xml(FEED);
    assert_eq!(xpath(&feed, "//link"), ["/home?a=1&b=2"]);
    assert_eq!(xpath(&feed, "//atom:link/@href"), ["/feed?a=1&b=2"]);
    assert_eq!(xpath(&feed, "name(//atom:*)"), ["atom:link"]);
    assert_eq!(css(&feed, "atom|link::attr(href), pubDate::text"), ["/feed?a=1&b=2", "today"]);
    assert_eq!(xpath(&feed, "count(//pubdate)"), ["0"]);
    assert_eq!(xpath(&feed, "channel/item/title/text()"), ["<b>Tea</b> & cake"]);
}

#[test]
fn namespaces_are_nodes_and_not_attributes() {
    let feed = xml(FEED);
    assert_eq!(xpath(&feed, "/rss/@*"), ["en-GB"]);
    assert_eq!(xpath(&feed, "count(//item/namespace::*)"), ["3"]);
    assert_eq!(xpath(&feed, "//item/namespace::atom"), ["urn:atom"]);
    assert_eq!(xpath(&feed, "namespace-uri(//link)"), ["urn:rss"]);
    assert_eq!(xpath(&feed, "count(//*[local-name() = 'link'][lang('EN')])"), ["2"]);
    assert_eq!(xpath(&feed, "/processing-instruction('style')"), ["href=\"a.xsl\""]);
}

#[test]
fn a_malformed_feed_keeps_what_was_meant() {
    let feed = xml("<r><a>x & y&nbsp;&own;</a><a>1 < 2 <3</a></b><a k=v><br>open</a><a>cut</a><a");
    assert_eq!(xpath(&feed, "/r/a"), ["x & y\u{a0}&own;", "1 < 2 <3", "open", "cut"]);
    assert_eq!(xpath(&feed, "//@k"), ["v"]);
}

#[test]
fn entities_of_a_dtd_are_not_expanded() {
    let feed =
        xml(r#"<!DOCTYPE r [<!ENTITY a "aaaa"><!ENTITY f SYSTEM "file:///x">]><r>&a;&f;</r>"#);
    assert_eq!(xpath(&feed, "/r"), ["&a;&f;"]);
}

#[test]
fn outer_markup_is_xml() {
    let feed = xml("<r><Br/><script>a&lt;b</script></r>");
    let root = feed.select(Selector::xpath(".").unwrap()).first().unwrap();
    assert_eq!(root.html(), "<r><Br/><script>a&lt;b</script></r>");
}

#[test]
fn a_bare_bracket_swallows_no_markup() {
    let feed = xml("<r><a>x <lib-2</a><a>it <isn't</a><a>what <? <!</a><a k='1 < 2 > 0'>z</a></r>");
    assert_eq!(xpath(&feed, "/r/a"), ["x <lib-2", "it <isn't", "what <? <!", "z"]);
    assert_eq!(xpath(&feed, "//@k"), ["1 < 2 > 0"]);
}

#[test]
fn a_feed_served_as_html_keeps_its_links() {
    let body = b"<?xml version='1.0' encoding='koi8-r'?><rss><item><link>/a</link>\
                 <title><![CDATA[<meta charset=gbk>\xfe\xc1\xca]]></title></item></rss>";
    let feed = Document::new(Some("text/html"), &body[..]);
    assert_eq!(xpath(&feed, "//item/*"), ["/a", "<meta charset=gbk>Чай"]);
}

#[test]
fn xhtml_closes_its_empty_elements() {
    let markup = "<html><head><title/><script src='a.js'/><script><![CDATA[1<2]]></script></head>\
                  <body><a id='top'/><textarea /><p>a<br></br><![CDATA[<b>&amp;]]></p>\
                  <svg><g><g/><text>in</text></g></svg></body></html>";
    let declared = format!("<?xml version='1.0'?>{markup}");
    for page in
        [Document::new(Some("application/xhtml+xml"), markup), Document::new(None, declared)]
    {
        assert_eq!(xpath(&page, "/html/body/p/text()"), ["a", "<b>&amp;"]);
        assert_eq!(xpath(&page, "//script/text() | //svg/g/text/text()"), ["1<2", "in"]);
        assert_eq!(css(&page, "br").len(), 1);
    }
    // Served as HTML, it has no body in a browser either.
    assert!(css(&Document::new(Some("text/html"), markup), "p").is_empty());
}
