//! A host or the network fails for a while, and no page is lost.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::support::*;

/// True for `seconds`, from the first time that it is called with `true`.
fn outage(seconds: u64) -> impl Fn(bool) -> bool + Clone {
    let since = Arc::new(OnceLock::new());
    move |begins| {
        if begins {
            since.get_or_init(Instant::now);
        }
        since.get().is_some_and(|since| since.elapsed() < Duration::from_secs(seconds))
    }
}

#[tokio::test]
async fn a_host_that_fails_throughout_is_paused_and_probed() {
    let is_down = outage(6);
    let site = Site::new(move |asked| match &*asked.path {
        path if is_down(path == "/item/20") => status(502),
        "/" => links((0..300).map(|n| format!("/item/{n}"))),
        path => titled(path),
    });
    let (titles, summary) = walk(from(site.url("/")).retries(1)).await;
    assert_eq!((titles.len(), summary.failed()), (300, 0));
    assert!(summary.statuses[&502] < 30, "{summary}");
    assert!(summary.to_string().contains("its host is failing; pausing"), "{summary}");
}

#[tokio::test]
async fn a_chain_outlasts_an_outage_that_is_longer_than_its_retries() {
    let is_down = outage(5);
    let site = Site::new(move |asked| match asked.path[6..].parse::<u32>().unwrap() {
        number if is_down(number == 2) => raw("").then(Then::Close),
        number => html(format!("<h1>{number}</h1><a href={}>", 3.min(number + 1))),
    });
    assert_eq!(walk(from(site.url("/item/1")).retries(1)).await.0, ["1", "2", "3"]);
}

#[tokio::test]
async fn hosts_that_were_never_reached_wait_for_the_network() {
    let is_down = outage(6);
    let site = Site::bare("127.0.0.1", move |asked| match &*asked.path {
        path if is_down(path == "/item/1") => raw("").then(Then::Close),
        "/robots.txt" => status(404),
        "/" => links((2..30).map(|n| format!("http://h{n}.a.example/item/{n}"))).after(300),
        path => titled(path),
    });
    let mut settings = from("http://a.example/").start_urls(["http://h1.a.example/item/1"]);
    for host in (1..30).map(|n| format!("h{n}.")).chain([String::new()]) {
        settings = settings.mirror(&format!("http://{host}a.example"), &site.origin);
    }
    let (titles, summary) = walk(settings.retries(1)).await;
    assert_eq!((titles.len(), summary.failed()), (29, 0), "{summary}");
}

#[tokio::test]
async fn a_job_that_resumes_during_an_outage_waits_for_its_end() {
    let is_down = outage(5);
    let begin = is_down.clone();
    let site = Site::bare("127.0.0.1", move |asked| match &*asked.path {
        _ if is_down(false) => status(503),
        "/" => links((0..20).map(|n| format!("/item/{n}"))),
        path => titled(path),
    });
    let folder = tempfile::tempdir().unwrap();
    let settings = from(site.url("/")).job(folder.path()).retries(1);
    walk(settings.clone().max_pages(1)).await;
    begin(true);
    assert_eq!(walk(settings).await.0.len(), 20);
}

#[tokio::test]
async fn bad_pages_on_a_sound_host_are_no_outage_and_hold_no_slot() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => links((0..30).map(|n| format!("/bad/{n}")).chain(["/item/1".into()])),
        "/item/1" => titled("good"),
        _ => status(500),
    });
    let (titles, summary) = walk(from(site.url("/")).concurrency(1)).await;
    assert_eq!((titles, causes(&summary)), (sorted(["good"]), vec![("HTTP 500", 30)]));
    assert_eq!(summary.warnings.count, 0);
    let tries = site.asked("/bad/0");
    assert!(tries.len() == 5 && tries[4].at - tries[0].at > Duration::from_secs(30));
    assert!(site.asked("/item/1")[0].at < tries[3].at);
}

#[tokio::test]
async fn a_start_url_that_never_answered_gets_only_the_quick_retries() {
    let dead = Site::bare("127.0.0.2", |_| raw("").then(Then::Close));
    let sound = Site::tree(3, 0);
    for obeys in [true, false] {
        let before = dead.requests();
        let settings = from(sound.url("/item/1")).start_urls([dead.url("/")]).obey_robots(obeys);
        let (titles, summary) = walk(settings).await;
        assert_eq!((titles.len(), summary.failed(), dead.requests() - before), (3, 1, 3));
    }
}
