//! The SQL that database feeds share. Names are quoted, and values are always bound.

use super::{Fault, table_name};
use crate::item::schema::{ColumnKind, Schema};

/// The table that holds how far each job has written.
pub(super) const POSITIONS: &str = "_typed_spider_positions";

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) fn create_positions() -> String {
    format!(
        "CREATE TABLE IF NOT EXISTS {POSITIONS} (job TEXT PRIMARY KEY, position BIGINT NOT NULL)"
    )
}

pub(super) fn create_table(schema: &Schema, sql_type: fn(ColumnKind) -> &'static str) -> String {
    let columns: Vec<_> =
        schema.columns.iter().map(|c| format!("{} {}", quoted(c.name), sql_type(c.kind))).collect();
    format!("CREATE TABLE IF NOT EXISTS {} ({})", quoted(&table_name(schema)), columns.join(", "))
}

/// `"table" ("a", "b")`.
pub(super) fn table_and_columns(schema: &Schema) -> String {
    let columns: Vec<_> = schema.columns.iter().map(|column| quoted(column.name)).collect();
    format!("{} ({})", quoted(&table_name(schema)), columns.join(", "))
}

/// A table that exists must have the item's columns, in any order.
pub(super) fn check_table(found: &[String], schema: &Schema) -> Result<(), Fault> {
    let has_all = schema.columns.iter().all(|column| found.iter().any(|name| name == column.name));
    match found.is_empty() || has_all && found.len() == schema.columns.len() {
        true => Ok(()),
        false => Err(Fault::other_columns(found, schema)),
    }
}
