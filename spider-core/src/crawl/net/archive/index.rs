//! Where each response is in a set of archives. It is a temporary database, so memory stays flat.

use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Params, params};
use tempfile::NamedTempFile;

use super::{drawing, key};
use crate::crawl::base::{Control, lock};
use crate::crawl::formats::warc::{Damage, Head, Keep, Kind, Reader, Record, Response, request_of};
use crate::crawl::net::retry::is_transient;
use crate::extract::{Fingerprint, Result};

/// `url` and `key` are fingerprints. A record `is_poor` if any other of its key would serve better.
const TABLES: &str = "
    PRAGMA journal_mode = OFF;
    BEGIN;
    CREATE TABLE records (file, offset, url, key, id, concurrent, digest, date, kind, is_poor);
    CREATE TABLE posts (key, id, concurrent);";
/// Another tool's response is taken for that of a GET, unless a request record says otherwise.
const INDEXES: &str = "
    CREATE INDEX by_url ON records (url, date);
    CREATE INDEX by_key ON records (key, is_poor, date DESC);
    CREATE INDEX by_id ON records (id);
    CREATE INDEX by_digest ON records (digest);
    UPDATE records SET key = posts.key FROM posts WHERE records.key = records.url AND posts.concurrent = records.id;
    UPDATE records SET key = posts.key FROM posts WHERE records.key = records.url AND posts.id = records.concurrent;
    COMMIT;";

pub(super) struct Index {
    database: Mutex<Connection>,
    /// The last is the spool.
    files: Vec<PathBuf>,
    /// Has the records that cannot be read from an offset of their own file.
    _spool: NamedTempFile,
    pub damaged: u64,
}

/// A file and an offset in it.
pub(super) type Place<'a> = Option<(&'a Path, u64)>;

struct Builder<'a> {
    database: &'a Connection,
    spool: BufWriter<&'a NamedTempFile>,
    /// For tools that do not say which records belong together: the URL of the latest request or
    /// response, until the other has come.
    unpaired: Option<(Fingerprint, Unpaired)>,
}

enum Unpaired {
    Request(Fingerprint),
    /// With its id.
    Response(String),
}

impl Index {
    /// No block over `limit` is kept. `None` if the crawl is stopping.
    pub fn build(
        files: &[PathBuf],
        limit: u64,
        control: &Control,
        report: impl Fn(Damage),
    ) -> Result<Option<Self>> {
        let database = Connection::open("")?;
        database.execute_batch(TABLES)?;
        let spool = NamedTempFile::new()?;
        let mut builder =
            Builder { database: &database, spool: BufWriter::new(&spool), unpaired: None };
        let keep = |head: &Head| match head.kind {
            Kind::Request if head.len <= 16 << 20 => Keep::InMemory,
            _ if !head.is_at_offset && head.len <= limit => Keep::OnDisk,
            _ => Keep::Start,
        };
        let mut damaged = 0;
        for (file, path) in files.iter().enumerate() {
            for record in Reader::all(path, 0, keep) {
                match record {
                    _ if control.is_stopping() => return Ok(None),
                    Ok(record) => builder.add(&record, file, files.len())?,
                    Err(damage) => {
                        damaged += 1;
                        report(damage);
                    }
                }
            }
        }
        builder.spool.flush()?;
        drop(builder);
        database.execute_batch(INDEXES)?;
        let files = files.iter().cloned().chain([spool.path().into()]).collect();
        Ok(Some(Self { database: database.into(), files, _spool: spool, damaged }))
    }

