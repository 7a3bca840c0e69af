//! Rules for sites of the usual shapes.

use std::collections::HashMap;

use typed_spider_core::{Page, Url};
use typed_spider_suggest::Rules;

const ROOT: &str = "https://shop.example";

#[derive(Default)]
struct Site(HashMap<String, String>);

fn links(before: &str, after: &str, hrefs: &[&str]) -> String {
    hrefs.iter().map(|href| format!("{before}<a href='{href}'>x</a>{after}")).collect()
}

fn menu(hrefs: &[&str]) -> String {
    format!("<nav>{}</nav>", links("", "", hrefs))
}

fn page(path: &str, html: &str) -> Page {
    Page::new(Url::parse(&format!("{ROOT}{path}")).unwrap(), None, html.to_owned())
}

impl Site {
    fn page(mut self, path: &str, html: &str) -> Self {
        self.0.insert(path.into(), html.into());
        self
    }

    /// Every page of it has `frame`, and only the listing has `pager`.
    fn listing(mut self, path: &str, frame: &str, items: &[&str], pager: &str) -> Self {
        for item in items {
            self = self.page(item, &format!("{frame}<b class=price>4</b>"));
        }
        let rows = links("<article><h2>", "</h2></article>", items);
        self.page(path, &format!("{frame}{rows}{pager}"))
    }

    /// The start paths and the rules, on one line.
    fn rules(&self, example: &str) -> String {
        let mut fetches = 0;
        let mut fetch = |url: &Url| {
            fetches += 1;
            let path = url.as_str().strip_prefix(ROOT).expect("only the site is asked");
            assert!(!path.contains("logout") && fetches <= 12, "{path}");
            Some(page(path, self.0.get(path)?))
        };
        let has_item = |page: &Page| page.text().contains("price");
        shown(&Rules::to_pages_like(&page(example, &self.0[example]), &mut fetch, &has_item))
    }
}

fn shown(rules: &Rules) -> String {
    let starts: Vec<_> = rules.starts.iter().map(Url::as_str).collect();
    let text = rules.to_rust("T", false).replace("\n        .", ".");
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with("//"));
    format!("{} | {}", starts.join(" "), lines.collect::<Vec<_>>().join(" ")).replace(ROOT, "")
}

#[test]
fn a_home_page_with_a_pager_is_the_listing() {
    let site = Site::default().listing("/", "", &["/p/1", "/p/2"], "<a href=/list?page=2>Next</a>");
    assert_eq!(
        site.rules("/p/1"),
        r#"/ | allow(r"/p/\d+$").example("/p/1") => item(T), allow(r"[?&]page=\d+") => follow,"#
    );
}

#[test]
fn every_rule_renders_if_asked() {
    let rules = Rules::to_pages_like(&page("/p/1", "price"), &mut |_| None, &|_| true);
    let expected = format!(
        r#"    start.render() => follow,
    allow(r"/p/\d+$")
        .example("{ROOT}/p/1")
        .follow().render() => item(T),
    // No pattern was found for the listings, so this follows every link.
    allow().deny(r"/(login|logout|cart)\b").render() => follow,
"#
    );
    assert_eq!(rules.to_rust("T", true), expected);
}

#[test]
fn breadcrumbs_lead_to_categories_and_their_pages() {
    let frame = menu(&["/books/category/poetry_23/index.html", "/books/category/art_4/index.html"])
        + "<ul class=breadcrumb><li><a href=/>Home</a>\
           <li><a href=/books/category/poetry_23/index.html>Poetry</a></ul>";
    let (poems, art) = (
        ["/books/an-attic_1000/index.html", "/books/olio_984/index.html"],
        ["/books/wall_7/index.html", "/books/feathers_81/index.html"],
    );
    let pager = "<ul><li class=next><a href=page-2.html>more</a></ul>";
    let site = Site::default()
        .page("/", &frame)
        .listing("/books/category/poetry_23/index.html", &frame, &poems, "")
        .listing("/books/category/art_4/index.html", &frame, &art, pager);
    assert_eq!(
        site.rules(poems[0]),
        r#"/ | allow(r"/books/[^/?]+_\d+/index\.html$").example("/books/an-attic_1000/index.html") => item(T), allow(r"/books/category/[^/?]+_\d+/index\.html$", r"/page-\d+\.html$") => follow,"#
    );
}

