//! Makes a record into a gzip member.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use libdeflater::{CompressionLvl, Compressor, Crc};

use super::digest::Digest;
use crate::crawl::base::unique_id;
use crate::extract::Fingerprint;

const END: &[u8] = b"\r\n\r\n";
/// With no name, no time and no system.
const GZIP_HEADER: &[u8] = b"\x1f\x8b\x08\0\0\0\0\0\0\xff";
/// A smaller payload is not worth the time that compression takes to set up.
const SMALL: usize = 512;

thread_local! {
    static COMPRESSOR: RefCell<Compressor> =
        RefCell::new(Compressor::new(CompressionLvl::new(1).unwrap_or_default()));
}

/// A record that lacks only its digests and its length.
pub(crate) struct Draft {
    pub id: String,
    fields: String,
    /// The block is this and then the payload, if it has one.
    head: Vec<u8>,
    payload: Option<Bytes>,
    is_compressed: bool,
}

impl Draft {
    pub fn new(kind: &str, date: Timestamp) -> Self {
        let mut fields = String::with_capacity(640);
        fields.push_str("WARC/1.1\r\n");
        let id = new_id();
        Self { id: id.clone(), fields, head: Vec::new(), payload: None, is_compressed: false }
            .field("WARC-Type", kind)
            .field("WARC-Record-ID", &id)
            .field("WARC-Date", &date.to_string())
    }

    /// No value can end its line.
    pub fn field(mut self, name: &str, value: &str) -> Self {
        self.fields.extend([name, ": "]);
        self.fields.extend(value.split(['\r', '\n']));
        self.fields.push_str("\r\n");
        self
    }

    pub fn head(self, head: Vec<u8>) -> Self {
        Self { head, ..self }
    }

    /// One that `is_compressed` is not compressed again.
    pub fn payload(self, payload: Bytes, is_compressed: bool) -> Self {
        Self { payload: Some(payload), is_compressed, ..self }
    }

    pub fn size(&self) -> usize {
        self.fields.len() + self.head.len() + self.payload.as_ref().map_or(0, Bytes::len)
    }

    /// The digest of its payload, for a revisit of it.
    pub fn payload_digest(&self) -> String {
        let mut digest = Digest::sha1();
        digest.update(self.payload.as_deref().unwrap_or_default());
        digest.labelled()
    }

    /// Adds its member to `output`.
    pub fn encode(mut self, output: &mut Vec<u8>) -> io::Result<()> {
        let is_stored = self.is_compressed;
        let payload = self.payload.take();
        let mut plain = self.start(payload.as_deref())?;
        let payload = payload.unwrap_or_default();
        if is_stored || payload.len() < SMALL {
            store([&plain, &payload, END], output);
            return Ok(());
        }
        plain.reserve_exact(payload.len() + END.len());
        plain.extend_from_slice(&payload);
        plain.extend_from_slice(END);
        COMPRESSOR.with_borrow_mut(|compressor| {
            let start = output.len();
            output.resize(start + compressor.gzip_compress_bound(plain.len()), 0);
            let len = compressor.gzip_compress(&plain, &mut output[start..]);
            output.truncate(start + len.map_err(io::Error::other)?);
            Ok(())
        })
    }

    /// Writes its member, with a file of any size as the payload.
    pub fn encode_with(self, mut file: &File, output: impl Write) -> io::Result<()> {
        let start = self.start(Some(BufReader::with_capacity(1 << 16, file)))?;
        file.rewind()?;
        let mut encoder = GzEncoder::new(output, Compression::fast());
        io::copy(&mut start.chain(file).chain(END), &mut encoder)?;
        encoder.finish()?.flush()
    }

    /// All that comes before the payload.
    fn start(mut self, payload: Option<impl BufRead>) -> io::Result<Vec<u8>> {
        let mut len = self.head.len() as u64;
        let mut block = Digest::sha1();
        block.update(&self.head);
        if let Some(mut payload) = payload {
            let mut digest = Digest::sha1();
            while let piece @ [_, ..] = payload.fill_buf()? {
                digest.update_with(&mut block, self.head.len(), piece);
                let read = piece.len();
                len += read as u64;
                payload.consume(read);
            }
            self = self.field("WARC-Payload-Digest", &digest.labelled());
        }
        self = self.field("WARC-Block-Digest", &block.labelled());
        self = self.field("Content-Length", &len.to_string());
        Ok([self.fields.as_bytes(), b"\r\n", &self.head].concat())
    }
}

/// Adds a member that holds `pieces` as they are. A compressor would want them joined first.
fn store(pieces: [&[u8]; 3], output: &mut Vec<u8>) {
    output.extend_from_slice(GZIP_HEADER);
    let mut crc = Crc::new();
    let mut blocks = pieces.iter().flat_map(|piece| piece.chunks(u16::MAX.into())).peekable();
    while let Some(block) = blocks.next() {
        let len = block.len() as u16;
        output.push(blocks.peek().is_none().into());
        output.extend_from_slice([len, !len].map(u16::to_le_bytes).as_flattened());
        output.extend_from_slice(block);
        crc.update(block);
    }
    let size: usize = pieces.iter().map(|piece| piece.len()).sum();
    output.extend_from_slice([crc.sum(), size as u32].map(u32::to_le_bytes).as_flattened());
}

/// A random UUID.
fn new_id() -> String {
    static SEED: LazyLock<Fingerprint> =
        LazyLock::new(|| Fingerprint::of_bytes((unique_id() + &unique_id()).as_bytes()));
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let hex = SEED.and(COUNT.fetch_add(1, Ordering::Relaxed).to_le_bytes()).to_string();
    let [a, b, c, d, e] = [0..8, 8..12, 13..16, 17..20, 20..32].map(|span| &hex[span]);
    format!("<urn:uuid:{a}-{b}-4{c}-8{d}-{e}>")
}
