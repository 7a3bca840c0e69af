//! One cookie: whether a site may set it, and where it goes, by section 5.7 of RFC 6265bis.

use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};
use url::Url;

use super::line::Line;
use crate::crawl::base::{domains_of, site_of};
use crate::crawl::net::address::is_loopback;

const MAX_AGE: i64 = 400 * 24 * 3600;
/// The expiry of a cookie that has none.
pub(super) const NEVER: i64 = i64::MAX;

/// Its domain is its key in the jar.
#[derive(Clone, PartialEq)]
pub(crate) struct Cookie {
    /// The path, the name and the value.
    text: Box<[u8]>,
    name_at: u16,
    value_at: u16,
    pub flags: Flags,
    /// Whether the latest login was given it.
    pub(super) is_from_login: bool,
    /// Seconds since 1970.
    pub(super) expires: i64,
    /// Microseconds since 1970.
    pub(super) created: i64,
    /// The hash of the value, set by hand, that the site has renewed or deleted with this cookie.
    pub(super) replaces: Option<NonZeroU64>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Flags {
    pub host_only: bool,
    pub secure: bool,
    pub http_only: bool,
    pub same_site: SameSite,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum SameSite {
    None,
    #[default]
    Lax,
    Strict,
}

impl Cookie {
    pub(super) fn new(path: &[u8], name: &[u8], value: &[u8], flags: Flags) -> Option<Self> {
        Some(Self {
            text: [path, name, value].concat().into(),
            name_at: path.len().try_into().ok()?,
            value_at: (path.len() + name.len()).try_into().ok()?,
            flags,
            is_from_login: false,
            expires: NEVER,
            created: 0,
            replaces: None,
        })
    }

    /// The cookie and its domain, if `url` may set it. `Expires` is read by the site's clock.
    pub(super) fn accept<'u>(
        line: &Line,
        url: &'u Url,
        now: i64,
        site_clock: i64,
    ) -> Option<(&'u str, Self)> {
        let (domain, host_only) = domain_for(line, url)?;
        let mut flags = Flags { host_only, ..line.flags };
        let needs_secure = flags.same_site == SameSite::None || line.is_partitioned;
        let is_allowed = if flags.secure { is_secure(url) } else { !needs_secure };
        if !is_allowed || !keeps_its_prefix(line, flags) {
            return None;
        }
        // The jar has no partitions, so such a cookie is kept from other sites' pages altogether.
        if line.is_partitioned && flags.same_site == SameSite::None {
            flags.same_site = SameSite::Lax;
        }
        let folder = url.path().rsplit_once('/').map(|(folder, _)| folder.as_bytes());
        let path = line.path.or(folder).filter(|path| !path.is_empty()).unwrap_or(b"/");
        let age = line.max_age.or(line.expires.map(|expires| expires - site_clock));
        let expires = age.map_or(NEVER, |age| if age > 0 { now + age.min(MAX_AGE) } else { 0 });
        Some((domain, Self { expires, ..Self::new(path, line.name, line.value, flags)? }))
    }

    pub fn path(&self) -> &[u8] {
        &self.text[..self.name_at.into()]
    }

    pub fn name(&self) -> &[u8] {
        &self.text[self.name_at.into()..self.value_at.into()]
    }

    pub fn value(&self) -> &[u8] {
        &self.text[self.value_at.into()..]
    }

    /// Within a domain, a cookie takes the place of one for which this is the same.
    pub(super) fn identity(&self) -> (bool, &[u8], &[u8]) {
        (self.flags.host_only, self.path(), self.name())
    }

    pub(super) fn is_live(&self, now: i64) -> bool {
        self.expires > now
    }

    pub(super) fn covers(&self, path: &[u8]) -> bool {
        path.strip_prefix(self.path()).is_some_and(|rest| {
            rest.is_empty() || rest.starts_with(b"/") || self.path().ends_with(b"/")
        })
    }
}

/// Browsers trust their own machine as they trust https.
pub(super) fn is_secure(url: &Url) -> bool {
    url.scheme() == "https" || is_loopback(url)
}

/// The cookie's domain, and whether it is for that host alone. It may not reach past its site.
fn domain_for<'u>(line: &Line, url: &'u Url) -> Option<(&'u str, bool)> {
    let host = domains_of(url).next()?;
    let Some(asked) = &line.domain else { return Some((host, true)) };
    let domain = domains_of(url).find(|domain| *domain == asked.trim_end_matches('.'))?;
    let has_subdomains = url.domain().is_some() && psl::domain_str(host).is_some();
    (domain.len() >= site_of(host).len()).then_some((domain, !has_subdomains))
}

/// A name that starts with `__Secure-` or `__Host-` makes a promise about the attributes.
fn keeps_its_prefix(line: &Line, flags: Flags) -> bool {
    let sent = if line.name.is_empty() { line.value } else { line.name };
    let has = |prefix: &[u8]| {
        sent.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    let is_secure = flags.secure && !line.name.is_empty();
    if has(b"__Host-") {
        is_secure && flags.host_only && line.path == Some(b"/")
    } else {
        is_secure || !has(b"__Secure-")
    }
}
