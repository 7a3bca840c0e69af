//! Redirects: every hop is checked, and every final page is processed once.

use typed_spider::MockSite;
use typed_spider::Skip;
use typed_spider::prelude::*;

use crate::rules::{HOME, Note, note, spider, texts};
use crate::support::*;

#[tokio::test]
async fn a_chain_may_come_back_to_itself_but_not_for_ever() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => links(["/item/gated", "/loop"]),
        "/item/gated" if asked.header("cookie") == Some("gate=1") => titled("in"),
        "/item/gated" => reply(302, &["Location: /item/gated", "Set-Cookie: gate=1"], ""),
        _ => redirect("/loop"),
    });
    let (titles, summary) = walk(from(site.url("/"))).await;
    assert_eq!(
        (titles, causes(&summary), site.hits("/loop")),
        (sorted(["in"]), vec![("too many redirects", 1)], 21)
    );
}

#[tokio::test]
async fn pages_that_share_a_gate_are_not_duplicates() {
    let site = Site::new(|asked| match (&*asked.path, asked.attempt) {
        ("/", _) => links(["/gate", "/item/1", "/item/2"]),
        ("/gate", 0) => redirect("/"),
        ("/gate", attempt) => redirect(&format!("/item/{attempt}")),
        (_, 0) => redirect("/gate"),
        (path, _) => titled(path),
    });
    assert_eq!(walk(from(site.url("/")).concurrency(1)).await.0, ["/item/1", "/item/2"]);
}

#[tokio::test]
async fn a_target_is_scraped_once_however_it_is_reached() {
    let site = Site::new(|asked| match (&*asked.path, asked.attempt) {
        ("/", _) => links(["/retried", "/alias", "/item/1", "/late"]),
        ("/retried", 0) => status(503),
        ("/item/1", _) => titled("once"),
        ("/late", _) => redirect("/item/1#part").after(300),
        _ => redirect("/item/1"),
    });
    assert_eq!(walk(from(site.url("/"))).await.0, ["once"]);
}

#[tokio::test]
async fn scope_deny_and_robots_apply_to_every_hop() {
    let other = Site::at("127.0.0.2", |_| titled("outside"));
    let away = other.url("/item/1");
    let site = Site::bare("127.0.0.1", move |asked| match &*asked.path {
        "/robots.txt" => html("User-agent: *\nDisallow: /item/private"),
        "/" => links(["/1", "/2", "/3", "/4"]),
        "/1" => redirect(&away),
        "/2" => redirect("/item/denied"),
        "/3" => redirect("/item/private"),
        "/4" => redirect("ftp://127.0.0.1/"),
        _ => titled("reached"),
    });
    let (titles, summary) = walk(from(site.url("/"))).await;
    assert_eq!(
        (titles.len(), other.requests(), causes(&summary)),
        (0, 0, vec![("bad redirect", 1)])
    );
    assert_eq!(
        summary.skipped,
        [(Skip::Denied, 1), (Skip::Robots, 1), (Skip::OutOfScope, 1)].into()
    );
}

#[tokio::test]
async fn a_location_keeps_its_bytes() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => links(["/utf8", "/latin"]),
        "/utf8" => redirect("/item/é"),
        "/latin" => raw(&b"HTTP/1.1 301 X\r\nLocation: item/\xe9\r\nContent-Length: 0\r\n\r\n"[..]),
        path => titled(path),
    });
    assert_eq!(walk(from(site.url("/"))).await.0, ["/item/%C3%A9", "/item/%E9"]);
}

#[tokio::test]
async fn only_a_prompt_refresh_outside_noscript_is_a_hop() {
    let meta =
        |content: &str| format!("<meta http-equiv=Refresh content=\"{content}\"><h1>stayed</h1>");
    let site = Site::new(move |asked| match &*asked.path {
        "/" => links((1..=6).map(|n| format!("/item/{n}"))),
        "/item/1" => html(meta("0; URL = '/item/a'")),
        "/item/2" => html(meta(" 0.5,/item/b")),
        "/item/3" => html(meta("60; url=/item/c")),
        "/item/4" => html(format!("<body><noscript>{}</noscript>", meta("0; url=/item/d"))),
        "/item/5" => html(meta("0; url=/item/5")),
        "/item/6" => reply(200, &["Refresh: 0;url=/item/e"], ""),
        path => titled(path),
    });
    assert_eq!(
        walk(from(site.url("/"))).await.0,
        ["/item/a", "/item/b", "/item/e", "stayed", "stayed", "stayed"]
    );
}

