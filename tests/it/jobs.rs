//! Jobs: whatever stops a crawl, the same command ends with every item exactly once.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use proptest::prelude::{Rng, prop};
use typed_spider::prelude::*;

use crate::rules::{Note, note, texts};
use crate::support::*;

pub const FEEDS: &str = if cfg!(feature = "parquet") {
    "-o a.jsonl -o a.json -o a.csv -o a.db -o a.parquet"
} else {
    "-o a.jsonl -o a.json -o a.csv -o a.db"
};

/// Asserts that every feed has exactly these titles.
#[track_caller]
pub fn check_feeds(folder: &Path, expected: &[String]) {
    let read = |name| fs::read_to_string(folder.join(name)).unwrap();
    assert_eq!(column(&read("a.jsonl"), "title"), expected);
    let array: Vec<serde_json::Value> = serde_json::from_str(&read("a.json")).unwrap();
    assert_eq!(sorted(array.iter().map(|item| item["title"].as_str().unwrap())), expected);
    assert_eq!(
        sorted(read("a.csv").lines().skip(1).map(|line| line.split_once(',').unwrap().1)),
        expected
    );
    let database = rusqlite::Connection::open(folder.join("a.db")).unwrap();
    let mut titles = database.prepare("SELECT title FROM entry").unwrap();
    assert_eq!(
        sorted(titles.query_map([], |row| row.get::<_, String>(0)).unwrap().map(Result::unwrap)),
        expected
    );
    #[cfg(feature = "parquet")]
    {
        use parquet::record::RowAccessor;
        let rows =
            parquet::file::reader::SerializedFileReader::try_from(&*folder.join("a.parquet"))
                .unwrap();
        assert_eq!(
            sorted(rows.into_iter().map(|row| row.unwrap().get_string(1).unwrap().clone())),
            expected
        );
    }
}

/// Kills the command at random moments until it finishes by itself, and counts the kills.
pub fn kill_until_done(command: &mut std::process::Command, seed: u8, latest_ms: u32) -> usize {
    let mut random = prop::test_runner::TestRng::from_seed(
        prop::test_runner::RngAlgorithm::XorShift,
        &[seed; 16],
    );
    for kills in 0.. {
        let mut child = start(command);
        // The moments grow, so that even a slow machine gets to the end.
        std::thread::sleep(Duration::from_millis(u64::from(
            random.next_u32() % (latest_ms + 10 * kills as u32),
        )));
        child.kill().unwrap();
        let ran = finish(child);
        if ran.status.is_some() {
            ran.expect(0, "");
            return kills;
        }
    }
    unreachable!()
}

/// `SOAK_KILLS=200` makes this the full soak.
#[test]
#[cfg(unix)]
fn kills_at_random_moments_lose_repeat_and_tear_nothing() {
    let wanted = std::env::var("SOAK_KILLS").map_or(12, |count| count.parse().unwrap());
    let (site, mut kills) = (Site::tree(600, 10), 0);
    for seed in 1.. {
        let folder = tempfile::tempdir().unwrap();
        let words = format!("{} {FEEDS} --job job --delay 0", site.url("/item/1"));
        kills += kill_until_done(&mut example("site", folder.path(), &words), seed, 500);
        check_feeds(folder.path(), &sorted(1..=600));
        if kills >= wanted {
            println!("{kills} kills over {seed} crawls");
            break;
        }
    }
}

