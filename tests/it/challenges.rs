//! Challenge pages, and what a block does to a crawl with several sessions.

use typed_spider::{Summary, Verdict};

use crate::support::*;

fn challenge() -> Reply {
    reply(403, &["cf-mitigated: challenge"], "<h1>Just a moment</h1>")
}

fn home(count: usize) -> Reply {
    links((1..=count).map(|number| format!("/item/{number}")))
}

/// A proxy that answers for the site itself.
fn exit(answer: impl Fn(&str) -> Option<Reply> + Send + Sync + 'static) -> Site {
    Site::bare("127.0.0.1", move |asked| match asked.path.trim_start_matches("http://a.example") {
        "/robots.txt" => status(404),
        path => {
            answer(path).unwrap_or_else(|| path.strip_prefix("/item/").map_or(home(20), titled))
        }
    })
}

fn is_blocked_for_good(summary: &Summary) -> bool {
    summary.verdict == Verdict::Broken && summary.reasons[0].message.contains("still blocked")
}

#[tokio::test]
async fn each_makers_challenge_is_named_and_not_scraped() {
    let cases = [
        (403, "Cf-Mitigated: challenge", Some("Cloudflare")),
        (202, "x-amzn-waf-action: challenge", Some("AWS WAF challenge")),
        (405, "x-amzn-waf-action: captcha", Some("AWS WAF CAPTCHA")),
        (429, "x-vercel-mitigated: challenge", Some("Vercel")),
        (403, "X-DD-B: 1", Some("DataDome")),
        (200, "x-datadome: protected", None),
        (202, "server: cloudflare", None),
    ];
    for (code, header, name) in cases {
        let site = Site::new(move |asked| match &*asked.path {
            "/" => home(2),
            "/item/1" => titled(1),
            _ => reply(code, &[header], "<h1>2</h1>"),
        });
        let (titles, summary) = walk(from(site.url("/")).retries(0).concurrency(1)).await;
        assert_eq!(titles.len(), 1 + usize::from(name.is_none()), "{header}");
        if let Some(name) = name {
            assert_eq!(causes(&summary), [("blocked", 1)]);
            assert!(summary.to_string().contains(name), "{summary}");
        }
    }
}

#[tokio::test]
async fn a_challenge_that_ends_loses_no_page_and_is_not_cached() {
    let site = Site::new(|asked| match (&*asked.path, asked.attempt) {
        ("/", _) => home(3),
        ("/item/2", 0) => reply(202, &["x-amzn-waf-action: challenge"], "<h1>wait</h1>"),
        (path, _) => titled(&path["/item/".len()..]),
    });
    let folder = tempfile::tempdir().unwrap();
    let settings = || from(site.url("/")).cache(folder.path());
    assert_eq!(walk(settings()).await.0, sorted(1..=3));
    assert_eq!(walk(settings().offline(true)).await.0, sorted(1..=3));
}

#[tokio::test]
async fn a_site_that_blocks_for_good_ends_the_run_as_broken() {
    let crawl = async |open_for: usize, sessions: usize| {
        let left = std::sync::Mutex::new(0..open_for);
        // Each page leads to the next, so only one is lost.
        let site = Site::new(move |_| match left.lock().unwrap().next() {
            Some(number) => html(format!("<h1>{number}</h1><a href={}>next</a>", number + 1)),
            None => challenge(),
        });
        let (titles, summary) = walk(from(site.url("/item/0")).retries(1).sessions(sessions)).await;
        assert!(is_blocked_for_good(&summary), "{summary}");
        assert!(summary.reasons[0].message.contains("Cloudflare"));
        assert!(titles.len() == open_for && site.requests() < open_for + 8);
    };
    tokio::join!(crawl(0, 1), crawl(5, 1), crawl(0, 2), crawl(5, 1000));
}

#[test]
fn a_challenge_from_robots_txt_on_is_exit_status_3() {
    let site = Site::bare("127.0.0.1", |_| {
        reply(429, &["x-vercel-mitigated: challenge", "Retry-After: 0"], "")
    });
    let folder = tempfile::tempdir().unwrap();
    let words = format!("{} --delay 0 --retries 1 --job state", site.url("/item/1"));
    run(&mut example("site", folder.path(), &words)).expect(3, "a Vercel challenge (HTTP 429)");
    assert_eq!(site.hits("/item/1"), 0);
}

#[tokio::test]
async fn a_challenge_on_one_page_alone_does_not_break_the_run() {
    let site = Site::new(|asked| match &*asked.path {
        "/item/1" => html("<h1>1</h1><a href=/account>Account</a>"),
        _ => challenge(),
    });
    let (_, summary) = walk(from(site.url("/item/1")).retries(1)).await;
    assert_eq!((causes(&summary), summary.verdict), (vec![("blocked", 1)], Verdict::Sound));
}

#[tokio::test]
async fn a_blocked_session_is_retired_and_its_pages_go_to_another() {
    let exits = [exit(|path| (path != "/").then(challenge)), exit(|_| None)];
    let proxies = exits.iter().map(|exit| &exit.origin);
    let (titles, summary) = walk(from("http://a.example/").proxies(proxies).sessions(2)).await;
    assert_eq!((titles, summary.failed()), (sorted(1..=20), 0));
    assert!(summary.to_string().contains("retiring its session"), "{summary}");
    // Besides robots.txt and the home page, only those that were under way together.
    assert!(exits[0].requests() <= 2 + 7);
}

#[test]
fn a_job_remembers_that_a_session_is_retired() {
    let exits = [exit(|_| Some(challenge())), exit(|_| None)];
    let folder = tempfile::tempdir().unwrap();
    let crawl = |more: &str| {
        let [a, b] = exits.each_ref().map(|exit| &exit.origin);
        let flags =
            format!("--delay 0 --job state -o a.jsonl --sessions 2 --proxy {a} --proxy {b}");
        run(&mut example("site", folder.path(), &format!("{flags} {more}")))
    };
    crawl("http://a.example/ --max-pages 3").expect(0, "retiring its session");
    crawl("http://a.example/item/21").expect(0, "21 items");
    assert_eq!(exits[0].log().iter().filter(|asked| !asked.path.ends_with(".txt")).count(), 1);
}
