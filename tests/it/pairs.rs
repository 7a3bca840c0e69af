//! The `pairs` option: maps from tables and description lists.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use typed_spider::prelude::*;

use crate::support::{page, seeded};

#[derive(Item, Debug)]
struct One {
    #[css("table, dl", pairs)]
    specs: BTreeMap<String, String>,
}

#[derive(Item, Debug)]
struct Many {
    #[css("table, dl", pairs)]
    specs: BTreeMap<String, Vec<String>>,
}

fn one(html: &str) -> Value {
    json!(One::extract(&page(html)).unwrap().specs)
}

#[test]
fn rows_and_terms_become_entries() {
    for html in [
        "<table><tr><th>Net\n weight:<td> 50 g <tr><th>Origin<td>Japan</table>",
        "<table><tr><td>Net weight<td>50 g<tr><td colspan=2>More<tr><td>Origin<td>:<td>Japan<td></table>",
        "<table><tr><th>Name<th>Value<tr><td>Net weight<td>50 g<tr><td>Origin<td>Japan</table>",
        "<table><tr><th>Net weight<td>50 g<th>Origin<td>Japan<tr><th>Empty<td></table>",
        "<table><tr><td>Net weight:<td>50 g<td>Origin：<td>Japan</table>",
        "<table><tr><th rowspan=2>Tea<td>Net weight<td>50 g<tr hidden><td>Origin<td>Japan</table>",
        "<table><tr><td><table><tr><th>Net weight<td>50 g</table><td><dl><dt>Origin<dd>Japan</table>",
        "<dl><div><dt>Net weight<dd>50 g</div><dt>Empty<dt>Origin<dd>Japan</dl>",
        "<dl><dt>Net weight<dd>50 g</dl><table><tr><th>Origin<td>Japan<tr><th>Origin<td>Japan</table>",
    ] {
        assert_eq!(one(html), json!({"Net weight": "50 g", "Origin": "Japan"}), "{html}");
    }
    let nested = "<table><tr><th>Size<td><table><tr><th>Width<td>4</table></table>";
    assert_eq!(one(nested), json!({"Size": "Width 4"}));
    assert_eq!(one("<p>nothing"), json!({}));
}

#[test]
fn rows_may_be_selected_one_by_one_and_read_inside_a_row_item() {
    #[derive(Item)]
    #[item(each = css("section"))]
    struct Tea {
        #[css("tr", pairs, without = xpath("./*[3]"))]
        specs: BTreeMap<String, String>,
    }
    let table =
        |grams| format!("<section><table><tr><td>Weight<td>{grams}<td>Edit</table></section>");
    let teas = Tea::extract_all(&page(&(table(50) + &table(100))));
    let specs: Vec<_> = teas.into_iter().map(|tea| tea.unwrap().specs).collect();
    assert_eq!(json!(specs), json!([{"Weight": "50"}, {"Weight": "100"}]));
}

#[test]
fn deep_and_long_tables_are_read() {
    let deep = "<table><tr><td>".repeat(100) + "<dl><dt>Origin<dd>Japan";
    assert_eq!(one(&deep), json!({"Origin": "Japan"}));
    let rows: String = (0..20_000).map(|n| format!("<tr><th>{n}<td>a")).collect();
    assert_eq!(One::extract(&page(&format!("<table>{rows}"))).unwrap().specs.len(), 20_000);
}

proptest::proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_markup_gives_a_map_or_an_error_that_names_a_fix(
        html in "(</?(table|thead|tr|th|td|dl|dt|dd)( rowspan=[0-3])?>|a|b:|:){0,30}"
    ) {
        match Many::extract(&page(&format!("<table><tr>{html}"))) {
            Ok(many) => assert!(many.specs.keys().all(|label| !label.is_empty())),
            Err(error) => assert!(error.to_string().contains("`without`"), "{error}"),
        }
    }
}

#[test]
fn a_repeated_label_is_an_error_unless_the_map_holds_lists() {
    for html in [
        "<dl><dt>Colour<dd>Red<dd>Green</dl>",
        "<table><tr><th>Colour<td>Red<tr><th>Colour:<td>Green</table>",
        "<table><tr><th>Colour<td>Red<td>Green</table>",
        "<table><tr><th rowspan=2>Colour<td>Red<tr><td>Green</table>",
    ] {
        let error = One::extract(&page(html)).unwrap_err().to_string();
        assert!(error.contains(r#"specs["Colour"]"#) && error.contains("`Vec`"), "{error}");
        let many = Many::extract(&page(html)).unwrap();
        assert_eq!(json!(many.specs), json!({"Colour": ["Red", "Green"]}), "{html}");
    }
}

#[test]
fn a_value_whose_label_is_in_doubt_is_an_error() {
    for (html, reason) in [
        ("<table><tr><td>Weight<td>50 g<td>Origin<td>Japan</table>", "4 cells"),
        ("<table><tr><th>Weight<th>Origin<tr><td>50 g<td>Japan</table>", "one row below"),
        (
            "<table><thead><tr><td>Weight<td>Origin<tbody><tr><td>50 g<td>Japan</table>",
            "one row below",
        ),
        ("<table><tr><th>Weight<td>50 g<tr><td><td>100 g</table>", "no label"),
        ("<dl><dt>Weight<dd>50 g</dl><dl><dd>Japan</dl>", "no label"),
    ] {
        let error = Many::extract(&page(html)).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn values_are_converted_as_a_fields_are() {
    #[derive(Item, Debug)]
    struct Tea {
        #[css("#none", pairs)]
        #[css("dl", pairs, decimal = ',', re = r"[\d,]+", without = "small")]
        numbers: HashMap<String, f64>,
        #[css("dl", pairs, markdown)]
        ordered: Vec<(String, Option<String>)>,
        #[css("dl", pairs, parse = str::parse::<String>)]
        parsed: Option<BTreeMap<String, String>>,
        #[css("#none", pairs)]
        missing: Option<BTreeMap<String, String>>,
    }
    let html = "<dl><dt>Sugar<small>1</small><dd><small>7</small><b>0,5</b> g<dt>Fat<dd></dl>";
    let tea = Tea::extract(&page(html)).unwrap();
    assert_eq!(json!(tea.numbers), json!({"Sugar": 0.5}));
    assert_eq!(json!(tea.ordered), json!([["Sugar1", "7**0,5** g"], ["Fat", null]]));
    assert_eq!(json!([tea.parsed, tea.missing]), json!([{"Sugar1": "70,5 g"}, null]));

    let error = Tea::extract(&page("<dl><dt>Fat<dd>1,2,3</dl>")).unwrap_err();
    assert_eq!(error.fields()[0].field, r#"numbers["Fat"]"#);
    assert_eq!(error.fields()[0].selector, "dl");
}
