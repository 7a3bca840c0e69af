//! A Postgres database. Nothing outlasts a transaction, be it a setting, a lock or a prepared
//! statement, so a pooler may give the connection to another program after each.

mod options;
mod servers;
mod text;
mod tls;

use std::time::Duration;

use tokio::runtime::Handle;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error, Row};

use self::options::Options;
use self::servers::{Servers, feed_error};
use self::text::as_text;
use super::database;
use super::disk::Draft;
use super::error::{FeedError, Result};
use super::interface::{Checked, Context};
use super::layout::Layout;
use super::sql::{self, Database, FoundColumn, POSITIONS, Purpose, UniqueIndex, Work};
use crate::crawl::base::{unique_id, wait_out};
use crate::crawl::settings::{Settings, Target};
use crate::extract::{Column, ColumnKind, Schema, redacted};

/// Postgres would cut a longer name short.
const MAX_NAME_LEN: usize = 63;

/// A server that has said nothing for this long is taken to be away.
const TIMEOUT: Duration = Duration::from_secs(60);
/// To delete the rows of a large table, or to wait for the worker that does, takes longer.
const REPLACE_TIMEOUT: Duration = Duration::from_secs(3600);
/// "TSpj", the advisory lock under which tables are made.
const SETUP_LOCK: i64 = 0x5453_706a;

/// The connection to Postgres, for a caller that blocks.
struct Link {
    servers: Servers,
    client: Option<Client>,
    place: String,
    /// The key of its table's advisory lock.
    key: u64,
    runtime: Handle,
    timeout: Duration,
}

impl Link {
    fn new(url: &str, table: &str, settings: &Settings) -> Result<Self> {
        let options = Options::read(url).map_err(FeedError::Refused)?;
        let servers = Servers::new(&options, settings).map_err(FeedError::Refused)?;
        let runtime = Handle::current();
        let key = xxhash_rust::xxh3::xxh3_64(table.as_bytes()) >> 1;
        Ok(Self { servers, client: None, place: redacted(url), key, runtime, timeout: TIMEOUT })
    }

    fn attempt<T>(&mut self, purpose: Purpose, work: Work<Self, T>) -> Result<T> {
        // The server may have closed a connection that was idle for long.
        if self.client.as_ref().is_none_or(Client::is_closed) {
            self.client = Some(self.runtime.block_on(self.servers.connect())?);
        }
        self.call(async |client| client.batch_execute(&begin(self.key, purpose)).await)?;
        let value = work(self)?;
        let end = if purpose == Purpose::Trial { "ROLLBACK" } else { "COMMIT" };
        match self.call(async |client| client.batch_execute(end).await) {
            Err(FeedError::Transient(reason)) if purpose == Purpose::WriteUntracked => {
                Err(FeedError::Failed(format!("its last batch may not have arrived: {reason}")))
            }
            ended => ended.map(|()| value),
        }
    }

    /// The statement is sent without a name, so none stays on the server.
    fn query(&self, sql: &str, values: &[(&(dyn ToSql + Sync), Type)]) -> Result<Vec<Row>> {
        self.call(async |client| client.query_typed(sql, values).await)
    }

    fn call<T>(&self, call: impl AsyncFnOnce(&Client) -> Result<T, Error>) -> Result<T> {
        let silent = || FeedError::Transient("it does not answer".into());
        let client = self.client.as_ref().ok_or_else(silent)?;
        let timed = async { tokio::time::timeout(self.timeout, call(client)).await };
        self.runtime.block_on(timed).map_err(|_| silent())?.map_err(feed_error)
    }
}

pub(super) fn check(target: &Target, schema: &Schema, context: &mut Context) -> Result<Checked> {
    let mut layout = Layout::new(target, schema, context.existing)?;
    let is_long = |name: &&str| name.len() > MAX_NAME_LEN;
    if let Some(name) = schema.names().find(is_long).or(Some(&*layout.name).filter(is_long)) {
        let reason = format!("the name `{name}` is over {MAX_NAME_LEN} bytes; shorten it");
        return Err(FeedError::Refused(reason));
    }
    // `jsonb` takes a string with its quotes.
    for column in layout.schema.columns.iter_mut().filter(|column| column.kind == ColumnKind::Other)
    {
        column.kind = ColumnKind::Json;
    }
    let link = Link::new(&target.database().to_string_lossy(), &layout.name, context.settings)?;
    database::check(link, layout, context)
}

impl Database for Link {
    const IS_REMOTE: bool = true;
    const FOR_UPDATE: &'static str = " FOR UPDATE";
    const IGNORES_CASE: bool = false;
    const UNTYPED: ColumnKind = ColumnKind::Json;

