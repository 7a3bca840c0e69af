//! Links, as a browser resolves them.

use typed_spider::prelude::*;

use crate::support::*;

fn urls(requests: Vec<Request>) -> Vec<String> {
    requests.iter().map(|request| request.url().to_string()).collect()
}

#[test]
fn links_are_in_order_without_fragments_repeats_or_other_schemes() {
    let html = "<a href=c#1></a><area href=' \\d\n/e '><a href=c#2></a><a href=mailto:a@b.example></a><a href='http://['></a><a></a>\
                <a href='?x=1&copy=2&amp;y'></a>";
    let found: Vec<_> = page(html).links().into_iter().map(String::from).collect();
    assert_eq!(
        found,
        ["/a/c", "/d/e", "/a/b?x=1&copy=2&y"].map(|path| format!("https://shop.example{path}"))
    );
}

#[test]
fn the_first_usable_base_counts_wherever_it_is() {
    for (html, expected) in [
        ("<a href=c></a><base target=x><base href=/en/><base href=/de/>", "/en/c"),
        ("<base href='javascript:void(0)'><a href=c>", "/a/c"),
        ("<template><base href=/en/></template><a href=c>", "/a/c"),
    ] {
        assert_eq!(page(html).links()[0].path(), expected);
    }
}

#[test]
fn a_query_is_in_the_encoding_of_the_page() {
    let url = Url::parse("https://shop.example/").unwrap();
    let page = Page::new(
        url,
        Some("text/html; charset=windows-1251"),
        &b"<a href='/\xff?q=\xff&#9733;'>"[..],
    );
    assert_eq!(
        (page.links()[0].as_str(), page.encoding()),
        ("https://shop.example/%D1%8F?q=%FF%26%239733%3B", "windows-1251")
    );
}

#[test]
fn only_markup_has_links() {
    let url = Url::parse("https://shop.example/").unwrap();
    assert!(Page::new(url, Some("application/zip"), "<a href=/inside>").links().is_empty());
}

#[test]
fn follow_takes_selectors_matches_and_text() {
    let page = page(
        "<a>no link</a><a href=''>blank</a><a href=1>one</a><iframe src=2></iframe><b>3</b><a href=1#x>again</a>",
    );
    let expected =
        ["https://shop.example/a/1", "https://shop.example/a/2", "https://shop.example/a/3"];
    assert_eq!(urls(page.follow_all(css!("a, iframe, b::text"))), expected);
    assert_eq!(urls(page.follow_all(vec!["1", "2", "tel:1", "3"])), expected);
    assert_eq!(page.follow(page.select(css!("a"))).unwrap().url().as_str(), expected[0]);
    assert_eq!(
        page.follow(page.select(css!("iframe")).first()).unwrap().url().as_str(),
        expected[1]
    );
}

#[test]
fn surplus_slashes_come_before_a_host() {
    let page = page(r"<a href=///b.example/1><a href=' //\/b.example/2'><a href=////b.example/é>");
    let found: Vec<_> = page.links().into_iter().map(String::from).collect();
    assert_eq!(found, ["1", "2", "%C3%A9"].map(|path| format!("https://b.example/{path}")));
}

#[tokio::test]
async fn a_location_may_have_surplus_slashes() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => redirect(&format!("///{}/item/1", asked.header("host").unwrap())),
        path => titled(path),
    });
    assert_eq!(walk(from(site.url("/"))).await.0, ["/item/1"]);
}

#[test]
fn each_link_of_a_feed_has_the_xml_base_around_it() {
    #[derive(Item)]
    struct Feed {
        #[xpath("//entry/link/@href")]
        links: Vec<Url>,
    }
    let feed = "<feed xml:base='/blog/'><entry xml:base='2025/'><link href='a'/><a href='c'/></entry>\
                <entry><link href='a'/></entry><entry><link xml:base='//b.example' href='a'/></entry></feed>";
    let url = Url::parse("https://shop.example/feed").unwrap();
    let page = Page::new(url, Some("application/atom+xml"), feed);
    let expected =
        ["https://shop.example/blog/2025/a", "https://shop.example/blog/a", "https://b.example/a"];
    assert_eq!(urls(page.follow_all(css!("link"))), expected);
    assert_eq!(page.links()[0].path(), "/blog/2025/c");
    assert_eq!(page.resolve("d").unwrap().path(), "/blog/d");
    let links = Feed::extract(&page).unwrap().links;
    assert_eq!(links.iter().map(Url::as_str).collect::<Vec<_>>(), expected);
}

#[tokio::test]
async fn one_href_on_pages_of_different_folders_leads_to_each_target() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => links(["/a/", "/b/"]),
        "/a/" | "/b/" => links(["item/1", "?item/", "/"]),
        path => titled(path),
    });
    let (titles, summary) = walk(from(site.url("/")).concurrency(1)).await;
    assert_eq!(titles, ["/a/item/1", "/b/item/1"]);
    assert_eq!((site.hits("/a/?item/"), site.hits("/b/?item/"), site.hits("/")), (1, 1, 1));
    assert_eq!(summary.skipped[&typed_spider::Skip::Duplicate], 2);
}

#[tokio::test]
async fn a_link_that_was_refused_outside_a_region_is_taken_inside_one() {
    use typed_spider::prelude::*;
    struct Nav;
    impl Spider for Nav {
        type Item = Entry;

        fn settings(&self) -> Settings {
            Settings::new("nav").start_urls(["https://a.example/1", "https://a.example/2"])
        }
    }
    rules! { for Nav; allow("/item/").within(css("nav")) => item(Entry) }

    let site = typed_spider::MockSite::new()
        .page("https://a.example/1", "<a href=/item/1>")
        .page("https://a.example/2", "<nav><a href=/item/1>")
        .page("https://a.example/item/1", "<h1>found</h1>");
    assert_eq!(site.crawl(Nav).await.unwrap().items[0].title, "found");
}

#[tokio::test]
async fn a_great_many_links_are_each_queued_once_and_in_order() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => links((0..24_000).map(|n| format!("/item/{}", n % 12_000))),
        path => titled(path),
    });
    let (titles, summary) = walk(from(site.url("/")).concurrency(1).max_pages(3)).await;
    assert_eq!((titles, summary.queued), (sorted(["/item/0", "/item/1"]), 11_998));
}
