//! A document caches what its rows' selectors keep asking for. That changes no result, and keeps
//! them linear: work that was quadratic would not end in a test's time.

use proptest::prelude::*;
use proptest::sample::select;
use typed_spider_select::{Document, Match, Selector, Variable};

use crate::{html, seeded, xpath};

const ROWS: usize = 8_000;

fn parse(source: &str) -> Selector {
    match source.strip_prefix("css ") {
        Some(source) => Selector::css(source).unwrap(),
        None => Selector::xpath(source).unwrap(),
    }
}

fn table(rows: usize) -> Document {
    let rows: String =
        (0..rows).map(|n| format!("<tr id=r{n} class=row><td>k{n}<td>{n}</tr>\n")).collect();
    html(&format!("<h1>Top</h1><div><table><tr><th>Head</tr>{rows}</table><h2>End</h2></div>"))
}

#[test]
fn predicates_that_look_far_stay_linear() {
    let page = table(ROWS);
    for (source, expected) in [
        ("//tr[../h2]", 0),
        ("//td[ancestor::table[1]//th]", 2 * ROWS),
        ("//tr[preceding-sibling::tr/td = 'k7']", ROWS - 8),
        ("//tr[following::td > 9]", ROWS),
        ("//tr[count(preceding-sibling::tr) = 7]", 1),
        ("//tr[count(following-sibling::tr/td) mod 4 = 0]", ROWS / 2 + 1),
        ("//td[count(preceding::td) = 7]", 1),
        ("//tr[count(../tr/td) > 1]", ROWS + 1),
        ("//tr[contains(.., 'k7')]", ROWS + 1),
        ("//td[not(. = preceding::td)]", 2 * ROWS),
        ("//td[. >= //td]", ROWS),
        ("//tr[preceding::h1[1] = 'Top']", ROWS + 1),
        ("//tr/following-sibling::tr[last() - 1]", 1),
        ("//tr/following-sibling::tr[position() > 1]", ROWS - 1),
        ("//tr/following-sibling::tr[position() > 1][1]", ROWS - 1),
    ] {
        assert_eq!(xpath(&page, &format!("count({source})")), [expected.to_string()], "{source}");
    }
}

#[test]
fn selectors_on_each_row_stay_linear() {
    let page = table(ROWS);
    let rows = page.select(parse("css .row"));
    let last = format!("k{}", ROWS - 1);
    for (source, expected) in [
        ("//h2", Some("End")),
        ("//tr/td", Some("k0")),
        ("preceding::h1[1]", Some("Top")),
        ("(preceding::h1)[last()]", Some("Top")),
        ("preceding::*[@lang][1]", None),
        ("following::h2 | preceding::h1", Some("Top")),
        ("preceding-sibling::tr/th/text()", Some("Head")),
        ("ancestor::table//tr/th", Some("Head")),
        ("../../../h2", Some("End")),
        ("../tr[last()]/td", Some(&last)),
        ("count(id(@id))", Some("1")),
        ("count(preceding-sibling::tr) + count(following-sibling::*)", Some(&ROWS.to_string())),
        ("css :scope ~ .absent", None),
        ("css tr:has(~ .absent)", None),
        ("css tr:nth-child(1 of .absent), tr:nth-child(-n of .row)", None),
    ] {
        let selector = parse(source);
        for row in rows.iter() {
            assert_eq!(row.select(&selector).get().as_deref(), expected, "{source}");
        }
    }
    for (n, row) in rows.iter().enumerate() {
        assert_eq!(page.select(parse("css tr > td")).get().unwrap(), "k0");
        let next = row.select(parse("following-sibling::tr/td[2]"));
        let next: Vec<_> = next.iter().take(10).map(|cell| cell.text().parse()).collect();
        assert_eq!(next, (n + 1..ROWS).take(10).map(Ok).collect::<Vec<_>>());
    }
}

#[test]
fn a_long_selection_is_whole_however_it_is_read() {
    let page = table(5000);
    let selector = parse("following-sibling::tr/td[2]");
    let rows = page.select(parse("css .row"));
    assert_eq!(rows.iter().filter_map(|row| row.select(&selector).get()).count(), 4999);
    for left in [0, 7, 8, 9, 63, 64, 65, 512, 513, 4096, 4097, 4999] {
        let cells = rows.iter().nth(4999 - left).unwrap().select(&selector);
        let expected: Vec<_> = (5000 - left..5000).map(|n| n.to_string()).collect();
        assert_eq!(cells.select(parse("text()")).get_all(), expected);
        assert_eq!(cells.get_all(), expected);
    }
}

