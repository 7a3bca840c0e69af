//! Several workers on one job in a real Redis.

use std::fs;
use std::path::Path;
use std::process::Child;
use std::time::Duration;

use crate::support::*;

fn worker(redis: &Redis, site: &Site, folder: &Path, more: &str) -> Child {
    start(&mut example(
        "site",
        folder,
        &format!("{} --job {} {more}", site.url("/item/1"), redis.url()),
    ))
}

fn titles(folder: &Path, feed: &str) -> Vec<String> {
    column(&fs::read_to_string(folder.join(feed)).unwrap(), "title")
}

#[test]
#[ignore = "needs redis-server"]
fn workers_share_the_pages_and_each_ends_with_all_items() {
    let (redis, folder) = (Redis::start(""), tempfile::tempdir().unwrap());
    // A worker that came after the run's end would be refused, so the site waits for all three.
    let feeds = ["a.jsonl", "b.jsonl", "c.jsonl"].map(|name| folder.path().join(name));
    let site = Site::new(move |asked| {
        wait_until(|| feeds.iter().all(|feed| feed.exists()));
        branch(asked, 300).after(10)
    });
    let workers = ["a", "b", "c"].map(|name| {
        worker(&redis, &site, folder.path(), &format!("--delay 0 -o {name}.jsonl -o all.db"))
    });
    workers.into_iter().for_each(|child| _ = finish(child).expect(0, "300 pages, 300 items"));
    finish(worker(&redis, &site, folder.path(), "-o late.jsonl")).expect(2, "--export");
    finish(worker(&redis, &site, folder.path(), "-o late.jsonl --export")).expect(0, "300 items");
    for feed in ["a.jsonl", "b.jsonl", "c.jsonl", "late.jsonl"] {
        assert_eq!(titles(folder.path(), feed), sorted(1..=300));
    }
    let database = rusqlite::Connection::open(folder.path().join("all.db")).unwrap();
    assert_eq!(database.query_row("SELECT count(*) FROM entry", [], |row| row.get(0)), Ok(300));
    assert_eq!(site.requests() - site.hits("/robots.txt"), 300);
    let status = typed_spider::__private::JobStatus::read(redis.url().as_ref(), 0).unwrap();
    assert_eq!(serde_json::to_value(status).unwrap()["done"], 300);
}

#[test]
#[ignore = "needs redis-server"]
fn delay_pauses_and_cookies_hold_over_all_workers() {
    let site = Site::new(|asked| match (&*asked.path, asked.attempt) {
        ("/item/1", _) => {
            let links: String = (2..=16).map(|n| format!("<a href={n}>a</a>")).collect();
            reply(200, &["Set-Cookie: a=1"], format!("<h1>1</h1>{links}"))
        }
        ("/item/9", 0) => reply(429, &["Retry-After: 2"], ""),
        _ => titled(asked.header("cookie").unwrap_or("none")),
    });
    let (redis, folder) = (Redis::start(""), tempfile::tempdir().unwrap());
    let words = |name| format!("--delay 300ms --concurrency 1 -o {name}.jsonl --user-agent {name}");
    let workers = ["a", "b", "c"].map(|name| worker(&redis, &site, folder.path(), &words(name)));
    workers.into_iter().for_each(|child| _ = finish(child).expect(0, ""));
    assert_eq!(titles(folder.path(), "a.jsonl")[1..], ["a=1"; 15]);
    let log = site.log();
    assert!(log.iter().any(|asked| asked.header("user-agent") != log[0].header("user-agent")));
    // A loaded machine may hold one request up, so the pace is taken over all of them.
    assert!(
        log[log.len() - 1].at - log[0].at >= Duration::from_millis(300) * (log.len() as u32 - 1)
    );
    let refused = log.iter().position(|asked| asked.path == "/item/9").unwrap();
    assert!(log[refused + 1].at - log[refused].at >= Duration::from_secs(2));
}

#[test]
#[ignore = "needs redis-server"]
fn a_server_that_will_not_do_is_refused_before_any_request() {
    let (redis, site, folder) = (Redis::start(""), Site::tree(3, 0), tempfile::tempdir().unwrap());
    let evicting = Redis::start("--maxmemory-policy allkeys-lru");
    let secure = format!("rediss://:{PASSWORD}@127.0.0.1:{}", redis.tls_port);
    let crawl = |name, job: &str| {
        run(&mut example(
            name,
            folder.path(),
            &format!("{} --delay 0 --job {job}", site.url("/item/1")),
        ))
    };
    for (job, status, message) in [
        (evicting.url(), 2, "noeviction"),
        (redis.url().replace(PASSWORD, "hunter22"), 1, "WRONGPASS"),
        (format!("redis://:{PASSWORD}@127.0.0.1:{}", free_port()), 1, "refused"),
        (secure.clone(), 1, "certificate"),
    ] {
        assert!(!crawl("site", &job).expect(status, message).err.contains(PASSWORD));
    }
    assert_eq!(site.requests(), 0);
    let certificate = redis.folder.path().join("cert.pem");
    crawl("site", &format!("{secure} --ca-cert {}", certificate.display())).expect(0, "3 items");
    crawl("films", &redis.url()).expect(2, "belongs to the spider \"site\"");
}

