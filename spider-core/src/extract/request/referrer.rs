//! What a request tells of the page that led to it, by the W3C's Referrer Policy.

use std::sync::Arc;

use http::HeaderMap;
use http::header::REFERRER_POLICY;
use serde::{Deserialize, Serialize};
use url::{Host, Position, Url};

use super::remove_login;

/// Of a longer URL, only the origin is told.
const MAX_LEN: usize = 4096;

/// Jobs store these names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Policy {
    NoReferrer,
    NoReferrerWhenDowngrade,
    SameOrigin,
    Origin,
    StrictOrigin,
    OriginWhenCrossOrigin,
    #[default]
    StrictOriginWhenCrossOrigin,
    UnsafeUrl,
}

impl Policy {
    pub fn parse(name: &str) -> Option<Self> {
        let names = [
            ("strict-origin-when-cross-origin", Self::StrictOriginWhenCrossOrigin),
            ("no-referrer", Self::NoReferrer),
            ("no-referrer-when-downgrade", Self::NoReferrerWhenDowngrade),
            ("same-origin", Self::SameOrigin),
            ("origin", Self::Origin),
            ("strict-origin", Self::StrictOrigin),
            ("origin-when-cross-origin", Self::OriginWhenCrossOrigin),
            ("unsafe-url", Self::UnsafeUrl),
        ];
        names.into_iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, policy)| policy)
    }

    /// A `meta` element may also use the names of an early draft.
    pub fn of_meta(content: &str) -> Option<Self> {
        Self::parse(content).or_else(|| match &*content.to_ascii_lowercase() {
            "never" => Some(Self::NoReferrer),
            "default" => Some(Self::default()),
            "always" => Some(Self::UnsafeUrl),
            "origin-when-crossorigin" => Some(Self::OriginWhenCrossOrigin),
            _ => None,
        })
    }

    /// The last known name counts, so that a site can list a fallback before a new one.
    pub fn of_response(headers: &HeaderMap) -> Option<Self> {
        let lists = headers.get_all(REFERRER_POLICY).iter().filter_map(|list| list.to_str().ok());
        lists.flat_map(|list| list.split(',')).rev().find_map(|name| Self::parse(name.trim()))
    }
}

/// A page's URL and policy. All of its requests share one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Referrer(Arc<(Url, Policy)>);

impl Referrer {
    pub fn new(mut url: Url, mut policy: Policy) -> Self {
        url.set_fragment(None);
        remove_login(&mut url);
        if !matches!(url.scheme(), "http" | "https") {
            policy = Policy::NoReferrer;
        } else if url.as_str().len() > MAX_LEN {
            url.set_path("/");
            url.set_query(None);
        }
        Self(Arc::new((url, policy)))
    }

    pub fn url(&self) -> &Url {
        &self.0.0
    }

    pub fn policy(&self) -> Policy {
        self.0.1
    }

    pub fn with_policy(&self, policy: Policy) -> Self {
        if policy == self.policy() { self.clone() } else { Self::new(self.url().clone(), policy) }
    }

    /// The Referer of a request for `target`.
    pub fn told_to(&self, target: &Url) -> Option<&str> {
        use Policy::*;
        let url = self.url();
        let origin = || url.as_str().get(..=url[..Position::BeforePath].len());
        let is_same_origin = (url.scheme(), url.host_str(), url.port())
            == (target.scheme(), target.host_str(), target.port());
        let is_downgrade = !is_same_origin && is_trustworthy(url) && !is_trustworthy(target);
        match self.policy() {
            NoReferrer => None,
            NoReferrerWhenDowngrade | StrictOrigin | StrictOriginWhenCrossOrigin
                if is_downgrade =>
            {
                None
            }
            SameOrigin if !is_same_origin => None,
            Origin | StrictOrigin => origin(),
            OriginWhenCrossOrigin | StrictOriginWhenCrossOrigin if !is_same_origin => origin(),
            _ => Some(url.as_str()),
        }
    }

    /// What is left of it once `hop` has answered with a redirect. No later hop is told more than
    /// this one was, and the redirect may set another policy.
    pub fn after(&self, hop: &Url, redirect: &HeaderMap) -> Option<Self> {
        let told = self.told_to(hop)?;
        let policy = Policy::of_response(redirect).unwrap_or(self.policy());
        if told == self.url().as_str() {
            return Some(self.with_policy(policy));
        }
        Some(Self::new(Url::parse(told).ok()?, policy))
    }
}

/// Whether what is sent to it is out of the network's sight.
fn is_trustworthy(url: &Url) -> bool {
    url.scheme() == "https"
        || match url.host() {
            Some(Host::Domain(name)) => {
                name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
            }
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
}
