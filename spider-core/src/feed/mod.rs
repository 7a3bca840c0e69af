//! Feeds. Each is written from the store's log of committed items, and remembers how far it is.

mod csv;
mod file;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
mod position;
#[cfg(feature = "postgres")]
mod postgres;
pub(crate) mod row;
mod sql;
mod sqlite;
mod stdout;
mod target;

use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use heck::ToSnakeCase;

use self::target::Format;
pub(crate) use self::target::Target;
use crate::failure::CrawlResult;
use crate::item::schema::Schema;
use crate::store::{Note, Record, Store};
use crate::{CrawlError, Settings};

/// A batch has about this many bytes, going by the one before it.
const BATCH_BYTES: usize = 2 << 20;
const SMALL_BATCH: usize = 64;
const LARGEST_BATCH: usize = 2000;

trait Feed {
    /// How many items of the log it has dealt with.
    fn position(&self) -> u64;

    /// Writes the items that follow those.
    fn write(&mut self, records: &[Record]) -> Result<(), Fault>;

    /// Its position as a named note, if it cannot keep that within itself.
    fn mark(&self) -> Option<(&str, String)> {
        None
    }

    fn close(self: Box<Self>) -> Result<(), Fault> {
        Ok(())
    }
}

enum Fault {
    /// The feed is not one that this command may write to.
    Refused(String),
    Failed(String),
    /// The reader of standard output has had enough.
    Closed,
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Failed(crate::error::with_causes(&error))
    }
}

impl Fault {
    fn exists() -> Self {
        Self::Refused("it already exists; pass -O to replace it, or --append to add to it".into())
    }

    fn other_columns(found: &[String], schema: &Schema) -> Self {
        let wanted: Vec<_> = schema.columns.iter().map(|column| column.name).collect();
        Self::Refused(format!(
            "it has the columns {found:?}, but {} has {wanted:?}; choose another feed",
            schema.name
        ))
    }

    fn into_error(self, feed: &str) -> CrawlError {
        match self {
            Self::Refused(reason) => CrawlError::usage(format!("will not write {feed}: {reason}")),
            Self::Failed(reason) => CrawlError::failed(format!("cannot write {feed}: {reason}")),
            Self::Closed => CrawlError::failed(format!("cannot write {feed}: it was closed")),
        }
    }
}

/// What to do with a feed that exists and is not this job's own.
#[derive(Clone, Copy, PartialEq)]
enum Existing {
    Refuse,
    Append,
    Replace,
}

/// What a feed may consult while it is checked.
struct Context<'a> {
    existing: Existing,
    job_id: Option<String>,
    marks: &'a HashMap<String, Option<String>>,
    store: &'a mut dyn Store,
}

/// A feed that has been checked without being changed. Calling it opens the feed.
type Checked = Box<dyn FnOnce() -> Result<Box<dyn Feed>, Fault>>;

pub(crate) struct CheckedFeeds(Vec<(String, Checked)>);

pub(crate) struct Feeds {
    feeds: Vec<(String, Box<dyn Feed>)>,
    batch: usize,
    /// Whether the reader of standard output has gone.
    pub is_unwanted: bool,
}

impl Feeds {
    /// Touches nothing, so that no feed is changed unless all may be written.
    pub fn check(
        settings: &Settings,
        schemas: &[Schema],
        store: &mut dyn Store,
    ) -> CrawlResult<CheckedFeeds> {
        let marks = store.new_notes(Note::Feed)?.into_iter().collect();
        let is_named = |part: &Component| *part != Component::CurDir;
        let mut checked: Vec<(String, Checked)> = Vec::new();
        for target in &settings.feeds {
            let existing = match (target.replace, settings.append) {
                (true, _) => Existing::Replace,
                (_, true) => Existing::Append,
                _ => Existing::Refuse,
            };
            let mut context =
                Context { existing, job_id: store.job_id().map(Into::into), marks: &marks, store };
            for (name, result) in check(target, schemas, settings, &mut context) {
                let is_repeat = checked.iter().any(|(earlier, _)| {
                    Path::new(earlier)
                        .components()
                        .filter(is_named)
                        .eq(Path::new(&name).components().filter(is_named))
                });
                let result = if is_repeat {
                    Err(Fault::Refused("it is given twice".into()))
                } else {
                    result
                };
                let open = result.map_err(|fault| fault.into_error(&name))?;
                checked.push((name, open));
            }
        }
        Ok(CheckedFeeds(checked))
    }

    pub fn open(checked: CheckedFeeds, store: &mut dyn Store) -> CrawlResult<Self> {
        let mut feeds = Self { feeds: Vec::new(), batch: SMALL_BATCH, is_unwanted: false };
        for (name, open) in checked.0 {
            let feed = open().map_err(|fault| fault.into_error(&name))?;
            // The job must own a file before anything is written to it.
            save_mark(&*feed, store)?;
            store.commit()?;
            feeds.feeds.push((name, feed));
        }
        for (name, feed) in &mut feeds.feeds {
            feed.write(&[]).map_err(|fault| fault.into_error(name))?;
        }
        Ok(feeds)
    }

