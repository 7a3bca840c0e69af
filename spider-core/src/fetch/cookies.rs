//! The cookie jar, and the changes to it that a job must store.

use std::collections::BTreeMap;
use std::sync::RwLock;

use cookie_store::{Cookie, CookieDomain, CookieStore};
use foldhash::HashMap;
use http::header::{HeaderMap, HeaderValue, SET_COOKIE};
use url::Url;

use crate::sync::{read, write};

/// The limits of browsers.
const MAX_COOKIE_LEN: usize = 4096;
const MAX_COOKIES_A_DOMAIN: usize = 180;

#[derive(Default)]
pub(crate) struct Jar(RwLock<State>);

#[derive(Default)]
struct State {
    /// One store for each registrable domain, since a store is searched from end to end.
    sites: HashMap<String, CookieStore>,
    /// By domain, path and name. `None` is a cookie that has gone.
    changes: BTreeMap<String, Option<String>>,
}

impl Jar {
    pub fn header_for(&self, url: &Url) -> Option<HeaderValue> {
        let state = read(&self.0);
        if state.sites.is_empty() {
            return None;
        }
        let mut cookies = state.sites.get(site_of(url.host_str()?))?.matches(url);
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
        let state = read(&self.0);
        let site = state.sites.get(site_of(url.host_str().unwrap_or_default()));
        let cookies = site.into_iter().flat_map(|site| site.matches(url));
        cookies.filter(|cookie| cookie.http_only() != Some(true)).cloned().collect()
    }

    pub fn store_from(&self, url: &Url, headers: &HeaderMap) {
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
            let key = [&String::from(&cookie.domain), &*cookie.path, cookie.name()].join("\n");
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
    /// Sets or removes a cookie, and gives the key of one that had to make room.
    fn put(&mut self, key: &str, cookie: Option<Cookie<'static>>) -> Option<String> {
        let mut parts = key.split('\n');
        let (domain, path, name) = (parts.next()?, parts.next()?, parts.next()?);
        let site = self.sites.entry(site_of(domain).into()).or_default();
        site.remove(domain, path, name);
        // The store takes a cookie only with a URL that could have set it.
        site.insert(cookie?, &Url::parse(&format!("https://{domain}")).ok()?).ok()?;
        let others =
            || site.iter_any().filter(|other| other.domain.as_cow().as_deref() == Some(domain));
        others().nth(MAX_COOKIES_A_DOMAIN)?;
        let least_general =
            others().filter(|other| other.name() != name).max_by_key(|other| other.path.len())?;
        let (path, name) = (least_general.path.to_string(), least_general.name().to_owned());
        site.remove(domain, &path, &name);
        Some([domain, &path, &name].join("\n"))
    }
}

fn site_of(host: &str) -> &str {
    psl::domain_str(host).unwrap_or(host)
}
