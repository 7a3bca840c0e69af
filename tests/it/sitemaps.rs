//! Sitemaps and feeds are judged by their bytes, and a bad one stops no other.

use std::time::Duration;

use typed_spider::Settings;
use typed_spider::jiff::civil::date;

use crate::support::*;

fn urlset(paths: &[&str]) -> String {
    format!(
        "<urlset>{}</urlset>",
        paths.iter().map(|path| format!("<url><loc>{path}</loc></url>")).collect::<String>()
    )
}

fn sitemaps(site: &Site, path: &str) -> Settings {
    Settings::new("maps").sitemaps([site.url(path)]).delay(Duration::ZERO)
}

#[tokio::test]
async fn every_kind_is_read_whatever_it_is_served_as() {
    let site = Site::bare("127.0.0.1", |asked| {
        let origin = format!("http://{}", asked.header("host").unwrap());
        let maps = ["/zipped?x=1", "/text", "/rss", "/atom", "/cut", "/blank", "/page", "/index"];
        let cut = urlset(&["/item/kept", "/item/half"]);
        match &*asked.path {
            "/robots.txt" => html(format!("User-agent: *\nSITEMAP: {origin}/index # all\n")),
            "/index" => html(format!(
                "<sitemapindex>{}",
                maps.map(|map| format!("<sitemap><loc>{map}</loc></sitemap>")).concat()
                    + "</sitemapindex>"
            )),
            "/zipped?x=1" => html(gzip(urlset(&[
                "/item/zip?a=1&amp;b=2&c",
                "/item/denied",
                "https://b.example/item/1",
            ]))),
            "/text" => html(format!("\u{feff}{origin}/item/text\r\n\r\n")),
            "/rss" => html(
                "<rss><channel><link>/item/no</link><item><atom:link href='/item/no'/><link>/item/rss</link></item></channel></rss>",
            ),
            "/atom" => html(
                "<feed><entry><link rel='edit' href='/item/no'/><link href='/item/atom'/></entry></feed>",
            ),
            "/cut" => html(&cut[..cut.len() - 23]),
            "/blank" => html(" \n"),
            "/page" => html("<!DOCTYPE html><html><p>Not found"),
            path => titled(path.replace('&', "&amp;")),
        }
    });
    let (titles, summary) = walk(sitemaps(&site, "/robots.txt")).await;
    assert_eq!(
        titles,
        ["/item/atom", "/item/kept", "/item/rss", "/item/text", "/item/zip?a=1&b=2&c"]
    );
    assert_eq!((causes(&summary), summary.warnings.count), (vec![("bad sitemap", 2)], 1));
}

#[tokio::test]
async fn old_entries_and_unwanted_sitemaps_are_passed_over() {
    let site = Site::new(|asked| {
        let entry =
            |(path, day)| format!("<url><lastmod>{day}</lastmod><loc>/item/{path}</loc></url>");
        let dated =
            [("old", "2026-02-28"), ("same", "2026-03-01T00:10:00+09:00"), ("vague", "2026")];
        match &*asked.path {
            "/index" => html(
                "<sitemapindex><sitemap><loc>/news</loc></sitemap><sitemap><loc>/shop</loc></sitemap></sitemapindex>",
            ),
            "/news" => html(format!("<urlset>{}</urlset>", dated.map(entry).concat())),
            path => titled(path),
        }
    });
    let (titles, _) =
        walk(sitemaps(&site, "/index").modified_since(date(2026, 3, 1)).sitemap_pattern("news"))
            .await;
    assert_eq!((titles, site.hits("/shop")), (sorted(["/item/same", "/item/vague"]), 0));
}

#[tokio::test]
async fn a_sitemap_that_inflates_past_the_limit_keeps_what_came_before() {
    let huge = gzip(format!("<urlset><url><loc>/item/1</loc></url>{}", " ".repeat(4 << 20)));
    let site =
        Site::new(move |asked| if asked.path == "/map" { html(&huge) } else { titled("ok") });
    let (titles, summary) = walk(sitemaps(&site, "/map").max_body_size(1 << 20)).await;
    assert!(titles == ["ok"] && summary.to_string().contains("--max-body-size"), "{summary}");
}

