//! A job's series of runs: `--again`, `--export`, dated paths, and what a broken run leaves alone.

use std::fs;

use serde_json::{Value, json};
use typed_spider::__private::JobStatus;

use crate::feeds::rows;
use crate::support::*;

const DAILY: &str = "--again -O latest.jsonl --changes changes-{run}.jsonl";

/// Declares a test of a job in a folder, and the same of one in Redis.
macro_rules! on_both_stores {
    ($($test:ident),* $(,)?) => {
        mod in_a_folder {$(
            #[test]
            fn $test() {
                let job = tempfile::tempdir().unwrap();
                super::$test(job.path().to_str().unwrap());
            }
        )*}

        #[cfg(all(unix, feature = "redis"))]
        mod in_redis {$(
            #[test]
            #[ignore = "needs redis-server"]
            fn $test() {
                let redis = crate::support::Redis::start("");
                super::$test(&redis.url());
            }
        )*}
    };
}
pub(crate) use on_both_stores;

on_both_stores! {
    a_finished_job_does_nothing_and_refuses_a_new_feed,
    a_broken_run_changes_nothing_until_it_is_accepted,
    a_broken_run_makes_no_feed_that_passes_for_the_next_sound_one,
    a_run_in_several_parts_is_judged_and_compared_whole,
    a_retry_after_a_sound_run_adds_its_changes,
}

/// One field of each run, as `typed-spider job --json` has it.
pub fn of_each_run(job: &str, field: &str) -> Value {
    let status = serde_json::to_value(JobStatus::read(job.as_ref(), 0).unwrap()).unwrap();
    status["runs"].as_array().unwrap().iter().map(|run| run[field].clone()).collect()
}

fn a_finished_job_does_nothing_and_refuses_a_new_feed(job: &str) {
    let shop = Shop::new(12);
    let crawl = |words| shop.run(&format!("--job {job} {words}"));
    crawl("--export").expect(2, "there is no job at");
    assert!(JobStatus::read(job.as_ref(), 0).is_err());
    crawl("-o a.jsonl -o a.db").expect(0, "12 items");
    let (old, requests) = (shop.stock().prices.clone(), shop.site.requests());
    shop.stock().prices.insert(100, 1);

    crawl("-o a.jsonl -o a.db").expect(0, "run 1 of the job finished at 20");
    for words in ["-o b.jsonl", "-O b.db", "-o a.jsonl --changes b.csv", ""] {
        let ran = crawl(words).expect(2, "pass --again to crawl anew, or --export");
        assert_eq!(ran.out, "");
    }
    assert!(!shop.has("b.jsonl") && !shop.has("b.csv"));
    crawl("--again -o a.jsonl").expect(2, "pass -O to replace its items in each run");
    assert_eq!(of_each_run(job, "run"), json!([1]));

    crawl("--export -o b.jsonl --changes c.jsonl").expect(0, "12 items of run 1, which is sound");
    assert_eq!(shop.prices_in("b.jsonl"), old);
    assert_eq!(shop.changes("c.jsonl").len(), 12);
    assert_eq!(crawl("--export").expect(0, "").out.lines().count(), 12);
    assert_eq!(crawl("--export").expect(0, "").out.lines().count(), 12);
    assert_eq!(shop.site.requests(), requests);

    crawl("--again -O a.jsonl -O a.db").expect(0, "12 items");
    assert_eq!(shop.prices_in("a.jsonl"), shop.stock().prices);
    let query = "SELECT sku FROM product WHERE price < 102 ORDER BY price";
    assert_eq!(rows(&shop.folder.path().join("a.db"), query), ["T100", "T101"]);
    assert_eq!(of_each_run(job, "changed"), json!([0, 1]));
}

