//! A table as a feed.
//!
//! Rows that are to replace or update others wait outside the database, in the job's log or else in a file.
//! So a replacement is one transaction, and needs no right to make a table.

use std::io::{BufRead, BufReader, Seek, Write};

use super::columns;
use super::disk::Draft;
use super::error::{FeedError, Result};
use super::interface::{self, Checked, Context, Existing, Feed, NewItems, Opened, read_log};
use super::json::put_line;
use super::layout::Layout;
use super::position::Position;
use super::sql::{Database, POSITIONS, Purpose};
use super::table::{self, OldRows, RUN_PREFIX, Table};
use crate::crawl::base::{Record, unique_id};
use crate::crawl::store::LogAndNotes;

struct TableFeed<D> {
    database: D,
    table: Table,
    has_job: bool,
    position: Position,
    /// Where the new rows wait while the table has its old ones.
    waiting: Option<Waiting>,
}

enum Waiting {
    InLog,
    InFile(Spool),
}

/// Rows as JSON Lines.
struct Spool {
    draft: Draft,
    length: u64,
}

pub(super) fn check<D: Database>(
    mut database: D,
    layout: Layout,
    context: &mut Context,
) -> Result<Checked> {
    let has_job = context.job_id.is_some();
    let mut table = Table::new::<D>(layout, context);
    let found = database.transact(Purpose::Trial, &mut |database| table.find(database))?;
    columns::keep_untyped::<D>(&mut table.layout, &found.columns);
    if has_job && !found.may_keep_positions {
        return Err(FeedError::Refused(format!(
            "a job keeps its place in a table that this role may not {}; \
             grant it SELECT, INSERT, UPDATE and DELETE on {POSITIONS}, which is made by `{}`",
            if found.has_positions { "write" } else { "make" },
            table::create_positions()
        )));
    }
    if !has_job && D::IS_REMOTE && found.may_keep_positions {
        table.owner = Some(format!("{RUN_PREFIX}{}", unique_id()));
    }
    match found.own {
        Some(own) if !found.columns.is_empty() && !own.is_in_log(context)? => {
            table.lost = Some(own);
        }
        None if found.has_rows && context.existing == Existing::Refuse => {
            let is_of_a_job = found.owners.iter().any(|owner| !owner.starts_with(RUN_PREFIX));
            return Err(context.exists(is_of_a_job));
        }
        Some(_) if !found.columns.is_empty() => context.own += 1,
        _ => {}
    }
    database.transact(Purpose::Trial, &mut |database| table.set_up(database, OldRows::Try))?;
    Ok(Box::new(move || open(database, table, has_job)))
}

pub(super) fn open<D: Database>(mut database: D, table: Table, has_job: bool) -> Opened {
    database.open()?;
    let position = database.transact(Purpose::SetUp, &mut |db| table.set_up(db, OldRows::Leave))?;
    let waiting = match position {
        Some(_) => None,
        None if has_job => Some(Waiting::InLog),
        None => Some(Waiting::InFile(Spool { draft: database.spool(&table.layout)?, length: 0 })),
    };
    let position = position.unwrap_or_default();
    Ok(Box::new(TableFeed { database, table, has_job, position, waiting }))
}

impl Spool {
    fn add(&mut self, rows: &[&str]) -> Result {
        self.draft.verify(self.length)?;
        let mut lines = Vec::new();
        rows.iter().for_each(|row| put_line(row, &mut lines));
        if let Err(error) = self.draft.file.write_all(&lines) {
            // Shrinking needs no room, so even a full disk is left with whole rows.
            let _ = self.draft.file.set_len(self.length);
            return Err(error.into());
        }
        self.length += lines.len() as u64;
        Ok(())
    }

    fn insert_all(&self, database: &mut impl Database, layout: &Layout) -> Result {
        let mut file = BufReader::new(&self.draft.file);
        file.rewind()?;
        loop {
            let mut lines = String::new();
            while lines.len() < interface::BATCH_BYTES && file.read_line(&mut lines)? > 0 {}
            if lines.is_empty() {
                return self.draft.verify(self.length);
            }
            database.insert(layout, &lines.lines().collect::<Vec<_>>())?;
        }
    }
}

impl<D: Database> TableFeed<D> {
    /// A run without a job needs its position no longer. If the row stays, it does no harm.
    fn forget_run(&mut self) {
        let Self { database, table, .. } = self;
        if !self.has_job && table.owner.is_some() {
            let _ = database
                .transact(Purpose::CleanUp, &mut |database| table.forget_position(database));
        }
    }
}

impl<D: Database> Feed for TableFeed<D> {
    fn position(&self) -> u64 {
        if matches!(self.waiting, Some(Waiting::InLog)) { u64::MAX } else { self.position.count }
    }

    fn write(&mut self, records: &[Record]) -> Result {
        let Self { database, table, position, .. } = self;
        match &mut self.waiting {
            Some(Waiting::InLog) => {}
            Some(Waiting::InFile(spool)) => {
                spool.add(&table.rows(records))?;
                *position = position.after(records);
            }
            None => {
                let purpose =
                    if table.owner.is_some() { Purpose::Write } else { Purpose::WriteUntracked };
                let mut write = |database: &mut D| table.write(database, *position, records);
                *position = database.transact(purpose, &mut write)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result {
        match &self.waiting {
            Some(Waiting::InFile(spool)) => {
                spool.draft.verify(spool.length).inspect_err(|_| self.waiting = None)?;
            }
            Some(Waiting::InLog) => {}
            None => self.forget_run(),
        }
        self.database.verify()
    }

    fn may_reject_items(&self) -> bool {
        true
    }

    fn replace_old(&mut self, store: &mut dyn LogAndNotes, count: u64) -> Result {
        let Self { database, table, position: spooled, waiting: Some(waiting), .. } = self else {
            return Ok(());
        };
        database.transact(Purpose::Replace, &mut |database| {
            // Another worker, or a try whose reply was lost, may have replaced the rows already.
            let mut position = table.set_up(database, OldRows::Supersede)?.unwrap_or_default();
            let mut batch = interface::SMALL_BATCH;
            while let lacking @ 1.. = count.saturating_sub(position.count) {
                if let Waiting::InFile(spool) = waiting {
                    spool.insert_all(database, &table.layout)?;
                    return table.save_position(database, *spooled);
                }
                let records = read_log(store, position.count, lacking, &mut batch)?;
                position = table.write(database, position, &records)?;
            }
            Ok(position)
        })?;
        if let Some(Waiting::InFile(spool)) = self.waiting.take() {
            spool.draft.supersede();
        }
        self.forget_run();
        self.database.verify()
    }

    fn keep_old(&mut self) -> Result<Option<NewItems>> {
        Ok(match &self.waiting {
            None => None,
            Some(Waiting::InLog) => Some(NewItems::InJob),
            Some(Waiting::InFile(spool)) => Some(spool.draft.set_aside(spool.length > 0)?),
        })
    }
}