    /// The latest record of either key. A poor one counts only if there is no other.
    pub fn answer(&self, keys: [Fingerprint; 2]) -> Result<Place<'_>> {
        let filter = "key IN (?, ?) ORDER BY is_poor, date DESC, rowid DESC";
        self.find(filter, keys.map(|key| key.to_string()))
    }

    /// The latest response for a URL, whatever its request was.
    pub fn any_answer(&self, url: Fingerprint) -> Result<Place<'_>> {
        let filter =
            "url = ? AND kind NOT IN ('drawing', 'notes') ORDER BY is_poor, date DESC, rowid DESC";
        self.find(filter, [url.to_string()])
    }

    /// What was drawn in whatever way: from the response of this date, or else last.
    pub fn drawing(&self, url: Fingerprint, date: Option<Timestamp>) -> Result<Place<'_>> {
        let filter =
            "url = ? AND coalesce(date = ?, 1) AND kind = 'drawing' ORDER BY date DESC, rowid DESC";
        self.find(filter, params![url.to_string(), date.map(Timestamp::as_microsecond)])
    }

    /// The record that a revisit repeats. A 304 that names none repeats the one before it.
    pub fn original(&self, revisit: &Head, is_not_modified: bool) -> Result<Place<'_>> {
        let url = revisit.url_in("WARC-Refers-To-Target-URI").or_else(|| revisit.url());
        let url = url.map(|url| key::of_url(&url).to_string());
        let id = revisit.field("WARC-Refers-To");
        let digest = revisit.field("WARC-Payload-Digest");
        let date = revisit.date_in("WARC-Refers-To-Date").map(Timestamp::as_microsecond);
        let mut place = self.with_id(id)?;
        if place.is_none() {
            let filter = "digest = ? AND kind = 'response' AND NOT is_poor";
            place = self.find(filter, [digest])?;
        }
        if place.is_none() && date.is_some() {
            let filter = "url = ? AND date = ? AND kind = 'response' AND key = url
                AND coalesce(digest = ?, 1)";
            place = self.find(filter, params![url, date, digest])?;
        } else if place.is_none() && id.is_none() && is_not_modified {
            let filter = "url = ? AND date <= ? AND key = url AND NOT is_poor
                AND kind != 'not_modified' ORDER BY date DESC, rowid DESC";
            place = self.find(filter, params![url, revisit.date.as_microsecond()])?;
        }
        Ok(place)
    }

    pub fn with_id(&self, id: Option<&str>) -> Result<Place<'_>> {
        self.find("id = ? ORDER BY is_poor", [id])
    }

    fn find(&self, filter: &str, values: impl Params) -> Result<Place<'_>> {
        let database = lock(&self.database);
        let sql = format!("SELECT file, offset FROM records WHERE {filter} LIMIT 1");
        let place = |row: &rusqlite::Row| Ok((row.get::<_, u32>(0)?, row.get::<_, i64>(1)?));
        let place = database.prepare_cached(&sql)?.query_row(values, place).optional()?;
        Ok(place.map(|(file, offset)| (&*self.files[file as usize], offset.cast_unsigned())))
    }
}

/// Whether a record stands for an earlier one that the server has confirmed.
pub(super) fn is_not_modified(head: &Head, status: Option<u16>) -> bool {
    let profile = head.field("WARC-Profile").unwrap_or_default();
    status == Some(304) || head.kind == Kind::Revisit && profile.ends_with("/server-not-modified")
}

impl Builder<'_> {
    fn add(&mut self, record: &Record, file: usize, spool: usize) -> Result<()> {
        let head = &record.head;
        let url = if head.kind == Kind::Conversion { drawing::url_of(head) } else { head.url() };
        let Some(url) = url.map(|url| key::of_url(&url)) else { return Ok(()) };
        let own_key = head.field(key::KEY);
        let id = head.field("WARC-Record-ID");
        let concurrent = head.field("WARC-Concurrent-To");
        let status = || Response::of(record).map(|response| response.status);
        let (kind, status) = match head.kind {
            Kind::Request => return self.add_request(record, url),
            Kind::Conversion if own_key.is_some() => ("drawing", None),
            Kind::Metadata if own_key.is_some() => ("notes", None),
            Kind::Conversion | Kind::Metadata | Kind::Other => return Ok(()),
            _ if is_not_modified(head, status()) => ("not_modified", None),
            Kind::Revisit => ("revisit", status()),
            Kind::Response | Kind::Resource => ("response", status()),
        };
        let is_partial = head.is_truncated() || status.is_none_or(|status| status == 206);
        let is_poor = status.is_some_and(is_transient) || kind == "response" && is_partial;
        let key = match self.unpaired.take() {
            Some((asked, Unpaired::Request(key))) if asked == url => key,
            _ => {
                self.unpaired = id.map(|id| (url, Unpaired::Response(id.into())));
                url
            }
        };
        let mut place = (file, head.offset);
        if !head.is_at_offset {
            place = (spool, self.spool.stream_position()?);
            record.copy_to(&mut self.spool)?;
        }
        let sql = "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        self.database.prepare_cached(sql)?.execute(params![
            place.0 as u32,
            place.1.cast_signed(),
            url.to_string(),
            own_key.map_or_else(|| key.to_string(), Into::into),
            id,
            concurrent,
            head.field("WARC-Payload-Digest"),
            head.date.as_microsecond(),
            kind,
            is_poor,
        ])?;
        Ok(())
    }

    fn add_request(&mut self, record: &Record, url: Fingerprint) -> Result<()> {
        let key = request_of(record).map_or(url, |request| key::plain(&request));
        let named = record.head.field("WARC-Concurrent-To");
        let earlier = match self.unpaired.take() {
            Some((asked, Unpaired::Response(id))) if asked == url => Some(id),
            _ => None,
        };
        if named.is_none() && earlier.is_none() {
            self.unpaired = Some((url, Unpaired::Request(key)));
        }
        if key != url {
            let id = record.head.field("WARC-Record-ID");
            let mut insert = self.database.prepare_cached("INSERT INTO posts VALUES (?, ?, ?)")?;
            insert.execute(params![key.to_string(), id, named.or(earlier.as_deref())])?;
        }
        Ok(())
    }
}
