use typed_spider::__private::{PageData, Query};

use super::*;
use crate::support::page;

#[test]
fn a_date_that_fails_in_one_order_is_not_read_in_another() {
    #[derive(Item, Serialize)]
    struct Story {
        #[css("p", re = "Le .*", order = "dmy")]
        #[css("p", lang = "fr", order = "mdy")]
        published: typed_spider::jiff::civil::DateTime,
    }
    let published = |html| item::<Story>(&page(html))["published"].clone();
    assert_eq!(published("<p>04/05/2026 4:58 AM"), "2026-04-05T04:58:00");
    assert_eq!(published("<p>Le 04/05/2026 04:58"), "2026-05-04T04:58:00");
    assert_fails::<Story>(&page("<html lang=en><p>Le 04/05/2026 à 04:58"), "add the site's `lang`");
}

#[test]
fn re_may_take_every_match_or_follow_join() {
    #[derive(Item, Serialize)]
    struct Sizes {
        #[css("li", re = r"(\d+) g")]
        first_of_each: Vec<u32>,
        #[css("li", re = r"(\d+) g", all)]
        all: Vec<u32>,
        #[css("li", re = r"(\d+) g", all)]
        column: Vec<Option<u32>>,
        #[css("li", re = r"(\d+) g", all, join = "/")]
        joined: String,
        #[css("li", join = " | ", re = r"out \| (\d+)", after_join)]
        across: u32,
        #[css("li", join = " ", re = r"g (\w+)", after_join, all)]
        all_across: Vec<String>,
        #[css("li", join = " ", re = "kg", after_join)]
        none: Option<String>,
    }
    assert_eq!(
        item::<Sizes>(&page("<li>50 g or 100 g<li>sold out<li>250 g")),
        json!({
            "first_of_each": [50, 250], "all": [50, 100, 250], "column": [50, 100, null, 250],
            "joined": "50/100/250", "across": 250, "all_across": ["or", "sold"], "none": null,
        })
    );
}

#[test]
fn every_pick_is_still_all_of_one_number() {
    #[derive(Item, Serialize)]
    struct All {
        #[css("p", re = r"\$(\d+)", all)]
        prices: Vec<u32>,
    }
    #[derive(Item, Serialize)]
    struct Joined {
        #[css("p *", join = "", re = r"\$(\d+)", after_join)]
        price: u32,
    }
    for before in [String::new(), "$1 and é ".repeat(100)] {
        assert_fails::<All>(&page(&format!("<p>{before}$24<sup>95</sup>")), "separate elements");
        assert_fails::<All>(&page(&format!("<p>{before}$24.95")), "a part of a number");
    }
    assert_fails::<Joined>(&page("<p><b>$24</b><sup>95</sup>"), "separate elements");
    assert_fails::<Joined>(&page("<p>"), "nothing matches");
}

#[test]
fn parse_takes_closures_and_functions_that_cannot_fail() {
    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(Into::into).collect()
    }
    #[derive(Item, Serialize)]
    struct Tea {
        #[css("b", parse = str::to_uppercase)]
        upper: String,
        #[css("b", parse = |text| text.len())]
        length: Option<usize>,
        #[css("b", parse = words)]
        words: Vec<String>,
        #[css("b", parse = |text| text.find('x'))]
        place: Option<usize>,
        #[css("i", parse = |text| u8::from_str_radix(text, 16), default = 1)]
        hex: u8,
    }
    assert_eq!(
        item::<Tea>(&page("<b>a b</b><i>ff</i>")),
        json!({"upper": "A B", "length": 3, "words": ["a", "b"], "place": null, "hex": 255})
    );
    assert_fails::<Tea>(&page("<b>a</b><i>zz</i>"), "could not be parsed: invalid digit");
}

#[test]
fn the_url_is_a_source() {
    #[derive(Item, Serialize)]
    struct Tea {
        #[page(url, re = r"/(\d+)$")]
        id: u64,
        #[css("link::attr(href)")]
        #[page(url)]
        canonical: Url,
    }
    let at = |url| Page::new(Url::parse(url).unwrap(), None, "");
    let url = "https://shop.example/tea/42";
    assert_eq!(item::<Tea>(&at(url)), json!({"id": 42, "canonical": url}));
    assert_fails::<Tea>(&at("https://shop.example/"), "has nothing for `re");
}

#[test]
fn a_string_of_data_may_be_read_as_markup() {
    #[derive(Item, Serialize)]
    struct Tea {
        #[json("/text", readable)]
        readable: String,
        #[json("/text", markdown, without = "i")]
        markdown: String,
        #[json("/text", html, without = "p:has(i)")]
        html: String,
    }
    assert_eq!(
        item::<Tea>(&body(r#"{"text": "<p><b>a</b> &amp; b</p><p><i>c</i></p>"}"#)),
        json!({"readable": "a & b\nc", "markdown": "**a** & b", "html": "<p><b>a</b> &amp; b</p>"})
    );
}

#[test]
fn a_query_is_a_field_made_at_run_time() {
    let html = "<p>1,5 or 2,5<script>app = {n: [1, 2], f: go()}</script>".to_owned()
        + &json_ld(r#"{"@type": "Product", "name": "Pot"}"#);
    let page = page(&html);
    let query = |name, arguments: &[&str]| Query::new(name, arguments).unwrap();
    let numbers =
        query("css", &["p"]).with("re", Some(r"[\d,]+")).unwrap().with("all", None).unwrap();
    assert_eq!(
        numbers.with("decimal", Some(",")).unwrap().read::<f64>(&page).unwrap().values,
        [1.5, 2.5]
    );
    assert_eq!(query("js", &["app", "/n"]).read::<u8>(&page).unwrap().values, [1, 2]);
    let missed = query("schema", &["Product", "/sku"]).read::<String>(&page).unwrap();
    assert_eq!(missed.miss.unwrap(), "the Product has no `sku`, only `name`");
    assert!(
        Query::new("json", &["a.b"]).is_err()
            && query("css", &["p"]).with("re", Some("(")).is_err()
    );

    let data = PageData::of(&page);
    assert_eq!(data.entities, [("Product".into(), r#"{"@type":"Product","name":"Pot"}"#.into())]);
    let app = r#"{"n":[1,2],"f":"is code, which is not run: `go()`"}"#;
    assert_eq!(data.variables, [("app".into(), app.into())]);
}
