//! Feeds. Each is written from the store's log of committed items, and remembers how far it is.

mod csv;
mod database;
mod disk;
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
mod table;
mod target;

use std::fmt;
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use heck::ToSnakeCase;

use self::target::Format;
pub(crate) use self::target::Target;
use crate::failure::CrawlResult;
use crate::item::schema::{Column, Schema};
use crate::store::{Counts, Note, Record, Store};
use crate::{CrawlError, Ending, Settings, Summary};

/// A batch has about this many bytes, going by the one before it.
const BATCH_BYTES: usize = 2 << 20;
const SMALL_BATCH: usize = 64;
const LARGEST_BATCH: usize = 2000;

trait Feed {
    /// How many items of the log it has dealt with, or `u64::MAX` if it wants none.
    fn position(&self) -> u64;

    /// Writes the items that follow those.
    fn write(&mut self, records: &[Record]) -> Result<(), Fault>;

    /// Its position as a named note, if it cannot keep that within itself.
    fn mark(&self) -> Option<(&str, String)> {
        None
    }

    /// Completes what it has written, and checks that all of it is still there.
    fn finish(&mut self) -> Result<(), Fault> {
        Ok(())
    }

    /// Whether `replace_old` may fail for what the items hold, as when one breaks a constraint.
    fn may_reject_items(&self) -> bool {
        false
    }

    /// Puts the first `count` items of the log in place of the old feed, if it was written beside one.
    fn replace_old(&mut self, _store: &mut dyn Store, _count: u64) -> Result<(), Fault> {
        Ok(())
    }

    /// Says where its items are, if it has an old feed that it has not replaced.
    fn keep_old(&mut self) -> Result<Option<NewItems>, Fault> {
        Ok(None)
    }
}

/// What becomes of the feeds that `-O` is to replace.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OldFeeds {
    Replace,
    Keep,
}

impl OldFeeds {
    /// For a crawl that met no error. One that reached its limit has done what it was asked to.
    pub fn after(summary: &Summary, is_strict: bool, counts: Counts) -> Self {
        let is_result = match summary.ending {
            // The failures may be those of an earlier run, or of another worker.
            Ending::Finished => counts.items > 0 || counts.failed + summary.failed() == 0,
            Ending::Limit => counts.items > 0,
            _ => false,
        };
        if is_result && summary.conclude(is_strict).is_ok() { Self::Replace } else { Self::Keep }
    }
}

/// Where the items are that have not replaced an old feed.
enum NewItems {
    None,
    In(PathBuf),
    InJob,
}

enum Fault {
    /// The feed is not one that this command may write to.
    Refused(String),
    Failed(String),
    /// Trying again may help.
    Transient(String),
    /// The reader of standard output has had enough.
    Closed,
}

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Failed(crate::error::with_causes(&error))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refused(reason) | Self::Failed(reason) | Self::Transient(reason) => reason,
            Self::Closed => "it was closed",
        })
    }
}

impl Fault {
    fn is_transient(&self) -> bool {
        matches!(self, Self::Transient(_))
    }

    fn in_use() -> Self {
        Self::Refused("another crawl is writing it".into())
    }

    fn disturbed(path: &Path) -> Self {
        Self::Failed(format!(
            "another program has removed, replaced or changed {} during the crawl, so it may lack items",
            path.display()
        ))
    }

    fn other_columns(found: &[String], schema: &Schema) -> Self {
        let wanted: Vec<_> = schema.columns.iter().map(|column| column.name).collect();
        Self::Refused(format!(
            "it has the columns {found:?}, but {} has {wanted:?}; choose another feed",
            schema.name
        ))
    }

    fn other_type(schema: &Schema, column: &Column, found: &str, wanted: &str) -> Self {
        Self::Refused(format!(
            "its column `{0}` is {found}, but {1}.{0} needs {wanted}; \
             change the column's type, or choose another feed",
            column.name, schema.name
        ))
    }

