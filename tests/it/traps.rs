//! Shapes of URL that take many pages and give no item.

use regex::Regex;
use typed_spider::prelude::*;
use typed_spider::{Summary, Trap};

use crate::support::*;

const SHOP: &str = "https://shop.example";
const CALENDAR: &str = r"^https://shop\.example/calendar/[^?]";

fn number(path: &str) -> usize {
    path.rsplit(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap_or(0)
}

/// A listing of 20 pages with 3 items each, whose first also links to `entrance`. `beyond` gives
/// the links of any other page.
fn shop(entrance: &'static str, beyond: fn(&str) -> Vec<String>) -> Site {
    Site::new(move |asked| match (&*asked.path, number(&asked.path)) {
        ("/", _) => links(["/list?page=0", entrance]),
        (path, page) if path == format!("/list?page={page}") => {
            let items = (0..3).map(|at| format!("/item/{}", 3 * page + at));
            links(items.chain((page < 19).then(|| format!("/list?page={}", page + 1))))
        }
        (path, number) if path.starts_with("/item/") => titled(number),
        (path, _) => links(beyond(path)),
    })
}

fn settings(site: &Site) -> Settings {
    from(SHOP).mirror(SHOP, &site.origin).concurrency(1).obey_robots(false)
}

fn days(path: &str) -> Vec<String> {
    (1..=5).map(|next| format!("/calendar/{}", 5 * number(path) + next)).collect()
}

/// The one trap of a crawl that has all items within 400 pages, where it would not in thousands.
async fn trap_of(site: &Site) -> Trap {
    let (titles, mut summary) = walk(settings(site).max_pages(400)).await;
    assert_eq!((titles.len(), summary.traps.len()), (60, 1), "{summary}");
    let deny = Regex::new(summary.traps[0].deny.as_ref().unwrap()).unwrap();
    assert!(summary.to_string().contains(&format!(".deny(r\"{deny}\")")), "{summary}");
    let is_denied = |asked: &Asked| deny.is_match(&format!("{SHOP}{}", asked.path));
    let denied: Vec<_> = site.log().into_iter().filter(is_denied).collect();
    assert_eq!(denied.len() as u64, summary.traps[0].pages);
    assert!(denied.len() > 250, "{summary}");
    summary.traps.remove(0)
}

struct Denying(Settings);

impl Spider for Denying {
    type Item = Entry;

    fn settings(&self) -> Settings {
        self.0.clone()
    }
}

// Each sort of pattern that a summary gives.
rules! {
    for Denying;
    allow("/item/") => item(Entry),
    allow()
        .deny(r"^https://shop\.example/calendar/[^?]")
        .deny(r"^https://shop\.example/list\?.*&")
        .deny(r"^https://shop\.example/week-\d+$")
        .deny(r"^https://shop\.example/[^?]*\?(?:.*&)?day=")
        .deny(r"^https://shop\.example(?:/[^/?]*){4}") => follow,
}

#[tokio::test]
async fn each_kind_of_trap_goes_last_and_is_named_with_a_deny_that_works() {
    fn each(text: impl Fn(usize) -> String) -> Vec<String> {
        (1..=5).map(text).collect()
    }
    let facets = |path: &str| [each(|n| format!("{path}&f{n}=1")), vec!["/item/0".into()]].concat();
    let weeks = |path: &str| each(|n| format!("/week-{}", 5 * number(path) + n));
    let anywhere =
        |path: &str| each(|n| format!("/{0}?day={1}", "v".repeat(n), 5 * number(path) + n));
    let deeper = |path: &str| each(|n| format!("/{}{path}", "v".repeat(n)));
    for (site, deny) in [
        (shop("/calendar/0", days), CALENDAR),
        (shop("/list?page=0&f=1", facets), r"^https://shop\.example/list\?.*&"),
        (shop("/week-0", weeks), r"^https://shop\.example/week-\d+$"),
        (shop("/v?day=0", anywhere), r"^https://shop\.example/[^?]*\?(?:.*&)?day="),
        (shop("/a/b/c/d", deeper), r"^https://shop\.example(?:/[^/?]*){4}"),
    ] {
        assert_eq!(trap_of(&site).await.deny.unwrap(), deny);
        let summary = try_collect(Denying(settings(&site))).await.1.unwrap();
        assert_eq!((summary.items, summary.pages), (60, 81));
    }
}

#[tokio::test]
async fn a_trap_may_lead_to_other_pages_without_items() {
    let site = shop("/calendar/0", |path| match number(path) {
        _ if path.starts_with("/print") => Vec::new(),
        day if day.is_multiple_of(10) => [days(path), vec![format!("/print?of={day}")]].concat(),
        _ => days(path),
    });
    assert_eq!(trap_of(&site).await.deny.unwrap(), CALENDAR);
}

#[tokio::test]
async fn a_traps_pages_are_still_fetched_and_one_item_clears_its_name() {
    let site = shop("/calendar/0", |path| match number(path) {
        ..60 => days(path),
        299 => vec!["/item/999".into()],
        _ => Vec::new(),
    });
    let (titles, summary) = walk(settings(&site)).await;
    assert_eq!((titles.len(), summary.pages, summary.traps.len()), (61, 383, 0), "{summary}");
}

#[tokio::test]
async fn a_shape_that_has_run_dry_goes_last_and_is_named_without_a_deny() {
    let site = shop("/calendar/0", |path| match number(path) {
        1 => vec!["/item/999".into()],
        _ => days(path),
    });
    let (titles, summary) = walk(settings(&site).max_pages(620)).await;
    assert_eq!((titles.len(), summary.traps.len()), (61, 1), "{summary}");
    assert!(summary.traps[0].example.contains("/calendar/") && summary.traps[0].deny.is_none());
}

#[tokio::test]
async fn listings_that_lead_to_items_by_way_of_others_are_no_trap() {
    let site = Site::new(|asked| match (&asked.path[1..], number(&asked.path)) {
        ("", _) => links((0..150).map(|number| format!("/region/{number}"))),
        (path, number) if path.starts_with("region") => links([format!("/town/{number}")]),
        (path, number) if path.starts_with("town") => links([format!("/item/{}", number / 50)]),
        _ => titled("Tea"),
    });
    for pages in [130, 280, 999] {
        let summary = walk(settings(&site).max_pages(pages)).await.1;
        assert!(summary.traps.is_empty(), "{summary}");
    }
}

/// Returns the summary of the second process.
async fn resumed(site: &Site, job: &str) -> Summary {
    walk(settings(site).job(job).max_pages(150)).await;
    let summary = walk(settings(site).job(job).max_pages(300)).await.1;
    assert_eq!((summary.pages, site.requests()), (450, 450));
    summary
}

async fn a_job_puts_traps_last_and_remembers_what_led_to_items(jobs: [&str; 2]) {
    let summary = resumed(&shop("/calendar/0", days), jobs[0]).await;
    assert_eq!((summary.items, summary.traps[0].deny.as_deref()), (60, Some(CALENDAR)));

    let site = shop("/calendar/0", |path| match number(path) {
        1 => vec!["/item/999".into()],
        _ => days(path),
    });
    let summary = resumed(&site, jobs[1]).await;
    assert!(summary.traps.is_empty(), "{summary}");
}

#[tokio::test]
async fn traps_in_a_folder() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let jobs = folders.each_ref().map(|folder| folder.path().to_str().unwrap());
    a_job_puts_traps_last_and_remembers_what_led_to_items(jobs).await;
}

#[cfg(all(unix, feature = "redis"))]
#[tokio::test]
#[ignore = "needs redis-server"]
async fn traps_on_redis() {
    let redis = Redis::start("");
    let jobs = ["a", "b"].map(|name| format!("{}?job={name}", redis.url()));
    a_job_puts_traps_last_and_remembers_what_led_to_items([&jobs[0], &jobs[1]]).await;
}
