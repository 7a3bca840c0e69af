//! A login that a script makes, whose token is kept in the browser's storage.

use std::sync::Mutex;
use std::time::Duration;

use typed_spider::prelude::*;

use crate::support::*;

const PASSWORD: &str = "it's \"</script>\\ ${1}\u{2028}";

struct Shop {
    settings: Settings,
    origin: String,
    field: &'static Selector,
}

impl Spider for Shop {
    type Item = Entry;

    fn settings(&self) -> Settings {
        self.settings.clone()
    }

    fn starts(&self) -> Starts<'_, Self> {
        let start = |user| Request::get(format!("{}/list", self.origin)).session(user);
        Starts::new(["ann", "bob"].map(start))
    }

    async fn login(&self, session: &Session) -> Result<()> {
        let Some(user) = session.key() else { return Ok(()) };
        let form = Request::get(format!("{}/login", self.origin)).fill(css!("#user"), user);
        let page = session.send(form.fill(self.field, PASSWORD).click(css!("button"))).await?;
        assert_eq!(page.url().path(), "/welcome");
        Ok(())
    }
}

rules! {
    for Shop;
    allow("/tea/").render(css("h1")) => item(Entry),
}

const FORM: &str = "<body><script>
    document.body.innerHTML = '<input id=user><input id=secret type=password><button id=go>Go</button>';
    const typed = {};
    oninput = ({target}) => typed[target.id] = target.value;
    go.onclick = async () => {
        localStorage.token = await (await fetch('/token', {method: 'POST', body: JSON.stringify(typed)})).text();
        sessionStorage.user = typed.user;
        location = '/welcome';
    }</script>";

const TEA: &str = "<body><script>
    fetch('/api' + location.pathname, {headers: {Authorization: localStorage.token}}).then(async reply => {
        if (!reply.ok) return localStorage.clear(), location = '/login';
        document.title = [sessionStorage.user, await reply.text(), localStorage.length].join(' ');
        localStorage.visited = 1;
        document.body.innerHTML = `<h1>${document.title}</h1>`;
    })</script>";

/// Ann's first token has lapsed by the time that it is used.
fn shop() -> Site {
    let issued = Mutex::new(Vec::new());
    Site::new(move |asked| match &*asked.path {
        "/robots.txt" => html("User-agent: *\nDisallow: /token\nDisallow: /welcome"),
        "/login" => html(FORM),
        "/token" => {
            let typed: serde_json::Value = serde_json::from_slice(&asked.body).unwrap();
            if typed["secret"] != PASSWORD {
                return status(403);
            }
            let user = typed["user"].as_str().unwrap();
            let issued = &mut *issued.lock().unwrap();
            let is_lapsed = user == "ann" && !issued.iter().any(|earlier| earlier == user);
            issued.push(user.to_owned());
            html(format!("{}-token-{user}", if is_lapsed { "old" } else { "new" }))
        }
        "/list" => links(["/tea/1", "/tea/2"]),
        path if path.starts_with("/tea/") => html(TEA),
        path if path.starts_with("/api/") => {
            match asked.header("authorization").and_then(|it| it.strip_prefix("new-token-")) {
                Some(user) => html(format!("{user}{}", &path[9..])),
                None => status(401),
            }
        }
        _ => titled("Welcome"),
    })
}

fn spider(site: &Site, field: &'static Selector) -> Shop {
    let settings = Settings::new("shop").delay(Duration::ZERO);
    Shop { settings, origin: site.origin.clone(), field }
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn each_session_keeps_the_storage_of_its_login_and_renews_it() {
    let (site, cache) = (shop(), tempfile::tempdir().unwrap());
    let mut spider = spider(&site, css!("[type=password]"));
    spider.settings = spider.settings.cache(cache.path());
    let (teas, summary) = try_collect(spider).await;
    assert_eq!(causes(&summary.unwrap()), []);
    let titles = sorted(teas.iter().map(|tea| &tea.title));
    assert_eq!(titles, ["ann ann1 1", "ann ann2 1", "bob bob1 1", "bob bob2 1"]);
    assert_eq!(site.hits("/token"), 3);

    let mut unread = vec![cache.path().to_owned()];
    while let Some(path) = unread.pop() {
        match std::fs::read_dir(&path) {
            Ok(entries) => unread.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => assert!(!std::fs::read_to_string(path).unwrap().contains("-token-")),
        }
    }
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_field_that_is_missing_fails_the_login_without_its_text() {
    let site = shop();
    let mut spider = spider(&site, css!("button"));
    spider.settings = spider.settings.timeout(Duration::from_secs(8));
    let error = try_collect(spider).await.1.unwrap_err().to_string();
    assert!(error.contains("login failed") && !error.contains("</script>"), "{error}");
    assert_eq!(site.hits("/token"), 0);
}
