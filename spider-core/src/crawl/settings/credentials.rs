//! HTTP basic authentication, for its own site alone.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::crawl::base::{Scope, domains_of, is_plain_https, parse_domain};
use crate::extract::{has_login, parse_header, remove_login};

#[derive(Clone)]
pub(crate) struct Credential {
    domain: String,
    /// The scheme and port of the URL that it was written in, if it was.
    endpoint: Option<(String, Option<u16>)>,
    pub header: HeaderValue,
}

impl Credential {
    pub fn new(domain: &str, user: &str, password: &str) -> Result<Self, String> {
        if user.contains(':') {
            return Err("a user name cannot hold a colon".into());
        }
        let value = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
        let (_, header) = parse_header("authorization", value.as_bytes())?;
        Ok(Self { domain: parse_domain(domain)?, endpoint: None, header })
    }

    /// Takes the user and password out of a URL, where items and logs would show them.
    pub fn take_from(url: &mut Url) -> Option<Self> {
        if !has_login(url) {
            return None;
        }
        let decode = |text| percent_decode_str(text).decode_utf8_lossy();
        let user = decode(url.username());
        let password = decode(url.password().unwrap_or_default());
        let credential = Self::new(url.host_str()?, &user, &password).ok()?;
        remove_login(url);
        Some(Self { endpoint: Some((url.scheme().into(), url.port())), ..credential })
    }

    pub fn applies_to(&self, url: &Url, scope: &Scope) -> bool {
        domains_of(url).any(|domain| domain == self.domain)
            && match &self.endpoint {
                Some((scheme, port)) => {
                    is_plain_https(url) || (&**scheme, *port) == (url.scheme(), url.port())
                }
                None => scope.may_have_secrets(url),
            }
    }
}
