//! A table as the item needs it: its name, its columns and its key.

use super::error::{FeedError, Result};
use super::interface::{Existing, table_in};
use super::row::{self, Cell};
use crate::crawl::settings::Target;
use crate::extract::Schema;

pub(super) struct Layout {
    pub name: String,
    pub schema: Schema,
    /// The columns by which a row takes the place of another. There are none without `--upsert`.
    pub keys: Vec<&'static str>,
}

impl Layout {
    pub fn new(target: &Target, schema: &Schema, existing: Existing) -> Result<Self> {
        // A date or a spider's name may have gone into it since it was parsed.
        target.table().map_err(FeedError::Refused)?;
        let mut keys = Vec::new();
        if existing == Existing::Upsert {
            keys.extend(schema.keys().map(|(_, column)| column.name));
            if keys.is_empty() {
                return Err(FeedError::Refused(format!(
                    "--upsert needs a key, and {} has none; \
                     put `#[item(key)]` on the field or fields that identify it",
                    schema.name
                )));
            }
        }
        Ok(Self { name: table_in(target, schema), schema: schema.clone(), keys })
    }

    /// Its name as a part of a file's name, which leads to no other folder.
    pub fn file_name(&self) -> String {
        let mut name = String::new();
        // SQLite and some file systems ignore case.
        for c in self.name.to_ascii_lowercase().chars() {
            if c.is_ascii() && !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-') {
                name += &format!("%{:02X}", u32::from(c));
            } else {
                name.push(c);
            }
        }
        name
    }

    /// A null key is an error: it equals no other in SQL, so each run would add its row again.
    pub fn cells<'a>(&self, row: &'a str) -> Result<Vec<Cell<'a>>> {
        let cells = row::cells(&self.schema, row).map_err(FeedError::Failed)?;
        let mut keys = self.schema.keys().take(self.keys.len());
        match keys.find(|&(index, _)| matches!(cells[index], Cell::Null)) {
            Some((_, column)) => Err(FeedError::Failed(format!(
                "an item has no value for its key `{}`; make sure that serde always writes one",
                column.name
            ))),
            None => Ok(cells),
        }
    }
}
