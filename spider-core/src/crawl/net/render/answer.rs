//! What a tab is given for a request, and the scripts that are kept for later pages.

use std::sync::Mutex;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use chromiumoxide::cdp::browser_protocol::fetch::{FulfillRequestParams, HeaderEntry, RequestId};
use foldhash::HashMap;
use http::HeaderMap;
use http::header::{self, HeaderName, HeaderValue};
use url::Url;

use crate::crawl::base::lock;
use crate::crawl::net::cookies::Access;
use crate::crawl::net::identity::SessionId;
use crate::extract::{Page, Parts};

const MAX_SCRIPT_BYTES: usize = 32 << 20;

/// The scripts and style sheets that pages have loaded, so that a site's bundle is fetched once.
#[derive(Default)]
pub(super) struct Scripts(Mutex<(usize, HashMap<ScriptKey, Answer>)>);

/// A script may differ by the session, the credentials and the Origin that it was asked for with.
type ScriptKey = (Url, SessionId, Access, Option<HeaderValue>);

#[derive(Clone)]
pub(super) struct Answer {
    status: u16,
    headers: HeaderMap,
    body: Bytes,
}

impl Answer {
    /// The browser may not keep it, since the tab's next page must ask for itself.
    pub fn of(page: &Page) -> Self {
        let mut answer = Self::lasting(page);
        answer.headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        answer
    }

    /// For the page that the crawl has fetched. The browser shows no error page in its place, and
    /// reads it as we do.
    pub fn first(page: &Page) -> Self {
        let mut first = Self { status: 200, ..Self::of(page) };
        let content_type = HeaderValue::try_from(format!("text/html; charset={}", page.encoding()));
        first.headers.extend(content_type.ok().map(|value| (Some(header::CONTENT_TYPE), value)));
        first
    }

    fn lasting(page: &Page) -> Self {
        let mut headers = page.headers().clone();
        let framing = ["content-encoding", "content-length", "transfer-encoding"];
        // The last would move the page to a process of its own, which outlasts the tab's emptying.
        let actions =
            ["content-disposition", "set-cookie", "clear-site-data", "cross-origin-opener-policy"];
        framing.into_iter().chain(actions).for_each(|name| _ = headers.remove(name));
        Self { status: page.status(), headers, body: page.body().clone() }
    }

    /// A redirect of a request to its own URL, which any page may follow.
    pub fn repeat(request: &Parts) -> Option<Self> {
        let location = request.url.as_str().try_into().ok()?;
        Some(Self::empty(request, 307, (header::LOCATION, location)))
    }

    pub fn empty_style(request: &Parts) -> Self {
        Self::empty(request, 200, (header::CONTENT_TYPE, HeaderValue::from_static("text/css")))
    }

    fn empty(request: &Parts, status: u16, header: (HeaderName, HeaderValue)) -> Self {
        let no_store = (header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        let mut headers = HeaderMap::from_iter([header, no_store]);
        if let Some(origin) = request.extras().headers.get(header::ORIGIN) {
            headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
            headers
                .insert(header::ACCESS_CONTROL_ALLOW_CREDENTIALS, HeaderValue::from_static("true"));
        }
        Self { status, headers, body: Bytes::new() }
    }

    pub fn fulfil(self, id: RequestId) -> FulfillRequestParams {
        let headers = self.headers.iter().map(|(name, value)| {
            HeaderEntry::new(name.as_str(), String::from_utf8_lossy(value.as_bytes()))
        });
        FulfillRequestParams {
            response_headers: Some(headers.collect()),
            // Without a phrase, Chromium refuses a status that it does not know.
            response_phrase: Some("Relayed".into()),
            body: Some(BASE64_STANDARD.encode(&self.body).into()),
            ..FulfillRequestParams::new(id, self.status)
        }
    }
}

impl Scripts {
    pub fn get(&self, key: &ScriptKey) -> Option<Answer> {
        lock(&self.0).1.get(key).cloned()
    }

    pub fn keep(&self, key: ScriptKey, script: &Page) {
        let words = |name| {
            let values =
                script.headers().get_all(name).iter().filter_map(|value| value.to_str().ok());
            values.flat_map(|value| value.split(',')).map(|word| word.trim().to_ascii_lowercase())
        };
        let is_made_anew = words(header::CACHE_CONTROL)
            .any(|word| matches!(&*word, "no-cache" | "no-store" | "private" | "max-age=0"))
            || words(header::VARY).any(|name| !matches!(&*name, "accept-encoding" | "origin"));
        if script.status() != 200 || is_made_anew {
            return;
        }
        let (bytes, scripts) = &mut *lock(&self.0);
        *bytes += script.body().len() + 1024;
        if *bytes > MAX_SCRIPT_BYTES {
            (*bytes, *scripts) = Default::default();
        } else {
            // The fetched bytes hold a share of the budget for bodies in flight.
            let body = Bytes::copy_from_slice(script.body());
            scripts.insert(key, Answer { body, ..Answer::lasting(script) });
        }
    }
}
