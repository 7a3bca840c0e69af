//! The cookie jar, and the changes to it that a job must store.

use std::collections::BTreeMap;
use std::sync::RwLock;

use cookie_store::{Cookie, CookieDomain};
use foldhash::{HashMap, HashSet};
use http::header::{HeaderMap, HeaderValue, SET_COOKIE};
use url::Url;

use crate::engine::scope::domains_of;
use crate::sync::{read, write};

/// The limits of browsers.
const MAX_COOKIE_LEN: usize = 4096;
const MAX_COOKIES_A_DOMAIN: usize = 180;

#[derive(Default)]
pub(crate) struct Jar(RwLock<State>);

#[derive(Default)]
struct State {
    /// By domain, and then in the order in which they were set. The library's own store is searched
    /// from end to end for each request.
    domains: HashMap<String, Vec<Cookie<'static>>>,
    /// By domain, path and name. `None` is a cookie that has gone.
    changes: BTreeMap<String, Option<String>>,
    /// The keys of those that the latest login was given, which are never evicted.
    from_login: HashSet<String>,
}

impl Jar {
    pub fn begin_login(&self) {
        write(&self.0).from_login.clear();
    }

    /// A login gets only its own cookies, since a site may not show its form to one who has a session.
    pub fn header_for(&self, url: &Url, is_login: bool) -> Option<HeaderValue> {
        let state = read(&self.0);
        let mut cookies: Vec<_> = state
            .matches(url)
            .filter(|cookie| !is_login || state.from_login.contains(&key_of(cookie)))
            .collect();
        cookies.sort_by_key(|&cookie| (std::cmp::Reverse(cookie.path.len()), cookie.name()));
        let pairs: Vec<_> =
            cookies.iter().map(|cookie| format!("{}={}", cookie.name(), cookie.value())).collect();
        // Each character stands for the byte that it was read from.
        let bytes: Vec<u8> = pairs.join("; ").chars().map(|character| character as u8).collect();
        let mut header =
            HeaderValue::from_bytes(&bytes).ok().filter(|header| !header.is_empty())?;
        header.set_sensitive(true);
        Some(header)
    }

    #[cfg(feature = "browser")]
    pub fn visible_to_scripts(&self, url: &Url) -> Vec<Cookie<'static>> {
        read(&self.0)
            .matches(url)
            .filter(|cookie| cookie.http_only() != Some(true))
            .cloned()
            .collect()
    }

    pub fn store_from(&self, url: &Url, headers: &HeaderMap, is_login: bool) {
        for header in
            headers.get_all(SET_COOKIE).iter().filter(|header| header.len() <= MAX_COOKIE_LEN)
        {
            let text: String = header.as_bytes().iter().copied().map(char::from).collect();
            let Ok(mut cookie) = Cookie::parse(text, url) else { continue };
            if let CookieDomain::Suffix(domain) = &cookie.domain
                && psl::suffix_str(domain) == Some(domain)
            {
                // Only the host that has this very name may set it, and then for itself alone.
                if url.host_str() != Some(domain) {
                    continue;
                }
                cookie.domain = CookieDomain::HostOnly(domain.clone());
            }
            let mut state = write(&self.0);
            let stored = serde_json::to_string(&cookie).ok().filter(|_| !cookie.is_expired());
            let key = key_of(&cookie);
            if is_login {
                state.from_login.insert(key.clone());
            }
            let evicted = state.put(&key, stored.is_some().then_some(cookie));
            state.changes.extend(evicted.map(|key| (key, None)));
            state.changes.insert(key, stored);
        }
    }

    pub fn take_changes(&self) -> BTreeMap<String, Option<String>> {
        std::mem::take(&mut write(&self.0).changes)
    }

    /// Applies a change that a job has stored.
    pub fn restore(&self, key: &str, stored: Option<&str>) {
        write(&self.0).put(key, stored.and_then(|json| serde_json::from_str(json).ok()));
    }
}

impl State {
    fn matches(&self, url: &Url) -> impl Iterator<Item = &Cookie<'static>> {
        let cookies = domains_of(url).filter_map(|domain| self.domains.get(domain)).flatten();
        cookies.filter(|cookie| !cookie.is_expired() && cookie.matches(url))
    }

    /// Sets or removes a cookie, and gives the key of one that had to make room.
    fn put(&mut self, key: &str, cookie: Option<Cookie<'static>>) -> Option<String> {
        let mut parts = key.split('\n');
        let (domain, path, name) = (parts.next()?, parts.next()?, parts.next()?);
        let cookies = self.domains.entry(domain.trim_end_matches('.').into()).or_default();
        cookies.retain(|other| (&*other.path, other.name()) != (path, name));
        cookies.push(cookie?);
        cookies.get(MAX_COOKIES_A_DOMAIN)?;
        let oldest = || cookies.iter().position(|other| !self.from_login.contains(&key_of(other)));
        let evicted = cookies.iter().position(Cookie::is_expired).or_else(oldest).unwrap_or(0);
        Some(key_of(&cookies.remove(evicted)))
    }
}

fn key_of(cookie: &Cookie) -> String {
    [&String::from(&cookie.domain), &*cookie.path, cookie.name()].join("\n")
}
