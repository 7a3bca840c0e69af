//! `--cache`: responses on disk, a file for each request, so that a second run costs a site nothing.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use foldhash::HashSet;
use futures_util::future::BoxFuture;
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::error::{FetchError, FetchResult};
use super::identity::SessionId;
use super::retry;
use super::transport::{Exchange, Purpose, Trail, Transport};
use crate::crawl::base::{Cause, lock, off_thread};
use crate::crawl::settings::Settings;
use crate::crawl::summary::Status;
use crate::extract::{Fingerprint, Page, Parts, parse_header};

const FORMAT: u32 = 1;

pub(super) struct Cache {
    inner: Arc<dyn Transport>,
    status: Status,
    folder: PathBuf,
    offline: bool,
    refresh: bool,
    /// The redirects met in this run. One met again may be a gate, which has since set its cookie.
    redirects: Mutex<HashSet<Fingerprint>>,
    /// Whether the crawl lacks cookies that it would have had without the cache.
    lacks_cookies: AtomicBool,
}

/// The first line of an entry. The body follows it.
#[derive(Serialize, Deserialize)]
struct Head {
    format: u32,
    status: u16,
    /// Each character of a value stands for one byte.
    headers: Vec<(String, String)>,
    body_xxh3: u64,
    /// For each header that Vary names, a hash of what was sent. Without it, the entry does not say
    /// what headers it was fetched with, and serves for all.
    varied: Option<BTreeMap<String, u64>>,
    #[serde(default)]
    sets_cookies: bool,
    /// Without it, the file's own time stands in.
    fetched_at: Option<Timestamp>,
}

struct Stored {
    head: Head,
    page: Page,
}

impl Transport for Cache {
    fn send<'a>(&'a self, exchange: Exchange<'a>) -> BoxFuture<'a, FetchResult> {
        match exchange.purpose {
            Purpose::Page | Purpose::Sitemap | Purpose::Robots | Purpose::Resource(..) => {
                Box::pin(self.answer(exchange))
            }
            _ if self.offline => Box::pin(async { Err(FetchError::NotCached) }),
            _ => self.inner.send(exchange),
        }
    }

    fn check(&self, url: &Url) -> Result<(), FetchError> {
        self.inner.check(url)
    }
}

impl Cache {
    /// `inner` itself, if the settings have no cache.
    pub fn around(
        inner: impl Transport + 'static,
        settings: &Settings,
        status: &Status,
    ) -> Arc<dyn Transport> {
        let settings = &settings.inspection;
        let Some(folder) = settings.cache.clone() else { return Arc::new(inner) };
        Arc::new(Self {
            inner: Arc::new(inner),
            status: status.clone(),
            folder,
            offline: settings.offline,
            refresh: settings.refresh,
            redirects: Mutex::default(),
            lacks_cookies: settings.offline.into(),
        })
    }

