//! The files of other tools, and ours in theirs.

use std::fs;
use std::process::Command;

use super::{home, record, replay, response, scan};
use crate::support::*;

const PROFILE: &str = "WARC-Profile: http://netpreserve.org/warc/1.0/revisit";

fn records() -> Vec<Vec<u8>> {
    let http = |path, day, fields: &str, head: &str, body: &[u8]| {
        record("response", path, day, fields, [head.as_bytes(), b"\r\n\r\n", body].concat())
    };
    let zipped = gzip("<h1>zipped");
    let chunks = [
        b"3;a=b\r\n",
        &zipped[..3],
        format!("\r\n{:x}\r\n", zipped.len() - 3).as_bytes(),
        &zipped[3..],
        b"\r\n0\r\n\r\n",
    ]
    .concat();
    let coded = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Encoding:\r\n gzip";
    let same = format!("{PROFILE}/identical-payload-digest\r\nWARC-Payload-Digest: md5:");
    let not_modified = format!("{PROFILE}/server-not-modified\r\n");
    vec![
        home(13),
        http("/item/1", 1, "WARC-Payload-Digest: md5:1\r\n", coded, &chunks),
        http("/item/2", 1, "", coded, b"<h1>already decoded"),
        http("/item/3", 1, "", "HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200", b"<h1>continued"),
        record("revisit", "/item/4", 2, &format!("{same}1\r\n"), "HTTP/1.1 200 OK\r\n\r\n"),
        response("/item/5", 1, "<h1>confirmed"),
        record("revisit", "/item/5", 2, &not_modified, ""),
        response("/item/6", 2, "<h1>newer"),
        response("/item/6", 1, "<h1>older"),
        http("/item/6", 3, "", "HTTP/1.1 503 Busy", b""),
        record("resource", "/item/7", 1, "Content-Type: text/html\r\n", "<h1>resource"),
        record("request", "/item/8", 1, "", "POST /item/8 HTTP/1.1\r\n\r\nq=1"),
        response("/item/8", 1, "<h1>posted"),
        http("/item/9", 1, "WARC-Truncated: length\r\n", "HTTP/1.1 200 OK", b"<h1>trunc"),
        http("/item/10", 1, "", "HTTP/1.1 200 OK\r\nContent-Length: 99", b"<h1>sho"),
        record("revisit", "/item/11", 2, &format!("{same}2\r\n"), ""),
        record("metadata", "/item/12", 1, "", "<h1>no page"),
        response("/item/13", 1, "<h1>13</h1><a href=/item/1>back</a>"),
    ]
}

#[tokio::test]
async fn plain_files_and_gzipped_ones_read_alike() {
    let folder = tempfile::tempdir().unwrap();
    let records = records();
    let by_record = records.iter().flat_map(gzip).collect();
    for (name, bytes) in [
        ("a.warc", records.concat()),
        ("b.warc.gz", by_record),
        ("c.warc.gz", gzip(records.concat())),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        let (titles, summary) = walk(replay(&path)).await;
        let both = [
            "13",
            "already decoded",
            "confirmed",
            "continued",
            "newer",
            "resource",
            "zipped",
            "zipped",
        ];
        assert_eq!(titles, both, "{name}");
        assert_eq!(causes(&summary), [("incomplete body", 2), ("not in the archive", 3)]);

        let (titles, summary) = walk(scan(&path)).await;
        assert_eq!(
            titles,
            sorted(both.into_iter().chain(["confirmed", "older", "posted"])),
            "{name}"
        );
        assert_eq!(
            causes(&summary),
            [("HTTP 503", 1), ("incomplete body", 2), ("not in the archive", 1)]
        );
    }
    let elsewhere = scan(folder.path()).allowed_domains(["other.example"]);
    assert_eq!(walk(elsewhere).await.1.pages, 0);
}

fn site() -> Site {
    Site::new(|asked| match &*asked.path {
        "/" => links(["/item/plain", "/item/zipped", "/item/chunked", "/item/moved"]),
        "/item/zipped" => reply(200, &["Content-Encoding: gzip"], gzip("<h1>zipped")),
        "/item/chunked" => raw(
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n7\r\n<h1>chu\r\n4\r\nnked\r\n0\r\n\r\n",
        ),
        "/item/moved" => redirect("/item/arrived"),
        _ if asked.header("if-none-match").is_some() => status(304),
        path => reply(200, &["ETag: \"a\""], format!("<h1>{}", &path["/item/".len()..])),
    })
}

const TITLES: [&str; 4] = ["arrived", "chunked", "plain", "zipped"];

async fn assert_has_the_site(site: &Site, paths: &[std::path::PathBuf]) {
    let requests = site.requests();
    for settings in [from(site.url("/")).replay(paths), from(site.url("/")).scan(paths)] {
        let (mut titles, summary) = walk(settings).await;
        titles.dedup();
        assert_eq!((titles, causes(&summary)), (sorted(TITLES), vec![]));
    }
    assert_eq!(site.requests(), requests);
}

#[tokio::test]
#[ignore = "needs wget"]
async fn what_wget_writes_is_read() {
    let (site, folder) = (site(), tempfile::tempdir().unwrap());
    let at = |name| folder.path().join(name);
    for more in [
        "--warc-file=a --warc-cdx",
        "--warc-file=b --no-warc-compression",
        "--warc-file=c --warc-dedup=a.cdx",
    ] {
        let mut wget = Command::new("wget");
        wget.args(["--no-config", "--no-proxy", "-r", "--delete-after", &site.url("/")]);
        run(wget.args(more.split(' ')).current_dir(folder.path())).expect(0, "");
    }
    assert!(super::text_of(&at("c.warc.gz")).contains("WARC-Type: revisit"));
    for paths in [vec![at("a.warc.gz")], vec![at("b.warc")], vec![at("c.warc.gz"), at("a.warc.gz")]]
    {
        assert_has_the_site(&site, &paths).await;
    }
}

#[tokio::test]
#[ignore = "needs warcio"]
async fn warcio_accepts_our_files_and_we_read_its_own() {
    let (site, folder) = (site(), tempfile::tempdir().unwrap());
    let at = |name| folder.path().join(name);
    for (name, refreshes) in [("ours.warc.gz", false), ("revisits.warc.gz", true)] {
        walk(from(site.url("/")).cache(at("cache")).refresh(refreshes).archive(at(name))).await;
        let report =
            run(Command::new("warcio").args(["check", "-v"]).arg(at(name))).expect(0, "").out;
        let text = super::text_of(&at(name));
        let revisits = text.matches("WARC-Type: revisit").count();
        assert_eq!(revisits, if refreshes { 2 } else { 0 });
        assert_eq!(
            report.matches("digest pass").count() + revisits,
            text.matches("WARC-Type:").count(),
            "{report}"
        );
    }

    let script = "\
import http.client, sys
from warcio.capture_http import capture_http
for name, version in ('new.warc.gz', '1.1'), ('old.warc', '1.0'):
    with capture_http(name, warc_version=version, gzip=name.endswith('.gz')):
        for path in '/ /item/plain /item/zipped /item/chunked /item/moved /item/arrived'.split():
            connection = http.client.HTTPConnection(sys.argv[1])
            connection.request('GET', path)
            connection.getresponse().read()
            connection.close()
";
    let host = site.origin.trim_start_matches("http://");
    run(Command::new("python3").args(["-c", script, host]).current_dir(folder.path()))
        .expect(0, "");
    for name in ["new.warc.gz", "old.warc"] {
        assert_has_the_site(&site, &[at(name)]).await;
    }
}
