use std::collections::BTreeMap;

use proptest::prelude::*;
use serde::Deserialize;

use super::*;
use crate::support::{page, seeded};

#[derive(Item, Serialize)]
struct Whole {
    #[json("")]
    all: Value,
}

#[derive(Item, Serialize)]
#[item(each = json("/data/stores"))]
struct Store {
    #[json("/latitude")]
    #[json("/geo/lat")]
    lat: Option<f64>,
    #[json("/brand", absolute)]
    brand: String,
}

#[test]
fn a_body_is_read_as_browsers_and_sites_write_it() {
    for (text, expected) in [
        (r#"{"a": "Nice \ud83d"}"#, json!({"a": "Nice \u{fffd}"})),
        (")]}',\n[1]", json!([1])),
        ("for (;;);{\"a\": 1}", json!({"a": 1})),
        ("\u{feff}/* c */ {a: 'b', // d\n c: [1, 2,],}", json!({"a": "b", "c": [1, 2]})),
        (
            "{a: undefined, b: !0, c: !1, d: .5, e: 0x10}",
            json!({"a": null, "b": true, "c": false, "d": 0.5, "e": 16}),
        ),
        (r#"{a: JSON.parse('{"b": "\\u00e9"}')}"#, json!({"a": {"b": "é"}})),
        (r#"jQuery123({"a": 1});"#, json!({"a": 1})),
        ("{\"a\": 1}\n{\"a\": 2}\n", json!([{"a": 1}, {"a": 2}])),
        (r#"{"zip": 01234, "path": "C:\docs"}"#, json!({"zip": "01234", "path": "C:\\docs"})),
        ("null", json!(null)),
    ] {
        assert_eq!(item::<Whole>(&body(text))["all"], expected, "{text}");
        assert_eq!(body(text).json::<Value>().unwrap(), expected, "{text}");
    }
    let long = "123456789012345678901234567890";
    assert_eq!(item::<Whole>(&body(long))["all"], long);
}

#[test]
fn what_has_no_one_reading_is_an_error() {
    for text in [
        "",
        "<h1>Busy</h1>",
        "Error(404)",
        r#"{"a": [1, 2"#,
        r#"{"a": "5" pot"}"#,
        "[1 2]",
        "{a: f()}",
    ] {
        assert!(Whole::extract(&body(text)).is_err(), "{text}");
        assert!(body(text).json::<Value>().is_err(), "{text}");
    }
    assert_fails::<Store>(&body("<h1>Busy</h1>"), "the body is not JSON");
    assert_eq!(rows::<Store>(&body("<h1>Busy</h1>")), json!(["failed"]));
}

#[test]
fn one_bad_row_fails_alone() {
    let text = r#"{"brand": "Tea", "data": {"stores": [{"latitude": -29.8}, {"latitude": "north"},
        {"latitude": null, "geo": {"lat": "-29.8"}}, load(), null, {}]}}"#;
    let store = |lat: Option<f64>| json!({"lat": lat, "brand": "Tea"});
    assert_eq!(
        rows::<Store>(&body(text)),
        json!([store(Some(-29.8)), "failed", store(Some(-29.8)), "failed", store(None)])
    );
    assert_fails::<Store>(
        &body(r#"{"data": {"shops": []}}"#),
        "`/data` has no `stores`, only `shops`",
    );
}

#[test]
fn pointers_spread_over_arrays_and_enter_strings() {
    #[derive(Item, Serialize)]
    #[item(nested)]
    struct Size {
        #[json("/g")]
        grams: Option<u32>,
    }
    #[derive(Item, Serialize)]
    struct Tea {
        #[json("/sizes/g")]
        all: Vec<u32>,
        #[json("/sizes/g")]
        column: Vec<Option<u32>>,
        #[json("/sizes/2/g")]
        third: u32,
        #[json("/sizes")]
        sizes: Vec<Size>,
        #[json("/by/*/n", join = "+")]
        names: String,
        #[json("/inner/a~1b")]
        inner: bool,
        #[json("/by")]
        object: Option<String>,
        #[json("/by", exists)]
        has_object: bool,
        #[json("/none", exists)]
        has_null: bool,
        #[json("/price", decimal = ',')]
        price: f64,
    }
    let text = r#"{"sizes": [{"g": 50}, {}, {"g": 1e2}], "by": {"x": {"n": "a"}, "y": {"n": "b &amp;"}},
        "inner": "{\"a/b\": true}", "none": null, "price": 1.234}"#;
    assert_eq!(
        item::<Tea>(&body(text)),
        json!({
            "all": [50, 100], "column": [50, null, 100], "third": 100,
            "sizes": [{"grams": 50}, {"grams": null}, {"grams": 100}], "names": "a+b &amp;",
            "inner": true, "object": null, "has_object": true, "has_null": false, "price": 1.234,
        })
    );
}

#[test]
fn the_json_option_gives_any_serde_type() {
    #[derive(Deserialize, Serialize)]
    struct Point {
        x: u8,
    }
    #[derive(Item, Serialize)]
    struct Map {
        #[json("/one", json)]
        one: Point,
        #[json("/many", json)]
        many: Vec<Point>,
        #[json("/gaps", json)]
        gaps: Vec<Option<Point>>,
        #[json("/none", json)]
        none: Option<Point>,
        #[json("/text", json)]
        text: BTreeMap<String, u8>,
    }
    let text = r#"{one: {x: 1, y: go()}, many: [{x: 2}], gaps: [null, {x: 3}], none: null, text: '{"a": 4}'}"#;
    assert_eq!(
        item::<Map>(&body(text)),
        json!({"one": {"x": 1}, "many": [{"x": 2}], "gaps": [null, {"x": 3}], "none": null, "text": {"a": 4}})
    );
    assert_fails::<Map>(
        &body(&text.replace("x: 1", "x: f()")),
        "at `x`: it is code, which is not run: `f()`",
    );
}

#[test]
fn a_row_that_is_an_element_holds_json() {
    #[derive(Item, Serialize)]
    #[item(each = css("script.tea"))]
    struct Tea {
        #[json("/name")]
        name: String,
    }
    let html = "<script class=tea>{name: 'a'}</script><script class=tea>{name</script>";
    assert_eq!(rows::<Tea>(&page(html)), json!([{"name": "a"}, "failed"]));
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "(?s).{0,8}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 100, 40, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec(("(?s).{0,2}", inner), 0..40).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn strict_json_reads_as_serde_reads_it(value in any_json()) {
        prop_assert_eq!(&item::<Whole>(&body(&format!("{value:#}")))["all"], &value);
        let script = format!("<script>var data = {}; go()</script>", value.to_string().replace('<', "\\u003c"));
        prop_assert_eq!(page(&script).js::<Value>("data", "").unwrap(), value);
    }
}
