//! Fetches the files that a page's items name, before those items are stored.

use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};

use foldhash::HashMap;
use futures_util::{StreamExt, stream};
use http::header::{CONTENT_TYPE, REFERER};
use sha2::{Digest, Sha256};
use tempfile::TempPath;
use url::Url;

use super::Engine;
use super::login::StaysLoggedIn;
use crate::download::{Download, Outcome};
use crate::fetch::{Miss, Purpose};
use crate::request::is_web;
use crate::summary::Tally;
use crate::sync::lock;
use crate::{CrawlError, Failure, Page, Request};

/// The only extensions that a file can get, each with its media type. None of them is run by a
/// shell or a browser, except SVG, which is too common to leave out.
const TYPES: [(&str, &str); 22] = [
    ("jpg", "image/jpeg"),
    ("png", "image/png"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("avif", "image/avif"),
    ("svg", "image/svg+xml"),
    ("tif", "image/tiff"),
    ("pdf", "application/pdf"),
    ("epub", "application/epub+zip"),
    ("zip", "application/zip"),
    ("gz", "application/gzip"),
    ("json", "application/json"),
    ("xml", "application/xml"),
    ("csv", "text/csv"),
    ("txt", "text/plain"),
    ("doc", "application/msword"),
    ("xls", "application/vnd.ms-excel"),
    ("docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    ("mp3", "audio/mpeg"),
    ("mp4", "video/mp4"),
    ("bin", "application/octet-stream"),
];

const DRAFT_ENDING: &str = ".typed-spider.part";

/// The files being fetched, so that two pages which name one take turns.
#[derive(Default)]
pub(super) struct InFlight {
    turns: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
    swept: tokio::sync::OnceCell<()>,
}

impl InFlight {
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
    engine: &Engine,
    downloads: Vec<Download>,
    page: &Url,
    tally: &mut Tally,
) -> Result<(), Miss> {
    let one =
        |download: Download| async move { (fetch(engine, download.url(), page).await, download) };
    let mut results = stream::iter(downloads)
        .map(one)
        .buffer_unordered(engine.fetcher.settings.concurrency.min(16));
    while let Some((result, download)) = results.next().await {
        match result.map_err(Miss::skip_as_failure) {
            Ok(outcome) => _ = download.settle(outcome),
            Err(Miss::Failed(failure)) => {
                let error = Some(failure.cause().into());
                if download.settle(Outcome { error, ..Outcome::default() }) {
                    tally.failed_files.push(Failure::new(
                        failure.url(),
                        format!("download: {}", failure.cause()),
                        failure.detail(),
                    ));
                }
            }
            Err(other) => return Err(other),
        }
    }
    Ok(())
}

async fn fetch(engine: &Engine, url: &Url, page: &Url) -> Result<Outcome, Miss> {
    if !is_web(url) {
        return Err(Failure::new(url, "not a web address", "").into());
    }
    // Many image hosts want to know the page. A browser would tell them its origin.
    let request = Request::from(url.clone())
        .header(REFERER.as_str(), page.origin().ascii_serialization() + "/");
    let name = request.fingerprint().to_string();
    let turn = engine.files.turn(&name);
    let _turn = turn.lock().await;

    let folder = &engine.fetcher.settings.files;
    let stem = folder.join(&name);
    let on_disk = |error: io::Error| {
        Miss::Fatal(CrawlError::failed(format!(
            "cannot keep files in {}: {error}",
            folder.display()
        )))
    };
    let path = match TYPES
        .iter()
        .map(|(extension, _)| stem.with_extension(extension))
        .find(|path| path.exists())
    {
        Some(path) => path,
        None => {
            tokio::fs::create_dir_all(folder).await.map_err(on_disk)?;
            let owned = folder.clone();
            engine
                .files
                .swept
                .get_or_init(async || _ = super::off_thread(move || sweep(&owned)).await)
                .await;
            // Another process may be fetching the same file into the same folder.
            let draft = stem.with_extension(crate::store::unique_id() + DRAFT_ENDING);
            let draft = TempPath::try_from_path(draft).map_err(on_disk)?;
            let fetch = || async {
                let (mut request, mut guide) = (request.parts.clone(), StaysLoggedIn(engine, url));
                engine.fetcher.fetch(&mut request, Purpose::File(&draft), &mut guide).await
            };
            let response = engine.logged_in(fetch).await?;
            // The spider's own `fetch` may answer without the network, and so without a file.
            if !response.body().is_empty() {
                tokio::fs::write(&draft, response.body()).await.map_err(on_disk)?;
            } else if !draft.exists() {
                return Err(Failure::new(url, "no content", "").into());
            }
            let path = stem.with_extension(extension(&response));
            tokio::fs::rename(&draft, &path).await.map_err(on_disk)?;
            path
        }
    };
    let (sha256, path) =
        super::off_thread(move || (checksum(&path), path)).await.ok_or(Miss::Stopping)?;
    Ok(Outcome { path: Some(path), sha256: Some(sha256.map_err(on_disk)?), error: None })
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

/// By the media type if that says anything, and otherwise by the URL.
fn extension(response: &Page) -> &'static str {
    let header = response
        .headers()
        .get(CONTENT_TYPE)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default();
    let media_type = header.split(';').next().unwrap_or_default().trim();
    let by_type = TYPES
        .iter()
        .find(|(extension, known)| known.eq_ignore_ascii_case(media_type) && *extension != "bin");
    let written = response
        .url()
        .path()
        .rsplit('.')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase()
        .replace("jpeg", "jpg");
    by_type
        .or_else(|| TYPES.iter().find(|(extension, _)| *extension == written))
        .map_or("bin", |(extension, _)| extension)
}

fn checksum(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) =
        (std::fs::File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    while let read @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..read]);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
