//! `--cache`, `--offline` and `--refresh`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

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
    let crawl =
        |more| crawl(&site, folder.path(), &format!("--header authorization:hunter2 {more}"));
    crawl("").expect(0, "1 item, 1 failed");
    crawl("--offline").expect(0, "not in the cache");
    assert_eq!(site.requests(), 4);
    assert_eq!(column(&crawl("").out, "title"), ["1", "2"]);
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
    crawl(&site, folder.path(), "").expect(3, "is damaged").expect(3, "0 items");
    assert_eq!(read(&entry), cut);
    crawl(&site, folder.path(), "--refresh").expect(0, "1 item, 0 failed");
}

#[test]
fn a_page_is_found_by_the_headers_of_the_settings_and_by_vary() {
    let site = Site::new(|asked| {
        let language = asked.header("accept-language").unwrap_or("en");
        let agent = asked.header("user-agent").unwrap().split(' ').next().unwrap();
        match &*asked.path {
            "/" => links(["/item/1"]),
            _ => reply(
                200,
                &["Vary: Accept-Encoding, User-Agent"],
                format!("<h1>{language} {agent}"),
            ),
        }
    });
    let folder = tempfile::tempdir().unwrap();
    for (more, expected) in [
        ("", "en site"),
        ("--header accept-language:de", "de site"),
        ("--header accept-language:fr", "fr site"),
        ("--header accept-language:de --offline", "de site"),
        ("--offline", "en site"),
        ("--user-agent phone", "en phone"),
    ] {
        assert_eq!(column(&crawl(&site, folder.path(), more).out, "title"), [expected]);
    }
}

#[test]
fn a_page_that_varies_by_cookie_is_replayed_but_not_given_to_another_session() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => reply(200, &[&format!("Set-Cookie: shop={}", asked.attempt)], "<a href=/item/1>"),
        _ => reply(200, &["Vary: Cookie"], format!("<h1>{}", asked.header("cookie").unwrap())),
    });
    let folder = tempfile::tempdir().unwrap();
    let title = || column(&crawl(&site, folder.path(), "").out, "title");
    assert_eq!([title(), title()], [["shop=0"]; 2]);
    let is_home = |path: &PathBuf| fs::read_to_string(path).unwrap().contains("<a href");
    fs::remove_file(entries(folder.path()).into_iter().find(is_home).unwrap()).unwrap();
    assert_eq!(title(), ["shop=1"]);
}

#[test]
fn an_entry_of_the_first_release_serves_any_headers_and_the_summary_gives_its_age() {
    let (site, folder) = (Site::new(|_| titled("live")), tempfile::tempdir().unwrap());
    let name = typed_spider::Request::get(site.url("/item/1")).fingerprint().to_string();
    let path = folder.path().join("c").join(&name[..2]).join(&name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let head = r#"{"format":1,"status":200,"headers":[["vary","cookie"]],"body_xxh3":15615964079039371614}"#;
    fs::write(&path, format!("{head}\n<h1>stored</h1>")).unwrap();
    let then = SystemTime::now() - Duration::from_secs(3 * 86_400 + 60);
    fs::File::options().write(true).open(&path).unwrap().set_modified(then).unwrap();
    let words = format!("{} --delay 0 --cache c --header x-key:k", site.url("/item/1"));
    let ran = run(&mut example("site", folder.path(), &words));
    let ran = ran.expect(0, "cached        1 response, up to 3 days old");
    assert_eq!(column(&ran.out, "title"), ["stored"]);
}

#[tokio::test]
async fn a_page_that_the_spider_refuses_is_not_stored() {
    use typed_spider::prelude::*;
    struct Wary(Settings);
    impl Spider for Wary {
        type Item = Entry;

        fn settings(&self) -> Settings {
            self.0.clone()
        }

        async fn fetch(&self, request: Request, next: Next<'_>) -> Result<Page> {
            let page = next.fetch(request).await?;
            if page.text().contains("captcha") { Err(Error::new("blocked")) } else { Ok(page) }
        }
    }
    rules! { for Wary; start => item(Entry) }

    let (site, folder) = (Site::new(|_| titled("captcha")), tempfile::tempdir().unwrap());
    let settings = from(site.url("/")).cache(folder.path()).obey_robots(false).retries(0);
    assert!(try_collect(Wary(settings)).await.1.is_err());
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
