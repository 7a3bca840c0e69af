//! A job in a folder: one SQLite database, always inside a transaction that `commit` ends.

mod database;
mod runs;

use std::fmt::Write;
use std::fs::{DirBuilder, File, OpenOptions, TryLockError};
use std::path::Path;

use foldhash::HashSet;
use rusqlite::{Connection, OpenFlags, Row, params};

use self::database::{APPLICATION_ID, DATABASE, Database};
use crate::crawl::base::{CrawlError, CrawlResult, Failure, Record, lock_file, unique_id};
use crate::crawl::store::entry::Entry;
use crate::crawl::store::job::{FORMAT, Store, check_format, check_owner, no_job};
use crate::crawl::store::journal::Journal;
use crate::crawl::store::log::{Log, Logged};
use crate::crawl::store::notes::{Note, Notes};
use crate::crawl::store::queue::{Accepted, Candidate, Finished, Key, Lease, Queue, Seen};
use crate::crawl::store::run::Run;
use crate::crawl::store::runs::{List, Runs};
use crate::crawl::store::status::{FailedPage, JobStatus};
use crate::crawl::store::tables::Tables;
use crate::crawl::summary::Counts;
use crate::extract::Fingerprint;

const BATCH: u32 = 1000;
/// The records of pages are stored together, in texts of up to about this many bytes.
const PAGES_TEXT: usize = 2000;
/// In a large table, each new fingerprint would rewrite a page of its own. So this many gather in a
/// table that fits the cache, and then move over in order.
const SEEN_LATELY: u32 = if cfg!(test) { 2 } else { 400_000 };

/// A row's id, fingerprint, tag and entry.
type Parked = (i64, Option<[u8; 16]>, Option<i64>, String);

pub(super) struct Sqlite {
    database: Database,
    id: String,
    /// Names this process's share of the run.
    worker: String,
    run: u32,
    /// The records of pages that are not yet in their list.
    pages: String,
    counts: Counts,
    last_entry: i64,
    seen_lately: u32,
    woken: HashSet<String>,
    read_notes: HashSet<Note>,
    committed_changes: u64,
    journal: Journal,
    /// Released when the process ends, however it ends. It is dropped after the database.
    _lock: File,
}

impl Sqlite {
    /// A view of the job that cannot change it, with its format.
    fn look_at(folder: &Path) -> CrawlResult<(Database, u32)> {
        let place = folder.display().to_string();
        let none = || no_job(&place);
        let path = std::path::absolute(folder.join(DATABASE)).map_err(|_| none())?;
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
            .map_err(|_| none())?;
        let database = Database { connection, place: place.clone() };
        database.batch("BEGIN")?;
        let format = database.format()?.ok_or_else(none)?;
        check_format(&place, format)?;
        Ok((database, format))
    }

    /// The pages that the job has kept of its last sound run.
    #[cfg(feature = "repair")]
    pub fn samples(folder: &Path, spider: &str) -> CrawlResult<Vec<String>> {
        let (database, format) = Self::look_at(folder)?;
        check_owner(&database.place, &database.header()?.1, spider)?;
        if format < FORMAT {
            return Ok(Vec::new());
        }
        let sql = "SELECT value FROM samples WHERE run = ? ORDER BY name";
        database.all(sql, [database.current_run()?.kept()], |row| row.get(0))
    }

    pub fn status(folder: &Path, failures: u32) -> CrawlResult<JobStatus> {
        let (database, format) = Self::look_at(folder)?;
        let (_, spider, counts, _) = database.header()?;
        let sql = "SELECT url, cause, detail FROM failures ORDER BY id LIMIT ?";
        let read = |row: &Row| {
            Ok(FailedPage { url: row.get(0)?, cause: row.get(1)?, detail: row.get(2)? })
        };
        let failures = database.all(sql, [failures], read)?;
        let status = JobStatus { spider, counts, runs: Vec::new(), failures };
        if format < FORMAT {
            return Ok(status);
        }
        status.with_runs(&database.list(List::History, 0, i64::MAX)?, &database.current_run()?)
    }

