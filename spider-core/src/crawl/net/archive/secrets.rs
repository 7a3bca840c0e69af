//! What is left out of an archive.

use std::borrow::Cow;
use std::sync::LazyLock;

use bytes::Bytes;
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use regex::bytes::Regex;
use url::Url;

use crate::crawl::net::cache::is_secret;
use crate::crawl::settings::is_harmless;
use crate::extract::{has_login, remove_login};

/// The value of a field that is named as a password is, in a form or a query, in JSON, and in a
/// multipart form. A token of any other name may be what picks the page, as may a very short value.
static PASSWORDS: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    let names =
        "passw(?:or)?[dt]|passphrase|pwd|secret|api[-_]?key|(?:access|auth|refresh)[-_]?token";
    let name =
        format!(r"(?:{names}|(?:\b|_|%5B)(?:pass|pw))(?:[_-]?confirm(?:ation)?)?\d?(?:\]|%5D)?");
    [
        (format!(r"({name}=)[^&#]{{4,}}"), "${1}***"),
        (format!(r#"({name}"\s*:\s*)(?:"(?:[^"\\]|\\.)*"|\d+)"#), r#"${1}"***""#),
        (format!(r#"({name}"\r\n(?:[^\r]+\r\n)*\r\n)[^\r]+"#), "${1}***"),
    ]
    .map(|(pattern, stars)| (Regex::new(&format!("(?i-u){pattern}")).expect("a regex"), stars))
});

fn without_passwords(text: &[u8]) -> Cow<'_, [u8]> {
    PASSWORDS.iter().fold(text.into(), |text, (regex, stars)| {
        match regex.replace_all(&text, stars.as_bytes()) {
            Cow::Owned(changed) => changed.into(),
            Cow::Borrowed(_) => text,
        }
    })
}

/// For a message that may quote a URL.
pub(super) fn text(text: &str) -> String {
    String::from_utf8_lossy(&without_passwords(text.as_bytes())).into()
}

pub(super) fn body(body: &Bytes) -> Bytes {
    if body.is_empty() { Bytes::new() } else { without_passwords(body).into_owned().into() }
}

pub(super) fn url(url: &Url) -> Cow<'_, Url> {
    let mut url = Cow::Borrowed(url);
    if has_login(&url) {
        remove_login(url.to_mut());
    }
    if let Some(Cow::Owned(query)) = url.query().map(|query| without_passwords(query.as_bytes())) {
        url.to_mut().set_query(Some(&String::from_utf8_lossy(&query)));
    }
    url
}

/// Only those that are known to be harmless.
pub(super) fn request_headers(sent: &HeaderMap) -> HeaderMap {
    kept(sent, is_public)
}

/// Without those that are named as secrets are, or that echo a secret of the request.
pub(super) fn response_headers(received: &HeaderMap, sent: &HeaderMap) -> HeaderMap {
    kept(received, |name| !is_secret(name) && (!sent.contains_key(name) || is_public(name)))
}

fn is_public(name: &HeaderName) -> bool {
    is_harmless(name) || name == header::RANGE || name.as_str().starts_with("if-")
}

fn kept(headers: &HeaderMap, is_kept: impl Fn(&HeaderName) -> bool) -> HeaderMap {
    let mut kept = HeaderMap::with_capacity(headers.len() + 1);
    for (name, value) in headers.iter().filter(|(name, _)| is_kept(name)) {
        let has_url = matches!(name.as_str(), "location" | "referer" | "refresh" | "link");
        let cleaned = has_url.then(|| without_login(value)).flatten();
        kept.append(name, cleaned.unwrap_or_else(|| value.clone()));
    }
    kept
}

/// `None` if the value can stay as it is.
fn without_login(value: &HeaderValue) -> Option<HeaderValue> {
    let text = value.as_bytes();
    let has_user = text.contains(&b'@');
    match has_user.then(|| Url::parse(value.to_str().ok()?).ok()).flatten() {
        Some(whole) => url(&whole).as_str().parse().ok(),
        None if text.contains(&b'?') => HeaderValue::from_bytes(&without_passwords(text)).ok(),
        None => None,
    }
}