fn a_broken_run_changes_nothing_until_it_is_accepted(job: &str) {
    let shop = Shop::new(20);
    let crawl = |words: &str| shop.run(&format!("--job {job} {words}"));
    crawl(DAILY).expect(0, "");
    let sound = shop.lines("latest.jsonl");
    shop.stock().is_redesigned = true;

    // The second is still compared with the first sound run, and not with the broken one.
    for run in [2, 3] {
        crawl(DAILY).expect(3, "stock");
        assert_eq!(shop.lines("latest.jsonl"), sound);
        assert_eq!(shop.lines("latest.jsonl.new").len(), 20);
        assert!(!shop.has(&format!("changes-{run}.jsonl")));
    }
    crawl("--export -o kept-{run}.jsonl").expect(0, "run 1, which is sound");
    assert_eq!(shop.lines("kept-1.jsonl"), sound);
    crawl("--export --changes c.jsonl").expect(2, "run 3 has not ended sound");

    let (same, requests) = (DAILY.replace("--again", ""), shop.site.requests());
    crawl(&same).expect(3, "stock");
    crawl(&format!("{same} --accept")).expect(0, "");
    assert_eq!(shop.site.requests(), requests);
    assert!(shop.lines("latest.jsonl").iter().all(|item| item["stock"].is_null()));
    assert_eq!(shop.changes("changes-3.jsonl").len(), 20);

    crawl(DAILY).expect(0, "");
    assert_eq!(shop.changes("changes-4.jsonl"), [""; 0]);
    assert_eq!(of_each_run(job, "verdict"), json!(["sound", "broken", "sound", "sound"]));
    let listed = JobStatus::read(job.as_ref(), 0).unwrap().to_string();
    assert!(listed.contains("Run 2 ") && listed.contains("stock"), "{listed}");
}

fn a_broken_run_makes_no_feed_that_passes_for_the_next_sound_one(job: &str) {
    let shop = Shop::new(20);
    let parquet = if cfg!(feature = "parquet") { "-O {run}.parquet" } else { "" };
    let feeds = format!("-O {{run}}.jsonl -O {{run}}.db -o keyed-{{run}}.db --upsert {parquet}");
    let crawl = |more| shop.run(&format!("--job {job} {feeds} {more}"));
    let counts = |run: u32| {
        let count = |name| rows(&shop.folder.path().join(name), "SELECT sku FROM product").len();
        [format!("{run}.db"), format!("keyed-{run}.db")].map(count)
    };
    crawl("--again").expect(0, "");
    shop.stock().is_redesigned = true;
    crawl("--again").expect(3, "2.jsonl.new");
    assert!(!shop.has("2.jsonl") && !shop.has("2.parquet"));
    assert_eq!((shop.lines("2.jsonl.new").len(), counts(2)), (20, [0, 0]));

    for (run, words) in [(2, "--accept"), (3, "--again")] {
        crawl(words).expect(0, "");
        assert_eq!((shop.lines(&format!("{run}.jsonl")).len(), counts(run)), (20, [20, 20]));
        assert_eq!(shop.has(&format!("{run}.parquet")), cfg!(feature = "parquet"));
        assert!(!shop.has("2.jsonl.new"));
    }
}

fn a_run_in_several_parts_is_judged_and_compared_whole(job: &str) {
    let shop = Shop::new(30);
    let crawl = |more| shop.run(&format!("--job {job} {DAILY} {more}"));
    crawl("").expect(0, "");
    let old = shop.stock().prices.clone();
    shop.stock().prices.insert(100, 1);
    for _ in 0..2 {
        crawl("--max-pages 16").expect(0, "Reached its limit");
        assert_eq!(shop.prices_in("latest.jsonl"), old);
        assert!(!shop.has("changes-2.jsonl"));
    }
    assert_eq!(of_each_run(job, "verdict"), json!(["sound", "incomplete"]));
    crawl("").expect(0, "34 pages, 30 items");
    assert_eq!(shop.changes("changes-2.jsonl"), ["changed T100"]);
    assert_eq!(shop.prices_in("latest.jsonl"), shop.stock().prices);

    // The last part alone would look sound.
    shop.stock().is_redesigned = true;
    crawl("--max-pages 30").expect(0, "Reached its limit");
    shop.stock().is_redesigned = false;
    crawl("").expect(3, "4 of 30");
}

