//! Several sessions in one crawl, and logins that lapse.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;
use typed_spider::prelude::*;
use typed_spider::{CrawlError, MockSite, Summary, Verdict};

use crate::support::*;

#[derive(Item, Serialize)]
struct Seen {
    #[page(session)]
    session: Option<String>,
    #[css("h1")]
    title: String,
    #[css("img::attr(src)")]
    file: Option<Download>,
}

#[derive(Clone)]
struct Visitor {
    settings: Settings,
    origin: String,
    keys: Vec<String>,
    looks_in_fetch: bool,
    own_proxy: Option<String>,
}

impl Spider for Visitor {
    type Item = Seen;

    fn settings(&self) -> Settings {
        self.settings.clone()
    }

    fn starts(&self) -> Starts<'_, Self> {
        Starts::new(self.keys.iter().map(|key| Request::get(&self.origin).session(key)))
    }

    async fn login(&self, session: &Session) -> Result<()> {
        self.own_proxy.iter().try_for_each(|proxy| session.use_proxy(proxy))?;
        let name = match (session.key(), session.index()) {
            (Some(key), _) => key.into(),
            (_, Some(index)) if self.keys.is_empty() => index.to_string(),
            _ => return Ok(()),
        };
        session.get(format!("{}/login?{name}", self.origin)).await.map(drop)
    }

    async fn fetch(&self, request: Request, next: Next<'_>) -> Result<Page> {
        let page = next.fetch(request).await?;
        let is_out = self.looks_in_fetch && page.text().contains("guest");
        if is_out { Err(Error::logged_out()) } else { Ok(page) }
    }
}

rules! {
    for Visitor;
    allow("/item/") => parse,
    allow("/form") => form,
}

impl Visitor {
    fn new(origin: &str, keys: &[&str]) -> Self {
        let settings = Settings::new("visitor").delay(Default::default());
        let settings = settings.start_urls(keys.is_empty().then_some(origin));
        let keys = keys.iter().map(|&key| key.into()).collect();
        Self { settings, origin: origin.into(), keys, looks_in_fetch: false, own_proxy: None }
    }

    fn with(self, change: impl FnOnce(Settings) -> Settings) -> Self {
        Self { settings: change(self.settings), ..self }
    }

    async fn parse(&self, seen: Seen) -> Result<Seen> {
        if seen.title == "guest" { Err(Error::logged_out()) } else { Ok(seen) }
    }

    async fn form(&self, page: &Page) -> Result<Request> {
        Ok(Request::post(page.url().join("/item/posted")?))
    }

    /// Each item as its session's key and its title.
    async fn try_crawl(self) -> (Vec<String>, Result<Summary, CrawlError>) {
        let (items, summary) = try_collect(self).await;
        let text = |seen: Seen| format!("{}:{}", seen.session.unwrap_or_default(), seen.title);
        (sorted(items.into_iter().map(text)), summary)
    }

    async fn crawl(self) -> (Vec<String>, Summary) {
        let (items, summary) = self.try_crawl().await;
        (items, summary.unwrap())
    }
}

fn user(asked: &Asked) -> &str {
    asked.header("cookie").unwrap_or("guest").trim_start_matches("user=")
}

/// Its home page has these links. Any other page is titled with its user, unless `twist` answers.
fn club(
    hrefs: impl IntoIterator<Item: ToString>,
    twist: impl Fn(&Asked) -> Option<Reply> + Send + Sync + 'static,
) -> Site {
    let hrefs: Vec<_> = hrefs.into_iter().map(|href| href.to_string()).collect();
    Site::bare("127.0.0.1", move |asked| {
        let path = asked.path.trim_start_matches("http://a.example");
        twist(asked).unwrap_or_else(|| match path.split_once('?').unwrap_or((path, "")) {
            ("/robots.txt", _) => reply(404, &[], "guest"),
            ("/login", name) => reply(200, &[&format!("Set-Cookie: user={name}")], "was a guest"),
            ("/", _) => links(&hrefs),
            _ => titled(user(asked)),
        })
    })
}

fn items(count: usize) -> impl Iterator<Item = String> {
    (1..=count).map(|number| format!("/item/{number}"))
}

fn logins(site: &Site) -> usize {
    site.log().iter().filter(|asked| asked.path.contains("/login")).count()
}

