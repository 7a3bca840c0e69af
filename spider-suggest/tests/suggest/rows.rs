//! Listings.

use typed_spider_suggest::{Rows, suggest};

use crate::{example, learn};

const CARDS: &str = "<h1>Teas</h1><ul><li><a href=/>Home</a></ul><div class=grid>
    <div class='card first'><h2><a href=/1>Sencha</a></h2><b class=price>$4</b></div>
    <div class=card><h2><a href=/2>Assam</a></h2><i>New</i><b class=price>$5</b></div>
    <div class=banner><p>Free delivery</p></div>
    <div class=card><h2><a href=/3>Oolong</a></h2></div></div>";

#[test]
fn one_row_gives_the_listing() {
    let values = [("name", "Assam"), ("price", "$5"), ("url", "https://shop.example/2")];
    let expected = r#"#[derive(Item, Serialize)]
#[item(each = css(".card"))]
struct Tea {
    #[css("h2")]
    name: String, // row 1: "Sencha"; row 3: "Oolong"
    #[css(".price")]
    price: Option<Price>, // row 1: "$4"; row 3: nothing
    #[css("a::attr(href)")]
    url: Url, // row 1: "https://shop.example/1"; row 3: "https://shop.example/3"
}
"#;
    assert_eq!(learn(CARDS, &values).to_rust("Tea"), expected);
}

#[test]
fn the_head_of_a_table_is_no_row() {
    let html = "<table id=teas><tr><th>Tea<th>Stock<tr><td>Sencha<td>4<tr><td>Assam<td>5<tr><td>Oolong<td>6</table>";
    let suggestion = learn(html, &[("name", "Sencha"), ("stock", "4")]);
    assert!(suggestion.each.is_some());
    let stock = &suggestion.fields[1];
    assert_eq!(stock.rust_type(), "i64");
    assert_eq!(
        stock.previews,
        [("row 2".into(), vec!["5".into()]), ("row 3".into(), vec!["6".into()])]
    );
}

#[test]
fn a_page_about_the_values_is_no_listing_unless_it_is_said_to_be() {
    let html = CARDS.replace("Teas", "Assam");
    let examples = [example("tea.html", &html, &[("name", "Assam"), ("price", "$5")])];
    assert!(suggest(&examples, Rows::Detect).each.is_none());
    assert!(suggest(&examples, Rows::Always).each.is_some());

    let alone = [example("tea.html", "<h1>Assam</h1>", &[("name", "Assam")])];
    assert!(suggest(&alone, Rows::Always).errors()[0].contains("like rows"));
}