    async fn answer(&self, exchange: Exchange<'_>) -> FetchResult {
        let mut request = exchange.request.clone();
        let configured = exchange.identity.configured_headers(&request, exchange.access());
        let sent = exchange.headers();
        let is_retry = exchange.tries.retries > 0;
        // A crawl has one robots.txt, whichever session comes to it first.
        let session = if exchange.purpose == Purpose::Robots {
            &SessionId::FIRST
        } else {
            &exchange.identity.id
        };
        let plain_key = with_headers(session.fingerprint(&request), &request.extras().headers);
        let key = with_headers(plain_key, &configured);
        let mut stored = self.load(key, &request.url).await?;
        if stored.is_none() && key != plain_key {
            stored = self.load(plain_key, &request.url).await?;
            stored = stored.filter(|stored| stored.head.varied.is_none());
        }
        let is_met_again = || !lock(&self.redirects).insert(key);
        // A retry means that the spider's own `fetch` has refused what is stored.
        let stored = stored.filter(|stored| self.fits(&stored.head, &sent)).filter(|stored| {
            self.offline || !(is_retry || is_redirect(&stored.page) && is_met_again())
        });
        let leave_trail = |key, is_from_cache| {
            let entries = vec![self.path_of(key)];
            lock(&exchange.attempt.trail).extend(Trail { entries, is_from_cache });
        };
        match stored {
            Some(Stored { head, page }) if !self.refresh => {
                leave_trail(if head.varied.is_some() { key } else { plain_key }, true);
                self.lacks_cookies.fetch_or(head.sets_cookies, Ordering::Relaxed);
                let age = Timestamp::now().duration_since(page.fetched_at());
                self.status.summary().note_cache_hit(age.try_into().unwrap_or_default());
                return Ok(page);
            }
            None if self.offline => return Err(FetchError::NotCached),
            _ => {}
        }
        let validated = stored.filter(|stored| add_validators(&stored.page, &mut request));
        let mut page = self.inner.send(Exchange { request: &request, ..exchange }).await?;
        leave_trail(key, false);
        let mut sets_cookies = page.headers().contains_key(header::SET_COOKIE);
        // A page that the site has confirmed is stored again, so that its age counts from now.
        if let Some(stored) = validated.filter(|_| page.status() == 304) {
            sets_cookies |= stored.head.sets_cookies;
            if let Some(received) = &mut *lock(&exchange.attempt.received) {
                received.stored_at = Some(stored.page.fetched_at());
            }
            page = stored.page.with_fetched_at(page.fetched_at());
        }
        if is_redirect(&page) {
            is_met_again();
        }
        if is_worth_keeping(page.status(), exchange.purpose) {
            // A response is stored only once the spider's own `fetch` has accepted it.
            let head = Head::of(&page, &sent, sets_cookies);
            let store = store(self.path_of(key), head, page.body().clone());
            lock(&exchange.attempt.on_accept).push(Box::pin(store));
        }
        Ok(page)
    }

    fn path_of(&self, key: Fingerprint) -> PathBuf {
        let name = key.to_string();
        self.folder.join(&name[..2]).join(&name)
    }

    async fn load(&self, key: Fingerprint, url: &Url) -> Result<Option<Stored>, FetchError> {
        let detail = |error| format!("{}: {error}", self.path_of(key).display());
        let path = self.path_of(key);
        let url = url.clone();
        match off_thread(move || read(&path, url)).await.ok_or(FetchError::Stopping)? {
            Err(_) if self.refresh => Ok(None),
            stored => stored.map_err(|error| FetchError::Failed(Cause::BadCache, detail(error))),
        }
    }

    /// Cookies are not stored, so a run that the cache has kept from getting any is not held to them.
    /// Nor is any run held to a Referer, since another page may be the first to link to this one.
    fn fits(&self, head: &Head, sent: &HeaderMap) -> bool {
        let is_excused = |name: &str| {
            name == header::REFERER
                || name == header::COOKIE
                    && self.lacks_cookies.load(Ordering::Relaxed)
                    && (self.offline || !sent.contains_key(name))
        };
        let mut varied = head.varied.iter().flatten();
        varied.all(|(name, &hash)| hash == hash_of(sent, name) || is_excused(name))
    }
}

impl Head {
    fn of(page: &Page, sent: &HeaderMap, sets_cookies: bool) -> Self {
        let text = |value: &HeaderValue| value.as_bytes().iter().copied().map(char::from).collect();
        let headers = page.headers().iter().filter(|(name, _)| !is_secret(name));
        let lists = page.headers().get_all(header::VARY).iter().flat_map(HeaderValue::to_str);
        let names = lists.flat_map(|list| list.split(',')).map(|name| name.trim().to_lowercase());
        // Bodies are stored decompressed.
        let names = names.filter(|name| name != header::ACCEPT_ENCODING.as_str());
        let varied = names.map(|name| (name.clone(), hash_of(sent, &name)));
        Self {
            format: FORMAT,
            status: page.status(),
            headers: headers.map(|(name, value)| (name.to_string(), text(value))).collect(),
            body_xxh3: xxh3_64(page.body()),
            varied: Some(varied.collect()),
            sets_cookies,
            fetched_at: Some(page.fetched_at()),
        }
    }
}