#[tokio::test]
async fn links_requests_and_redirects_stay_in_their_session_and_each_has_its_own_duplicates() {
    let hrefs = ["/item/1", "/item/1#again", "/item/old", "/item/older", "/form"];
    let site = club(hrefs, |asked| asked.path.contains("old").then(|| redirect("/item/2")));
    let spider = Visitor::new(&site.origin, &["ann", "bob", "ann"]);
    let (seen, summary) = spider.with(|settings| settings.concurrency(1)).crawl().await;
    assert_eq!(seen, [["ann:ann"; 3], ["bob:bob"; 3]].concat());
    assert_eq!((summary.failed(), logins(&site), site.hits("/robots.txt")), (0, 2, 1));
}

#[tokio::test]
async fn no_session_reads_what_another_has_cached_or_downloaded() {
    let site = club(["/item/1"], |asked| match &*asked.path {
        "/item/1" => Some(html(format!("<h1>{}</h1><img src=/bill.txt>", user(asked)))),
        "/bill.txt" => Some(reply(200, &["Content-Type: text/plain"], user(asked))),
        _ => None,
    });
    let folder = tempfile::tempdir().unwrap();
    let spider = |keys| {
        let [cache, files] = ["cache", "files"].map(|name| folder.path().join(name));
        Visitor::new(&site.origin, keys).with(|settings| settings.cache(cache).files(files))
    };
    assert_eq!(spider(&[]).crawl().await.0, [":0"]);
    assert_eq!(spider(&["ann"]).crawl().await.0, ["ann:ann"]);
    let (seen, _) = try_collect(spider(&["ann", "bob"])).await;
    for Seen { session, title, file } in &seen {
        let bill = std::fs::read_to_string(file.as_ref().unwrap().path().unwrap()).unwrap();
        assert_eq!([session.as_ref().unwrap(), title], [&bill; 2]);
    }
    assert_eq!((seen.len(), site.hits("/item/1")), (2, 3));
    let offline = spider(&["bob", "cy"]).with(|settings| settings.offline(true));
    let (seen, summary) = offline.crawl().await;
    assert_eq!((seen, causes(&summary)), (vec!["bob:bob".into()], vec![("not in the cache", 1)]));
    assert!(summary.to_string().contains("in the session \"cy\""), "{summary}");
}

#[tokio::test]
async fn sessions_without_keys_share_the_start_urls_and_fetch_each_page_once() {
    let site = club([""; 0], |asked| {
        let number = asked.path.strip_prefix("/list/")?;
        Some(links([format!("/item/{number}"), "/item/shared".into()]))
    });
    let folder = tempfile::tempdir().unwrap();
    let spider = |order: [u8; 3]| {
        let starts = order.map(|number| site.url(&format!("/list/{number}")));
        let settings = from(&starts[0]).start_urls(&starts[1..]).sessions(3).concurrency(1);
        Visitor::new(&site.origin, &[]).with(|_| settings.cache(folder.path()))
    };
    let seen = spider([0, 1, 2]).crawl().await.0;
    assert_eq!(seen, [":0", ":0", ":1", ":2"]);
    for number in ["0", "1", "2"] {
        assert_eq!(user(&site.asked(&format!("/item/{number}"))[0]), number);
    }
    assert_eq!(spider([2, 0, 1]).with(|settings| settings.offline(true)).crawl().await.0, seen);
}

