//! Writes a response's body to a file, for as long as it keeps coming.

use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use reqwest::Response;
use tokio::io::{AsyncWriteExt, BufWriter};
use tokio::time::Instant;

use super::body::{Body, STEP};
use crate::crawl::formats::{Coding, GZIP_MAGIC, Gzip, codings, decoder};
use crate::crawl::net::error::{FetchError, FetchResult, damaged};
use crate::crawl::settings::Settings;

/// Bytes a second. A slower file counts as stalled, or a drip could hold its slot for ever.
const MIN_RATE: u64 = 16;
/// Enough of a gzip stream to see what its data starts with.
const HEAD_LEN: usize = 4096;

/// The body's own limit is for what has to be in memory, which is a file that came compressed.
pub(super) async fn save(body: Body<'_>, path: &Path, settings: &Settings) -> FetchResult<()> {
    let mut codings = codings(body.response.headers()).map_err(FetchError::CutBody)?;
    let mut file = Output::create(path, settings.fetching.max_file_size)?;
    file.check_size(body.response.content_length().unwrap_or(0))?;
    let timeout = Some(settings.fetching.timeout).filter(|_| !is_live_stream(body.response));
    let mut input = Input { body, timeout, renewed_at: 0 };

    let mut data = Vec::new();
    if codings == [Coding::Gzip] && is_called_gzip(input.body.response) {
        // Servers label a .gz file as its own coding. It is one only if another gzip is inside.
        input.read_into(&mut data, HEAD_LEN).await?;
        let mut start = [0; 2];
        let read = Gzip::new(&data).and_then(|mut gzip| gzip.read_exact(&mut start));
        if read.is_err() || start != GZIP_MAGIC {
            codings.clear();
        }
    }
    // Files are asked for without compression, so few servers use it.
    let Some(last) = codings.pop() else {
        file.write(&data).await?;
        while let Some(chunk) = input.next_chunk().await? {
            file.write(&chunk).await?;
        }
        return file.finish().await;
    };
    input.read_into(&mut data, usize::MAX).await?;
    if !data.is_empty() {
        for coding in codings {
            data = input.body.decompress(coding, &data).await?;
        }
        let mut decoder = decoder(last, &data).map_err(damaged)?;
        let mut plain = vec![0; STEP];
        while let read @ 1.. = decoder.read(&mut plain).map_err(damaged)? {
            file.write(&plain[..read]).await?;
        }
    }
    file.finish().await
}

fn header_text(response: &Response, name: http::HeaderName) -> String {
    let value = response.headers().get(name).map(|value| value.as_bytes()).unwrap_or_default();
    String::from_utf8_lossy(value).to_lowercase()
}

fn is_called_gzip(response: &Response) -> bool {
    let names = [response.url().path().to_lowercase(), header_text(response, CONTENT_DISPOSITION)];
    let is_gzip = |name: &str| name.ends_with(".gz") || name.ends_with(".tgz");
    let content_type = header_text(response, CONTENT_TYPE);
    let is_named = names.iter().flat_map(|name| name.split(['"', ';'])).any(is_gzip);
    // A login page may come in the file's place.
    content_type.contains("gzip") || is_named && !content_type.contains("html")
}

/// A webcam, a stream of events or a radio station, which would keep coming for ever.
fn is_live_stream(response: &Response) -> bool {
    let content_type = header_text(response, CONTENT_TYPE);
    content_type.starts_with("multipart/x-mixed-replace")
        || content_type.starts_with("text/event-stream")
        || response.headers().keys().any(|name| name.as_str().starts_with("icy-"))
}

/// A body whose deadline starts again whenever it has made progress.
struct Input<'a> {
    body: Body<'a>,
    /// `None` if the first deadline stands.
    timeout: Option<Duration>,
    /// How much had come when the deadline last started.
    renewed_at: u64,
}

impl Input<'_> {
    async fn next_chunk(&mut self) -> Result<Option<Bytes>, FetchError> {
        if let Some(timeout) = self.timeout
            && self.body.received - self.renewed_at > MIN_RATE.saturating_mul(timeout.as_secs())
            && let Some(deadline) = Instant::now().checked_add(timeout)
        {
            self.body.deadline.as_mut().reset(deadline);
            self.renewed_at = self.body.received;
        }
        self.body.next_chunk().await
    }

    /// Reads until `data` has at least `len` bytes, or the body ends.
    async fn read_into(&mut self, data: &mut Vec<u8>, len: usize) -> FetchResult<()> {
        while data.len() < len
            && let Some(chunk) = self.next_chunk().await?
        {
            self.body.make_room(data.len() + chunk.len(), 0).await?;
            data.extend_from_slice(&chunk);
        }
        Ok(())
    }
}

/// A file with a limit on its size.
struct Output<'a> {
    file: BufWriter<tokio::fs::File>,
    path: &'a Path,
    size: u64,
    limit: u64,
}

impl<'a> Output<'a> {
    fn create(path: &'a Path, limit: u64) -> Result<Self, FetchError> {
        let file = std::fs::File::create(path).map_err(on_disk(path))?;
        // The lock tells it from what a killed crawl has left. Not every file system has them.
        let _ = file.try_lock();
        Ok(Self { file: BufWriter::with_capacity(STEP, file.into()), path, size: 0, limit })
    }

    fn check_size(&self, size: u64) -> FetchResult<()> {
        if size > self.limit { Err(FetchError::TooLarge(self.limit)) } else { Ok(()) }
    }

    async fn write(&mut self, bytes: &[u8]) -> FetchResult<()> {
        self.size += bytes.len() as u64;
        self.check_size(self.size)?;
        self.file.write_all(bytes).await.map_err(on_disk(self.path))
    }

    async fn finish(mut self) -> FetchResult<()> {
        self.file.flush().await.map_err(on_disk(self.path))?;
        self.file.get_ref().sync_data().await.map_err(on_disk(self.path))
    }
}

fn on_disk(path: &Path) -> impl Fn(io::Error) -> FetchError {
    move |error| FetchError::Fatal(format!("cannot write {}: {error}", path.display()))
}