#[test]
#[cfg(unix)]
fn carried_values_logins_and_downloads_survive_kills() {
    for (name, field, count) in
        [("list_and_detail", "price", 30), ("login", "title", 30), ("images", "image", 20)]
    {
        let folder = tempfile::tempdir().unwrap();
        let kills = kill_until_done(
            &mut example(name, folder.path(), "-o a.jsonl --job job --files files --delay 60ms"),
            3,
            900,
        );
        let mut values = column(&fs::read_to_string(folder.path().join("a.jsonl")).unwrap(), field);
        assert!(kills > 0 && values.len() == count, "{name}: {kills} kills, {values:?}");
        values.dedup();
        assert_eq!(values.len(), count);
        assert_eq!(
            folder.path().join("files").read_dir().into_iter().flatten().count(),
            if name == "images" { 20 } else { 0 }
        );
        for file in folder.path().join("job").read_dir().unwrap().map(Result::unwrap) {
            assert!(!String::from_utf8_lossy(&fs::read(file.path()).unwrap()).contains("sesame"));
            assert_eq!(
                std::os::unix::fs::PermissionsExt::mode(&file.metadata().unwrap().permissions())
                    & 0o077,
                0
            );
        }
    }
}

#[test]
#[cfg(unix)]
fn a_full_disk_stops_the_crawl_and_it_resumes_once_there_is_room() {
    let (site, folder) = (Site::tree(1500, 1), tempfile::tempdir().unwrap());
    let site_command = example(
        "site",
        folder.path(),
        &format!("{} {FEEDS} --job job --delay 0", site.url("/item/1")),
    );
    let limited = |blocks: &str| {
        let mut command = std::process::Command::new("sh");
        command
            .args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), "sh"])
            .current_dir(&folder);
        run(command.arg(site_command.get_program()).args(site_command.get_args()))
    };
    for blocks in ["1", "100", "250", "500"] {
        limited(blocks).expect(1, "error: ");
    }
    limited("unlimited").expect(0, "Finished");
    check_feeds(folder.path(), &sorted(1..=1500));
}

#[test]
#[cfg(unix)]
fn a_signal_drains_and_leaves_valid_feeds() {
    let (site, folder) = (Site::tree(600, 20), tempfile::tempdir().unwrap());
    let mut command = example(
        "site",
        folder.path(),
        &format!("{} {FEEDS} --job job --delay 0", site.url("/item/1")),
    );
    for name in ["INT", "TERM"] {
        let (requests, child) = (site.requests(), start(&mut command));
        wait_until(|| site.requests() >= requests + 30);
        if name == "INT" {
            run(&mut command).expect(1, "in use by another process");
        }
        signal(&child, name);
        finish(child).expect(130, "the same command goes on");
        let fetched = site
            .log()
            .into_iter()
            .filter_map(|asked| Some(asked.path.strip_prefix("/item/")?.to_owned()));
        check_feeds(folder.path(), &sorted(fetched));
    }
    run(&mut command).expect(0, "Finished");
    check_feeds(folder.path(), &sorted(1..=600));
    let requests = site.requests();
    run(&mut command).expect(0, "already finished");
    assert_eq!(site.requests(), requests);
}

#[test]
fn limits_stop_early_and_the_job_goes_on() {
    let (site, folder) = (Site::tree(100, 0), tempfile::tempdir().unwrap());
    let items_after = |limit: &str, message| {
        run(&mut example(
            "site",
            folder.path(),
            &format!("{} {FEEDS} --job job --delay 0 {limit}", site.url("/item/1")),
        ))
        .expect(0, message);
        fs::read_to_string(folder.path().join("a.jsonl")).unwrap().lines().count()
    };
    assert_eq!(items_after("--max-depth 1", "16 requests past --max-depth"), 5);
    assert_eq!(items_after("--max-pages 10", "Reached its limit"), 15);
    assert_eq!(items_after("--max-items 7", "Reached its limit"), 22);
    assert_eq!(items_after("--max-time 0", "Reached its limit"), 22);
    items_after("", "");
    check_feeds(folder.path(), &sorted(1..=100));
}

