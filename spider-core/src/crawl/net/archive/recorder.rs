//! `--archive`: the transport that writes down what another has answered.
//!
//! Records are compressed and written in batches, away from the threads that do I/O. The crawl
//! flushes them before it stores their pages as done.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, RwLock};
use std::time::SystemTime;

use foldhash::{HashMap, HashSet};
use futures_util::future::BoxFuture;
use url::Url;

use super::capture::{self, Capture};
use super::{drawing, key};
use crate::crawl::base::{CrawlError, CrawlResult, lock, off_thread, read, write};
use crate::crawl::formats::warc::{Draft, Series};
use crate::crawl::net::error::{FetchError, FetchResult, NetResult};
use crate::crawl::net::transport::{Exchange, Purpose, Transport};
use crate::crawl::settings::Settings;
use crate::extract::{Fingerprint, Page, Parts, Render};

/// A visit that brings the waiting records to this size waits until they are written.
const BATCH: usize = 256 << 10;

pub(crate) struct Recorder {
    path: PathBuf,
    /// The records of each exchange, and the size of them all.
    waiting: Mutex<(Vec<Vec<Draft>>, usize)>,
    /// The empty buffer of an earlier batch, which need not be faulted in.
    spare: Mutex<Vec<u8>>,
    /// Each batch holds it for reading, from when it is taken until it is written.
    batches: RwLock<()>,
    /// `None` before it is opened and after it is closed. An error stays, since records are lost.
    series: Mutex<Result<Option<Series>, String>>,
    /// The downloads that this process has recorded.
    files: Mutex<HashSet<Fingerprint>>,
    /// By key, the secrets of the first request that had any. `None` once another has had others.
    secrets: Mutex<HashMap<Fingerprint, Option<Fingerprint>>>,
}

/// A recorder around the transport whose answers it is given.
pub(crate) struct Recording(pub Arc<Recorder>, pub Arc<dyn Transport>);

impl Transport for Recording {
    fn send<'a>(&'a self, exchange: Exchange<'a>) -> BoxFuture<'a, FetchResult> {
        let Self(recorder, inner) = self;
        if matches!(exchange.purpose, Purpose::Login(_) | Purpose::Probe) {
            return inner.send(exchange);
        }
        Box::pin(async move {
            let page = inner.send(exchange).await;
            let received = lock(&exchange.attempt.received).take();
            let page = page?;
            let mut capture = Capture::new(&exchange, &page, received.as_deref());
            capture.is_ambiguous = page.status() < 400 && recorder.is_ambiguous(&exchange);
            match exchange.purpose {
                Purpose::File(path) if (200..300).contains(&page.status()) => {
                    let len = path.metadata().map_err(|error| recorder.fatal(&error))?.len();
                    let (request, response) = capture.drafts_of_file(len);
                    recorder.add_with_file(Some(request), response, path).await?;
                }
                _ => recorder.add(capture.drafts()).await?,
            }
            drop(capture);
            Ok(page)
        })
    }

    fn check(&self, url: &Url) -> Result<(), FetchError> {
        self.1.check(url)
    }
}

impl Recorder {
    /// `--check` writes no archive.
    pub fn of(settings: &Settings) -> Option<Arc<Self>> {
        let path = settings.archives.archive.clone().filter(|_| !settings.is_dry)?;
        let (waiting, batches, files, secrets) = Default::default();
        Some(Arc::new(Self {
            path,
            waiting,
            spare: Mutex::default(),
            batches,
            series: Mutex::new(Ok(None)),
            files,
            secrets,
        }))
    }

    pub fn open(&self, settings: &Settings, job: Option<&str>, is_shared: bool) -> CrawlResult {
        let size = settings.archives.archive_size;
        let series = Series::open(&self.path, size, &settings.name, job, is_shared)?;
        *lock(&self.series) = Ok(Some(series));
        Ok(())
    }

    /// Returns once every record so far would outlast the process.
    pub fn flush(&self) -> CrawlResult {
        self.write_all().map_err(CrawlError::failed)
    }

    /// As `flush`. With a job, they would outlast the machine too.
    pub fn sync(&self) -> CrawlResult {
        self.write_all().and_then(|()| self.with_series(Series::sync)).map_err(CrawlError::failed)
    }

    /// Any later record is of a page that the crawl has dropped.
    pub fn close(&self) -> CrawlResult {
        let written = self.write_all();
        let series = std::mem::replace(&mut *lock(&self.series), Ok(None));
        let close = |mut series: Series| series.close().map_err(|error| self.message(&error));
        written.and(series).and_then(|open| open.map_or(Ok(()), close)).map_err(CrawlError::failed)
    }