    /// Brings every feed up to the first `count` items, all of which must be committed.
    pub fn write(&mut self, store: &mut dyn Store, count: u64) -> CrawlResult {
        for (name, feed) in &mut self.feeds {
            while let lacking @ 1.. = count.saturating_sub(feed.position()) {
                let records =
                    store.items(feed.position(), lacking.min(self.batch as u64) as usize)?;
                if records.is_empty() {
                    return Err(Fault::Failed("the job has lost items from its log".into())
                        .into_error(name));
                }
                let bytes: usize = records.iter().map(|record| record.json.len()).sum();
                self.batch =
                    (BATCH_BYTES / bytes.div_ceil(records.len()).max(1)).clamp(1, LARGEST_BATCH);
                match feed.write(&records) {
                    Ok(()) => save_mark(&**feed, store)?,
                    Err(Fault::Closed) => {
                        self.is_unwanted = true;
                        break;
                    }
                    Err(fault) => return Err(fault.into_error(name)),
                }
            }
        }
        store.release_items(
            self.feeds.iter().map(|(_, feed)| feed.position()).fold(count, u64::min),
        );
        Ok(())
    }

    /// Closes them all, and gives the first error.
    pub fn close(self) -> CrawlResult {
        let closed = self
            .feeds
            .into_iter()
            .map(|(name, feed)| feed.close().map_err(|fault| fault.into_error(&name)));
        closed.fold(Ok(()), Result::and)
    }
}

fn save_mark(feed: &dyn Feed, store: &mut dyn Store) -> CrawlResult {
    feed.mark().map_or(Ok(()), |(name, mark)| store.put_note(Note::Feed, name, Some(&mark)))
}

/// The feeds that a target stands for, each with its name.
fn check(
    target: &Target,
    schemas: &[Schema],
    settings: &Settings,
    context: &mut Context,
) -> Vec<(String, Result<Checked, Fault>)> {
    let path = &target.path;
    let whole = |result| vec![(target.to_string(), result)];
    let is_table = !matches!(target.format, Format::Stdout | Format::JsonLines | Format::Json);
    if let Some(reason) =
        schemas.iter().filter(|_| is_table).find_map(|schema| row::check_tabular(schema).err())
    {
        return whole(Err(Fault::Refused(reason)));
    }
    let files =
        schemas.iter().map(|schema| (path_for(path, schema, schemas.len()), schema.clone()));
    let named = |path: &Path, result| (path.display().to_string(), result);
    let table = |schema, result| (format!("{target} (table {})", table_name(schema)), result);
    match &target.format {
        #[cfg(feature = "postgres")]
        Format::Postgres(url) => schemas
            .iter()
            .map(|schema| table(schema, postgres::check(url, schema, settings, context)))
            .collect(),
        Format::Stdout => whole(Ok(stdout::check(context))),
        Format::JsonLines => whole(file::check(path, json::Lines(schemas.to_vec()), context)),
        Format::Json => whole(file::check(path, json::Array(schemas.to_vec()), context)),
        Format::Sqlite => schemas
            .iter()
            .map(|schema| table(schema, sqlite::check(path, schema, context)))
            .collect(),
        Format::Csv => {
            let csv = |schema| csv::Csv { schema, is_plain: settings.plain_csv };
            files
                .map(|(path, schema)| named(&path, file::check(&path, csv(schema), context)))
                .collect()
        }
        #[cfg(feature = "parquet")]
        Format::Parquet => files
            .map(|(path, schema)| named(&path, parquet::check(&path, schema, context)))
            .collect(),
    }
}

/// With several kinds of item, `out.csv` becomes `out.film.csv`, `out.person.csv` and so on.
fn path_for(path: &Path, schema: &Schema, kinds: usize) -> PathBuf {
    match (kinds, path.extension()) {
        (2.., Some(extension)) => {
            path.with_extension(format!("{}.{}", table_name(schema), extension.display()))
        }
        _ => path.into(),
    }
}

fn table_name(schema: &Schema) -> String {
    schema.name.to_snake_case()
}

fn create_parent(path: &Path) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)
}

/// Keeps two crawls from writing one file. Windows would keep readers out too, so it goes without.
fn lock_file(file: &std::fs::File) -> Result<(), Fault> {
    match cfg!(unix).then(|| file.try_lock()) {
        Some(Err(std::fs::TryLockError::WouldBlock)) => {
            Err(Fault::Refused("another crawl is writing it".into()))
        }
        _ => Ok(()),
    }
}
