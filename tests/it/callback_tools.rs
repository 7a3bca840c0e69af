//! What fields do through options, done by hand in a callback.

use typed_spider::prelude::*;

use crate::support::page;

#[test]
fn a_regex_gives_its_groups_or_else_its_matches() {
    let page = page("<li>none<li> 2 x 3, 4 x 5 <li>6 x 7");
    let sizes = page.select(css!("li"));
    assert_eq!(sizes.re(re!(r"(\d) x (\d)")), ["2", "3", "4", "5", "6", "7"]);
    assert_eq!(sizes.re(re!(r"\d x ")), ["2 x", "4 x", "6 x"]);
    assert_eq!(sizes.re_first(re!(r"(9)|x (\d)")).as_deref(), Some("3"));
    assert_eq!(sizes.re_first(re!("9")), None);
    assert_eq!(sizes.raw().re_first(re!(r" \d")).as_deref(), Some(" 2"));
}

#[test]
fn join_gives_what_the_option_gives() {
    #[derive(Item)]
    struct Joined {
        #[css("p *::text", join = "")]
        closed: String,
        #[css("p > *", join = "/")]
        parted: String,
    }
    let page = page("<p> <b> a </b><i></i> <b>b</b><b>c </b></p>");
    let joined = Joined::extract(&page).unwrap();
    assert_eq!((&*joined.closed, &*joined.parted), ("a  bc", "a/b/c"));
    assert_eq!(page.select(css!("p *::text")).join(""), joined.closed);
    assert_eq!(page.select(css!("p > *")).join("/"), joined.parted);
}

#[test]
fn what_a_match_leaves_out_is_gone_from_all_that_it_gives() {
    let page = page(
        "<div class=x>1<i class=x><a href=/a>ad</a></i>2<p class=x>b</p><a href=/c>c</a></div>",
    );
    let whole = page.select(css!("div")).first().unwrap();
    let rest = whole.without(css!(".x"));
    assert_eq!(rest.text(), "1 2 c");
    assert_eq!(rest.readable_text(), "1 2\nc");
    assert_eq!(rest.html(), r#"<div class="x">12<a href="/c">c</a></div>"#);
    assert_eq!(rest.select(css!("a::attr(href)")).get_all(), ["/c"]);
    assert_eq!(rest.select(xpath!(".")).raw().get_all(), ["12c"]);
    assert_eq!(rest.select(css!("*")).select(css!("a")).len(), 2);
    assert_eq!(rest.without(css!("a")).text(), "1 2");
    assert_eq!(whole.text(), "1ad2 b c");
}

#[test]
fn a_fragment_keeps_its_rows_and_has_the_pages_base() {
    let page = page("<base href='https://cdn.example/x/'>");
    for (html, cells) in [
        ("<tr><td>é<td>b", &["é", "b"][..]),
        ("<!-- more --><input type=hidden><div>x</div><TD>a</TD>", &["a"]),
        ("<tbody><tr><td><table><tr><td>a</table></tbody>", &["a", "a"]),
        ("<meta charset=gbk><p>x<table><tr><td>é</table>", &["é"]),
        ("<p title='<tr>'>a", &[]),
    ] {
        let fragment = page.fragment(html);
        assert_eq!(fragment.select(css!("tr > td")).get_all(), cells, "{html}");
        assert_eq!(fragment.select(css!("table")).len().min(1), cells.len().min(1), "{html}");
    }
    let fragment = page.fragment("<option value=1>a<li><a href=y>b</a>");
    assert_eq!(fragment.select(css!("option::attr(value)")).get_all(), ["1"]);
    assert_eq!(fragment.links()[0].as_str(), "https://cdn.example/x/y");
    assert_eq!((fragment.url(), fragment.fetched_at()), (page.url(), page.fetched_at()));
}
