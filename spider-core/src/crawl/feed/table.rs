//! One table of a database. Its position is a row that is locked and written in the same
//! transaction as its items, so any number of workers may write at once.

use super::error::{FeedError, Result};
use super::interface::{Existing, table_name};
use super::position::Position;
use super::sql::{self, Database, FoundColumn, POSITIONS};
use crate::crawl::base::Record;
use crate::extract::{Column, Schema};

/// Starts the name under which a crawl without a job keeps its position.
pub(super) const RUN_PREFIX: &str = "run-";

pub(super) struct Table {
    pub schema: Schema,
    pub name: String,
    pub existing: Existing,
    /// Whose position is kept: the job's, this run's or nobody's.
    pub owner: Option<String>,
    /// A position that the job's log no longer leads to, and that therefore does not count.
    pub lost: Option<Position>,
}

/// What a database has under a table's name.
pub(super) struct Found {
    /// None if there is no such table.
    pub columns: Vec<FoundColumn>,
    pub has_rows: bool,
    pub has_positions: bool,
    pub may_keep_positions: bool,
    /// Who has a position in it.
    pub owners: Vec<String>,
    pub own: Option<Position>,
}

/// How a table's columns differ from an item's.
struct Difference<'a> {
    added: Vec<&'a Column>,
    retyped: Vec<(&'a Column, &'a str)>,
    removed: Vec<&'a str>,
}

impl Difference<'_> {
    fn is_empty(&self) -> bool {
        self.added.is_empty() && self.retyped.is_empty() && self.removed.is_empty()
    }
}

enum Start {
    Create,
    Replace,
    GoOn(Position),
}

/// What `set_up` does with rows that are to be replaced.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OldRows {
    /// Tries what is cheap of their replacement, in a transaction that is rolled back.
    Try,
    Leave,
    Delete,
}

pub(super) fn create_positions() -> String {
    let columns = "feed TEXT, job TEXT, position TEXT NOT NULL, PRIMARY KEY (feed, job)";
    format!("CREATE TABLE {POSITIONS} ({columns})")
}

impl Table {
    pub fn new(schema: &Schema, existing: Existing, owner: Option<String>) -> Self {
        Self { schema: schema.clone(), name: table_name(schema), existing, owner, lost: None }
    }

    pub fn find<D: Database>(&self, db: &mut D) -> Result<Found> {
        let columns = db.columns(&self.name)?;
        let has_positions = !db.columns(POSITIONS)?.is_empty();
        let may_keep_positions = db.may_keep_positions(has_positions)?;
        let mut owners = Vec::new();
        let mut own = None;
        if has_positions && may_keep_positions {
            let sql = format!("SELECT job FROM {POSITIONS} WHERE feed = $1");
            owners = db.run(&sql, &[&self.name])?.concat();
            own = self.read_position(db)?;
        }
        // To append needs no right to read.
        let any_row = format!("SELECT '' FROM {} LIMIT 1", sql::quoted(&self.name));
        let has_rows = !columns.is_empty()
            && (self.existing == Existing::Append || !db.run(&any_row, &[])?.is_empty());
        Ok(Found { columns, has_rows, has_positions, may_keep_positions, owners, own })
    }

    /// Readies the table, and gives the position to go on from. That is `None` if old rows remain.
    pub fn set_up<D: Database>(&self, db: &mut D, old_rows: OldRows) -> Result<Option<Position>> {
        let found = self.find(db)?;
        if self.owner.is_some() && !found.has_positions {
            db.run(&create_positions(), &[])?;
        }
        let difference = self.compare::<D>(&found.columns);
        let start = self.start::<D>(&found, &difference)?;
        match start {
            Start::Create => _ = db.run(&sql::create_table::<D>(&self.schema), &[])?,
            Start::Replace if old_rows == OldRows::Leave && found.has_rows => return Ok(None),
            Start::Replace => {
                if found.has_rows {
                    self.delete_rows(db, old_rows == OldRows::Try && difference.is_empty())?;
                }
                self.alter(db, &difference)?;
            }
            Start::GoOn(_) => {}
        }
        let position = if let Start::GoOn(position) = start { Some(position) } else { None };
        if position.is_none() && !found.owners.is_empty() {
            db.run(&format!("DELETE FROM {POSITIONS} WHERE feed = $1"), &[&self.name])?;
        }
        // This fails without the right to insert.
        db.insert(&self.schema, &[])?;
        self.save_position(db, position.unwrap_or_default()).map(Some)
    }

    fn compare<'a, D: Database>(&'a self, found: &'a [FoundColumn]) -> Difference<'a> {
        let columns = &self.schema.columns;
        let mut difference = Difference { added: vec![], retyped: vec![], removed: vec![] };
        for column in columns {
            match found.iter().find(|found| found.name == column.name) {
                None => difference.added.push(column),
                Some(found) if D::holds(&found.sql_type, column.kind) => {}
                Some(found) => difference.retyped.push((column, &found.sql_type)),
            }
        }
        for found in found.iter().filter(|found| !found.has_default) {
            if columns.iter().all(|column| column.name != found.name) {
                difference.removed.push(&found.name);
            }
        }
        difference
    }