fn a_retry_after_a_sound_run_adds_its_changes(job: &str) {
    let shop = Shop::new(20);
    let crawl =
        |more| shop.run(&format!("--job {job} -O latest.jsonl --changes c-{{run}}.jsonl {more}"));
    crawl("").expect(0, "");
    shop.stock().prices.extend([(100, 1), (101, 1)]);
    shop.stock().statuses.extend(["/p/101", "/p/102", "/p/103"].map(|path| (path.into(), 500)));
    crawl("--again").expect(0, "3 failed");
    assert_eq!(shop.changes("c-2.jsonl"), ["changed T100"]);

    shop.stock().statuses.clear();
    shop.stock().prices.remove(&102);
    crawl("--retry-failed").expect(0, "19 items, 1 failed");
    assert_eq!(shop.changes("c-2.jsonl"), ["changed T100", "changed T101", "gone T102"]);
    assert_eq!(shop.prices_in("latest.jsonl"), shop.stock().prices);
    crawl("--again").expect(0, "");
    assert_eq!(shop.changes("c-3.jsonl"), [""; 0]);
}

#[test]
fn bad_usage_is_refused_before_any_request() {
    let shop = Shop::new(3);
    fs::write(shop.folder.path().join("mine.csv"), "a,b\n1,2\n").unwrap();
    for (words, message) in [
        ("--changes c.jsonl", "--changes needs a --job"),
        ("--again", "--again needs a --job"),
        ("--export", "--export needs the --job"),
        ("--job job --export --retry-failed", "--export cannot be used with"),
        ("--job job-{run}", "--job cannot have {run}"),
        ("--job job -o a.jsonl --changes a.jsonl", "a feed of its own"),
        ("--job job -o a.jsonl --changes ./a.jsonl", "a feed of its own"),
        ("--job job --changes c.txt", "c.txt"),
        ("--job job --changes mine.csv", "mine.csv"),
        ("--job job --export", "no items to export"),
        ("--job job --min-filled colour=90%", "colour"),
    ] {
        shop.run(words).expect(2, message);
    }
    assert_eq!(shop.site.requests(), 0);
}

#[test]
fn dated_paths_are_fixed_when_the_run_starts() {
    let shop = Shop::new(12);
    let words =
        "--job {name} --again -o {name}-{run}/{date}T{time}.jsonl --stats stats/{run}/s.json";
    let files = |folder: &str| {
        let files = shop.folder.path().join(folder).read_dir().unwrap();
        sorted(files.map(|file| file.unwrap().file_name().into_string().unwrap()))
    };
    shop.run(&format!("{words} --max-pages 5")).expect(0, "Reached its limit");
    std::thread::sleep(std::time::Duration::from_millis(1100));
    shop.run(words).expect(0, "Finished");
    let [name] = &files("shop-1")[..] else { panic!("{:?}", files("shop-1")) };
    typed_spider::jiff::civil::DateTime::strptime("%FT%H-%M-%S.jsonl", name).unwrap();
    assert_eq!(shop.lines(&format!("shop-1/{name}")).len(), 12);

    shop.run(words).expect(0, "Finished");
    assert_ne!(files("shop-2"), files("shop-1"));
    assert_eq!(files("stats"), ["1", "2"]);
    assert!(shop.has("shop/job.db") && shop.has("stats/2/s.json"));
    shop.run("-o {name}-{run}-{other}.jsonl").expect(0, "");
    assert!(shop.has("shop-1-{other}.jsonl"));
}