#[test]
fn a_second_listing_shows_that_the_category_varies() {
    let frame = menu(&["/logout", "/green/", "/black/"]);
    let site = Site::default()
        .page("/", &frame)
        .listing("/green/", &frame, &["/green/sencha", "/green/matcha"], "")
        .listing("/black/", &frame, &["/black/assam", "/black/keemun"], "<a href=page/2/>2</a>");
    assert_eq!(
        site.rules("/green/sencha"),
        r#"/ | allow(r"://[^/]+/[^/?]+/[^/?]+$").within(css("article")).example("/green/sencha") => item(T), allow(r"://[^/]+/[^/?]+/$", r"/page/\d+/$") => follow,"#
    );
}

#[test]
fn posts_that_look_like_any_page_are_told_by_their_place() {
    let frame = menu(&["/about/", "/contact/"]);
    let pager = "<link rel=next href=/page/2/>";
    let site = Site::default().listing("/", &frame, &["/catch-22/", "/on-tea/"], pager);
    assert_eq!(
        site.rules("/catch-22/"),
        r#"/ | allow(r"://[^/]+/[^/?]+/$").within(css("article")).example("/catch-22/") => item(T), allow(r"/page/\d+/$") => follow,"#
    );
}

#[test]
fn scripts_are_told_by_their_queries() {
    let frame = menu(&["/list.php?cat=1", "/list.php?cat=2"]);
    let pager = "<a href='/list.php?cat=1&size=50'>2</a><a href='/list.php?cat=1&start=20'>»</a>";
    let site = Site::default().page("/", &frame).listing(
        "/list.php?cat=1",
        &frame,
        &["/show.php?id=7", "/show.php?id=8"],
        pager,
    );
    assert_eq!(
        site.rules("/show.php?id=7"),
        r#"/ | allow(r"/show\.php\?(.*&)?id\b").example("/show.php?id=7") => item(T), allow(r"/list\.php\?(.*&)?cat\b", r"[?&]start=\d+") => follow,"#
    );
}

#[test]
fn items_at_any_depth_and_unseen_pagers_are_not_lost() {
    let frame = menu(&["/c/tea", "/c/pots"]);
    let items = ["/a/sencha-1001.html", "/a/matcha-1002.html", "/a/b/assam-1003.html"];
    let site = Site::default().page("/", &frame).listing("/c/tea", &frame, &items, "");
    assert_eq!(
        site.rules(items[0]),
        r#"/ | allow(r"/[^/?]+-\d+\.html$").example("/a/sencha-1001.html") => item(T), allow(r"/c/[^/?]+") => follow,"#
    );
}

#[test]
fn without_a_listing_every_link_is_followed() {
    let others: Vec<_> = (0..100).map(|n| format!("/topic{n}")).collect();
    let home = links("", "", &others.iter().map(String::as_str).collect::<Vec<_>>());
    let site = Site::default().page("/", &home).page("/news/2024/05/on-tea", "price");
    assert_eq!(
        site.rules("/news/2024/05/on-tea"),
        r#"/ | allow(r"/news/\d+/\d+/[^/?]+$").example("/news/2024/05/on-tea").follow() => item(T), allow().deny(r"/(login|logout|cart)\b") => follow,"#
    );
}

#[test]
fn rows_come_from_one_listing_and_each_of_its_pages_once() {
    let rules = |path, html| shown(&Rules::to_rows_of(&page(path, html)));
    assert_eq!(
        rules("/teas", "<a rel=next href=?page=2>"),
        r#"/teas | allow(r"://[^/]+/teas$", r"/teas\?page=\d+$").deny(r"/teas\?page=1$").follow() => item(T),"#
    );
    assert_eq!(
        rules("/teas/1", "<a href=2>2</a>"),
        r#"/teas/1 | allow(r"/teas/\d+$").follow() => item(T),"#
    );
    assert_eq!(rules("/teas", ""), r#"/teas | allow(r"://[^/]+/teas$").follow() => item(T),"#);
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 100,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn the_pattern_takes_the_example_whatever_its_url(
        paths in proptest::collection::vec(r#"(/[a-c0-9茶"\\.+(%-]{0,5}){1,3}(\?(page|[a"\\(])=[2é\[])?"#, 4)
    ) {
        let paths: Vec<_> = paths.iter().map(|path| page(path, "").url().clone()).collect();
        let paths: Vec<_> = paths.iter().map(|url| &url.as_str()[ROOT.len()..]).collect();
        let pager = format!("<a rel=next href='{}'>", paths[3]);
        let text = Site::default().listing("/", "", &paths[..3], &pager).rules(paths[0]);
        let rule = text.split("allow(r\"").find(|rule| rule.contains(".example")).unwrap();
        let pattern = typed_spider_core::regex::Regex::new(rule.split('"').next().unwrap());
        assert!(pattern.unwrap().is_match(&format!("{ROOT}{}", paths[0])), "{text}");
        Rules::to_rows_of(&page(paths[0], &pager));
    }
}