#[test]
#[ignore = "needs redis-server"]
fn a_server_that_forgets_the_job_stops_the_crawl() {
    let (mut redis, site) = (Redis::start(""), Site::tree(100_000, 5));
    let child = worker(&redis, &site, redis.folder.path(), "--delay 0 -o a.jsonl");
    wait_until(|| site.requests() > 20);
    redis.restart();
    finish(child).expect(1, "appendfsync always");
}

#[cfg(feature = "postgres")]
mod chaos {
    use std::collections::HashSet;
    use std::sync::{Arc, Mutex};

    use proptest::prelude::{Rng, prop};

    use super::*;

    const PAGES: usize = 20_000;
    const CONCURRENCY: usize = 16;

    #[derive(Default)]
    struct Load {
        in_flight: usize,
        most: usize,
        /// A worker that has been frozen past its lease may still send what it had been allowed to.
        stalled: HashSet<String>,
    }

    fn site(load: Arc<Mutex<Load>>) -> Site {
        Site::new(move |asked| {
            let mut now = load.lock().unwrap();
            let is_live = usize::from(!now.stalled.contains(asked.header("user-agent").unwrap()));
            now.in_flight += is_live;
            now.most = now.most.max(now.in_flight);
            drop(now);
            std::thread::sleep(Duration::from_millis(25));
            load.lock().unwrap().in_flight -= is_live;
            let number: usize = asked.path["/item/".len()..].parse().unwrap();
            let children =
                (4 * number - 2..=PAGES.min(4 * number + 1)).map(|n| format!("<a href={n}>a</a>"));
            html(format!("<h1>{number}</h1>{}", children.collect::<String>()))
        })
    }

    #[test]
    #[ignore = "needs redis-server and Postgres"]
    fn kills_freezes_and_restarts_leave_every_item_exactly_once() {
        let (mut redis, postgres) =
            (Redis::start("--appendonly yes --appendfsync always"), Postgres::start());
        let (load, folder) = (Arc::<Mutex<Load>>::default(), tempfile::tempdir().unwrap());
        let (site, job) = (site(Arc::clone(&load)), redis.url());
        let hire = |number: usize| {
            let (url, feed) = (site.url("/item/1"), postgres.url("disable"));
            let words = format!(
                "{url} --job {job} -o {feed} --delay 0 --concurrency {CONCURRENCY} --user-agent w{number}"
            );
            (
                format!("w{number}"),
                start(example("site", folder.path(), &words).env("RUST_LOG", "error")),
            )
        };
        let mut workers = [0, 1, 2].map(hire);
        let mut random = prop::test_runner::TestRng::from_seed(
            prop::test_runner::RngAlgorithm::XorShift,
            &[7; 16],
        );
        let events = [
            "kill", "redis", "freeze", "postgres", "stall", "kill", "redis", "freeze", "postgres",
            "kill",
        ];
        for (step, event) in (1..).zip(events) {
            postgres.wait_for_rows("entry", 1600 * step + random.next_u32() as usize % 800);
            let victim = &mut workers[random.next_u32() as usize % 3];
            match event {
                "redis" => redis.restart(),
                "postgres" => postgres.restart(),
                "kill" => {
                    victim.1.kill().and_then(|()| victim.1.wait()).unwrap();
                    *victim = hire(2 + step);
                }
                _ => {
                    signal(&victim.1, "STOP");
                    load.lock()
                        .unwrap()
                        .stalled
                        .extend((event == "stall").then(|| victim.0.clone()));
                    std::thread::sleep(Duration::from_secs(if event == "stall" { 20 } else { 2 }));
                    signal(&victim.1, "CONT");
                    std::thread::sleep(Duration::from_secs(1));
                    load.lock().unwrap().stalled.clear();
                }
            }
        }
        workers.into_iter().for_each(|(_, child)| _ = finish(child).expect(0, "Finished"));
        assert_eq!(sorted(postgres.query("SELECT title FROM entry").lines()), sorted(1..=PAGES));
        let most = load.lock().unwrap().most;
        assert!(most <= CONCURRENCY, "the site saw {most} requests at once");
    }
}
