//! Fetches the files that a page's items name, before those items are stored.

use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};
use std::time::{SystemTime, UNIX_EPOCH};

use data_url::DataUrl;
use foldhash::{HashMap, HashSet};
use futures_util::{StreamExt, stream};
use http::header::{IF_MODIFIED_SINCE, LAST_MODIFIED};
use sha2::{Digest, Sha256};
use tempfile::TempPath;
use tokio::io::AsyncReadExt;
use url::Url;
use xxhash_rust::xxh3::xxh3_128;

use super::file_type;
use super::login::{Login, StaysLoggedIn};
use crate::crawl::base::{Cause, CrawlError, Failure, lock, off_thread, unique_id};
use crate::crawl::net::{FetchError, NetResult, NoPage, Purpose};
use crate::crawl::settings::Settings;
use crate::crawl::summary::Tally;
use crate::extract::{Download, Outcome, Page, Referrer, Request, is_web};

const DRAFT_ENDING: &str = ".typed-spider.part";

/// The files being fetched, so that two pages which name one take turns.
pub(super) struct Files {
    settings: Arc<Settings>,
    turns: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
    /// The hashes of the names of those that the site has given or confirmed, if the run asks again.
    current: Mutex<HashSet<u128>>,
    swept: tokio::sync::OnceCell<()>,
}

impl Files {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self {
            settings,
            turns: Mutex::default(),
            current: Mutex::default(),
            swept: Default::default(),
        }
    }

    fn turn(&self, name: &str) -> Arc<tokio::sync::Mutex<()>> {
        let mut files = lock(&self.turns);
        files.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            files.retain(|_, turn| turn.strong_count() > 0);
            let turn = Arc::default();
            files.insert(name.into(), Arc::downgrade(&turn));
            turn
        })
    }
}

/// A file that cannot be fetched fails alone: its item is kept, with the reason.
pub(super) async fn download_all(
    files: &Files,
    login: &Login,
    downloads: Vec<(Option<Referrer>, Download)>,
    tally: &mut Tally,
) -> NetResult<()> {
    let one = |(referrer, download): (_, Download)| async move {
        (fetch(files, login, download.url(), referrer).await, download)
    };
    let at_once = files.settings.fetching.concurrency.min(16);
    let mut results = stream::iter(downloads).map(one).buffer_unordered(at_once);
    while let Some((result, download)) = results.next().await {
        match result.map_err(NoPage::skip_as_failure) {
            Ok(outcome) => _ = download.settle(outcome),
            Err(NoPage::Failed(failure)) => {
                let error = Some(failure.cause().into());
                if download.settle(Outcome { error, ..Outcome::default() }) {
                    let cause = Cause::Download(failure.kind().clone().into());
                    tally.failed_files.push(Failure::new(failure.url(), cause, failure.detail()));
                }
            }
            Err(other) => return Err(other),
        }
    }
    Ok(())
}

async fn fetch(
    files: &Files,
    login: &Login,
    url: &Url,
    referrer: Option<Referrer>,
) -> NetResult<Outcome> {
    let is_inline = url.scheme() == "data";
    if !is_web(url) && !is_inline {
        return Err(Failure::new(url, Cause::NotWeb, "").into());
    }
    let mut request = Request::from(url.clone());
    request.parts.referrer = referrer;
    // Each account may be given its own file at one URL.
    request.parts.inherit_session(login.session.identity.id.key());
    // A fingerprint takes the order in a query not to matter, but in data it does.
    let name = if is_inline {
        format!("{:032x}", xxh3_128(url.as_str().as_bytes()))
    } else {
        request.fingerprint().to_string()
    };
    let turn = files.turn(&name);
    let _turn = turn.lock().await;

    let folder = &files.settings.output.files;
    let stem = folder.join(&name);
    let on_disk = |error: io::Error| {
        let message = format!("cannot keep files in {}: {error}", folder.display());
        NoPage::Fatal(CrawlError::failed(message))
    };
    let mut names = file_type::extensions().map(|extension| stem.with_extension(extension));
    let old = names.find(|path| path.exists());
    let asks_again = files.settings.inspection.refresh && !is_inline;
    let hash = xxh3_128(name.as_bytes());
    let recorder = login.session.network.recorder.as_ref().filter(|_| !is_inline);
    let recorder = recorder.filter(|recorder| recorder.note_download(&request.parts));
    // An archive needs the file even if it has not come over the wire.
    let mut is_fetched = false;
    let path = match old {
        Some(path) if !asks_again || lock(&files.current).contains(&hash) => path,
        old => 'saved: {
            if let Some(date) = old.as_deref().and_then(modified) {
                request = request.header(IF_MODIFIED_SINCE.as_str(), date);
            }
            tokio::fs::create_dir_all(folder).await.map_err(on_disk)?;
            let owned = folder.clone();
            files.swept.get_or_init(async || _ = off_thread(move || sweep(&owned)).await).await;
            // Another process may be fetching the same file into the same folder.
            let draft = stem.with_extension(unique_id() + DRAFT_ENDING);
            let draft = TempPath::try_from_path(draft).map_err(on_disk)?;
            let fetch = async {
                let mut rounds = login.rounds();
                loop {
                    rounds.begin().await?;
                    let mut request = request.parts.clone();
                    let policy = &mut StaysLoggedIn { login, url, has_copy: old.is_some() };
                    let result =
                        login.session.fetch(&mut request, Purpose::File(&draft), policy).await;
                    if !rounds.goes_on(&result) {
                        return result;
                    }
                }
            };
            let response = if is_inline {
                decode_data(url, files.settings.fetching.max_file_size)?
            } else {
                fetch.await?
            };
            if let Some(old) = old.as_ref().filter(|_| response.status() == 304) {
                break 'saved old.clone();
            }
            is_fetched = true;
            // The spider's own `fetch` may answer without the network, and so without a file.
            if !response.body().is_empty() {
                tokio::fs::write(&draft, response.body()).await.map_err(on_disk)?;
            }
            let head = read_head(&draft).await.map_err(on_disk)?;
            let path = stem.with_extension(check(url, &response, head)?);
            date_as_served(&draft, &response);
            tokio::fs::rename(&draft, &path).await.map_err(on_disk)?;
            if let Some(old) = old.as_ref().filter(|old| **old != path) {
                tokio::fs::remove_file(old).await.map_err(on_disk)?;
            }
            path
        }
    };
    if let Some(recorder) = recorder.filter(|_| !is_fetched) {
        let media_type = file_type::media_type(&path);
        recorder.add_saved(&request.parts, &path, &media_type, asks_again).await?;
    }
    if asks_again {
        lock(&files.current).insert(hash);
    }
    let (sha256, path) =
        off_thread(move || (checksum(&path), path)).await.ok_or(NoPage::Stopping)?;
    Ok(Outcome { path: Some(path), sha256: Some(sha256.map_err(on_disk)?), error: None })
}

