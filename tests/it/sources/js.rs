use super::*;
use crate::support::page;

fn script(code: &str) -> Page {
    page(&format!("<script>{code}</script>"))
}

#[derive(Item, Serialize)]
struct Stock {
    #[js("state", "/product/stock")]
    stock: Option<u32>,
}

#[test]
fn a_variable_is_found_however_it_is_given() {
    for code in [
        "var state = {product: {stock: 3}}",
        "window.state={product:{stock:3}},go()",
        "window['state'] = other = {product: {stock: '3'}};",
        "const a = 1, state = Object.freeze({product: {stock: 3}})",
        r#"self.state = JSON.parse("{\"product\":{\"stock\":3}}");"#,
        "var state = state || {}; state.product = {stock: 3};",
        "let state = null; $(function () { state = {product: {stock: 3}} })",
        "// state = {product: {stock: 1}}\nx = 'state = 2'; y = /state = '/; state = {product: {stock: 3}}",
        "other.state = {product: {stock: 1}}; mystate = 2; if (state == 1) {} state = {product: {stock: 3}}",
        "state = {load() { return '}' }, at: new Date(1, 2), t: `${a}`, product: {stock: 3}}",
    ] {
        assert_eq!(item::<Stock>(&script(code))["stock"], 3, "{code}");
    }
    let by_id = r#"<script id=state type=application/json>{"product": {"stock": 3}}</script>"#;
    assert_eq!(item::<Stock>(&page(by_id))["stock"], 3);
    assert_eq!(item::<Stock>(&script("other = 1"))["stock"], Value::Null);
}

#[test]
fn a_value_that_code_may_change_is_an_error() {
    for (code, reason) in [
        ("state = {product: {stock: 3 + n}}", "is code, which is not run: `3 + n`"),
        ("state = {product: {stock: 3, ...more}}", "is code"),
        ("state = load()", "is code"),
        ("state = {product: {stock: 3}}; state.product.stock += 1", "is changed by code"),
        ("state = {product: {stock: 3}}; state = {product: {stock: 4}}", "different values"),
        ("state = {product: {stock: 3}}; Object.assign(state.product, {stock: 4})", "different"),
        ("state = {product: {stock: 3}}; $.extend(state, load())", "is code"),
        ("state = {product: {stock: 3", "is malformed"),
    ] {
        assert_fails::<Stock>(&script(code), reason);
    }
    for code in [
        "state = {}; Object.assign(state, {product: {stock: 3}})",
        "state = {product: {stock: 3}}; Object.assign(state, {user: 1})",
        "state = {product: {stock: 3}}; Object.assign({}, state, load())",
    ] {
        assert_eq!(item::<Stock>(&script(code))["stock"], 3, "{code}");
    }
}

#[test]
fn a_global_comes_before_a_local_unless_it_may_be_waiting() {
    let read = |code| script(code).js::<u8>("price", "").ok();
    assert_eq!(read("var price = 4; function f() { var price = 5 }"), Some(4));
    assert_eq!(read("var price = 0; function f() { price = g() }"), Some(0));
    assert_eq!(read("var price = 0; $(function () { price = 5 })"), None);
}

#[test]
fn rows_come_from_variables_properties_and_calls() {
    macro_rules! names {
        ($each:literal, $code:literal) => {{
            #[derive(Item, Serialize)]
            #[item(each = js($each))]
            struct Store {
                #[json("/n")]
                n: u8,
            }
            rows::<Store>(&script($code))
        }};
    }
    let expected = json!([{"n": 1}, "failed", {"n": 3}]);
    assert_eq!(names!("stores", "stores = [{n: 1}, {n: x}, {n: 3}]"), expected);
    assert_eq!(names!("stores:", "init({zoom: 2, stores: [{n: 1}, {n: x}, {n: 3}]})"), expected);
    assert_eq!(
        names!("all.push()", "all.push({n: 1}); all.push({n: x}); all.push({n: 3})"),
        expected
    );
    assert_eq!(names!("all", "all = []; all.push({n: 1})"), json!(["failed"]));
}

#[test]
fn each_row_reads_its_own_script() {
    #[derive(Item, Serialize)]
    #[item(each = css("li"))]
    struct Tea {
        #[js("id")]
        id: Option<u8>,
        #[js("shop")]
        shop: String,
    }
    let html = "<script>shop = 'a'</script><ul><li><script>id = 1</script><li><li><script>id = 3</script></ul>";
    let tea = |id: Option<u8>| json!({"id": id, "shop": "a"});
    assert_eq!(rows::<Tea>(&page(html)), json!([tea(Some(1)), tea(None), tea(Some(3))]));
}

#[test]
fn a_callback_reads_variables() {
    let page = script("app = {ids: [1, 2], next: f()}");
    assert_eq!(page.js::<Vec<u8>>("app.ids", "").unwrap(), [1, 2]);
    for (name, pointer, reason) in [
        ("app", "", "at `next`: it is code"),
        ("app", "/id", "has no `id`, only `ids`, `next`"),
        ("ap", "", "no script gives `ap` a value"),
        ("app", "ids", "starts with `/`"),
    ] {
        let error = page.js::<Value>(name, pointer).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}