    pub fn open(folder: &Path, spider: &str, may_create: bool) -> CrawlResult<Self> {
        let place = folder.display().to_string();
        if !may_create && folder.join(DATABASE).try_exists().is_ok_and(|exists| !exists) {
            return Err(no_job(&place));
        }
        let cannot_open = |error: &dyn std::fmt::Display| {
            CrawlError::failed(format!("cannot open the job {place}: {error}"))
        };
        let [lock, journal] = create_private_files(folder).map_err(|error| cannot_open(&error))?;
        take_lock(&lock, &place)?;
        let path = std::path::absolute(folder.join(DATABASE)).map_err(|e| cannot_open(&e))?;
        let connection = Connection::open(path).map_err(|error| cannot_open(&error))?;
        let database = Database { connection, place };
        database.connection.set_prepared_statement_cache_capacity(48);

        let format = database.format()?;
        check_format(&database.place, format.unwrap_or(FORMAT))?;
        // Feeds are written from what is committed, so a commit must outlast a power cut too.
        database.batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -12000; BEGIN")?;
        if format.is_none() {
            database.batch(include_str!("format-1.sql"))?;
            database.batch(&format!("PRAGMA application_id = {APPLICATION_ID}"))?;
            let counts = serde_json::json!(Counts::default()).to_string();
            database.run("INSERT INTO job VALUES (?, ?, ?, 0)", [&unique_id(), spider, &counts])?;
        }
        let (id, owner, mut counts, last_entry) = database.header()?;
        check_owner(&database.place, &owner, spider)?;
        if format != Some(FORMAT) {
            database.batch(include_str!("format-2.sql"))?;
            database.batch(&format!("PRAGMA user_version = {FORMAT}"))?;
            database.save_run(&Run::first(format.is_some()))?;
        }

        database.batch("INSERT INTO queue SELECT host, priority, id, entry FROM active")?;
        database.batch("DELETE FROM active")?;
        counts.waiting += std::mem::take(&mut counts.active);
        // Each step jumps to the next host, where DISTINCT would read the whole queue.
        let mut woken = HashSet::default();
        let mut host = String::new();
        let sql = "SELECT host FROM queue WHERE host > ? ORDER BY host LIMIT 1";
        while let Some(next) = database.one(sql, [&host], |row| row.get(0))? {
            host = next;
            woken.insert(host.clone());
        }
        let seen_lately = database.one("SELECT count(*) FROM seen_lately", [], |row| row.get(0))?;
        let journal = Journal::new(journal);
        if let Some(running) = journal.open().map_err(|error| database.error(error))? {
            count_death(&database, &running)?;
        }
        let mut store = Self {
            journal,
            worker: unique_id(),
            run: database.current_run()?.stamp.number,
            pages: String::new(),
            seen_lately: seen_lately.unwrap_or_default(),
            database,
            id,
            counts,
            last_entry,
            woken,
            read_notes: HashSet::default(),
            committed_changes: 0,
            _lock: lock,
        };
        store.commit()?;
        Ok(store)
    }

    fn end_lease(&mut self, lease: Lease) -> CrawlResult {
        self.counts.active -=
            self.database.run("DELETE FROM active WHERE id = ?", [lease.0 as i64])?;
        Ok(())
    }

    fn save_pages(&mut self) -> CrawlResult {
        if !self.pages.is_empty() {
            self.database.push(List::Pages(self.run), &self.pages)?;
            self.pages.clear();
        }
        Ok(())
    }
}

/// A death outside all callbacks clears every page. It shows that something else is killing the
/// process, which may by chance strike one callback again and again.
fn count_death(database: &Database, running: &[Fingerprint]) -> CrawlResult {
    if running.is_empty() {
        database.run("DELETE FROM notes WHERE kind = ?", [Note::Deaths.name()])?;
    }
    for request in running {
        let sql = "INSERT INTO notes VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET value = value + 1";
        database.run(sql, [Note::Deaths.name(), &request.to_string()])?;
    }
    Ok(())
}

/// A job holds cookies and headers, so only its owner may read it. Gives the lock and the journal.
fn create_private_files(folder: &Path) -> std::io::Result<[File; 2]> {
    let mut folders = DirBuilder::new();
    let mut files = OpenOptions::new();
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut files, 0o600);
    }
    folders.recursive(true).create(folder)?;
    files.create(true).write(true).read(true);
    // Closing a descriptor of an open database would drop this process's locks on it.
    if !folder.join(DATABASE).exists() {
        files.open(folder.join(DATABASE))?;
    }
    Ok([files.open(folder.join("lock"))?, files.open(folder.join("running"))?])
}

fn take_lock(lock: &File, place: &str) -> CrawlResult {
    lock_file(lock).map_err(|error| {
        CrawlError::failed(match error {
            TryLockError::WouldBlock => {
                format!("the job {place} is in use by another process; stop that one first")
            }
            TryLockError::Error(error) => format!("cannot lock the job {place}: {error}"),
        })
    })
}