#[test]
fn selectors_share_a_cache_only_if_they_are_the_same() {
    let page = table(50);
    let get = |source, value: Variable| {
        page.select(Selector::xpath_with(source, &[("v", value)]).unwrap()).get_all()
    };
    for _ in 0..100 {
        assert_eq!(get("//tr[td = $v]/@id", "k1".into()), ["r1"]);
        assert_eq!(get("//tr[td = $v]/@id", "k2".into()), ["r2"]);
        assert_eq!(get("//tr[td = $v]/@id", 3.into()), ["r3"]);
        assert_eq!(get("//tr[td = $v]/@id", 4.into()), ["r4"]);
        assert_eq!(get("//tr[following::td = $v]/@id", true.into()).len(), 49);
        assert_eq!(get("//tr[following::td = $v]/@id", false.into()), ["r49"]);
        assert_eq!(page.select(parse("*")).len(), 2);
        assert_eq!(page.select(parse("css *")).len(), 160);
    }
}

#[test]
fn results_hold_while_entries_are_dropped_and_threads_share_them() {
    let page = table(100);
    let read_all = |first: usize| {
        // There are more of these than a document keeps, by number and by size.
        for n in (first..600).step_by(2) {
            let selector = parse(&format!("count(following::node()[not(self::x{n})])"));
            let row = page.select(parse("css #r0")).first().unwrap();
            for _ in 0..15 {
                assert_eq!(row.select(&selector).get().unwrap(), "597");
                assert_eq!(row.select(parse("preceding::th | //h2")).get_all(), ["Head", "End"]);
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| read_all(0));
        read_all(1);
    });
}

/// What the model of XPath lacks: text, comments, attributes as the context, and implied `tbody`.
fn markup() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "<table><tr n=#><td>#",
        "<tr class=a n=#><td n=#>1<td>#",
        "<tr n=#><td class=a>2</tr> ",
        "<tr n=#><td><p n=#>1</p><!--#--><p class=a>#</p>",
        "<tbody n=#><tr n=#>",
        "</tbody>",
        "</table>",
    ];
    let pieces = prop::collection::vec(select(PIECES), 8..20);
    pieces.prop_map(|pieces| {
        let numbered = (0..).zip(pieces).map(|(n, piece)| piece.replace('#', &format!("{n}")));
        format!("<table>{}", numbered.collect::<String>())
    })
}

fn source() -> impl Strategy<Value = String> {
    const AXES: &[&str] = &[
        "",
        "",
        "self::",
        "parent::",
        "ancestor::",
        "ancestor-or-self::",
        "descendant::",
        "descendant-or-self::",
        "following::",
        "preceding::",
        "following-sibling::",
        "preceding-sibling::",
    ];
    const TESTS: &[&str] = &["node()", "node()", "*", "tr", "tr", "table", "td", "text()"];
    const PREDICATES: &[&str] =
        &["", "", "", "", "[1]", "[last()]", "[position() > 1]", "[@n]", "[. = 1]", "[.//node()]"];
    const USES: &[&str] = &[
        "#",
        "#",
        "#/@n",
        "count(#)",
        "count(#/@*)",
        "string(#)",
        "boolean(#)",
        ". = #",
        "(#)[last()]",
        "ancestor::table/#",
        "count(ancestor::*/#)",
        "//table/#",
    ];
    const CSS: &[&str] = &[
        "css :scope ~ .a td",
        "css :scope > * > :not(:scope > .a > *)",
        "css :is(:scope ~ *, :scope > *) *",
        "css :nth-child(odd of .a), :nth-last-child(2 of tr)",
        "css :nth-child(1 of :scope, .a)",
        "css table > tr:has(~ .a) ::text",
        "css tr:is(table > *) + tr",
    ];
    let step = (select(AXES), select(TESTS), select(PREDICATES));
    let step = step.prop_map(|(axis, test, predicate)| format!("{axis}{test}{predicate}"));
    let xpath = (select(USES), prop::collection::vec(step, 1..3));
    prop_oneof![
        9 => xpath.prop_map(|(usage, steps)| usage.replace('#', &steps.join("/"))),
        1 => select(CSS).prop_map(String::from),
    ]
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_cache_changes_no_result(markup in markup(), source in source()) {
        let page = html(&markup);
        let nodes = page.select(parse("//node() | //@*")).raw();
        let read = |node: &Match, selector: &Selector| -> Vec<_> {
            node.select(selector).raw().iter().map(|found| found.html()).collect()
        };
        // Selectors that differ in white space share no cache.
        let padded = |n| parse(&format!("{source}{}", " ".repeat(n)));
        let uncached: Vec<_> = (1..).zip(nodes.iter()).map(|(n, node)| read(&node, &padded(n))).collect();
        let selector = parse(&source);
        for _ in 0..3 {
            for (node, uncached) in nodes.iter().zip(&uncached) {
                prop_assert_eq!(&read(&node, &selector), uncached, "from {:?}", node);
            }
        }
    }
}
