//! Sessions, runs, archives, repairs and rendering, used with one another.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use tempfile::TempDir;
use typed_spider::prelude::*;
use typed_spider::{CrawlError, Summary, Verdict};

use crate::support::*;

const TEAS: u32 = 6;
const NONE: [&str; 0] = [];

#[derive(Default)]
struct State {
    /// By account and path, what comes in place of the page, and how many more times.
    troubles: HashMap<(String, String), (Trouble, u32)>,
    /// What bob pays on top for the first tea.
    surcharge: u32,
    is_redesigned: bool,
}

#[derive(Clone, Copy)]
enum Trouble {
    Status(u16),
    RobotCheck,
    Guest,
}

/// A shop where tea N costs ann 10N, bob 20N and a guest 90N.
struct Club {
    site: Site,
    state: Arc<Mutex<State>>,
    folder: TempDir,
}

fn answer(state: &mut State, asked: &Asked) -> Reply {
    let body = String::from_utf8_lossy(&asked.body);
    let cookie = asked.header("cookie").unwrap_or_default();
    let user = ["ann", "bob", "cy"].into_iter().find(|it| body.contains(it) || cookie.contains(it));
    let mut user = user.unwrap_or_default();
    if let Some((trouble, left @ 1..)) = state.troubles.get_mut(&(user.into(), asked.path.clone()))
    {
        *left -= 1;
        match *trouble {
            Trouble::Status(code) => return status(code),
            Trouble::RobotCheck => return html("<h1>Robot?</h1><p class=price>1<p class=robot>"),
            Trouble::Guest => user = "",
        }
    }
    match (&*asked.path, asked.path.strip_prefix("/item/")) {
        ("/login", _) if user.is_empty() => html("<form method=post><input name=user></form>"),
        ("/login", _) => reply(200, &[&format!("Set-Cookie: id={user}-c00kie")], ""),
        (_, None) => links((1..=TEAS).map(|tea| format!("/item/{tea}?utm_source=home"))),
        (_, Some(tea)) => {
            let tea: u32 = tea.parse().unwrap();
            let price = match user {
                "ann" => 100,
                "bob" if tea == 1 => 200 + state.surcharge,
                "bob" => 200,
                "cy" => 300,
                _ => return html(format!("<h1>{tea}</h1><p class=price>90{tea}<p class=guest>")),
            };
            let class = if state.is_redesigned { "cost" } else { "price" };
            html(format!("<h1>{tea}</h1><p class={class}>{}", price + tea))
        }
    }
}

impl Club {
    fn new() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        let site = Site::new(move |asked| answer(&mut shared.lock().unwrap(), asked));
        Self { site, state, folder: tempfile::tempdir().unwrap() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn trouble(&self, user: &str, path: &str, trouble: Trouble, times: u32) {
        self.state.lock().unwrap().troubles.insert((user.into(), path.into()), (trouble, times));
    }

    fn members(&self, settings: Settings) -> Members {
        let settings = settings.delay(Duration::ZERO);
        Members { settings, origin: self.site.origin.clone(), has_keys: true, is_unique: false }
    }

    /// The changes of one run. Its troubles end with it.
    async fn day(&self, job: &str) -> Result<Vec<String>, CrawlError> {
        let feed = self.path("changes.jsonl");
        let _ = std::fs::remove_file(&feed);
        let settings = Settings::new("club").job(job).again(true).changes(&feed);
        // A run that is broken has no changes, which would hide a false one.
        let summary = try_collect(self.members(settings.retries(0).accept(true))).await.1;
        self.state.lock().unwrap().troubles.clear();
        assert_eq!(summary?.verdict, Verdict::Sound);
        let change = |line: &str| {
            let Value::Object(line) = line.parse().unwrap() else { panic!("{line}") };
            let item = &line["item"];
            format!("{} {} {}", line["change"], item["account"], item["price"]).replace('"', "")
        };
        Ok(sorted(std::fs::read_to_string(feed).unwrap_or_default().lines().map(change)))
    }
}

#[derive(Item, Serialize)]
struct Offer {
    #[item(key)]
    #[page(session)]
    account: String,
    #[item(key)]
    #[css("h1")]
    name: String,
    #[css(".price")]
    price: u32,
}

/// Reads the club as ann and bob, or without keys, as ann in every session.
struct Members {
    settings: Settings,
    origin: String,
    has_keys: bool,
    is_unique: bool,
}

impl Spider for Members {
    type Item = Offer;

    fn settings(&self) -> Settings {
        self.settings.clone()
    }

    fn starts(&self) -> Starts<'_, Self> {
        Starts::new(["ann", "bob"].map(|user| {
            let home = Request::get(format!("{}/?api_key=s3cret", self.origin));
            if self.has_keys { home.session(user) } else { home }
        }))
    }

