//! A file's bytes, inflated if they are gzipped, and where in the file they are from.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use bytes::Bytes;
use flate2::{Decompress, FlushDecompress, Status};

use super::members;
use crate::crawl::formats::decompress::GZIP_MAGIC;

/// How much is read for each thread, and how much of a large member is inflated at a time.
const PIECE: usize = 256 << 10;
/// How much is read at a time for a single record.
const SMALL_PIECE: usize = 32 << 10;
/// Enough of a member to inflate its first bytes.
const MEMBER_HEAD: usize = 4 << 10;

pub(super) struct Input {
    /// What has been inflated, and not yet taken.
    pub ready: Bytes,
    pub is_gzip: bool,
    window: Window,
    /// The offset of the latest member, and how many bytes it has given.
    member: u64,
    given: u64,
    /// Until that member has ended.
    inflater: Option<Decompress>,
    ahead: VecDeque<(u64, Bytes)>,
    /// With none, nothing is inflated ahead.
    threads: usize,
}

/// A part of the file, as it is on disk.
struct Window {
    file: File,
    bytes: Vec<u8>,
    /// The offset of `bytes`, and how many of them have been used.
    start: u64,
    used: usize,
    size: usize,
    is_at_end: bool,
}

impl Window {
    fn offset(&self) -> u64 {
        self.start + self.used as u64
    }

    fn rest(&self) -> &[u8] {
        &self.bytes[self.used..]
    }

    fn fill(&mut self) -> io::Result<()> {
        if self.is_at_end || self.rest().len() > self.size / 2 {
            return Ok(());
        }
        self.start = self.offset();
        self.bytes.drain(..std::mem::take(&mut self.used));
        let wanted = self.size - self.bytes.len();
        self.bytes.reserve_exact(wanted);
        // A file that cannot be read ends here.
        self.is_at_end = true;
        let read = (&self.file).take(wanted as u64).read_to_end(&mut self.bytes)?;
        self.is_at_end = read < wanted;
        Ok(())
    }

    fn seek(&mut self, offset: u64) -> io::Result<()> {
        if (self.start..=self.start + self.bytes.len() as u64).contains(&offset) {
            self.used = (offset - self.start) as usize;
            return Ok(());
        }
        self.bytes.clear();
        self.used = 0;
        self.start = self.file.seek(SeekFrom::Start(offset))?;
        self.is_at_end = false;
        Ok(())
    }
}

pub(super) fn cut() -> io::Error {
    io::Error::other("it is cut short")
}

impl Input {
    pub fn open(path: &Path, offset: u64, threads: usize) -> io::Result<Self> {
        let size = (PIECE * threads).max(SMALL_PIECE);
        let file = File::open(path)?;
        let mut window =
            Window { file, bytes: Vec::new(), start: 0, used: 0, size, is_at_end: false };
        window.seek(offset)?;
        window.fill()?;
        // The name decides only if the first bytes are damaged.
        let is_named = path.extension().is_some_and(|ending| ending == "gz");
        let start = window.rest();
        let is_gzip = start.starts_with(GZIP_MAGIC) || is_named && !start.starts_with(b"WARC/");
        let ahead = VecDeque::new();
        let ready = Bytes::new();
        Ok(Self {
            ready,
            is_gzip,
            window,
            member: offset,
            given: 0,
            inflater: None,
            ahead,
            threads,
        })
    }

    /// That of the next byte, or of its member.
    pub fn offset(&self) -> u64 {
        if self.is_gzip { self.member } else { self.window.offset() - self.ready.len() as u64 }
    }

    /// Whether reading from `offset` would give the next byte first.
    pub fn is_at_offset(&self) -> bool {
        !self.is_gzip || self.given == self.ready.len() as u64
    }

    /// Whether what is ready is the rest of a member whose checksum was right.
    pub fn is_checked(&self) -> bool {
        self.is_gzip && self.inflater.is_none()
    }

    /// Makes at least one byte ready, unless the file has ended.
    pub fn has_more(&mut self) -> io::Result<bool> {
        Ok(!self.ready.is_empty() || self.extend()?)
    }

    /// Adds to what is ready, unless the file has ended.
    pub fn extend(&mut self) -> io::Result<bool> {
        while let Some(more) = self.next_piece()? {
            if !more.is_empty() {
                let is_all = self.ready.is_empty();
                self.ready = if is_all { more } else { [&self.ready[..], &more].concat().into() };
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Reads a member's checksum, if all its bytes have been taken.
    pub fn settle(&mut self) -> io::Result<()> {
        if self.ready.is_empty() && self.inflater.is_some() {
            self.ready = self.inflate()?;
        }
        Ok(())
    }

    pub fn restart(&mut self, offset: u64) -> io::Result<()> {
        self.ready.clear();
        self.ahead.clear();
        self.inflater = None;
        self.window.seek(offset)
    }

    /// Goes back to just after `offset`, and in a gzipped file on to a member that starts a record.
    /// Says whether there is one.
    pub fn restart_after(&mut self, offset: u64) -> io::Result<bool> {
        self.restart(offset + 1)?;
        while self.is_gzip {
            self.window.fill()?;
            let rest = self.window.rest();
            let end = self.window.is_at_end.then_some(rest.len());
            if let Some(start) = members::find_record(rest).or(end) {
                self.window.used += start;
                break;
            }
            self.window.used += rest.len() - MEMBER_HEAD;
        }
        Ok(!self.window.rest().is_empty())
    }

    fn next_piece(&mut self) -> io::Result<Option<Bytes>> {
        if self.inflater.is_some() {
            return self.inflate().map(Some);
        }
        if self.ahead.is_empty() {
            self.member = self.window.offset();
            self.window.fill()?;
            let rest = self.window.rest();
            if rest.is_empty() {
                return Ok(None);
            } else if !self.is_gzip {
                let piece = Bytes::copy_from_slice(&rest[..rest.len().min(4 * PIECE)]);
                self.window.used += piece.len();
                return Ok(Some(piece));
            } else if self.threads > 0 {
                for member in members::inflate(rest, self.window.is_at_end, self.threads) {
                    self.ahead.push_back((self.window.offset(), member.plain.into()));
                    self.window.used += member.span.len();
                }
            }
        }
        if let Some((offset, plain)) = self.ahead.pop_front() {
            self.member = offset;
            self.given = plain.len() as u64;
            return Ok(Some(plain));
        }
        self.given = 0;
        self.inflater = Some(Decompress::new_gzip(15));
        self.inflate().map(Some)
    }

    /// The next piece of a member, which is empty only at its end.
    fn inflate(&mut self) -> io::Result<Bytes> {
        let mut plain = Vec::with_capacity(PIECE);
        while let Some(inflater) = self.inflater.as_mut().filter(|_| plain.len() < PIECE) {
            self.window.fill()?;
            let before = (inflater.total_in(), plain.len());
            let status = inflater
                .decompress_vec(self.window.rest(), &mut plain, FlushDecompress::None)
                .map_err(|_| io::Error::other("its gzip data is damaged"))?;
            self.window.used += (inflater.total_in() - before.0) as usize;
            let is_stuck = before == (inflater.total_in(), plain.len());
            if status == Status::StreamEnd {
                self.inflater = None;
            } else if is_stuck && plain.is_empty() {
                return Err(cut());
            } else if is_stuck {
                break;
            }
        }
        self.given += plain.len() as u64;
        Ok(plain.into())
    }
}
