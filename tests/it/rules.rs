//! `rules!`: which rule takes a URL, and what its callback is given.

use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use typed_spider::MockSite;
use typed_spider::prelude::*;

use crate::support::{Entry, Site, causes, from, links, seeded, sorted, titled, try_collect};

#[derive(Debug, Item, Serialize)]
pub struct Note {
    pub text: String,
}

pub fn note(text: impl ToString) -> Note {
    Note { text: text.to_string() }
}

pub const HOME: &str = "https://a.example/";

/// A spider of `Note`s that starts at `HOME`.
macro_rules! spider {
    ($name:ident) => {
        spider!($name of crate::rules::Note);
    };
    ($name:ident of $item:ty) => {
        struct $name;

        impl Spider for $name {
            type Item = $item;

            fn settings(&self) -> Settings {
                Settings::new("test").start_urls([crate::rules::HOME])
            }
        }
    };
}
pub(crate) use spider;

/// A home page that links to each path, and an empty page at each.
fn linking(paths: &[&str]) -> MockSite {
    let home: String = paths.iter().map(|path| format!("<a href='{path}'></a>")).collect();
    paths.iter().fold(MockSite::new().page(HOME, home), |site, path| {
        site.page(format!("https://a.example{path}"), "")
    })
}

pub fn texts(notes: &[Note]) -> Vec<&str> {
    notes.iter().map(|note| &*note.text).collect()
}

#[tokio::test]
async fn named_groups_are_typed_arguments() {
    spider!(Groups);
    rules! {
        for Groups;
        allow(r"/p/(?<id>\d+)/(?P<type>[^/?]+)(?:\?page=(?<page>\d+))?$", r"/old/(?<type>\w+)/(?<id>\d+)") => product,
    }
    impl Groups {
        async fn product(&self, id: u8, kind: &str, number: Option<u32>, page: &Page) -> Note {
            note(format!("{id} {kind} {number:?} {}", page.status()))
        }
    }
    let run = linking(&["/p/1/caf%C3%A9", "/p/2/x?page=3", "/old/y/4", "/p/300/z"])
        .crawl(Groups)
        .await
        .unwrap();
    assert_eq!(texts(&run.items), ["1 café None 200", "2 x Some(3) 200", "4 y None 200"]);
    assert!(
        run.summary.failures[&typed_spider::Cause::Callback].examples[0]
            .detail()
            .starts_with("group `id` of the URL: \"300\" does not fit")
    );
}

#[tokio::test]
async fn a_rule_that_does_not_hold_passes_to_the_next() {
    spider!(Choosy);
    rules! {
        for Choosy;
        allow("/x/").deny("/x/1").within(css("nav"), xpath("//footer")).when(is_short) => first,
        allow("/x/") => second,
    }
    impl Choosy {
        fn is_short(&self, url: &Url) -> bool {
            url.path().len() < 5
        }
        async fn first(&self, page: &Page) -> (Note, Option<Request>) {
            (note(format!("first {}", page.url().path())), page.follow("/x/9"))
        }
        async fn second(&self, page: &Page) -> Note {
            note(format!("second {}", page.url().path()))
        }
    }
    let home = "<a href=./x/2></a><nav><a href=/x/1></a><a href=/x/2></a><a href=/x/33></a></nav><a href=/x/4></a><footer><a href=/x/5>";
    let run = linking(&["/x/1", "/x/2", "/x/33", "/x/4", "/x/5", "/x/9"])
        .page(HOME, home)
        .crawl(Choosy)
        .await
        .unwrap();
    assert_eq!(
        texts(&run.items),
        ["first /x/2", "second /x/1", "second /x/33", "second /x/4", "first /x/5", "first /x/9"]
    );
}

