//! A SQLite database with a table for each kind of item. A job's position is a row in it, written
//! in the same transaction as the items.

use std::path::Path;
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension, params, params_from_iter};

use super::row::{self, Cell};
use super::sql::{self, POSITIONS};
use super::{Checked, Context, Existing, Fault, Feed, table_name};
use crate::item::schema::{ColumnKind, Schema};
use crate::store::Record;

struct Database {
    connection: Connection,
    schemas: Vec<Schema>,
    inserts: Vec<String>,
    job_id: Option<String>,
    position: u64,
}

fn connect(path: &Path) -> Result<Connection, Fault> {
    // A relative name that starts with `file:` would be read as a URI.
    let connection = Connection::open(std::path::absolute(path)?)?;
    // Someone may be reading it.
    connection.busy_timeout(Duration::from_secs(60))?;
    Ok(connection)
}

pub(super) fn check(path: &Path, schemas: &[Schema], context: &Context) -> Result<Checked, Fault> {
    let (mut position, mut replace) = (0, false);
    if path.metadata().is_ok_and(|file| file.len() > 0) {
        let connection = connect(path)?;
        let columns_of = |table: &str| -> rusqlite::Result<Vec<String>> {
            connection
                .prepare("SELECT name FROM pragma_table_info(?)")?
                .query_map([table], |row| row.get(0))?
                .collect()
        };
        let own_position = match columns_of(POSITIONS)?.is_empty() {
            true => None,
            false => {
                let sql = format!("SELECT position FROM {POSITIONS} WHERE job = ?");
                connection
                    .query_row(&sql, [&context.job_id], |row| row.get::<_, i64>(0))
                    .optional()?
            }
        };
        let is_empty =
            connection.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| row.get(0))?;
        match (own_position, context.existing) {
            (Some(own), _) => position = own as u64,
            _ if is_empty => {}
            (None, Existing::Refuse) => return Err(Fault::exists()),
            (None, existing) => replace = existing == Existing::Replace,
        }
        for schema in schemas.iter().filter(|_| !replace) {
            sql::check_table(&columns_of(&table_name(schema))?, schema)?;
        }
    }
    let (path, schemas, job_id) = (path.to_owned(), schemas.to_vec(), context.job_id.clone());
    Ok(Box::new(move || {
        super::create_parent(&path)?;
        let mut connection = connect(&path)?;
        let transaction = connection.transaction()?;
        if replace {
            for table in schemas.iter().map(table_name).chain([POSITIONS.into()]) {
                transaction
                    .execute(&format!("DROP TABLE IF EXISTS {}", sql::quoted(&table)), [])?;
            }
        }
        for schema in &schemas {
            transaction.execute(&sql::create_table(schema, sql_type), [])?;
        }
        if let Some(job_id) = &job_id {
            transaction.execute(&sql::create_positions(), [])?;
            transaction
                .execute(&format!("INSERT OR IGNORE INTO {POSITIONS} VALUES (?, 0)"), [job_id])?;
        }
        transaction.commit()?;
        let insert = |schema: &Schema| {
            format!(
                "INSERT INTO {} VALUES ({})",
                sql::table_and_columns(schema),
                vec!["?"; schema.columns.len()].join(", ")
            )
        };
        Ok(Box::new(Database {
            connection,
            inserts: schemas.iter().map(insert).collect(),
            schemas,
            job_id,
            position,
        }))
    }))
}

fn sql_type(kind: ColumnKind) -> &'static str {
    match kind {
        ColumnKind::Integer | ColumnKind::Unsigned | ColumnKind::Boolean => "INTEGER",
        ColumnKind::Float => "REAL",
        _ => "TEXT",
    }
}

impl Feed for Database {
    fn position(&self) -> u64 {
        self.position
    }

    fn write(&mut self, records: &[Record]) -> Result<(), Fault> {
        let (transaction, position) =
            (self.connection.transaction()?, self.position + records.len() as u64);
        for record in records {
            let index = super::schema_index(&self.schemas, record)?;
            let cells = row::cells(&self.schemas[index], record.row()).map_err(Fault::Failed)?;
            transaction
                .prepare_cached(&self.inserts[index])?
                .execute(params_from_iter(cells.iter().map(sql_value)))?;
        }
        if let Some(job_id) = &self.job_id {
            transaction.execute(
                &format!("UPDATE {POSITIONS} SET position = ? WHERE job = ?"),
                params![position as i64, job_id],
            )?;
        }
        transaction.commit()?;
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
