//! Records that are cut, damaged or too large.

use std::fs;

use typed_spider::Verdict;

use super::{home, record, replay, response, scan};
use crate::support::*;

fn members() -> Vec<Vec<u8>> {
    let items = (1..=9).map(|item| response(&format!("/item/{item}"), 1, &format!("<h1>{item}")));
    [home(9)].into_iter().chain(items).map(gzip).collect()
}

#[tokio::test]
async fn damage_is_named_and_breaks_the_run_and_the_rest_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.warc.gz");
    let mut members = members();
    members[3][60] ^= 1;
    members[9].truncate(70);
    fs::write(&path, members.concat()).unwrap();
    for settings in [replay(&path), scan(&path)] {
        let (titles, summary) = walk(settings.max_failed(1.0)).await;
        assert_eq!((titles, summary.verdict), (sorted([1, 2, 4, 5, 6, 7, 8]), Verdict::Broken));
        let damaged = &summary.failures[&typed_spider::Cause::BadArchive];
        assert_eq!(damaged.count, 2);
        for (failure, record) in damaged.examples.iter().zip([3, 9]) {
            let place =
                format!("offset {} of {}", members[..record].concat().len(), path.display());
            assert!(failure.detail().contains(&place), "{failure}");
        }
    }
    let scan = |more| run(&mut example("site", folder.path(), &format!("--scan a.warc.gz {more}")));
    scan("").expect(3, "2 records are damaged");
    scan("--accept").expect(0, "it is cut short");
}

#[tokio::test]
async fn a_record_past_the_body_limit_fails_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.warc.gz");
    let large = format!("<h1>large</h1>{}", " ".repeat(6 << 20));
    let bomb = [&b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n"[..], &gzip(&large)].concat();
    let mut members = members();
    members[1] = gzip(response("/item/1", 1, &large));
    members[2] = gzip(record("response", "/item/2", 1, "", bomb));
    fs::write(&path, members.concat()).unwrap();
    for settings in [replay(&path), scan(&path)] {
        let (titles, summary) = walk(settings.max_body_size(100_000)).await;
        assert_eq!((titles, causes(&summary)), (sorted(3..=9), vec![("body too large", 2)]));
    }
}

/// The limit on the process is far below the size of the record.
#[test]
#[cfg(target_os = "linux")]
fn a_record_past_the_body_limit_is_never_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    let head = "HTTP/1.1 200 OK\r\n\r\n";
    let fields = format!(
        "WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: https://shop.example/item/1\r\n\
         WARC-Date: 2026\r\nContent-Length: {}\r\n\r\n{head}",
        head.len() + (200 << 20)
    );
    let mut members = members();
    members[1] = [gzip(fields), gzip(vec![b' '; 1 << 20]).repeat(200), gzip("\r\n\r\n")].concat();
    fs::write(folder.path().join("a.warc.gz"), members.concat()).unwrap();
    let program = example("site", folder.path(), "");
    let mut limited = std::process::Command::new("sh");
    limited
        .args(["-c", r#"ulimit -d 180000 && exec "$0" --scan a.warc.gz"#])
        .arg(program.get_program());
    limited.env("TOKIO_WORKER_THREADS", "2").env("RUST_MIN_STACK", "1000000");
    run(limited.current_dir(folder.path())).expect(0, "1 body too large");
}
