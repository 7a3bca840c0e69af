//! The headers that a request goes out with.

use http::header::{self, HeaderMap, HeaderValue};

use super::{Fetcher, Purpose, decompress};
use crate::request::Parts;

impl Fetcher {
    pub(super) fn headers_for(&self, request: &Parts, purpose: Purpose) -> HeaderMap {
        let (url, mut headers) = (&request.url, self.default_headers.clone());
        if let Purpose::File(_) = purpose {
            headers.insert(header::ACCEPT, HeaderValue::from_static("*/*"));
            headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        }
        if !self.settings.headers.is_empty() && self.scope.contains(url) {
            let may_have_secrets = self.scope.may_have_secrets(url);
            let own = self.settings.headers.iter().filter(|&(name, _)| {
                may_have_secrets
                    || name == header::USER_AGENT
                    || name.as_str().starts_with("accept")
            });
            own.for_each(|(name, value)| _ = headers.insert(name, value.clone()));
        }
        if let Some(credential) = self
            .settings
            .credentials
            .iter()
            .rfind(|credential| credential.applies_to(url, &self.scope))
        {
            headers.insert(header::AUTHORIZATION, credential.header.clone());
        }
        headers.extend(request.extras().headers.clone());
        if let Some(stored) = self.jar.header_for(url, purpose == Purpose::Login) {
            let both = headers
                .get(header::COOKIE)
                .map(|own| [own.as_bytes(), b"; ", stored.as_bytes()].concat());
            headers.insert(
                header::COOKIE,
                both.and_then(|both| HeaderValue::from_bytes(&both).ok()).unwrap_or(stored),
            );
        }
        headers
    }
}

pub(super) fn default_headers(user_agent: &str) -> HeaderMap {
    let accept = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";
    let headers = [
        (header::USER_AGENT, user_agent),
        (header::ACCEPT, accept),
        (header::ACCEPT_ENCODING, decompress::ACCEPTED),
    ];
    headers
        .into_iter()
        .filter_map(|(name, value)| Some((name, HeaderValue::from_str(value).ok()?)))
        .collect()
}
