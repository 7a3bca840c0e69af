//! Pages and selectors of hostile shapes. Work that was quadratic would not end in a test's time.

use typed_spider_select::{Document, Selector};

use crate::oracle::assert_same_tree;
use crate::{css, html, xpath};

#[test]
fn nesting_up_to_the_limit_is_kept() {
    let page = html(&format!("{}deep", "<div>".repeat(510)));
    assert!(!page.is_flattened());
    assert_same_tree(&page);
}

#[test]
fn deeper_elements_become_siblings_and_keep_their_text() {
    let (open, close) = ("<div>".repeat(100_000), "</div>".repeat(100_000));
    let page = html(&format!(
        "<main>{open}<p>a<br>b</p><script>1<i>2</script><a href=x>c</a>{close}<p>d</main>e"
    ));
    assert!(page.is_flattened());
    assert_eq!(xpath(&page, "count(//a/ancestor::*)"), ["512"]);
    assert_eq!(xpath(&page, "count(//div)"), ["100000"]);
    assert_eq!(xpath(&page, "//p | //script | //a[@href]"), ["a", "1<i>2", "c", "d"]);
    assert_eq!(xpath(&page, "/html/body/main/p | /html/body/text()"), ["d", "e"]);
    assert_eq!(xpath(&page, "/"), ["ab1<i>2cde"]);
}

#[test]
fn deep_xml_is_flattened_too() {
    let document = Document::new(Some("text/xml"), format!("{}<b>text</b>", "<a>".repeat(100_000)));
    assert_eq!(xpath(&document, "concat(count(//b/ancestor::*), //b)"), ["512text"]);
}

#[test]
fn unclosed_elements_in_many_cells_are_not_depth() {
    assert_same_tree(&html(&format!(
        "<table>{}",
        "<tr><td><font size=1><marquee>x</td>".repeat(700)
    )));
}

#[test]
fn reopened_formatting_cannot_multiply_a_page() {
    let open: String = (0..400).map(|n| format!("<b id={n}>")).collect();
    let page = html(&format!("<p>{open}{}", "<p>x".repeat(50_000)));
    assert_eq!(xpath(&page, "concat(count(//b), ' ', count(//p[. = 'x']))"), ["400 50000"]);
}

#[test]
fn many_attributes_and_many_names() {
    let attributes: String = (0..100_000).map(|n| format!(" a{n}={n} a0=again")).collect();
    let elements: String =
        (0..50_000).map(|n| format!("<element-{n}></element-{n}><body b{n}>")).collect();
    let page = html(&format!("<b{attributes}>{elements}"));
    assert_eq!(
        xpath(&page, "concat(count(//b/@*), //@a0, count(//b/*), count(//body/@*))"),
        ["10000005000050000"]
    );
}

#[test]
fn text_pushed_out_of_a_table_is_joined_once() {
    let page = html(&format!("<table>{}", "word <tr><td>&amp;</td>".repeat(50_000)));
    assert_eq!(xpath(&page, "string-length(//body/text())"), ["250000"]);
}

#[test]
fn paths_stay_linear() {
    const ROWS: usize = 60_000;
    let rows: String = (0..ROWS).map(|n| format!("<p id=p{n}><a href=p{n}>x</a></p>")).collect();
    let page = html(&format!("{}{rows}<hr>", "<div>".repeat(400)));
    for (source, expected) in [
        ("//div//div//div//a", ROWS),
        ("//*[last()]", ROWS + 403),
        ("//p/following-sibling::*[1]", ROWS),
        ("//p/following-sibling::hr[1]", 1),
        ("//p/preceding-sibling::p[last()]", 1),
        ("//a/following::hr[1]", 1),
        ("//a/preceding::a[2]", ROWS - 2),
        ("//a/following::a", ROWS - 1),
        ("//a/ancestor::div", 400),
        ("//p[following-sibling::hr]", ROWS),
        ("//p[not(preceding::hr)]", ROWS),
        ("//div[.//div[.//div[.//hr]]]", 398),
        ("//a[@href = //p/@id]", ROWS),
        ("//a[count(//p) > 1]", ROWS),
        ("//a[id(@href)]", ROWS),
    ] {
        assert_eq!(xpath(&page, &format!("count({source})")), [expected.to_string()], "{source}");
    }
    for (source, expected) in [
        ("p:nth-last-of-type(2n)", ROWS / 2),
        ("p:nth-child(odd of [id])", ROWS / 2),
        ("p ~ p + p", ROWS - 2),
        ("p:has(~ hr)", ROWS),
        ("p:not(hr ~ p)", ROWS),
        ("a:is(div div div div p a)", ROWS),
    ] {
        assert_eq!(css(&page, source).len(), expected, "{source}");
    }
}

#[test]
fn a_selector_nested_too_deeply_is_refused() {
    let nest =
        |open: &str, close: &str, count| format!("{}a{}", open.repeat(count), close.repeat(count));
    for (open, close) in
        [("(", ")"), ("a[", "]"), ("not(", ")"), ("-", ""), ("", "+1"), ("(", "+1+1+1+1)")]
    {
        let error = Selector::xpath(&nest(open, close, 100_000)).unwrap_err().to_string();
        assert!(error.contains("more than 64") && error.len() < 500, "{error}");
    }
    assert!(Selector::xpath(&nest("(", &format!("{})", "+1".repeat(30)), 30)).is_err());
    let error = Selector::css(&nest(":is(", ")", 100_000)).unwrap_err();
    assert!(error.to_string().contains("more than 64"));

    let page = html(&"<div>".repeat(100));
    assert_eq!(
        xpath(&page, &format!("count(//div{}{})", "[div".repeat(62), "]".repeat(62))),
        ["38"]
    );
    assert_eq!(css(&page, &format!("{}div{}", ":not(".repeat(62), ")".repeat(62))).len(), 100);
}

#[test]
fn a_long_flat_selector_is_no_deeper_than_a_short_one() {
    let page = html("<p>x");
    assert_eq!(xpath(&page, &format!("//p{}", "/../p".repeat(20_000))), ["x"]);
    assert_eq!(xpath(&page, &format!("//p[{}. = 'x']", ". = 'y' or ".repeat(20_000))), ["x"]);
    assert_eq!(css(&page, &format!("{}p", "a, ".repeat(20_000))), ["x"]);
    assert_eq!(css(&page, &format!("p:not({}p)", "a ".repeat(20_000))), ["x"]);
}

#[test]
fn closed_templates_and_objects_leave_the_tree_as_it_should_be() {
    for fragment in ["<li><template><p>x</p></template></li>", "<object><b>x</b></object>"] {
        assert_same_tree(&html(&format!("{}<p><b>bold<p>reopened", fragment.repeat(8000))));
    }
}

#[test]
fn objects_that_are_never_closed_cannot_stop_the_parser() {
    let page = html(&format!("<table>{}", "<tr><td><object><b>x</b></td>".repeat(20_000)));
    assert_eq!(xpath(&page, "count(//td/object/b)"), ["20000"]);
}
