//! A header of the user's own, and where it may go.

use http::{HeaderName, HeaderValue};
use url::Url;

use crate::crawl::base::{Scope, domains_of, parse_domain};
use crate::extract::parse_header;

/// Headers that say what a client is or wants, and not who. Any other is taken for a secret.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "cache-control", "connection", "content-language", "content-type", "dnt", "from", "origin",
    "pragma", "priority", "referer", "save-data", "sec-gpc", "te", "upgrade-insecure-requests",
    "user-agent", "x-requested-with",
];
const HARMLESS_PREFIXES: [&str; 3] = ["accept", "sec-ch-", "sec-fetch-"];

#[derive(Clone)]
pub(crate) struct OwnHeader {
    /// With its subdomains. Without one, the header is for the crawl's scope.
    pub domain: Option<String>,
    pub name: HeaderName,
    pub value: HeaderValue,
    pub is_secret: bool,
    /// How many of the settings' credentials came from a source that this header overrides.
    pub overridden_credentials: usize,
}

impl OwnHeader {
    pub fn new(domain: Option<&str>, name: &str, value: &str) -> Result<Self, String> {
        let (name, value) = parse_header(name, value.as_bytes())?;
        let is_secret = !is_harmless(&name);
        let domain = domain.map(parse_domain).transpose()?;
        Ok(Self { domain, name, value, is_secret, overridden_credentials: 0 })
    }

    /// `Name: value`, or `DOMAIN=Name: value`. No header's name can hold `=`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (domain, header) = match text.split_once('=') {
            Some((before, header)) if is_meant_as_domain(before.trim()) => (Some(before), header),
            _ => (None, text),
        };
        let forms = "write it as 'Name: value', or as 'example.com=Name: value' for one site";
        let (name, value) = header.split_once(':').ok_or(forms)?;
        Self::new(domain, name.trim(), value.trim())
    }

    /// Whether this header is for every request that `other` is for.
    pub fn covers(&self, other: &Self) -> bool {
        self.name == other.name
            && match (&self.domain, &other.domain) {
                (Some(own), Some(other)) => format!(".{other}").ends_with(&format!(".{own}")),
                (own, _) => own.is_none(),
            }
    }

    pub fn applies_to(&self, url: &Url, scope: &Scope) -> bool {
        let is_addressed = match &self.domain {
            Some(own) => domains_of(url).any(|domain| domain == own),
            None => scope.contains(url) && (!self.is_secret || scope.is_on_first_site(url)),
        };
        is_addressed && (!self.is_secret || scope.may_have_secrets(url))
    }
}

pub(crate) fn is_harmless(name: &HeaderName) -> bool {
    HARMLESS.contains(&name.as_str())
        || HARMLESS_PREFIXES.iter().any(|prefix| name.as_str().starts_with(prefix))
}

/// A domain with a scheme or a port is a mistake to report, rather than a header named `https`.
fn is_meant_as_domain(text: &str) -> bool {
    text.split_once(':').is_none_or(|(host, rest)| {
        let has_port = (host.contains('.') || host == "localhost") && rest.parse::<u16>().is_ok();
        host.starts_with('[') || matches!(host, "http" | "https") || has_port
    })
}
