//! The runs of a job in a folder.

use rusqlite::{Row, params};

use super::Sqlite;
use super::database::Database;
use crate::crawl::base::{CrawlResult, Record};
use crate::crawl::store::log::Logged;
use crate::crawl::store::notes::Notes;
use crate::crawl::store::run::Run;
use crate::crawl::store::runs::{List, Runs, StoredShare, from_stored, to_stored};
use crate::crawl::summary::Counts;

/// The tables that every run starts without.
const OF_ONE_RUN: [&str; 7] =
    ["seen", "seen_lately", "parked", "failures", "items", "notes", "shares"];

impl Database {
    pub(super) fn current_run(&self) -> CrawlResult<Run> {
        let json: Option<String> = self.one("SELECT run FROM job", [], |row| row.get(0))?;
        from_stored(&json.unwrap_or_default())
    }

    pub(super) fn save_run(&self, run: &Run) -> CrawlResult {
        self.run("UPDATE job SET run = ?", [to_stored(run)]).map(drop)
    }

    pub(super) fn list(&self, list: List, after: u64, limit: i64) -> CrawlResult<Vec<String>> {
        let (run, name) = list.place();
        let sql = "SELECT value FROM lists WHERE run = ? AND name = ? AND number > ? \
            ORDER BY number LIMIT ?";
        self.all(sql, params![run, name, after as i64, limit], |row| row.get(0))
    }

    pub(super) fn push(&self, list: List, text: &str) -> CrawlResult {
        let (run, name) = list.place();
        let sql = "INSERT INTO lists VALUES (?1, ?2, \
            1 + coalesce((SELECT max(number) FROM lists WHERE run = ?1 AND name = ?2), 0), ?3)";
        self.run(sql, params![run, name, text]).map(drop)
    }

    /// Drops what is stored for every run but these.
    fn keep_only(&self, run: &Run) -> CrawlResult {
        let runs = [run.kept(), run.stamp.number];
        self.run("DELETE FROM lists WHERE run NOT IN (0, ?, ?)", runs)?;
        self.run("DELETE FROM samples WHERE run NOT IN (?, ?)", runs).map(drop)
    }
}

impl Runs for Sqlite {
    fn current_run(&mut self) -> CrawlResult<Run> {
        self.database.current_run()
    }

    fn begin_run(&mut self, ended: &Run, next: &Run) -> CrawlResult<bool> {
        if ended.is_baseline() {
            self.database.batch(
                "ALTER TABLE items RENAME TO swapped; ALTER TABLE kept_items RENAME TO items; \
                 ALTER TABLE swapped RENAME TO kept_items",
            )?;
        }
        for table in OF_ONE_RUN {
            self.database.batch(&format!("DELETE FROM {table}"))?;
        }
        self.truncate(List::Changes(self.run), 0)?;
        self.database.keep_only(next)?;
        self.append(List::History, ended.as_past().iter().map(to_stored).collect())?;
        self.database.save_run(next)?;
        self.run = next.stamp.number;
        self.counts = Counts::default();
        self.seen_lately = 0;
        self.commit().map(|()| true)
    }

    fn end_run(&mut self, _: &Run, ended: &Run) -> CrawlResult {
        if ended.is_baseline() {
            self.database.batch("DELETE FROM kept_items")?;
        }
        self.database.keep_only(ended)?;
        self.database.save_run(ended)?;
        self.commit()
    }

    fn logged(&mut self, is_kept: bool, after: u64, limit: usize) -> CrawlResult<Vec<Logged>> {
        let table = if is_kept { "kept_items" } else { "items" };
        let sql = format!(
            "SELECT kind, json, row, page, key FROM {table} WHERE number > ? ORDER BY number LIMIT ?"
        );
        let read = |found: &Row| {
            let (kind, json, row, page, key): (String, _, _, Option<i64>, Option<[u8; 16]>) =
                found.try_into()?;
            let record = Record { kind: kind.into(), json, row };
            Ok(Logged {
                record,
                page: page.map(i64::cast_unsigned),
                key: key.map(u128::from_be_bytes),
            })
        };
        self.database.all(&sql, [after as i64, limit as i64], read)
    }

    fn read_list(&mut self, list: List, after: u64, limit: usize) -> CrawlResult<Vec<String>> {
        self.database.list(list, after, limit as i64)
    }

    fn append(&mut self, list: List, texts: Vec<String>) -> CrawlResult {
        texts.iter().try_for_each(|text| self.database.push(list, text))
    }

    fn truncate(&mut self, list: List, length: u64) -> CrawlResult {
        let (run, name) = list.place();
        let sql = "DELETE FROM lists WHERE run = ? AND name = ? AND number > ?";
        self.database.run(sql, params![run, name, length as i64]).map(drop)
    }

    fn put_sample(&mut self, name: &str, json: &str) -> CrawlResult {
        let sql = "INSERT OR IGNORE INTO samples VALUES (?, ?, ?)";
        self.database.run(sql, params![self.run, name, json]).map(drop)
    }

    fn save_share(&mut self, json: &str) -> CrawlResult {
        self.database.run("REPLACE INTO shares VALUES (?, ?)", [&self.worker, json]).map(drop)
    }

    /// A share is committed with the pages that it counts, so none has tallies.
    fn shares(&mut self) -> CrawlResult<Vec<StoredShare>> {
        let read = |row: &Row| Ok(StoredShare { json: row.get(0)?, tallies: Vec::new() });
        self.database.all("SELECT value FROM shares", [], read)
    }
}
