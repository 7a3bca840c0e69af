//! One table of a database. Its position is a row that is locked and written in the same
//! transaction as its items, so any number of workers may write at once.

use super::columns::Difference;
use super::error::{FeedError, Result};
use super::interface::{Context, Existing};
use super::key_index;
use super::layout::Layout;
use super::position::Position;
use super::sql::{self, Database, FoundColumn, POSITIONS};
use crate::crawl::base::Record;

/// Starts the name under which a crawl without a job keeps its position.
pub(super) const RUN_PREFIX: &str = "run-";

pub(super) struct Table {
    pub layout: Layout,
    /// Its name in the table of positions.
    feed: String,
    pub existing: Existing,
    /// Whether its rows wait for the run's verdict even if the table has none.
    is_held_back: bool,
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

enum Start {
    Create,
    Replace,
    /// Its rows stay. It has a position if this crawl has written to it.
    GoOn(Option<Position>),
}

/// What `set_up` does with rows that are to be replaced or updated.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OldRows {
    /// Tries what is cheap of their replacement, in a transaction that is rolled back.
    Try,
    Leave,
    /// The time has come to write over them.
    Supersede,
}

pub(super) fn create_positions() -> String {
    let columns = "feed TEXT, job TEXT, position TEXT NOT NULL, PRIMARY KEY (feed, job)";
    format!("CREATE TABLE {POSITIONS} ({columns})")
}

impl Table {
    pub fn new<D: Database>(layout: Layout, context: &Context) -> Self {
        let name = &layout.name;
        let feed = if D::IGNORES_CASE { name.to_ascii_lowercase() } else { name.clone() };
        let (existing, owner) = (context.existing, context.job_id.clone());
        Self { layout, feed, existing, is_held_back: context.holds_back(), owner, lost: None }
    }

    pub fn find<D: Database>(&self, db: &mut D) -> Result<Found> {
        let columns = db.columns(&self.layout.name)?;
        let has_positions = !db.columns(POSITIONS)?.is_empty();
        let may_keep_positions = db.may_keep_positions(has_positions)?;
        let mut owners = Vec::new();
        let mut own = None;
        if has_positions && may_keep_positions {
            let sql = format!("SELECT job FROM {POSITIONS} WHERE feed = $1");
            owners = db.run(&sql, &[&self.feed])?.concat();
            own = self.read_position(db)?;
        }
        // To append needs no right to read.
        let any_row = format!("SELECT '' FROM {} LIMIT 1", sql::quoted(&self.layout.name));
        let has_rows = !columns.is_empty()
            && (self.existing == Existing::Append || !db.run(&any_row, &[])?.is_empty());
        Ok(Found { columns, has_rows, has_positions, may_keep_positions, owners, own })
    }

    /// Readies the table, and gives the position to go on from. That is `None` if the rows must wait.
    pub fn set_up<D: Database>(&self, db: &mut D, old_rows: OldRows) -> Result<Option<Position>> {
        let found = self.find(db)?;
        if self.owner.is_some() && !found.has_positions {
            db.run(&create_positions(), &[])?;
        }
        let Layout { name, schema, .. } = &self.layout;
        let difference = Difference::new::<D>(&self.layout, &found.columns);
        let start = self.start::<D>(&found, &difference)?;
        let is_upsert = self.existing == Existing::Upsert;
        let must_wait = old_rows == OldRows::Leave && (found.has_rows || self.is_held_back);
        match start {
            Start::Create => {
                let columns = schema.columns.iter().map(sql::definition::<D>);
                db.run(&sql::create_table(name, columns), &[])?;
            }
            Start::Replace if must_wait => return Ok(None),
            Start::Replace => {
                if found.has_rows {
                    self.delete_rows(db, old_rows == OldRows::Try && !difference.changes_types())?;
                }
                key_index::remove(db, name)?;
                difference.apply(db)?;
            }
            Start::GoOn(_) if is_upsert => difference.apply(db)?,
            Start::GoOn(_) => {
                key_index::refuse_if_present(db, name)?;
                difference.apply(db)?;
            }
        }
        if is_upsert {
            key_index::ensure(db, &self.layout)?;
        }
        let position = match start {
            // A run that turns out to be broken must not have written over good rows.
            Start::GoOn(None) if is_upsert && must_wait => return Ok(None),
            Start::GoOn(position) => position,
            _ if found.owners.is_empty() => None,
            _ => {
                db.run(&format!("DELETE FROM {POSITIONS} WHERE feed = $1"), &[&self.feed])?;
                None
            }
        };
        if must_wait && matches!(start, Start::Create) {
            return Ok(None);
        }
        // This fails without the right to insert.
        db.insert(&self.layout, &[])?;
        self.save_position(db, position.unwrap_or_default()).map(Some)
    }