    fn into_error(self, feed: &str) -> CrawlError {
        if matches!(self, Self::Refused(_)) {
            CrawlError::usage(format!("will not write {feed}: {self}"))
        } else {
            CrawlError::failed(format!("cannot write {feed}: {self}"))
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

impl Context<'_> {
    /// Refuses a feed that exists. `-O` and `--append` are advised only if no job has a stake in it:
    /// a job's items may be in it already, and are lost to the one and repeated by the other.
    fn exists(&mut self, is_of_a_job: bool) -> Fault {
        let advice = match self.store.counts() {
            Err(error) => return error.into(),
            Ok(counts) if counts.items > 0 => {
                ", and is not as this job left it; name a new feed, and the job writes all its items there"
            }
            Ok(_) if is_of_a_job => {
                ", and another job wrote it; pass that --job to go on, or name a new feed"
            }
            Ok(_) => {
                "; pass -O to replace its items with this crawl's, or --append if this crawl's are others"
            }
        };
        Fault::Refused(format!("it already exists{advice}"))
    }
}

/// A feed that has been checked without being changed. Calling it opens the feed.
type Checked = Box<dyn FnOnce() -> Result<Box<dyn Feed>, Fault>>;

pub(crate) struct CheckedFeeds(Vec<(String, Checked)>);

pub(crate) struct Feeds {
    feeds: Vec<(String, Box<dyn Feed>)>,
    batch: usize,
    /// How many items of the log are due to the feeds.
    count: u64,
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
        let mut feeds =
            Self { feeds: Vec::new(), batch: SMALL_BATCH, count: 0, is_unwanted: false };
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
        self.count = count;
        for (name, feed) in &mut self.feeds {
            while let lacking @ 1.. = count.saturating_sub(feed.position()) {
                let records = read_log(store, feed.position(), lacking, &mut self.batch)
                    .map_err(|fault| fault.into_error(name))?;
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

    /// Closes them all, and gives the first error. No old feed is replaced after one.
    pub fn close(mut self, store: &mut dyn Store, old_feeds: OldFeeds) -> CrawlResult {
        let mut result = Ok(());
        for (name, feed) in &mut self.feeds {
            result = result.and(feed.finish().map_err(|fault| fault.into_error(name)));
        }
        if result.is_ok() && old_feeds == OldFeeds::Replace {
            result = self.replace_old(store);
        }
        for (name, feed) in &mut self.feeds {
            let whereabouts = match feed.keep_old() {
                Ok(None) => continue,
                Ok(Some(NewItems::InJob)) if self.count > 0 => {
                    "the new items are in the job, and replace it after a run that succeeds".into()
                }
                Ok(Some(NewItems::InJob | NewItems::None)) => "there are no new items".into(),
                Ok(Some(NewItems::In(path))) => format!("the new items are in {}", path.display()),
                Err(fault) => {
                    result = result.and(Err(fault.into_error(name)));
                    continue;
                }
            };
            tracing::warn!("{name} was not replaced; {whereabouts}");
        }
        result
    }

    fn replace_old(&mut self, store: &mut dyn Store) -> CrawlResult {
        // The likeliest to fail go first, so that the others stay as they were.
        self.feeds.sort_by_key(|(_, feed)| !feed.may_reject_items());
        for (name, feed) in &mut self.feeds {
            // After a crawl, a refusal is no longer a mistake of usage.
            let failed = |fault: Fault| Fault::Failed(fault.to_string()).into_error(name);
            feed.replace_old(store, self.count).map_err(failed)?;
            save_mark(&**feed, store)?;
            store.commit()?;
        }
        Ok(())
    }
}

/// A batch of the `lacking` items that follow the first `after`. Sets the size of the next batch.
fn read_log(
    store: &mut dyn Store,
    after: u64,
    lacking: u64,
    batch: &mut usize,
) -> Result<Vec<Record>, Fault> {
    let records = store.items(after, lacking.min(*batch as u64) as usize)?;
    if records.is_empty() {
        return Err(Fault::Failed("the job has lost items from its log".into()));
    }
    let bytes: usize = records.iter().map(|record| record.json.len()).sum();
    *batch = (BATCH_BYTES / bytes.div_ceil(records.len()).max(1)).clamp(1, LARGEST_BATCH);
    Ok(records)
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
