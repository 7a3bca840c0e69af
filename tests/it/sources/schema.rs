use super::*;
use crate::support::page;

#[derive(Item, Serialize)]
struct Product {
    #[schema("Product", "/name")]
    name: Option<String>,
    #[schema("Product", "/offers/price")]
    price: Option<Price>,
    #[schema("Product", "/brand/name")]
    #[schema("Product", "/brand")]
    brand: Option<String>,
}

const MICRODATA: &str = "<div itemscope itemtype=http://schema.org/Product><h2 itemprop=name>Pot</h2>\
    <a itemprop=brand href=/hill>Hill</a><p itemprop=offers itemscope itemtype=http://schema.org/Offer>\
    <b itemprop=price content=9.50>9,50</b><meta itemprop=priceCurrency content=EUR></p></div>";

#[test]
fn both_syntaxes_are_one_graph() {
    let offer = r#"{"price": 9.50, "priceCurrency": "EUR"}"#;
    for html in [
        MICRODATA.into(),
        json_ld(r#"{"@type": "Product", "name": "Pot"}"#) + MICRODATA,
        json_ld(&format!(
            r#"{{"type": "Product", "name": "Pot", "brand": "Hill", "offers": {offer}}}"#
        )),
        "<p id=more itemprop=isRelatedTo itemscope itemtype=http://schema.org/Product>\
         <b itemprop=name>Spoon</b></p>"
            .to_owned()
            + &MICRODATA.replacen("<div", "<div itemref=more", 1),
        json_ld(&format!(
            r#"{{"@type": "vehicle", "Name": "Pot", "brand": "Hill", "offers": [{offer}]}}"#
        )),
        json_ld(&format!(
            r##"{{"@type": "Review", "itemReviewed": {{"@type": "Product", "name": {{"@value": "Pot"}},
                "brand": {{"@id": "#b"}}, "offers": {offer}}}}}"##
        )) + &json_ld(r#"{"@id": "https://shop.example/#b", "name": "Hill"}"#),
    ] {
        let price = json!({"amount": "9.50", "currency": "EUR"});
        assert_eq!(
            item::<Product>(&page(&html)),
            json!({"name": "Pot", "price": price, "brand": "Hill"}),
            "{html}"
        );
    }
}

#[test]
fn a_link_gives_the_address_that_its_text_does_not_show() {
    #[derive(Item, Serialize)]
    struct Contact {
        #[schema("Store", "/email")]
        email: Vec<String>,
        #[schema("Store", "/telephone")]
        telephone: Vec<String>,
    }
    let html = "<p itemscope itemtype=https://schema.org/Store>\
        <a itemprop=email href='mailto:a@tea.example?subject=Hello'>Write to us</a>\
        <a itemprop=email href=mailto:b@tea.example>B@tea.example</a>\
        <a itemprop=telephone href=tel:+44%20113>Call</a><a itemprop=telephone href=tel:12>(1) 2</a>";
    assert_eq!(
        item::<Contact>(&page(html)),
        json!({"email": ["a@tea.example", "B@tea.example"], "telephone": ["+44 113", "(1) 2"]})
    );
}

#[test]
fn json_ld_leaves_out_microdata() {
    #[derive(Item, Serialize)]
    struct Name {
        #[json_ld("Product", "/name")]
        name: String,
    }
    assert_fails::<Name>(&page(MICRODATA), "the page has no Product");
}

