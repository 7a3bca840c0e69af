//! `Download` fields.

use std::time::Duration;

use serde::Serialize;
use typed_spider::prelude::*;

use crate::support::*;

#[derive(Item, Serialize)]
struct Album {
    #[css("img::attr(src)")]
    images: Vec<Download>,
}

struct Albums(Settings);

impl Spider for Albums {
    type Item = Album;

    fn settings(&self) -> Settings {
        self.0.clone()
    }
}

rules! {
    for Albums;
    start => item(Album),
}

#[tokio::test]
async fn files_get_our_names_and_each_fails_alone() {
    let inner = Site::at("127.0.0.2", |_| html("secret"));
    let sources = [
        "/a",
        "/..%2f..%2fb.sh",
        "/moved",
        "/a#again",
        "/gone",
        "/huge",
        "/private",
        "ftp://127.0.0.1/x",
        &inner.url("/"),
    ]
    .map(|src| format!("<img src='{src}'>"));
    let site = Site::bare("127.0.0.1", move |asked| match &*asked.path {
        "/robots.txt" => html("User-agent: *\nDisallow: /private"),
        "/" => html(sources.concat()),
        "/a" => reply(
            200,
            &["Content-Type: image/png", "Content-Disposition: attachment; filename=../evil"],
            "abc",
        ),
        "/moved" => redirect("/c.PDF"),
        "/gone" => status(404),
        "/huge" => {
            raw("HTTP/1.1 200 OK\r\n\r\n").then(Then::Repeat(vec![0; 1 << 16], Duration::ZERO))
        }
        _ => reply(200, &["Content-Encoding: gzip"], gzip("other")),
    });
    let folder = tempfile::tempdir().unwrap();
    let settings = from(site.url("/")).files(folder.path()).max_file_size(1 << 20);
    let (albums, summary) = try_collect(Albums(settings.clone())).await;

    let images = &albums[0].images;
    let saved: Vec<_> = images.iter().filter_map(Download::path).collect();
    assert_eq!(
        saved.iter().map(|path| path.extension().unwrap()).collect::<Vec<_>>(),
        ["png", "bin", "pdf", "png"]
    );
    assert!(
        saved
            .iter()
            .all(|path| path.parent() == Some(folder.path())
                && path.file_stem().unwrap().len() == 32)
    );
    assert_eq!(
        [std::fs::read(saved[0]).unwrap(), std::fs::read(saved[1]).unwrap()],
        [&b"abc"[..], b"other"]
    );
    assert_eq!(
        images[0].sha256(),
        Some("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")
    );
    let errors: Vec<_> = images.iter().filter_map(Download::error).collect();
    assert_eq!(
        errors,
        [
            "HTTP 404",
            "body too large",
            "disallowed by robots.txt",
            "not a web address",
            "private address"
        ]
    );
    assert_eq!((folder.path().read_dir().unwrap().count(), inner.requests()), (3, 0));
    assert!(summary.unwrap().to_string().contains(&site.url("/gone")));

    let (again, _) = try_collect(Albums(settings)).await;
    assert_eq!((again[0].images[0].sha256(), site.hits("/a")), (images[0].sha256(), 1));
}

#[tokio::test]
async fn a_folder_that_cannot_be_written_stops_the_crawl() {
    let (site, file) =
        (Site::new(|_| html("<img src=/a>")), tempfile::NamedTempFile::new().unwrap());
    let (albums, result) = try_collect(Albums(from(site.url("/")).files(file.path()))).await;
    assert!(albums.is_empty() && result.unwrap_err().to_string().contains("cannot keep files in"));
}

#[tokio::test(flavor = "multi_thread")]
async fn large_pages_do_not_starve_their_own_downloads_of_memory() {
    let site = Site::new(|asked| match asked.path.strip_prefix("/page/") {
        Some(number) => html(format!("<img src=/{number}><!--{}-->", "x".repeat(24 << 20))),
        None => html("image"),
    });
    let (folder, rest) =
        (tempfile::tempdir().unwrap(), (1..8).map(|n| site.url(&format!("/page/{n}"))));
    let (albums, _) =
        try_collect(Albums(from(site.url("/page/0")).start_urls(rest).files(folder.path()))).await;
    assert_eq!(albums.iter().filter_map(|album| album.images[0].path()).count(), 8);
}

#[tokio::test]
async fn two_crawls_may_fetch_one_file_into_one_folder() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => html("<img src=/a>"),
        _ => raw("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n")
            .then(Then::Repeat(b"a".into(), Duration::from_millis(100))),
    });
    let folder = tempfile::tempdir().unwrap();
    let crawl = || try_collect(Albums(from(site.url("/")).files(folder.path())));
    let (first, second) = tokio::join!(crawl(), crawl());
    for albums in [first.0, second.0] {
        assert_eq!(std::fs::read(albums[0].images[0].path().unwrap()).unwrap(), b"aaa");
    }
}