#[test]
fn a_job_rewrites_a_lost_feed_and_refuses_a_changed_one() {
    let (site, folder) = (Site::tree(9, 0), tempfile::tempdir().unwrap());
    let crawl = |more: &str| {
        run(&mut example(
            "site",
            folder.path(),
            &format!("{} {FEEDS} --job job --delay 0 {more}", site.url("/item/1")),
        ))
    };
    crawl("--max-pages 4").expect(0, "");
    fs::remove_file(folder.path().join("a.csv")).unwrap();
    fs::remove_file(folder.path().join("a.db")).unwrap();
    let lines = folder.path().join("a.jsonl");
    let own = fs::read_to_string(&lines).unwrap();
    for changed in
        [format!("{own}{{\"title\":\"mine\"}}\n"), own.replace("title", "TITLE"), own[..20].into()]
    {
        fs::write(&lines, &changed).unwrap();
        crawl("").expect(2, "has changed since this job wrote it");
        assert_eq!(fs::read_to_string(&lines).unwrap(), changed);
    }
    crawl("-O").expect(0, "");
    check_feeds(folder.path(), &sorted(1..=9));
}

#[tokio::test]
async fn a_job_of_another_spider_or_a_newer_format_is_refused() {
    let (site, folder) = (Site::tree(1, 0), tempfile::tempdir().unwrap());
    walk(from(site.url("/item/1")).job(folder.path())).await;
    let other = Settings::new("other").start_urls([site.url("/")]).job(folder.path());
    assert!(walk_error(other).await.to_string().contains("belongs to the spider \"walker\""));
    rusqlite::Connection::open(folder.path().join("job.db"))
        .unwrap()
        .pragma_update(None, "user_version", 3)
        .unwrap();
    assert!(
        walk_error(from(site.url("/")).job(folder.path()))
            .await
            .to_string()
            .contains("has format 3")
    );
}

#[test]
fn failed_pages_are_kept_and_tried_again_without_repeating_their_rows() {
    let is_mended = Arc::new(AtomicBool::new(false));
    let mended = Arc::clone(&is_mended);
    let site = Site::new(move |asked| match (&*asked.path, mended.load(Ordering::SeqCst)) {
        ("/", is_mended) => html(format!(
            "<table><caption>2026</caption><tr><td>a<td>1<tr><td>b<td>{}</table>",
            if is_mended { "2" } else { "?" }
        )),
        (_, false) => status(403),
        (_, true) => html("<table><caption>2026</caption><tr><td>c<td>3</table>"),
    });
    let folder = tempfile::tempdir().unwrap();
    let words = format!(
        "https://tea.example/ https://tea.example/more --mirror https://tea.example={} --job job -o a.jsonl",
        site.origin
    );
    let crawl = |more| run(&mut example("table", folder.path(), &format!("{words} {more}")));
    crawl("").expect(0, "2 requests failed; --retry-failed");
    crawl("--strict").expect(1, "already finished");
    is_mended.store(true, Ordering::SeqCst);
    crawl("--retry-failed --strict").expect(0, "2 pages, 3 items, 0 failed");
    assert_eq!(
        column(&fs::read_to_string(folder.path().join("a.jsonl")).unwrap(), "garden"),
        ["a", "b", "c"]
    );
}

/// Two builds of one spider.
struct Build<const N: u8>(Settings);

impl<const N: u8> Spider for Build<N> {
    type Item = Note;

    fn settings(&self) -> Settings {
        self.0.clone()
    }

    fn pipeline(&self, pipeline: Pipeline<Self>) -> Pipeline<Self> {
        pipeline.unique_by(|note| &note.text)
    }
}

impl<const N: u8> Build<N> {
    async fn film(&self, page: &Page) -> [Note; 2] {
        [note("same"), note(format!("film {}", page.text()))]
    }
}

mod first_build {
    use super::*;

    pub type Load = u32;
    rules! {
        for Build<1>;
        start => home,
        allow("/film") => film,
        allow("/list") => follow,
        carrying(Load) => loaded,
    }
    impl Build<1> {
        async fn home(&self, page: &Page) -> (Note, Request<Load>) {
            (note("same"), Request::get(page.url()).carry(7))
        }
        async fn loaded(&self, load: Carried<Load>) -> Note {
            note(*load)
        }
    }
}

