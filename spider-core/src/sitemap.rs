//! Reads sitemaps, sitemap indexes, RSS, Atom, lists of URLs and robots.txt, one entry at a time.
//!
//! The kind is told from the bytes. Damage ends the reading, and all that was whole is kept.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::civil::Date;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::fetch::decompress::{GZIP_MAGIC, Gzip};

pub struct Entry {
    pub location: String,
    /// Whether it is another sitemap, rather than a page.
    pub is_sitemap: bool,
    pub modified: Option<Date>,
}

type Input<'a> = BufReader<io::Take<Box<dyn Read + 'a>>>;

pub struct Sitemap<'a> {
    reader: Reader<Input<'a>>,
    is_xml: bool,
    buffer: Vec<u8>,
    /// How many elements are open.
    depth: usize,
    has_ended: bool,
    damage: Option<String>,
}

/// An element that describes one URL.
#[derive(Default)]
struct Open {
    /// Its fields have this prefix too, which sets them apart from those of extensions.
    prefix: String,
    name: String,
    depth: usize,
    location: Option<String>,
    guid: Option<String>,
    modified: Option<Date>,
    /// The text of the field being read.
    text: String,
}

impl<'a> Sitemap<'a> {
    /// `limit` is the most bytes to read once gzip is undone.
    pub fn new(bytes: &'a [u8], limit: u64) -> Self {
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
        let text = DecodeReaderBytesBuilder::new()
            .encoding(declared.or(Some(encoding_rs::UTF_8)))
            .bom_override(true)
            .build(plain);
        let mut input = BufReader::new((Box::new(text) as Box<dyn Read>).take(limit));
        while let Ok([first, ..]) = input.fill_buf()
            && first.is_ascii_whitespace()
        {
            input.consume(1);
        }
        let is_xml = input.buffer().starts_with(b"<");
        if input.buffer().is_empty() {
            damage.get_or_insert("it is blank".into());
        }
        let mut reader = Reader::from_reader(input);
        let config = reader.config_mut();
        (config.allow_dangling_amp, config.allow_unmatched_ends, config.check_end_names) =
            (true, true, false);
        Self { reader, is_xml, buffer: Vec::new(), depth: 0, has_ended: false, damage }
    }

    /// What was wrong with it, once it has been read.
    pub fn damage(&self) -> Option<&str> {
        self.damage.as_deref()
    }

    pub(crate) fn is_xml(&self) -> bool {
        self.is_xml
    }

    fn next_line(&mut self) -> Result<Option<Entry>, String> {
        loop {
            let mut line = String::new();
            let read =
                self.reader.get_mut().read_line(&mut line).map_err(|error| error.to_string())?;
            if self.is_over_limit() {
                return Err(OVER_LIMIT.into());
            } else if read == 0 {
                return Ok(None);
            }
            let (key, value) = line.trim().split_once(':').unwrap_or_default();
            let (location, is_sitemap) = match &*key.trim_end().to_ascii_lowercase() {
                "sitemap" => (value.split(" #").next().unwrap_or_default().trim(), true),
                "http" | "https" => (line.trim(), false),
                _ => continue,
            };
            return Ok(Some(Entry { location: location.into(), is_sitemap, modified: None }));
        }
    }

