//! A session that ends in the middle of a crawl.

use std::sync::Mutex;

use typed_spider::prelude::*;

use crate::support::*;

struct Member(Settings, String);

impl Spider for Member {
    type Item = Entry;

    fn settings(&self) -> Settings {
        self.0.clone()
    }

    async fn login(&self, session: &Session) -> Result<()> {
        let page = session.get(&self.1).await?;
        session.send(page.form(css!("form"))?.set("pass", "sesame")?.submit()?).await.map(drop)
    }
}

rules! {
    for Member;
    allow("/item/").deny("/login") => item(Entry),
}

/// The first login is good for eight items, and later ones for more. None is good for /item/closed.
/// Each item sets ten cookies.
fn forum(hrefs: Vec<String>) -> Site {
    let left = Mutex::new(0);
    Site::new(move |asked| {
        let has_session = asked.header("cookie").is_some_and(|cookies| cookies.contains("session"));
        match (&*asked.method, &*asked.path, &mut *left.lock().unwrap()) {
            ("POST", _, left) => {
                *left = if asked.attempt == 1 { 8 } else { 100 };
                reply(200, &["Set-Cookie: session=1"], "")
            }
            (_, "/", _) => links(&hrefs),
            (_, "/login", _) if has_session => redirect("/"),
            (_, "/login", _) => {
                html("<h1>Log in</h1><form method=post><input type=password name=pass>")
            }
            (_, path, left) if *left == 0 || !has_session || path.contains("closed") => {
                redirect(&format!("/login?next={path}"))
            }
            (_, path, left) => {
                *left -= 1;
                let name = &path["/item/".len()..];
                let cookies: Vec<_> =
                    (0..10).map(|n| format!("Set-Cookie: c{name}-{n}=1")).collect();
                reply(200, &[&cookies.join("\r\n")], format!("<h1>{name}</h1>"))
            }
        }
    })
}

fn logins(site: &Site) -> usize {
    site.log().iter().filter(|asked| asked.method == "POST").count()
}

async fn crawl(site: &Site, concurrency: usize) -> (Vec<String>, typed_spider::Summary) {
    let settings = from(site.url("/")).concurrency(concurrency);
    let (items, summary) = try_collect(Member(settings, site.url("/login"))).await;
    (sorted(items.iter().map(|item| &item.title)), summary.unwrap())
}

#[tokio::test]
async fn an_ended_session_is_renewed_and_loses_no_page() {
    let site = forum((1..=40).map(|n| format!("/item/{n}")).collect());
    let (titles, summary) = crawl(&site, 4).await;
    assert_eq!((titles, summary.failed(), logins(&site)), (sorted(1..=40), 0, 2));
}

#[tokio::test]
async fn pages_that_no_login_opens_fail_without_a_login_for_each() {
    let site = forum((1..=5).map(|n| format!("/item/closed{n}")).collect());
    let (_, summary) = crawl(&site, 1).await;
    assert_eq!((causes(&summary), logins(&site)), (vec![("logged out", 5)], 4));
}