mod second_build {
    use super::*;

    pub type Load = String;
    rules! {
        for Build<2>;
        carrying(Load) => loaded,
        allow("/list") => follow,
        allow("/movie") => film,
    }
    impl Build<2> {
        async fn loaded(&self, load: Carried<Load>) -> Note {
            note(&*load)
        }
    }
}

#[tokio::test]
async fn cookies_keys_and_routes_outlast_a_rebuild_and_a_load_that_no_longer_fits_is_kept() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => reply(200, &["Set-Cookie: session=1"], "<a href=/film>"),
        _ => html(asked.header("cookie").unwrap_or("no cookie")),
    });
    let folder = tempfile::tempdir().unwrap();
    let settings = from(site.url("/")).job(folder.path());
    assert_eq!(texts(&try_collect(Build::<1>(settings.clone().max_pages(1))).await.0), ["same"]);

    let (items, summary) = try_collect(Build::<2>(settings)).await;
    assert_eq!(texts(&items), ["film session=1"]);
    let summary = summary.unwrap().to_string();
    assert!(
        summary.contains("the carried value \"7\" no longer fits")
            && summary.contains("1 request failed; --retry-failed"),
        "{summary}"
    );
}

#[tokio::test]
async fn a_dropped_stream_loses_nothing_of_a_job() {
    let (site, folder) = (Site::tree(150, 2), tempfile::tempdir().unwrap());
    let settings = from(site.url("/item/1")).job(folder.path());
    let (mut crawl, mut titles) = (typed_spider::crawl(Walker(settings.clone())), Vec::new());
    for _ in 0..40 {
        titles.push(crawl.next().await.unwrap().title);
    }
    tokio::time::sleep(Duration::from_millis(500)).await;
    drop(crawl);
    titles.extend(walk(settings).await.0);
    let mut titles = sorted(titles);
    titles.dedup();
    assert_eq!(titles, sorted(1..=150));
}

#[test]
fn a_job_of_format_1_still_opens_with_its_feeds() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    let fill =
        |name, sql| rusqlite::Connection::open(at(name)).unwrap().execute_batch(sql).unwrap();
    fs::create_dir(at("job")).unwrap();
    fill("job/job.db", include_str!("../format-1/carried.sql"));
    // The feeds and their positions are as the first release wrote them.
    fill(
        "job/job.db",
        r#"INSERT INTO notes VALUES ('feed', '/moved/a.jsonl',
            '{"check":15724160616336295744,"has_items":true,"lead":"","length":155,"position":5}')"#,
    );
    let line = |n| format!("{{\"name\":\"Blend {n}\",\"price\":{n}.5}}\n");
    fs::write(at("a.jsonl"), (0..5).map(line).collect::<String>()).unwrap();
    fill(
        "a.db",
        r#"CREATE TABLE _typed_spider_positions (feed TEXT, job TEXT, position TEXT NOT NULL, PRIMARY KEY (feed, job));
        INSERT INTO _typed_spider_positions VALUES ('tea', '6cb208a34a93711d', '5:6010b46908d0b1ce');
        CREATE TABLE "tea" ("name" TEXT, "price" REAL);
        INSERT INTO tea SELECT 'Blend ' || value, value + 0.5 FROM json_each('[0, 1, 2, 3, 4]')"#,
    );
    let teas =
        run(&mut example("list_and_detail", folder.path(), "--job job -o - -o a.jsonl -o a.db"))
            .expect(0, "Finished in")
            .out;
    assert_eq!(column(&teas, "price").len(), 30);
    assert_eq!(fs::read_to_string(at("a.jsonl")).unwrap(), teas);
    assert_eq!(
        sorted(crate::feeds::rows(&at("a.db"), "SELECT name FROM tea")),
        column(&teas, "name")
    );
}

