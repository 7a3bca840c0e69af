//! Groups rows by key in linear time and little memory. They wait in a temporary file, in buckets
//! that are read one at a time.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::packed::{cannot_sort, put_sized, take_sized};
use crate::crawl::base::CrawlResult;

const ROWS_A_BUCKET: u64 = 512;
const MOST_BUCKETS: u64 = 1024;
/// A bucket's rows go to the file once they have this many bytes.
const CHUNK: usize = 8 << 10;

/// Rows are sorted by their fields, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Row<'a> {
    /// A hash, whose low bits choose the bucket.
    pub key: u128,
    pub tag: u8,
    pub value: u128,
    /// An item, packed, if it has one.
    pub item: &'a [u8],
}

pub(super) struct Buckets {
    buckets: Vec<Bucket>,
    /// It has no name, and is made at first use.
    file: Option<File>,
}

#[derive(Clone, Default)]
struct Bucket {
    /// The start and the length of each chunk in the file.
    chunks: Vec<(u64, u64)>,
    rest: Vec<u8>,
}

impl Buckets {
    /// For about this many rows.
    pub fn new(rows: u64) -> Self {
        let count = (rows / ROWS_A_BUCKET).clamp(1, MOST_BUCKETS);
        Self { buckets: vec![Bucket::default(); count as usize], file: None }
    }

    pub fn push(&mut self, row: Row) -> CrawlResult {
        let index = row.key as u64 % self.buckets.len() as u64;
        let Bucket { chunks, rest } = &mut self.buckets[index as usize];
        row.write(rest);
        if rest.len() >= CHUNK {
            let start = append(&mut self.file, rest).map_err(cannot_sort)?;
            chunks.push((start, rest.len() as u64));
            rest.clear();
            rest.shrink_to(2 * CHUNK);
        }
        Ok(())
    }

    /// Shows `visit` the rows of each key, sorted.
    pub fn for_each_key(&mut self, mut visit: impl FnMut(&[Row]) -> CrawlResult) -> CrawlResult {
        let mut bytes = Vec::new();
        for bucket in &self.buckets {
            bucket.read(self.file.as_ref(), &mut bytes).map_err(cannot_sort)?;
            let mut unread = &bytes[..];
            let mut rows = Vec::new();
            while !unread.is_empty() {
                rows.push(Row::read(&mut unread).ok_or_else(|| cannot_sort("it is damaged"))?);
            }
            rows.sort_unstable();
            rows.chunk_by(|a, b| a.key == b.key).try_for_each(&mut visit)?;
        }
        Ok(())
    }
}

impl Bucket {
    fn read(&self, file: Option<&File>, bytes: &mut Vec<u8>) -> io::Result<()> {
        bytes.clear();
        for (&(start, length), mut file) in self.chunks.iter().zip(file.into_iter().cycle()) {
            let end = bytes.len();
            bytes.resize(end + length as usize, 0);
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(&mut bytes[end..])?;
        }
        bytes.extend(&self.rest);
        Ok(())
    }
}

impl<'a> Row<'a> {
    fn write(self, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(&self.key.to_le_bytes());
        bytes.push(self.tag);
        bytes.extend_from_slice(&self.value.to_le_bytes());
        put_sized(self.item, bytes);
    }

    fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        let (key, rest) = bytes.split_first_chunk()?;
        let (&tag, rest) = rest.split_first()?;
        let (value, rest) = rest.split_first_chunk()?;
        *bytes = rest;
        let item = take_sized(bytes)?;
        Some(Self { key: u128::from_le_bytes(*key), tag, value: u128::from_le_bytes(*value), item })
    }
}

/// Gives the place where the bytes start.
fn append(file: &mut Option<File>, bytes: &[u8]) -> io::Result<u64> {
    let made = file.take().map_or_else(tempfile::tempfile, Ok)?;
    let file = file.insert(made);
    let start = file.seek(SeekFrom::End(0))?;
    file.write_all(bytes).map(|()| start)
}