const HTML: &str = "Content-Type: text/html";

type Saved = Result<(String, Vec<u8>), String>;

/// The extension and bytes of each source, or its error.
async fn download(
    sources: &[&str],
    settings: impl Fn(Settings) -> Settings,
    answer: impl Fn(&Asked) -> Reply + Send + Sync + 'static,
) -> Vec<Saved> {
    let page: String = sources.iter().map(|src| format!("<img src='{src}'>")).collect();
    let site = Site::new(move |asked| if asked.path == "/" { html(&page) } else { answer(asked) });
    let folder = tempfile::tempdir().unwrap();
    let settings = settings(from(site.url("/")).files(folder.path()).retries(0));
    let (albums, _) = try_collect(Albums(settings)).await;
    let saved = |image: &Download| {
        let path = image.path().ok_or_else(|| image.error().unwrap().to_owned())?;
        Ok((path.extension().unwrap().to_str().unwrap().into(), std::fs::read(path).unwrap()))
    };
    albums[0].images.iter().map(saved).collect()
}

fn saved(extension: &str, bytes: impl AsRef<[u8]>) -> Saved {
    Ok((extension.into(), bytes.as_ref().into()))
}

#[tokio::test]
async fn a_file_is_named_for_what_it_is_and_a_web_page_is_no_file() {
    const LOGIN: &[u8] = b"\n<!-- v2 --><!DOCTYPE html><form>Please sign in</form>";
    #[rustfmt::skip]
    const CASES: &[(&str, &[&str], &[u8], &str)] = &[
        ("/1", &["Content-Type: image/jpg"], b"x", "jpg"),
        ("/2.jpg", &["Content-Type: image/jpeg"], b"\x89PNG\r\n", "png"),
        ("/3", &["Content-Type: application/octet-stream"], b"%PDF-1.4", "pdf"),
        ("/4.php", &["Content-Disposition: attachment; filename=\"a;b.CSV\"; size=1"], b"x", "csv"),
        ("/5", &["Content-Disposition: inline; filename*=UTF-8''%C3%A9.xlsx"], b"PK\x03\x04", "xlsx"),
        ("/6", &["Content-Disposition: attachment; filename=run.sh"], b"x", "bin"),
        ("/7.csv", &["Content-Type: text/plain"], b"a,b", "csv"),
        ("/8.csv.gz", &["Content-Type: application/gzip"], b"a,b", "csv"),
        ("/9.pdf", &[HTML], b"%PDF-1.4", "pdf"),
        ("/10", &[HTML], b"<?xml version='1.0'?><svg/>", "svg"),
        ("/11", &["Content-Type: application/vnd.ms-excel"], b"<html><table>", "xls"),
        ("/12.html", &[HTML], LOGIN, "bin"),
        ("/13.pdf", &[HTML], LOGIN, "a web page"),
        ("/14", &[HTML], b"<div>Please sign in</div>", "a web page"),
        ("/15.csv", &["Content-Type: text/csv"], LOGIN, "a web page"),
        ("/16.zip", &[HTML], b"Access denied", "a web page"),
        ("/17", &["Content-Disposition: attachment; filename=a.pdf"], LOGIN, "a web page"),
        ("/18.jpg", &[], b"", "no content"),
        ("/19.txt", &[], b"", "txt"),
    ];
    let paths: Vec<_> = CASES.iter().map(|case| case.0).collect();
    let answer = |asked: &Asked| {
        let (_, headers, body, _) = CASES.iter().find(|case| case.0 == asked.path).unwrap();
        reply(200, headers, body)
    };
    for (result, case) in download(&paths, |settings| settings, answer).await.into_iter().zip(CASES)
    {
        assert_eq!(result.map_or_else(|error| error, |file| file.0), case.3, "{}", case.0);
    }
}

#[tokio::test]
async fn a_gzip_file_is_packed_once_and_any_other_is_unpacked() {
    let answer = |asked: &Asked| {
        let body = match &*asked.path {
            "/twice.gz" => gzip(gzip("a,b")),
            "/login.gz" => return reply(200, &["Content-Encoding: gzip", HTML], gzip("<html>")),
            "/bomb.csv" => gzip(vec![0; 2 << 20]),
            _ => gzip("a,b"),
        };
        reply(200, &["Content-Encoding: gzip"], body)
    };
    let sources = ["/once.csv.gz", "/twice.gz", "/plain.csv", "/login.gz", "/bomb.csv"];
    assert_eq!(
        download(&sources, |settings| settings.max_file_size(1 << 20), answer).await,
        [
            saved("gz", gzip("a,b")),
            saved("gz", gzip("a,b")),
            saved("csv", "a,b"),
            Err("a web page".into()),
            Err("body too large".into())
        ]
    );
}

