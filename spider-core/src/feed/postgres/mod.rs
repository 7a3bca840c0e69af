//! A Postgres database with a table for each kind of item. A job's position is a row in it, locked
//! and written in the same transaction as the items, so any number of workers may write at once.

mod link;

use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Transaction};
use url::Url;

use self::link::{Link, Trouble};
use super::row::{self, Cell};
use super::sql::{self, POSITIONS};
use super::{Checked, Context, Existing, Fault, Feed, table_name};
use crate::Settings;
use crate::item::schema::{ColumnKind, Schema};
use crate::store::Record;

/// Postgres would cut a longer name short.
const MAX_NAME_LEN: usize = 63;
/// "TSpj", the advisory lock under which tables are made.
const SETUP_LOCK: i64 = 0x5453_706a;

struct Database {
    link: Link,
    tables: Tables,
    has_job: bool,
    position: u64,
}

struct Tables {
    schemas: Vec<Schema>,
    /// The job, or else this run.
    writer: String,
    existing: Existing,
}

pub(super) fn check(
    url: &Url,
    schemas: &[Schema],
    settings: &Settings,
    context: &Context,
) -> Result<Checked, Fault> {
    let names = schemas.iter().flat_map(|schema| {
        schema.columns.iter().map(|column| column.name.to_owned()).chain([table_name(schema)])
    });
    if let Some(name) = names.into_iter().find(|name| name.len() > MAX_NAME_LEN) {
        return Err(Fault::Refused(format!(
            "the name `{name}` is over {MAX_NAME_LEN} bytes; shorten it"
        )));
    }
    let (mut link, has_job) = (Link::new(url, settings)?, context.job_id.is_some());
    let writer = context.job_id.clone().unwrap_or_else(crate::store::unique_id);
    let tables = Tables { schemas: schemas.to_vec(), writer, existing: context.existing };
    // The rehearsal is rolled back.
    link.run(false, async |client| tables.set_up(client).await.map(drop))?;
    Ok(Box::new(move || {
        let position = link.run(true, async |client| {
            let (transaction, position) = tables.set_up(client).await?;
            Ok(transaction.commit().await.map(|()| position)?)
        })?;
        Ok(Box::new(Database { link, tables, has_job, position }))
    }))
}

impl Tables {
    async fn set_up<'c>(&self, client: &'c mut Client) -> Result<(Transaction<'c>, u64), Trouble> {
        let database = client.transaction().await?;
        database.execute("SELECT pg_advisory_xact_lock($1)", &[&SETUP_LOCK]).await?;
        database.batch_execute(&sql::create_positions()).await?;
        let own = self.lock_position(&database).await?;
        let mut is_fresh = true;
        for schema in &self.schemas {
            let table = sql::quoted(&table_name(schema));
            if own.is_none() && self.existing == Existing::Replace {
                database.batch_execute(&format!("DROP TABLE IF EXISTS {table}")).await?;
            }
            let columns = "SELECT attname::text FROM pg_attribute \
                WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped";
            let found: Vec<String> =
                database.query(columns, &[&table]).await?.iter().map(|row| row.get(0)).collect();
            sql::check_table(&found, schema)?;
            if found.is_empty() {
                database.batch_execute(&sql::create_table(schema, sql_type)).await?;
            } else if database
                .query_opt(&format!("SELECT FROM {table} LIMIT 1"), &[])
                .await?
                .is_some()
            {
                is_fresh = false;
            }
            // This fails if a column has a type that our values do not fit.
            database.prepare(&insert(schema)).await?;
        }
        if own.is_none() && !is_fresh && self.existing == Existing::Refuse {
            return Err(Fault::exists().into());
        }
        // Tables that have been dropped or emptied are written anew.
        let position = own.filter(|_| !is_fresh).unwrap_or(0);
        self.save_position(&database, position).await?;
        Ok((database, position))
    }

    /// Writes those of `records`, which follow the first `after` items, that no one has yet.
    async fn write(
        &self,
        client: &mut Client,
        after: u64,
        records: &[Record],
    ) -> Result<u64, Trouble> {
        let database = client.transaction().await?;
        let position = self.lock_position(&database).await?.filter(|&position| position >= after);
        let position = position
            .ok_or(Fault::Failed("it has lost items; the same command writes them again".into()))?;
        let records = records.get((position - after) as usize..).unwrap_or_default();
        let mut tables: Vec<_> =
            self.schemas.iter().map(|schema| vec![Vec::new(); schema.columns.len()]).collect();
        for record in records {
            let index = super::schema_index(&self.schemas, record)?;
            let schema = &self.schemas[index];
            let cells = row::cells(schema, record.row()).map_err(Fault::Failed)?;
            for ((cell, column), values) in
                cells.into_iter().zip(&schema.columns).zip(&mut tables[index])
            {
                values.push(as_text(cell, column.kind));
            }
        }
        for (schema, columns) in
            self.schemas.iter().zip(&tables).filter(|(_, columns)| !columns[0].is_empty())
        {
            let arrays: Vec<_> =
                columns.iter().map(|values| values as &(dyn ToSql + Sync)).collect();
            database.execute(&insert(schema), &arrays).await?;
        }
        let position = position + records.len() as u64;
        if !records.is_empty() {
            self.save_position(&database, position).await?;
        }
        database.commit().await?;
        Ok(position)
    }

    async fn lock_position(&self, database: &Transaction<'_>) -> Result<Option<u64>, Trouble> {
        let sql = format!("SELECT position FROM {POSITIONS} WHERE job = $1 FOR UPDATE");
        Ok(database.query_opt(&sql, &[&self.writer]).await?.map(|row| row.get::<_, i64>(0) as u64))
    }

    async fn save_position(
        &self,
        database: &Transaction<'_>,
        position: u64,
    ) -> Result<(), Trouble> {
        let sql = format!(
            "INSERT INTO {POSITIONS} VALUES ($1, $2) ON CONFLICT (job) DO UPDATE SET position = $2"
        );
        Ok(database.execute(&sql, &[&self.writer, &(position as i64)]).await.map(drop)?)
    }
}

impl Feed for Database {
    fn position(&self) -> u64 {
        self.position
    }

    fn write(&mut self, records: &[Record]) -> Result<(), Fault> {
        let (tables, after) = (&self.tables, self.position);
        self.position =
            self.link.run(true, async |client| tables.write(client, after, records).await)?;
        Ok(())
    }

    fn close(mut self: Box<Self>) -> Result<(), Fault> {
        if !self.has_job {
            let (sql, writer) =
                (format!("DELETE FROM {POSITIONS} WHERE job = $1"), &self.tables.writer);
            // The items are all there, and a row that stays does no harm.
            let _ =
                self.link.run(false, async |client| Ok(client.execute(&sql, &[writer]).await?));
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
        ColumnKind::Json => "jsonb",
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
        (Cell::Json(json), _) => {
            let pieces = json.split(r"\\").map(|piece| piece.replace(r"\u0000", r"\ufffd"));
            pieces.collect::<Vec<_>>().join(r"\\")
        }
    })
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
