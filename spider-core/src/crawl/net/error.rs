//! What can go wrong in one HTTP exchange.

use std::error::Error;
use std::fmt;

use url::Url;

use super::address::PrivateAddress;
use super::handshake::Refusal;
use super::retry::Later;
use crate::crawl::base::{Cause, CrawlError, Failure, NO_INTERMEDIATE, Skip};
use crate::extract::{Page, with_causes};

pub(crate) type FetchResult<T = Page> = Result<T, FetchError>;

#[derive(Clone, Debug)]
pub(crate) enum FetchError {
    /// With the detail of its `Failure`.
    Failed(Cause, String),
    Timeout,
    CutBody(String),
    TooLarge(u64),
    /// The host has asked for a long rest.
    Paused,
    NoMirror,
    NotCached,
    /// Ours rather than the site's, so it ends the crawl.
    Fatal(String),
    Stopping,
}

pub(crate) type NetResult<T = Page> = Result<T, NoPage>;

/// Why a request gave no page.
#[derive(Clone, Debug)]
pub(crate) enum NoPage {
    Failed(Failure),
    Skipped(Skip, Url),
    Later(Later),
    /// The crawl is ending. A job keeps the request for its next run.
    Stopping,
    Fatal(CrawlError),
}

impl FetchError {
    pub fn of(error: reqwest::Error) -> Self {
        if let Some(private) = cause_of::<PrivateAddress>(&error) {
            return Self::Failed(Cause::PrivateAddress, private.to_string());
        }
        // rustls's error arrives inside several `io::Error`s, each of which hides its type.
        let refusal = Refusal::of(&error);
        match (error.is_builder(), describe(error)) {
            (true, text) => Self::Failed(Cause::BadRequest, text),
            (_, text) if let Some(start) = text.find(NO_INTERMEDIATE) => {
                Self::Failed(Cause::Certificate, text[start..].into())
            }
            (_, text) if let Some(refusal) = refusal => {
                Self::Failed(refusal.cause(), format!("{text}; {}", refusal.advice()))
            }
            (_, text) if text.contains("certificate verify failed") => Self::certificate(text),
            (_, text) if text.contains("invalid peer certificate") => Self::certificate(text),
            (_, text) => Self::Failed(Cause::Network, text),
        }
    }

    pub fn certificate(text: String) -> Self {
        Self::Failed(Cause::Certificate, text + "; to trust a private authority, use --ca-cert")
    }

    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Failed(Cause::Network | Cause::Proxy | Cause::Refused, _))
            || matches!(self, Self::Timeout | Self::CutBody(_))
    }

    pub fn at(self, url: &Url) -> NoPage {
        let cause = match &self {
            Self::NoMirror => return NoPage::Skipped(Skip::NoMirror, url.clone()),
            Self::Stopping => return NoPage::Stopping,
            Self::Fatal(message) => return NoPage::Fatal(CrawlError::failed(message)),
            Self::NotCached => Cause::NotCached,
            Self::Failed(cause, _) => cause.clone(),
            Self::Timeout => Cause::Timeout,
            Self::CutBody(_) => Cause::IncompleteBody,
            Self::TooLarge(_) => Cause::TooLarge,
            Self::Paused => Cause::Outage,
        };
        NoPage::Failed(Failure::new(url, cause, self))
    }
}

impl fmt::Display for FetchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Timeout => write!(f, "the download took, or stalled for, longer than --timeout"),
            Self::TooLarge(limit) => {
                write!(f, "it is over {limit} bytes; raise --max-body-size or --max-file-size")
            }
            Self::Paused => {
                f.write_str("its host has asked for a rest, so it goes back to the queue")
            }
            Self::NoMirror => write!(f, "its origin has no mirror"),
            Self::NotCached => write!(f, "--offline forbids fetching it"),
            Self::Stopping => write!(f, "the crawl is stopping"),
            Self::Failed(_, text) | Self::CutBody(text) | Self::Fatal(text) => f.write_str(text),
        }
    }
}

impl Error for FetchError {}

impl From<Failure> for NoPage {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl NoPage {
    /// For a request that was wanted by name, where being passed over is a failure too.
    pub fn skip_as_failure(self) -> Self {
        match self {
            Self::Skipped(Skip::Duplicate, _) => self,
            Self::Skipped(skip, url) => Failure::of_skip(&url, skip).into(),
            other => other,
        }
    }

    /// For a request outside a crawl, whose caller hears of every reason.
    pub fn split<T>(result: Result<T, Self>) -> Result<Result<T, Failure>, CrawlError> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(Self::Failed(failure)) => Ok(Err(failure)),
            Err(Self::Skipped(skip, url)) => Ok(Err(Failure::of_skip(&url, skip))),
            Err(Self::Later(_)) => Err(CrawlError::failed(FetchError::Paused.to_string())),
            Err(Self::Stopping) => Err(CrawlError::failed(FetchError::Stopping.to_string())),
            Err(Self::Fatal(error)) => Err(error),
        }
    }
}

/// The first of the error's causes that is an `E`.
pub(super) fn cause_of<E: Error + 'static>(error: &reqwest::Error) -> Option<&E> {
    std::iter::successors(error.source(), |&cause| cause.source())
        .find_map(|cause| cause.downcast_ref())
}

/// Gives the error's causes, since reqwest's own words only say "error sending request".
pub(super) fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let text = with_causes(error.source().unwrap_or(&error));
    let wrapped = text.split_once("): ").filter(|(start, _)| start.starts_with("client error"));
    wrapped.map_or(&*text, |(_, rest)| rest).into()
}

pub(super) fn damaged(error: std::io::Error) -> FetchError {
    FetchError::CutBody(format!("its compression is damaged: {error}"))
}
