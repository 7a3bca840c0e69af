//! What database feeds share. Each table is a feed, whose position is a row that is locked and
//! written in the same transaction as its items, so any number of workers may write at once.
//!
//! Names are quoted, and values are always bound.

use super::position::Position;
use super::{Context, Existing, Fault, table_name};
use crate::item::schema::{Column, ColumnKind, Schema};
use crate::store::Record;

pub(super) const CREATE_POSITIONS: &str = "CREATE TABLE IF NOT EXISTS _typed_spider_positions \
    (feed TEXT, job TEXT, position TEXT NOT NULL, PRIMARY KEY (feed, job))";
pub(super) const READ_POSITION: &str =
    "SELECT position FROM _typed_spider_positions WHERE feed = $1 AND job = $2";
pub(super) const SAVE_POSITION: &str = "INSERT INTO _typed_spider_positions VALUES ($1, $2, $3) \
    ON CONFLICT (feed, job) DO UPDATE SET position = excluded.position";
pub(super) const FORGET_POSITIONS: &str = "DELETE FROM _typed_spider_positions WHERE feed = $1";

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) fn recreate_table(schema: &Schema, sql_type: fn(ColumnKind) -> &'static str) -> String {
    let columns: Vec<_> =
        schema.columns.iter().map(|c| format!("{} {}", quoted(c.name), sql_type(c.kind))).collect();
    let table = quoted(&table_name(schema));
    format!("DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({})", columns.join(", "))
}

pub(super) fn any_row(schema: &Schema) -> String {
    format!("SELECT 1 FROM {} LIMIT 1", quoted(&table_name(schema)))
}

/// `"table" ("a", "b")`.
pub(super) fn table_and_columns(schema: &Schema) -> String {
    let columns: Vec<_> = schema.columns.iter().map(|column| quoted(column.name)).collect();
    format!("{} ({})", quoted(&table_name(schema)), columns.join(", "))
}

/// What a database has under a table's name.
pub(super) struct Found {
    /// None if there is no such table.
    pub columns: Vec<String>,
    pub has_rows: bool,
    pub own: Option<Position>,
}

impl Found {
    /// The job's position, if its log no longer leads there and the table is to be replaced.
    pub fn lost(&self, context: &mut Context) -> Result<Option<Position>, Fault> {
        match self.own {
            Some(own) if !self.columns.is_empty() && !own.is_in_log(context)? => Ok(Some(own)),
            _ => Ok(None),
        }
    }

    /// Where to go on in the table, or `None` if it is to be made anew.
    pub fn resume(
        &self,
        schema: &Schema,
        existing: Existing,
        lost: Option<Position>,
    ) -> Result<Option<Position>, Fault> {
        let own = self.own.filter(|&own| Some(own) != lost);
        let has_column = |column: &Column| self.columns.iter().any(|name| name == column.name);
        let fits =
            self.columns.len() == schema.columns.len() && schema.columns.iter().all(has_column);
        let is_emptied =
            own.is_some_and(|own| own.count > 0) && !self.has_rows && !schema.is_variant;
        match (own, existing) {
            _ if self.columns.is_empty() => Ok(None),
            (own, Existing::Replace) if own.is_none() || !fits || is_emptied => Ok(None),
            (None, Existing::Refuse) if self.has_rows => Err(Fault::exists()),
            _ if !fits => Err(Fault::other_columns(&self.columns, schema)),
            (own, _) => Ok(Some(own.unwrap_or_default())),
        }
    }
}

/// Of `records`, which follow the first `after` items, those that no worker has yet written, and
/// the position after them.
pub(super) fn unwritten(
    stored: Option<Position>,
    after: u64,
    records: &[Record],
) -> Result<(&[Record], Position), Fault> {
    let stored = stored.filter(|stored| stored.count >= after);
    let stored = stored
        .ok_or(Fault::Failed("it has lost items; the same command writes them again".into()))?;
    let records = records.get((stored.count - after) as usize..).unwrap_or_default();
    Ok((records, stored.after(records)))
}
