//! Elements as Markdown.

mod round_trip;

use proptest::prelude::*;
use typed_spider::prelude::*;

use crate::support::seeded;

fn page(html: &str) -> Page {
    let url = Url::parse("https://ann:secret@shop.example/tea/").unwrap();
    Page::new(url, Some("text/html; charset=utf-8"), format!("<body>{html}"))
}

fn markdown(html: &str) -> String {
    let page = page(html);
    page.markdown(&page.select(css!("body")).first().unwrap())
}

#[track_caller]
fn assert_all(cases: &[(&str, &str)]) {
    for (html, expected) in cases {
        assert_eq!(markdown(html), *expected, "{html}");
        round_trip::assert_text_stays_text(&page(html));
    }
}

#[test]
fn blocks_keep_their_structure() {
    assert_all(&[
        (
            "<h1>Tea</h1><p>One<br>two<br><br>three<hr><h3>A<br><p>b</h3><hr>",
            "# Tea\n\nOne\\\ntwo\n\nthree\n\n---\n\n### A b",
        ),
        (
            "<ul><li>a<ul><li>b<li><p>c</ul><li><li>d<p>e</ul>f",
            "- a\n  - b\n  - c\n- d\n\n  e\n\nf",
        ),
        ("<ol start=9><li>a<li>b<br>c<li value=2>d</ol>", "9. a\n10. b\\\n    c\n2. d"),
        ("<blockquote>a<p>b<blockquote>c</blockquote></blockquote>", "> a\n>\n> b\n>\n> > c"),
        (
            "<ul><li><pre><code class=language-rust>a(\n\n  ```)</code></pre></ul>",
            "- ````rust\n  a(\n\n    ```)\n  ````",
        ),
        ("<p hidden>a</p><script>b</script><dl><dt>c<dd>d</dl>", "c\n\nd"),
    ]);
}

#[test]
fn emphasis_and_code_are_written_where_a_parser_takes_them() {
    assert_all(&[
        ("a<b> b </b>c <i></i><em>d <strong>e</strong></em>", "a **b** c *d **e***"),
        ("<b>a</b><strong>b<b>c</b></strong>, <b><i>d</i></b>", "**abc**, ***d***"),
        ("<b>Note:</b> a <b>Note:</b>b", "**Note:** a Note:b"),
        ("<del>$6</del> $4, 10<sup>2</sup>, H<sub>2</sub>O", "~~$6~~ $4, 10 2, H2O"),
        ("<code>a * <b>b</b></code> <kbd>`</kbd>", "`a * b` `` ` ``"),
    ]);
}

#[test]
fn text_that_looks_like_markup_is_escaped_and_other_text_is_not() {
    assert_all(&[
        (
            "<p># a<p>- b<p>1. c<p>&gt; d<p>e<br>===",
            "\\# a\n\n\\- b\n\n1\\. c\n\n\\> d\n\ne\\\n\\===",
        ),
        (
            "&lt;img src=x&gt; [a](b) &amp;lt; *c* _d_",
            "\\<img src=x> \\[a\\](b) \\&lt; \\*c\\* \\_d\\_",
        ),
        (
            "1.5 kg of snake_case - R&amp;D in C#: (a) &amp; b!",
            "1.5 kg of snake_case - R&D in C#: (a) & b!",
        ),
    ]);
}

#[test]
fn links_are_absolute_and_never_run_code_or_hold_a_login() {
    assert_all(&[
        ("Look!<a href='green (1)'>a</a>", "Look\\![a](https://shop.example/tea/green%20\\(1\\))"),
        (
            "<base href=/x/><a href=y><img src=z alt='[a]'></a>",
            "[![\\[a\\]](https://shop.example/x/z)](https://shop.example/x/y)",
        ),
        ("<a href=' JaVa&#9;script:go()'>a</a> <a href=data:text/html,x>b</a> <a>c</a>", "a b c"),
        ("<a href=mailto:a@b.example>a</a>", "[a](mailto:a@b.example)"),
        (
            "<img src=data:image/gif,x data-src=/a><img src=data:image/gif,x>",
            "![](https://shop.example/a)",
        ),
        (
            "<a href=/><h2>a</h2>b</a>",
            "## [a](https://shop.example/)\n\n[b](https://shop.example/)",
        ),
    ]);
}

#[test]
fn tables_keep_each_value_in_its_column() {
    assert_all(&[
        (
            "<table><caption>c<tr><th>a<th>b<tr><td>1|2<td><p>3<p><code>|</code></table>",
            "c\n\n| a | b |\n| --- | --- |\n| 1\\|2 | 3 `\\|` |",
        ),
        ("<table><tr><th>a<td>1</table>", "|  |  |\n| --- | --- |\n| a | 1 |"),
        (
            "<table><tr><th colspan=2>a<th>b<tr><td rowspan=2>1<td>2<td>3<tr><td>4<td>5</table>",
            "| a |  | b |\n| --- | --- | --- |\n| 1 | 2 | 3 |\n|  | 4 | 5 |",
        ),
        ("<table><tr><td>a<td><table><tr><td>b</table></table>", "a\n\nb"),
    ]);
}

#[test]
fn output_grows_no_faster_than_the_page() {
    for html in [
        "<blockquote><ol><li>a".repeat(3000),
        "<b><i><s>a".repeat(3000),
        format!("<table>{}", "<tr><td colspan=99999 rowspan=99999>a<td>b".repeat(1000)),
        format!("<table><tr>{}{}", "<td>a".repeat(3000), "<tr><td>b".repeat(3000)),
        format!("<a href=/{}>{}", "x".repeat(9000), "<p>a".repeat(3000)),
    ] {
        assert!(markdown(&html).len() < html.len() * 10, "{html:.40}");
    }
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "<p>", "</p>", "<div>", "</div>", "<h2>", "</h2>", "<br>", "<hr>", "<ul>", "</ul>", "<ol>", "<ol start=3>",
    "</ol>", "<li>", "<blockquote>", "</blockquote>", "<pre>", "</pre>", "<table><tr><td>", "<tr>", "<td>",
    "<th colspan=2>", "</table>", "<b>", "</b>", "<i>", "</i>", "<s>", "</s>", "<b>", "</b>", "<i>", "</i>",
    "<code>", "</code>", "<sup>", "<a href=/a>", "<a href='?(\\|`&amp;lt;'>", "<a href=javascript:a>", "</a>",
    "<img src=a alt='*]'>", " ", " ", "\n", "\t", "&nbsp;", "a", "b", "字", "é", "€", "“", "1", "1.", "2)", "*", "**",
    "_", "`", "```", "~", "#", "-", "+", "=", ":", "!", "[", "]", "(", ")", "]:", "|", "\\", "&lt;", "&gt;",
    "&amp;", "lt;", "#35;", ".", "---",
];

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_parser_reads_back_the_pages_text(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40)) {
        round_trip::assert_text_stays_text(&page(&pieces.concat()));
    }
}
