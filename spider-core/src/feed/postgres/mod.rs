//! A table of a Postgres database.

mod link;

use std::sync::LazyLock;

use regex::{Captures, Regex};
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Transaction};
use url::Url;

use self::link::{Link, Trouble};
use super::position::Position;
use super::row::{self, Cell};
use super::sql::{self, Found};
use super::{Checked, Context, Existing, Fault, Feed, table_name};
use crate::Settings;
use crate::item::schema::{ColumnKind, Schema};
use crate::store::Record;

/// Postgres would cut a longer name short.
const MAX_NAME_LEN: usize = 63;
/// "TSpj", the advisory lock under which tables are made.
const SETUP_LOCK: i64 = 0x5453_706a;

struct Writer {
    link: Link,
    table: Table,
    has_job: bool,
    position: u64,
}

struct Table {
    schema: Schema,
    name: String,
    /// The job, or else this run.
    owner: String,
    existing: Existing,
    lost: Option<Position>,
}

pub(super) fn check(
    url: &Url,
    schema: &Schema,
    settings: &Settings,
    context: &mut Context,
) -> Result<Checked, Fault> {
    let name = table_name(schema);
    let names = || schema.columns.iter().map(|column| column.name).chain([&*name]);
    if let Some(name) = names().find(|name| name.len() > MAX_NAME_LEN) {
        return Err(Fault::Refused(format!(
            "the name `{name}` is over {MAX_NAME_LEN} bytes; shorten it"
        )));
    }
    let (mut link, has_job) = (Link::new(url, settings)?, context.job_id.is_some());
    let owner = context.job_id.clone().unwrap_or_else(crate::store::unique_id);
    let mut schema = schema.clone();
    // `jsonb` takes a string with its quotes.
    for column in schema.columns.iter_mut().filter(|column| column.kind == ColumnKind::Other) {
        column.kind = ColumnKind::Json;
    }
    let mut table = Table { schema, name, owner, existing: context.existing, lost: None };
    // Both of these are rolled back.
    table.lost = link
        .run(false, async |client| table.find(&client.transaction().await?).await)?
        .lost(context)?;
    link.run(false, async |client| table.set_up(&client.transaction().await?).await)?;
    Ok(Box::new(move || {
        let position = link.run(true, async |client| {
            let database = client.transaction().await?;
            let position = table.set_up(&database).await?;
            Ok(database.commit().await.map(|()| position.count)?)
        })?;
        Ok(Box::new(Writer { link, table, has_job, position }))
    }))
}

impl Table {
    async fn find(&self, database: &Transaction<'_>) -> Result<Found, Trouble> {
        database.execute("SELECT pg_advisory_xact_lock($1)", &[&SETUP_LOCK]).await?;
        database.batch_execute(sql::CREATE_POSITIONS).await?;
        let own = self.lock_position(database).await?;
        let columns = "SELECT attname::text FROM pg_attribute \
            WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped";
        let columns = database.query(columns, &[&sql::quoted(&self.name)]).await?;
        let has_rows = !columns.is_empty()
            && database.query_opt(&sql::any_row(&self.schema), &[]).await?.is_some();
        Ok(Found { columns: columns.iter().map(|row| row.get(0)).collect(), has_rows, own })
    }

    async fn set_up(&self, database: &Transaction<'_>) -> Result<Position, Trouble> {
        let position = self.find(database).await?.resume(&self.schema, self.existing, self.lost)?;
        if position.is_none() {
            database.batch_execute(&sql::recreate_table(&self.schema, sql_type)).await?;
            database.execute(sql::FORGET_POSITIONS, &[&self.name]).await?;
        }
        // This fails if a column has a type that our values do not fit.
        database.prepare(&insert(&self.schema)).await?;
        self.save_position(database, position.unwrap_or_default()).await
    }

    async fn write(
        &self,
        client: &mut Client,
        after: u64,
        records: &[Record],
    ) -> Result<u64, Trouble> {
        let (schema, database) = (&self.schema, client.transaction().await?);
        let (records, position) =
            sql::unwritten(self.lock_position(&database).await?, after, records)?;
        let mut columns = vec![Vec::new(); schema.columns.len()];
        for record in records.iter().filter(|record| schema.holds(&record.kind)) {
            let cells = row::cells(schema, record.row()).map_err(Fault::Failed)?;
            for ((cell, column), values) in cells.into_iter().zip(&schema.columns).zip(&mut columns)
            {
                values.push(as_text(cell, column.kind));
            }
        }
        if !records.is_empty() {
            let arrays: Vec<_> =
                columns.iter().map(|values| values as &(dyn ToSql + Sync)).collect();
            database.execute(&insert(schema), &arrays).await?;
            self.save_position(&database, position).await?;
        }
        database.commit().await?;
        Ok(position.count)
    }

    async fn lock_position(&self, database: &Transaction<'_>) -> Result<Option<Position>, Trouble> {
        let sql = format!("{} FOR UPDATE", sql::READ_POSITION);
        let row = database.query_opt(&sql, &[&self.name, &self.owner]).await?;
        Ok(row.map(|row| Position::parse(row.get(0))).transpose()?)
    }

    async fn save_position(
        &self,
        database: &Transaction<'_>,
        position: Position,
    ) -> Result<Position, Trouble> {
        database
            .execute(sql::SAVE_POSITION, &[&self.name, &self.owner, &position.to_string()])
            .await?;
        Ok(position)
    }
}

impl Feed for Writer {
    fn position(&self) -> u64 {
        self.position
    }

    fn write(&mut self, records: &[Record]) -> Result<(), Fault> {
        let (table, after) = (&self.table, self.position);
        self.position =
            self.link.run(true, async |client| table.write(client, after, records).await)?;
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Fault> {
        if !self.has_job {
            let (sql, table) = (format!("{} AND job = $2", sql::FORGET_POSITIONS), &self.table);
            // The items are all there, and a row that stays does no harm.
            let _ = self.link.run(false, async |client| {
                Ok(client.execute(&sql, &[&table.name, &table.owner]).await?)
            });
        }
        Ok(())
    }
}

/// One statement takes a whole batch, as an array of text for each column.
fn insert(schema: &Schema) -> String {
    let cast = |(column, number): (&crate::item::schema::Column, usize)| {
        format!("unnest(${number}::text[])::{}", sql_type(column.kind))
    };
    let columns: Vec<_> = schema.columns.iter().zip(1..).map(cast).collect();
    format!("INSERT INTO {} SELECT {}", sql::table_and_columns(schema), columns.join(", "))
}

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

/// Postgres cannot hold a NUL, so that becomes U+FFFD.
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
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i)\\(?:ud[89ab]..\\ud[c-f]..|(u0000|ud[89a-f]..)|.)";
        Regex::new(pattern).expect("this is a regex")
    });
    let mend = |escape: &Captures| escape.get(1).map_or(&escape[0], |_| r"\ufffd").to_owned();
    ESCAPE.replace_all(json, mend).into()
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
