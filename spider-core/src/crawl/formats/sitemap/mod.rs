//! Reads sitemaps, sitemap indexes, RSS, Atom, lists of URLs and robots.txt, one entry at a time.
//!
//! The kind is told from the bytes. Damage ends the reading, and all that was whole is kept.

#![allow(missing_docs, reason = "public only for `__private`")]

mod elements;

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::civil::Date;
use typed_spider_select::xml::Token;
use url::Url;

use self::elements::Elements;
use super::decompress::{GZIP_MAGIC, Gzip};

/// The least that is read at a time.
const CHUNK: usize = 64 << 10;

pub struct Entry {
    /// As written, unless an `xml:base` bears on it.
    pub location: String,
    /// Whether it is another sitemap, rather than a page.
    pub is_sitemap: bool,
    pub modified: Option<Date>,
}

pub struct Sitemap<'a> {
    /// UTF-8. `None` once it has ended.
    input: Option<io::Take<Box<dyn Read + 'a>>>,
    /// What has been read, of which the first `used` bytes are done with.
    text: String,
    used: usize,
    /// The start of a character that the latest read has split.
    split: Vec<u8>,
    /// `None` for a list of lines.
    elements: Option<Elements>,
    damage: Option<String>,
}

impl<'a> Sitemap<'a> {
    /// `limit` is the most bytes to read once gzip is undone.
    pub fn new(url: &Url, bytes: &'a [u8], limit: u64) -> Self {
        let mut damage = None;
        let plain: Box<dyn Read> = match bytes.starts_with(GZIP_MAGIC).then(|| Gzip::new(bytes)) {
            Some(Ok(gzip)) => Box::new(gzip),
            Some(Err(error)) => {
                damage = Some(error.to_string());
                Box::new(io::empty())
            }
            None => Box::new(bytes),
        };
        let mut plain = BufReader::new(plain);
        let declared = plain.fill_buf().ok().and_then(typed_spider_select::declared_xml_encoding);
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(declared.or(Some(encoding_rs::UTF_8)))
            .bom_override(true)
            .build(plain);
        let input = Some((Box::new(decoded) as Box<dyn Read>).take(limit));
        let mut sitemap =
            Self { input, text: String::new(), used: 0, split: Vec::new(), elements: None, damage };
        while sitemap.text.trim_start().is_empty() && sitemap.read_more() {}

        // A script's warning may come before the markup.
        let start = sitemap.text.trim_start();
        if start.starts_with('<') || start.contains("<urlset") || start.contains("<sitemapindex") {
            sitemap.elements = Some(Elements::new(url));
        } else if start.is_empty() {
            sitemap.damage.get_or_insert("it is blank".into());
        }
        sitemap
    }

    /// What was wrong with it, once it has been read.
    pub fn damage(&self) -> Option<&str> {
        self.damage.as_deref()
    }

    pub(crate) fn is_xml(&self) -> bool {
        self.elements.is_some()
    }

    /// Adds to `text`, and says whether the input was still open. It reads at least as much as is
    /// unused, so that a long token is not scanned many times.
    fn read_more(&mut self) -> bool {
        let Some(input) = &mut self.input else { return false };
        self.text.drain(..std::mem::take(&mut self.used));
        let mut bytes = std::mem::take(&mut self.split);
        let read = input.take(self.text.len().max(CHUNK) as u64).read_to_end(&mut bytes);
        let whole = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        self.text.push_str(whole);
        self.split = bytes[whole.len()..].to_vec();
        match read {
            Ok(0) if input.limit() == 0 => {
                self.give_up("it is over the size limit; raise --max-body-size")
            }
            Ok(0) => self.input = None,
            Ok(_) => {}
            Err(error) => self.give_up(&error.to_string()),
        }
        true
    }

    fn give_up(&mut self, damage: &str) {
        self.input = None;
        self.damage.get_or_insert_with(|| damage.into());
    }

    fn next_line(&mut self) -> Option<Entry> {
        loop {
            let rest = &self.text[self.used..];
            let is_last = self.input.is_none() && self.damage.is_none() && !rest.is_empty();
            let length = rest.find(['\n', '\r']).map(|at| at + 1);
            let Some(length) = length.or(is_last.then_some(rest.len())) else {
                self.read_more().then_some(())?;
                continue;
            };
            self.used += length;
            let line = rest[..length].trim();
            let (key, value) = line.split_once(':').unwrap_or_default();
            let (location, is_sitemap) = match &*key.trim_end().to_ascii_lowercase() {
                "sitemap" => (value.split(" #").next().unwrap_or_default().trim(), true),
                "http" | "https" => (line, false),
                _ => continue,
            };
            return Some(Entry { location: location.into(), is_sitemap, modified: None });
        }
    }

    fn next_element(&mut self) -> Option<Entry> {
        loop {
            let elements = self.elements.as_mut()?;
            if let Some(entry) = elements.next_entry() {
                return Some(entry);
            }
            // Text that reaches the end of what has been read may go on.
            let rest = &self.text[self.used..];
            let is_whole =
                |(_, length): &(Token, usize)| *length < rest.len() || self.input.is_none();
            if let Some((token, length)) = Token::first(rest).filter(is_whole) {
                self.used += length;
                if let Err(damage) = elements.take(token) {
                    self.used = self.text.len();
                    self.give_up(damage);
                }
            } else if self.input.is_some() {
                self.read_more();
            } else {
                if elements.is_inside_root() {
                    self.damage.get_or_insert_with(|| "it is cut off".into());
                }
                elements.end_entry();
                return elements.next_entry();
            }
        }
    }
}

impl Iterator for Sitemap<'_> {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        if self.is_xml() { self.next_element() } else { self.next_line() }
    }
}
