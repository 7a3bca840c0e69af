//! A SQLite database. It is put in WAL mode, in which no reader holds up a writer.

mod lock;
mod value;

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, params_from_iter};

use self::lock::TableLock;
use super::database;
use super::disk::{self, Draft};
use super::error::{FeedError, Result};
use super::interface::{Checked, Context, Existing};
use super::layout::Layout;
use super::sql::{self, Database, FoundColumn, POSITIONS, Purpose, UniqueIndex, Work};
use super::table::Table;
use crate::crawl::base::wait_out;
use crate::crawl::settings::Target;
use crate::extract::{Column, ColumnKind, Schema};

/// After this long, the user is told what the crawl is waiting for.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

struct Sqlite {
    connection: Connection,
    path: PathBuf,
    /// The file as it was first seen.
    file: Metadata,
    /// Its length when last seen, once it is open for rows. Until then it may shrink to nothing,
    /// since SQLite undoes what a killed process left half written.
    length: Option<u64>,
    _lock: TableLock,
}

pub(super) fn check(target: &Target, schema: &Schema, context: &mut Context) -> Result<Checked> {
    let layout = Layout::new(target, schema, context.existing)?;
    let path = target.database();
    // A relative name that starts with `file:` would be read as a URI.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    disk::create_parent(&path)?;
    let lock = TableLock::take(beside(&path, &layout, "lock"), context)?;
    if !path.metadata().is_ok_and(|file| file.len() > 0) {
        let has_job = context.job_id.is_some();
        let table = Table::new::<Sqlite>(layout, context);
        return Ok(Box::new(move || database::open(Sqlite::connect(path, lock)?, table, has_job)));
    }
    let mut sqlite = Sqlite::connect(path, lock)?;
    // To name a table says that the database may hold others.
    if context.existing == Existing::Refuse && target.table() == Ok(None) {
        let (has_tables, jobs) = sqlite.transact(Purpose::Trial, &mut Sqlite::contents)?;
        if has_tables && !context.job_id.as_ref().is_some_and(|job| jobs.contains(job)) {
            return Err(context.exists(!jobs.is_empty()));
        }
    }
    database::check(sqlite, layout, context)
}

/// `out.db.TABLE.EXTENSION`.
fn beside(database: &Path, layout: &Layout, extension: &str) -> PathBuf {
    database.with_added_extension(format!("{}.{extension}", layout.file_name()))
}

impl Sqlite {
    fn connect(path: PathBuf, lock: TableLock) -> Result<Self> {
        let connection = Connection::open(&path)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        Ok(Self { connection, file: path.metadata()?, length: None, path, _lock: lock })
    }

    /// Whether it has any table, and the jobs that have written to it.
    fn contents(&mut self) -> Result<(bool, Vec<String>)> {
        let names = self.run("SELECT name FROM sqlite_schema", &[])?.concat();
        let mut jobs = Vec::new();
        if names.iter().any(|name| name == POSITIONS) {
            jobs = self.run(&format!("SELECT job FROM {POSITIONS}"), &[])?.concat();
        }
        Ok((!names.is_empty(), jobs))
    }

    fn when_unlocked<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        wait_out(&self.path.display().to_string(), FeedError::is_transient, || attempt(self))
    }

    /// SQLite would go on writing to a file that has been removed or cut short.
    fn check_file(&mut self) -> Result {
        let is_whole = || {
            let check =
                |fresh: Connection| fresh.query_row("PRAGMA quick_check", [], |row| row.get(0));
            Connection::open(&self.path).and_then(check) == Ok(String::from("ok"))
        };
        // VACUUM too makes it shorter.
        let is_intact = |now: &Metadata| {
            disk::is_same_file(now, &self.file)
                && (now.len() >= self.length.unwrap_or(0) || now.len() > 0 && is_whole())
        };
        let now = self.path.metadata().ok().filter(is_intact);
        let now = now.ok_or_else(|| FeedError::disturbed(&self.path))?;
        self.length = self.length.and(Some(now.len()));
        Ok(())
    }
}

fn feed_error(error: rusqlite::Error) -> FeedError {
    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) {
        return FeedError::Transient("another program has a transaction open on it".into());
    }
    error.into()
}

impl Database for Sqlite {
    const IS_REMOTE: bool = false;
    const FOR_UPDATE: &'static str = "";
    const IGNORES_CASE: bool = true;
    const UNTYPED: ColumnKind = ColumnKind::Text;

