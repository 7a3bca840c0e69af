//! A Postgres database. Nothing outlasts a transaction, be it a setting, a lock or a prepared
//! statement, so a pooler may give the connection to another program after each.

mod link;
mod options;
mod servers;
mod tls;

use std::path::Path;

use regex::Captures;
use tokio_postgres::types::{ToSql, Type};

use self::link::Link;
use super::database;
use super::disk::Draft;
use super::error::{FeedError, Result};
use super::interface::{Checked, Context, table_name};
use super::row::{self, Cell};
use super::sql::{self, Database, FoundColumn, POSITIONS, Purpose, Work};
use crate::crawl::base::unique_id;
use crate::extract::{Column, ColumnKind, LazyRegex, Schema};

/// Postgres would cut a longer name short.
const MAX_NAME_LEN: usize = 63;

pub(super) fn check(url: &Path, schema: &Schema, context: &mut Context) -> Result<Checked> {
    let name = table_name(schema);
    let is_long = |name: &&str| name.len() > MAX_NAME_LEN;
    if let Some(name) = schema.names().find(is_long).or(Some(&*name).filter(is_long)) {
        let reason = format!("the name `{name}` is over {MAX_NAME_LEN} bytes; shorten it");
        return Err(FeedError::Refused(reason));
    }
    let mut schema = schema.clone();
    // `jsonb` takes a string with its quotes.
    for column in schema.columns.iter_mut().filter(|column| column.kind == ColumnKind::Other) {
        column.kind = ColumnKind::Json;
    }
    database::check(Link::new(&url.to_string_lossy(), &name, context.settings)?, &schema, context)
}

impl Database for Link {
    const IS_REMOTE: bool = true;
    const FOR_UPDATE: &'static str = " FOR UPDATE";

    fn sql_type(kind: ColumnKind) -> &'static str {
        match kind {
            ColumnKind::Text => "text",
            ColumnKind::Integer => "bigint",
            ColumnKind::Unsigned => "numeric(20)",
            ColumnKind::Float => "double precision",
            ColumnKind::Boolean => "boolean",
            ColumnKind::Date => "date",
            ColumnKind::Time => "time",
            ColumnKind::DateTime => "timestamp",
            ColumnKind::Timestamp => "timestamptz",
            ColumnKind::Json | ColumnKind::Other => "jsonb",
        }
    }

    /// A column that is too narrow refuses a value, but one of a lower precision would round it.
    fn holds(sql_type: &str, kind: ColumnKind) -> bool {
        let name = sql_type.split('(').next().unwrap_or_default();
        let exact = sql_type.replace("(6)", "");
        match kind {
            ColumnKind::Text => matches!(name, "text" | "character varying" | "citext"),
            ColumnKind::Integer | ColumnKind::Unsigned => {
                matches!(name, "smallint" | "integer" | "bigint" | "numeric")
                    && !sql_type.contains(",-")
            }
            ColumnKind::Float | ColumnKind::Boolean | ColumnKind::Date => {
                sql_type == Self::sql_type(kind)
            }
            ColumnKind::Time => exact == "time without time zone",
            ColumnKind::DateTime => exact == "timestamp without time zone",
            ColumnKind::Timestamp => exact == "timestamp with time zone",
            ColumnKind::Json | ColumnKind::Other => matches!(sql_type, "jsonb" | "json"),
        }
    }

    fn transact<T: Send>(&mut self, purpose: Purpose, work: Work<Self, T>) -> Result<T> {
        self.transaction(purpose, work)
    }

    fn run(&mut self, sql: &str, values: &[&str]) -> Result<Vec<Vec<String>>> {
        let values: Vec<_> =
            values.iter().map(|value| (value as &(dyn ToSql + Sync), Type::TEXT)).collect();
        let rows = self.query(sql, &values)?;
        let texts = |row: &tokio_postgres::Row| (0..row.len()).map(|at| row.try_get(at)).collect();
        Ok(rows.iter().map(texts).collect::<Result<_, tokio_postgres::Error>>()?)
    }

    fn columns(&mut self, table: &str) -> Result<Vec<FoundColumn>> {
        let sql = "SELECT attname::text, \
            CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod) ELSE format_type(atttypid, atttypmod) END, \
            CASE WHEN atthasdef OR attidentity <> '' THEN 'y' ELSE '' END \
            FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid \
            WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
        self.run(sql, &[&sql::quoted(table)]).map(FoundColumn::from_rows)
    }

    fn referrer(&mut self, table: &str) -> Result<Option<String>> {
        let sql = "SELECT conrelid::regclass::text FROM pg_constraint \
            WHERE confrelid = to_regclass($1) AND conrelid <> confrelid";
        self.run(sql, &[&sql::quoted(table)]).map(sql::first)
    }

    fn may_keep_positions(&mut self, exists: bool) -> Result<bool> {
        let condition = if exists {
            let has = |right| format!("has_table_privilege('{POSITIONS}', '{right}')");
            ["SELECT", "INSERT", "UPDATE"].map(has).join(" AND ")
        } else {
            "has_schema_privilege(current_schema(), 'CREATE')".into()
        };
        Ok(!self.run(&format!("SELECT ''::text WHERE {condition}"), &[])?.is_empty())
    }

    fn alter(&mut self, schema: &Schema, retyped: &[&Column], removed: &[&str]) -> Result {
        let retyped = retyped.iter().map(|column| {
            let sql_type = Self::sql_type(column.kind);
            format!("ALTER {} TYPE {sql_type} USING NULL", sql::quoted(column.name))
        });
        let removed = removed.iter().map(|name| format!("DROP {}", sql::quoted(name)));
        let changes = retyped.chain(removed).collect::<Vec<_>>().join(", ");
        self.run(&format!("ALTER TABLE {} {changes}", sql::quoted(&table_name(schema))), &[])
            .map(drop)
    }

    /// One statement takes a whole batch, as an array of text for each column.
    fn insert(&mut self, schema: &Schema, rows: &[&str]) -> Result {
        let mut arrays = vec![Vec::new(); schema.columns.len()];
        for row in rows {
            let cells = row::cells(schema, row).map_err(FeedError::Failed)?;
            for ((cell, column), array) in cells.into_iter().zip(&schema.columns).zip(&mut arrays) {
                array.push(as_text(cell, column.kind));
            }
        }
        let cast = |(column, number): (&Column, usize)| {
            format!("unnest(${number})::{}", Self::sql_type(column.kind))
        };
        let casts: Vec<_> = schema.columns.iter().zip(1..).map(cast).collect();
        let sql =
            format!("INSERT INTO {} SELECT {}", sql::table_and_columns(schema), casts.join(", "));
        let arrays: Vec<_> =
            arrays.iter().map(|array| (array as &(dyn ToSql + Sync), Type::TEXT_ARRAY)).collect();
        self.query(&sql, &arrays).map(drop)
    }

    fn spool(&self, table: &str) -> Result<Draft> {
        let name = format!("typed-spider-{}.{table}.jsonl", unique_id());
        Draft::private(&std::env::temp_dir().join(name))
    }
}

