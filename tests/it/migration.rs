//! Jobs that 0.1.0 left behind, from `tests/format-1`, resume whole and then take `--again`.

use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;
use tempfile::TempDir;

use crate::feeds::rows;
use crate::runs::of_each_run;
use crate::support::*;

const OLD_FEEDS: &str = "-o a.jsonl -o a.db";
const DAILY: &str = "--again -O a.jsonl -O a.db --changes c-{run}.jsonl";

/// A fixture's feeds and job, and the site that they are of.
struct Restored {
    folder: TempDir,
    job: String,
    site: Site,
    pages: Arc<AtomicUsize>,
}

fn fixture(name: &str, file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1").join(name).join(file)
}

fn restore(dump: &Path, database: &Path) {
    let sql = fs::read_to_string(dump).unwrap();
    rusqlite::Connection::open(database).unwrap().execute_batch(&sql).unwrap();
}

impl Restored {
    fn new(name: &str, pages: usize) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::copy(fixture(name, "a.jsonl"), folder.path().join("a.jsonl")).unwrap();
        restore(&fixture(name, "a.sql"), &folder.path().join("a.db"));
        let job = folder.path().join("job");
        if fixture(name, "job.sql").exists() {
            fs::create_dir(&job).unwrap();
            restore(&fixture(name, "job.sql"), &job.join("job.db"));
        }
        let pages = Arc::new(AtomicUsize::new(pages));
        let count = Arc::clone(&pages);
        let site = Site::new(move |asked| branch(asked, count.load(Ordering::SeqCst)));
        Self { folder, job: job.display().to_string(), site, pages }
    }

    fn crawl(&self, more: &str) -> Ran {
        let Self { job, site: Site { origin, .. }, .. } = self;
        let words = format!(
            "https://shop.example/item/1 --mirror https://shop.example={origin} --delay 0 \
             --job {job} {more}"
        );
        run(&mut example("site", self.folder.path(), &words))
    }

    #[track_caller]
    fn check_feeds(&self, expected: &[String]) {
        let at = |name| self.folder.path().join(name);
        assert_eq!(column(&fs::read_to_string(at("a.jsonl")).unwrap(), "title"), expected);
        assert_eq!(sorted(rows(&at("a.db"), "SELECT title FROM entry")), expected);
    }

    fn changes(&self, run: u32) -> Vec<String> {
        let lines = json_lines(&self.folder.path().join(format!("c-{run}.jsonl")));
        let texts =
            lines.iter().map(|line| format!("{} {}", line["change"], line["item"]["title"]));
        sorted(texts.map(|text| text.replace('"', "")))
    }
}

/// The page that had failed stays so until the next run.
fn but_the_failed(numbers: RangeInclusive<u32>) -> Vec<String> {
    sorted(numbers.filter(|&number| number != 9))
}

fn resumes_whole_and_then_runs_again(old: &Restored) {
    assert_eq!(of_each_run(&old.job, "run"), json!([]));
    old.crawl(OLD_FEEDS).expect(0, "29 items");
    old.check_feeds(&but_the_failed(1..=30));
    let asked = old.site.log().into_iter().filter(|asked| asked.path != "/robots.txt");
    let asked = asked.map(|asked| format!("{} {}", asked.path, asked.header("cookie").unwrap()));
    assert_eq!(sorted(asked), sorted((10..=30).map(|number| format!("/item/{number} visit=1"))));

    old.pages.store(29, Ordering::SeqCst);
    old.crawl(DAILY).expect(0, "29 items");
    old.check_feeds(&sorted(1..=29));
    assert_eq!(old.changes(2), ["gone 30", "new 9"]);
    assert_eq!(of_each_run(&old.job, "verdict"), json!(["sound", "sound"]));
}

#[test]
fn a_half_done_job_in_a_folder_resumes_whole_and_then_runs_again() {
    resumes_whole_and_then_runs_again(&Restored::new("folder", 30));
}

#[test]
#[cfg(all(unix, feature = "redis"))]
#[ignore = "needs redis-server"]
fn a_half_done_job_in_redis_resumes_whole_and_then_runs_again() {
    let redis = Redis::start("");
    redis.call(&fs::read_to_string(fixture("redis", "job.redis")).unwrap());
    redis.end_leases();
    resumes_whole_and_then_runs_again(&Restored { job: redis.url(), ..Restored::new("redis", 30) });
}

#[test]
fn again_first_finishes_a_half_done_job() {
    let old = Restored::new("folder", 30);
    old.crawl(DAILY).expect(0, "29 items");
    old.check_feeds(&but_the_failed(1..=30));
    assert_eq!(old.changes(1).len(), 29);
    assert_eq!(old.site.hits("/item/1"), 0);
}

#[test]
fn a_finished_job_is_the_baseline_of_the_next_run() {
    let old = Restored::new("finished", 4);
    old.crawl(OLD_FEEDS).expect(0, "already finished");
    old.crawl("-o new.jsonl").expect(2, "--again");
    assert_eq!(old.site.requests(), 0);

    for old in [old, Restored::new("finished", 4)] {
        old.crawl(DAILY).expect(0, "4 items");
        old.check_feeds(&sorted(1..=4));
        assert_eq!(old.changes(2), ["gone 5"]);
    }
}

#[test]
fn a_request_with_a_field_of_a_later_release_is_not_sent_without_it() {
    let old = Restored::new("folder", 30);
    let database = rusqlite::Connection::open(Path::new(&old.job).join("job.db")).unwrap();
    database.execute_batch("UPDATE active SET entry = json_set(entry, '$.later', 1)").unwrap();
    old.crawl(OLD_FEEDS).expect(1, "needs a newer typed-spider");
    assert_eq!(old.site.hits("/item/10"), 0);
}

#[test]
fn a_migration_that_fails_leaves_the_job_as_it_was() {
    let old = Restored::new("folder", 30);
    let database = rusqlite::Connection::open(Path::new(&old.job).join("job.db")).unwrap();
    // The migration's last table is in the way.
    database.execute_batch("CREATE TABLE shares (own)").unwrap();
    old.crawl(OLD_FEEDS).expect(1, "shares");
    database.execute_batch("DROP TABLE shares").unwrap();
    resumes_whole_and_then_runs_again(&old);
}
