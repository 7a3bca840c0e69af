//! What can go wrong: with one page, and with the whole crawl.

use std::fmt;
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

use super::cause::{Cause, Skip};
use crate::extract::{printable, quoted, without_password};

/// Why one request or page came to nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    url: Box<Url>,
    cause: Cause,
    detail: String,
    status: Option<u16>,
    #[serde(skip)]
    words: OnceLock<String>,
    #[serde(skip)]
    pub(crate) carried: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) session: Option<Box<str>>,
}

impl Failure {
    pub(crate) fn new(url: &Url, cause: Cause, detail: impl fmt::Display) -> Self {
        let url = without_password(url).into();
        let detail = printable(&detail.to_string());
        let status = if let Cause::Http(status) = cause { Some(status) } else { None };
        Self { url, cause, detail, status, words: OnceLock::new(), carried: None, session: None }
    }

    pub(crate) fn of_status(url: &Url, status: u16) -> Self {
        let reason =
            http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
        Self::new(url, Cause::Http(status), reason.unwrap_or_default())
    }

    pub(crate) fn of_skip(url: &Url, skip: Skip) -> Self {
        Self::new(url, Cause::Skipped(skip), "")
    }

    /// The URL that failed, which after a redirect is not the one first asked for.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The kind of failure in a few words, such as `HTTP 404` or `timeout`.
    pub fn cause(&self) -> &str {
        self.words.get_or_init(|| self.cause.to_string())
    }

    /// The same, for a program to match on.
    pub fn kind(&self) -> &Cause {
        &self.cause
    }

    /// The particulars.
    pub fn detail(&self) -> &str {
        &self.detail
    }

    /// The HTTP status, if that is the cause.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// The value that the request carried, if it is a `T`.
    pub fn carried<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.carried.as_deref()?).ok()
    }

    /// The key of the request's [session](crate::Request::session), if it has one.
    pub fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    /// Drops the query, which in a login may hold the password.
    pub(crate) fn without_query(mut self) -> Self {
        self.url.set_query(None);
        self
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = self.url.as_str();
        match &*self.detail {
            "" => write!(f, "{url:.300}: {}", self.cause),
            detail if self.cause == Cause::Extraction && detail.contains(url) => {
                f.write_str(detail)
            }
            detail if self.cause == Cause::Warning => write!(f, "{url:.300}: {detail}"),
            detail => write!(f, "{url:.300}: {}: {detail}", self.cause),
        }?;
        self.session.iter().try_for_each(|key| write!(f, " (in the session {})", quoted(key)))
    }
}

impl std::error::Error for Failure {}

/// Why a crawl could not start or go on, or did not do its job.
#[derive(Clone, Debug)]
pub struct CrawlError {
    message: String,
    is_usage: bool,
}

impl CrawlError {
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_usage: true }
    }

    pub(crate) fn failed(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_usage: false }
    }

    /// Whether the settings are wrong, so that no request was made.
    pub fn is_usage(&self) -> bool {
        self.is_usage
    }
}

impl fmt::Display for CrawlError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for CrawlError {}

pub(crate) type CrawlResult<T = ()> = Result<T, CrawlError>;