#[tokio::test]
async fn a_hosts_limit_holds_over_many_sessions() {
    let (under_way, most) = (AtomicUsize::new(0), std::sync::Arc::new(AtomicUsize::new(0)));
    let seen_most = most.clone();
    let site = club(["/item/1"], move |_| {
        seen_most.fetch_max(under_way.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        std::thread::yield_now();
        under_way.fetch_sub(1, Ordering::SeqCst);
        None
    });
    let keys = sorted(1..=300);
    let spider = Visitor::new(&site.origin, &keys.iter().map(|key| &**key).collect::<Vec<_>>());
    let seen = spider.with(|settings| settings.concurrency(2)).crawl().await.0;
    assert_eq!(seen, sorted(keys.iter().map(|key| format!("{key}:{key}"))));
    assert!(most.load(Ordering::SeqCst) <= 2);
    // Sessions share connections, so their number does not grow with the keys.
    assert!(site.log().iter().filter(|asked| asked.reuse == 0).count() < 100);
}

#[tokio::test]
async fn a_login_keeps_to_one_proxy_unless_told_otherwise() {
    let requests = async |change: fn(Visitor, &Site) -> Visitor| {
        let exits = [(); 3].map(|()| club(items(10), |_| None));
        let proxies = exits[..2].iter().map(|exit| &exit.origin);
        let spider =
            Visitor::new("http://a.example", &[]).with(|settings| settings.proxies(proxies));
        assert_eq!(change(spider, &exits[2]).crawl().await.0, [":0"; 10]);
        exits.map(|exit| exit.requests())
    };
    assert_eq!(requests(|spider, _| spider).await, [13, 0, 0]);
    let rotating =
        |spider: Visitor, _: &Site| spider.with(|settings| settings.rotate_proxies(true));
    assert_eq!(requests(rotating).await, [7, 6, 0]);
    let own = |spider, exit: &Site| Visitor { own_proxy: Some(exit.origin.clone()), ..spider };
    assert_eq!(requests(own).await, [0, 0, 13]);
}

#[tokio::test]
async fn a_proxy_that_is_dead_from_the_start_costs_no_second_login() {
    let exits = [Site::bare("127.0.0.1", |_| status(407)), club(items(3), |_| None)];
    let proxies = exits.iter().map(|exit| &exit.origin);
    let spider = Visitor::new("http://a.example", &[]).with(|settings| settings.proxies(proxies));
    assert_eq!(spider.crawl().await.0, [":0"; 3]);
    assert_eq!((exits[0].requests(), logins(&exits[1])), (1, 1));
}

/// The first login is good for eight items, and later ones for `later`. Then items get `refusal`.
fn lapsing(later: usize, refusal: fn() -> Reply) -> Site {
    let left = Mutex::new(0);
    club(items(30), move |asked| {
        let left = &mut *left.lock().unwrap();
        match &*asked.path {
            "/login?0" => *left = if asked.attempt == 0 { 8 } else { later },
            "/item/welcome" => return Some(titled("guest")),
            path if path.starts_with("/item/") && *left == 0 => return Some(refusal()),
            path if path.starts_with("/item/") => *left -= 1,
            _ => {}
        }
        None
    })
}

const REFUSALS: [fn() -> Reply; 3] = [|| titled("guest"), || status(401), || redirect("welcome")];

#[tokio::test]
async fn a_lapsed_login_is_renewed_however_it_shows_and_leaves_nothing_in_the_cache() {
    for (refusal, looks_in_fetch) in REFUSALS.into_iter().flat_map(|r| [(r, false), (r, true)]) {
        let (site, folder) = (lapsing(100, refusal), tempfile::tempdir().unwrap());
        let spider = Visitor { looks_in_fetch, ..Visitor::new(&site.origin, &[]) };
        let spider = spider.with(|settings| settings.cache(folder.path()));
        let (seen, summary) = spider.clone().crawl().await;
        assert_eq!((seen, summary.failed(), logins(&site)), (vec![":0".into(); 30], 0, 2));
        assert_eq!(spider.with(|settings| settings.offline(true)).crawl().await.0, [":0"; 30]);
    }
}

#[tokio::test]
async fn a_login_that_never_sticks_is_given_up_and_the_run_is_broken() {
    for refusal in REFUSALS {
        let site = lapsing(0, refusal);
        let (seen, summary) = Visitor::new(&site.origin, &[]).crawl().await;
        assert_eq!((seen.len(), causes(&summary)), (8, vec![("logged out", 22)]));
        assert_eq!((summary.verdict, logins(&site)), (Verdict::Broken, 4));
    }
}

#[tokio::test]
async fn a_late_answer_to_a_lapsed_login_does_not_replace_the_new_cookie() {
    let step = AtomicUsize::new(0);
    let site = club(items(2), move |asked| {
        let wait_for = |number| wait_until(|| step.load(Ordering::SeqCst) == number);
        match (&*asked.path, asked.attempt) {
            ("/item/1", 0) => {
                step.store(1, Ordering::SeqCst);
                wait_for(2);
                return Some(reply(401, &["Set-Cookie: user=guest"], ""));
            }
            ("/item/2", 0) => {
                wait_for(1);
                return Some(status(401));
            }
            ("/item/2", _) => step.store(2, Ordering::SeqCst),
            _ => {}
        }
        None
    });
    assert_eq!(Visitor::new(&site.origin, &[]).crawl().await.0, [":0"; 2]);
    assert_eq!(logins(&site), 2);
}

#[tokio::test]
async fn a_block_at_the_login_is_waited_out_or_breaks_the_run() {
    let crawl = async |keys: &[&str], blocks: usize| {
        let site = club(items(2), move |asked| {
            let is_blocked = asked.path.contains("/login") && asked.attempt < blocks;
            is_blocked.then(|| reply(403, &["cf-mitigated: challenge"], ""))
        });
        let spider = Visitor::new(&site.origin, keys).with(|settings| settings.retries(1));
        let (seen, summary) = spider.crawl().await;
        (seen.len(), summary.verdict)
    };
    let runs = tokio::join!(crawl(&[], 1), crawl(&["ann"], 1), crawl(&[], 99), crawl(&["ann"], 99));
    let [sound, broken] = [(2, Verdict::Sound), (0, Verdict::Broken)];
    assert_eq!(runs, (sound, sound, broken, broken));
}

#[tokio::test]
async fn without_a_login_a_401_is_an_ordinary_failure() {
    let site = club(items(2), |asked| (asked.path == "/item/1").then(|| status(401)));
    assert_eq!(causes(&walk(from(&site.origin)).await.1), [("HTTP 401", 1)]);
}

#[tokio::test]
async fn a_failed_login_names_its_session_and_is_tried_once() {
    let site = club(items(9), |asked| (asked.path == "/login?bob").then(|| status(403)));
    let error = Visitor::new(&site.origin, &["ann", "bob"]).try_crawl().await.1.unwrap_err();
    assert!(error.to_string().starts_with("login failed for the session \"bob\""), "{error}");
    assert_eq!(site.hits("/login?bob"), 1);
}

#[tokio::test]
async fn a_session_that_is_blocked_at_its_login_leaves_the_crawl_to_the_next() {
    let block = || reply(403, &["cf-mitigated: challenge"], "");
    let site = club(items(3), move |asked| (asked.path == "/login?0").then(block));
    let spider = Visitor::new(&site.origin, &[]).with(|settings| settings.sessions(2));
    assert_eq!(spider.crawl().await.0, [":1"; 3]);
    assert_eq!(logins(&site), 2);
}

#[tokio::test]
async fn an_account_that_is_blocked_for_good_fails_alone_and_breaks_the_run() {
    let block = || reply(403, &["cf-mitigated: challenge"], "");
    let site = club(items(40), move |asked| (user(asked) == "bob").then(block));
    let spider = Visitor::new(&site.origin, &["ann", "bob"]).with(|settings| settings.retries(2));
    let (seen, summary) = spider.crawl().await;
    assert_eq!((seen, summary.verdict), (vec!["ann:ann".into(); 40], Verdict::Broken));
    assert!(summary.reasons[0].message.contains("the session \"bob\""), "{summary}");
}

#[tokio::test]
async fn a_mock_answers_each_session_and_a_bad_key_is_reported() {
    let page = Request::get("https://a.example/item/1");
    let site = MockSite::new()
        .page("https://a.example/", "<a href=/item/1>1</a>")
        .page("https://a.example/login?ann", "")
        .page("https://a.example/login?bob", "")
        .respond(page.clone().session("ann"), 200, [], "<h1>hers</h1>")
        .respond(page, 200, [], "<h1>anyone's</h1>");
    let run = site.crawl(Visitor::new("https://a.example", &["ann", "bob", "a\nb"])).await.unwrap();
    assert_eq!(sorted(run.items.iter().map(|seen| &seen.title)), ["anyone's", "hers"]);
    assert_eq!(causes(&run.summary), [("bad start request", 1)]);
}

#[tokio::test]
#[cfg(feature = "browser")]
#[ignore = "needs Chromium"]
async fn a_rendered_page_gets_the_scripts_of_its_own_session() {
    struct Drawn(Visitor);
    impl Spider for Drawn {
        type Item = Seen;

        fn settings(&self) -> Settings {
            self.0.settings().concurrency(1)
        }

        fn starts(&self) -> Starts<'_, Self> {
            Starts::new(self.0.keys.iter().map(|key| Request::get(&self.0.origin).session(key)))
        }

        async fn login(&self, session: &Session) -> Result<()> {
            self.0.login(session).await
        }
    }
    rules! { for Drawn; allow("/item/").render(css("h1")) => item(Seen) }

    let site = club(["/item/1"], |asked| match &*asked.path {
        "/item/1" => Some(html("<body><script src=/me.js></script>")),
        "/me.js" => {
            let code = format!("document.write('<h1>{}</h1>')", user(asked));
            Some(reply(200, &["Content-Type: text/javascript"], code))
        }
        _ => None,
    });
    let folder = tempfile::tempdir().unwrap();
    let spider = Visitor::new(&site.origin, &["ann", "bob"]).with(|s| s.cache(folder.path()));
    let (seen, _) = try_collect(Drawn(spider)).await;
    let seen = seen.into_iter().map(|seen| format!("{}:{}", seen.session.unwrap(), seen.title));
    assert_eq!(sorted(seen), ["ann:ann", "bob:bob"]);
}
