//! What `--repair` proposes for an item, given its pages before and after a change.

#![allow(dead_code, reason = "the items are only surveyed")]

use proptest::prelude::*;
use typed_spider::__private::survey::{Case, ItemType};
use typed_spider::jiff::civil::Date;
use typed_spider::prelude::*;

use crate::support::seeded;

const TEAS: [&str; 9] =
    ["Sencha", "Assam", "Oolong", "Rooibos", "Matcha", "Darjeeling", "Ceylon", "Bancha", "Keemun"];
const LANDS: [&str; 3] = ["Japan", "India", "Taiwan"];

/// The advice on three pages, each of which is made from its number.
fn advice<T: Extract>(old: impl Fn(usize) -> String, new: impl Fn(usize) -> String) -> String {
    let pages = |html: &dyn Fn(usize) -> String| {
        let url = |number| Url::parse(&format!("https://shop.example/p/{number}")).unwrap();
        [0, 1, 2].map(|number| Page::new(url(number), None, html(number)))
    };
    let (old, new) = (pages(&old), pages(&new));
    let new = new.iter().zip((0..).map(Some)).collect();
    (typed_spider::__REPAIRER.unwrap().item)(&Case {
        item: ItemType::of::<T>(),
        old: old.iter().collect(),
        new,
    })
    .text
}

/// The advice without its values.
#[track_caller]
fn assert_advice(advice: &str, expected: &[&str]) {
    let lines =
        advice.lines().map(|line| if line.starts_with("  no proposal") { "?" } else { line });
    let lines: Vec<_> = lines.filter(|line| !line.is_empty() && !line.starts_with(' ')).collect();
    assert_eq!(lines, expected, "\n{advice}");
}

#[derive(Item)]
struct Tea {
    #[css("h1")]
    name: String,
    #[css(".price")]
    price: Price,
    #[css(".was")]
    old_price: Option<Price>,
    #[xpath("//tr[1]/td")]
    origin: String,
}

fn tea(n: usize) -> String {
    let (name, land) = (TEAS[n], LANDS[n]);
    format!(
        "<h1>{name}</h1><b class=price>$1{n}.50</b> <b class=was>$2{n}.00</b><table><tr><th>Origin<td>{land}</table>"
    )
}

#[test]
fn values_that_change_are_no_fault() {
    let sale =
        |n| tea(n).replace(&format!("$1{n}.50</b>"), &format!("${n}.99</b> <i>$1{n}.50</i>"));
    assert_advice(&advice::<Tea>(tea, sale), &[]);
    assert_advice(&advice::<Tea>(tea, |n| tea(n).replace("</h1>", ", 100 g</h1>")), &[]);
}

#[test]
fn a_price_is_not_mistaken_for_the_one_that_is_struck_out() {
    let new = |n| {
        let prices = format!("<p class=cost><del>$1{n}.50</del> <ins>${n}.99</ins></p>");
        tea(n).replace(&format!("<b class=price>$1{n}.50</b>"), &prices)
    };
    let advice = advice::<Tea>(tea, new);
    assert!(advice.contains("before: \"$11.50\"\n    after:  \"$1.99\""), "{advice}");
}