/// A callback that is still running then is stuck, and has killed nothing.
impl Drop for Sqlite {
    fn drop(&mut self) {
        self.journal.close();
    }
}

impl Tables for Sqlite {
    fn see(&mut self, key: Key, remember: bool) -> CrawlResult<Seen> {
        let fingerprint = key.fingerprint.0.to_be_bytes();
        let sql = "SELECT tag FROM seen_lately WHERE fingerprint = ?1 \
             UNION ALL SELECT tag FROM seen WHERE fingerprint = ?1";
        let tag = self.database.one(sql, [fingerprint], |row| row.get(0))?;
        if tag.is_none() && remember {
            let sql = "INSERT INTO seen_lately VALUES (?, ?)";
            self.database.run(sql, params![fingerprint, i64::from(key.tag)])?;
            self.seen_lately += 1;
            if self.seen_lately >= SEEN_LATELY {
                self.database
                    .batch("INSERT INTO seen SELECT * FROM seen_lately; DELETE FROM seen_lately")?;
                self.seen_lately = 0;
            }
        }
        Ok(key.compare(tag))
    }

    fn enqueue(&mut self, entry: Entry) -> CrawlResult {
        let host = entry.host().to_owned();
        self.last_entry += 1;
        let values = params![host, entry.priority(), self.last_entry, self.database.share(entry)?];
        self.counts.waiting +=
            self.database.run("INSERT INTO queue VALUES (?, ?, ?, ?)", values)?;
        self.woken.insert(host);
        Ok(())
    }

    fn park(&mut self, key: Option<Key>, entry: Entry) -> CrawlResult {
        let fingerprint = key.map(|key| key.fingerprint.0.to_be_bytes());
        let tag = key.map(|key| i64::from(key.tag));
        let sql = "INSERT OR IGNORE INTO parked VALUES (NULL, ?, ?, ?, ?)";
        let depth = entry.depth;
        let values = params![fingerprint, tag, depth, self.database.share(entry)?];
        self.counts.parked += self.database.run(sql, values)?;
        Ok(())
    }

    fn log(&mut self, Logged { record, page, key }: Logged) -> CrawlResult {
        let Record { kind, json, row } = record;
        let values =
            params![kind, json, row, page.map(u64::cast_signed), key.map(u128::to_be_bytes)];
        self.counts.items +=
            self.database.run("INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?)", values)?;
        Ok(())
    }

    fn retire(&mut self, lease: Lease, failure: Option<(Failure, Entry)>) -> CrawlResult {
        self.end_lease(lease)?;
        let Some((failure, entry)) = failure else {
            self.counts.done += 1;
            return Ok(());
        };
        let values =
            [failure.url().as_str(), failure.cause(), failure.detail(), &entry.into_json()];
        self.counts.failed +=
            self.database.run("INSERT INTO failures VALUES (NULL, ?, ?, ?, ?)", values)?;
        Ok(())
    }
}

impl Store for Sqlite {
    fn runs(&mut self) -> Option<&mut dyn Runs> {
        Some(self)
    }

    fn journal(&self) -> Option<Journal> {
        Some(self.journal.clone())
    }
}

impl Queue for Sqlite {
    fn offer(&mut self, candidates: Vec<Candidate>) -> CrawlResult<Vec<Seen>> {
        self.offer_all(candidates)
    }

    fn has_seen(&mut self, fingerprint: Fingerprint) -> CrawlResult<bool> {
        Ok(self.see(Key::of_item(fingerprint), false)? != Seen::New)
    }

    fn woken_hosts(&mut self) -> CrawlResult<Vec<String>> {
        Ok(self.woken.drain().collect())
    }

    fn take(&mut self, host: &str) -> CrawlResult<Option<(Lease, Entry)>> {
        let sql = "SELECT priority, id, entry FROM queue WHERE host = ? ORDER BY priority DESC, id LIMIT 1";
        let first: Option<(i32, i64, String)> =
            self.database.one(sql, [host], |row| row.try_into())?;
        let Some((priority, id, json)) = first else { return Ok(None) };
        let sql = "DELETE FROM queue WHERE host = ? AND priority = ? AND id = ?";
        self.database.run(sql, params![host, priority, id])?;
        self.database
            .run("INSERT INTO active VALUES (?, ?, ?, ?)", params![id, host, priority, json])?;
        self.counts.waiting -= 1;
        self.counts.active += 1;
        Ok(Some((Lease(id as u64), self.database.entry(&json)?)))
    }