    pub async fn add_drawing(
        self: &Arc<Self>,
        request: &Parts,
        render: &Render,
        drawn: &Page,
    ) -> NetResult<()> {
        let drafts = drawing::drafts(request, render, drawn);
        self.add(drafts).await.map_err(|error| error.at(&request.url))
    }

    /// Notes that `request` has been downloaded, and says whether that is news.
    pub fn note_download(&self, request: &Parts) -> bool {
        lock(&self.files).insert(key::of_download(request))
    }

    /// A download that an earlier crawl has saved is not fetched again, but a replay needs it. One
    /// that `is_confirmed` is as of now.
    pub async fn add_saved(
        self: &Arc<Self>,
        request: &Parts,
        path: &Path,
        media_type: &str,
        is_confirmed: bool,
    ) -> NetResult<()> {
        let add = async {
            let modified = path.metadata().and_then(|metadata| metadata.modified());
            let modified = if is_confirmed { Ok(SystemTime::now()) } else { modified };
            let date = modified.map_err(|error| self.fatal(&error))?.try_into().unwrap_or_default();
            self.add_with_file(None, capture::saved_file(request, date, media_type), path).await
        };
        add.await.map_err(|error| error.at(&request.url))
    }

    /// Whether a replay could not tell the request from an earlier one, whose page may be another.
    fn is_ambiguous(&self, exchange: &Exchange) -> bool {
        key::of_secrets(exchange.request).is_some_and(|own| {
            let mut secrets = lock(&self.secrets);
            let first = secrets.entry(key::of_exchange(exchange)).or_insert(Some(own));
            first.take_if(|first| *first != own);
            first.is_none()
        })
    }

    async fn add(self: &Arc<Self>, drafts: Vec<Draft>) -> FetchResult<()> {
        let is_full = {
            let (waiting, size) = &mut *lock(&self.waiting);
            *size += drafts.iter().map(Draft::size).sum::<usize>();
            waiting.push(drafts);
            *size >= BATCH && std::mem::take(size) > 0
        };
        if is_full { self.off_thread(Self::write_batch).await } else { Ok(()) }
    }

    /// The members are made in a file of their own, so that a large one holds up no other.
    async fn add_with_file(
        self: &Arc<Self>,
        request: Option<Draft>,
        response: Draft,
        path: &Path,
    ) -> FetchResult<()> {
        let payload = File::open(path).map_err(|error| self.fatal(&error))?;
        self.off_thread(move |recorder| {
            let encode = || {
                let mut start = Vec::new();
                request.into_iter().try_for_each(|request| request.encode(&mut start))?;
                let mut members = Series::scratch_file(&recorder.path)?;
                members.write_all(&start)?;
                response.encode_with(&payload, BufWriter::new(&members))?;
                Ok(members)
            };
            let members: io::Result<File> = encode();
            recorder.with_series(|series| series.add_file(members?))
        })
        .await
    }

    async fn off_thread(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<(), String> + Send + 'static,
    ) -> FetchResult<()> {
        let recorder = Arc::clone(self);
        let done = off_thread(move || work(&recorder)).await;
        done.ok_or(FetchError::Stopping)?.map_err(FetchError::Fatal)
    }

    fn write_batch(&self) -> Result<(), String> {
        let _writing = read(&self.batches);
        let (batch, _) = std::mem::take(&mut *lock(&self.waiting));
        let size: usize = batch.iter().flatten().map(Draft::size).sum();
        let mut members = std::mem::take(&mut *lock(&self.spare));
        members.reserve_exact(size + 1024 * batch.len());
        let encode = |drafts: Vec<Draft>| {
            drafts.into_iter().try_for_each(|draft| draft.encode(&mut members))?;
            Ok(members.len())
        };
        let ends: io::Result<Vec<_>> = batch.into_iter().map(encode).collect();
        let written = self.with_series(|series| series.add(&members, &ends?));
        if members.capacity() <= 4 * BATCH {
            members.clear();
            *lock(&self.spare) = members;
        }
        written
    }

    fn write_all(&self) -> Result<(), String> {
        self.write_batch()?;
        drop(write(&self.batches));
        self.with_series(|_| Ok(()))
    }

    fn with_series(&self, work: impl FnOnce(&mut Series) -> io::Result<()>) -> Result<(), String> {
        let mut series = lock(&self.series);
        let open = series.as_mut().map_err(|message| message.clone())?;
        let done = open.as_mut().map_or(Ok(()), work).map_err(|error| self.message(&error));
        done.inspect_err(|message| *series = Err(message.clone()))
    }

    fn message(&self, error: &io::Error) -> String {
        format!("cannot write the archive {}: {error}", self.path.display())
    }

    fn fatal(&self, error: &io::Error) -> FetchError {
        FetchError::Fatal(self.message(error))
    }
}
