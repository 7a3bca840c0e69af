//! Hand-made requests, carried values, starts, pipelines and the `fetch` hook.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use typed_spider::MockSite;
use typed_spider::prelude::*;

use crate::rules::{HOME, Note, note, spider, texts};
use crate::support::*;

/// Sends the given requests, and notes each answer's URL.
struct Sender(Settings, Vec<Request>);

impl Spider for Sender {
    type Item = Note;

    fn settings(&self) -> Settings {
        self.0.clone()
    }

    fn starts(&self) -> Starts<'_, Self> {
        Starts::new(self.1.iter().cloned())
    }
}

rules! {
    for Sender;
    allow() => answer,
}

impl Sender {
    async fn answer(&self, page: &Page) -> Note {
        note(page.url().path())
    }
}

fn quick() -> Settings {
    Settings::new("sender").delay(Duration::ZERO).concurrency(1)
}

#[tokio::test]
async fn methods_headers_and_bodies_reach_the_server_in_order_of_priority() {
    let site = Site::new(|_| html(""));
    let requests = vec![
        Request::new("delete", site.url("/last")).priority(-1),
        Request::post(site.url("/s")).json([1]).header("x-key", "k"),
        Request::post(site.url("/s")).form([("q", "a&b")]),
        Request::post(site.url("/s")).form([("q", "a&b")]),
        Request::post(site.url("/s")).form([("q", "a&b")]).allow_duplicate(),
        Request::get(site.url("/first?a")).query([("b c", 1)]).priority(5),
    ];
    try_collect(Sender(quick(), requests)).await.1.unwrap();
    let log = site.log();
    let sent: Vec<_> = log[1..]
        .iter()
        .map(|asked| format!("{} {} {}", asked.method, asked.path, asked.body.escape_ascii()))
        .collect();
    assert_eq!(
        sent,
        [
            "GET /first?a&b+c=1 ",
            "POST /s [1]",
            "POST /s q=a%26b",
            "POST /s q=a%26b",
            "DELETE /last "
        ]
    );
    assert_eq!(
        (log[2].header("x-key"), log[2].header("content-type")),
        (Some("k"), Some("application/json"))
    );
    assert!(log[1].header("user-agent").unwrap().starts_with("sender typed-spider/"));
}

#[tokio::test]
async fn a_bad_request_is_reported_without_its_secret() {
    let site = Site::new(|_| html(""));
    let good = Request::get(site.url("/good"));
    let requests = vec![
        Request::get("/relative"),
        good.clone().header("x-key", "secret\r\nHost: b"),
        Request::new("a b", site.url("/")),
        good,
    ];
    let (items, summary) = try_collect(Sender(quick(), requests)).await;
    let summary = summary.unwrap();
    assert_eq!((texts(&items), causes(&summary)), (vec!["/good"], vec![("bad start request", 3)]));
    assert!(
        summary.to_string().contains("start it with https://")
            && !summary.to_string().contains("secret")
    );
}

#[tokio::test]
async fn posts_that_lead_to_one_page_each_get_it_and_only_307_keeps_the_body() {
    let site = Site::new(|asked| match &*asked.path {
        "/search" => reply(303, &["Location: /results"], ""),
        "/moved" => reply(307, &["Location: /here"], ""),
        _ => html(""),
    });
    let post = |path, query| Request::post(site.url(path)).form([("q", query)]);
    let (items, _) = try_collect(Sender(
        quick(),
        vec![post("/search", 1), post("/search", 2), post("/moved", 3)],
    ))
    .await;
    assert_eq!(texts(&items), ["/results", "/results", "/here"]);
    let (results, here) = (&site.asked("/results")[0], &site.asked("/here")[0]);
    assert_eq!(
        (&*results.method, results.header("content-type"), &*here.method, &*here.body),
        ("GET", None, "POST", &b"q=3"[..])
    );
}

#[test]
fn the_same_url_has_one_fingerprint_and_it_never_changes() {
    let key = |url: &str| Request::get(format!("https://a.example{url}")).fingerprint();
    for (a, b, is_same) in [
        (":443/./a#top", "/a?", true),
        ("/%7eteam/%c3%a9", "/~team/é", true),
        ("/?b=1&a=2&a=1", "/?a=2&a=1&b=1", true),
        ("/?a=1&a=2", "/?a=2&a=1", false),
        ("/?a", "/?a=", false),
        ("/aB", "/Ab", false),
        ("/issue%2312", "/issue%2313", false),
        ("/on%252Foff", "/on%2Foff", false),
        ("/on%2Foff", "/on/off", false),
    ] {
        assert_eq!(key(a) == key(b), is_same, "{a} and {b}");
    }
    let post = Request::post(HOME).body("text/plain", "x").fingerprint();
    assert_eq!(
        [key("/").to_string(), post.to_string()],
        ["65380bf0378ec999ca31f62198105d26", "e19d947f39d30a4cfff52720adfd436f"]
    );
}

