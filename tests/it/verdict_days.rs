//! The verdict on a run that has earlier ones, as cron's user meets it.

use std::fs;
use std::path::Path;

use typed_spider::prelude::*;
use typed_spider::{Summary, Verdict};

use crate::support::*;

/// Twenty products, with `from` replaced by `to` on their pages.
fn shop(from: &'static str, to: &'static str) -> Site {
    Site::new(move |asked| match asked.path.strip_prefix("/p/") {
        Some(number) => html(
            format!(
                "<h1>Tea {number}</h1><b class=sku>T{number}</b><b class=price>{number}.50</b>\
                 <b class=stock>3</b><table><tr><td>Alder</table>"
            )
            .replace(from, to),
        ),
        None => links((10..30).map(|number| format!("/p/{number}"))),
    })
}

fn crawl(site: &Site, folder: &Path, words: &str) -> Ran {
    let files = "--job state --stats s.json --report r.html";
    run(&mut example(
        "shop",
        folder,
        &format!("{} --delay 0 --quiet {files} {words}", site.url("/")),
    ))
}

fn stats(folder: &Path) -> Summary {
    serde_json::from_str(&fs::read_to_string(folder.join("s.json")).unwrap()).unwrap()
}

#[test]
fn the_report_plots_past_runs_and_lists_changes_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let day = |from, to| crawl(&shop(from, to), folder.path(), "--again -O a.jsonl");
    day("Tea", "Tea").expect(0, "");
    day("=stock", "=left")
        .expect(3, "`Product.stock` was found in 0 of 20 items, against 20 of 20");
    day("Tea 10", "&lt;img src=x>").expect(0, "");

    let report = page(&fs::read_to_string(folder.path().join("r.html")).unwrap());
    let stock = report.select(css!("svg[aria-label='Product.stock found'] title")).get_all();
    let figures: Vec<_> = stock.iter().map(|title| title.rsplit(", ").next().unwrap()).collect();
    assert_eq!(figures, ["sound: 100%", "broken: 0%", "sound: 100%"]);
    assert_eq!(
        report.select(css!(".changes div")).get_all(),
        [r#"name: "Tea 10" → "<img src=x>""#]
    );
    assert!(report.select(css!("img")).is_empty());
}

#[test]
fn a_job_that_is_not_run_again_says_so_and_keeps_its_figures() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let site = shop("T11", "T10");
    let repeat =
        crawl(&site, folder, "-O a.jsonl").expect(0, "1 item had the key of an earlier one");
    assert!(repeat.err.contains("T10"), "{}", repeat.err);
    crawl(&site, folder, "-O a.jsonl").expect(0, "nothing to do");
    assert_eq!((stats(folder).verdict, stats(folder).items), (Verdict::Sound, 20));

    crawl(&shop("=price", "=cost"), folder, "--again -O a.jsonl").expect(3, "with --accept.");
    crawl(&site, folder, "--export -O b.jsonl").expect(0, "");
    assert_eq!(stats(folder).verdict, Verdict::Broken);
}
