//! The records that an exchange or a saved file becomes.

use std::borrow::Cow;

use bytes::Bytes;
use http::header::{self, HeaderMap};
use http::{Method, Version};
use jiff::Timestamp;
use url::Url;

use super::{key, secrets};
use crate::crawl::formats::codings;
use crate::crawl::formats::warc::{Draft, request_head, response_head};
use crate::crawl::net::transport::{Exchange, Purpose, Received};
use crate::extract::{Fingerprint, Page, Parts};

const NOT_MODIFIED: &str = "http://netpreserve.org/warc/1.1/revisit/server-not-modified";
const RESPONSE: &str = "application/http;msgtype=response";

/// One exchange. It has `received` unless the cache has answered by itself.
pub(super) struct Capture<'a> {
    exchange: &'a Exchange<'a>,
    page: &'a Page,
    received: Option<&'a Received>,
    sent: Cow<'a, HeaderMap>,
    url: Cow<'a, Url>,
    pub is_ambiguous: bool,
}

impl<'a> Capture<'a> {
    pub fn new(exchange: &'a Exchange, page: &'a Page, received: Option<&'a Received>) -> Self {
        let sent = match received {
            Some(received) => Cow::Borrowed(&received.sent),
            None => Cow::Owned(exchange.headers()),
        };
        let url = secrets::url(&exchange.request.url);
        Self { exchange, page, received, sent, url, is_ambiguous: false }
    }

    /// The request, and then the response. An archive needs no other, so a page that a 304 has
    /// confirmed comes with the copy that the cache had.
    pub fn drafts(&self) -> Vec<Draft> {
        let page = self.page;
        let Some(not_modified) = self.received.and_then(|got| got.not_modified.as_ref()) else {
            let response = self.response(self.answer("response"));
            return vec![self.request(&response), response];
        };
        let revisit = self.answer("revisit").field("WARC-Profile", NOT_MODIFIED);
        let headers = secrets::response_headers(not_modified, &self.sent);
        let revisit = revisit.head(response_head(304, &headers));
        let request = self.request(&revisit);
        let Some(stored_at) = self.received.and_then(|received| received.stored_at) else {
            return vec![request, revisit];
        };
        let copy = draft("response", stored_at, &self.url, key::of_exchange(self.exchange));
        let copy = copy.field(key::PURPOSE, "copy").field("Content-Type", RESPONSE);
        let copy = self.with_body(copy, page.body().clone(), false);
        let revisit = revisit
            .field("WARC-Refers-To", &copy.id)
            .field("WARC-Refers-To-Target-URI", self.url.as_str())
            .field("WARC-Refers-To-Date", &stored_at.to_string())
            .field("WARC-Payload-Digest", &copy.payload_digest());
        vec![copy, request, revisit]
    }

    /// The request, and a response that lacks its payload of `len` bytes.
    pub fn drafts_of_file(&self, len: u64) -> (Draft, Draft) {
        let response = self.answer("response").head(self.head(len, false));
        (self.request(&response), response)
    }

    fn answer(&self, kind: &str) -> Draft {
        let Exchange { request, purpose, tries, .. } = self.exchange;
        let answer =
            draft(kind, self.page.fetched_at(), &self.url, key::of_exchange(self.exchange));
        let mut answer = key::with_session(answer, key::session_of(self.exchange));
        let purpose = match purpose {
            Purpose::Robots => Some("robots"),
            Purpose::Sitemap => Some("sitemap"),
            Purpose::Resource(..) => Some("resource"),
            Purpose::File(_) => Some("file"),
            // A scan takes the route's drawing for its page.
            _ if tries.is_for_route && self.page.status() < 300 => Some("route"),
            _ if request.extras().method == Method::HEAD => Some("head"),
            _ => request.extras().render.as_ref().map(|_| key::TO_DRAW),
        };
        if let Some(purpose) = purpose {
            answer = answer.field(key::PURPOSE, purpose);
        }
        if self.is_ambiguous {
            answer = answer.field(key::AMBIGUOUS, "true");
        }
        if let Some(address) = self.received.and_then(|received| received.address) {
            answer = answer.field("WARC-IP-Address", &address.to_string());
        }
        if self.received.is_some_and(|received| received.version == Version::HTTP_2) {
            answer = answer.field("WARC-Protocol", "h2");
        }
        answer.field("Content-Type", RESPONSE)
    }

    fn response(&self, draft: Draft) -> Draft {
        match self.received.and_then(|received| received.coded.clone()) {
            Some(coded) => self.with_body(draft, coded, true),
            None => self.with_body(draft, self.page.body().clone(), false),
        }
    }

    fn with_body(&self, draft: Draft, body: Bytes, is_coded: bool) -> Draft {
        draft.head(self.head(body.len() as u64, is_coded)).payload(body, is_coded)
    }

    /// Its headers fit the body as it is stored: without chunks, and compressed only if `is_coded`.
    fn head(&self, len: u64, is_coded: bool) -> Vec<u8> {
        let mut headers = secrets::response_headers(self.page.headers(), &self.sent);
        headers.remove(header::TRANSFER_ENCODING);
        if self.exchange.request.extras().method != Method::HEAD {
            headers.insert(header::CONTENT_LENGTH, len.into());
            if !is_coded && !codings(&headers).is_ok_and(|codings| codings.is_empty()) {
                headers.remove(header::CONTENT_ENCODING);
            }
        }
        response_head(self.page.status(), &headers)
    }

    fn request(&self, answer: &Draft) -> Draft {
        let extras = self.exchange.request.extras();
        let body = secrets::body(&extras.body);
        let mut headers = secrets::request_headers(&self.sent);
        if !body.is_empty() {
            headers.insert(header::CONTENT_LENGTH, body.len().into());
        }
        let request = Draft::new("request", self.page.fetched_at())
            .field("WARC-Target-URI", self.url.as_str())
            .field("WARC-Concurrent-To", &answer.id)
            .field("Content-Type", "application/http;msgtype=request")
            .head(request_head(&extras.method, &self.url, &headers));
        if body.is_empty() { request } else { request.payload(body, false) }
    }
}

pub(super) fn draft(kind: &str, date: Timestamp, url: &Url, key: Fingerprint) -> Draft {
    Draft::new(kind, date).field("WARC-Target-URI", url.as_str()).field(key::KEY, &key.to_string())
}

/// A download that was already on disk, without its payload.
pub(super) fn saved_file(request: &Parts, date: Timestamp, media_type: &str) -> Draft {
    let key = key::of_download(request);
    let draft = draft("resource", date, &secrets::url(&request.url), key);
    draft.field(key::PURPOSE, "file").field("Content-Type", media_type)
}
