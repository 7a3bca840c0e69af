//! Fields of one value, from one page.

use typed_spider_suggest::{find, read_lines};

use crate::{attributes, learn, page, read};

#[test]
fn a_selector_is_anchored_on_meaning() {
    let cases = [
        ("name", "Sencha", "<nav><a>Sencha</a></nav><h1>Sencha</h1>", r#"#[css("h1")]"#),
        (
            "sku",
            "S-1",
            "<p>New<p class='mt-2 css-1x2y3z' itemprop=sku>S-1",
            r#"#[css("[itemprop=sku]")]"#,
        ),
        ("price", "$4", "<b class='text-lg bold price'>$4</b>", r#"#[css(".price")]"#),
        (
            "price",
            "$4",
            "<b>New</b><b class=Card_price__x7Yz2>$4</b>",
            r#"#[css("[class*=Card_price__]")]"#,
        ),
        (
            "price",
            "$4",
            "<i class=price>$9</i><p id=offer>Now <i class=price>$4</i>",
            r##"#[css("#offer .price")]"##,
        ),
        (
            "by",
            "Ann",
            "<meta name=author content=Ann>",
            r#"#[css("meta[name=author]::attr(content)")]"#,
        ),
        (
            "origin",
            "Japan",
            "<table><tr><th>Weight<td>50 g<tr><th>Origin<td>Japan</table>",
            r#"#[xpath("//th[.='Origin']/following-sibling::td[1]")]"#,
        ),
        (
            "origin",
            "Japan",
            "<p><b>Weight:</b> 50 g<br><b>Origin:</b> Japan",
            r#"#[xpath("//b[.='Origin:']/following-sibling::text()[1]")]"#,
        ),
        (
            "name",
            "Tea & Co",
            r#"<script type=application/ld+json>{"@type": "Product", "name": "Tea &amp; Co"}</script>"#,
            r#"#[schema("Product", "/name")]"#,
        ),
        (
            "stock",
            "12",
            "<script>var state = {tea: {stock: 12}}</script>",
            r#"#[js("state", "/tea/stock")]"#,
        ),
        ("sku", "S-1", "<script>var sku = 'S-1';</script>", r#"#[js("sku")]"#),
        ("name", "Sencha", r#"{"tea": {"name": "Sencha"}}"#, r#"#[json("/tea/name")]"#),
    ];
    for (name, value, html, expected) in cases {
        assert_eq!(attributes(&learn(html, &[(name, value)]).fields[0]), expected, "{html}");
    }
}

#[test]
fn a_proposal_carries_over_to_another_page() {
    let cases = [
        ("<title>Sencha | Hill Tea</title>", "Sencha", "<title>A | B | Hill Tea</title>", "A | B"),
        ("<p class=stock>Only 12 left", "12", "<p class=stock>Only 1,300 left", "1,300"),
        (
            "<li>Weight: 50 g<li>Origin: Japan",
            "Japan",
            "<li>Origin: Sri Lanka<li>Weight: 1 g",
            "Sri Lanka",
        ),
        (
            "<time datetime=2026-05-02T10:00>May</time>",
            "2026-05-02",
            "<time datetime=2027-01-30T09:00>",
            "2027-01-30",
        ),
        ("<h1>Sencha <small>new</small></h1>", "Sencha", "<h1>Assam</h1>", "Assam"),
        ("<h1>Green\n  <i>tea</i>&nbsp;１</h1>", "Greentea 1", "<h1>Black\n tea</h1>", "Black tea"),
        ("<h1 id=tea-4711 class=sencha>Sencha</h1>", "Sencha", "<h1 id=tea-12>Assam</h1>", "Assam"),
        (
            "<img class=photo src=../1.jpg>",
            "https://shop.example/1.jpg",
            "<img class=photo src=/2.jpg>",
            "https://shop.example/2.jpg",
        ),
        ("<p>Tea", "4711", "<p>Coffee", "4711"),
        ("<p>Weight: 50 g", "50 g", "<p>Weight: 1.5 kg", "1.5 kg"),
        (
            "<table><tr><th>Tea<th>Origin<tr><td>Sencha<td>Japan</table>",
            "Japan",
            "<table><tr> <th>Tea</th> <th>Origin<tr><td>Assam<td>India</table>",
            "India",
        ),
    ];
    for (html, value, other, expected) in cases {
        let field = &learn(html, &[("value", value)]).fields[0];
        assert_eq!(read(field, other), [expected], "{}", attributes(field));
    }
}

#[test]
fn data_and_markup_back_each_other_up() {
    let html = r#"<script type=application/ld+json>{"@type": "Product", "name": "Sencha"}</script><h1>Sencha</h1>"#;
    let field = &learn(html, &[("name", "Sencha")]).fields[0];
    assert_eq!(attributes(field), r#"#[schema("Product", "/name")] #[css("h1")]"#);
}

#[test]
fn the_type_is_the_narrowest_that_reads_the_value() {
    let cases = [
        ("cost", "4,35 €", "Price"),
        ("value", "US$ 5", "Price"),
        ("stock", "12", "i64"),
        ("rating", "4.5", "f64"),
        ("added", "3 March 2024", "typed_spider::jiff::civil::Date"),
        ("added", "2024-03-03T10:00:00Z", "typed_spider::jiff::Timestamp"),
        ("brewing", "PT3M", "typed_spider::jiff::SignedDuration"),
        ("home", "https://tea.example/", "Url"),
        ("added", "03/04/2020", "String"),
        ("isbn", "0312605390", "String"),
        ("title", "1984", "String"),
        ("weight", "50 g", "String"),
        ("phone", "555-12-2010", "String"),
    ];
    for (name, value, expected) in cases {
        let suggestion = learn(&format!("<p id=own>{value}"), &[(name, value)]);
        assert_eq!(suggestion.fields[0].rust_type(), expected, "{value}");
    }
    let dated = learn("<time>11-23-2010</time>", &[("added", "11-23-2010")]);
    assert_eq!(attributes(&dated.fields[0]), r#"#[css("time", order = "mdy")]"#);
}

#[test]
fn a_value_that_is_not_there_is_an_error_with_the_nearest_text() {
    let suggestion =
        learn("<h1>Sencha</h1><b>4,35 €</b>", &[("name", "Sencha"), ("price", "4.35 €")]);
    assert_eq!(
        suggestion.errors(),
        [r#"price: "4.35 €" is not in tea.html; the nearest text is "4,35 €""#]
    );
    assert_eq!(attributes(&suggestion.fields[0]), r#"#[css("h1")]"#);

    let empty = learn("<div id=root></div><script src=app.js></script>", &[("name", "Sencha")]);
    assert!(empty.errors()[0].contains("seems to need rendering"));
}

#[test]
fn a_part_of_a_word_or_a_number_is_not_the_value() {
    for value in ["Sen", "35", "12"] {
        assert!(find(&page("<p>Sencha costs 4.35 for 120 g"), value, 1).is_err(), "{value}");
    }
}

#[test]
fn a_file_of_examples_keeps_order_and_digits() {
    let lines = read_lines(r#"{"page": "a", "fields": {"z": 4.50, "a": ["x", 1]}}"#).unwrap();
    let fields: Vec<_> =
        lines[0].fields.iter().map(|(name, label)| (&**name, label.values())).collect();
    assert_eq!(fields, [("z", vec!["4.50"]), ("a", vec!["x", "1"])]);
    let error = read_lines("\n{\"page\": \"a\", \"fields\": {\"z\": {}}}").unwrap_err().to_string();
    assert!(error.contains(r#""z" is not text"#) && error.contains("line 2"), "{error}");
}

#[test]
fn an_amount_before_its_unit_may_have_thousands_or_no_decimals() {
    let html = |price| format!("<h1>Tee</h1><span class=price>{price}\u{a0}€ *</span>");
    let suggestion = learn(&html("11,59"), &[("price", "11,59 €")]);
    for price in ["1.174,54", "12"] {
        assert_eq!(read(&suggestion.fields[0], &html(price)), [format!("{price} €")]);
    }
}
