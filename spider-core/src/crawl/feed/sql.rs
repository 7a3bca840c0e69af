//! What a table needs of its database. Names are quoted, and values are always bound.

use super::disk::Draft;
use super::error::Result;
use super::layout::Layout;
use crate::extract::{Column, ColumnKind};

pub(super) const POSITIONS: &str = "_typed_spider_positions";

pub(super) type Work<'a, D, T> = &'a mut (dyn FnMut(&mut D) -> Result<T> + Send);

pub(super) trait Database: Send + 'static {
    /// Whether a commit may take effect although its reply is lost.
    const IS_REMOTE: bool;
    /// What makes a `SELECT` lock its rows, unless the transaction has locked them all.
    const FOR_UPDATE: &'static str;
    /// Whether two names that differ only in ASCII case are one table.
    const IGNORES_CASE: bool;
    /// How a value is written to a column that is not of its own type, but takes any.
    const UNTYPED: ColumnKind;

    fn sql_type(kind: ColumnKind) -> &'static str;

    /// Whether a column of this type gives back every value of the kind that it accepts.
    fn holds(sql_type: &str, kind: ColumnKind) -> bool;

    /// Runs `work` in one transaction, and again after a transient error.
    fn transact<T: Send>(&mut self, purpose: Purpose, work: Work<Self, T>) -> Result<T>;

    /// Runs one statement, which takes and gives only text.
    fn run(&mut self, sql: &str, values: &[&str]) -> Result<Vec<Vec<String>>>;

    /// A table's columns, or none if there is no such table.
    fn columns(&mut self, table: &str) -> Result<Vec<FoundColumn>>;

    /// Another table that has a foreign key to this one.
    fn referrer(&mut self, table: &str) -> Result<Option<String>>;

    /// Whether this user may write the table of positions, or make it if there is none.
    fn may_keep_positions(&mut self, exists: bool) -> Result<bool>;

    /// A table's unique indexes that cover all of its rows, and are on columns alone.
    fn unique_indexes(&mut self, table: &str) -> Result<Vec<UniqueIndex>>;

    /// Changes the types of columns of an empty table, and keeps all else about it.
    fn retype(&mut self, table: &str, columns: &[&Column]) -> Result;

    /// Adds rows, each given as JSON. If the layout has keys, the last row with a key stands.
    fn insert(&mut self, layout: &Layout, rows: &[&str]) -> Result;

    /// A file for the rows that are to replace a table's.
    fn spool(&self, layout: &Layout) -> Result<Draft>;

    /// Readies it for writing, once every feed has been checked.
    fn open(&mut self) -> Result {
        Ok(())
    }

    /// Checks that what was written is still there.
    fn verify(&mut self) -> Result {
        Ok(())
    }
}

/// What a transaction is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// It is rolled back.
    Trial,
    SetUp,
    Write,
    /// It has no position to show whether it has been committed, so it must not run again if it may have been.
    WriteUntracked,
    Replace,
    CleanUp,
}

pub(super) struct FoundColumn {
    pub name: String,
    pub sql_type: String,
    /// Whether a row cannot go without it, since it is `NOT NULL` and has no default.
    pub needs_value: bool,
}

impl FoundColumn {
    /// From rows of a name, a type, and `y` if it needs a value.
    pub fn from_rows(rows: Vec<Vec<String>>) -> Vec<Self> {
        let rows = rows.into_iter().flat_map(<[String; 3]>::try_from);
        rows.map(|[name, sql_type, needs]| Self { name, sql_type, needs_value: needs == "y" })
            .collect()
    }
}

pub(super) struct UniqueIndex {
    pub name: String,
    pub columns: Vec<String>,
}

impl UniqueIndex {
    /// From rows of a name, and a JSON array of columns. An expression is a null there.
    pub fn from_rows(rows: Vec<Vec<String>>) -> Vec<Self> {
        let index = |[name, columns]: [String; 2]| {
            Some(Self { name, columns: serde_json::from_str(&columns).ok()? })
        };
        rows.into_iter().flat_map(<[String; 2]>::try_from).filter_map(index).collect()
    }
}

/// The first value of the first row.
pub(super) fn first(rows: Vec<Vec<String>>) -> Option<String> {
    rows.into_iter().flatten().next()
}

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// `"a" text`.
pub(super) fn definition<D: Database>(column: &Column) -> String {
    format!("{} {}", quoted(column.name), D::sql_type(column.kind))
}

/// `"a", "b"`.
pub(super) fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(quoted).collect::<Vec<_>>().join(", ")
}

pub(super) fn create_table(table: &str, definitions: impl Iterator<Item = String>) -> String {
    format!("CREATE TABLE {} ({})", quoted(table), definitions.collect::<Vec<_>>().join(", "))
}

/// Inserts the rows of `source`. Where a key is taken, it sets the item's columns and no others.
pub(super) fn insert(Layout { name, schema, keys }: &Layout, source: &str) -> String {
    let table = quoted(name);
    let columns = list(schema.names());
    if keys.is_empty() {
        return format!("INSERT INTO {table} ({columns}) {source}");
    }
    let others = schema.names().filter(|name| !keys.contains(name)).map(quoted);
    let changes: Vec<_> = others.map(|name| format!("{name} = excluded.{name}")).collect();
    let action = if changes.is_empty() {
        "NOTHING".into()
    } else {
        format!("UPDATE SET {}", changes.join(", "))
    };
    let keys = list(keys.iter().copied());
    // The alias is for a table that is itself named `excluded`.
    format!("INSERT INTO {table} AS kept ({columns}) {source} ON CONFLICT ({keys}) DO {action}")
}