#[tokio::test]
async fn text_past_ascii_matches_its_escapes() {
    spider!(Wide);
    rules! {
        for Wide;
        allow("/电影/[一-龥]+$", r"/k[äö]se/[-–\w]+$").example("https://a.example/电影/功夫") => follow,
    }
    let paths = ["/电影/功夫", "/电影/abc", "/k%c3%a4se/a–b", "/kuse/a", "/köse/é"];
    let run = linking(&paths).crawl(Wide).await.unwrap();
    assert_eq!(
        run.urls()[1..],
        [
            "https://a.example/%E7%94%B5%E5%BD%B1/%E5%8A%9F%E5%A4%AB",
            "https://a.example/k%c3%a4se/a%E2%80%93b"
        ]
    );
}

#[tokio::test]
async fn files_are_skipped_unless_the_rule_names_their_extension() {
    spider!(Papers);
    rules! {
        for Papers;
        allow(r"/papers/.*\.(pdf|docx?)$") => follow,
        allow() => follow,
    }
    let run =
        linking(&["/papers/a.pdf", "/papers/b.doc", "/c.pdf", "/d.JPG?x", "/e.html", "/f?g=h.zip"])
            .crawl(Papers)
            .await
            .unwrap();
    let paths: Vec<_> = run.requests.iter().map(|request| request.url().path()).collect();
    assert_eq!(paths, ["/", "/papers/a.pdf", "/papers/b.doc", "/e.html", "/f"]);
    assert_eq!(run.summary.skipped[&typed_spider::Skip::Extension], 2);
}

#[derive(Debug, Item, Serialize)]
#[item(each = css("li"))]
struct Row {
    #[css("b")]
    number: u32,
}

#[derive(Debug, Item, Serialize)]
struct Title {
    #[css("h1")]
    text: String,
}

#[derive(Debug, Item, Serialize)]
enum Any {
    Row(Row),
    Title(Title),
    Note(Note),
}

#[tokio::test]
async fn a_failure_costs_only_its_own_row_or_page() {
    spider!(Sturdy of Any);
    rules! {
        for Sturdy;
        start => item(Row),
        allow("/title").follow() => item(Title),
        allow("/panic").follow() => explode,
        allow("/either") => either,
        allow("/leaf") => own_error,
    }
    impl Sturdy {
        async fn explode(&self, page: &Page) -> Note {
            note(page.links()[9].clone())
        }
        async fn either(&self, title: Result<Title>, rows: Vec<Row>) -> Output<Self> {
            let mut output = Output::new();
            output.push(title.map_or(note("untitled"), |title| note(title.text)));
            output.push((rows, Err::<Row, _>("one bad apple")));
            output
        }
        async fn own_error(&self) -> anyhow::Result<()> {
            Err(anyhow::anyhow!("root").context("outer"))
        }
    }
    let run = MockSite::new()
        .page(HOME, "<li><b>1</b><li><b>x</b><li><b>3</b><a href=/title></a>")
        .page("https://a.example/title", "<a href=/panic></a>")
        .page("https://a.example/panic", "<a href=/either></a><a href=/leaf></a>")
        .page("https://a.example/either", "<li><b>4</b><a href=/title/unfollowed></a>")
        .page("https://a.example/leaf", "")
        .crawl(Sturdy)
        .await
        .unwrap();
    let expected = r#"[{"Row":{"number":1}},{"Row":{"number":3}},{"Note":{"text":"untitled"}},{"Row":{"number":4}}]"#;
    assert_eq!(serde_json::to_string(&run.items).unwrap(), expected);
    assert_eq!(
        (causes(&run.summary), run.requests.len()),
        (vec![("callback", 2), ("extraction", 2), ("panic", 1)], 5)
    );
    assert_eq!(
        run.summary.failures[&typed_spider::Cause::Callback].examples[1].detail(),
        "outer: root"
    );
}

