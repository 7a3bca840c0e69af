//! CSS, beside scraper and in Parsel's dialect.

use proptest::prelude::*;
use proptest::sample::select;
use typed_spider_select::Selector;

use crate::{css, html, seeded};

#[track_caller]
fn check(markup: &str, cases: &[(&str, &str)]) {
    let page = html(markup);
    for (source, expected) in cases {
        assert_eq!(css(&page, source).join("|"), *expected, "{source}");
    }
}

#[test]
fn parsels_additions() {
    check(
        "<div id=1x title=t>a<p title=u lang=de-AT>b<i>c</i></p><p>d</p></div>",
        &[
            ("div::text", "a"),
            ("div ::text", "a|b|c|d"),
            ("div *::text", "a|b|c|d"),
            ("div > ::text", "b|d"),
            ("::text", "a|b|c|d"),
            ("div ::attr(title)", "t|u"),
            ("p::attr('TITLE'), i::text", "u|c"),
            ("p:contains('c')", "bc"),
            ("p:not(:contains(c))", "d"),
            ("p[title!=u]", "d"),
            ("#1x::attr(title)", "t"),
            ("i:lang(de)", "c"),
            ("[title=T]", ""),
            ("[title=T i]::text", "a"),
            ("p:nth-child(1 of :not([title]))", "d"),
            ("p:hover", ""),
        ],
    );
}

#[test]
fn states_of_controls() {
    check(
        "<input name=a type=CHECKBOX checked><input name=b checked required><select name=c><option name=d selected>\
         </select><fieldset name=e disabled><legend><input name=f></legend><p><input name=g></fieldset><a name=h href>",
        &[
            (":checked::attr(name)", "a|d"),
            (":disabled::attr(name)", "e|g"),
            (":enabled::attr(name)", "a|b|c|d|f"),
            (":required::attr(name)", "b"),
            (":optional::attr(name)", "a|c|f|g"),
            (":link::attr(name), :any-link::attr(name)", "h"),
        ],
    );
}

#[test]
fn rows_are_children_of_a_table_with_an_implied_body() {
    let cases = ["table > tr", "table > tbody > tr", "tr:is(table > *)", "table:has(> tr)"];
    check("<table><tr><td>a</table>", &cases.map(|source| (source, "a")));
}

#[test]
fn a_chained_selector_includes_its_start() {
    let page = html("<ul><li>a<ul><li>b</ul><li>c</ul>");
    let outer = page.select(Selector::css("body > ul").unwrap());
    let select = |source| outer.select(Selector::css(source).unwrap()).get_all();
    assert_eq!(select("ul > li::text"), ["a", "b", "c"]);
    assert_eq!(select(":scope > li::text"), ["a", "c"]);
}

fn compound(extra: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    (select(&["*", "*", "div", "span", "P"][..]), prop::collection::vec(extra, 0..3))
        .prop_map(|(name, extras)| format!("{name}{}", extras.concat()))
}

fn complex(extra: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    prop::collection::vec((select(&[" ", " > ", " + ", " ~ ", ", "][..]), compound(extra)), 1..4)
        .prop_map(|parts| {
            parts
                .iter()
                .enumerate()
                .map(|(n, (join, part))| format!("{}{part}", if n > 0 { join } else { "" }))
                .collect()
        })
}

fn selector() -> impl Strategy<Value = String> {
    const SIMPLE: &[&str] = &[
        ".a",
        ".b",
        "#x",
        "[class]",
        "[class=a]",
        "[class~=b]",
        "[class^=a]",
        "[class$=b]",
        "[class*=' ']",
        "[class|=a]",
        "[class^='']",
        "[CLASS='A B' i]",
        ":first-child",
        ":last-child",
        ":only-child",
        ":first-of-type",
        ":last-of-type",
        ":only-of-type",
        ":empty",
        ":root",
        ":nth-child(2n+1)",
        ":nth-last-child(-n+2)",
        ":nth-of-type(2)",
        ":nth-last-of-type(even)",
        ":nth-child(3n-1)",
    ];
    let simple = || select(SIMPLE).prop_map(String::from);
    let nested = (
        select(&[":is(", ":not(", ":where(", ":has(", ":has(> ", ":has(+ ", ":has(~ "][..]),
        complex(simple()),
    );
    complex(
        prop_oneof![2 => simple(), 1 => nested.prop_map(|(open, inner)| format!("{open}{inner})"))],
    )
}

fn markup() -> impl Strategy<Value = String> {
    let attributes = select(&["", "", "class=a", "class='a b'", "class=a-b", "class=b id=x"][..]);
    let piece = (select(&["div", "span", "p"][..]), attributes, 0..5u8);
    prop::collection::vec(piece, 5..40).prop_map(|pieces| {
        let write = |(n, (name, attributes, kind)): (usize, (&str, &str, u8))| match kind {
            0 => format!("</{name}>"),
            1 => format!("<{name} n={n} {attributes}></{name}>"),
            2 => format!("<{name} n={n} {attributes}>text</{name}>"),
            _ => format!("<{name} n={n} {attributes}>"),
        };
        format!(
            "<!DOCTYPE html><html n=root>{}",
            pieces.into_iter().enumerate().map(write).collect::<String>()
        )
    })
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn results_agree_with_scraper(markup in markup(), source in selector()) {
        let (theirs, selector) = (scraper::Html::parse_document(&markup), scraper::Selector::parse(&source).unwrap());
        let expected: Vec<_> = theirs.select(&selector).map(|e| (Some(e.value().name()), e.attr("n"))).collect();
        let page = html(&markup);
        let found: Vec<_> = page.select(Selector::css(&source).unwrap()).iter().map(|e| (e.name(), e.attr("n"))).collect();
        prop_assert_eq!(found, expected);
    }
}
