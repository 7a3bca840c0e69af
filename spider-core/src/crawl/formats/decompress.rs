//! Content codings. A body counts if its compressed data is whole, whatever is amiss after that.

use std::cell::RefCell;
use std::io::{self, ErrorKind, Read};

use flate2::bufread::{DeflateDecoder, GzDecoder};
use http::header::{CONTENT_ENCODING, HeaderMap};
use libdeflater::Decompressor;

pub(crate) const ACCEPTED: &str = "gzip, deflate, br, zstd";
pub(crate) const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// Each costs a new decoder, and yields nothing that a size limit would count.
const MAX_EMPTY_MEMBERS: usize = 100;
pub(super) const MEMBER_START: &[u8] = b"\x1f\x8b\x08";
/// This takes about a millisecond, in which no other task gets a turn.
const MAX_AT_ONE_GO: usize = 2 << 20;
const MAX_CODINGS: usize = 5;

thread_local! {
    static INFLATER: RefCell<Decompressor> = RefCell::default();
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

/// In the order in which to undo them. Browsers pass over names that they do not know, such as
/// `none` and `utf-8`.
pub(crate) fn codings(headers: &HeaderMap) -> Result<Vec<Coding>, String> {
    let values = headers.get_all(CONTENT_ENCODING).iter().filter_map(|value| value.to_str().ok());
    let known = values.flat_map(|value| value.split(',')).filter_map(|name| {
        match &*name.trim().to_ascii_lowercase() {
            "gzip" | "x-gzip" => Some(Coding::Gzip),
            "deflate" => Some(Coding::Deflate),
            "br" => Some(Coding::Brotli),
            "zstd" => Some(Coding::Zstd),
            _ => None,
        }
    });
    let codings: Vec<_> = known.rev().collect();
    if codings.len() > MAX_CODINGS {
        return Err(format!("it is compressed over {MAX_CODINGS} times"));
    }
    Ok(codings)
}

/// The size that gzip data says it has, if it is one member and small enough to undo at one go.
pub(crate) fn small_gzip_size(data: &[u8]) -> Option<usize> {
    let size = u32::from_le_bytes(*data.last_chunk()?) as usize;
    let has_one_member = || memchr::memmem::find(&data[1..], MEMBER_START).is_none();
    (size <= MAX_AT_ONE_GO && has_one_member()).then_some(size)
}

/// Whether `data` has filled `plain` exactly. It is twice as fast as a `decoder`, but refuses
/// anything irregular.
pub(crate) fn gunzip(data: &[u8], plain: &mut [u8]) -> bool {
    INFLATER.with_borrow_mut(|inflater| inflater.gzip_decompress(data, plain)) == Ok(plain.len())
}

pub(crate) fn decoder(coding: Coding, data: &[u8]) -> io::Result<Box<dyn Read + Send + '_>> {
    Ok(match (coding, data) {
        (Coding::Gzip, _) => Box::new(Gzip::new(data)?),
        // `deflate` means zlib, whose header is two bytes, but many servers send the data bare.
        (Coding::Deflate, &[first, second, ref rest @ ..])
            if first & 0x8f == 8 && u16::from_be_bytes([first, second]).is_multiple_of(31) =>
        {
            Box::new(DeflateDecoder::new(rest))
        }
        (Coding::Deflate, _) => Box::new(DeflateDecoder::new(data)),
        (Coding::Brotli, _) => Box::new(brotli_decompressor::Decompressor::new(data, 1 << 16)),
        (Coding::Zstd, _) => Box::new(zstd::Decoder::with_buffer(data)?),
    })
}

/// A gzip reader that accepts a missing trailer and bytes after the last member.
pub(crate) struct Gzip<'a> {
    /// `None` after the last member.
    member: Option<flate2::CrcReader<DeflateDecoder<&'a [u8]>>>,
}

impl<'a> Gzip<'a> {
    pub fn new(data: &'a [u8]) -> io::Result<Self> {
        let reader = GzDecoder::new(data);
        if reader.header().is_none() {
            return Err(io::Error::new(
                ErrorKind::InvalidData,
                "the gzip header is missing or damaged",
            ));
        }
        Ok(Self { member: Some(flate2::CrcReader::new(DeflateDecoder::new(reader.into_inner()))) })
    }
}

impl Read for Gzip<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        for _ in 0..MAX_EMPTY_MEMBERS {
            let Some(member) = self.member.as_mut().filter(|_| !buffer.is_empty()) else {
                return Ok(0);
            };
            if let read @ 1.. = member.read(buffer)? {
                return Ok(read);
            }
            let rest = *member.get_ref().get_ref();
            if rest.len() >= 8 && rest[..4] != member.crc().sum().to_le_bytes() {
                return Err(io::Error::new(ErrorKind::InvalidData, "the gzip checksum is wrong"));
            }
            let next = rest.get(8..).filter(|next| next.starts_with(GZIP_MAGIC));
            *self = next.map_or(Ok(Self { member: None }), Self::new)?;
        }
        Err(io::Error::new(ErrorKind::InvalidData, "the gzip data is a run of empty members"))
    }
}
