//! A table of a SQLite database.

use std::path::Path;
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params_from_iter};

use super::position::Position;
use super::row::{self, Cell};
use super::sql::{self, Found};
use super::{Checked, Context, Existing, Fault, Feed, table_name};
use crate::item::schema::{ColumnKind, Schema};
use crate::store::Record;

struct Table {
    connection: Connection,
    schema: Schema,
    job_id: Option<String>,
    position: Position,
}

fn connect(path: &Path) -> Result<Connection, Fault> {
    // A relative name that starts with `file:` would be read as a URI.
    let connection = Connection::open(std::path::absolute(path)?)?;
    // Someone may be reading it.
    connection.busy_timeout(Duration::from_secs(60))?;
    Ok(connection)
}

pub(super) fn check(path: &Path, schema: &Schema, context: &mut Context) -> Result<Checked, Fault> {
    let (job_id, existing, mut lost) = (context.job_id.clone(), context.existing, None);
    if path.metadata().is_ok_and(|file| file.len() > 0) {
        let mut connection = connect(path)?;
        let database = connection.transaction()?;
        let own = "SELECT 1 FROM _typed_spider_positions WHERE job = ?";
        let is_own = has_positions(&database)? && database.prepare(own)?.exists([&job_id])?;
        if existing == Existing::Refuse
            && !is_own
            && database.prepare("SELECT 1 FROM sqlite_schema")?.exists([])?
        {
            return Err(Fault::exists());
        }
        let found = find(&database, schema, job_id.as_deref())?;
        lost = found.lost(context)?;
        found.resume(schema, existing, lost)?;
    }
    let (path, schema) = (path.to_owned(), schema.clone());
    Ok(Box::new(move || {
        super::disk::create_parent(&path)?;
        let (mut connection, name) = (connect(&path)?, table_name(&schema));
        let database = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if job_id.is_some() {
            database.execute(sql::CREATE_POSITIONS, [])?;
        }
        let position =
            find(&database, &schema, job_id.as_deref())?.resume(&schema, existing, lost)?;
        if position.is_none() {
            database.execute_batch(&sql::recreate_table(&schema, sql_type))?;
            if has_positions(&database)? {
                database.execute(sql::FORGET_POSITIONS, [&name])?;
            }
        }
        let position = position.unwrap_or_default();
        if let Some(job_id) = &job_id {
            database.execute(sql::SAVE_POSITION, [&name, job_id, &position.to_string()])?;
        }
        database.commit()?;
        Ok(Box::new(Table { connection, schema, job_id, position }))
    }))
}

fn find(database: &Connection, schema: &Schema, job_id: Option<&str>) -> Result<Found, Fault> {
    let name = table_name(schema);
    let mut columns = database.prepare("SELECT name FROM pragma_table_info(?)")?;
    let columns: Vec<_> =
        columns.query_map([&name], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let has_rows = !columns.is_empty() && database.prepare(&sql::any_row(schema))?.exists([])?;
    let own = match job_id {
        Some(job_id) if has_positions(database)? => read_position(database, &name, job_id)?,
        _ => None,
    };
    Ok(Found { columns, has_rows, own })
}

fn has_positions(database: &Connection) -> rusqlite::Result<bool> {
    database.table_exists(None, "_typed_spider_positions")
}

fn read_position(
    database: &Connection,
    name: &str,
    job_id: &str,
) -> Result<Option<Position>, Fault> {
    let text =
        database.query_row(sql::READ_POSITION, [name, job_id], |row| row.get::<_, String>(0));
    text.optional()?.map(|text| Position::parse(&text)).transpose()
}

fn sql_type(kind: ColumnKind) -> &'static str {
    match kind {
        ColumnKind::Integer | ColumnKind::Unsigned | ColumnKind::Boolean => "INTEGER",
        ColumnKind::Float => "REAL",
        _ => "TEXT",
    }
}

impl Feed for Table {
    fn position(&self) -> u64 {
        self.position.count
    }

    fn write(&mut self, records: &[Record]) -> Result<(), Fault> {
        let (schema, name) = (&self.schema, table_name(&self.schema));
        let database = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let stored = match &self.job_id {
            Some(job_id) => read_position(&database, &name, job_id)?,
            None => Some(self.position),
        };
        let (records, position) = sql::unwritten(stored, self.position.count, records)?;
        let marks = vec!["?"; schema.columns.len()].join(", ");
        let insert = format!("INSERT INTO {} VALUES ({marks})", sql::table_and_columns(schema));
        let mut insert = database.prepare_cached(&insert)?;
        for record in records.iter().filter(|record| schema.holds(&record.kind)) {
            let cells = row::cells(schema, record.row()).map_err(Fault::Failed)?;
            insert.execute(params_from_iter(cells.iter().map(sql_value)))?;
        }
        drop(insert);
        if let Some(job_id) = &self.job_id {
            database.execute(sql::SAVE_POSITION, [&name, job_id, &position.to_string()])?;
        }
        database.commit()?;
        self.position = position;
        Ok(())
    }
}

fn sql_value<'a>(cell: &'a Cell) -> ValueRef<'a> {
    match cell {
        Cell::Null => ValueRef::Null,
        Cell::Text(text) => ValueRef::Text(text.as_bytes()),
        Cell::Json(json) => ValueRef::Text(json.as_bytes()),
        Cell::Boolean(truth) => ValueRef::Integer((*truth).into()),
        Cell::Number(number) => match (number.parse(), number.parse()) {
            (Ok(integer), _) => ValueRef::Integer(integer),
            (_, Ok(float)) if number.contains(['.', 'e', 'E']) => ValueRef::Real(float),
            // SQLite would round a `u64` past its own integers, unless the digits are a blob.
            _ => ValueRef::Blob(number.as_bytes()),
        },
    }
}