#[test]
fn a_job_keeps_one_run_s_items_and_a_few_pages() {
    let shop = Shop::new(12);
    let job = shop.folder.path().join("job/job.db");
    let count = |from: &str| rows(&job, &format!("SELECT '' FROM {from}")).len();
    for run in 1..=4 {
        shop.stock().prices.insert(100, run);
        shop.run(&format!("--job job {DAILY}")).expect(0, "");
        assert_eq!(count("items") + count("kept_items"), 12);
        assert_eq!(count(&format!("lists WHERE run NOT IN (0, {run})")), 0);
        assert_eq!(count(&format!("samples WHERE run <> {run}")), 0);
    }
    let samples = rows(&job, "SELECT value FROM samples WHERE value ->> 'url' LIKE '%/p/%'");
    assert_eq!(samples.len(), 3);
    for sample in samples.iter().map(|text| serde_json::from_str::<Value>(text).unwrap()) {
        let item: Value = serde_json::from_str(sample["items"][0][1].as_str().unwrap()).unwrap();
        assert_eq!(sample["url"], shop.site.url(&format!("/p/{}", number_and_price(&item).0)));
    }
}

#[cfg(all(unix, feature = "redis"))]
mod shared {
    use super::*;

    #[test]
    #[ignore = "needs redis-server"]
    fn workers_begin_one_run_together_and_each_gets_its_verdict_and_changes() {
        let (redis, shop) = (Redis::start(""), Shop::new(40));
        let job = redis.url();
        let day = |run: &str, status| {
            // The run lasts until all three have joined it.
            let stock = shop.stock();
            let workers = ["a", "b", "c"].map(|name| {
                let feeds = format!("-O {name}.jsonl -O all.db --changes {name}-{{run}}.jsonl");
                start(&mut shop.command(&format!("--job {job} --again {feeds} --changes all.db")))
            });
            wait_until(|| {
                redis.call("HGET typed-spider:job run") == run
                    && redis.call("HLEN typed-spider:shares") == "3"
            });
            drop(stock);
            for child in workers {
                finish(child).expect(status, "40 items");
            }
        };
        day("1", 0);
        shop.stock().is_redesigned = true;
        day("2", 3);
        shop.stock().is_redesigned = false;
        shop.stock().prices.remove(&100);
        shop.stock().prices.extend([(101, 1), (900, 1)]);
        day("3", 0);

        assert_eq!(of_each_run(&job, "verdict"), json!(["sound", "broken", "sound"]));
        for name in ["a", "b", "c"] {
            assert_eq!(shop.prices_in(&format!("{name}.jsonl")), shop.stock().prices);
            let changes = shop.changes(&format!("{name}-3.jsonl"));
            assert_eq!(changes, ["changed T101", "gone T100", "new T900"]);
        }
        let database = shop.folder.path().join("all.db");
        assert_eq!(rows(&database, "SELECT sku FROM product").len(), 40);
        assert_eq!(rows(&database, "SELECT change FROM changes").len(), 43);
    }

    #[test]
    #[ignore = "needs redis-server"]
    fn a_worker_that_was_killed_gets_that_runs_changes_in_a_later_run() {
        let (redis, shop) = (Redis::start(""), Shop::new(20));
        let words = |name, more| format!("--job {} --changes {name}.jsonl {more}", redis.url());
        let kill_in_run = |run| {
            let stock = shop.stock();
            let mut child = start(&mut shop.command(&words("a", "--again")));
            wait_until(|| {
                redis.call("HGET typed-spider:job run") == run
                    && redis.call("HGET typed-spider:job active") == "1"
            });
            child.kill().unwrap();
            finish(child);
            redis.end_leases();
            drop(stock);
            shop.run(&words("b", "")).expect(0, "");
        };
        // A first run's changes are its items.
        kill_in_run("1");
        shop.stock().prices.insert(100, 1);
        shop.run(&words("b", "--again --max-pages 1")).expect(0, "");
        for name in ["a", "a", "b"] {
            let more = if name == "a" { "--max-pages 1" } else { "" };
            shop.run(&words(name, more)).expect(0, "");
            assert_eq!(shop.changes("a.jsonl").len(), 20);
        }
        shop.run(&words("a", "")).expect(0, "");

        // They outlast a broken run too.
        shop.stock().prices.insert(101, 1);
        kill_in_run("3");
        shop.stock().is_redesigned = true;
        shop.run(&words("b", "--again")).expect(3, "");
        shop.stock().is_redesigned = false;
        shop.stock().prices.insert(102, 1);
        shop.run(&words("b", "--again --max-pages 1")).expect(0, "");
        shop.run(&words("a", "")).expect(0, "");
        shop.run(&words("b", "")).expect(0, "");
        assert_eq!(shop.lines("a.jsonl").len(), 23);
        assert_eq!(shop.lines("a.jsonl"), shop.lines("b.jsonl"));
    }

