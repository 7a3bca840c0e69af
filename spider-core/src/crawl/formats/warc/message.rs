//! The HTTP messages in records.

use std::io::{self, BufRead, Read, Write};

use bytes::Bytes;
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use http::{Method, StatusCode};
use url::{Position, Url};

use super::fields::Fields;
use super::record::{Kind, Record};
use crate::crawl::formats::decompress::{
    Coding, GZIP_MAGIC, codings, decoder, gunzip, small_gzip_size,
};
use crate::extract::Parts;

/// The most bytes in the line that starts a chunk.
const MAX_LINE: u64 = 4096;

/// Why a record that is not damaged has no body to give.
#[derive(Debug)]
pub(crate) enum Unusable {
    TooLarge(u64),
    Incomplete(String),
}

impl From<io::Error> for Unusable {
    fn from(error: io::Error) -> Self {
        Self::Incomplete(format!("its archived body cannot be read: {error}"))
    }
}

fn incomplete(reason: &str) -> Unusable {
    Unusable::Incomplete(reason.into())
}

pub(crate) struct Response<'a> {
    pub status: u16,
    pub headers: HeaderMap,
    record: &'a Record,
    /// Where in the block the body starts.
    body_at: usize,
}

impl<'a> Response<'a> {
    /// `None` if the block should be an HTTP response, and is not.
    pub fn of(record: &'a Record) -> Option<Self> {
        if matches!(record.head.kind, Kind::Resource | Kind::Conversion | Kind::Metadata) {
            let value = record.head.field("Content-Type").and_then(|text| text.parse().ok());
            let headers = value.map(|value| (header::CONTENT_TYPE, value)).into_iter().collect();
            return Some(Self { status: 200, headers, record, body_at: 0 });
        }
        let mut body_at = 0;
        loop {
            let fields = Fields::parse(&record.start.slice(body_at..))?;
            let status =
                fields.word(0).filter(|word| word.starts_with(b"HTTP/")).and(fields.word(1));
            let status = StatusCode::from_bytes(status?).ok()?;
            body_at += fields.text.len();
            if !status.is_informational() || body_at == record.start.len() {
                let headers = headers_of(&fields);
                return Some(Self { status: status.as_u16(), headers, record, body_at });
            }
        }
    }

    /// The body, without its chunks and its compression.
    pub fn body(&self, limit: u64) -> Result<Bytes, Unusable> {
        self.check(limit)?;
        let mut body = self.record.start.slice(self.body_at..);
        if self.is_chunked() || !self.record.is_in_memory() {
            let mut whole = Vec::new();
            self.copy(&mut whole)?;
            body = whole.into();
        }
        for coding in codings(&self.headers).map_err(Unusable::Incomplete)? {
            // Some tools store a body decompressed, and leave its headers as they were.
            if !body.is_empty() && (coding != Coding::Gzip || body.starts_with(GZIP_MAGIC)) {
                body = decompress(coding, &body, limit)?.into();
            }
        }
        Ok(body)
    }

    /// As `body`, for one that may not fit in memory. One that is compressed must.
    pub fn save(
        &self,
        output: &mut impl Write,
        limit: u64,
        in_memory: u64,
    ) -> Result<(), Unusable> {
        if codings(&self.headers).is_ok_and(|codings| codings.is_empty()) {
            self.check(limit)?;
            return Ok(self.copy(output)?);
        }
        Ok(output.write_all(&self.body(limit.min(in_memory))?)?)
    }

    /// Whether its Content-Range is all of the body.
    pub fn is_whole_range(&self) -> bool {
        let len = self.record.head.len - self.body_at as u64;
        let whole = format!("bytes 0-{}/{len}", len.saturating_sub(1));
        self.headers.get(header::CONTENT_RANGE).is_some_and(|range| *range == *whole)
    }

    fn check(&self, limit: u64) -> Result<(), Unusable> {
        let len = self.record.head.len - self.body_at as u64;
        let text = |name| self.headers.get(name)?.to_str().ok();
        let promised = text(header::CONTENT_LENGTH).and_then(|text| text.parse::<u64>().ok());
        let is_coded = self.headers.contains_key(header::TRANSFER_ENCODING)
            || codings(&self.headers).is_ok_and(|codings| !codings.is_empty()) && len > 0;
        if len > limit || !self.record.is_kept() {
            Err(Unusable::TooLarge(limit))
        } else if self.record.head.is_truncated() {
            Err(incomplete("its record says that it has only a part of the body"))
        } else if promised.is_some_and(|promised| len < promised) && !is_coded {
            Err(incomplete("its record has less of the body than its Content-Length"))
        } else {
            Ok(())
        }
    }

