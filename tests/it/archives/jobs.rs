//! The archive of a job that is killed, or shared.

use std::io::Write;

use super::text_of;
use crate::support::*;

#[test]
fn kills_lose_no_finished_page_and_leave_no_torn_record() {
    let shop = Shop::new(150);
    shop.stock().delay_ms = 25;
    let words = "--job state -o live.jsonl --archive day.warc.gz --archive-size 100kB";
    for _ in 0..3 {
        let before = shop.site.requests();
        let mut spider = start(&mut shop.command(words));
        let is_open = || {
            shop.folder
                .path()
                .read_dir()
                .unwrap()
                .flatten()
                .map(|file| file.path())
                .find(|path| path.extension().is_some_and(|ending| ending == "open"))
        };
        wait_until(|| shop.site.requests() > before + 40 && is_open().is_some());
        spider.kill().and_then(|()| spider.wait()).unwrap();
        // A kill seldom comes in the middle of a write, so this stands in for one that has.
        if let Some(mark) = is_open() {
            let mut file =
                std::fs::File::options().append(true).open(mark.with_extension("")).unwrap();
            file.write_all(&gzip("WARC/1.1\r\nWARC-Type: response\r\n")[..25]).unwrap();
        }
    }
    shop.run(words).expect(0, "");
    shop.run("-o again.jsonl --replay day.warc.gz").expect(0, "150 items, 0 failed");
    let lines = |file| sorted(shop.lines(file));
    assert_eq!(lines("again.jsonl"), lines("live.jsonl"));
    assert!(text_of(&shop.folder.path().join("day.00002.warc.gz")).ends_with("\r\n\r\n"));
    shop.run("--job other --archive day.warc.gz").expect(2, "never replaced");
}

#[test]
#[cfg(all(unix, feature = "redis"))]
#[ignore = "needs redis-server"]
fn each_worker_writes_its_own_file() {
    let (redis, folder) = (Redis::start(""), tempfile::tempdir().unwrap());
    let feeds = ["a.jsonl", "b.jsonl"].map(|name| folder.path().join(name));
    let site = Site::new(move |asked| {
        wait_until(|| feeds.iter().all(|feed| feed.exists()));
        branch(asked, 200).after(10)
    });
    let command =
        |more: &str| example("site", folder.path(), &format!("{} {more}", site.url("/item/1")));
    let words =
        |name| format!("--job {} --delay 0 -o {name}.jsonl --archive day.warc.gz", redis.url());
    for worker in ["a", "b"].map(|name| start(&mut command(&words(name)))) {
        finish(worker).expect(0, "200 items");
    }
    for name in ["day.warc.gz", "day.00002.warc.gz"] {
        assert_eq!(text_of(&folder.path().join(name)).matches("WARC-Type: warcinfo").count(), 1);
    }
    run(&mut command("--replay day.warc.gz")).expect(0, "200 items, 0 failed");
}
