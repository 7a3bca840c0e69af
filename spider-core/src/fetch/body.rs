//! Reads a response's body within its deadline, its size limit and the memory budget.

use std::io::Read;
use std::path::Path;
use std::pin::Pin;

use bytes::Bytes;
use reqwest::Response;
use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, Sleep};

use super::budget::Share;
use super::decompress::{self, Coding};
use super::fault::Fault;

/// How much is decompressed before other tasks get a turn.
const STEP: usize = 256 << 10;
const MAX_CODINGS: usize = 5;

pub(super) struct Body<'a> {
    pub response: &'a mut Response,
    pub deadline: Pin<&'a mut Sleep>,
    pub limit: u64,
    pub share: Share,
}

impl Body<'_> {
    /// The whole body, decompressed. It holds its share of the budget for as long as it lives.
    pub async fn read(mut self) -> Result<Bytes, Fault> {
        struct Held(Vec<u8>, #[expect(dead_code, reason = "held until the bytes go")] Share);
        impl AsRef<[u8]> for Held {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }

        let expected = self.response.content_length().unwrap_or(0);
        self.check_size(expected)?;
        let mut data = Vec::with_capacity((expected as usize).min(STEP));
        while let Some(chunk) = self.next_chunk().await? {
            self.make_room(data.len() + chunk.len(), 0).await?;
            data.extend_from_slice(&chunk);
        }
        let codings = decompress::codings(self.response.headers());
        if codings.len() > MAX_CODINGS {
            return Err(Fault::CutBody(format!("it is compressed over {MAX_CODINGS} times")));
        }
        for coding in codings {
            if !data.is_empty() {
                data = self.decompress(coding, &data).await?;
            }
        }
        Ok(Bytes::from_owner(Held(data, self.share)))
    }

    /// Writes the body to a file as it arrives.
    pub async fn save(mut self, path: &Path) -> Result<(), Fault> {
        let on_disk = |error| Fault::Fatal(format!("cannot write {}: {error}", path.display()));
        let file = std::fs::File::create(path).map_err(on_disk)?;
        // The lock tells it from what a killed crawl has left. Not every file system has them.
        let _ = file.try_lock();
        let mut file = tokio::io::BufWriter::with_capacity(STEP, tokio::fs::File::from_std(file));
        // Files are asked for without compression, so few servers use it.
        if decompress::codings(self.response.headers()).is_empty() {
            self.check_size(self.response.content_length().unwrap_or(0))?;
            let mut size = 0;
            while let Some(chunk) = self.next_chunk().await? {
                size += chunk.len() as u64;
                self.check_size(size)?;
                file.write_all(&chunk).await.map_err(on_disk)?;
            }
        } else {
            const MAX_IN_MEMORY: u64 = 64 << 20;
            let data = Self { limit: self.limit.min(MAX_IN_MEMORY), ..self }.read().await?;
            file.write_all(&data).await.map_err(on_disk)?;
        }
        file.flush().await.map_err(on_disk)?;
        file.get_ref().sync_data().await.map_err(on_disk)
    }

    async fn next_chunk(&mut self) -> Result<Option<Bytes>, Fault> {
        tokio::select! {
            biased;
            () = self.deadline.as_mut() => Err(Fault::Timeout),
            chunk = self.response.chunk() => chunk.map_err(|error| Fault::CutBody(super::fault::describe(error))),
        }
    }

    async fn decompress(&mut self, coding: Coding, data: &[u8]) -> Result<Vec<u8>, Fault> {
        let damaged =
            |error: std::io::Error| Fault::CutBody(format!("its compression is damaged: {error}"));
        let mut decoder = decompress::decoder(coding, data).map_err(damaged)?;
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
    async fn make_room(&mut self, size: usize, besides: usize) -> Result<(), Fault> {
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

    fn check_size(&self, size: u64) -> Result<(), Fault> {
        if size > self.limit { Err(Fault::TooLarge(self.limit)) } else { Ok(()) }
    }
}
