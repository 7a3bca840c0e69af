//! Sites that misbehave, and politeness towards them.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use flate2::Compression;
use flate2::read::{DeflateEncoder, ZlibEncoder};
use typed_spider::Skip;

use crate::support::*;

type Answer = Box<dyn Fn(&Asked) -> Reply + Send + Sync>;

/// A home page that links to /item/0 and so on, each answered by its function.
fn site_of(items: Vec<Answer>) -> Site {
    Site::new(move |asked| match asked.path.strip_prefix("/item/") {
        Some(number) => items[number.parse::<usize>().unwrap()](asked),
        None => links((0..items.len()).map(|number| format!("/item/{number}"))),
    })
}

fn coded(coding: &str, body: Vec<u8>) -> Answer {
    let header = format!("Content-Encoding: {coding}");
    Box::new(move |_| reply(200, &[&header], &body))
}

fn drain(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

#[tokio::test]
async fn sloppy_heads_are_accepted() {
    let heads = [
        "X-Folded: a\r\n b\r\n".into(),
        "X-Spaced : a\r\n".into(),
        "no header\r\nX-Bad: \x01\r\n".into(),
        "X-Many: a\r\n".repeat(300),
    ];
    let answer = |head: String| -> Answer {
        Box::new(move |_| {
            raw(format!("HTTP/1.0 200 OK\r\n{head}\r\n<h1>ok</h1>")).then(Then::Close)
        })
    };
    assert_eq!(walk(from(site_of(heads.map(answer).into()).url("/"))).await.0, ["ok"; 4]);
}

#[tokio::test]
async fn every_whole_compressed_body_is_read() {
    let (body, level) = (&b"<h1>ok</h1>"[..], Compression::fast());
    let (zipped, zlib) = (gzip(body), drain(ZlibEncoder::new(body, level)));
    let items = vec![
        coded("X-GZIP", zipped.clone()),
        coded("gzip", zipped[..zipped.len() - 8].to_vec()),
        coded("gzip", [&zipped[..], b"<!-- cached -->"].concat()),
        coded("gzip", [gzip("<h1>o"), gzip("k</h1>")].concat()),
        coded("gzip", [gzip("<h1>"), gzip("ok</"), gzip("h1> ")].concat()),
        coded("deflate", zlib[..zlib.len() - 4].to_vec()),
        coded("deflate", drain(DeflateEncoder::new(body, level))),
        coded("br", drain(brotli::CompressorReader::new(body, 4096, 1, 20))),
        coded("gzip, zstd", zstd::encode_all(&zipped[..], 1).unwrap()),
        coded("none", body.to_vec()),
    ];
    assert_eq!(walk(from(site_of(items).url("/"))).await.0, ["ok"; 10]);
}

#[tokio::test]
async fn a_cut_body_is_retried_and_then_reported_but_never_scraped() {
    let body: String = (0..2000).map(|n| format!("<h1>{n}</h1>")).collect();
    let half = |mut bytes: Vec<u8>| bytes.drain(..bytes.len() / 2).collect::<Vec<_>>();
    let mut corrupt = gzip(&body);
    let checksum = corrupt.len() - 8;
    corrupt[checksum] ^= 1;
    let site = site_of(vec![
        Box::new(|_| {
            raw("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n<h1>half").then(Then::Close)
        }),
        Box::new(|_| {
            raw("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n8\r\n<h1>half\r\n")
                .then(Then::Close)
        }),
        coded("gzip", half(gzip(&body))),
        coded("gzip", corrupt),
        coded("deflate", half(drain(ZlibEncoder::new(body.as_bytes(), Compression::fast())))),
        coded("br", half(drain(brotli::CompressorReader::new(body.as_bytes(), 4096, 1, 20)))),
        coded("zstd", half(zstd::encode_all(body.as_bytes(), 1).unwrap())),
        Box::new(|asked| {
            if asked.attempt == 0 {
                raw("HTTP/1.1 200 OK\r\nContent-Le").then(Then::Close)
            } else {
                titled("whole")
            }
        }),
    ]);
    let (titles, summary) = walk(from(site.url("/")).retries(1).concurrency(8)).await;
    assert_eq!(
        (titles, causes(&summary), site.hits("/item/2")),
        (sorted(["whole"]), vec![("incomplete body", 7)], 2)
    );
}

#[tokio::test]
async fn endless_stalled_and_inflating_bodies_are_dropped() {
    let open = || raw("HTTP/1.1 200 OK\r\n\r\n<h1>endless</h1>");
    let site = site_of(vec![
        Box::new(move |_| open().then(Then::Repeat(vec![b' '; 1 << 16], Duration::ZERO))),
        Box::new(|_| raw("HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n")),
        coded("gzip", gzip(vec![b' '; 4 << 20])),
        Box::new(move |_| open().then(Then::Repeat(vec![b' '], Duration::from_millis(50)))),
        Box::new(|_| raw("")),
        Box::new(|_| titled("fine")),
    ]);
    let (titles, summary) =
        walk(from(site.url("/")).retries(0).max_body_size(1 << 20).timeout(Duration::from_secs(3)))
            .await;
    assert_eq!(
        (titles, causes(&summary)),
        (sorted(["fine"]), vec![("body too large", 3), ("timeout", 2)])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn large_pages_share_the_memory_budget_without_deadlock() {
    let body = [&b"<h1>large</h1><script>"[..], &vec![b'x'; 30 << 20]].concat();
    let site = Site::new(move |asked| {
        if asked.path == "/" { links((0..8).map(|n| format!("/item/{n}"))) } else { html(&body) }
    });
    assert_eq!(walk(from(site.url("/")).concurrency(8)).await.0, ["large"; 8]);
}

#[tokio::test]
async fn a_server_that_drops_every_reused_connection_loses_no_page() {
    let site = Site::bare("127.0.0.1", |asked| match &*asked.path {
        _ if asked.reuse > 0 => raw("").then(Then::Close),
        "/" => links((0..12).map(|n| format!("/item/{n}"))),
        _ => titled("ok"),
    });
    assert_eq!(walk(from(site.url("/"))).await.0, ["ok"; 12]);
}

#[tokio::test]
async fn only_passing_statuses_are_retried() {
    let site = Site::new(|asked| match asked.path.strip_prefix("/item/") {
        Some(code) if asked.attempt == 0 => status(code.parse().unwrap()),
        Some(code) => titled(code),
        None => links(
            [403, 404, 408, 500, 501, 502, 503, 504, 522, 524].map(|code| format!("/item/{code}")),
        ),
    });
    let (titles, summary) = walk(from(site.url("/")).concurrency(10)).await;
    assert_eq!(
        (titles, summary.retries, summary.failed()),
        (sorted([408, 500, 502, 503, 504, 522, 524]), 7, 3)
    );
}

#[tokio::test]
async fn retry_after_pauses_the_whole_host_by_the_servers_own_clock() {
    let old_dates =
        ["Date: Mon, 01 Jan 2001 00:00:00 GMT", "Retry-After: Mon, 01 Jan 2001 00:00:02 GMT"];
    for (headers, seconds) in [(&["Retry-After: 2"][..], 2), (&old_dates, 2), (&[], 1)] {
        let headers = headers.to_vec();
        let site = Site::new(move |asked| match &*asked.path {
            "/" => links(["/item/1", "/item/2"]),
            "/item/1" if asked.attempt == 0 => reply(429, &headers, ""),
            _ => titled("ok"),
        });
        assert_eq!(walk(from(site.url("/")).concurrency(1)).await.0, ["ok"; 2]);
        let log = site.log();
        assert!(log[3].at - log[2].at >= Duration::from_secs(seconds));
    }
}

#[tokio::test]
async fn a_paused_or_silent_host_holds_up_no_other() {
    let many =
        |asked: &Asked| (asked.path == "/").then(|| links((0..600).map(|n| format!("/item/{n}"))));
    let paused = Site::at("127.0.0.2", move |asked| {
        many(asked).unwrap_or(reply(503, &["Retry-After: 3000"], ""))
    });
    let silent = Site::at("127.0.0.3", move |asked| many(asked).unwrap_or(raw("")));
    let healthy = Site::tree(200, 0);
    let settings = from(paused.url("/")).start_urls([silent.url("/"), healthy.url("/item/1")]);
    assert_eq!(
        walk(settings.timeout(Duration::from_secs(3000)).max_items(200)).await.0,
        sorted(1..=200)
    );
    assert!(paused.requests() <= 6 && silent.requests() <= 6);
}

#[tokio::test]
async fn delay_and_concurrency_hold_for_each_host() {
    let (active, most) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&most);
    let site = Site::new(move |asked| {
        seen.fetch_max(active.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        std::thread::sleep(Duration::from_millis(100));
        active.fetch_sub(1, Ordering::SeqCst);
        if asked.path == "/" { links((0..12).map(|n| format!("/item/{n}"))) } else { titled("ok") }
    });
    let started = std::time::Instant::now();
    walk(from(site.url("/")).concurrency(3)).await;
    assert!(
        (2..=3).contains(&most.load(Ordering::SeqCst))
            && started.elapsed() >= Duration::from_millis(500)
    );

    let (site, started) = (Site::tree(6, 0), std::time::Instant::now());
    walk(from(site.url("/item/1")).delay(Duration::from_millis(150))).await;
    assert!(started.elapsed() >= Duration::from_millis(6 * 150));
}

#[tokio::test]
async fn an_adaptive_delay_follows_a_slow_host() {
    let (site, started) = (Site::tree(5, 200), std::time::Instant::now());
    walk(from(site.url("/item/1")).adaptive_delay(true)).await;
    assert!(started.elapsed() >= Duration::from_millis(5 * 200));
}

#[tokio::test]
async fn a_missing_robots_txt_allows_all_and_a_failing_one_nothing() {
    for (code, is_allowed) in [(404, true), (403, true), (301, true), (500, false), (429, false)] {
        let answer = move |asked: &Asked| match &*asked.path {
            "/robots.txt" => reply(code, &["Location: /robots.txt"], "User-agent: *\nDisallow: /"),
            _ => titled("ok"),
        };
        let site = Site::bare("127.0.0.1", answer);
        let (items, result) = try_collect(Walker(from(site.url("/item/1")).retries(0))).await;
        assert_eq!(
            (items.len(), site.hits("/item/1")),
            (is_allowed.into(), is_allowed.into()),
            "{code}"
        );
        assert!(is_allowed || result.unwrap_err().to_string().contains("robots.txt unreachable"));
    }
}

#[tokio::test]
async fn robots_rules_belong_to_the_origin_that_was_asked() {
    let rules = "User-agent: *\nDisallow: /\n\nUser-agent: walker\nCrawl-delay: 0.2\nUser-agent: other\nDisallow: /item/1";
    let open =
        Site::new(move |asked| if asked.path == "/rules" { html(rules) } else { titled("open") });
    let elsewhere = open.url("/rules");
    let strict = Site::bare("127.0.0.1", move |asked| {
        if asked.path == "/robots.txt" { redirect(&elsewhere) } else { titled("strict") }
    });
    let settings =
        from(strict.url("/item/1")).start_urls([strict.url("/item/2"), open.url("/item/1")]);
    let (titles, summary) = walk(settings).await;
    assert_eq!(
        (titles, causes(&summary)),
        (sorted(["open", "strict"]), vec![("disallowed by robots.txt", 1)])
    );
}

#[tokio::test]
async fn a_link_is_fetched_as_written() {
    let site = Site::new(|asked| {
        if asked.path == "/" {
            links(["/item/%7e?z&amp;a=/", "/item/~?a=/&amp;z"])
        } else {
            titled(&asked.path)
        }
    });
    assert_eq!(walk(from(site.url("/"))).await.0, ["/item/%7e?z&a=/"]);
}

#[tokio::test]
async fn what_a_limit_cuts_is_reported() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => links(["/item/deep".into(), "/notes".into(), format!("/{}", "x".repeat(17_000))]),
        "/notes" => reply(200, &["Content-Type: text/plain"], "<a href=/item/hidden>"),
        _ => html("<div>".repeat(200_000) + "<h1>deep</h1>"),
    });
    let (titles, summary) = walk(from(site.url("/"))).await;
    assert_eq!((titles, summary.warnings.count), (sorted(["deep"]), 1));
    assert_eq!(summary.skipped, [(Skip::TooLong, 1), (Skip::NotMarkup, 1)].into());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_slow_reader_slows_the_crawl_and_dropping_the_stream_ends_it() {
    let is_dropped = Arc::new(AtomicBool::new(false));
    struct Flag(Arc<AtomicBool>, typed_spider::Settings);
    impl Drop for Flag {
        fn drop(&mut self) {
            self.0.store(true, Ordering::SeqCst);
        }
    }
    impl typed_spider::Spider for Flag {
        type Item = Entry;

        fn settings(&self) -> typed_spider::Settings {
            self.1.clone()
        }
    }
    typed_spider::rules! { for Flag; allow().follow() => item(Entry) }

    let site = Site::tree(5000, 0);
    let mut crawl = typed_spider::crawl(Flag(Arc::clone(&is_dropped), from(site.url("/item/1"))));
    assert_eq!(crawl.next().await.unwrap().title, "1");
    tokio::time::sleep(Duration::from_millis(700)).await;
    assert!(site.requests() < 100);
    drop(crawl);
    wait_until(|| is_dropped.load(Ordering::SeqCst));
}

#[tokio::test]
async fn a_short_outage_of_robots_txt_does_not_fail_the_whole_queue() {
    let site = Site::bare("127.0.0.1", |asked| match (&*asked.path, asked.attempt) {
        ("/robots.txt", 0) => status(503),
        ("/robots.txt", _) => reply(404, &["Content-Encoding: gzip"], "damaged"),
        _ => titled("ok"),
    });
    let rest = (2..=20).map(|n| site.url(&format!("/item/{n}")));
    let (titles, summary) =
        walk(from(site.url("/item/1")).start_urls(rest).retries(0).concurrency(1)).await;
    assert_eq!((titles.len(), causes(&summary)), (19, vec![("robots.txt unreachable", 1)]));
}

#[tokio::test]
async fn compression_that_would_only_burn_time_is_refused() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => links(["/layers", "/members"]),
        "/layers" => reply(
            200,
            &["Content-Encoding: gzip, gzip, gzip, gzip, gzip, gzip"],
            (0..6).fold(vec![], |body, _| gzip(body)),
        ),
        _ => reply(200, &["Content-Encoding: gzip"], gzip("").repeat(1000)),
    });
    assert_eq!(causes(&walk(from(site.url("/")).retries(0)).await.1), [("incomplete body", 2)]);
}

#[tokio::test(flavor = "multi_thread")]
async fn robots_txt_is_fetched_once_and_still_holds_when_it_is_no_longer_in_memory() {
    let rules = format!("User-agent: *\nDisallow: /item/no\n{}", "# padding\n".repeat(45_000));
    let site = Site::bare("127.0.0.1", move |asked| match &*asked.path {
        "/robots.txt" => html(&rules),
        "/" => links(["/item/no", "/item/yes"]),
        path => titled(path),
    });
    let mut settings = typed_spider::Settings::new("walker").delay(Duration::from_millis(300));
    for origin in (0..14).map(|n| format!("http://h{n}.example")) {
        settings = settings.mirror(&origin, &site.origin).start_urls([origin]);
    }
    assert_eq!((walk(settings).await.0, site.hits("/robots.txt")), (sorted(["/item/yes"; 14]), 14));
}