#[tokio::test]
async fn a_data_url_is_decoded() {
    let large = format!("data:image/png;base64,{}", "YWJj".repeat(10_000));
    let sources = [&large, "data:,a%20b?y&amp;x", "data:,a%20b?x&amp;y", "data:;base64,!"];
    assert_eq!(
        download(&sources, |settings| settings, |_| status(404)).await,
        [
            saved("png", "abc".repeat(10_000)),
            saved("txt", "a b?y&x"),
            saved("txt", "a b?x&y"),
            Err("bad data URL".into())
        ]
    );
}

fn partial(asked: &Asked) -> Reply {
    let range = match asked.path.rsplit('/').next().unwrap() {
        "whole" => "Content-Range: bytes 0-4/5",
        "start" => "Content-Range: bytes 0-4/900",
        "short" => "Content-Range: bytes 0-899/900",
        _ => "X-No-Range: 1",
    };
    reply(206, &[range], if asked.path.contains("item") { "<h1>a" } else { "abcde" })
}

#[tokio::test]
async fn a_part_passes_for_neither_a_file_nor_a_page() {
    let cut = || Err("incomplete body".into());
    assert_eq!(
        download(&["/whole", "/start", "/short", "/bare"], |settings| settings, partial).await,
        [saved("bin", "abcde"), cut(), cut(), cut()]
    );
    let site = Site::new(partial);
    let settings = from(site.url("/item/whole")).start_urls([site.url("/item/start")]).retries(0);
    let (titles, summary) = walk(settings.clone()).await;
    assert_eq!((titles.len(), causes(&summary)), (1, vec![("incomplete body", 1)]));
    assert_eq!(walk(settings.header("range", "bytes=0-4")).await.0.len(), 2);
}

#[tokio::test]
async fn a_file_times_out_by_stalling_and_not_by_its_total_time() {
    let answer = |asked: &Asked| {
        let steady = Then::Repeat(vec![b'a'; 1000], Duration::from_millis(100));
        let sized = raw("HTTP/1.1 200 OK\r\nContent-Length: 50000\r\nConnection: close\r\n\r\n");
        match &*asked.path {
            "/steady" => sized.then(steady),
            "/stalled" => sized,
            "/drip" => sized.then(Then::Repeat(b"a".into(), Duration::from_millis(500))),
            _ => raw("HTTP/1.1 200 OK\r\nContent-Type: multipart/x-mixed-replace\r\n\r\n")
                .then(steady),
        }
    };
    let sources = ["/steady", "/stalled", "/drip", "/webcam"];
    let timeout = || Err("timeout".into());
    assert_eq!(
        download(&sources, |settings| settings.timeout(Duration::from_secs(3)), answer).await,
        [saved("bin", [b'a'; 50_000]), timeout(), timeout(), timeout()]
    );
}

#[tokio::test]
async fn an_endless_file_does_not_outlast_the_time_limit_for_long() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => html("<img src=/a>"),
        _ => raw("HTTP/1.1 200 OK\r\n\r\n")
            .then(Then::Repeat(vec![0; 1000], Duration::from_millis(50))),
    });
    let folder = tempfile::tempdir().unwrap();
    let limit = Duration::from_secs(2);
    let settings = from(site.url("/")).files(folder.path()).timeout(limit).max_time(limit);
    let (albums, summary) = try_collect(Albums(settings)).await;
    assert_eq!((albums.len(), summary.unwrap().ending), (0, typed_spider::Ending::Limit));
}

#[tokio::test]
async fn each_run_of_a_job_asks_whether_a_file_has_changed() {
    const OLD: &str = "Sun, 01 Mar 2020 08:00:00 GMT";
    let site = Site::new(|asked| match (&*asked.path, asked.attempt) {
        ("/list", 0) => reply(200, &[&format!("Last-Modified: {OLD}")], "%PDF-old"),
        ("/list", 1) if asked.header("if-modified-since") == Some(OLD) => status(304),
        ("/list", _) => reply(200, &["Content-Type: text/csv"], "new"),
        _ => html("<img src=/list><img src=/list#again>"),
    });
    let folder = tempfile::tempdir().unwrap();
    let files = folder.path().join("files");
    let settings = from(site.url("/")).job(folder.path().join("job")).again(true).files(&files);
    for (run, expected) in (1..).zip(["%PDF-old", "%PDF-old", "new"]) {
        let (albums, summary) = try_collect(Albums(settings.clone())).await;
        assert_eq!((summary.unwrap().failed(), site.hits("/list")), (0, run));
        for file in &albums[0].images {
            assert_eq!(std::fs::read_to_string(file.path().unwrap()).unwrap(), expected);
        }
        assert_eq!(files.read_dir().unwrap().count(), 1);
    }
}
