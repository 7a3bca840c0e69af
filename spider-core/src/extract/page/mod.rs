//! A downloaded page.

pub(crate) mod article;
pub(crate) mod data;
pub(crate) mod drawing;
pub(crate) mod form;
mod fragment;
pub(crate) mod language;
pub(crate) mod links;
mod markdown;
pub(crate) mod pairs;
mod referrers;
pub(crate) mod resolve;
pub(crate) mod script_shell;

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use bytes::Bytes;
use http::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use jiff::Timestamp;
use typed_spider_select::{AsSelector, Document, Selection};
use url::Url;

use super::error::without_password;
use super::matches::{FieldMatches, ItemMatches};

/// Each field's name, and what came of it, in the order in which they were read.
type Trace = Mutex<Vec<(String, String)>>;

/// A response, with everything needed to read it. It is decoded and parsed at first use.
///
/// ```
/// use typed_spider::prelude::*;
///
/// let url = Url::parse("https://shop.example/tea/")?;
/// let page = Page::new(url, Some("text/html"), "<h1>Tea</h1><a href=green>Green</a>");
/// assert_eq!(page.select(css!("h1::text")).get().as_deref(), Some("Tea"));
/// assert_eq!(page.links()[0].as_str(), "https://shop.example/tea/green");
/// # Ok::<(), Error>(())
/// ```
pub struct Page {
    url: Url,
    /// Only after a redirect.
    requested_url: Option<Box<Url>>,
    session: Option<Arc<str>>,
    made_at: Timestamp,
    fetched_at: Option<Timestamp>,
    status: u16,
    headers: HeaderMap,
    body: Bytes,
    document: OnceLock<Document>,
    base: OnceLock<Option<Url>>,
    has_xml_base: OnceLock<bool>,
    language: OnceLock<Option<String>>,
    data: OnceLock<Box<data::Data>>,
    referrers: OnceLock<Box<referrers::Referrers>>,
    matches: Option<Arc<Mutex<Vec<FieldMatches>>>>,
    trace: Option<Arc<Trace>>,
    drawing: Option<Box<drawing::Drawing>>,
}

impl Page {
    /// A page with status 200, from its URL, its Content-Type header and its bytes.
    pub fn new(url: Url, content_type: Option<&str>, body: impl Into<Bytes>) -> Self {
        let content_type = content_type.and_then(|text| HeaderValue::from_str(text.trim()).ok());
        let headers = content_type.map(|value| (CONTENT_TYPE, value)).into_iter().collect();
        Self::from_response(url, 200, headers, body)
    }

    /// A page from all the parts of a response. The body must already be decompressed.
    pub fn from_response(
        url: Url,
        status: u16,
        headers: HeaderMap,
        body: impl Into<Bytes>,
    ) -> Self {
        let now = Timestamp::now();
        Self {
            url,
            requested_url: None,
            session: None,
            // Every feed can hold a time to the microsecond.
            made_at: Timestamp::from_microsecond(now.as_microsecond()).unwrap_or(now),
            fetched_at: None,
            status,
            headers,
            body: body.into(),
            document: OnceLock::new(),
            base: OnceLock::new(),
            has_xml_base: OnceLock::new(),
            language: OnceLock::new(),
            data: OnceLock::new(),
            referrers: OnceLock::new(),
            trace: None,
            matches: None,
            drawing: None,
        }
    }

    /// Where the page came from, after any redirects.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The URL that was asked for, before any redirects.
    pub fn requested_url(&self) -> &Url {
        self.requested_url.as_deref().unwrap_or(&self.url)
    }

    /// The page, as if a request for `url` had been redirected to it.
    #[must_use]
    pub fn with_requested_url(self, url: Url) -> Self {
        Self { requested_url: Some(url.into()), ..self }
    }

    /// The key of the [session](crate::Request::session) that fetched it, if that has one.
    pub fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    /// The page, as if the session with this key had fetched it.
    #[must_use]
    pub fn with_session(self, key: impl Into<Arc<str>>) -> Self {
        Self { session: Some(key.into()), ..self }
    }

