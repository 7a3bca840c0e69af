//! What a feed is safe from: a run that goes wrong under `-O`, readers, rivals and other programs.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rusqlite::Connection;

use crate::feeds::{EXTENSIONS, rows};
use crate::jobs::{FEEDS, check_feeds, kill_until_done};
use crate::support::*;

/// Nine items, of which all but the first wait until the gate is opened.
pub struct Gated {
    pub site: Site,
    is_open: Arc<AtomicBool>,
}

impl Gated {
    pub fn new() -> Self {
        let is_open = Arc::new(AtomicBool::new(false));
        let gate = Arc::clone(&is_open);
        let site = Site::new(move |asked| {
            let number = asked.path.trim_start_matches("/item/");
            if number == "1" {
                let links: String = (2..=9).map(|n| format!("<a href={n}>a</a>")).collect();
                return html(format!("<h1>1</h1>{links}"));
            }
            wait_until(|| gate.load(Ordering::SeqCst));
            titled(number)
        });
        Self { site, is_open }
    }

    /// Starts the crawl, and waits until it is at the gate.
    pub fn start(&self, folder: &Path, words: &str) -> Child {
        let child = start(&mut crawl(&self.site, folder, words));
        wait_until(|| self.site.requests() > 2);
        child
    }

    pub fn open(&self) {
        self.is_open.store(true, Ordering::SeqCst);
    }
}

pub fn crawl(site: &Site, folder: &Path, words: &str) -> Command {
    example("site", folder, &format!("{} --delay 0 {words}", site.url("/item/1")))
}

/// A folder whose feeds have 20 items.
fn with_old_feeds() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    run(&mut crawl(&Site::tree(20, 0), folder.path(), FEEDS)).expect(0, "");
    folder
}

fn names(folder: &Path) -> Vec<String> {
    sorted(folder.read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap()))
}

fn titles(file: &Path) -> Vec<String> {
    column(&fs::read_to_string(file).unwrap(), "title")
}

#[test]
fn a_failed_run_replaces_nothing_and_says_where_its_items_are() {
    let folder = with_old_feeds();
    let folder = folder.path();
    let before = names(folder);
    let down = Site::bare("127.0.0.1", |_| status(503));
    let mut fruitless = crawl(&down, folder, &format!("{FEEDS} -O --retries 0"));
    run(&mut fruitless).expect(1, "a.csv was not replaced; there are no new items");
    check_feeds(folder, &sorted(1..=20));
    assert_eq!(names(folder), before);

    let partly = Site::new(|asked| match &*asked.path {
        "/item/1" => html("<h1>new</h1><a href=2>a</a>"),
        _ => status(404),
    });
    let ran = run(&mut crawl(&partly, folder, &format!("{FEEDS} -O --strict")));
    run(&mut fruitless).expect(1, "");
    check_feeds(folder, &sorted(1..=20));
    ran.expect(1, "a.jsonl.new").expect(1, "a.db.entry.jsonl.new");
    assert_eq!(titles(&folder.join("a.jsonl.new")), ["new"]);
    assert_eq!(titles(&folder.join("a.db.entry.jsonl.new")), ["new"]);

    run(&mut crawl(&partly, folder, &format!("{FEEDS} -O"))).expect(0, "");
    check_feeds(folder, &sorted(["new"]));
    assert_eq!(names(folder), before);
}

#[test]
fn a_job_whose_pages_failed_replaces_nothing_when_it_is_run_again() {
    let folder = with_old_feeds();
    let site = Site::new(|asked| if asked.path == "/" { links(["/item/1"]) } else { html("") });
    let words = format!("{} {FEEDS} -O --job job --delay 0", site.url("/"));
    for _ in 0..2 {
        assert!(run(&mut example("site", folder.path(), &words)).err.contains("was not replaced"));
        check_feeds(folder.path(), &sorted(1..=20));
    }
}

#[test]
fn an_interrupted_run_keeps_the_old_feeds_until_a_run_ends() {
    for (job, whereabouts) in [("", "a.db.entry.jsonl.new"), ("--job job", "are in the job")] {
        let folder = with_old_feeds();
        let site = Site::tree(300, 20);
        let mut command = crawl(&site, folder.path(), &format!("{FEEDS} -O {job}"));
        let child = start(&mut command);
        wait_until(|| site.requests() > 8);
        signal(&child, "INT");
        finish(child).expect(130, whereabouts);
        check_feeds(folder.path(), &sorted(1..=20));
        assert!(titles(&folder.path().join("a.jsonl.new")).contains(&"1".into()));
        run(&mut command).expect(0, "");
        check_feeds(folder.path(), &sorted(1..=300));
    }
}

#[test]
fn a_limited_run_replaces_the_feeds_if_it_has_items() {
    let folder = with_old_feeds();
    let site = Site::tree(9, 0);
    for (limit, count) in [("--max-time 0", 20), ("--max-pages 1", 1), ("", 9)] {
        run(&mut crawl(&site, folder.path(), &format!("{FEEDS} -O --job job {limit}")))
            .expect(0, "");
        check_feeds(folder.path(), &sorted(1..=count));
    }
}

