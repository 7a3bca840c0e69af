//! A job's SQLite connection, whose errors name the job.

use rusqlite::{CachedStatement, Connection, OptionalExtension, Params, Row};

use crate::crawl::base::{CrawlError, CrawlResult};
use crate::crawl::store::entry::{Entry, unreadable};
use crate::crawl::store::notes::Note;
use crate::crawl::store::referrer::Shared;
use crate::crawl::summary::Counts;

pub(super) const DATABASE: &str = "job.db";
/// "TSpj", which marks the file as ours.
pub(super) const APPLICATION_ID: i64 = 0x5453_706a;

type ReadRow<T> = fn(&Row) -> rusqlite::Result<T>;

pub(super) struct Database {
    pub connection: Connection,
    pub place: String,
}

impl Database {
    pub fn error(&self, error: impl std::fmt::Display) -> CrawlError {
        let advice = "once that is mended, the same command resumes it";
        CrawlError::failed(format!("the job {} cannot be used: {error}; {advice}", self.place))
    }

    pub fn batch(&self, sql: &str) -> CrawlResult {
        self.connection.execute_batch(sql).map_err(|error| self.error(error))
    }

    pub fn prepare(&self, sql: &str) -> CrawlResult<CachedStatement<'_>> {
        self.connection.prepare_cached(sql).map_err(|error| self.error(error))
    }

    pub fn run(&self, sql: &str, values: impl Params) -> CrawlResult<u64> {
        self.prepare(sql)?.execute(values).map(|rows| rows as u64).map_err(|e| self.error(e))
    }

    pub fn one<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: ReadRow<T>,
    ) -> CrawlResult<Option<T>> {
        self.prepare(sql)?.query_row(values, read).optional().map_err(|error| self.error(error))
    }

    pub fn all<T>(&self, sql: &str, values: impl Params, read: ReadRow<T>) -> CrawlResult<Vec<T>> {
        let mut statement = self.prepare(sql)?;
        statement.query_map(values, read).and_then(Iterator::collect).map_err(|e| self.error(e))
    }

    pub fn entry(&self, json: &str) -> CrawlResult<Entry> {
        let sql = "SELECT value FROM notes WHERE kind = ? AND name = ?";
        let shared = |id: &str| Ok(self.one(sql, [Note::Referrer.name(), id], |row| row.get(0))?);
        Entry::from_json(json, shared).map_err(|error| self.error(unreadable(error)))
    }

    /// The JSON to store for an entry. A referrer that it shares is stored here.
    pub fn share(&self, entry: Entry) -> CrawlResult<String> {
        let (json, shared) = entry.into_shared_json();
        if let Some(Shared { id, referrer }) = shared {
            let sql = "INSERT OR IGNORE INTO notes VALUES (?, ?, ?)";
            self.run(sql, [Note::Referrer.name(), &id, referrer.url().as_str()])?;
        }
        Ok(json)
    }

    /// The format, or `None` if the database is new.
    pub fn format(&self) -> CrawlResult<Option<u32>> {
        let number =
            |sql| self.one(sql, [], |row| row.get::<_, i64>(0)).map(Option::unwrap_or_default);
        let place = &self.place;
        match (number("PRAGMA application_id")?, number("SELECT count(*) FROM sqlite_schema")?) {
            (0, 0) => Ok(None),
            (APPLICATION_ID, _) => Ok(Some(number("PRAGMA user_version")? as u32)),
            _ => Err(CrawlError::usage(format!("{place} holds a {DATABASE} that is not a job"))),
        }
    }

    /// The job's id, its spider, its counts and the id of its latest entry.
    pub fn header(&self) -> CrawlResult<(String, String, Counts, i64)> {
        let row =
            self.one("SELECT id, spider, counts, last_entry FROM job", [], |row| row.try_into())?;
        let (id, spider, counts, last): (_, _, String, _) =
            row.ok_or_else(|| self.error("it has no header"))?;
        Ok((id, spider, serde_json::from_str(&counts).map_err(|error| self.error(error))?, last))
    }
}