    /// When the site last gave or confirmed the page. One from the cache keeps the time at which
    /// it was stored, until a 304 renews it. One made by hand has the time of its making.
    pub fn fetched_at(&self) -> Timestamp {
        self.fetched_at.unwrap_or(self.made_at)
    }

    /// The page, as if it had been fetched at `time`. Relative dates count from then.
    ///
    /// ```
    /// use typed_spider::prelude::*;
    ///
    /// let page = Page::new(Url::parse("https://shop.example/")?, None, "<p>yesterday");
    /// let page = page.with_fetched_at("2024-03-01T08:00:00Z".parse()?);
    /// assert_eq!(page.fetched_at().to_string(), "2024-03-01T08:00:00Z");
    /// # Ok::<(), Error>(())
    /// ```
    #[must_use]
    pub fn with_fetched_at(self, time: Timestamp) -> Self {
        Self { fetched_at: Some(time), ..self }
    }

    /// For a page that was made from one fetched at `time`, unless it has been given its own.
    pub(crate) fn or_fetched_at(self, time: Option<Timestamp>) -> Self {
        Self { fetched_at: self.fetched_at.or(time), ..self }
    }

    /// The HTTP status.
    pub fn status(&self) -> u16 {
        self.status
    }

    /// The response headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// The bytes, decompressed but not decoded.
    pub fn body(&self) -> &Bytes {
        &self.body
    }

    /// The body as text, decoded as a browser would.
    pub fn text(&self) -> &str {
        self.document().text()
    }

    /// The name of the encoding that the body is read in, such as `UTF-8` or `Shift_JIS`.
    pub fn encoding(&self) -> &'static str {
        self.document().encoding().name()
    }

    /// Everything that `selector` matches. A body of more than 512 MiB has no matches.
    pub fn select(&self, selector: impl AsSelector) -> Selection<'_> {
        self.document().select(selector)
    }

    /// From now on, the page keeps what each field that is read from it finds.
    pub(crate) fn traced(self) -> Self {
        Self { trace: Some(Arc::default()), ..self }
    }

    pub(crate) fn trace(&self) -> Option<&Trace> {
        self.trace.as_deref()
    }

    pub(crate) fn note(&self, field: &str, describe: impl FnOnce() -> String) {
        if let Some(mut trace) = self.trace().and_then(|trace| trace.lock().ok()) {
            trace.push((field.into(), describe()));
        }
    }

    /// From now on, the page counts the matches of the fields that are read from it.
    pub(crate) fn counted(self) -> Self {
        Self { matches: Some(Arc::default()), ..self }
    }

    pub(super) fn new_matches(&self) -> ItemMatches {
        ItemMatches::new(self.matches.is_some())
    }

    /// Only an item that was read whole counts, since one that fails may be of another kind of page.
    pub(super) fn count_matches(&self, item: &'static str, matches: &ItemMatches) {
        if let Some(mut totals) = self.matches.as_ref().and_then(|totals| totals.lock().ok()) {
            matches.add_to(&mut totals, item);
        }
    }

    pub(crate) fn take_matches(&self) -> Vec<FieldMatches> {
        let totals = self.matches.as_ref().and_then(|totals| totals.lock().ok());
        totals.map(|mut totals| std::mem::take(&mut *totals)).unwrap_or_default()
    }

    pub(crate) fn document(&self) -> &Document {
        self.document.get_or_init(|| {
            // Of several such headers, browsers take the last.
            let content_type = self.headers.get_all(CONTENT_TYPE).iter().next_back();
            let content_type = content_type.map(|value| String::from_utf8_lossy(value.as_bytes()));
            Document::new(content_type.as_deref(), self.body.clone())
        })
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page")
            .field("url", &without_password(&self.url).as_str())
            .field("status", &self.status)
            .field("len", &self.body.len())
            .finish_non_exhaustive()
    }
}