#[test]
fn a_job_that_has_lost_its_end_refuses_a_feed_that_is_ahead() {
    let (site, folder) = (Site::tree(9, 0), tempfile::tempdir().unwrap());
    let crawl = |more: &str| {
        run(&mut example(
            "site",
            folder.path(),
            &format!("{} --job job --delay 0 {more}", site.url("/item/1")),
        ))
    };
    let (job, backup) = (folder.path().join("job/job.db"), folder.path().join("backup"));
    crawl(&format!("{FEEDS} --max-pages 2")).expect(0, "");
    fs::copy(&job, &backup).unwrap();
    crawl(FEEDS).expect(0, "");
    fs::copy(&backup, &job).unwrap();
    crawl("-o a.db").expect(2, "items that the job has since lost");
    crawl(&format!("{FEEDS} -O")).expect(0, "");
    check_feeds(folder.path(), &sorted(1..=9));
}

#[test]
fn a_job_goes_on_after_its_folder_is_moved_and_a_table_is_dropped() {
    let (site, folder) = (Site::tree(9, 0), tempfile::tempdir().unwrap());
    let (old, new) = (folder.path().join("old"), folder.path().join("new"));
    let words = format!("{} {FEEDS} --append --job job --delay 0", site.url("/item/1"));
    fs::create_dir(&old).unwrap();
    run(&mut example("site", &old, &format!("{words} --max-pages 4"))).expect(0, "");
    fs::rename(&old, &new).unwrap();
    rusqlite::Connection::open(new.join("a.db")).unwrap().execute("DROP TABLE entry", []).unwrap();
    run(&mut example("site", &new, &words)).expect(0, "");
    check_feeds(&new, &sorted(1..=9));
}

#[tokio::test]
async fn a_limit_costs_the_stream_of_a_job_no_item() {
    let (site, folder) = (Site::new(|_| html("")), tempfile::tempdir().unwrap());
    let settings = from(site.url("/")).job(folder.path()).max_items(2);
    let giver = crate::feeds::Giver(settings, Vec::from([1, 2, 3].map(note)).into());
    assert_eq!(texts(&try_collect(giver).await.0), ["1", "2", "3"]);
}

#[test]
fn an_old_feed_outlasts_a_failed_login_and_a_config_that_append_overrides() {
    let (site, folder) = (
        Site::new(|asked| if asked.path == "/item/1" { titled("new") } else { status(403) }),
        tempfile::tempdir().unwrap(),
    );
    let (feed, old) = (folder.path().join("a.jsonl"), "{\"title\":\"old\"}\n");
    fs::write(&feed, old).unwrap();
    let words = format!("-O a.jsonl --mirror https://forum.example={}", site.origin);
    run(&mut example("login", folder.path(), &words)).expect(1, "login failed");
    fs::write(folder.path().join("c.toml"), "output = ['a.jsonl']\noverwrite = true").unwrap();
    run(&mut example(
        "site",
        folder.path(),
        &format!("{} --config c.toml --append --delay 0", site.url("/item/1")),
    ))
    .expect(0, "");
    assert_eq!(column(&fs::read_to_string(feed).unwrap(), "title"), ["new", "old"]);
}

#[tokio::test]
async fn a_page_that_failed_after_a_redirect_is_tried_again_from_its_own_url() {
    let site = Site::new(|asked| match (&*asked.path, asked.attempt) {
        ("/", _) => links(["/item/1", "/item/2"]),
        ("/item/1", 0) => redirect("/blocked"),
        ("/item/2", _) => redirect("/item/moved"),
        ("/blocked" | "/item/moved", 0) => html(""),
        (path, _) => titled(path),
    });
    let folder = tempfile::tempdir().unwrap();
    let crawl = |more| {
        run(&mut example(
            "site",
            folder.path(),
            &format!("{} --job job --delay 0 {more}", site.url("/")),
        ))
    };
    assert!(crawl("").err.contains("2 requests failed"));
    assert_eq!(
        column(&crawl("--retry-failed").expect(0, "").out, "title"),
        ["/item/1", "/item/moved"]
    );
}