/// Our version is left out of the User-Agent, so that a cache outlasts an upgrade.
fn hash_of(sent: &HeaderMap, name: &str) -> u64 {
    let value = sent.get(name).map_or(&[][..], HeaderValue::as_bytes);
    let version = concat!("typed-spider/", env!("CARGO_PKG_VERSION"));
    xxh3_64(value.strip_suffix(version.as_bytes()).unwrap_or(value))
}

/// Headers that were set by hand may choose the response, as a page number or a language does.
fn with_headers(key: Fingerprint, headers: &HeaderMap) -> Fingerprint {
    let mut headers: Vec<_> = headers.iter().collect();
    headers.sort_by_key(|(name, _)| name.as_str());
    headers.into_iter().fold(key, |key, (name, value)| key.and(name).and(value))
}

fn is_redirect(page: &Page) -> bool {
    (300..400).contains(&page.status())
}

/// That a page is gone is an answer. So is any refusal of robots.txt, which means there is none.
fn is_worth_keeping(status: u16, purpose: Purpose) -> bool {
    matches!(status, 200..304 | 307 | 308 | 404 | 410)
        || purpose == Purpose::Robots && status < 500 && !retry::is_transient(status)
}

/// Says whether the stored page has any.
fn add_validators(stored: &Page, request: &mut Parts) -> bool {
    let pairs =
        [(header::ETAG, header::IF_NONE_MATCH), (header::LAST_MODIFIED, header::IF_MODIFIED_SINCE)];
    let condition = |(validator, name)| Some((name, stored.headers().get(validator)?.clone()));
    let conditions: HeaderMap = pairs.into_iter().filter_map(condition).collect();
    let is_conditional = !conditions.is_empty() && request.extras().method == http::Method::GET;
    if is_conditional {
        request.extras_mut().headers.extend(conditions);
    }
    is_conditional
}

pub(super) fn is_secret(name: &HeaderName) -> bool {
    let words = ["auth", "cookie", "csrf", "key", "secret", "session", "token", "xsrf"];
    words.iter().any(|word| name.as_str().contains(word))
}

fn read(path: &Path, url: Url) -> io::Result<Option<Stored>> {
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        bytes => Bytes::from(bytes?),
    };
    let modified = Timestamp::try_from(path.metadata()?.modified()?).map_err(io::Error::other)?;
    let parse = || {
        let line = bytes.iter().position(|&byte| byte == b'\n')?;
        let head: Head = serde_json::from_slice(&bytes[..line]).ok()?;
        let body = bytes.slice(line + 1..);
        let headers = head.headers.iter().map(|(name, value)| {
            parse_header(name, &value.chars().map(|byte| byte as u8).collect::<Vec<_>>()).ok()
        });
        let headers = headers.collect::<Option<_>>()?;
        let is_whole = head.format <= FORMAT && head.body_xxh3 == xxh3_64(&body);
        let page = Page::from_response(url, head.status, headers, body);
        let page = page.with_fetched_at(head.fetched_at.unwrap_or(modified));
        is_whole.then_some(Stored { head, page })
    };
    let damaged = "it is damaged or of a newer format; delete it, or pass --refresh";
    parse().map(Some).ok_or_else(|| io::Error::other(damaged))
}

/// A temporary file is its owner's alone, and moving it into place shows all of it or none.
async fn store(path: PathBuf, head: Head, body: Bytes) -> FetchResult<()> {
    let name = path.display().to_string();
    let write = move || -> io::Result<()> {
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all((serde_json::to_string(&head)? + "\n").as_bytes())?;
        file.write_all(&body)?;
        Ok(file.persist(&path).map(drop)?)
    };
    let written = off_thread(write).await.ok_or(FetchError::Stopping)?;
    written.map_err(|error| FetchError::Fatal(format!("cannot write {name}: {error}")))
}
