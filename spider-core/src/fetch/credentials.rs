//! HTTP basic authentication, for its own site alone.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::engine::scope::{is_within, parse_domain};
use crate::request::parse_header;

#[derive(Clone)]
pub(crate) struct Credential {
    domain: String,
    /// The schemes and ports that may have it. Empty if no start URL says which.
    endpoints: Vec<(String, Option<u16>)>,
    pub header: HeaderValue,
}

impl Credential {
    pub fn new(domain: &str, user: &str, password: &str) -> Result<Self, String> {
        if user.contains(':') {
            return Err("a user name cannot hold a colon".into());
        }
        let value = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
        let (_, header) = parse_header("authorization", value.as_bytes())?;
        Ok(Self { domain: parse_domain(domain)?, endpoints: Vec::new(), header })
    }

    /// Takes the user and password out of a start URL, where items and logs would show them.
    pub fn take_from(url: &mut Url) -> Option<Self> {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy();
        let (user, password) = (decode(url.username()), url.password().map(decode));
        let has_any = !user.is_empty() || password.is_some();
        let credential = has_any
            .then(|| Self::new(url.host_str()?, &user, &password.unwrap_or_default()).ok())??;
        url.set_password(None).and_then(|()| url.set_username("")).ok()?;
        Some(credential)
    }

    /// Notes how the user reaches the site, so that no link can draw the password to plain http or
    /// to another port.
    pub fn note_start(&mut self, url: &Url) {
        if self.is_at(url) {
            self.endpoints.extend([("https".into(), None), (url.scheme().into(), url.port())]);
            self.endpoints.sort();
            self.endpoints.dedup();
        }
    }

    pub fn applies_to(&self, url: &Url) -> bool {
        let is_endpoint =
            |(scheme, port): &(String, _)| scheme == url.scheme() && *port == url.port();
        self.is_at(url) && (self.endpoints.is_empty() || self.endpoints.iter().any(is_endpoint))
    }

    fn is_at(&self, url: &Url) -> bool {
        url.host_str().is_some_and(|host| is_within(host, &self.domain))
    }
}