#[test]
fn a_field_that_is_gone_does_not_take_the_value_of_another() {
    let new =
        |n| tea(n).replace(&format!("<b class=was>$2{n}.00</b>"), "").replace("=price", "=cost");
    let expected =
        ["Tea.price", r#"- #[css(".price")]"#, r#"+ #[css(".cost")]"#, "Tea.old_price", "?"];
    assert_advice(&advice::<Tea>(tea, new), &expected);
}

#[test]
fn a_position_that_now_has_something_else_is_found_by_its_label() {
    let new = |n| tea(n).replace("<table>", &format!("<table><tr><th>Harvest<td>Spring {n}"));
    let advice = advice::<Tea>(tea, new);
    assert!(advice.starts_with("Tea.origin\n- #[xpath(\"//tr[1]/td\")]\n+ #[xpath("), "{advice}");
    assert!(advice.contains("'Origin'") && advice.contains("after:  \"India\""), "{advice}");
}

#[derive(Item)]
struct Post {
    #[css(".day", order = "dmy")]
    day: Date,
    #[css(".text", markdown, without = ".share")]
    #[css(".teaser", markdown)]
    text: String,
    #[css(".tag", default = vec!["none".into()])]
    tags: Vec<String>,
}

#[test]
fn a_proposal_keeps_the_options_that_still_hold() {
    let post = |n: usize, day: &str, text: &str, tag: &str| {
        let (name, land) = (TEAS[n], LANDS[n]);
        format!(
            "{day}<div class={text}><p>{name} is <b>picked</b> in spring.<p>It grows in {land}.</div>\
             <ul><li class={tag}>leaf {n}<li class={tag}>from {land}</ul>"
        )
    };
    let old = |n| post(n, &format!("<i class=day>0{}/03/2024</i>", n + 1), "text", "tag");
    let new = |n| post(n, &format!("<i class=posted>March {}, 2024</i>", n + 1), "story", "topic");
    assert_advice(
        &advice::<Post>(old, new),
        &[
            "Post.day",
            r#"- #[css(".day", order = "dmy")]"#,
            r#"+ #[css(".posted")]"#,
            "Post.text",
            r#"- #[css(".text", markdown, without = ".share")]"#,
            r#"- #[css(".teaser", markdown)]"#,
            r#"+ #[css(".story", markdown, without = ".share")]"#,
            "Post.tags",
            r#"- #[css(".tag", default = vec!["none".into()])]"#,
            r#"+ #[css(".topic", default = vec!["none".into()])]"#,
        ],
    );
}

#[derive(Item)]
#[item(each = css("li.tea"))]
struct Card {
    #[css("a")]
    name: String,
    #[css("a::attr(href)")]
    url: Url,
    #[css(".price")]
    price: Price,
}

/// Four teas from `first` on. `row` has `NAME`, `URL` and `PRICE` in it.
fn listing(first: usize, row: &str, cents: usize) -> String {
    let row = |n: usize| {
        let row = row.replace("NAME", TEAS[n % 9]).replace("URL", &format!("/tea/{}", n % 9));
        row.replace("PRICE", &format!("${}.{cents}", n % 9 + 3))
    };
    format!(
        "<nav><a href=/>Home</a><a href=/cart>Cart</a></nav><div>{}</div>",
        (first..first + 4).map(row).collect::<String>()
    )
}

const ROW: &str = "<li class=tea><a href=URL>NAME</a> <b class=price>PRICE</b></li>";

#[test]
fn rows_are_found_again_when_they_have_shifted_and_their_prices_have_changed() {
    let card = "<article class=card><h2><a href=URL>NAME</a></h2><p class=cost>PRICE</p></article>";
    let advice = advice::<Card>(|n| listing(3 * n, ROW, 50), |n| listing(3 * n + 1, card, 75));
    assert_advice(
        &advice,
        &[
            "Card",
            r#"- #[item(each = css("li.tea"))]"#,
            r#"+ #[item(each = css(".card"))]"#,
            "Card.price",
            r#"- #[css(".price")]"#,
            r#"+ #[css(".cost")]"#,
        ],
    );
    assert!(advice.contains("before: \"$4.50\"\n    after:  \"$4.75\""), "{advice}");
}

#[test]
fn a_listing_without_its_rows_gets_no_proposal() {
    let empty = |_| "<ul><li><a href=/>Home</a><li><a href=/cart>Cart</a></ul><p>Loading…".into();
    assert_advice(&advice::<Card>(|n| listing(3 * n, ROW, 50), empty), &["Card", "?"]);
}

#[derive(Item)]
struct Shelf {
    #[css("li.tea")]
    teas: Vec<Offer>,
}

#[derive(Item)]
#[item(nested)]
struct Offer {
    #[css("a")]
    name: String,
    #[css(".price")]
    price: Price,
}

#[test]
fn nested_items_are_repaired() {
    let row = ROW.replace("=tea", "=offer").replace("=price", "=cost");
    assert_advice(
        &advice::<Shelf>(|n| listing(3 * n, ROW, 50), |n| listing(3 * n, &row, 50)),
        &[
            "Shelf.teas",
            r#"- #[css("li.tea")]"#,
            r#"+ #[css(".offer")]"#,
            "Shelf.teas.price",
            r#"- #[css(".price")]"#,
            r#"+ #[css(".cost")]"#,
        ],
    );
}

proptest! {
    #![proptest_config(seeded(48))]

    /// Whatever a site sends, only attributes are printed as edits, and nothing that a terminal obeys.
    #[test]
    fn page_text_stays_text(parts in prop::collection::vec(prop::sample::select(&[
        "<h1>", "</h1>", "<li class=tea>", "<b class='cost \u{1b}[2J'>", "<a href=/tea/1>", "</a>",
        "<td>", "<th>", "<table>", "Origin:", "$10.50", "Sencha", "Japan", "\n+ #[css(\"x\")]", "İé：",
        "<meta name=price content=11.5>", "<del>", "\u{1b}", "<script>a = {b: 'Assam'}</script>",
    ][..]), 0..24)) {
        let new = |n: usize| parts[n.min(parts.len())..].concat();
        let text = advice::<Tea>(tea, new) + &advice::<Card>(|n| listing(n, ROW, 50), new);
        prop_assert!(!text.contains('\u{1b}') && !text.contains("\n+ #[css(\"x\")]"), "{text}");
        prop_assert_eq!(text.matches("\n- ").count(), text.matches("\n+ ").count());
    }
}
