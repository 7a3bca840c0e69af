//! XPath 1.0 and Parsel's additions, case by case.

use typed_spider_select::Selector;

use crate::{html, xpath};

const PAGE: &str = "<html lang=en-GB><body><ul id=u class='menu main'><li>1</li><li>2</li><!--c--><li>x</li></ul>\
    <ol id=o title=u><li>4</li><li> 5 </li></ol><P DATA-X=y>a  <b>b</b>\nc</P><svg viewBox=v><clipPath/></svg>";

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let page = html(PAGE);
    for (source, expected) in cases {
        assert_eq!(xpath(&page, source).join("|"), *expected, "{source}");
    }
}

#[test]
fn paths() {
    check(&[
        ("//li[1]", "1|4"),
        ("(//li)[last()]", " 5 "),
        ("//li[last()-1]", "2|4"),
        ("//li[position() > 1][1]", "2| 5 "),
        ("//li[. > 1][1]", "2|4"),
        ("//ol/li[2]/preceding::li[2]", "x"),
        ("//b/ancestor::*[last()]/@lang", "en-GB"),
        ("//@id/following::li[1]", "1|4"),
        ("//@title/../@id | //comment()", "c|o"),
        ("body/ul/@id", "u"),
        ("html/body/ul/@id", "u"),
        ("//p/@data-x | //P/@DATA-X | //svg[clipPath]/@viewBox", "y|v"),
        ("id('o u')/@id", "u|o"),
        ("id(//@title)/li[2]", "2"),
        ("//*[has-class('main', 'menu')]/@id", "u"),
        ("//*[has-class('men')]", ""),
        ("//li[re:test(., '^X$', 'i')]", "x"),
        ("//*[@id = //@title]/@id", "u"),
        ("//ul[contains(@missing, '')]/@id", "u"),
        ("//ul[@missing != 'x']", ""),
    ]);
}

#[test]
fn strings() {
    check(&[
        ("normalize-space(//p)", "a b c"),
        ("concat(1, true(), 'x', //li)", "1truex1"),
        ("substring('12345', 1.5, 2.6)", "234"),
        ("substring('12345', 0, 3)", "12"),
        ("substring('12345', 0 div 0, 3)", ""),
        ("substring('12345', -42, 1 div 0)", "12345"),
        ("substring('12345', -1 div 0, 1 div 0)", ""),
        ("substring('€12', 2)", "12"),
        ("substring-before('a/b/c', '/')", "a"),
        ("substring-after('a/b/c', '/')", "b/c"),
        ("substring-after('abc', '')", "abc"),
        ("substring-after('abc', 'x')", ""),
        ("translate('--aaa--', 'a-a', 'A')", "AAA"),
        ("string-length('中文')", "2"),
        ("name(//@*)", "lang"),
        ("//li[lang('en')][string() = 'x']", "x"),
    ]);
}

#[test]
fn numbers() {
    check(&[
        ("1 + 2 * 3 - -1", "8"),
        ("7 mod -2", "1"),
        ("-7 mod 2", "-1"),
        ("1div 0", "Infinity"),
        ("0 div 0", "NaN"),
        ("-0", "0"),
        (".5 + 1.", "1.5"),
        ("1000000 * 1000000 * 1000000 * 1000", "1000000000000000000000"),
        ("round(2.5)", "3"),
        ("round(-2.5)", "-2"),
        ("1 div round(-0.2)", "-Infinity"),
        ("floor(-1.5) + ceiling(1.2)", "0"),
        ("number('1e3')", "NaN"),
        ("number('+1')", "NaN"),
        ("number(' -.5 ')", "-0.5"),
        ("sum(//ol/li)", "9"),
        ("sum(//nothing)", "0"),
        ("count(//div) div count(//*) * count(//mod)", "0"),
    ]);
}

#[test]
fn comparisons() {
    check(&[
        ("//li = 5", "true"),
        ("//li = '5'", "false"),
        ("//li != //li", "true"),
        ("//b != //b", "false"),
        ("//ul/li = //ol/li", "false"),
        ("//ul/li < //ol/li", "true"),
        ("//ul/li >= //ol/li", "false"),
        ("4 < //li", "true"),
        ("//nothing = false()", "true"),
        ("//nothing != 1", "false"),
        ("'a' = true()", "true"),
        ("'1.0' = 1", "true"),
        ("'2' > true()", "true"),
        ("3 > 2 > 1", "false"),
        ("0 div 0 != 0 div 0", "true"),
    ]);
}

#[test]
fn rows_are_found_with_or_without_an_implied_body() {
    let page = html("<table id=t><tr><td>a<tr><td>b</table><table><tbody><tr><td>c</table>");
    assert_eq!(xpath(&page, "//table/tr"), ["a", "b"]);
    assert_eq!(xpath(&page, "//table/tr[2]"), ["b"]);
    assert_eq!(xpath(&page, "//table/tbody/tr"), ["a", "b", "c"]);
    assert_eq!(xpath(&page, "//tr/parent::table/@id"), ["t"]);
}

#[test]
fn a_variable_is_a_value_and_never_xpath() {
    let page = html("<p>a</p><p>'] | //p['</p>");
    let select = |source, value| {
        page.select(Selector::xpath_with(source, &[("v", value)]).unwrap()).get_all()
    };
    assert_eq!(select("//p[. = $v]", "'] | //p['".into()), ["'] | //p['"]);
    assert_eq!(select("//p[$v]", 1.into()), ["a"]);
    assert_eq!(select("count(//p[$v])", "1".into()), ["2"]);
    assert_eq!(select("count(//p[$v])", false.into()), ["0"]);
}

#[test]
fn values_are_trimmed_and_blank_text_is_skipped() {
    let page = html("<p> <b>\u{a0}a </b> <b></b> c</p>");
    let select = |source| page.select(Selector::xpath(source).unwrap());
    assert_eq!(select("//p//text()").get_all(), ["a", "c"]);
    assert_eq!(select("//p//text()").raw().len(), 4);
    assert_eq!(select("//b").get_all(), ["a", ""]);
    assert_eq!(select("//b[2]").get(), None);
    assert_eq!(
        select("//b").select(Selector::xpath("string-length()").unwrap()).get_all(),
        ["3", "0"]
    );
}