#[tokio::test]
async fn a_start_page_runs_start_and_the_rule_that_claims_it() {
    spider!(Both);
    rules! {
        for Both;
        start => first,
        allow(r"example/$") => second,
        allow("/never") => follow,
    }
    impl Both {
        async fn first(&self, page: &Page) -> (Note, Vec<Request>) {
            (note(format!("start {}", page.url().path())), page.follow_all(css!("b::text")))
        }
        async fn second(&self) -> Note {
            note("claimed")
        }
    }
    let site = MockSite::new()
        .page(HOME, "<a href=/></a><b>/unclaimed</b><b>//b.example/</b>")
        .page("https://a.example/unclaimed", "");
    let run = site.crawl(Both).await.unwrap();
    assert_eq!(texts(&run.items), ["start /", "claimed", "start /unclaimed"]);
    assert_eq!((run.summary.unrouted, run.summary.out_of_scope["b.example"]), (1, 1));
    assert!(
        run.summary.to_string().contains("allow(\"/never\") => follow  (never fired)"),
        "{}",
        run.summary
    );
}

#[tokio::test]
async fn json_errors_have_the_path_and_a_rule_may_accept_error_statuses() {
    #[derive(Deserialize)]
    struct Answer {
        ids: Vec<u32>,
    }
    spider!(Api);
    rules! {
        for Api;
        allow("/api").accept_status(410) => answer,
    }
    impl Api {
        async fn answer(&self, page: &Page, answer: Json<Answer>) -> Note {
            note(format!("{} {:?}", page.status(), answer.ids))
        }
    }
    let site = linking(&["/api/1", "/api/2", "/api/3"])
        .page("https://a.example/api/1", r#"{"ids": [1, null]}"#);
    let site =
        site.respond(Request::get("https://a.example/api/2"), 410, [], "\u{feff}{\"ids\": [2]}");
    let run = site
        .respond(Request::get("https://a.example/api/3"), 403, [], "")
        .crawl(Api)
        .await
        .unwrap();
    assert_eq!(
        (texts(&run.items), causes(&run.summary)),
        (vec!["410 [2]"], vec![("HTTP 403", 1), ("callback", 1)])
    );
    let failure = run.summary.failures[&typed_spider::Cause::Callback].examples[0].to_string();
    assert!(
        failure.starts_with("https://a.example/api/1") && failure.contains("at `ids[1]`"),
        "{failure}"
    );
}

#[tokio::test]
async fn a_spider_may_be_generic() {
    trait Brand: Send + Sync + 'static {
        const NAME: &str;
    }
    struct Chain<B>(B);
    impl<B: Brand> Spider for Chain<B> {
        type Item = Note;

        fn settings(&self) -> Settings {
            Settings::new(B::NAME).start_urls([HOME])
        }
    }
    rules! {
        impl<B> for Chain<B> where B: Brand;
        start => home,
    }
    impl<B: Brand> Chain<B> {
        async fn home(&self) -> Note {
            note(B::NAME)
        }
    }
    impl Brand for u8 {
        const NAME: &str = "bytes";
    }
    assert_eq!(texts(&linking(&[]).crawl(Chain(0u8)).await.unwrap().items), ["bytes"]);
}

/// The same patterns as rules, and as a list for the regex crate. The fourth is too large for a DFA.
macro_rules! ordered {
    ($($callback:ident: $($allow:literal)* $(but $deny:literal)?;)*) => {
        spider!(Ordered);
        rules! { for Ordered; $(allow($($allow),*) $(.deny($deny))? => $callback,)* }
        impl Ordered {
            $(async fn $callback(&self, page: &Page) -> Note {
                note(format!("{} {}", page.url(), stringify!($callback)))
            })*
        }
        const ORDERED: &[(&str, &[&str], &[&str])] = &[$((stringify!($callback), &[$($allow),*], &[$($deny)?])),*];
    };
}

