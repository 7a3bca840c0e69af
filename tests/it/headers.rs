//! A secret header goes to one site, and with several it must say which.

use std::fs;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use typed_spider::prelude::*;

use crate::support::*;

fn two_sites() -> [Site; 2] {
    ["127.0.0.1", "127.0.0.2"].map(|host| Site::at(host, |_| titled("page")))
}

fn values(site: &Site, header: &str) -> Vec<String> {
    let mut values = sorted(site.log().iter().map(|asked| asked.header(header).unwrap_or("none")));
    values.dedup();
    values
}

#[test]
fn a_secret_for_several_sites_is_an_error_that_names_the_fix() {
    let [a, b] = two_sites();
    let folder = tempfile::tempdir().unwrap();
    let urls = [a.url("/item/1"), b.url("/item/1")];
    fs::write(folder.path().join("urls.txt"), urls.join("\n")).unwrap();
    for words in [
        urls.join(" "),
        "--urls urls.txt".into(),
        format!("{} --sitemap {}", urls[0], urls[1]),
        format!("{} --allowed-domain 127.0.0.2", urls[0]),
        format!("{} --check {}", urls[0], urls[1]),
    ] {
        let words = format!("{words} --delay 0 --header X-Key:hunter2");
        let ran = run(&mut example("site", folder.path(), &words)).expect(2, "=x-key: VALUE'");
        assert!(!ran.err.contains("hunter2"), "{}", ran.err);
    }
    for header in ["https://a.example=X-Key:hunter2", "a.example:8080=X-Key:hunter2"] {
        let words = format!("{} --header {header}", urls[0]);
        let ran = run(&mut example("site", folder.path(), &words)).expect(2, "a domain has no");
        assert!(!ran.err.contains("hunter2"), "{}", ran.err);
    }
    assert_eq!(b.requests(), 0);
}

#[test]
fn a_header_that_names_its_site_goes_there_and_a_harmless_one_everywhere() {
    let [a, b] = two_sites();
    let folder = tempfile::tempdir().unwrap();
    let config = "headers = ['127.0.0.2=Cookie: b=2', '127.0.0.2=Accept-Language: fr', 'Accept-Language: de']";
    fs::write(folder.path().join("c.toml"), config).unwrap();
    let words = format!("{} {} --delay 0 --config c.toml", a.url("/item/1"), b.url("/item/1"));
    let headers =
        ["127.0.0.1=X-Key: k=1:2", "From: ann@a.example", "Referer: https://c.example/?q=1"];
    let mut command = example("site", folder.path(), &words);
    run(command.args(headers.iter().flat_map(|header| ["--header", header]))).expect(0, "2 items");
    let got = |site| ["x-key", "cookie", "accept-language", "from"].map(|name| values(site, name));
    assert_eq!(got(&a), [["k=1:2"], ["none"], ["de"], ["ann@a.example"]]);
    assert_eq!(got(&b), [["none"], ["b=2"], ["fr"], ["ann@a.example"]]);
}

#[tokio::test]
async fn the_hosts_of_one_site_share_a_secret() {
    let site = Site::new(|_| titled("page"));
    let origins = ["https://shop.a.example", "https://api.a.example"];
    let settings = Settings::new("one").delay(Duration::ZERO).start_urls(origins);
    let settings = origins.iter().fold(settings, |all, one| all.mirror(one, &site.origin));
    walk(settings.header("x-key", "k")).await;
    assert_eq!((values(&site, "x-key"), site.hits("/")), (vec!["k".into()], 2));
}

#[tokio::test]
async fn a_second_site_that_comes_late_ends_the_crawl_and_gets_no_secret() {
    struct Late(Settings, std::sync::Arc<[Site; 2]>);
    impl Spider for Late {
        type Item = Entry;

        fn settings(&self) -> Settings {
            self.0.clone()
        }

        fn starts(&self) -> Starts<'_, Self> {
            let [a, b] = &*self.1;
            let late = async move {
                while a.hits("/item/1") == 0 {
                    tokio::time::sleep(Duration::from_millis(5)).await;
                }
                Request::get(b.url("/item/1"))
            };
            Starts::stream(stream::iter([Request::get(a.url("/item/1"))]).chain(stream::once(late)))
        }
    }
    rules! { for Late; allow("/item/") => item(Entry) }
    let sites = std::sync::Arc::new(two_sites());
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings::new("late").delay(Duration::ZERO).job(folder.path());
    let crawl = async |settings| try_collect(Late(settings, sites.clone())).await.1;
    for _run in 0..2 {
        let error = crawl(settings.clone().header("x-key", "k")).await.unwrap_err().to_string();
        assert!(error.contains("site_header"), "{error}");
    }
    assert_eq!(sites[1].requests(), 0);
    crawl(settings.site_header("127.0.0.1", "x-key", "k")).await.unwrap();
    assert_eq!([values(&sites[0], "x-key"), values(&sites[1], "x-key")], [["k"], ["none"]]);
}