    fn sql_type(kind: ColumnKind) -> &'static str {
        match kind {
            ColumnKind::Integer | ColumnKind::Unsigned | ColumnKind::Boolean => "INTEGER",
            ColumnKind::Float => "REAL",
            ColumnKind::Decimal | ColumnKind::Price => "NUMERIC",
            _ => "TEXT",
        }
    }

    /// Goes by the type's affinity: <https://sqlite.org/datatype3.html#determination_of_column_affinity>.
    fn holds(sql_type: &str, kind: ColumnKind) -> bool {
        let sql_type = sql_type.to_ascii_uppercase();
        let has = |parts: &[&str]| parts.iter().any(|part| sql_type.contains(part));
        let wanted = Self::sql_type(kind);
        if has(&["INT"]) {
            matches!(wanted, "INTEGER" | "NUMERIC")
        } else if has(&["CHAR", "CLOB", "TEXT"]) {
            wanted == "TEXT"
        } else if has(&["BLOB"]) || sql_type.is_empty() {
            true
        } else if has(&["REAL", "FLOA", "DOUB"]) {
            matches!(wanted, "REAL" | "NUMERIC")
        } else {
            // Any other type, such as DATE, turns text that looks like a number into one.
            !matches!(kind, ColumnKind::Text | ColumnKind::Other)
        }
    }

    fn transact<T: Send>(&mut self, purpose: Purpose, work: Work<Self, T>) -> Result<T> {
        self.when_unlocked(|sqlite| {
            sqlite.check_file()?;
            sqlite.run("BEGIN IMMEDIATE", &[])?;
            let mut result = work(sqlite);
            if purpose != Purpose::Trial {
                result = result.and_then(|value| sqlite.run("COMMIT", &[]).map(|_| value));
            }
            if !sqlite.connection.is_autocommit() {
                let rolled_back = sqlite.run("ROLLBACK", &[]);
                result = result.and_then(|value| rolled_back.map(|_| value));
            }
            result
        })
    }

    fn run(&mut self, sql: &str, values: &[&str]) -> Result<Vec<Vec<String>>> {
        let mut statement = self.connection.prepare_cached(sql).map_err(feed_error)?;
        let texts = |row: &rusqlite::Row| -> rusqlite::Result<Vec<String>> {
            (0..row.as_ref().column_count()).map(|index| row.get(index)).collect()
        };
        let rows = statement.query_map(params_from_iter(values), texts);
        rows.and_then(Iterator::collect).map_err(feed_error)
    }

    fn columns(&mut self, table: &str) -> Result<Vec<FoundColumn>> {
        let sql = "SELECT name, type, \
            iif(\"notnull\" AND dflt_value IS NULL AND NOT (pk AND type LIKE 'INTEGER'), 'y', '') \
            FROM pragma_table_info(?)";
        self.run(sql, &[table]).map(FoundColumn::from_rows)
    }

    fn referrer(&mut self, table: &str) -> Result<Option<String>> {
        let sql = "SELECT other.name FROM sqlite_schema other, pragma_foreign_key_list(other.name) link \
            WHERE other.type = 'table' AND link.\"table\" = ?1 COLLATE NOCASE \
            AND other.name <> ?1 COLLATE NOCASE";
        self.run(sql, &[table]).map(sql::first)
    }

    fn may_keep_positions(&mut self, _: bool) -> Result<bool> {
        Ok(true)
    }

    fn unique_indexes(&mut self, table: &str) -> Result<Vec<UniqueIndex>> {
        let sql = "SELECT name, (SELECT json_group_array(name) FROM pragma_index_info(list.name)) \
            FROM pragma_index_list(?) list WHERE \"unique\" AND NOT partial";
        self.run(sql, &[table]).map(UniqueIndex::from_rows)
    }

    /// SQLite cannot change a column's type, so the table is made again, with its indexes and
    /// triggers. Its views need nothing.
    fn retype(&mut self, table: &str, columns: &[&Column]) -> Result {
        let sql = "SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE";
        let definition = sql::first(self.run(sql, &[table])?).unwrap_or_default().to_uppercase();
        let is_in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '"');
        let constraints =
            ["AS", "CHECK", "COLLATE", "DEFAULT", "NOT", "PRIMARY", "REFERENCES", "UNIQUE"];
        if definition.split(|c| !is_in_word(c)).any(|word| constraints.contains(&word)) {
            return Err(FeedError::Failed("SQLite would lose the table's constraints".into()));
        }
        let sql = "SELECT sql FROM sqlite_schema \
            WHERE type IN ('index', 'trigger') AND tbl_name = ? COLLATE NOCASE";
        let parts = self.run(sql, &[table])?.concat();
        let definition = |found: FoundColumn| {
            let retyped = columns.iter().find(|column| column.name == found.name);
            let sql_type = retyped.map_or(&*found.sql_type, |column| Self::sql_type(column.kind));
            format!("{} {sql_type}", sql::quoted(&found.name))
        };
        let create = sql::create_table(table, self.columns(table)?.into_iter().map(definition));
        self.run(&format!("DROP TABLE {}", sql::quoted(table)), &[])?;
        self.run(&create, &[])?;
        parts.iter().try_for_each(|sql| self.run(sql, &[]).map(drop))
    }

    fn insert(&mut self, layout: &Layout, rows: &[&str]) -> Result {
        let marks = vec!["?"; layout.schema.columns.len()].join(", ");
        let insert = sql::insert(layout, &format!("VALUES ({marks})"));
        let mut insert = self.connection.prepare_cached(&insert).map_err(feed_error)?;
        for row in rows {
            let cells = layout.cells(row)?;
            insert.execute(params_from_iter(&cells)).map_err(feed_error)?;
        }
        Ok(())
    }

    fn spool(&self, layout: &Layout) -> Result<Draft> {
        Draft::private(&beside(&self.path, layout, "jsonl"))
    }

    fn open(&mut self) -> Result {
        self.when_unlocked(|sqlite| sqlite.run("PRAGMA journal_mode = WAL", &[]))?;
        self.length = Some(0);
        self.check_file()
    }

    fn verify(&mut self) -> Result {
        self.check_file()?;
        // Closing does this only if no other program has it open. The rows are safe either way.
        let _ = self.connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()));
        Ok(())
    }
}