/// A cell as the text that Postgres reads. It cannot hold a NUL, so that becomes U+FFFD.
fn as_text(cell: Cell, kind: ColumnKind) -> Option<String> {
    Some(match (cell, kind) {
        (Cell::Null, _) => return None,
        (Cell::Text(text), ColumnKind::Date | ColumnKind::DateTime | ColumnKind::Timestamp) => {
            with_era(&text)
        }
        (Cell::Text(text), _) => text.replace('\0', "\u{fffd}"),
        (Cell::Number(number), _) => number.into(),
        (Cell::Boolean(truth), _) => truth.to_string(),
        (Cell::Json(json), _) => as_jsonb(json),
    })
}

/// `jsonb` refuses an escaped NUL, and half of a surrogate pair, which a `RawValue` may hold.
fn as_jsonb(json: &str) -> String {
    static ESCAPE: LazyRegex =
        LazyRegex::new(r"(?i)\\(?:ud[89ab]..\\ud[c-f]..|(u0000|ud[89a-f]..)|.)");
    let mend = |escape: &Captures| escape.get(1).map_or(&escape[0], |_| r"\ufffd").to_owned();
    ESCAPE.get().replace_all(json, mend).into()
}

/// ISO 8601 has a year 0 and counts on below it. Postgres has years BC, back to 4713.
fn with_era(date: &str) -> String {
    let is_early = date.starts_with('-') || date.starts_with("0000");
    let parts = date.trim_start_matches('-').split_once('-').filter(|_| is_early);
    match parts.and_then(|(year, rest)| Some((year.parse::<u32>().ok()? + 1, rest))) {
        Some((4714.., _)) => "-infinity".into(),
        Some((year, rest)) => format!("{year:04}-{rest} BC"),
        None => date.into(),
    }
}