ordered! {
    one: r"/a/\d+$" r"\?b=1" but "/b";
    two: r"^https://a\.example/b.*1$";
    three: r"\bb\b" "(?i)/A/A" but r"\d\d";
    four: r"1[ab/1]{14}$";
    five: r"[^/]+/[^/]+/[^/]+/$";
    six: "ab" "b=" but "^https://a.example/a";
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn the_router_agrees_with_trying_each_regex_in_order(
        paths in prop::collection::btree_set(r"/[ab1][ab/1]{0,20}(\?b=[12])?", 60),
    ) {
        let compile = |patterns: &[&str]| regex::RegexSet::new(patterns).unwrap();
        let rules: Vec<_> = ORDERED.iter().map(|(name, allow, deny)| (name, compile(allow), compile(deny))).collect();
        let expected = paths.iter().map(|path| format!("https://a.example{path}")).filter_map(|url| {
            let (name, ..) = rules.iter().find(|(_, allow, deny)| allow.is_match(&url) && !deny.is_match(&url))?;
            Some(format!("{url} {name}"))
        });
        let site = linking(&paths.iter().map(|path| &**path).collect::<Vec<_>>());
        let run = tokio::runtime::Runtime::new().unwrap().block_on(site.crawl(Ordered)).unwrap();
        prop_assert_eq!(sorted(texts(&run.items)), sorted(expected));
    }
}

#[tokio::test]
async fn a_link_named_like_a_script_is_followed_unless_it_looks_like_one() {
    spider!(Wiki);
    rules! {
        for Wiki;
        allow() => follow,
    }
    let pages = ["/wiki/Node.js", "/tags/vue.js?page=2", "/firms/x.ai", "/wiki/File:Tea.jpg"];
    let files = ["/static/shop.js", "/jquery.min.js", "/style.css", "/wiki/Tea.jpg"];
    let run = linking(&[pages, files].concat()).crawl(Wiki).await.unwrap();
    assert_eq!(
        sorted(&run.urls()[1..]),
        sorted(pages.map(|path| format!("https://a.example{path}")))
    );
}

#[tokio::test]
async fn a_rule_for_files_is_not_hidden_by_one_that_skips_them() {
    spider!(Files);
    rules! {
        for Files;
        allow() => follow,
        allow(r"\.pdf$").example("https://a.example/terms.pdf") => file,
        allow(r"\.(html|js)$") => file,
    }
    impl Files {
        async fn file(&self, page: &Page) -> Note {
            note(page.url().path())
        }
    }
    let run = linking(&["/a.pdf", "/b.html", "/shop.js"]).crawl(Files).await.unwrap();
    assert_eq!(sorted(texts(&run.items)), ["/a.pdf", "/shop.js"]);
}

#[tokio::test]
async fn rules_with_one_pattern_and_action_stay_apart_even_in_an_older_job() {
    struct Single(Settings);
    struct Twins(Settings);
    impl Spider for Single {
        type Item = Entry;

        fn settings(&self) -> Settings {
            self.0.clone()
        }
    }
    impl Spider for Twins {
        type Item = Entry;

        fn settings(&self) -> Settings {
            self.0.clone()
        }
    }
    rules! {
        for Single;
        allow("/item/") => item(Entry),
    }
    rules! {
        for Twins;
        allow("/item/").deny("/b") => item(Entry),
        allow("/item/") => item(Entry),
    }
    let site = Site::new(|asked| match &*asked.path {
        "/" => links(["/item/a", "/item/b1", "/item/b2"]),
        path => titled(path),
    });
    let pages_by_rule = async |settings| {
        let summary = try_collect(Twins(settings)).await.1.unwrap();
        summary.rules.iter().map(|rule| rule.pages).collect::<Vec<_>>()
    };
    assert_eq!(pages_by_rule(from(site.url("/"))).await, [1, 2]);

    // The first release stored both twins under the key that a single such rule has.
    let folder = tempfile::tempdir().unwrap();
    let settings = from(site.url("/")).job(folder.path());
    try_collect(Single(settings.clone().max_pages(1))).await.1.unwrap();
    assert_eq!(pages_by_rule(settings).await, [1, 2]);
}