    async fn login(&self, session: &Session) -> Result<()> {
        let Some(user) = session.key().or((!self.has_keys).then_some("ann")) else { return Ok(()) };
        let form = [("user", user), ("word", "0pen-sesame")];
        session.send(Request::post(format!("{}/login", self.origin)).form(form)).await.map(drop)
    }

    fn pipeline(&self, pipeline: Pipeline<Self>) -> Pipeline<Self> {
        if self.is_unique { pipeline.unique_by(|offer| &offer.name) } else { pipeline }
    }
}

rules! { for Members; allow("/item/") => offer }

impl Members {
    async fn offer(&self, page: &Page, offer: Offer) -> Result<Offer> {
        if !page.select(css!(".robot")).is_empty() {
            return Err(Error::blocked("a robot check"));
        }
        if page.select(css!(".guest")).is_empty() { Ok(offer) } else { Err(Error::logged_out()) }
    }
}

async fn offers(spider: Members) -> (Vec<String>, Summary) {
    let (offers, summary) = try_collect(spider).await;
    (sorted(offers.iter().map(|it| format!("{} {}", it.account, it.price))), summary.unwrap())
}

fn offers_of(accounts: &[(&str, u32)]) -> Vec<String> {
    let all = |&(name, base): &(&str, u32)| {
        (1..=TEAS).map(|tea| format!("{name} {}", base + tea)).collect::<Vec<_>>()
    };
    accounts.iter().flat_map(all).collect()
}

fn both() -> Vec<String> {
    offers_of(&[("ann", 100), ("bob", 200)])
}

fn text_of(archive: &Path) -> String {
    let mut text = String::new();
    let file = std::fs::File::open(archive).unwrap();
    flate2::read::MultiGzDecoder::new(file).read_to_string(&mut text).unwrap();
    text
}

async fn troubles_change_nothing(job: &str) {
    const HOME: &str = "/?api_key=s3cret";
    let club = Club::new();
    assert_eq!(club.day(job).await.unwrap().len(), 12);
    let troubles = [
        ("/item/1", Trouble::Status(500)),
        ("/item/1", Trouble::RobotCheck),
        ("/item/1", Trouble::Guest),
        (HOME, Trouble::Status(403)),
        (HOME, Trouble::Status(401)),
    ];
    for (path, trouble) in troubles {
        club.trouble("bob", path, trouble, u32::MAX);
        assert_eq!(club.day(job).await.unwrap(), NONE, "{path}");
    }
    club.trouble("bob", "/login", Trouble::Status(403), u32::MAX);
    assert!(club.day(job).await.unwrap_err().to_string().contains("login failed"));

    club.state.lock().unwrap().surcharge = 50;
    club.trouble("ann", "/item/2", Trouble::Status(404), 1);
    assert_eq!(club.day(job).await.unwrap(), ["changed bob 251", "gone ann 102"]);
    let referer = club.site.url(HOME);
    assert!(club.site.asked("/item/3").iter().all(|it| it.header("referer") == Some(&referer)));
}

#[tokio::test]
async fn one_accounts_troubles_make_nothing_gone_or_changed() {
    troubles_change_nothing(tempfile::tempdir().unwrap().path().to_str().unwrap()).await;
}

#[tokio::test]
#[cfg(all(unix, feature = "redis"))]
#[ignore = "needs redis-server"]
async fn one_accounts_troubles_make_nothing_gone_or_changed_on_redis() {
    troubles_change_nothing(&Redis::start("").url()).await;
}

#[tokio::test]
async fn unique_by_drops_no_item_of_another_account() {
    let club = Club::new();
    for settings in [Settings::new("club"), Settings::new("club").job(club.path("job"))] {
        assert_eq!(offers(Members { is_unique: true, ..club.members(settings) }).await.0, both());
    }
}

#[derive(Item, Serialize)]
struct Tea {
    #[item(key)]
    #[css("h1")]
    name: String,
}

/// Its item's key lacks the account.
struct Forgetful(String);

impl Spider for Forgetful {
    type Item = Tea;

    fn settings(&self) -> Settings {
        Settings::new("club").delay(Duration::ZERO)
    }

    fn starts(&self) -> Starts<'_, Self> {
        Starts::new(["ann", "bob"].map(|user| Request::get(&self.0).session(user)))
    }
}

rules! { for Forgetful; allow("/item/") => item(Tea) }

#[tokio::test]
async fn a_key_without_the_account_loses_no_item_and_is_reported() {
    let (teas, summary) = try_collect(Forgetful(Club::new().site.origin)).await;
    assert_eq!((teas.len(), summary.unwrap().repeated_keys), (12, 6));
}

