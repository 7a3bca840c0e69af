//! Which encoding and format a body is read in.

use encoding_rs::{Encoding, GBK, SHIFT_JIS, WINDOWS_1251};
use typed_spider_select::{Document, Format};

use crate::xpath;

fn encoded(encoding: &'static Encoding, text: &str) -> Vec<u8> {
    encoding.encode(text).0.into_owned()
}

#[test]
fn the_strongest_declaration_wins() {
    let late = format!("<style>{}</style><meta charset=windows-1251>", "p{}".repeat(2000));
    for (header, body, expected) in [
        ("text/html; charset=gbk", "\u{feff}<meta charset=koi8-r>", "UTF-8"),
        ("text/html; charset=\"GB2312\"", "<meta charset=koi8-r>", "GBK"),
        ("text/html;charset=latin2, text/html", "", "ISO-8859-2"),
        ("text/html; charset=nonsense", "<meta charset=koi8-r>", "KOI8-R"),
        (
            "text/html",
            "<meta content='text/html; charset=sjis' http-equiv=Content-Type>",
            "Shift_JIS",
        ),
        ("text/html", "<meta content='text/html; charset=sjis'>", "windows-1252"),
        ("text/html", "<meta charset=nonsense><meta charset=big5>", "Big5"),
        ("text/html", "<!-- <meta charset=big5> -->", "windows-1252"),
        ("text/html", "<script>'<meta charset=big5>'</script><meta charset=gbk>", "GBK"),
        ("text/html", "<meta charset=utf-16>", "UTF-8"),
        ("text/html", &late, "windows-1251"),
        ("text/html", "<?xml version='1.0' encoding='euc-jp'?><html>", "EUC-JP"),
        ("text/xml", "<?xml version='1.0' encoding='ISO-8859-1'?><a/>", "windows-1252"),
        ("text/xml", "<a><meta charset='big5'/></a>", "UTF-8"),
        ("application/json", "{}", "UTF-8"),
    ] {
        let document = Document::new(Some(header), body.to_owned());
        assert_eq!(document.encoding().name(), expected, "{header}: {body:.80}");
    }
}

#[test]
fn an_undeclared_page_is_guessed() {
    for (encoding, text) in [
        (encoding_rs::UTF_8, "naïve"),
        (WINDOWS_1251, "Доставка по всей России в течение трёх дней"),
        (SHIFT_JIS, "これは日本語で書かれた文章です。"),
        (GBK, "这是一段用简体中文写的文字，用来测试编码。"),
    ] {
        let document = Document::new(None, encoded(encoding, &format!("<p>{text}")));
        assert_eq!(xpath(&document, "//p"), [text]);
    }
}

#[test]
fn utf_16_is_read_from_its_mark() {
    let body: Vec<u8> = "\u{feff}<p>café".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(xpath(&Document::new(Some("text/html; charset=utf-8"), body), "//p"), ["café"]);
}

#[test]
fn a_bad_byte_spoils_only_itself() {
    let document = Document::new(Some("text/html; charset=utf-8"), &b"<p>a\xe2\x82<p>b"[..]);
    assert_eq!(xpath(&document, "//p"), ["a\u{fffd}", "b"]);
}

#[test]
fn the_content_type_or_else_the_root_picks_the_format() {
    for (header, body, expected) in [
        (Some("TEXT/HTML"), "<?xml version='1.0'?><div/>", Format::Html),
        (Some("text/html"), "<?xml version='1.0'?><rss/>", Format::Xml),
        (Some("text/html"), "\n<!-- cached --><feed xmlns='urn:a'>", Format::Xml),
        (Some("text/html"), "<p><feed>", Format::Html),
        (Some("text/plain"), "<rdf:RDF>", Format::Xml),
        (Some("application/json"), "\"<rss>\"", Format::Json),
        (Some("application/xhtml+xml"), "", Format::Html),
        (Some("application/rss+xml; charset=utf-8"), "", Format::Xml),
        (Some("application/ld+json"), "", Format::Json),
        (Some("application/zip"), "<html>", Format::Other),
        (Some(""), "<?xml version='1.0'?><rss/>", Format::Xml),
        (None, "\u{feff}\n<?xml version='1.0'?><!-- a --><urlset/>", Format::Xml),
        (None, "<?xml version='1.0'?><!DOCTYPE html><html/>", Format::Html),
        (None, "<rss/>", Format::Xml),
    ] {
        assert_eq!(Document::new(header, body).format(), expected, "{header:?}: {body}");
    }
}

#[test]
fn undeclared_utf_8_survives_a_few_bad_bytes() {
    for (body, first) in [
        (&b"<p>caf\xc3\xa9<p>cut \xe2\x82"[..], "café"),
        (b"<p>caf\xc3\xa9<p>an excerpt \xc3...", "café"),
        (b"<p>\xc3\xa9t\xc3\xa9 \xc3\xa0 No\xc3\xabl<p>\xa9 2026", "été à Noël"),
        (&["<p>Доставка чая<p>".as_bytes(), b"\xd0<p>\xff\xd1"].concat(), "Доставка чая"),
    ] {
        for content_type in ["text/html", "text/xml"] {
            let document = Document::new(Some(content_type), body.to_vec());
            assert_eq!(xpath(&document, "(//p/text())[1]"), [first]);
        }
    }
}

#[test]
fn other_encodings_are_not_taken_for_damaged_utf_8() {
    for (encoding, text) in [
        (encoding_rs::WINDOWS_1252, "un café"),
        (encoding_rs::WINDOWS_1252, "Der „GRUß“ für die Bäckerei"),
        (GBK, "联系我们，关于本站的使用说明"),
        (encoding_rs::EUC_KR, "한국어로 쓰인 짧은 문장입니다"),
        (encoding_rs::EUC_JP, "これは日本語で書かれた文章です。"),
    ] {
        let document = Document::new(None, encoded(encoding, &format!("<p>{text}")));
        assert_eq!(xpath(&document, "//p"), [text]);
    }
}
