//! The cookie jar, and the changes to it that a job must store.
//!
//! A cookie that the user has set by hand stands before the jar's, until the site answers that very
//! value with another, or deletes it.

pub(crate) mod cookie;
mod line;
mod note;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::sync::RwLock;

use foldhash::HashMap;
use http::header::{DATE, HeaderMap, HeaderValue, SET_COOKIE};
use jiff::Timestamp;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use self::cookie::{Cookie, SameSite, is_secure};
use self::line::Line;
use crate::crawl::base::{domains_of, read, write};

/// The limit of browsers.
const MAX_COOKIES_A_DOMAIN: usize = 180;

/// Which cookies a request sends, and which its response may set.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(not(feature = "browser"), allow(dead_code))]
pub(crate) enum Access {
    /// The crawl's own request, or that of a page to its own site.
    Full,
    /// A login gets only its own cookies, since a site may not show its form to one who has a session.
    Login,
    /// A page sends its tab to another site.
    Navigation,
    /// Any other request with credentials that a page sends to another site.
    CrossSite,
    /// A page's request without credentials.
    Anonymous,
    /// `document.cookie`.
    Script,
}

impl Access {
    fn may_read(self, cookie: &Cookie) -> bool {
        match self {
            Self::Login => cookie.is_from_login,
            Self::Navigation => cookie.flags.same_site != SameSite::Strict,
            _ => self.may_write(cookie),
        }
    }

    fn may_write(self, cookie: &Cookie) -> bool {
        match self {
            Self::Full | Self::Login | Self::Navigation => true,
            Self::CrossSite => cookie.flags.same_site == SameSite::None,
            Self::Anonymous => false,
            Self::Script => !cookie.flags.http_only,
        }
    }
}

#[derive(Default)]
pub(crate) struct Jar(RwLock<State>);

#[derive(Default)]
struct State {
    /// By domain, and then in the order in which they were last set.
    domains: HashMap<Box<str>, Vec<Cookie>>,
    /// By the key of their note. `None` is a cookie that has gone.
    changes: BTreeMap<String, Option<String>>,
    last_created: i64,
    logins: u64,
    is_logging_in: bool,
}

impl Jar {
    /// Until the login ends, other workers neither hear of its cookies nor replace them. Two that
    /// log in at once would otherwise each send one's form with the other's cookie.
    pub fn begin_login(&self) {
        let state = &mut *write(&self.0);
        state.logins += 1;
        state.is_logging_in = true;
        state.domains.values_mut().flatten().for_each(|cookie| cookie.is_from_login = false);
    }

    pub fn end_login(&self) {
        write(&self.0).is_logging_in = false;
    }

    /// How many logins there have been, or `None` during one.
    pub fn logins(&self) -> Option<u64> {
        let state = read(&self.0);
        (!state.is_logging_in).then_some(state.logins)
    }

    /// The Cookie header for `url`, given the one that was set by hand.
    pub fn header_for(
        &self,
        url: &Url,
        access: Access,
        by_hand: Option<HeaderValue>,
    ) -> Option<HeaderValue> {
        let state = read(&self.0);
        let mut cookies: Vec<_> = state.matches(url).map(|(_, cookie)| cookie).collect();
        if cookies.is_empty() {
            return by_hand;
        }
        cookies
            .sort_by_key(|&cookie| (Reverse(cookie.path().len()), cookie.created, cookie.name()));
        let now = Timestamp::now().as_second();
        let sent = || {
            let sent =
                cookies.iter().filter(|cookie| cookie.is_live(now) && access.may_read(cookie));
            sent.map(|cookie| (cookie.name(), cookie.value()))
        };
        let given = pairs_of(by_hand.as_ref());
        let mut pairs = Vec::new();
        for &(name, value) in &given {
            let replaced = Some(hash(value));
            if cookies.iter().any(|cookie| cookie.name() == name && cookie.replaces == replaced) {
                pairs.extend(sent().filter(|pair| pair.0 == name));
            } else {
                pairs.push((name, value));
            }
        }
        pairs.extend(sent().filter(|pair| given.iter().all(|own| own.0 != pair.0)));
        header_of(&pairs)
    }

    /// The cookies that go to `url`, each with its domain, from the oldest on.
    #[cfg(feature = "browser")]
    pub fn cookies_for(&self, url: &Url, access: Access) -> Vec<(String, Cookie)> {
        let now = Timestamp::now().as_second();
        let state = read(&self.0);
        let sent =
            state.matches(url).filter(|(_, cookie)| cookie.is_live(now) && access.may_read(cookie));
        let mut cookies: Vec<_> =
            sent.map(|(at, cookie)| (at.to_owned(), cookie.clone())).collect();
        cookies.sort_by_key(|(_, cookie)| cookie.created);
        cookies
    }

    /// Takes the cookies of a response, whose request had the Cookie header `by_hand`.
    pub fn store_from(
        &self,
        url: &Url,
        headers: &HeaderMap,
        access: Access,
        by_hand: Option<&HeaderValue>,
    ) {
        let now = Timestamp::now();
        let site_clock = headers.get(DATE).and_then(|date| line::date(date.to_str().ok()?));
        let site_clock = site_clock.unwrap_or(now.as_second());
        let given = pairs_of(by_hand);
        let lines = headers.get_all(SET_COOKIE).iter();
        for line in lines.filter_map(|header| Line::parse(header.as_bytes())) {
            let accepted = Cookie::accept(&line, url, now.as_second(), site_clock);
            let Some((domain, mut cookie)) = accepted else { continue };
            let own = given.iter().find(|(name, _)| *name == line.name);
            cookie.replaces = own.map(|(_, value)| hash(value));
            cookie.is_from_login = access == Access::Login;
            let state = &mut *write(&self.0);
            if access.may_write(&cookie) && !state.is_shielded(url, &cookie, access, now) {
                state.set(domain, cookie, now);
            }
        }
    }