    fn put_back(&mut self, entries: Vec<(Lease, Entry)>) -> CrawlResult {
        entries.into_iter().try_for_each(|(lease, entry)| {
            self.end_lease(lease)?;
            self.enqueue(entry)
        })
    }

    fn claim(&mut self, lease: Lease, key: Key, moved: Entry) -> CrawlResult<Seen> {
        let seen = self.see(key, true)?;
        if seen == Seen::New {
            let host = moved.host().to_owned();
            let sql = "UPDATE active SET host = ?, entry = ? WHERE id = ?";
            self.database.run(sql, params![host, moved.into_json(), lease.0 as i64])?;
        }
        Ok(seen)
    }

    fn finish(&mut self, lease: Lease, finished: Finished) -> CrawlResult<Option<Accepted>> {
        for page in &finished.pages {
            // Writing to a string cannot fail.
            let _ = write!(self.pages, "{page}");
        }
        if self.pages.len() >= PAGES_TEXT {
            self.save_pages()?;
        }
        self.finish_all(lease, finished)
    }

    fn requeue(&mut self, failed: bool, max_depth: Option<u32>) -> CrawlResult {
        let sql =
            "SELECT id, fingerprint, tag, entry FROM parked WHERE id > ? AND depth <= ? LIMIT ?";
        let depth = max_depth.unwrap_or(u32::MAX);
        let mut last = 0;
        let read = |row: &Row| Parked::try_from(row);
        while let batch @ [_, ..] = &self.database.all(sql, params![last, depth, BATCH], read)?[..]
        {
            for (id, fingerprint, tag, json) in batch {
                let key = fingerprint.zip(*tag).map(|(bytes, tag)| Key {
                    fingerprint: Fingerprint(u128::from_be_bytes(bytes)),
                    tag: tag.into(),
                });
                let entry = self.database.entry(json)?;
                self.offer_one(Candidate { entry, key, is_parked: false })?;
                self.counts.parked -= self.database.run("DELETE FROM parked WHERE id = ?", [id])?;
                last = *id;
            }
        }
        let sql = "DELETE FROM failures WHERE id = (SELECT min(id) FROM failures) RETURNING entry";
        let read = |row: &Row| row.get::<_, String>(0);
        while failed && let Some(json) = self.database.one(sql, [], read)? {
            self.enqueue(self.database.entry(&json)?)?;
            self.counts.failed -= 1;
        }
        Ok(())
    }

    fn counts(&mut self) -> CrawlResult<Counts> {
        Ok(self.counts)
    }
}

impl Log for Sqlite {
    fn job_id(&self) -> Option<&str> {
        Some(&self.id)
    }

    fn items(&mut self, after: u64, limit: usize) -> CrawlResult<Vec<Record>> {
        Ok(self.logged(false, after, limit)?.into_iter().map(|item| item.record).collect())
    }

    fn item_count(&mut self) -> CrawlResult<u64> {
        Ok(self.counts()?.items)
    }
}

impl Notes for Sqlite {
    fn put_note(&mut self, note: Note, name: &str, value: Option<&str>) -> CrawlResult {
        let kind = note.name();
        let Some(value) = value else {
            let sql = "DELETE FROM notes WHERE kind = ? AND name = ?";
            return self.database.run(sql, [kind, name]).map(drop);
        };
        self.database.run("REPLACE INTO notes VALUES (?, ?, ?)", [kind, name, value]).map(drop)
    }

    fn new_notes(&mut self, note: Note) -> CrawlResult<Vec<(String, Option<String>)>> {
        if !self.read_notes.insert(note) {
            return Ok(Vec::new());
        }
        let sql = "SELECT name, value FROM notes WHERE kind = ?";
        self.database.all(sql, [note.name()], |row| row.try_into())
    }

    fn commit(&mut self) -> CrawlResult {
        self.save_pages()?;
        if self.database.connection.total_changes() != self.committed_changes {
            let counts = serde_json::json!(self.counts).to_string();
            let sql = "UPDATE job SET counts = ?, last_entry = ?";
            self.database.run(sql, params![counts, self.last_entry])?;
            self.database.batch("COMMIT; BEGIN")?;
            self.committed_changes = self.database.connection.total_changes();
        }
        Ok(())
    }
}