/// The file's time as an HTTP date, unless it is before 1970 or in the future.
fn modified(path: &Path) -> Option<String> {
    let time = path.metadata().ok()?.modified().ok()?;
    (UNIX_EPOCH..=SystemTime::now()).contains(&time).then(|| httpdate::fmt_http_date(time))
}

/// Many servers confirm a file only for the very date that they gave it. If that cannot be kept, a
/// later run merely fetches the file again.
fn date_as_served(path: &Path, response: &Page) -> Option<()> {
    let time = httpdate::parse_http_date(response.headers().get(LAST_MODIFIED)?.to_str().ok()?);
    std::fs::File::options().write(true).open(path).ok()?.set_modified(time.ok()?).ok()
}

/// Removes the drafts that killed crawls have left. A live one holds a lock on its own.
fn sweep(folder: &Path) {
    for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        let is_left = || std::fs::File::open(&path).is_ok_and(|file| file.try_lock().is_ok());
        if path.to_string_lossy().ends_with(DRAFT_ENDING) && is_left() {
            let _ = std::fs::remove_file(path);
        }
    }
}

fn decode_data(url: &Url, limit: u64) -> NetResult {
    let bad = |detail: String| Failure::new(url, Cause::BadDataUrl, detail);
    let data = DataUrl::process(url.as_str()).map_err(|error| bad(error.to_string()))?;
    let (body, _) = data.decode_to_vec().map_err(|error| bad(error.to_string()))?;
    if body.len() as u64 > limit {
        return Err(FetchError::TooLarge(limit).at(url));
    }
    Ok(Page::new(url.clone(), Some(&data.mime_type().to_string()), body))
}

/// The first bytes of the file, if there is one.
async fn read_head(path: &Path) -> io::Result<Option<Vec<u8>>> {
    if !path.exists() {
        return Ok(None);
    }
    let mut head = Vec::new();
    let file = tokio::fs::File::open(path).await?;
    file.take(file_type::HEAD_LEN).read_to_end(&mut head).await?;
    Ok(Some(head))
}

/// The file's extension, or why the response is not the file. Only plain text can be empty.
fn check(url: &Url, response: &Page, head: Option<Vec<u8>>) -> Result<&'static str, Failure> {
    let no_content = || Failure::new(url, Cause::NoContent, "");
    let head = head.ok_or_else(no_content)?;
    let extension = file_type::extension(url, response, &head);
    let is_text = response.status() == 200 && matches!(extension, Some("txt" | "csv" | "tsv"));
    if head.is_empty() && !is_text {
        return Err(no_content());
    }
    extension.ok_or_else(|| {
        let detail = "the server sent HTML instead of the file, perhaps a login or an error page";
        Failure::new(url, Cause::WebPage, detail)
    })
}

fn checksum(path: &Path) -> io::Result<String> {
    let mut file = std::fs::File::open(path)?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    while let read @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..read]);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
