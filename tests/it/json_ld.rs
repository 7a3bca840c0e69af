//! JSON-LD: which entity a field reads, and what a malformed script means.

use typed_spider::prelude::*;

use crate::support::page;

fn scripts(html: &str, blocks: &[&str]) -> Page {
    let script = |json| format!("<script type=application/ld+json>{json}</script>");
    page(&format!("{html}{}", blocks.iter().map(script).collect::<String>()))
}

#[derive(Debug, Item)]
struct Product {
    #[json_ld("Product", "/name")]
    name: Option<String>,
    #[json_ld("Product", "/offers/price")]
    price: Option<f64>,
    #[json_ld("Product", "/image")]
    images: Vec<String>,
}

const SPOON: &str =
    r#"{"@type": "Product", "name": "Spoon", "image": "s", "offers": {"price": 2.5}}"#;
const TEAPOT: &str = r#"{"@type": "Product", "name": "Teapot"}"#;

#[test]
fn all_fields_read_the_main_entity() {
    let with = |more: &str| TEAPOT.replace('}', &format!(", {more}}}"));
    let inside = format!(r#"{{"@type": "WebPage", "mainEntity": {TEAPOT}}}"#);
    let pointing = r##"{"@type": "WebPage", "mainEntity": {"@id": "#t"}}"##;
    for page in [
        scripts("", &[TEAPOT, SPOON]),
        scripts("<h1>TEAPOT</h1>", &[SPOON, TEAPOT]),
        scripts("", &[SPOON, &with(r#""url": "/a/b""#)]),
        scripts("", &[SPOON, &with(r#""mainEntityOfPage": {"@id": "/a/b?q"}"#)]),
        scripts("<link rel=canonical href=/pot>", &[SPOON, &with(r#""url": "/pot/""#)]),
        scripts("", &[SPOON, &inside]),
        scripts("", &[SPOON, pointing, &with(r##""@id": "#t""##)]),
        scripts("", &[&SPOON.replace("\"image\"", r#""url": "/spoon", "image""#), TEAPOT]),
    ] {
        let Product { name, price, images } = Product::extract(&page).unwrap();
        assert_eq!(
            (name.as_deref(), price, images),
            (Some("Teapot"), None, vec![]),
            "{}",
            page.text()
        );
    }
}

#[test]
fn nodes_that_describe_one_thing_are_one_entity() {
    let price = |first: &str, second: &str| {
        let first = format!(r#"{{"@type": "Product", "name": "Pot", {first}}}"#);
        let second = format!(r#"{{"@type": "Product", "offers": {{"price": 9}}, {second}}}"#);
        Product::extract(&scripts("", &[&first, &second])).unwrap().price
    };
    assert_eq!(price(r#""@id": "p""#, r#""@id": "p""#), Some(9.0));
    assert_eq!(price(r#""sku": "1""#, r#""name": "Pot""#), Some(9.0));
    assert_eq!(price(r#""@id": "p""#, r#""@id": "p", "name": "Spoon""#), None);
    assert_eq!(price(r#""sku": "1""#, r#""name": "Pot", "sku": "2""#), None);
}

#[test]
fn a_list_keeps_a_place_for_each_entity() {
    #[derive(Item)]
    struct List {
        #[json_ld("Product", "/name")]
        names: Vec<String>,
        #[json_ld("Product", "/image")]
        images: Vec<String>,
        #[json_ld("Product", "/offers/price")]
        prices: Vec<Option<f64>>,
    }
    let cups = r#"{"@type": "Product", "name": "Cup", "offers": [{}, {"price": 3}, {"price": 4}]}"#;
    let list = List::extract(&scripts("", &[TEAPOT, cups, SPOON])).unwrap();
    assert_eq!([list.names, list.images], [["Teapot", "Cup", "Spoon"], ["", "", "s"]]);
    assert_eq!(list.prices, [None, Some(3.0), Some(2.5)]);
    assert_eq!(List::extract(&scripts("", &[cups])).unwrap().prices, [None, Some(3.0), Some(4.0)]);
}

#[test]
fn a_malformed_script_is_not_an_absent_value() {
    #[derive(Debug, Item)]
    struct Stock {
        #[json_ld("Product", "/offers", exists)]
        _is_offered: bool,
        #[json_ld("Product", "/sku", default)]
        _sku: String,
        #[json_ld("Product", "/name")]
        #[css("title")]
        _name: String,
    }
    let broken = r#"{"@type": "Product", "name": "A 5" pot"}"#;
    let second_is_broken = format!("{SPOON} {broken}");
    for blocks in [&[broken][..], &[broken, SPOON], &[&second_is_broken], &[r#"{"name": "Te"#]] {
        let page = scripts("<title>Pot</title>", blocks);
        let error = Product::extract(&page).unwrap_err();
        assert!(error.fields().iter().all(|field| field.reason.contains("malformed")), "{error}");
        let error = Stock::extract(&page).unwrap_err();
        let failed: Vec<_> = error.fields().iter().map(|field| &*field.field).collect();
        assert_eq!(failed, ["_is_offered", "_sku"]);
    }

    let other = r#"{"@type": "BreadcrumbList", "item": "/product/1" "name": "x"}"#;
    assert_eq!(Product::extract(&scripts("", &[other])).unwrap().name, None);
    assert_eq!(
        Product::extract(&scripts("<h1>Spoon</h1>", &[broken, SPOON])).unwrap().price,
        Some(2.5)
    );
}
