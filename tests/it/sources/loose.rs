//! APIs that do not keep to their types.

use std::collections::BTreeMap;

use typed_spider::jiff::civil::Date;

use super::*;
use crate::support::page;

#[test]
fn an_item_names_the_texts_that_are_no_value() {
    #[derive(Item, Serialize)]
    #[item(each = json(""), null = ["N/A", "Néant"])]
    struct Store {
        phone: Option<String>,
        #[json("/rating")]
        #[json("/stars")]
        rating: Option<f64>,
        #[json("/opened", null = "0000-00-00")]
        opened: Option<Date>,
    }
    let stores = r#"[
        {"phone": " n/a ", "rating": "NÉANT", "stars": 4, "opened": "0000-00-00"},
        {"phone": "N/A yet", "rating": "4.5", "opened": "N/A"},
        {"phone": "0000-00-00", "rating": "", "opened": "2024-03-04"},
        {"rating": "-"}]"#;
    assert_eq!(
        rows::<Store>(&body(stores)),
        json!([
            {"phone": null, "rating": 4.0, "opened": null},
            {"phone": "N/A yet", "rating": 4.5, "opened": null},
            {"phone": "0000-00-00", "rating": null, "opened": "2024-03-04"},
            "failed",
        ])
    );
}

#[test]
fn a_null_is_absent_in_every_shape() {
    #[derive(Item, Serialize)]
    #[item(null = "-")]
    struct Sizes {
        #[css("td")]
        first: Option<u32>,
        #[css("td", default = 7)]
        or_default: u32,
        #[css("td")]
        list: Vec<u32>,
        #[css("td")]
        column: Vec<Option<u32>>,
        #[css("td", join = "/")]
        joined: String,
        #[css("tr", re = r"^\w+ (.*)")]
        picked: Vec<u32>,
        #[css("table", pairs)]
        pairs: BTreeMap<String, u32>,
    }
    assert_eq!(
        item::<Sizes>(&page("<table><tr><th>S<td>-<tr><th>M<td>50<tr><th>L<td>90</table>")),
        json!({
            "first": null, "or_default": 7, "list": [50, 90], "column": [null, 50, 90],
            "joined": "50/90", "picked": [50, 90], "pairs": {"M": 50, "L": 90},
        })
    );
}

#[test]
fn an_error_about_a_placeholder_names_its_fix() {
    #[derive(Item, Serialize)]
    struct Store {
        #[json("/a")]
        rating: Option<f64>,
        #[json("/a")]
        opened: Option<Date>,
        #[json("/a", null = "n/a", null = "-")]
        name: String,
    }
    let page = body(r#"{"a": "N/A"}"#);
    let fix = r#"if it stands for no value, add `null = "N/A"`"#;
    assert_fails::<Store>(&page, &format!(r#"rating: "N/A" is not a number; {fix}"#));
    assert_fails::<Store>(&page, &format!(r#"opened: "N/A" is not a date; {fix}"#));
    assert_fails::<Store>(&page, r#"name: "N/A" stands for no value; if it may be missing, use"#);
}

#[test]
fn a_bool_is_read_as_apis_write_it() {
    #[derive(Item, Serialize)]
    struct Flags {
        #[json("")]
        all: Vec<bool>,
    }
    let all = |text| item::<Flags>(&body(text))["all"].clone();
    assert_eq!(all(r#"[true, 1, "1", "Y", "yes", "T", "On"]"#), json!(vec![true; 7]));
    assert_eq!(all(r#"[false, 0, "0", "N", "NO", "f", "off"]"#), json!(vec![false; 7]));
    for other in ["[2]", "[-1]", r#"["not yet"]"#] {
        assert_fails::<Flags>(&body(other), "add `parse` to say which texts are true");
    }
}

#[test]
fn a_bare_field_of_a_row_reads_the_key_of_its_name() {
    #[derive(Item, Serialize)]
    #[item(each = json(""))]
    struct Store {
        open_all_day: bool,
        r#type: Option<String>,
        services: Vec<String>,
    }
    let stores = r#"[
        {"open_all_day": 1, "OpenAllDay": 0, "type": "mall", "services": ["", "atm"]},
        {"openAllDay": "N", "Type": 7, "Services": ""},
        {"OpenAllDay": true, "services": "atm"},
        {"open": true}]"#;
    assert_eq!(
        rows::<Store>(&body(stores)),
        json!([
            {"open_all_day": true, "type": "mall", "services": ["", "atm"]},
            {"open_all_day": false, "type": "7", "services": []},
            {"open_all_day": true, "type": null, "services": ["atm"]},
            "failed",
        ])
    );
}

#[test]
fn a_bare_field_of_a_nested_item_reads_its_key_too() {
    #[derive(Item, Serialize)]
    #[item(nested, null = "N/A")]
    struct Address {
        #[json("/town")]
        city: String,
        post_code: Option<u32>,
    }
    #[derive(Item, Serialize)]
    #[item(nested)]
    struct Day {
        is_open: bool,
    }
    #[derive(Item, Serialize)]
    #[item(each = json(""))]
    struct Store {
        address: Option<Address>,
        days: Vec<Day>,
    }
    let stores = r#"[
        {"address": {"town": "Uji", "postCode": "611"}, "days": [{"IsOpen": "Y"}, {"is_open": 0}]},
        {"address": {"town": "Uji", "post_code": "n/a"}, "postCode": 5},
        {"address": null},
        {"days": [{"open": "Y"}]}]"#;
    assert_eq!(
        rows::<Store>(&body(stores)),
        json!([
            {"address": {"city": "Uji", "post_code": 611}, "days": [{"is_open": true}, {"is_open": false}]},
            {"address": {"city": "Uji", "post_code": null}, "days": []},
            {"address": null, "days": []},
            "failed",
        ])
    );
}

#[test]
fn set_param_replaces_each_pair_of_its_name_and_no_other() {
    for (query, wanted) in [
        ("", "p+n=2"),
        ("?p+n=1", "p+n=2"),
        ("?p%20n=1&a=%2f,b&p+n&flag&p+n2=1#top", "a=%2f,b&flag&p+n2=1&p+n=2"),
    ] {
        let request = Request::get(format!("https://shop.example/api{query}")).set_param("p n", 2);
        assert_eq!(request.url().query(), Some(wanted));
    }
}