#[tokio::test]
async fn an_archive_gives_each_account_the_pages_that_it_accepted() {
    let club = Club::new();
    let archive = club.path("day.warc.gz");
    club.trouble("ann", "/item/2", Trouble::RobotCheck, 1);
    club.trouble("bob", "/item/3", Trouble::Guest, 1);
    assert_eq!(offers(club.members(Settings::new("club").archive(&archive))).await.0, both());
    let text = text_of(&archive);
    assert!(text.contains("class=robot") && text.contains("class=guest"));
    assert!(text.contains("referer: ") && text.contains("api_key=***"));
    for secret in ["c00kie", "0pen-sesame", "s3cret"] {
        assert!(!text.contains(secret), "{secret}");
    }

    let requests = club.site.requests();
    let (replayed, summary) = offers(club.members(Settings::new("club").replay([&archive]))).await;
    assert_eq!((replayed, summary.failed()), (both(), 0));
    let (scanned, summary) = offers(club.members(Settings::new("club").scan([&archive]))).await;
    assert_eq!(scanned, both());
    assert_eq!(causes(&summary), [("blocked", 1), ("logged out", 1)]);
    assert_eq!(club.site.requests(), requests);
}

#[tokio::test]
async fn a_page_that_another_session_took_over_replays_with_any_number_of_them() {
    let club = Club::new();
    let archive = club.path("day.warc.gz");
    let crawl = |settings| offers(Members { has_keys: false, ..club.members(settings) });
    club.trouble("ann", "/item/2", Trouble::RobotCheck, 1);
    let all = offers_of(&[("", 100)]);
    assert_eq!(crawl(Settings::new("club").sessions(3).archive(&archive)).await.0, all);
    for count in [1, 3] {
        assert_eq!(crawl(Settings::new("club").sessions(count).replay([&archive])).await.0, all);
    }
}

#[test]
#[cfg(feature = "repair")]
fn a_repair_looks_at_each_page_as_its_account() {
    let club = Club::new();
    let spider = |words: &str| {
        let mut command = example("accounts", club.folder.path(), &format!("--job job {words}"));
        run(command.env("SHOP", &club.site.origin))
    };
    spider("-O a.jsonl").expect(0, "18 items");
    assert!(spider("--repair").expect(0, "").out.starts_with("Nothing to change"));
    // A guest's page stays as it was.
    club.state.lock().unwrap().is_redesigned = true;
    let advice = spider("--repair").expect(0, "").out;
    assert!(advice.contains("+ #[css(\".cost\")]") && advice.contains("1 change to"), "{advice}");
}

#[test]
#[cfg(all(unix, feature = "redis"))]
#[ignore = "needs redis-server"]
fn the_archives_of_a_killed_worker_and_its_successor_have_every_account() {
    let (redis, folder) = (Redis::start(""), tempfile::tempdir().unwrap());
    let (state, gate) = (Mutex::new(State::default()), Arc::new(Mutex::new(())));
    let shared = Arc::clone(&gate);
    let site = Site::new(move |asked| {
        if asked.path == "/item/6" {
            drop(shared.lock());
        }
        answer(&mut state.lock().unwrap(), asked)
    });
    let spider =
        |words: &str| start(example("accounts", folder.path(), words).env("SHOP", &site.origin));
    let words = format!("--job {} -o a.jsonl --archive day.warc.gz", redis.url());
    let feed = || std::fs::read_to_string(folder.path().join("a.jsonl")).unwrap_or_default();
    let closed = gate.lock();
    let mut worker = spider(&words);
    wait_until(|| !feed().is_empty());
    worker.kill().and_then(|()| worker.wait()).unwrap();
    drop(closed);
    redis.end_leases();
    finish(spider(&words)).expect(0, "18 items");
    let replayed = finish(spider("--replay day.warc.gz")).expect(0, "18 items, 0 failed");
    assert_eq!(sorted(replayed.out.lines()), sorted(feed().lines()));
}

#[cfg(feature = "browser")]
mod rendered {
    use super::*;

    #[derive(Item, Serialize)]
    struct Seen {
        text: String,
    }

    struct Viewer(Settings, Vec<Request>);

    impl Spider for Viewer {
        type Item = Seen;

        fn settings(&self) -> Settings {
            self.0.clone().delay(Duration::ZERO)
        }

