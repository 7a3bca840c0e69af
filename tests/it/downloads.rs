//! `Download` fields.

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
        "data:,x",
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
        "/huge" => raw("HTTP/1.1 200 OK\r\n\r\n")
            .then(Then::Repeat(vec![0; 1 << 16], std::time::Duration::ZERO)),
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
            .then(Then::Repeat(b"a".into(), std::time::Duration::from_millis(100))),
    });
    let folder = tempfile::tempdir().unwrap();
    let crawl = || try_collect(Albums(from(site.url("/")).files(folder.path())));
    let (first, second) = tokio::join!(crawl(), crawl());
    for albums in [first.0, second.0] {
        assert_eq!(std::fs::read(albums[0].images[0].path().unwrap()).unwrap(), b"aaa");
    }
}