    pub fn take_changes(&self) -> BTreeMap<String, Option<String>> {
        let state = &mut *write(&self.0);
        if state.is_logging_in { BTreeMap::new() } else { std::mem::take(&mut state.changes) }
    }

    /// Applies a change that a job has stored.
    pub fn restore(&self, key: &str, stored: Option<&str>) {
        let Some((domain, cookie)) = note::read(key, stored) else { return };
        let state = &mut *write(&self.0);
        if state.is_logging_in {
            return;
        }
        // A note under an old key moves, or it would outlast the deletion of its cookie.
        let own_key = note::key(domain, &cookie);
        if own_key != key && stored.is_some() {
            state.changes.entry(key.into()).or_insert(None);
            state.changes.entry(own_key).or_insert_with(|| Some(note::write(&cookie)));
        }
        state.last_created = state.last_created.max(cookie.created);
        state.put(domain, cookie, Timestamp::now().as_second());
    }
}

impl State {
    /// The cookies of the URL's host and of the domains above it.
    fn near<'s>(&'s self, url: &Url) -> impl Iterator<Item = (&'s str, &'s Cookie)> {
        domains_of(url).enumerate().flat_map(move |(level, domain)| {
            self.domains.get_key_value(domain).into_iter().flat_map(move |(domain, cookies)| {
                let cookies =
                    cookies.iter().filter(move |cookie| level == 0 || !cookie.flags.host_only);
                cookies.map(move |cookie| (&**domain, cookie))
            })
        })
    }

    /// Those that have expired are among them.
    fn matches<'s>(&'s self, url: &Url) -> impl Iterator<Item = (&'s str, &'s Cookie)> {
        self.near(url).filter(move |(_, cookie)| {
            cookie.covers(url.path().as_bytes()) && (!cookie.flags.secure || is_secure(url))
        })
    }

    /// Plain http may not displace a Secure cookie, nor a script an HttpOnly one.
    fn is_shielded(&self, url: &Url, new: &Cookie, access: Access, now: Timestamp) -> bool {
        self.near(url).any(|(_, old)| {
            let is_rival = old.name() == new.name() && old.is_live(now.as_second());
            let is_secured = || old.flags.secure && !is_secure(url) && old.covers(new.path());
            let is_hidden = access == Access::Script && old.flags.http_only;
            is_rival && (is_secured() || is_hidden && old.identity() == new.identity())
        })
    }

    /// Puts a cookie that a site has set, and notes the change. A renewed one keeps its age.
    fn set(&mut self, domain: &str, mut cookie: Cookie, now: Timestamp) {
        let second = now.as_second();
        let mut others = self.domains.get(domain).into_iter().flatten();
        let old = others.find(|old| old.identity() == cookie.identity());
        self.last_created = now.as_microsecond().max(self.last_created.saturating_add(1));
        cookie.created =
            old.filter(|old| old.is_live(second)).map_or(self.last_created, |old| old.created);
        if old != Some(&cookie) {
            let note = is_kept(&cookie, second).then(|| note::write(&cookie));
            self.changes.insert(note::key(domain, &cookie), note);
        }
        if let Some(evicted) = self.put(domain, cookie, second) {
            self.changes.insert(note::key(domain, &evicted), None);
        }
    }

    /// Sets or removes a cookie, and gives one that had to make room.
    fn put(&mut self, domain: &str, mut cookie: Cookie, now: i64) -> Option<Cookie> {
        let cookies = self.domains.entry(domain.into()).or_default();
        if let Some(at) = cookies.iter().position(|old| old.identity() == cookie.identity()) {
            cookie.is_from_login |= cookies.remove(at).is_from_login;
        }
        if is_kept(&cookie, now) {
            cookies.reserve_exact(1);
            cookies.push(cookie);
        }
        cookies.get(MAX_COOKIES_A_DOMAIN)?;
        // The user's session goes last, whether it came from a login or by hand.
        let worth = |cookie: &Cookie| {
            (is_kept(cookie, now), cookie.is_from_login || cookie.replaces.is_some())
        };
        let (least, _) = cookies.iter().enumerate().min_by_key(|(_, cookie)| worth(cookie))?;
        Some(cookies.remove(least))
    }
}

/// An expired cookie stays if it holds back a value that was set by hand.
fn is_kept(cookie: &Cookie, now: i64) -> bool {
    cookie.is_live(now) || cookie.replaces.is_some()
}

fn hash(value: &[u8]) -> NonZeroU64 {
    NonZeroU64::new(xxh3_64(value)).unwrap_or(NonZeroU64::MIN)
}

/// The names and values in a Cookie header.
fn pairs_of(header: Option<&HeaderValue>) -> Vec<(&[u8], &[u8])> {
    let parts = header.into_iter().flat_map(|header| header.as_bytes().split(|&byte| byte == b';'));
    parts.filter(|part| !part.trim_ascii().is_empty()).map(line::name_and_value).collect()
}

fn header_of(pairs: &[(&[u8], &[u8])]) -> Option<HeaderValue> {
    let mut text = Vec::new();
    for (name, value) in pairs {
        text.extend_from_slice(b"; ");
        text.extend_from_slice(name);
        text.extend((!name.is_empty()).then_some(b'='));
        text.extend_from_slice(value);
    }
    let mut header = HeaderValue::from_bytes(text.get(2..)?).ok()?;
    header.set_sensitive(true);
    Some(header)
}
