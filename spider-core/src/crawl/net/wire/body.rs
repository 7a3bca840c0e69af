//! Reads a response's body within its deadline, its size limit and the memory budget.

use std::io::{self, Read};
use std::pin::Pin;

use bytes::Bytes;
use http::{Version, header};
use reqwest::Response;
use tokio::time::{Instant, Sleep};

use super::budget::Share;
use crate::crawl::formats::{Coding, codings, decoder, gunzip, small_gzip_size};
use crate::crawl::net::error::{FetchError, cause_of, damaged, describe};

/// How much is decompressed before other tasks get a turn.
pub(super) const STEP: usize = 256 << 10;

/// A body's bytes, which hold its share of the budget until they go.
struct Held {
    data: Vec<u8>,
    _share: Share,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}

pub(super) struct Body<'a> {
    pub response: &'a mut Response,
    pub deadline: Pin<&'a mut Sleep>,
    pub limit: u64,
    pub share: Share,
    /// The length that a Content-Range has promised.
    pub whole_len: Option<u64>,
    /// How many bytes have come so far.
    pub received: u64,
}

impl Body<'_> {
    /// The whole body, decompressed. It holds its share of the budget for as long as it lives.
    /// If it came compressed, `coded` gets it as it came.
    pub async fn read(mut self, coded: &mut Option<Vec<u8>>) -> Result<Bytes, FetchError> {
        let expected = self.response.content_length().unwrap_or(0);
        self.check_size(expected)?;
        let mut data = Vec::with_capacity((expected as usize).min(STEP));
        while let Some(chunk) = self.next_chunk().await? {
            self.make_room(data.len() + chunk.len(), 0).await?;
            data.extend_from_slice(&chunk);
        }
        let codings = codings(self.response.headers()).map_err(FetchError::CutBody)?;
        for coding in codings {
            if !data.is_empty() {
                let plain = self.decompress(coding, &data).await?;
                coded.get_or_insert(std::mem::replace(&mut data, plain));
            }
        }
        Ok(Bytes::from_owner(Held { data, _share: self.share }))
    }

    /// The next bytes as they were sent, or `None` after the last of a whole body.
    pub async fn next_chunk(&mut self) -> Result<Option<Bytes>, FetchError> {
        let chunk = tokio::select! {
            biased;
            () = self.deadline.as_mut() => return Err(FetchError::Timeout),
            chunk = self.response.chunk() => chunk,
        };
        let chunk = match chunk {
            Err(error) if self.is_ended_by(&error) => None,
            chunk => chunk.map_err(|error| FetchError::CutBody(describe(error)))?,
        };
        match (&chunk, self.whole_len) {
            (Some(chunk), _) => self.received += chunk.len() as u64,
            (None, Some(len)) if len != self.received => {
                return Err(FetchError::CutBody(format!(
                    "{} of its {len} bytes came",
                    self.received
                )));
            }
            (None, _) => {}
        }
        Ok(chunk)
    }

    /// A body without a length or chunks ends when its connection closes. Many servers do that
    /// without TLS's `close_notify`, and browsers accept it.
    fn is_ended_by(&self, error: &reqwest::Error) -> bool {
        let headers = self.response.headers();
        self.response.version() < Version::HTTP_2
            && !headers.contains_key(header::CONTENT_LENGTH)
            && !headers.contains_key(header::TRANSFER_ENCODING)
            && cause_of(error).map(io::Error::kind) == Some(io::ErrorKind::UnexpectedEof)
    }

    pub async fn decompress(&mut self, coding: Coding, data: &[u8]) -> Result<Vec<u8>, FetchError> {
        let size = (coding == Coding::Gzip).then(|| small_gzip_size(data)).flatten();
        if let Some(size) = size.filter(|&size| size as u64 <= self.limit) {
            self.make_room(size, data.len()).await?;
            // Inflating into a used buffer would be slower, since another core may have it cached.
            let mut plain = vec![0; size];
            if gunzip(data, &mut plain) {
                return Ok(plain);
            }
        }
        let mut decoder = decoder(coding, data).map_err(damaged)?;
        // Pages shrink to a fifth or so.
        let mut plain = Vec::with_capacity(STEP.min(data.len() * 6));
        loop {
            let read =
                decoder.by_ref().take(STEP as u64).read_to_end(&mut plain).map_err(damaged)?;
            self.make_room(plain.len(), data.len()).await?;
            if read < STEP {
                return Ok(plain);
            }
            tokio::task::yield_now().await;
        }
    }

    /// Waiting for memory is not the server's doing, so it does not count towards the deadline.
    pub async fn make_room(&mut self, size: usize, besides: usize) -> Result<(), FetchError> {
        self.check_size(size as u64)?;
        let started = Instant::now();
        self.share.grow_to(size + besides).await;
        let waited = started.elapsed();
        if waited.as_millis() > 0 {
            let deadline = self.deadline.deadline() + waited;
            self.deadline.as_mut().reset(deadline);
        }
        Ok(())
    }

    fn check_size(&self, size: u64) -> Result<(), FetchError> {
        if size > self.limit { Err(FetchError::TooLarge(self.limit)) } else { Ok(()) }
    }
}
