//! What a table needs of its database. Names are quoted, and values are always bound.

use super::disk::Draft;
use super::error::Result;
use super::interface::table_name;
use crate::extract::{Column, ColumnKind, Schema};

pub(super) const POSITIONS: &str = "_typed_spider_positions";

pub(super) type Work<'a, D, T> = &'a mut (dyn FnMut(&mut D) -> Result<T> + Send);

pub(super) trait Database: Send + 'static {
    /// Whether a commit may take effect although its reply is lost.
    const IS_REMOTE: bool;
    /// What makes a `SELECT` lock its rows, unless the transaction has locked them all.
    const FOR_UPDATE: &'static str;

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

    /// Changes and removes columns of an empty table, and keeps all else about it.
    fn alter(&mut self, schema: &Schema, retyped: &[&Column], removed: &[&str]) -> Result;

    /// Adds rows, each given as JSON.
    fn insert(&mut self, schema: &Schema, rows: &[&str]) -> Result;

    /// A file for the rows that are to replace a table's.
    fn spool(&self, table: &str) -> Result<Draft>;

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
    /// Whether the database gives it a value, as it does a serial number.
    pub has_default: bool,
}

impl FoundColumn {
    /// From rows of a name, a type, and `y` for a default.
    pub fn from_rows(rows: Vec<Vec<String>>) -> Vec<Self> {
        let rows = rows.into_iter().flat_map(<[String; 3]>::try_from);
        rows.map(|[name, sql_type, default]| Self { name, sql_type, has_default: default == "y" })
            .collect()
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

pub(super) fn create_table<D: Database>(schema: &Schema) -> String {
    let columns: Vec<_> = schema.columns.iter().map(definition::<D>).collect();
    format!("CREATE TABLE {} ({})", quoted(&table_name(schema)), columns.join(", "))
}

/// `"table" ("a", "b")`.
pub(super) fn table_and_columns(schema: &Schema) -> String {
    let columns: Vec<_> = schema.names().map(quoted).collect();
    format!("{} ({})", quoted(&table_name(schema)), columns.join(", "))
}
