//! How a table's columns differ from an item's. A table gains columns, but never loses one,
//! since any that the item lacks may be the user's own.

use super::error::{FeedError, Result};
use super::layout::Layout;
use super::sql::{self, Database, FoundColumn};
use super::tabular;
use crate::extract::Column;

/// Makes the layout go on with any untyped column that the table has for a field.
pub(super) fn keep_untyped<D: Database>(layout: &mut Layout, found: &[FoundColumn]) {
    for column in &mut layout.schema.columns {
        let Some(found) = found.iter().find(|found| found.name == column.name) else { continue };
        let holds = |kind| D::holds(&found.sql_type, kind);
        if tabular::may_be_untyped(column.kind) && !holds(column.kind) && holds(D::UNTYPED) {
            column.kind = D::UNTYPED;
        }
    }
}

pub(super) struct Difference<'a> {
    layout: &'a Layout,
    found: &'a [FoundColumn],
    added: Vec<&'a Column>,
    /// Each with the type that it has now.
    retyped: Vec<(&'a Column, &'a str)>,
}

impl<'a> Difference<'a> {
    pub fn new<D: Database>(layout: &'a Layout, found: &'a [FoundColumn]) -> Self {
        let mut difference = Self { layout, found, added: Vec::new(), retyped: Vec::new() };
        for column in &layout.schema.columns {
            match found.iter().find(|found| found.name == column.name) {
                None => difference.added.push(column),
                Some(found) if D::holds(&found.sql_type, column.kind) => {}
                Some(found) => difference.retyped.push((column, &found.sql_type)),
            }
        }
        difference
    }

    /// Whether it can be made up only in an empty table.
    pub fn changes_types(&self) -> bool {
        !self.retyped.is_empty()
    }

    /// Refuses a table to which no item could be added.
    pub fn check_own_columns(&self) -> Result {
        let schema = &self.layout.schema;
        let is_own = |found: &&FoundColumn| schema.names().all(|name| name != found.name);
        match self.found.iter().filter(is_own).find(|found| found.needs_value) {
            Some(FoundColumn { name, .. }) => Err(FeedError::Refused(format!(
                "its column `{name}` needs a value, and {} has no such field; \
                 give the column a default, let it be NULL, or drop it",
                schema.name
            ))),
            None => Ok(()),
        }
    }

    /// Refuses a table whose rows cannot stay beside the item's.
    pub fn check_old_rows<D: Database>(&self, has_rows: bool) -> Result {
        let Layout { schema, keys, .. } = self.layout;
        let new_key = self.added.iter().find(|column| keys.contains(&column.name));
        if let Some((column, sql_type)) = self.retyped.first() {
            Err(FeedError::other_type(schema, column, sql_type, D::sql_type(column.kind)))
        } else if self.added.len() == schema.columns.len() {
            let names: Vec<_> = self.found.iter().map(|column| column.name.clone()).collect();
            Err(FeedError::other_columns(&names, schema))
        } else if let Some(Column { name, .. }) = new_key.filter(|_| has_rows) {
            Err(FeedError::Refused(format!(
                "its rows lack the key `{name}`, so each item would get a second row; \
                 add that column and fill it, or replace the rows once with -O"
            )))
        } else {
            Ok(())
        }
    }

    pub fn apply<D: Database>(&self, db: &mut D) -> Result {
        let table = sql::quoted(&self.layout.name);
        let mut change = || {
            for column in &self.added {
                let column = sql::definition::<D>(column);
                db.run(&format!("ALTER TABLE {table} ADD {column}"), &[])?;
            }
            let retyped: Vec<_> = self.retyped.iter().map(|(column, _)| *column).collect();
            if retyped.is_empty() { Ok(()) } else { db.retype(&self.layout.name, &retyped) }
        };
        change().map_err(|error| match error {
            FeedError::Failed(reason) => FeedError::Refused(format!(
                "its columns cannot be changed to those of {} ({reason}); \
                 change them yourself, or choose another feed",
                self.layout.schema.name
            )),
            error => error,
        })
    }
}