    fn start<D: Database>(&self, found: &Found, difference: &Difference) -> Result<Start> {
        if found.columns.is_empty() {
            return Ok(Start::Create);
        }
        difference.check_own_columns()?;
        let own = found.own.filter(|&own| Some(own) != self.lost);
        let is_emptied = own.is_some_and(|own| own.count > 0)
            && !found.has_rows
            && !self.layout.schema.is_variant;
        let is_stale = own.is_none() || difference.changes_types() || is_emptied;
        if self.existing == Existing::Replace && is_stale {
            Ok(Start::Replace)
        } else if self.existing == Existing::Refuse && own.is_none() && found.has_rows {
            // It had none when it was checked.
            Err(FeedError::in_use())
        } else {
            difference.check_old_rows::<D>(found.has_rows).map(|()| Start::GoOn(own))
        }
    }

    fn delete_rows(&self, db: &mut impl Database, is_probe: bool) -> Result {
        // A foreign key would forbid it, or carry it on into the other table.
        if let Some(other) = db.referrer(&self.layout.name)? {
            return Err(FeedError::Refused(format!(
                "the table {other} refers to its rows, so they cannot be replaced; \
                 drop that foreign key, or choose another feed"
            )));
        }
        let condition = if is_probe { " WHERE 0 = 1" } else { "" };
        db.run(&format!("DELETE FROM {}{condition}", sql::quoted(&self.layout.name)), &[]).map(drop)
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
        db.insert(&self.layout, &self.rows(records))?;
        self.save_position(db, stored.after(records))
    }

    /// The JSON of the records that belong in this table.
    pub fn rows<'a>(&self, records: &'a [Record]) -> Vec<&'a str> {
        records
            .iter()
            .filter(|record| self.layout.schema.holds(&record.kind))
            .map(Record::row)
            .collect()
    }

    fn read_position<D: Database>(&self, db: &mut D) -> Result<Option<Position>> {
        let Some(owner) = &self.owner else { return Ok(None) };
        let lock = D::FOR_UPDATE;
        let sql = format!("SELECT position FROM {POSITIONS} WHERE feed = $1 AND job = $2{lock}");
        let text = sql::first(db.run(&sql, &[&self.feed, owner])?);
        text.as_deref().map(Position::parse).transpose()
    }

    pub fn save_position(&self, db: &mut impl Database, at: Position) -> Result<Position> {
        if let Some(owner) = &self.owner {
            let sql = format!(
                "INSERT INTO {POSITIONS} VALUES ($1, $2, $3) \
                 ON CONFLICT (feed, job) DO UPDATE SET position = excluded.position"
            );
            db.run(&sql, &[&self.feed, owner, &at.to_string()])?;
        }
        Ok(at)
    }

    pub fn forget_position(&self, db: &mut impl Database) -> Result {
        let Some(owner) = &self.owner else { return Ok(()) };
        let sql = format!("DELETE FROM {POSITIONS} WHERE feed = $1 AND job = $2");
        db.run(&sql, &[&self.feed, owner]).map(drop)
    }
}