#[test]
fn a_related_or_listed_thing_is_not_the_pages_own() {
    let spoon = r#"{"@type": "Product", "name": "Spoon", "offers": {"price": 2}}"#;
    let related = format!(r#"{{"@type": "Product", "name": "Pot", "isRelatedTo": {spoon}}}"#);
    assert_eq!(
        item::<Product>(&page(&json_ld(&related))),
        json!({"name": "Pot", "price": null, "brand": null})
    );
    let cup = spoon.replace("Spoon", "Cup");
    let list = format!(r#"{{"@type": "ItemList", "itemListElement": [{spoon}, {cup}]}}"#);
    assert_eq!(item::<Product>(&page(&json_ld(&list)))["name"], Value::Null);
}

#[test]
fn entities_are_rows() {
    #[derive(Item, Serialize)]
    #[item(each = schema("LocalBusiness"))]
    struct Shop {
        #[json("/name")]
        name: String,
        #[schema("PostalAddress", "/postalCode")]
        zip: Option<u32>,
        #[css("h1", absolute)]
        list: String,
    }
    let html = json_ld(
        r##"[{"@type": "Bakery", "name": "A", "address": {"@id": "#a"}}, {"@type": "Store"},
            {"@type": "PostalAddress", "@id": "#a", "postalCode": "11"}]"##,
    ) + "<h1>All</h1><p itemscope itemtype=https://schema.org/Dentist><b itemprop=name>C</b>";
    assert_eq!(
        rows::<Shop>(&page(&html)),
        json!([{"name": "A", "zip": 11, "list": "All"}, "failed", {"name": "C", "zip": null, "list": "All"}])
    );
}

#[test]
fn a_row_of_markup_reads_only_its_own_entity() {
    #[derive(Item, Serialize)]
    #[item(each = css("li"))]
    struct Card {
        #[schema("Product", "/name")]
        name: Option<String>,
    }
    let page = page(&format!("<ul><li><li>{MICRODATA}</ul>"));
    assert_eq!(rows::<Card>(&page), json!([{"name": null}, {"name": "Pot"}]));
    let at = |row| Card::extract_at(&page, &row).unwrap().name;
    assert_eq!(
        page.select(css!("li")).iter().map(at).collect::<Vec<_>>(),
        [None, Some("Pot".into())]
    );
}

#[test]
fn a_page_of_cards_for_other_pages_has_no_main_entity() {
    let name = |urls: [&str; 2]| {
        let card =
            |url| json_ld(&format!(r#"{{"@type": "Product", "name": "{url}", "url": "{url}"}}"#));
        item::<Product>(&page(&urls.map(card).concat()))["name"].clone()
    };
    assert_eq!(name(["/pot", "/spoon"]), Value::Null);
    assert_eq!(name(["/pot?size=1", "/pot?size=2"]), "/pot?size=1");
}

#[test]
fn one_price_is_the_one_that_is_charged() {
    #[derive(Item, Serialize)]
    struct Sale {
        #[schema("Product", "/offers/priceSpecification/price")]
        price: Price,
        #[schema("Product", "/offers/priceSpecification/price")]
        all: Vec<u32>,
    }
    let html = json_ld(
        r#"{"@type": "Product", "offers": {"priceCurrency": "EUR", "priceSpecification": [
            {"priceType": "https://schema.org/StrikethroughPrice", "price": 20}, {"price": 10}]}}"#,
    );
    let expected = json!({"price": {"amount": "10", "currency": "EUR"}, "all": [20, 10]});
    assert_eq!(item::<Sale>(&page(&html)), expected);
}

#[test]
fn a_callback_reads_entities_with_the_main_one_first() {
    let html = json_ld(r#"{"@type": "Product", "name": "Spoon"}"#) + "<h1>Pot</h1>" + MICRODATA;
    let products: Vec<Value> = page(&html).schema("Product").unwrap();
    assert_eq!([&products[0]["offers"]["price"], &products[1]["name"]], ["9.50", "Spoon"]);
    let error = page(&html).schema::<Value>("Prodcut").unwrap_err();
    assert!(error.to_string().contains("did you mean `Product`"), "{error}");
}

#[test]
fn the_schema_attribute_of_another_derive_is_left_alone() {
    #[derive(Item, Serialize)]
    #[schema(as = shop::Tea)]
    struct Tea {
        #[schema(example = "Sencha", read_only)]
        #[schema("Product", "/name")]
        name: String,
    }
    assert_eq!(item::<Tea>(&page(MICRODATA))["name"], "Pot");
}

#[derive(Item)]
#[item(each = js("stores"), sample = "tests/ui/stores.html")]
struct Sampled {
    #[json("/name")]
    _name: String,
    #[schema("Organization", "/name")]
    _owner: String,
}

#[test]
fn steps_are_read_in_order_whatever_their_shapes() {
    #[derive(Item, Serialize)]
    struct Recipe {
        #[schema("Recipe", "/recipeInstructions")]
        lines: Vec<String>,
        #[schema("Recipe", "/recipeInstructions/text")]
        steps: Vec<String>,
    }
    let recipe = |steps: &str| {
        page(&json_ld(&format!(r#"{{"@type": "Recipe", "recipeInstructions": {steps}}}"#)))
    };
    let mixed = r#"["Boil", {"@type": "HowToSection", "name": "Leaves", "itemListElement": [
        {"name": "Weigh…", "text": "Weigh them"}, {"name": "Wash", "text": "Rinse"}]}, {"name": "Pour"}]"#;
    assert_eq!(
        item::<Recipe>(&recipe(mixed)),
        json!({
            "lines": ["Boil", "Leaves", "Weigh them", "Wash", "Rinse", "Pour"],
            "steps": ["Boil", "Weigh them", "Rinse", "Pour"],
        })
    );
    let endless = r##"{"@id": "#a", "@type": "HowToSection", "itemListElement": {"@id": "#a"}}"##;
    assert_fails::<Recipe>(&recipe(endless), "nested too deeply");
}