    /// Some tools join the chunks, and leave the header.
    fn is_chunked(&self) -> bool {
        let mut values = self.headers.get_all(header::TRANSFER_ENCODING).iter();
        let start = &self.record.start[self.body_at..];
        values.any(|value| value.as_bytes().to_ascii_lowercase().ends_with(b"chunked"))
            && chunk_size(&mut &*start).is_some()
    }

    fn copy(&self, output: &mut impl Write) -> io::Result<()> {
        let mut input = self.record.block_from(self.body_at)?;
        if !self.is_chunked() {
            return io::copy(&mut input, output).map(drop);
        }
        let broken = || io::Error::other("its chunks are cut short or damaged");
        while let size @ 1.. = chunk_size(&mut input).ok_or_else(broken)? {
            let copied = io::copy(&mut input.by_ref().take(size), output)?;
            if copied < size || !line(&mut input).is_some_and(|rest| rest.trim().is_empty()) {
                return Err(broken());
            }
        }
        Ok(())
    }
}

fn line(input: &mut impl BufRead) -> Option<String> {
    let mut line = String::new();
    input.take(MAX_LINE).read_line(&mut line).ok()?;
    line.ends_with('\n').then_some(line)
}

fn chunk_size(input: &mut impl BufRead) -> Option<u64> {
    u64::from_str_radix(line(input)?.split(';').next()?.trim(), 16).ok()
}

fn decompress(coding: Coding, data: &[u8], limit: u64) -> Result<Vec<u8>, Unusable> {
    let size = (coding == Coding::Gzip).then(|| small_gzip_size(data)).flatten();
    let mut plain = vec![0; size.filter(|&size| size as u64 <= limit).unwrap_or(0)];
    if plain.is_empty() || !gunzip(data, &mut plain) {
        plain.clear();
        decoder(coding, data)?.take(limit.saturating_add(1)).read_to_end(&mut plain)?;
    }
    if plain.len() as u64 > limit { Err(Unusable::TooLarge(limit)) } else { Ok(plain) }
}

/// A header that is not valid is passed over.
fn headers_of(fields: &Fields) -> HeaderMap {
    let mut headers = HeaderMap::new();
    for [name, value] in fields.iter() {
        let unfolded = |_| {
            let lines = value.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
            HeaderValue::from_bytes(&lines.collect::<Vec<_>>().join(&b' '))
        };
        let value = HeaderValue::from_bytes(value).or_else(unfolded);
        if let (Ok(name), Ok(value)) = (HeaderName::from_bytes(name), value) {
            let _ = headers.try_append(name, value);
        }
    }
    headers
}

/// The method, the URL and what was kept of the body of a request record.
pub(crate) fn request_of(record: &Record) -> Option<Parts> {
    let fields = Fields::parse(&record.start)?;
    let mut request = Parts::get(record.head.url()?);
    request.extras_mut().method = Method::from_bytes(fields.word(0)?).ok()?;
    request.extras_mut().body = record.start.slice(fields.text.len()..);
    Some(request)
}

pub(crate) fn request_head(method: &Method, url: &Url, headers: &HeaderMap) -> Vec<u8> {
    let target = &url[Position::BeforePath..Position::AfterQuery];
    let host = &url[Position::BeforeHost..Position::AfterPort];
    head(format!("{method} {target} HTTP/1.1\r\nhost: {host}\r\n"), headers)
}

/// WARC has no form for HTTP/2, so every response is written as HTTP/1.1.
pub(crate) fn response_head(status: u16, headers: &HeaderMap) -> Vec<u8> {
    let reason = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    head(format!("HTTP/1.1 {status} {}\r\n", reason.unwrap_or_default()), headers)
}

fn head(start: String, headers: &HeaderMap) -> Vec<u8> {
    let mut head = start.into_bytes();
    head.reserve(64 * headers.len());
    for (name, value) in headers {
        for piece in [name.as_ref(), &b": "[..], value.as_bytes(), b"\r\n"] {
            head.extend_from_slice(piece);
        }
    }
    head.extend_from_slice(b"\r\n");
    head
}
