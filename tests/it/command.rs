//! The `typed-spider` command.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::*;

pub fn typed_spider(words: &[&str], input: impl AsRef<[u8]>) -> Ran {
    let mut child =
        start(Command::new(env!("CARGO_BIN_EXE_typed-spider")).args(words).stdin(Stdio::piped()));
    // The command may exit before it reads.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    finish(child)
}

#[test]
fn select_prints_lines_or_json() {
    let page = "<p> a </p><p></p><p>b<b>c</b>";
    assert_eq!(typed_spider(&["select", "--css", "p"], page).expect(0, "").out, "a\n\nbc\n");
    assert_eq!(
        typed_spider(&["select", "-", "--xpath", "//p/text()", "--raw", "--json"], page).out,
        "[\" a \",\"b\"]\n"
    );
    assert_eq!(typed_spider(&["select", "--css", "b", "--html"], page).out, "<b>c</b>\n");
    typed_spider(&["select", "--xpath", "//@href/a"], page).expect(0, "Nothing found");
    typed_spider(&["select", "--xpath", "//p["], page).expect(2, "at character 5");
    typed_spider(&["select", "missing.html", "--css", "p"], "")
        .expect(2, "cannot read missing.html");
}

#[test]
fn every_verb_takes_a_url() {
    let site = Site::bare("127.0.0.1", |asked| match &*asked.path {
        "/robots.txt" => html("User-agent: shelfbot\nDisallow: /new"),
        "/old" => redirect("/new/"),
        "/map" => {
            html(gzip("<urlset><url><loc>https://a.example/1</loc></url><url><loc>https://a.exa"))
        }
        "/new/" => reply(200, &["Content-Type: text/html; charset=gbk"], b"<a href=x>\xb2\xe8</a>"),
        _ => status(404),
    });
    assert_eq!(typed_spider(&["select", &site.url("/old"), "--css", "a"], "").out, "茶\n");
    assert_eq!(typed_spider(&["links", &site.url("/old")], "").out, site.url("/new/x\n"));
    assert_eq!(
        typed_spider(&["sitemap", &site.url("/map")], "").expect(0, "damaged").out,
        "https://a.example/1\n"
    );
    assert_eq!(typed_spider(&["robots", &site.url("/new/")], "").out, "allowed\n");
    assert_eq!(
        typed_spider(&["robots", &site.url("/new/"), "--agent", "ShelfBot/2", "--json"], "").out,
        "false\n"
    );
    typed_spider(&["links", &site.url("/gone")], "").expect(1, "HTTP 404");
}

#[test]
fn saved_links_need_their_page() {
    typed_spider(&["links"], "<a href=x>").expect(2, "add --url");
    assert_eq!(
        typed_spider(&["links", "--url", "https://a.example/", "--json"], "<a href=x>").out,
        "[\"https://a.example/x\"]\n"
    );
}
