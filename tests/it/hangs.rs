//! Nothing that a spider's own code or a crowd of hosts does may stop a crawl from ending.

use std::fs;
use std::time::Duration;

use typed_spider::prelude::*;

use crate::support::*;

/// Its home page links to ten pages, and then to `troubled` twelve times.
fn site_with(troubled: &'static [&str]) -> Site {
    Site::new(move |asked| match &*asked.path {
        "/" => {
            let bad = (0..12).map(|n| format!("/{}/{n}", troubled[n % troubled.len()]));
            links(bad.chain((0..10).map(|n| format!("/item/{n}"))))
        }
        path => titled(path),
    })
}

#[test]
fn a_callback_that_never_returns_is_named_and_fails_its_page_alone() {
    let (site, folder) =
        (site_with(&["blocks", "waits", "fetch-waits"]), tempfile::tempdir().unwrap());
    let words = format!("{} --timeout 20 --concurrency 16", site.url("/"));
    let ran = run(&mut example("troubled", folder.path(), &words))
        .expect(0, "12 stuck callback")
        .expect(0, "`blocks` has not returned in 20s")
        .expect(0, "`waits` has not returned")
        .expect(0, "`Spider::fetch` has not returned");
    assert_eq!(ran.out.lines().count(), 10);
}

#[test]
#[cfg(unix)]
fn a_signal_or_a_time_limit_ends_a_crawl_whose_threads_are_all_blocked() {
    std::thread::scope(|scope| {
        for troubled in [&["blocks"], &["fetch-blocks"]] {
            scope.spawn(move || {
                let (site, folder) = (site_with(troubled), tempfile::tempdir().unwrap());
                let words = format!("{} --timeout 5", site.url("/"));
                let child = start(&mut example("troubled", folder.path(), &words));
                wait_until(|| site.hits("/") == 1);
                std::thread::sleep(Duration::from_secs(2));
                signal(&child, "INT");
                finish(child).expect(130, "Interrupted");
                run(&mut example("troubled", folder.path(), &format!("{words} --max-time 3")))
                    .expect(0, "Reached its limit");
            });
        }
    });
}

/// Runs until the process ends by itself, and gives the number of times that it died.
#[cfg(unix)]
fn deaths_until_finished(job: &str) -> usize {
    let site = Site::new(|asked| match &*asked.path {
        "/" => links((0..40).map(|n| format!("/{}/{n}", if n == 20 { "aborts" } else { "item" }))),
        path => titled(path),
    });
    let folder = tempfile::tempdir().unwrap();
    let words = format!("{} --job {job} -o a.jsonl", site.url("/"));
    let runs = (0..6).map(|_| run(&mut example("troubled", folder.path(), &words)));
    let (deaths, ran) = runs.enumerate().find(|(_, ran)| ran.status.is_some()).unwrap();
    ran.expect(0, "/aborts/20: crash: the process died");
    let items = fs::read_to_string(folder.path().join("a.jsonl")).unwrap();
    assert_eq!(items.lines().count(), 39);
    deaths
}

#[test]
#[cfg(unix)]
fn a_job_sets_aside_a_page_that_aborts_the_process() {
    assert_eq!(deaths_until_finished("job"), 3);
}

#[test]
#[cfg(unix)]
fn a_kill_outside_any_callback_clears_the_pages_that_were_blamed() {
    let site = Site::new(|asked| match (&*asked.path, asked.attempt) {
        ("/aborts/1", 2) => titled("late").after(60_000),
        (path, _) => titled(path),
    });
    let folder = tempfile::tempdir().unwrap();
    let words = format!("{} --job job", site.url("/aborts/1"));
    let crawl = || start(&mut example("troubled", folder.path(), &words));
    assert_eq!([(); 2].map(|()| finish(crawl()).status), [None; 2]);

    let mut fetching = crawl();
    wait_until(|| site.hits("/aborts/1") == 3);
    fetching.kill().and_then(|()| fetching.wait()).unwrap();
    assert_eq!([(); 2].map(|()| finish(crawl()).status), [None; 2]);

    // A process that ends by itself clears nothing.
    run(&mut example("troubled", folder.path(), &format!("{words} --export"))).expect(2, "");
    assert_eq!(finish(crawl()).status, None);
    finish(crawl()).expect(1, "crash: the process died");
}

#[test]
#[cfg(all(unix, feature = "redis"))]
#[ignore = "needs redis-server"]
fn a_job_in_redis_sets_aside_a_page_that_aborts_the_process() {
    // Redis cannot tell whether the first death came in the callback, so that one does not count.
    assert_eq!(deaths_until_finished(&Redis::start("").url()), 1 + 3);
}

#[test]
fn large_pages_do_not_wait_for_their_downloads_on_the_blocking_pool() {
    #[derive(Item, serde::Serialize)]
    struct Photo {
        #[css("img::attr(src)")]
        file: Download,
    }
    struct Album(Settings);
    impl Spider for Album {
        type Item = Photo;

        fn settings(&self) -> Settings {
            self.0.clone()
        }
    }
    rules! { for Album; allow("/item/") => item(Photo) }

    let site = Site::new(|asked| match &*asked.path {
        "/" => links((0..12).map(|n| format!("/item/{n}"))),
        path if path.ends_with(".png") => reply(200, &["Content-Type: image/png"], path),
        path => html(format!("<img src={path}.png><script>{}", "x".repeat(600 << 10))),
    });
    let folder = tempfile::tempdir().unwrap();
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.max_blocking_threads(2).enable_all().build().unwrap();
    let (photos, _) =
        runtime.block_on(try_collect(Album(from(site.url("/")).files(folder.path()))));
    assert_eq!(photos.iter().filter(|photo| photo.file.path().is_some()).count(), 12);
}

#[tokio::test]
async fn a_long_list_of_one_host_keeps_no_later_host_from_starting() {
    let slow = Site::at("127.0.0.2", |_| raw(""));
    let later = Site::new(|_| titled("later"));
    let many = (0..30_000).map(|n| slow.url(&format!("/item/{n}")));
    let settings = from(slow.url("/")).start_urls(many).start_urls([later.url("/item/1")]);
    assert_eq!(walk(settings.timeout(Duration::from_secs(3000)).max_items(1)).await.0, ["later"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn thousands_of_paused_hosts_block_no_healthy_one() {
    let paused =
        Site::bare("127.0.0.1", |_| reply(429, &["Retry-After: 3000"], "").then(Then::Close));
    let healthy = Site::tree(20, 0);
    let mut settings = Settings::new("walker").delay(Duration::ZERO).max_items(20);
    for origin in (0..2100).map(|n| format!("http://h{n}.example")) {
        settings = settings.mirror(&origin, &paused.origin).start_urls([origin]);
    }
    let settings = settings
        .mirror("http://well.example", &healthy.origin)
        .start_urls(["http://well.example/item/1"])
        .max_connections(32);
    assert_eq!(walk(settings).await.0, sorted(1..=20));
}
