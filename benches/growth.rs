//! Selectors that look far from each row, at 2,000 and at 20,000 rows. A linear one has a ratio
//! near 10, and a quadratic one near 100. An argument picks the shapes that contain it.

use std::hint::black_box;
use std::time::{Duration, Instant};

use typed_spider::prelude::*;

/// Run once on the page.
const ON_THE_PAGE: &[&str] = &[
    "//tr/td[2]",
    "//dt/following-sibling::dd[1]",
    "//tr[../caption]",
    "//dd[preceding-sibling::dt='k7']",
    "//tr[count(preceding-sibling::tr)]",
    "//tr[count(preceding-sibling::tr) = 7]",
    "//td[count(preceding::td) mod 2 = 0]",
    "//tr[count(following-sibling::tr/td) > 7]",
    "//tr[count(../tr) = position()]",
    "//tr[following::dd > 7]",
    "//tr[preceding::h1[1] = 'Top']",
    "//td[ancestor::table[1]//th]",
    "//tr[contains(.., 'k7')]",
    "//dt[not(. = preceding::dt)]",
    "//dd[not(. < //dd)]",
    "//tr/following-sibling::tr[last() - 1]",
    "//tr/following-sibling::tr[position() > 1]",
    "css dt:has(~ .absent)",
    "css dl:has(> dt ~ dd) dt ~ dd",
];

/// Run by hand on each `tr`, for the first match.
const ON_EACH_ROW: &[&str] = &[
    "td[2]",
    "css a::attr(href)",
    "//h2",
    "//tr/td",
    "td[. = //dt]",
    "preceding::h1[1]",
    "(preceding::h1)[last()]",
    "preceding::h3[1]",
    "following::h2",
    "following::dd/text()",
    "following-sibling::tr/td",
    "following-sibling::tr[last()]",
    "preceding-sibling::tr[th][1]",
    "ancestor::table//th",
    "ancestor::table//tr[1]/th",
    "../../../h2",
    "../tr[last()]/td",
    "count(preceding-sibling::tr)",
    "id(@id)",
    "css :scope ~ tr",
    "css :scope ~ .absent",
    "css tr:has(~ .absent) td",
    "css tr:nth-child(odd of [id]) td",
];

#[derive(Item)]
#[item(each = css("tr[id]"))]
struct Absolute {
    #[css("h2", absolute)]
    heading: String,
}

#[derive(Item)]
#[item(each = css("tr[id]"))]
struct Preceding {
    #[xpath("preceding::h1[1]")]
    heading: String,
}

#[derive(Item)]
#[item(each = css("tr[id]"))]
struct FarPattern {
    #[css("dt, h2", absolute, re = "^E.*")]
    heading: String,
}

/// Each name in the shapes is on the page, since a step for a name that is not costs nothing.
fn markup(rows: usize) -> String {
    let row = |n| format!("<tr id=r{n}><td>k{n}</td><td><a href=/{n}>{n}</a></td></tr>\n");
    let term = |n| format!("<dt>k{n}</dt><dd>{n}</dd>\n");
    format!(
        "<h1>Top</h1><div><table><tr><th>Key</th></tr>{}</table><dl>{}</dl><h2>End</h2></div>\
        <h3>Notes</h3><table><caption>None</caption></table>",
        (0..rows).map(row).collect::<String>(),
        (0..rows).map(term).collect::<String>(),
    )
}

fn parse(source: &str) -> Result<Selector> {
    Ok(source.strip_prefix("css ").map_or_else(|| Selector::xpath(source), Selector::css)?)
}

/// The least time of a few runs. Each has a page of its own, so none gains from another's cache.
fn milliseconds(rows: usize, work: &dyn Fn(&Page)) -> Result<f64> {
    let markup = markup(rows);
    let mut best = Duration::MAX;
    for _ in 0..5 {
        let page = Page::new(Url::parse("https://a.example/")?, Some("text/html"), markup.clone());
        black_box(page.select(css!("h1")));
        let started = Instant::now();
        work(&page);
        best = best.min(started.elapsed());
        if best > Duration::from_millis(500) {
            break;
        }
    }
    Ok(best.as_secs_f64() * 1e3)
}

fn report(shape: &str, work: &dyn Fn(&Page)) -> Result<()> {
    let wanted = std::env::args().skip(1).find(|word| word != "--bench");
    if wanted.is_none_or(|wanted| shape.contains(&wanted)) {
        let small = milliseconds(2_000, work)?;
        let large = milliseconds(20_000, work)?;
        println!("{shape:<52} {small:>10.2} {large:>10.2} {:>6.1}", large / small);
    }
    Ok(())
}

fn main() -> Result<()> {
    println!("{:<52} {:>10} {:>10} {:>6}", "ms, by rows", "2,000", "20,000", "ratio");
    report("field: h2, absolute", &|page| {
        assert!(
            Absolute::extract_all(page)
                .into_iter()
                .all(|row| row.is_ok_and(|row| row.heading == "End"))
        );
    })?;
    report("field: preceding::h1[1]", &|page| {
        assert!(
            Preceding::extract_all(page)
                .into_iter()
                .all(|row| row.is_ok_and(|row| row.heading == "Top"))
        );
    })?;
    report("field: dt, h2, absolute, with re", &|page| {
        assert!(
            FarPattern::extract_all(page)
                .into_iter()
                .all(|row| row.is_ok_and(|row| row.heading == "End"))
        );
    })?;
    for source in ON_THE_PAGE {
        let selector = parse(source)?;
        report(&format!("page: {source}"), &|page| _ = black_box(page.select(&selector).len()))?;
    }
    for source in ON_EACH_ROW {
        let selector = parse(source)?;
        report(&format!("row: {source}"), &|page| {
            for row in page.select(css!("tr")) {
                black_box(row.select(&selector).get());
            }
        })?;
    }
    Ok(())
}