#[test]
fn under_kills_a_feed_is_the_old_one_or_the_whole_new_one() {
    let site = Site::tree(80, 40);
    let mut kills = 0;
    for seed in 1..=2 {
        let folder = with_old_feeds();
        let is_done = AtomicBool::new(false);
        let mut command = crawl(&site, folder.path(), &format!("{FEEDS} -O --job job"));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(Ordering::SeqCst) {
                    let lines = titles(&folder.path().join("a.jsonl"));
                    let rows = rows(&folder.path().join("a.db"), "SELECT title FROM entry");
                    let counts = [lines.len(), rows.len()];
                    assert!(counts.iter().all(|count| [20, 80].contains(count)), "{counts:?}");
                    std::thread::sleep(std::time::Duration::from_millis(25));
                }
            });
            let killer = scope.spawn(|| kill_until_done(&mut command, seed, 300)).join();
            is_done.store(true, Ordering::SeqCst);
            kills += killer.unwrap();
        });
        check_feeds(folder.path(), &sorted(1..=80));
    }
    assert!(kills > 0);
}

#[test]
fn a_replaced_file_keeps_its_link_and_its_permissions() {
    let folder = tempfile::tempdir().unwrap();
    let real = folder.path().join("real");
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink(&real, folder.path().join("a.jsonl")).unwrap();
    run(&mut crawl(&Site::tree(1, 0), folder.path(), "-O a.jsonl")).expect(0, "");
    assert_eq!(titles(&real), ["1"]);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_replaced_table_keeps_what_was_built_on_it() {
    let folder = with_old_feeds();
    let path = folder.path().join("a.db");
    let change = |sql| Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    let replace = |count| run(&mut crawl(&Site::tree(count, 0), folder.path(), "-O a.db"));
    change(
        "CREATE UNIQUE INDEX by_title ON entry (title); CREATE VIEW shown AS SELECT title FROM entry",
    );
    change("ALTER TABLE entry ADD own TEXT; CREATE INDEX by_own ON entry (own)");
    for (sql, count) in [
        ("", 3),
        ("ALTER TABLE entry DROP url; ALTER TABLE entry ADD url INTEGER", 4),
        ("ALTER TABLE entry DROP url; ALTER TABLE entry ADD source TEXT DEFAULT 'crawl'", 5),
    ] {
        change(sql);
        replace(count).expect(0, "");
        assert_eq!(sorted(rows(&path, "SELECT title FROM shown")), sorted(1..=count));
        assert_eq!(
            rows(&path, "SELECT name FROM sqlite_schema WHERE type = 'index' ORDER BY 1"),
            ["by_own", "by_title"]
        );
    }

    let twins = Site::new(|_| html("<h1>twin</h1><a href=2>a</a>"));
    run(&mut crawl(&twins, folder.path(), "-O a.jsonl -O a.db")).expect(1, "UNIQUE");
    assert_eq!(titles(&folder.path().join("a.jsonl")), sorted(1..=20));
    assert_eq!(titles(&folder.path().join("a.db.entry.jsonl.new")), ["twin", "twin"]);
    change("CREATE TABLE review (title REFERENCES entry (title) ON DELETE CASCADE)");
    replace(1).expect(2, "the table review refers to its rows");
    assert_eq!(rows(&path, "SELECT source FROM entry"), ["crawl"; 5]);
}

#[test]
fn no_refusal_advises_a_flag_that_would_lose_or_repeat_items() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    let site = Site::tree(9, 0);
    let refuse = |words: &str, reason| {
        let message = run(&mut crawl(&site, folder.path(), words)).expect(2, reason).err;
        assert!(!message.contains("-O") && !message.contains("--append"), "{message}");
    };
    run(&mut crawl(&site, folder.path(), "-o a.jsonl -o a.db --job job --max-pages 3"))
        .expect(0, "");
    refuse("-o a.db", "another job wrote it");
    let edited = fs::read_to_string(at("a.jsonl")).unwrap() + "{\"title\":\"mine\"}\n";
    for (name, reason) in [("a.jsonl", "has changed"), ("copy.jsonl", "not as this job left it")] {
        fs::write(at(name), &edited).unwrap();
        refuse(&format!("-o {name} --job job"), reason);
    }
}

#[test]
fn an_open_select_does_not_hold_up_the_crawl() {
    for flag in ["--append", "-O"] {
        let folder = with_old_feeds();
        let path = folder.path().join("a.db");
        let reader = Connection::open(&path).unwrap();
        let mut select = reader.prepare("SELECT title FROM entry").unwrap();
        let mut open = select.query([]).unwrap();
        assert!(open.next().unwrap().is_some());
        run(&mut crawl(&Site::tree(9, 0), folder.path(), &format!("-o a.db {flag}"))).expect(0, "");
        assert_eq!(rows(&path, "SELECT title FROM entry").len(), if flag == "-O" { 9 } else { 29 });
    }
}

