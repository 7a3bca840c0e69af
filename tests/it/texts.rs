//! An element's text: what is parted, what is left out, and what keeps the standard's meaning.

use proptest::prelude::*;
use typed_spider::prelude::*;

use crate::support::{page, seeded};

#[derive(Item)]
struct Texts {
    #[css("#v", default)]
    plain: String,
    #[css("#v", raw, default)]
    raw: String,
    #[xpath("string(//*[@id = 'v'])", raw, default)]
    standard: String,
    #[css("#v", readable, default)]
    readable: String,
    #[css("#v", join = "")]
    joined: String,
}

fn read(inner: &str) -> Texts {
    Texts::extract(&page(&format!("<div id=v>{inner}</div>"))).unwrap()
}

#[test]
fn what_is_shown_apart_is_parted_and_code_is_left_out() {
    for (html, expected) in [
        ("12 High St<br>Leeds", "12 High St Leeds"),
        ("a <br>b<br>\nc<br><br>d<br>", "a b\nc d"),
        ("a<p>b</p>c<ul><li>d<li><b>e</b></ul>f", "a b c d e f"),
        ("<table><tr><th>a<td>b<tr><td>c</table>", "a b c"),
        ("<button>Buy</button><button>Keep</button>", "Buy Keep"),
        ("Se<b>n</b><!-- -->cha, 4 m<sup>2</sup>, H<sub>2</sub>O", "Sencha, 4 m2, H2O"),
        ("$24<sup>95</sup>", "$24 95"),
        (
            "<style>b{}</style> Te<script>go()</script>a<template>x</template><iframe><p></iframe>",
            "Tea",
        ),
        ("<svg><style>b{}</style></svg>Tea <span hidden>5</span>", "Tea 5"),
    ] {
        let texts = read(html);
        assert_eq!([texts.plain, texts.joined], [expected; 2], "{html}");
    }
}

#[test]
fn raw_and_xpath_keep_the_standard_and_a_selected_script_has_its_text() {
    let texts = read("a<br>b<script>c</script>");
    assert_eq!([texts.plain, texts.raw, texts.standard], ["a b", "abc", "abc"]);
    let page = page("<style>a{}</style><p>a<br>b<script>go()</script>");
    assert_eq!(page.select(css!("script, style")).get_all(), ["a{}", "go()"]);
    assert_eq!(page.select(xpath!("//p[. = 'abgo()']")).get_all(), ["a b"]);
}

#[test]
fn a_style_is_data_in_xml_unless_it_is_xhtml() {
    let xml = "<r><a>Ale <style>Pale</style></a>\
        <a><div xmlns='http://www.w3.org/1999/xhtml'>Ale<style>b{}</style><br/>Stout</div></a></r>";
    let page = Page::new(Url::parse("https://shop.example/").unwrap(), Some("text/xml"), xml);
    assert_eq!(page.select(xpath!("//a")).get_all(), ["Ale Pale", "Ale Stout"]);
}

#[test]
fn readable_text_has_only_what_a_reader_sees() {
    for (html, expected) in [
        ("<ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp>字<rt>ji</rt></ruby>", "漢字"),
        ("a<noscript>Enable scripts</noscript><video>No video</video>", "a"),
        ("a<p hidden>x</p><b style='color: red; DISPLAY : none !important'>y</b>b", "ab"),
        ("a<i style=visibility:hidden>x</i><dialog>y</dialog><svg><title>z</title></svg>", "a"),
        ("<p hidden=until-found>a<p style='display:none;display:block'>b<dialog open>c", "a\nb\nc"),
    ] {
        assert_eq!(read(html).readable, expected, "{html}");
    }
    let page = page("<p hidden>asked <b>for</b>");
    assert_eq!(page.select(css!("p")).first().unwrap().readable_text(), "asked for");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn parting_changes_only_white_space(html in "(</?(p|b|br|li|sup|pre|td|table)>|[a1 ]|<!---->){0,25}") {
        let texts = read(&html);
        let letters = |text: &str| text.split_whitespace().collect::<String>();
        prop_assert_eq!(letters(&texts.plain), letters(&texts.standard));
        prop_assert_eq!(letters(&texts.readable), letters(&texts.standard));
        prop_assert_eq!(texts.plain.trim(), &texts.plain);
    }
}