#[tokio::test]
async fn a_carried_value_survives_redirects_and_is_heard_of_on_failure() {
    struct Ranks;
    impl Spider for Ranks {
        type Item = Note;

        fn settings(&self) -> Settings {
            Settings::new("ranks").start_urls([HOME])
        }

        async fn gave_up(&self, failure: &Failure) -> Output<Self> {
            let mut output = Output::new();
            output.push(note(format!(
                "lost {:?} to {:?}",
                failure.carried::<u32>(),
                failure.status()
            )));
            output
        }
    }
    rules! {
        for Ranks;
        start => list,
        allow("/new") => follow,
        carrying(u32) => ranked,
        carrying(String) => labelled,
    }
    impl Ranks {
        async fn list(&self) -> ([Request<u32>; 5], Request<String>) {
            let get = |path| Request::get(format!("{HOME}{path}"));
            let ranked = [
                get("old").carry(1),
                get("old").carry(1),
                get("old").carry(2),
                get("old").carry(3).allow_duplicate(),
                get("gone").carry(4),
            ];
            (ranked, get("old").carry("x".into()))
        }
        async fn ranked(&self, page: &Page, rank: Carried<u32>) -> Note {
            note(format!("{} at {}", *rank, page.url().path()))
        }
        async fn labelled(&self, Carried(label): Carried<String>) -> Note {
            note(label)
        }
    }
    let site = MockSite::new().page(HOME, "").page("https://a.example/new", "");
    let run = site
        .respond(Request::get("https://a.example/old"), 301, [("location", "/new")], "")
        .crawl(Ranks)
        .await
        .unwrap();
    assert_eq!(texts(&run.items), ["1 at /new", "3 at /new", "lost Some(4) to Some(404)", "x"]);
    assert_eq!(run.summary.warnings.count, 1);
    assert!(run.summary.to_string().contains(".allow_duplicate()"));
}

#[tokio::test]
async fn only_an_offsite_request_leaves_the_scope() {
    spider!(Roamer);
    rules! { for Roamer; start => home, allow(r"b\.example") => follow }
    impl Roamer {
        async fn home(&self) -> [Request; 2] {
            [Request::get("https://b.example/no"), Request::get("https://b.example/yes").offsite()]
        }
    }
    let site = MockSite::new().page(HOME, "").page("https://b.example/yes", "<a href=/further>");
    assert_eq!(site.crawl(Roamer).await.unwrap().urls(), [HOME, "https://b.example/yes"]);
}

#[tokio::test]
async fn starts_are_drawn_as_needed_from_an_endless_stream() {
    static DRAWN: AtomicUsize = AtomicUsize::new(0);
    struct Endless;
    impl Spider for Endless {
        type Item = Note;

        fn settings(&self) -> Settings {
            Settings::new("endless").max_items(3)
        }

        fn starts(&self) -> Starts<'_, Self> {
            Starts::stream(
                stream::iter(0..).map(|_| {
                    Request::get(format!("{HOME}{}", DRAWN.fetch_add(1, Ordering::Relaxed)))
                }),
            )
        }
    }
    rules! { for Endless; allow().accept_status(404) => any }
    impl Endless {
        async fn any(&self, page: &Page) -> Note {
            note(page.url().path())
        }
    }
    assert_eq!(texts(&MockSite::new().crawl(Endless).await.unwrap().items), ["/0", "/1", "/2"]);
    assert!(DRAWN.load(Ordering::Relaxed) < 15_000);
}

#[tokio::test]
async fn a_pipeline_changes_drops_and_deduplicates() {
    struct Tidy;
    impl Spider for Tidy {
        type Item = Note;

        fn settings(&self) -> Settings {
            Settings::new("tidy").start_urls([HOME])
        }

        fn pipeline(&self, pipeline: Pipeline<Self>) -> Pipeline<Self> {
            pipeline
                .then(Self::lower)
                .then(Self::check)
                .unique_by_key(|note| note.text.chars().next())
        }
    }
    rules! { for Tidy; start => home }
    impl Tidy {
        async fn home(&self) -> [Note; 7] {
            ["Apple", "avocado", "", "", "SKIP", "1", "Pear"].map(note)
        }
        async fn lower(&self, item: Note) -> Note {
            note(item.text.to_lowercase())
        }
        async fn check(&self, item: Note) -> Result<Option<Note>> {
            if item.text == "1" {
                Err(Error::new("a number"))
            } else {
                Ok((item.text != "skip").then_some(item))
            }
        }
    }
    let run = MockSite::new().page(HOME, "").crawl(Tidy).await.unwrap();
    assert_eq!(
        (texts(&run.items), causes(&run.summary)),
        (vec!["apple", "", "", "pear"], vec![("callback", 1)])
    );
    assert_eq!(run.summary.dropped, [("check".into(), 1), ("unique_by".into(), 1)].into());
}

#[tokio::test]
async fn the_fetch_hook_sees_each_exchange_and_can_ask_for_a_retry() {
    struct Wary(Settings);
    impl Spider for Wary {
        type Item = Entry;

        fn settings(&self) -> Settings {
            self.0.clone()
        }

        async fn fetch(&self, request: Request, next: Next<'_>) -> Result<Page> {
            let page = next.fetch(request.header("x-signed", "yes")).await?;
            if page.text().contains("slow down") { Err(Error::new("blocked")) } else { Ok(page) }
        }
    }
    rules! { for Wary; start => item(Entry) }
    let site = Site::new(|asked| titled(if asked.attempt == 0 { "slow down" } else { "welcome" }));
    let (items, _) = try_collect(Wary(from(site.url("/")))).await;
    assert_eq!((&*items[0].title, site.requests()), ("welcome", 3));
    assert!(site.log().iter().all(|asked| asked.header("x-signed") == Some("yes")));
}
