//! The one seam between a session and whatever answers its requests.

use std::io;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{HeaderMap, Version};
use jiff::Timestamp;
use url::Url;

use super::cookies::Access;
use super::error::FetchError;
use super::identity::Identity;
use super::retry::Tries;
use crate::extract::{Page, Parts};

/// Takes a request as it is sent, and gives the response as it is received, whatever its status.
/// The wire and the mock implement it, as a replay does, and the cache and the recorder wrap another.
pub(crate) trait Transport: Send + Sync {
    fn send<'a>(&'a self, exchange: Exchange<'a>) -> BoxFuture<'a, Result<Page, FetchError>>;

    /// Refuses a URL that it would never fetch, before its robots.txt is asked for.
    fn check(&self, _url: &Url) -> Result<(), FetchError> {
        Ok(())
    }

    /// Whether its pages are real ones, whose scripts can be run.
    #[cfg_attr(not(feature = "browser"), allow(dead_code))]
    fn is_live(&self) -> bool {
        true
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Exchange<'a> {
    pub request: &'a Parts,
    pub purpose: Purpose<'a>,
    pub tries: Tries,
    pub identity: &'a Identity,
    pub attempt: &'a Attempt,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose<'a> {
    Page,
    Sitemap,
    Robots,
    /// A request of a login, or of a page that it draws. It is never stored.
    Login(Access),
    /// It asks only whether the host answers.
    Probe,
    /// A request that a rendered page makes. It holds a clone of this while it is on the wire.
    #[cfg_attr(not(feature = "browser"), expect(dead_code))]
    Resource(&'a Arc<()>, Access),
    /// The body goes to this file.
    File(&'a Path),
    /// The response that `--scan` has read, and given this number.
    Scanned(u64),
}

/// What one call of the spider's `fetch` has done so far.
#[derive(Default)]
pub(crate) struct Attempt {
    /// Each exchange that is under way holds a clone.
    pub under_way: Arc<()>,
    /// That of the latest response.
    pub fetched_at: Mutex<Option<Timestamp>>,
    /// A copy of the latest response, if it is one that only a guest is meant to get.
    pub for_guests: Mutex<Option<Page>>,
    /// Only if the crawl keeps an archive.
    pub received: Mutex<Option<Box<Received>>>,
    pub trail: Mutex<Trail>,
    /// What is to be done if the spider accepts the response.
    pub on_accept: Mutex<Vec<BoxFuture<'static, Result<(), FetchError>>>>,
}

/// What went over the wire, as far as the page does not show it.
pub(crate) struct Received {
    pub sent: HeaderMap,
    pub version: Version,
    /// The server's, unless a proxy or a mirror stood between.
    pub address: Option<IpAddr>,
    /// The body as it came, if that was compressed.
    pub coded: Option<Bytes>,
    /// The headers of a 304, and the time of the copy that the cache has given in its place.
    pub not_modified: Option<HeaderMap>,
    pub stored_at: Option<Timestamp>,
}

/// What the cache has of a page and of the redirects that led to it.
#[derive(Default)]
pub(crate) struct Trail {
    pub(super) entries: Vec<PathBuf>,
    /// Whether the latest response came without asking the site.
    pub(super) is_from_cache: bool,
}

impl Trail {
    pub(super) fn extend(&mut self, later: Self) {
        self.entries.extend(later.entries);
        self.is_from_cache = later.is_from_cache;
    }

    pub(super) async fn evict(self) -> Result<(), FetchError> {
        for path in self.entries {
            if let Err(error) = tokio::fs::remove_file(&path).await
                && error.kind() != io::ErrorKind::NotFound
            {
                return Err(FetchError::Fatal(format!(
                    "cannot remove {}: {error}",
                    path.display()
                )));
            }
        }
        Ok(())
    }
}

impl Exchange<'_> {
    /// Ask at the last moment, since cookies may change while a request waits for its turn.
    pub fn headers(&self) -> HeaderMap {
        let is_file = matches!(self.purpose, Purpose::File(_));
        self.identity.headers_for(self.request, self.access(), is_file)
    }

    pub fn access(&self) -> Access {
        match self.purpose {
            Purpose::Login(access) | Purpose::Resource(_, access) => access,
            _ => Access::Full,
        }
    }
}