        fn starts(&self) -> Starts<'_, Self> {
            Starts::new(self.1.clone())
        }
    }

    rules! {
        for Viewer;
        allow(r"#/tea/\d$").render(css("h1")) => seen,
        allow("/app$").render(css("h1")).follow() => seen,
        allow("/page") => seen,
    }

    impl Viewer {
        async fn seen(&self, page: &Page) -> Result<Seen> {
            let mut words = vec![page.session().unwrap_or("-").to_owned()];
            words.extend(page.select(css!("h1")).into_iter().map(|it| it.text().to_string()));
            for reply in page.replies().into_iter().flatten() {
                words.push(reply.json()?);
            }
            Ok(Seen { text: words.join(" ") })
        }
    }

    async fn view(settings: Settings, starts: &[Request]) -> Vec<String> {
        let (seen, summary) = try_collect(Viewer(settings, starts.into())).await;
        let summary = summary.unwrap();
        assert_eq!(summary.failed(), 0, "{summary}");
        sorted(seen.into_iter().map(|seen| seen.text))
    }

    fn script(code: &str) -> Reply {
        html(format!(
            "<body><script>const add = html => document.body.insertAdjacentHTML('beforeend', html);
            {code}</script>"
        ))
    }

    #[tokio::test]
    #[ignore = "needs Chromium"]
    async fn routes_steps_and_replies_replay_and_scan_for_each_account() {
        let site = Site::new(|asked| match &*asked.path {
            "/app" => script(
                "if (!location.hash) history.replaceState(0, '', '/shelf/');
                add(`<h1>app${location.hash}</h1><a href=/app#/tea/1></a><a href=page></a>`)",
            ),
            "/shelf/page" => titled("shelf"),
            "/page/steps" => script(
                "add('<input type=password><button>More</button>');
                document.querySelector('button').onclick = async () =>
                    add(`<h1>${await (await fetch('/api')).json()}</h1>`)",
            ),
            "/api" => reply(200, &["Content-Type: application/json"], "\"more\""),
            _ => status(404),
        });
        let starts = ["ann", "bob"].map(|user| {
            let steps = Request::get(site.url("/page/steps"))
                .script("document.querySelector('input').value = '0pen-sesame'")
                .click(css!("button"));
            [Request::get(site.url("/app")).session(user), steps.session(user)]
        });
        let (starts, folder) = (starts.concat(), tempfile::tempdir().unwrap());
        let archive = folder.path().join("day.warc.gz");
        let live = view(Settings::new("viewer").archive(&archive), &starts).await;
        let texts = ["app", "app#/tea/1", "more more", "shelf"];
        let all = ["ann", "bob"].map(|user| texts.map(|text| format!("{user} {text}")));
        assert_eq!(live, all.concat());
        assert!(!text_of(&archive).contains("0pen-sesame"));

        let requests = site.requests();
        assert_eq!(view(Settings::new("viewer").replay([&archive]), &starts).await, live);
        assert_eq!(view(Settings::new("viewer").scan([&archive]), &[]).await, live);
        assert_eq!(site.requests(), requests);
    }

    #[tokio::test]
    #[ignore = "needs Chromium"]
    async fn no_account_finds_what_another_has_left_in_a_tab() {
        let site = Site::new(|_| {
            script(
                "add(`<h1>${document.cookie}|${localStorage.left ?? ''}|${window.name}</h1>`);
                document.cookie = 'by=' + (localStorage.left = window.name = location.search[1])",
            )
        });
        let starts = ["a1", "b1", "a2", "b2"].map(|name| {
            let request = Request::get(site.url(&format!("/page?{name}")));
            request.session(&name[..1]).render_until(css!("h1"))
        });
        let seen = view(Settings::new("viewer").concurrency(1), &starts).await;
        assert_eq!(seen.len(), 4);
        for text in seen {
            let own = &text[..1];
            assert!([format!("{own} ||"), format!("{own} by={own}||")].contains(&text), "{text}");
        }
    }

    #[tokio::test]
    #[ignore = "needs Chromium"]
    async fn a_page_without_a_selector_waits_for_its_timers() {
        let site = Site::new(|asked| {
            match &*asked.path {
            "/page/late" => script("setTimeout(add, 1500, '<h1>late</h1>')"),
            "/page/rows" => script(
                "let rows = 0;
                const id = setInterval(() => ++rows > 2 ? clearInterval(id) : add(`<h1>${rows}</h1>`), 800)",
            ),
            _ => script(
                "add('<h1>idle</h1>'); setInterval(() => {}, 20);
                setTimeout(add, 600000, '<h1>never</h1>'); clearTimeout(setTimeout(add, 1, '<h1>no</h1>'))",
            ),
        }
        });
        let starts = ["late", "rows", "idle"]
            .map(|name| Request::get(site.url(&format!("/page/{name}"))).render());
        assert_eq!(view(Settings::new("viewer"), &starts).await, ["- 1 2", "- idle", "- late"]);
    }

    #[tokio::test]
    #[cfg(all(unix, feature = "redis"))]
    #[ignore = "needs Chromium and redis-server"]
    async fn redis_keeps_a_requests_session_with_its_steps() {
        let (redis, site) = (Redis::start(""), Site::new(|_| script("")));
        let starts = ["ann", "bob"].map(|user| {
            Request::get(site.url("/page")).session(user).script(format!("add('<h1>{user}</h1>')"))
        });
        let seen = view(Settings::new("viewer").job(redis.url()), &starts).await;
        assert_eq!(seen, ["ann ann", "bob bob"]);
    }
}