#[tokio::test]
async fn a_delayed_refresh_replaces_a_notice_and_is_a_link_of_a_real_page() {
    let meta = |content: &str, body: &str| {
        html(format!("<meta http-equiv=refresh content=\"{content}\">{body}"))
    };
    let site = Site::new(move |asked| match &*asked.path {
        "/" => links((1..=5).map(|n| format!("/item/{n}"))),
        "/item/1" => meta("3; url='/item/a'", "<h1>We have moved</h1>"),
        "/item/2" => reply(200, &["Refresh: 5; url=/item/é"], "<h1>One moment</h1>"),
        "/item/3" => meta("5; url=/item/c", &format!("<h1>Slide</h1>{}", "Words. ".repeat(100))),
        "/item/4" => meta("2; url=/item/setup.zip", "<h1>Program</h1>"),
        "/item/5" => meta("1800; url=/item/logout", "<h1>Account</h1>"),
        path => titled(path),
    });
    assert_eq!(
        walk(from(site.url("/"))).await.0,
        ["/item/%C3%A9", "/item/a", "/item/c", "Account", "Program", "Slide"]
    );
}

#[tokio::test]
async fn a_callback_rule_that_claims_the_target_takes_it_and_otherwise_the_action_stands() {
    spider!(Moves);
    rules! {
        for Moves;
        start => home,
        allow(r"/film/(?<id>\d+)") => film,
        allow(r"/person/(?<id>\d+)") => person,
        allow() => follow,
    }
    impl Moves {
        async fn home(&self, page: &Page) -> Note {
            note(format!("start at {}", page.url().path()))
        }
        async fn film(&self, id: u32, page: &Page) -> Note {
            note(format!("film {id} at {}", page.url().path()))
        }
        async fn person(&self, id: u32) -> Note {
            note(format!("person {id}"))
        }
    }
    let moves = [
        ("", "/person/9"),
        ("film/1", "/titles/x"),
        ("titles/x", "/titles/y"),
        ("film/2", "/person/3"),
    ];
    let site = moves.iter().fold(MockSite::new(), |site, (from, to)| {
        site.respond(Request::get(format!("{HOME}{from}")), 302, [("location", *to)], "")
    });
    let site = site.page(
        format!("{HOME}person/9"),
        "<a href=/film/1></a><a href=/film/2></a><a href=/person/9></a>",
    );
    let run = site
        .page(format!("{HOME}titles/y"), "")
        .page(format!("{HOME}person/3"), "")
        .crawl(Moves)
        .await
        .unwrap();
    assert_eq!(
        texts(&run.items),
        ["start at /person/9", "person 9", "film 1 at /titles/y", "person 3"]
    );
}

#[tokio::test]
async fn a_mirror_is_invisible_and_no_other_origin_is_contacted() {
    let mirror = Site::new(|asked| match &*asked.path {
        "/" => links(["/old", "https://www.a.example/item/unmirrored"]),
        "/old" => redirect(&format!("http://{}/item/1?a", asked.header("host").unwrap())),
        _ => titled("mirrored"),
    });
    let (items, summary) =
        try_collect(Walker(from(HOME).mirror("https://a.example", &mirror.origin))).await;
    assert_eq!(
        (items[0].url.as_str(), summary.unwrap().skipped[&Skip::NoMirror]),
        ("https://a.example/item/1?a", 1)
    );
}

#[tokio::test]
async fn a_callback_keeps_its_redirect_though_a_link_has_followed_the_target() {
    let site = Site::new(|asked| match &*asked.path {
        "/" => links(["/titles/y"]),
        "/titles/y" => html("<h1>y</h1><a href=/item/1></a><a href=/item/2></a>"),
        _ => redirect("/titles/y"),
    });
    assert_eq!(walk(from(site.url("/"))).await.0, ["y"]);
}

#[tokio::test]
async fn a_first_page_that_leads_home_does_not_repeat_its_items() {
    spider!(Blog);
    rules! { for Blog; start => list, allow("/page/") => list }
    impl Blog {
        async fn list(&self, page: &Page) -> Note {
            note(page.url().path())
        }
    }
    let site = MockSite::new().page(HOME, "<a href=/page/1>");
    let site = site.respond(Request::get(format!("{HOME}page/1")), 301, [("location", "/")], "");
    assert_eq!(texts(&site.crawl(Blog).await.unwrap().items), ["/"]);
}
