//! A rendered page has no more of another site's secrets than it would in a browser.

use typed_spider::prelude::*;

use crate::support::*;

struct Member(Settings);

impl Spider for Member {
    type Item = Entry;

    fn settings(&self) -> Settings {
        self.0.clone()
    }

    async fn login(&self, session: &Session) -> Result<()> {
        session.get("https://bank.example/login").await.map(drop)
    }
}

rules! {
    for Member;
    allow("/drawn").render(css("h1")).follow() => item(Entry),
    allow("/landing") => item(Entry),
}

const ALL: &str = "strict=1; lax=1; plain=1; none=1|Basic YW5uOnB3|k";

fn secrets(asked: &Asked) -> String {
    ["cookie", "authorization", "x-key"].map(|name| asked.header(name).unwrap_or("")).join("|")
}

/// Runs `code`, whose result is the page's title.
fn drawn(code: &str) -> Reply {
    html(format!(
        "<body><script>
        const read = (url, options) => fetch(url, options).then(reply => reply.text(), () => 'refused');
        const load = src => new Promise(onload => document.head.append(Object.assign(document.createElement('script'), {{src, onload}})));
        (async () => {{ {code} }})().then(text => text && document.body.insertAdjacentHTML('beforeend', `<h1>${{text}}</h1>`))
        </script>"
    ))
}

/// Answers with the secrets that it was sent. Any origin may read what is under /open.
fn bank(own_page: &'static str) -> Site {
    Site::new(move |asked| match &*asked.path {
        "/login" => {
            let rules = [
                "strict=1; SameSite=Strict",
                "lax=1; SameSite=Lax",
                "plain=1",
                "none=1; SameSite=None",
            ];
            let lines =
                rules.map(|rule| format!("Set-Cookie: {rule}; Secure; Domain=bank.example"));
            reply(200, &[&lines.join("\r\n")], "")
        }
        "/drawn" => drawn(own_page),
        "/me.js" => {
            reply(200, &["Content-Type: text/javascript"], format!("me = '{}'", secrets(asked)))
        }
        "/plant" => reply(200, &["Set-Cookie: planted=1"], ""),
        path if path.starts_with("/open") => {
            let origin =
                format!("Access-Control-Allow-Origin: {}", asked.header("origin").unwrap_or("*"));
            let rest =
                "Access-Control-Allow-Credentials: true\r\nAccess-Control-Allow-Methods: PUT";
            reply(200, &[&origin, rest], secrets(asked))
        }
        _ => titled(secrets(asked)),
    })
}

fn settings(start: &str, bank: &Site, other: &Site) -> Settings {
    from(start)
        .allowed_domains(["bank.example", "other.example"])
        .mirror("https://bank.example", &bank.origin)
        .mirror("https://api.bank.example", &bank.origin)
        .mirror("https://other.example", &other.origin)
        .basic_auth("bank.example", "ann", "pw")
        .site_header("bank.example", "x-key", "k")
}

async fn titles(settings: Settings) -> Vec<String> {
    let (items, summary) = try_collect(Member(settings)).await;
    let summary = summary.unwrap();
    assert_eq!(summary.failed(), 0, "{summary}");
    items.into_iter().map(|item| item.title).collect()
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn another_sites_page_gets_only_the_cookies_meant_for_it() {
    let bank = bank("");
    let other = Site::at("127.0.0.2", |asked| {
        match &*asked.path {
        "/hop" => redirect("https://bank.example/open/hop"),
        _ => drawn(
            "const bank = 'https://bank.example', credentials = 'include';
            const first = await Promise.all([read(bank + '/open/include', {credentials}), read(bank + '/open/default')]);
            await read(bank + '/plant', {mode: 'no-cors', credentials});
            await read(bank + '/pay', {method: 'POST', mode: 'no-cors', credentials});
            return [...first, await read('/hop', {credentials}), await read(bank + '/closed', {credentials}),
                await read(bank + '/put', {method: 'PUT', credentials}), await read(bank + '/open/put', {method: 'PUT', credentials})].join(' ')",
        ),
    }
    });
    let settings = settings("https://other.example/drawn", &bank, &other);
    assert_eq!(titles(settings).await, ["none=1|| || none=1|| refused refused none=1||"]);
    assert_eq!(secrets(&bank.asked("/pay")[0]), "none=1||");
    let puts: Vec<_> =
        bank.asked("/put").iter().map(|put| put.method.clone() + &secrets(put)).collect();
    assert_eq!(puts, ["OPTIONS||"]);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_sites_own_page_has_its_secrets_unless_it_omits_them() {
    let bank = bank(
        "await read('/plant', {credentials: 'omit'});
        const api = 'https://api.bank.example/open';
        return [await read('/open'), await read('/open', {credentials: 'omit'}), await read(api), await read(api, {credentials: 'include'})].join(' ')",
    );
    let settings = settings("https://bank.example/drawn", &bank, &bank);
    assert_eq!(titles(settings).await, [format!("{ALL} || || {ALL}")]);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_script_that_was_kept_for_one_site_is_not_given_to_another() {
    let bank = bank("await load('/me.js'); return me + '<a href=https://other.example/drawn></a>'");
    let other =
        Site::at("127.0.0.2", |_| drawn("await load('https://bank.example/me.js'); return me"));
    let settings = settings("https://bank.example/drawn", &bank, &other);
    assert_eq!(titles(settings).await, [ALL, "none=1||"]);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_page_may_link_to_another_site_but_not_post_to_it_as_the_user() {
    let bank = bank("");
    let other = Site::at("127.0.0.2", |asked| match &*asked.path {
        "/drawn/get" => drawn("location = 'https://bank.example/landing/get'"),
        _ => drawn(
            "document.body.innerHTML = '<form method=post action=https://bank.example/landing/post>'; document.forms[0].submit()",
        ),
    });
    let settings = settings("https://other.example/drawn/get", &bank, &other);
    let titles = titles(settings.start_urls(["https://other.example/drawn/post"])).await;
    assert_eq!(sorted(titles), ["lax=1; plain=1; none=1|Basic YW5uOnB3|k", "none=1||"]);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn scripts_and_the_site_see_each_others_deletions() {
    let bank = bank("");
    let other = Site::at("127.0.0.2", |asked| {
        match &*asked.path {
        "/set" => reply(200, &["Set-Cookie: a=1\r\nSet-Cookie: b=2\r\nSet-Cookie: safe=3; HttpOnly"], ""),
        "/delete" => reply(200, &["Set-Cookie: b=; Max-Age=0"], ""),
        "/deep/echo" => html(asked.header("cookie").unwrap()),
        _ => drawn(
            "await read('/set'); const before = document.cookie;
            document.cookie = 'a=; Max-Age=0'; document.cookie = 'c=à; Path=/deep'; await read('/delete');
            const after = document.cookie; document.cookie = 'safe=forged';
            return [before, after, await read('/deep/echo')].join('|')",
        ),
    }
    });
    let settings = settings("https://other.example/drawn", &bank, &other);
    assert_eq!(titles(settings).await, ["a=1; b=2||c=à; safe=3"]);
}