    fn sql_type(kind: ColumnKind) -> &'static str {
        match kind {
            ColumnKind::Text => "text",
            ColumnKind::Integer => "bigint",
            ColumnKind::Unsigned => "numeric(20)",
            ColumnKind::Float => "double precision",
            ColumnKind::Decimal | ColumnKind::Price => "numeric",
            ColumnKind::Boolean => "boolean",
            ColumnKind::Date => "date",
            ColumnKind::Time => "time",
            ColumnKind::DateTime => "timestamp",
            ColumnKind::Timestamp => "timestamptz",
            ColumnKind::Duration => "interval",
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
            ColumnKind::Float
            | ColumnKind::Decimal
            | ColumnKind::Price
            | ColumnKind::Boolean
            | ColumnKind::Date => sql_type == Self::sql_type(kind),
            ColumnKind::Time => exact == "time without time zone",
            ColumnKind::DateTime => exact == "timestamp without time zone",
            ColumnKind::Timestamp => exact == "timestamp with time zone",
            ColumnKind::Duration => exact == "interval",
            ColumnKind::Json | ColumnKind::Other => matches!(sql_type, "jsonb" | "json"),
        }
    }

    /// After a transient error, `work` runs again on a new connection.
    fn transact<T: Send>(&mut self, purpose: Purpose, work: Work<Self, T>) -> Result<T> {
        self.timeout = if purpose == Purpose::Replace { REPLACE_TIMEOUT } else { TIMEOUT };
        let place = self.place.clone();
        let is_patient = !matches!(purpose, Purpose::Trial | Purpose::CleanUp);
        let is_transient = |error: &FeedError| is_patient && error.is_transient();
        let attempt = || self.attempt(purpose, work).inspect_err(|_| self.client = None);
        let persist = || wait_out(&place, is_transient, attempt);
        // The caller's thread is already inside the runtime, and so cannot block on it.
        let result = std::thread::scope(|scope| scope.spawn(persist).join());
        result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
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
            CASE WHEN attnotnull AND NOT atthasdef AND attidentity = '' AND typdefault IS NULL THEN 'y' ELSE '' END \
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

    fn unique_indexes(&mut self, table: &str) -> Result<Vec<UniqueIndex>> {
        let sql = "SELECT relname::text, (SELECT json_agg(attname)::text FROM pg_attribute \
            WHERE attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1])) \
            FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid WHERE indrelid = to_regclass($1) \
            AND indisunique AND indisvalid AND indimmediate AND indpred IS NULL AND indexprs IS NULL";
        self.run(sql, &[&sql::quoted(table)]).map(UniqueIndex::from_rows)
    }

    fn retype(&mut self, table: &str, columns: &[&Column]) -> Result {
        let changes = columns.iter().map(|column| {
            let sql_type = Self::sql_type(column.kind);
            format!("ALTER {} TYPE {sql_type} USING NULL", sql::quoted(column.name))
        });
        let changes = changes.collect::<Vec<_>>().join(", ");
        self.run(&format!("ALTER TABLE {} {changes}", sql::quoted(table)), &[]).map(drop)
    }

    /// One statement takes a whole batch, as an array of text for each column.
    fn insert(&mut self, layout: &Layout, rows: &[&str]) -> Result {
        let columns = &layout.schema.columns;
        let mut arrays = vec![Vec::new(); columns.len()];
        for row in rows {
            for ((cell, column), array) in
                layout.cells(row)?.into_iter().zip(columns).zip(&mut arrays)
            {
                array.push(as_text(cell, column.kind));
            }
        }
        let arrays: Vec<_> =
            arrays.iter().map(|array| (array as &(dyn ToSql + Sync), Type::TEXT_ARRAY)).collect();
        self.query(&sql::insert(layout, &select_batch(layout)), &arrays).map(drop)
    }

    fn spool(&self, layout: &Layout) -> Result<Draft> {
        let name = format!("typed-spider-{}.{}.jsonl", unique_id(), layout.file_name());
        Draft::private(&std::env::temp_dir().join(name))
    }
}

/// The rows of a batch. A statement may not update a row twice, so it has only each key's last.
fn select_batch(layout: &Layout) -> String {
    let columns = &layout.schema.columns;
    let cast = |(column, number): (&Column, usize)| {
        format!("unnest(${number})::{} AS c{number}", Link::sql_type(column.kind))
    };
    let casts = columns.iter().zip(1..).map(cast).collect::<Vec<_>>().join(", ");
    if layout.keys.is_empty() {
        return format!("SELECT {casts}");
    }
    let all: Vec<_> = (1..=columns.len()).map(|number| format!("c{number}")).collect();
    let keys = layout.schema.keys().map(|(index, _)| &*all[index]).collect::<Vec<_>>().join(", ");
    format!(
        "SELECT DISTINCT ON ({keys}) {} FROM (SELECT {casts}, generate_subscripts($1, 1) AS place) batch \
         ORDER BY {keys}, place DESC",
        all.join(", ")
    )
}

/// Starts a transaction. Writers share the table's lock, and whoever may replace its rows has it alone.
fn begin(key: u64, purpose: Purpose) -> String {
    let alone = format!("SELECT pg_advisory_xact_lock({key})");
    let locks = match purpose {
        Purpose::Trial | Purpose::SetUp => {
            format!("{alone}; SELECT pg_advisory_xact_lock({SETUP_LOCK})")
        }
        Purpose::Replace => alone,
        _ => format!("SELECT pg_advisory_xact_lock_shared({key})"),
    };
    // A worker that stalls in a transaction must not hold up the others for long.
    format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '10s'; \
         SET LOCAL client_min_messages = warning; {locks}"
    )
}
