//! `--archive`, `--replay` and `--scan`.

mod damage;
mod foreign;
mod jobs;
mod replay;

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use typed_spider::prelude::*;

use crate::support::*;

/// All of a file's records, as text.
fn text_of(path: &Path) -> String {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).unwrap();
    flate2::read::MultiGzDecoder::new(file).read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into()
}

/// A record as another tool might write it, with `fields` ending in a line break.
fn record(kind: &str, path: &str, day: u32, fields: &str, block: impl AsRef<[u8]>) -> Vec<u8> {
    let block = block.as_ref();
    let head = format!(
        "WARC/1.0\r\nWARC-Type: {kind}\r\nwarc-target-uri: <https://shop.example{path}>\r\n\
         WARC-Date: 2026-03-{day:02}T08:00:00Z\r\n{fields}Content-Length: {}\r\n\r\n",
        block.len()
    );
    [head.as_bytes(), block, b"\r\n\r\n"].concat()
}

fn response(path: &str, day: u32, html: &str) -> Vec<u8> {
    record(
        "response",
        path,
        day,
        "",
        format!("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{html}"),
    )
}

/// The home page, with links to /item/1 and so on.
fn home(items: usize) -> Vec<u8> {
    response(
        "/",
        1,
        &(1..=items).map(|item| format!("<a href=/item/{item}>tea</a>")).collect::<String>(),
    )
}

/// With a delay that no test would outlast.
fn replay(path: &Path) -> Settings {
    from("https://shop.example/").delay(Duration::from_secs(3600)).replay([path])
}

fn scan(path: &Path) -> Settings {
    Settings::new("walker").scan([path])
}
