//! A record that has been read.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};

use bytes::Bytes;
use jiff::Timestamp;
use url::Url;

use super::fields::Fields;
use crate::extract::is_web;

/// The most bytes in the fields of a record, and in those of the HTTP message in it.
pub(crate) const MAX_HEAD: usize = 512 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Request,
    Response,
    Resource,
    Revisit,
    Conversion,
    Metadata,
    Other,
}

pub(crate) struct Head {
    pub(super) fields: Fields,
    pub kind: Kind,
    pub date: Timestamp,
    /// That of the block.
    pub len: u64,
    /// In a gzipped file, that of the member in which the record starts.
    pub offset: u64,
    /// Whether it can be read from that offset. In a file that was gzipped whole, it cannot.
    pub is_at_offset: bool,
}

/// What to do with a block.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keep {
    InMemory,
    OnDisk,
    /// Keeps only enough for the head of an HTTP message.
    Start,
}

pub(crate) struct Record {
    pub head: Head,
    /// The block, or only its start.
    pub(super) start: Bytes,
    /// The block, if it was kept on disk.
    pub(super) file: Option<File>,
}

impl Head {
    pub(super) fn new(fields: Fields, offset: u64, is_at_offset: bool) -> io::Result<Self> {
        let text = |name| str::from_utf8(fields.get(name)?).ok();
        let bad = |name| io::Error::other(format!("its {name} is missing or damaged"));
        let kind = match &*text("WARC-Type").ok_or_else(|| bad("WARC-Type"))?.to_ascii_lowercase() {
            "request" => Kind::Request,
            "response" => Kind::Response,
            "resource" => Kind::Resource,
            "revisit" => Kind::Revisit,
            "conversion" => Kind::Conversion,
            "metadata" => Kind::Metadata,
            _ => Kind::Other,
        };
        if !matches!(kind, Kind::Metadata | Kind::Other) && fields.get("WARC-Target-URI").is_none()
        {
            return Err(bad("WARC-Target-URI"));
        }
        let len = text("Content-Length").and_then(|text| text.parse().ok());
        let len = len.ok_or_else(|| bad("Content-Length"))?;
        let date = text("WARC-Date").and_then(parse_date).ok_or_else(|| bad("WARC-Date"))?;
        Ok(Self { fields, kind, date, len, offset, is_at_offset })
    }

    /// Without the angle brackets that a URI may be in.
    pub fn field(&self, name: &str) -> Option<&str> {
        Some(str::from_utf8(self.fields.get(name)?).ok()?.trim_matches(['<', '>']))
    }

    /// `None` unless it is a web address, as that of a `dns:` record is not.
    pub fn url_in(&self, name: &str) -> Option<Url> {
        let text = String::from_utf8_lossy(self.fields.get(name)?);
        let mut url = Url::parse(text.trim_matches(['<', '>'])).ok().filter(is_web)?;
        url.set_fragment(None);
        Some(url)
    }

    pub fn url(&self) -> Option<Url> {
        self.url_in("WARC-Target-URI")
    }

    pub fn date_in(&self, name: &str) -> Option<Timestamp> {
        parse_date(self.field(name)?)
    }

    /// Whether its writer says that the payload is not all here.
    pub fn is_truncated(&self) -> bool {
        self.field("WARC-Truncated").or(self.field("WARC-Segment-Number")).is_some()
    }
}

/// A date may be as coarse as a year. Every feed can hold a time to the microsecond.
fn parse_date(text: &str) -> Option<Timestamp> {
    let completed = || format!("{text}{}", "0000-01-01T00:00Z".get(text.len()..)?).parse().ok();
    let date: Timestamp = text.parse().ok().or_else(completed)?;
    Timestamp::from_microsecond(date.as_microsecond()).ok()
}

impl Record {
    /// How much memory it holds.
    pub fn size(&self) -> usize {
        self.start.len()
    }

    pub(super) fn is_in_memory(&self) -> bool {
        self.start.len() as u64 == self.head.len
    }

    /// Whether all of its block was kept.
    pub fn is_kept(&self) -> bool {
        self.is_in_memory() || self.file.is_some()
    }

    /// What was kept of the block, after `skipped` bytes of its start.
    pub(super) fn block_from(&self, skipped: usize) -> io::Result<Box<dyn BufRead + '_>> {
        let Some(mut file) = self.file.as_ref() else {
            return Ok(Box::new(&self.start[skipped..]));
        };
        file.seek(SeekFrom::Start(skipped as u64))?;
        Ok(Box::new(BufReader::new(file)))
    }

    /// Writes it as a plain file has it. One that was not kept is written as truncated.
    pub fn copy_to(&self, output: &mut impl Write) -> io::Result<()> {
        let mut text = &self.head.fields.text[..];
        if !self.is_kept() {
            // Of two fields with one name, the first counts.
            let fields = "WARC/1.1\r\nWARC-Truncated: length\r\nWARC-Block-Digest:\r\n";
            write!(output, "{fields}Content-Length: {}\r\n", self.start.len())?;
            text.skip_until(b'\n')?;
        }
        output.write_all(text)?;
        io::copy(&mut self.block_from(0)?, output)?;
        output.write_all(b"\r\n\r\n")
    }
}