    fn next_element(&mut self, open: &mut Option<Open>) -> Result<Option<Entry>, String> {
        loop {
            self.buffer.clear();
            let event = self.reader.read_event_into(&mut self.buffer);
            let is_start = matches!(event, Ok(Event::Start(_)));
            match (event.map_err(|error| error.to_string())?, open.as_mut()) {
                (Event::Start(tag) | Event::Empty(tag), current) => {
                    let (prefix, name) = split(tag.name().0);
                    match (name, current) {
                        (_, Some(open)) => open.start(&tag, self.depth),
                        ("html" | "HTML", _) if self.depth == 0 => {
                            return Err("it is an HTML page".into());
                        }
                        ("url" | "sitemap" | "item" | "entry", None) if is_start => {
                            let (prefix, name) = (prefix.into(), name.into());
                            *open =
                                Some(Open { prefix, name, depth: self.depth, ..Open::default() });
                        }
                        _ => {}
                    }
                    self.depth += usize::from(is_start);
                }
                (Event::End(tag), current) => {
                    self.depth = self.depth.saturating_sub(1);
                    let Some(current) = current else { continue };
                    match split(tag.name().0) {
                        // By its name rather than its depth, in case a tag inside was left open.
                        (prefix, name) if prefix == current.prefix && name == current.name => {
                            self.depth = current.depth;
                            if let Some(entry) = open.take().and_then(Open::finish) {
                                return Ok(Some(entry));
                            }
                        }
                        (prefix, name) if prefix == current.prefix => current.end_field(name),
                        _ => {}
                    }
                }
                (Event::Text(text), Some(open)) => open.text.push_str(&text.into_inner()),
                (Event::CData(text), Some(open)) => open.text.push_str(&text.into_inner()),
                (Event::GeneralRef(reference), Some(open)) => match reference.resolve_char_ref() {
                    Ok(Some(character)) => open.text.push(character),
                    _ => match quick_xml::escape::resolve_xml_entity(&reference) {
                        Some(text) => open.text.push_str(text),
                        None => open.text.extend(["&", &reference, ";"]),
                    },
                },
                (Event::Eof, _) if self.depth > 0 => return Err("it is cut off".into()),
                (Event::Eof, _) => return Ok(None),
                _ => {}
            }
        }
    }

    fn is_over_limit(&self) -> bool {
        self.reader.get_ref().get_ref().limit() == 0 && self.reader.get_ref().buffer().is_empty()
    }
}

const OVER_LIMIT: &str = "it is over the size limit; raise --max-body-size";

impl Iterator for Sitemap<'_> {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        if self.has_ended {
            return None;
        }
        let mut open = None;
        let next = if self.is_xml { self.next_element(&mut open) } else { self.next_line() };
        self.has_ended = !matches!(next, Ok(Some(_)));
        next.unwrap_or_else(|damage| {
            self.damage = Some(if self.is_over_limit() { OVER_LIMIT.into() } else { damage });
            open?.finish()
        })
    }
}

impl Open {
    fn start(&mut self, tag: &BytesStart, depth: usize) {
        self.text.clear();
        let attribute = |name| {
            let attribute = tag.try_get_attribute(name).ok()??;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            Some(value.map_or_else(|_| attribute.value.replace("&amp;", "&"), Into::into))
        };
        let is_own_link = depth == self.depth + 1 && split(tag.name().0) == (&*self.prefix, "link");
        if is_own_link && attribute("rel").is_none_or(|rel| rel == "alternate") {
            self.location = self.location.take().or_else(|| attribute("href"));
        }
    }

    fn end_field(&mut self, name: &str) {
        let text = self.text.trim();
        match name {
            _ if text.is_empty() => {}
            "loc" | "link" => _ = self.location.get_or_insert_with(|| text.into()),
            "guid" if text.starts_with("http") => self.guid = Some(text.into()),
            "lastmod" | "pubDate" | "updated" | "published" => {
                self.modified = self.modified.max(day_of(text))
            }
            _ => {}
        }
        self.text.clear();
    }

    fn finish(self) -> Option<Entry> {
        Some(Entry {
            location: self.location.or(self.guid)?,
            is_sitemap: self.name == "sitemap",
            modified: self.modified,
        })
    }
}

fn split(name: &str) -> (&str, &str) {
    name.split_once(':').unwrap_or(("", name))
}

/// The day as the site wrote it.
fn day_of(text: &str) -> Option<Date> {
    let iso = text.get(..10).and_then(|day| day.parse().ok());
    iso.or_else(|| Some(jiff::fmt::rfc2822::parse(text).ok()?.date()))
}
