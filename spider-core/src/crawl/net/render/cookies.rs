//! Keeps the cookies that a page's scripts can see in step with the crawl's jar.

use chromiumoxide::cdp::browser_protocol::network::{
    Cookie, CookieSameSite, DeleteCookiesParams, SetCookieParams,
};
use futures_util::future::join_all;
use http::HeaderValue;
use http::header::SET_COOKIE;
use tokio::sync::Mutex;
use url::Url;

use super::error::RenderError;
use super::tab::Tab;
use crate::crawl::net::cookies::Access;
use crate::crawl::net::cookies::cookie::{self, SameSite};
use crate::crawl::net::session::Session;
use crate::extract::Parts;

pub(super) struct Cookies<'a> {
    session: &'a Session,
    tab: &'a Tab,
    /// What the tab had when the two last agreed. Any difference from it is a script's doing.
    agreed: Mutex<Vec<Cookie>>,
}

impl<'a> Cookies<'a> {
    pub fn new(session: &'a Session, tab: &'a Tab) -> Self {
        Self { session, tab, agreed: Mutex::default() }
    }

    /// Gives the tab the cookies of the document at `url`, and takes away those that have gone.
    pub async fn give_to_tab(&self, url: &Url) -> Result<(), RenderError> {
        let agreed = &mut *self.agreed.lock().await;
        self.take_changes(agreed).await?;
        let wanted = self.visible_at(url);
        for gone in std::mem::take(agreed) {
            let at_home = || home_of(&gone).map(|home| self.visible_at(&home)).unwrap_or_default();
            if wanted.iter().chain(&at_home()).any(|cookie| is_for(cookie, &gone)) {
                agreed.push(gone);
                continue;
            }
            let delete = DeleteCookiesParams {
                domain: Some(gone.domain),
                path: Some(gone.path),
                ..DeleteCookiesParams::new(gone.name)
            };
            self.tab.execute(delete).await?;
        }
        let is_new = |cookie: &SetCookieParams| {
            !agreed.iter().any(|old| is_for(cookie, old) && cookie.value == old.value)
        };
        let new: Vec<_> = wanted.into_iter().filter(is_new).collect();
        if new.is_empty() {
            return Ok(());
        }
        // One that the browser will not take still goes with each request, from the jar.
        join_all(new.iter().map(|cookie| self.tab.execute(cookie.clone()))).await;
        for taken in self.in_tab().await? {
            if new.iter().any(|cookie| is_for(cookie, &taken) && cookie.value == taken.value) {
                agreed.retain(|old| !is_same(old, &taken));
                agreed.push(taken);
            }
        }
        Ok(())
    }

    /// Gives the jar what scripts have set and deleted.
    pub async fn take_from_tab(&self) -> Result<(), RenderError> {
        self.take_changes(&mut *self.agreed.lock().await).await
    }

    async fn take_changes(&self, agreed: &mut Vec<Cookie>) -> Result<(), RenderError> {
        let present = self.in_tab().await?;
        for gone in agreed.iter().filter(|old| !present.iter().any(|new| is_same(old, new))) {
            self.store(gone, Some(0));
        }
        let now = jiff::Timestamp::now().as_second();
        for new in present.iter().filter(|new| !agreed.contains(new)) {
            self.store(new, (!new.session).then(|| new.expires.ceil() as i64 - now));
        }
        *agreed = present;
        Ok(())
    }

    async fn in_tab(&self) -> Result<Vec<Cookie>, RenderError> {
        let mut cookies = self.tab.cookies().await?;
        cookies.retain(|cookie| !cookie.http_only);
        Ok(cookies)
    }

    fn visible_at(&self, url: &Url) -> Vec<SetCookieParams> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let for_tab = |(domain, cookie): (String, cookie::Cookie)| SetCookieParams {
            url: Some(url.as_str().into()),
            domain: Some(if cookie.flags.host_only { domain } else { format!(".{domain}") }),
            path: Some(text(cookie.path())),
            secure: Some(cookie.flags.secure),
            same_site: Some(match cookie.flags.same_site {
                SameSite::None => CookieSameSite::None,
                SameSite::Lax => CookieSameSite::Lax,
                SameSite::Strict => CookieSameSite::Strict,
            }),
            ..SetCookieParams::new(text(cookie.name()), text(cookie.value()))
        };
        let cookies = self.session.identity.jar.cookies_for(url, Access::Script);
        cookies.into_iter().map(for_tab).collect()
    }

    fn store(&self, cookie: &Cookie, max_age: Option<i64>) {
        let Cookie { name, value, domain, path, .. } = cookie;
        let mut line = format!("{name}={value}; Path={path}");
        line.extend(domain.starts_with('.').then(|| format!("; Domain={domain}")));
        line.extend(cookie.secure.then_some("; Secure"));
        line.extend(cookie.partition_key.as_ref().map(|_| "; Partitioned"));
        line.extend(cookie.same_site.as_ref().map(|rule| format!("; SameSite={}", rule.as_ref())));
        line.extend(max_age.map(|age| format!("; Max-Age={age}")));
        if let (Some(home), Ok(line)) = (home_of(cookie), HeaderValue::from_bytes(line.as_bytes()))
        {
            let headers = [(SET_COOKIE, line)].into_iter().collect();
            self.session.identity.store_cookies(&Parts::get(home), Access::Script, &headers);
        }
    }
}

/// A URL that the cookie goes to.
fn home_of(cookie: &Cookie) -> Option<Url> {
    Url::parse(&format!("https://{}{}", cookie.domain.trim_start_matches('.'), cookie.path)).ok()
}

fn is_same(a: &Cookie, b: &Cookie) -> bool {
    (&a.name, &a.domain, &a.path) == (&b.name, &b.domain, &b.path)
}

fn is_for(set: &SetCookieParams, cookie: &Cookie) -> bool {
    (&set.name, set.domain.as_ref(), set.path.as_ref())
        == (&cookie.name, Some(&cookie.domain), Some(&cookie.path))
}
