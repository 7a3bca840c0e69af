//! `--cache`: responses on disk, a file for each request, so that a second run costs a site nothing.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bytes::Bytes;
use foldhash::HashSet;
use http::header::{self, HeaderMap, HeaderName};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::fault::Fault;
use super::{Purpose, retry};
use crate::engine::off_thread;
use crate::request::{Parts, parse_header};
use crate::sync::lock;
use crate::{Fingerprint, Page, Settings};

const FORMAT: u32 = 1;

pub(super) struct Cache {
    folder: PathBuf,
    offline: bool,
    refresh: bool,
    /// The redirects met in this run. One met again may be a gate, which has since set its cookie.
    redirects: Mutex<HashSet<Fingerprint>>,
}

/// The first line of an entry. The body follows it.
#[derive(Serialize, Deserialize)]
struct Head {
    format: u32,
    status: u16,
    /// Each character of a value stands for one byte.
    headers: Vec<(String, String)>,
    body_xxh3: u64,
}

impl Cache {
    pub fn new(settings: &Settings) -> Option<Self> {
        let Settings { offline, refresh, .. } = *settings;
        Some(Self {
            folder: settings.cache.clone()?,
            offline,
            refresh,
            redirects: Mutex::default(),
        })
    }

    /// The stored response, or else that of `send`, which is then stored.
    pub async fn answer<Sent: Future<Output = Result<Page, Fault>>>(
        &self,
        mut request: Parts,
        purpose: Purpose<'_>,
        is_retry: bool,
        send: impl FnOnce(Parts) -> Sent,
    ) -> Result<Page, Fault> {
        if matches!(purpose, Purpose::Login | Purpose::File(_)) {
            return if self.offline { Err(Fault::NotCached) } else { send(request).await };
        }
        let key = key_of(&request);
        let name = key.to_string();
        let path = self.folder.join(&name[..2]).join(&name);
        let (url, source) = (request.url.clone(), path.clone());
        let stored = match off_thread(move || read(&source)).await.ok_or(Fault::Stopping)? {
            Err(_) if self.refresh => None,
            Err(error) => return Err(Fault::Cache(format!("{}: {error}", path.display()))),
            Ok(stored) => stored,
        };
        let stored =
            stored.map(|(status, headers, body)| Page::from_response(url, status, headers, body));
        let is_met_again = || !lock(&self.redirects).insert(key);
        // A retry means that the spider's own `fetch` has refused what is stored.
        let stored = stored
            .filter(|page| self.offline || !(is_retry || is_redirect(page) && is_met_again()));
        match stored {
            Some(page) if !self.refresh => return Ok(page),
            None if self.offline => return Err(Fault::NotCached),
            _ => {}
        }
        let validated = stored.filter(|page| add_validators(page, &mut request));
        let page = send(request).await?;
        if let Some(stored) = validated.filter(|_| page.status() == 304) {
            return Ok(stored);
        }
        if is_redirect(&page) {
            is_met_again();
        }
        if !is_worth_keeping(page.status(), purpose) {
            return Ok(page);
        }
        let store = move || match write(&path, &page) {
            Ok(()) => Ok(page),
            Err(error) => Err(Fault::Fatal(format!("cannot write {}: {error}", path.display()))),
        };
        off_thread(store).await.ok_or(Fault::Stopping)?
    }
}

/// Headers that were set by hand may choose the response, as a page number or a language does.
fn key_of(request: &Parts) -> Fingerprint {
    let mut headers: Vec<_> = request.extras().headers.iter().collect();
    headers.sort_by_key(|(name, _)| name.as_str());
    headers.into_iter().fold(request.fingerprint(), |key, (name, value)| key.and(name).and(value))
}

fn is_redirect(page: &Page) -> bool {
    (300..400).contains(&page.status())
}

/// That a page is gone is an answer. So is any refusal of robots.txt, which means there is none.
fn is_worth_keeping(status: u16, purpose: Purpose) -> bool {
    matches!(status, 200..304 | 307 | 308 | 404 | 410)
        || purpose == Purpose::Robots && status < 500 && !retry::is_passing(status)
}

/// Says whether the stored page has any.
fn add_validators(stored: &Page, request: &mut Parts) -> bool {
    let pairs =
        [(header::ETAG, header::IF_NONE_MATCH), (header::LAST_MODIFIED, header::IF_MODIFIED_SINCE)];
    let conditions: HeaderMap = pairs
        .into_iter()
        .filter_map(|(validator, condition)| {
            Some((condition, stored.headers().get(validator)?.clone()))
        })
        .collect();
    let is_conditional = !conditions.is_empty() && request.extras().method == http::Method::GET;
    if is_conditional {
        request.extras_mut().headers.extend(conditions);
    }
    is_conditional
}

fn is_secret(name: &HeaderName) -> bool {
    let words = ["auth", "cookie", "csrf", "key", "secret", "session", "token", "xsrf"];
    words.iter().any(|word| name.as_str().contains(word))
}

fn read(path: &Path) -> io::Result<Option<(u16, HeaderMap, Bytes)>> {
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        bytes => Bytes::from(bytes?),
    };
    let parse = || {
        let line = bytes.iter().position(|&byte| byte == b'\n')?;
        let (head, body) =
            (serde_json::from_slice::<Head>(&bytes[..line]).ok()?, bytes.slice(line + 1..));
        let headers = head.headers.iter().map(|(name, value)| {
            parse_header(name, &value.chars().map(|byte| byte as u8).collect::<Vec<_>>()).ok()
        });
        let is_whole = head.format <= FORMAT && head.body_xxh3 == xxh3_64(&body);
        is_whole.then_some((head.status, headers.collect::<Option<_>>()?, body))
    };
    let damaged = "it is damaged or of a newer format; delete it, or pass --refresh";
    parse().map(Some).ok_or_else(|| io::Error::other(damaged))
}

/// A temporary file is its owner's alone, and moving it into place shows all of it or none.
fn write(path: &Path, page: &Page) -> io::Result<()> {
    let headers =
        page.headers().iter().filter(|(name, _)| !is_secret(name)).map(|(name, value)| {
            (name.to_string(), value.as_bytes().iter().copied().map(char::from).collect())
        });
    let (status, body_xxh3) = (page.status(), xxh3_64(page.body()));
    let head = serde_json::to_string(&Head {
        format: FORMAT,
        status,
        headers: headers.collect(),
        body_xxh3,
    })?;
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all((head + "\n").as_bytes())?;
    file.write_all(page.body())?;
    Ok(file.persist(path).map(drop)?)
}
