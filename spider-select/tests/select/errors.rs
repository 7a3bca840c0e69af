//! A malformed selector gets its place and its fix.

use proptest::prelude::*;
use typed_spider_select::{Selector, SelectorError};

use crate::{html, seeded};

/// Each case is a selector with `¦` where the caret belongs, and a part of the message.
#[track_caller]
fn check(parse: fn(&str) -> Result<Selector, SelectorError>, cases: &[(&str, &str)]) {
    for (marked, expected) in cases {
        let error = parse(&marked.replace('¦', "")).expect_err(marked);
        assert_eq!(Some(error.position()), marked.find('¦'), "{error}");
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn xpath_mistakes() {
    check(
        Selector::xpath,
        &[
            ("¦", "the XPath ends"),
            ("//a/¦", "the XPath ends"),
            ("//a¦[@href", "add `]`"),
            ("//a[@href=¦'x]", "never closed"),
            ("//a[@id=¦='x']", "a single `=`"),
            ("//a[@a ¦&& @b]", "`and`"),
            ("//a[@a |¦| @b]", "`or`"),
            ("//a[@a=¦'1' | @b]", "`or`"),
            ("//a[@id=¦“x”]", "straight quotes"),
            ("//a/¦txt()", "did you mean `text`?"),
            ("//¦a::text", "write `/text()`"),
            ("//a/¦following-siblings::b", "did you mean `following-sibling`?"),
            ("//a/¦string()", "put the path inside"),
            ("//a[¦ends-with(@href, '.pdf')]", "re:test"),
            ("//a[¦contains(@class)]", "write `contains(text, part)`"),
            ("count(¦'//a')", "needs nodes"),
            ("¦count(//a)/b", "needs nodes"),
            ("//a[re:test(., ¦'(')]", "unclosed group"),
            ("//a[@id = ¦$id]", "Selector::xpath_with"),
            ("div¦#main", "use `css`"),
        ],
    );
}

#[test]
fn css_mistakes() {
    check(
        Selector::css,
        &[
            ("¦", "empty"),
            ("div >¦", "ends too soon"),
            ("div.title::¦", "`::text`"),
            ("a¦[href", "add `]`"),
            ("a[href=¦'x]", "never closed"),
            ("a[¦@href]", "drop the `@`"),
            ("a[href=¦/x]", "quotes"),
            ("li[¦1]", ":nth-child(n)"),
            ("p, a::¦txt", "did you mean `text`?"),
            ("a:¦text", "write `::text`"),
            ("a::¦attr", "write `::attr(name)`"),
            ("a::text¦.b", "end a selector"),
            ("li:¦frist-child", "did you mean `first-child`?"),
            ("li:is(.a, :¦hovr)", "did you mean `hover`?"),
            ("li:¦first", "jQuery"),
            ("li:nth-child(¦x)", "unexpected `x`"),
            ("¦//div/a", "use `xpath`"),
            ("¦> a", ":scope > a"),
            ("div¦.2col", "cannot start with a digit"),
        ],
    );
}

#[test]
fn the_caret_allows_for_wide_characters() {
    let error = Selector::xpath("//a[.='编剧']]").unwrap_err().to_string();
    assert_eq!(error.lines().skip(1).collect::<Vec<_>>(), ["  //a[.='编剧']]", "               ^"]);
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn any_text_is_a_selector_or_an_error_within_it(
        source in r#"(//|[/.@*\[\]()'"$:|,=<>!+#~ \\{é1-]|::|a|text|div|or|not\(|has|id\(|/\*|url\(){0,12}"#,
    ) {
        for parsed in [Selector::xpath(&source), Selector::css(&source)] {
            match parsed {
                Ok(selector) => prop_assert!(html("<div id=a><a>1</a></div>").select(selector).len() < 12),
                Err(error) => prop_assert!(error.position() <= source.len() && error.to_string().contains('^')),
            }
        }
    }
}