#[tokio::test]
async fn feeds_as_sites_write_them_lose_no_entry() {
    let site = Site::bare("127.0.0.1", |asked| {
        match &*asked.path {
        "/robots.txt" => html(["image", "atom", "cyrillic", "busy"].map(|map| format!("Sitemap: https://cdn.example/{map}\n")).concat()),
        "/image" => html("<rss><item><image><url>/no</url></image><link>//a.example/item/1</link></item></rss>"),
        "/atom" => html("<feed><entry><link href='//a.example/item/2?a&#038;b'/></entry></feed>"),
        "/cyrillic" => html(b"<?xml version='1.0' encoding='windows-1251'?><rss><item><link>//a.example/item/\xff</link></item></rss>"),
        "/busy" => html("Too many requests"),
        path => titled(path),
    }
    });
    let settings =
        Settings::new("maps").sitemaps(["https://a.example/robots.txt"]).delay(Duration::ZERO);
    let (titles, summary) = walk(
        settings
            .mirror("https://a.example", &site.origin)
            .mirror("https://cdn.example", &site.origin),
    )
    .await;
    assert_eq!(
        (titles, causes(&summary)),
        (sorted(["/item/1", "/item/2?a&b", "/item/%D1%8F"]), vec![("bad sitemap", 1)])
    );
}

#[tokio::test]
async fn broken_markup_loses_no_entry() {
    for body in [
        "<urlset><url><loc>/item/1</loc><url><loc>/item/2</loc><url><loc>/item/3</loc></urlset>",
        "<urlset><url><loc>/item/1</loc><url><loc>/item/2</loc></url><loc>/item/3</loc></url></urlset>",
        "<urlset><url><loc>/item/1</loc><loc>/item/2</loc><loc>/item/3</loc><image><loc>/item/no</loc></image></url></urlset>",
        "<urlset><url><loc>/item/1</url><URL><LOC>/item/2<lastmod>2026-01-01</URL></url><loc>/item/3</loc></urlset>",
        "Warning: slow query<urlset><url><loc>/item/1</loc></url></urlset><?xml?><urlset><url><loc>/item/2</loc><loc>/item/3</loc></url></urlset>",
        "<rss><item><title>a < b</title><link>/item/1</link><item><title>it <isn't</title><link>/item/2</link></item><item><link>/item/3</link></item></rss>",
        "<feed xml:base='/item/x/'><entry xml:base='../'><link href='1'/></entry><entry><title>x <y</title><source><link href='no'/></source><link href='../2'/></entry><entry><link xml:base='/item/' href='3'/></entry></feed>",
    ] {
        let site = Site::new(move |asked| match &*asked.path {
            "/map" => html(body),
            path => titled(path),
        });
        let (titles, summary) = walk(sitemaps(&site, "/map")).await;
        assert_eq!(titles, ["/item/1", "/item/2", "/item/3"], "{body}");
        assert_eq!(summary.warnings.count, 0, "{body}");
    }
}

#[tokio::test]
async fn an_index_is_read_however_it_is_written_or_dated() {
    let site = Site::new(|asked| match &*asked.path {
        "/index" => html(
            "<sitemapindex><url><loc>/first</loc><lastmod>2020-01-01</lastmod></url></sitemapindex>",
        ),
        "/first" => {
            html(urlset(&["/teas.xml.gz", "/sitemap.php?page=2", "/item/sitemap", "/item/a.xml"]))
        }
        "/teas.xml.gz" => html(gzip(urlset(&["/item/1"]))),
        "/sitemap.php?page=2" => html(urlset(&["/item/2"])),
        path => titled(path),
    });
    let (titles, summary) = walk(sitemaps(&site, "/index").modified_since(date(2026, 1, 1))).await;
    assert_eq!(titles, ["/item/1", "/item/2", "/item/a.xml", "/item/sitemap"]);
    assert_eq!((causes(&summary), site.hits("/item/a.xml")), (vec![], 1));
}

#[tokio::test]
async fn a_listed_page_may_be_named_like_a_script() {
    let site = Site::new(|asked| match &*asked.path {
        "/map" => html(urlset(&["/item/Node.js", "/item/lib/d3.v7.js", "/item/terms.pdf"])),
        path => titled(path),
    });
    assert_eq!(walk(sitemaps(&site, "/map")).await.0, ["/item/Node.js", "/item/lib/d3.v7.js"]);
}