    fn start<D: Database>(&self, found: &Found, difference: &Difference) -> Result<Start> {
        let own = found.own.filter(|&own| Some(own) != self.lost);
        let is_emptied =
            own.is_some_and(|own| own.count > 0) && !found.has_rows && !self.schema.is_variant;
        let is_stale = own.is_none() || !difference.is_empty() || is_emptied;
        if found.columns.is_empty() {
            Ok(Start::Create)
        } else if self.existing == Existing::Replace && is_stale {
            Ok(Start::Replace)
        } else if self.existing == Existing::Refuse && own.is_none() && found.has_rows {
            // It had none when it was checked.
            Err(FeedError::in_use())
        } else if let Some((column, sql_type)) = difference.retyped.first() {
            Err(FeedError::other_type(&self.schema, column, sql_type, D::sql_type(column.kind)))
        } else if !difference.is_empty() {
            let names: Vec<_> = found.columns.iter().map(|column| column.name.clone()).collect();
            Err(FeedError::other_columns(&names, &self.schema))
        } else {
            Ok(Start::GoOn(own.unwrap_or_default()))
        }
    }

    fn delete_rows(&self, db: &mut impl Database, is_probe: bool) -> Result {
        // A foreign key would forbid it, or carry it on into the other table.
        if let Some(other) = db.referrer(&self.name)? {
            return Err(FeedError::Refused(format!(
                "the table {other} refers to its rows, so they cannot be replaced; \
                 drop that foreign key, or choose another feed"
            )));
        }
        let condition = if is_probe { " WHERE 0 = 1" } else { "" };
        db.run(&format!("DELETE FROM {}{condition}", sql::quoted(&self.name)), &[]).map(drop)
    }

    fn alter<D: Database>(&self, db: &mut D, difference: &Difference) -> Result {
        let table = sql::quoted(&self.name);
        let mut change = || {
            for column in &difference.added {
                let column = sql::definition::<D>(column);
                db.run(&format!("ALTER TABLE {table} ADD {column}"), &[])?;
            }
            let retyped: Vec<_> = difference.retyped.iter().map(|(column, _)| *column).collect();
            if retyped.is_empty() && difference.removed.is_empty() {
                return Ok(());
            }
            db.alter(&self.schema, &retyped, &difference.removed)
        };
        change().map_err(|error| match error {
            FeedError::Failed(reason) => FeedError::Refused(format!(
                "its columns cannot be changed to those of {} ({reason}); \
                 change them yourself, or choose another feed",
                self.schema.name
            )),
            error => error,
        })
    }

    /// Of `records`, which follow `after`, writes those that no worker has yet written.
    pub fn write(
        &self,
        db: &mut impl Database,
        after: Position,
        records: &[Record],
    ) -> Result<Position> {
        let stored = if self.owner.is_some() { self.read_position(db)? } else { Some(after) };
        let Some(stored) = stored.filter(|stored| stored.count >= after.count) else {
            let reason = "it has lost this crawl's items, as when another crawl replaces its rows";
            return Err(FeedError::Failed(reason.into()));
        };
        let records = records.get((stored.count - after.count) as usize..).unwrap_or_default();
        if records.is_empty() {
            return Ok(stored);
        }
        db.insert(&self.schema, &self.rows(records))?;
        self.save_position(db, stored.after(records))
    }

    /// The JSON of the records that belong in this table.
    pub fn rows<'a>(&self, records: &'a [Record]) -> Vec<&'a str> {
        records.iter().filter(|record| self.schema.holds(&record.kind)).map(Record::row).collect()
    }

    fn read_position<D: Database>(&self, db: &mut D) -> Result<Option<Position>> {
        let Some(owner) = &self.owner else { return Ok(None) };
        let lock = D::FOR_UPDATE;
        let sql = format!("SELECT position FROM {POSITIONS} WHERE feed = $1 AND job = $2{lock}");
        let text = sql::first(db.run(&sql, &[&self.name, owner])?);
        text.as_deref().map(Position::parse).transpose()
    }

    pub fn save_position(&self, db: &mut impl Database, at: Position) -> Result<Position> {
        if let Some(owner) = &self.owner {
            let sql = format!(
                "INSERT INTO {POSITIONS} VALUES ($1, $2, $3) \
                 ON CONFLICT (feed, job) DO UPDATE SET position = excluded.position"
            );
            db.run(&sql, &[&self.name, owner, &at.to_string()])?;
        }
        Ok(at)
    }

    pub fn forget_position(&self, db: &mut impl Database) -> Result {
        let Some(owner) = &self.owner else { return Ok(()) };
        let sql = format!("DELETE FROM {POSITIONS} WHERE feed = $1 AND job = $2");
        db.run(&sql, &[&self.name, owner]).map(drop)
    }
}