#[test]
fn a_second_crawl_is_refused_unless_both_append_to_a_table() {
    for folder in [with_old_feeds(), tempfile::tempdir().unwrap()] {
        let gated = Gated::new();
        let first = gated.start(folder.path(), &format!("{FEEDS} -O"));
        for extension in EXTENSIONS {
            for flag in ["-O", "--append"] {
                run(&mut crawl(
                    &Site::tree(1, 0),
                    folder.path(),
                    &format!("-o a.{extension} {flag}"),
                ))
                .expect(2, "another crawl is writing it");
            }
        }
        gated.open();
        finish(first).expect(0, "");
        check_feeds(folder.path(), &sorted(1..=9));
    }
    let folder = tempfile::tempdir().unwrap();
    let gated = Gated::new();
    let first = gated.start(folder.path(), "-o a.db --append");
    run(&mut crawl(&Site::tree(2, 0), folder.path(), "-o a.db --append")).expect(0, "");
    gated.open();
    finish(first).expect(0, "");
    assert_eq!(rows(&folder.path().join("a.db"), "SELECT title FROM entry").len(), 11);
}

/// A process that is being started shares every open file, and its lock, until it runs its program.
#[tokio::test]
async fn a_lock_that_outlasts_its_crawl_for_a_moment_refuses_no_other() {
    let (site, folder) = (Site::tree(2, 0), tempfile::tempdir().unwrap());
    let feed = folder.path().join("a.jsonl");
    let held = fs::File::create(&feed).unwrap();
    held.lock().unwrap();
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(50));
        drop(held);
    });
    walk(from(site.url("/item/1")).feed(&feed)).await;
    assert_eq!(json_lines(&feed).len(), 2);
}

#[test]
fn a_file_that_is_disturbed_in_mid_crawl_fails_the_run() {
    let remove = |path: &Path| fs::remove_file(path).unwrap();
    let truncate = |path: &Path| fs::write(path, "").unwrap();
    let replace = |path: &Path| {
        fs::copy(path, path.with_extension("copy")).unwrap();
        fs::rename(path.with_extension("copy"), path).unwrap();
    };
    let disturbances: [&dyn Fn(&Path); 3] = [&remove, &replace, &truncate];
    for extension in EXTENSIONS {
        // A Parquet draft is still empty, so it cannot be cut short.
        let (suffix, count) = if *extension == "parquet" { (".part", 2) } else { ("", 3) };
        for disturb in &disturbances[..count] {
            let folder = tempfile::tempdir().unwrap();
            let gated = Gated::new();
            let child = gated.start(folder.path(), &format!("-o a.{extension} -o last.jsonl"));
            wait_until(|| folder.path().join("last.jsonl").metadata().unwrap().len() > 0);
            disturb(&folder.path().join(format!("a.{extension}{suffix}")));
            gated.open();
            finish(child).expect(1, "removed, replaced or changed");
        }
    }
}

#[test]
fn a_database_that_was_killed_in_its_first_transaction_is_written_afresh() {
    let (site, folder) = (Site::tree(9, 3), tempfile::tempdir().unwrap());
    let file = |name: &str| folder.path().join(name);
    let writer = Connection::open(file("live.db")).unwrap();
    writer.execute_batch("BEGIN; CREATE TABLE half (x); INSERT INTO half VALUES (1)").unwrap();
    writer.cache_flush().unwrap();
    fs::copy(file("live.db"), file("a.db")).unwrap();
    fs::copy(file("live.db-journal"), file("a.db-journal")).unwrap();
    assert!(file("a.db").metadata().unwrap().len() > 0);
    run(&mut crawl(&site, folder.path(), "-o a.db --job job")).expect(0, "");
    assert_eq!(sorted(rows(&file("a.db"), "SELECT title FROM entry")), sorted(1..=9));
}

#[test]
fn a_disturbed_draft_replaces_nothing_and_its_job_writes_it_again() {
    let folder = with_old_feeds();
    let gated = Gated::new();
    let words = format!("{FEEDS} -O --job job");
    let child = gated.start(folder.path(), &words);
    fs::write(folder.path().join("a.csv.part"), "").unwrap();
    gated.open();
    finish(child).expect(1, "a.csv.part");
    check_feeds(folder.path(), &sorted(1..=20));
    run(&mut crawl(&gated.site, folder.path(), &words)).expect(0, "");
    check_feeds(folder.path(), &sorted(1..=9));
}

#[test]
#[cfg(feature = "redis")]
#[ignore = "needs redis-server"]
fn workers_replace_a_table_once_between_them() {
    let redis = Redis::start("");
    let folder = with_old_feeds();
    let site = Site::tree(300, 10);
    let mut command = crawl(&site, folder.path(), &format!("-O a.db --job {}", redis.url()));
    let workers = [(); 3].map(|()| start(&mut command));
    workers.into_iter().for_each(|worker| _ = finish(worker).expect(0, ""));
    run(&mut command).expect(0, "");
    let titles = rows(&folder.path().join("a.db"), "SELECT title FROM entry");
    assert_eq!(sorted(titles), sorted(1..=300));
}