    #[test]
    #[ignore = "needs redis-server"]
    fn a_run_may_end_while_a_worker_is_checking_its_feeds() {
        let (redis, shop) = (Redis::start(""), Shop::new(20));
        let worker = |more| {
            let words = format!("--job {} {more} --changes shop.db", redis.url());
            start(&mut shop.command(&words))
        };
        let stock = shop.stock();
        let early = worker("");
        wait_until(|| redis.call("HGET typed-spider:job active") == "1");

        // The late worker reads the run, and then waits for its first feed.
        let busy = rusqlite::Connection::open(shop.folder.path().join("busy.db")).unwrap();
        busy.execute_batch("CREATE TABLE other (a); BEGIN IMMEDIATE").unwrap();
        let late = worker("--again --changes busy.db");
        wait_until(|| shop.has("busy.db.changes.lock"));
        drop(stock);
        finish(early).expect(0, "20 items");
        shop.stock().prices.insert(100, 1);
        drop(busy);

        finish(late).expect(0, "20 items");
        let query = "SELECT change || ' ' || count(*) FROM changes GROUP BY change ORDER BY change";
        assert_eq!(rows(&shop.folder.path().join("shop.db"), query), ["changed 1", "new 20"]);
    }

    #[test]
    #[ignore = "needs redis-server"]
    fn workers_on_two_machines_may_add_to_files_of_one_name() {
        let (redis, shop) = (Redis::start(""), Shop::new(20));
        let crawl = |more| shop.run(&format!("--job {} --changes c.jsonl {more}", redis.url()));
        let file = shop.folder.path().join("c.jsonl");
        crawl("--again").expect(0, "");
        let other_machines = fs::read(&file).unwrap();
        shop.stock().prices.insert(100, 1);
        crawl("--again").expect(0, "");
        let whole = shop.lines("c.jsonl");
        fs::write(&file, other_machines).unwrap();
        crawl("--export").expect(0, "");
        assert_eq!((whole.len(), shop.lines("c.jsonl")), (21, whole));
    }

    #[test]
    #[ignore = "needs redis-server"]
    fn named_jobs_share_a_database_and_nothing_else() {
        let redis = Redis::start("");
        let job = |name| format!("{}?job={name}", redis.url());
        let shops = [(job("{name}"), Shop::new(5)), (job("b"), Shop::new(7))];
        for _ in 0..2 {
            for (job, shop) in &shops {
                shop.run(&format!("--job {job} {DAILY}")).expect(0, "");
            }
        }
        assert_eq!(of_each_run(&job("shop"), "new"), json!([5, 0]));
        assert_eq!(of_each_run(&job("b"), "new"), json!([7, 0]));
        assert!(JobStatus::read(redis.url().as_ref(), 0).is_err());

        let shop = Shop::new(1);
        shop.run(&format!("--job {}", job("b:queue"))).expect(2, "a job's name is made of");
        shop.run(&format!("--job {}?jbo=b", redis.url())).expect(2, "unknown option `jbo`");
        assert_eq!(shop.site.requests(), 0);
    }
}
