//! Which request a record answers. Archives store these keys, so they must never change.

use std::num::NonZeroU64;

use http::header::IF_MODIFIED_SINCE;
use http::{HeaderName, Method};
use url::Url;

use super::secrets;
use crate::crawl::formats::warc::{Draft, Head};
use crate::crawl::net::cache::is_secret;
use crate::crawl::net::transport::{Exchange, Purpose};
use crate::crawl::settings::is_harmless;
use crate::extract::{Fingerprint, Parts, Render};

/// The field that has a record's key. Only our own records have it.
pub(super) const KEY: &str = "Typed-Spider-Key";
/// The field that says what a response is, unless it is a plain page.
pub(super) const PURPOSE: &str = "Typed-Spider-Purpose";
/// The field with the key of a record's session, as a JSON string.
const SESSION: &str = "Typed-Spider-Session";
/// The purpose of a page that its request wants drawn.
pub(super) const TO_DRAW: &str = "render";
/// The field of a response whose key an earlier one has, though their requests had other secrets.
pub(super) const AMBIGUOUS: &str = "Typed-Spider-Ambiguous";

pub(super) fn of_url(url: &Url) -> Fingerprint {
    Fingerprint::of_url(&secrets::url(url))
}

/// The URL, the method and the body, which is all that other tools' records are known by.
pub(super) fn plain(request: &Parts) -> Fingerprint {
    let extras = request.extras();
    if extras.method == Method::GET && extras.body.is_empty() {
        return of_url(&request.url);
    }
    of_url(&request.url).and(extras.method.as_str()).and(secrets::body(&extras.body))
}

/// With the session, and the headers that were set by hand and may choose the response.
fn of_request(request: &Parts, session: Option<&str>) -> Fingerprint {
    let headers = request.extras().headers.iter();
    let mut headers: Vec<_> = headers.filter(|(name, _)| may_choose(name)).collect();
    headers.sort_by_key(|(name, _)| name.as_str());
    let key = plain(request).and("in").and(session.unwrap_or_default());
    headers.into_iter().fold(key, |key, (name, value)| key.and(name).and(value))
}

/// What a browser asks for is not the page at the same URL. Nor is the page that a form leads to,
/// which may show whatever was sent last.
pub(super) fn of_exchange(exchange: &Exchange) -> Fingerprint {
    let key = of_request(exchange.request, session_of(exchange));
    match (exchange.purpose, exchange.tries.posted) {
        (Purpose::Resource(..), _) => key.and("resource"),
        (Purpose::File(_), _) => of_download(exchange.request),
        (Purpose::Robots, _) | (_, None) => key,
        (_, Some(posted)) => key.and("after").and(posted.get().to_be_bytes()),
    }
}

/// A file is the same whether or not the crawl had a copy to ask about.
pub(super) fn of_download(request: &Parts) -> Fingerprint {
    let mut request = request.clone();
    request.extras_mut().headers.remove(IF_MODIFIED_SINCE);
    of_request(&request, request.session())
}

/// A hash of what a key leaves out, if it leaves out any secret. It is never stored.
pub(super) fn of_secrets(request: &Parts) -> Option<Fingerprint> {
    let extras = request.extras();
    let mut headers = extras.headers.iter().filter(|(name, _)| is_secret(name)).peekable();
    let has_any = headers.peek().is_some()
        || *secrets::url(&request.url) != request.url
        || secrets::body(&extras.body) != extras.body;
    has_any.then(|| headers.fold(request.fingerprint(), |hash, (_, value)| hash.and(value)))
}

/// What `Tries` keeps of a request that is not repeated.
pub(crate) fn of_post(request: &Parts) -> Option<NonZeroU64> {
    NonZeroU64::new(plain(request).0 as u64)
}

pub(super) fn of_drawing(request: &Parts, render: &Render) -> Fingerprint {
    let steps = serde_json::to_vec(render).unwrap_or_default();
    of_request(request, request.session()).and("drawn").and(steps)
}

/// A crawl has one robots.txt, whichever session comes to it first.
pub(super) fn session_of<'a>(exchange: &Exchange<'a>) -> Option<&'a str> {
    let key = exchange.identity.id.key().filter(|_| exchange.purpose != Purpose::Robots);
    key.map(|key| &**key)
}

/// Names the record's session for a scan, which has no request to tell it.
pub(super) fn with_session(draft: Draft, session: Option<&str>) -> Draft {
    let Some(key) = session else { return draft };
    draft.field(SESSION, &serde_json::Value::from(key).to_string())
}

pub(super) fn session_in(head: &Head) -> Option<String> {
    serde_json::from_str(head.field(SESSION)?).ok()
}

fn may_choose(name: &HeaderName) -> bool {
    let says_what = matches!(name.as_str(), "accept" | "accept-language" | "x-requested-with");
    says_what || !is_harmless(name) && !is_secret(name)
}
