//! `--cache`, `--offline` and `--refresh`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

fn entries(folder: &Path) -> Vec<PathBuf> {
    let shards = folder.join("c").read_dir().unwrap().flatten();
    shards
        .flat_map(|shard| shard.path().read_dir().unwrap().flatten())
        .map(|entry| entry.path())
        .collect()
}

fn crawl(site: &Site, folder: &Path, more: &str) -> Ran {
    run(&mut example(
        "site",
        folder,
        &format!("{} --delay 0 --retries 0 --cache c {more}", site.url("/")),
    ))
}

#[test]
fn a_second_run_asks_only_for_what_failed_and_no_secret_is_kept() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => links(["/item/1", "/item/2"]),
        "/item/1" => reply(200, &["Set-Cookie: id=hunter2", "X-Auth-Token: hunter2"], "<h1>1</h1>"),
        _ if asked.attempt == 0 => status(500),
        _ => titled(2),
    });
    let folder = tempfile::tempdir().unwrap();
    crawl(&site, folder.path(), "--header authorization:hunter2").expect(0, "1 item, 1 failed");
    crawl(&site, folder.path(), "--offline").expect(0, "not in the cache");
    assert_eq!(site.requests(), 4);
    assert_eq!(column(&crawl(&site, folder.path(), "").out, "title"), ["1", "2"]);
    assert_eq!(site.requests(), 5);
    assert!(
        entries(folder.path())
            .iter()
            .all(|path| !fs::read_to_string(path).unwrap().contains("hunter2"))
    );
    run(&mut example("site", folder.path(), "http://a.example --offline"))
        .expect(2, "need a --cache");
}

#[test]
fn refresh_revalidates() {
    let site = Site::new(|asked| {
        match (&*asked.path, asked.header("if-none-match"), asked.header("if-modified-since")) {
            ("/", ..) => links(["/item/1", "/item/2", "/item/3"]),
            ("/item/1", Some("\"a\""), _) | ("/item/2", _, Some("then")) => status(304),
            ("/item/2", ..) => {
                reply(200, &["Last-Modified: then"], format!("<h1>dated {}", asked.attempt))
            }
            _ => reply(200, &["ETag: \"a\""], format!("<h1>{} {}", asked.path, asked.attempt)),
        }
    });
    let folder = tempfile::tempdir().unwrap();
    crawl(&site, folder.path(), "").expect(0, "3 items");
    for flag in ["--refresh", "--offline"] {
        let items = crawl(&site, folder.path(), flag).out;
        assert_eq!(column(&items, "title"), ["/item/1 0", "/item/3 1", "dated 0"]);
    }
}

#[test]
fn a_gate_that_sets_a_cookie_is_no_loop() {
    let site = Site::new(|asked| match (&*asked.path, asked.header("cookie")) {
        ("/", _) => links(["/item/1"]),
        ("/gate", _) => reply(302, &["Set-Cookie: a=1", "Location: /item/1"], ""),
        (_, None) => redirect("/gate"),
        _ => titled("in"),
    });
    let folder = tempfile::tempdir().unwrap();
    for flag in ["", "--offline"] {
        crawl(&site, folder.path(), flag).expect(0, "1 item, 0 failed");
    }
}

#[test]
fn a_damaged_entry_is_named_and_left_alone() {
    let site =
        Site::new(|asked| if asked.path == "/" { links(["/item/1"]) } else { titled("whole") });
    let folder = tempfile::tempdir().unwrap();
    crawl(&site, folder.path(), "").expect(0, "1 item");
    let read = |path: &PathBuf| fs::read_to_string(path).unwrap();
    let entry =
        entries(folder.path()).into_iter().find(|path| read(path).contains("whole")).unwrap();
    let cut = read(&entry).replace("whole</h1>", "wh");
    fs::write(&entry, &cut).unwrap();
    crawl(&site, folder.path(), "").expect(0, "is damaged").expect(0, "0 items");
    assert_eq!(read(&entry), cut);
    crawl(&site, folder.path(), "--refresh").expect(0, "1 item, 0 failed");
}
