//! All the feeds of a crawl, from their checks to their closing.

use std::path::{Component, Path, PathBuf};

use super::csv::Csv;
use super::error::{FeedError, Result};
use super::interface::{
    self, Checked, Context, Existing, Feed, NewItems, read_log, table_in, table_name,
};
use super::{file, json, sqlite, tabular};
use crate::crawl::base::{CrawlResult, Ending};
use crate::crawl::settings::{Format, Settings, Target};
use crate::crawl::store::{LogAndNotes, Note};
use crate::crawl::summary::{Counts, Summary, Verdict};
use crate::extract::Schema;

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
            _ if summary.verdict == Verdict::Broken => false,
            // The failures may be those of an earlier run, or of another worker.
            Ending::Finished => counts.items > 0 || counts.failed + summary.failed() == 0,
            Ending::Limit => counts.items > 0,
            _ => false,
        };
        if is_result && summary.conclude(is_strict).is_ok() { Self::Replace } else { Self::Keep }
    }
}

type Named<T> = Vec<(String, T)>;

pub(crate) struct CheckedFeeds {
    feeds: Named<Checked>,
    /// The first that this run of the job has not written, or that is not as it left it.
    pub unwritten: Option<String>,
}

pub(crate) struct Feeds {
    feeds: Named<Box<dyn Feed>>,
    batch: usize,
    /// How many items of the log are due to the feeds.
    count: u64,
    /// Whether the reader of standard output has gone.
    pub is_unwanted: bool,
}

impl Feeds {
    /// Touches nothing, so that no feed is changed unless all may be written. `has_normal` says
    /// whether the job has had a sound run before this one.
    pub fn check(
        settings: &Settings,
        schemas: &[Schema],
        store: &mut dyn LogAndNotes,
        has_normal: bool,
    ) -> CrawlResult<CheckedFeeds> {
        let marks = store.new_notes(Note::Feed)?.into_iter().collect();
        let mut checked: Named<Checked> = Vec::new();
        let mut unwritten = None;
        let output = &settings.output;
        for target in &output.feeds {
            let existing = match (target.replace || output.overwrite, output.append) {
                (true, _) => Existing::Replace,
                (_, true) => Existing::Append,
                _ if output.upsert => Existing::Upsert,
                _ => Existing::Refuse,
            };
            let job_id = store.job_id().map(Into::into);
            let mut context =
                Context { settings, existing, job_id, marks: &marks, store, own: 0, has_normal };
            let feeds = check(target, schemas, &mut context);
            if context.own < feeds.len() {
                unwritten.get_or_insert_with(|| target.to_string());
            }
            for (name, result) in feeds {
                if checked.iter().any(|(earlier, _)| parts_of(earlier).eq(parts_of(&name))) {
                    return Err(FeedError::Refused("it is given twice".into()).into_error(&name));
                }
                let open = result.map_err(|error| error.into_error(&name))?;
                checked.push((name, open));
            }
        }
        Ok(CheckedFeeds { feeds: checked, unwritten })
    }

    pub fn open(checked: CheckedFeeds, store: &mut dyn LogAndNotes) -> CrawlResult<Self> {
        let mut feeds =
            Self { feeds: Vec::new(), batch: interface::SMALL_BATCH, count: 0, is_unwanted: false };
        for (name, open) in checked.feeds {
            let feed = open().map_err(|error| error.into_error(&name))?;
            // The job must own a file before anything is written to it, or put in its place.
            save_mark(&*feed, store)?;
            store.commit()?;
            feeds.feeds.push((name, feed));
        }
        for (name, feed) in &mut feeds.feeds {
            feed.write(&[]).map_err(|error| error.into_error(name))?;
        }
        Ok(feeds)
    }

    /// Brings every feed up to the first `count` items, all of which must be committed.
    pub fn write(&mut self, store: &mut dyn LogAndNotes, count: u64) -> CrawlResult {
        self.count = count;
        for (name, feed) in &mut self.feeds {
            while let lacking @ 1.. = count.saturating_sub(feed.position()) {
                let records = read_log(store, feed.position(), lacking, &mut self.batch)
                    .map_err(|error| error.into_error(name))?;
                match feed.write(&records) {
                    Ok(()) => save_mark(&**feed, store)?,
                    Err(FeedError::Closed) => {
                        self.is_unwanted = true;
                        break;
                    }
                    Err(error) => return Err(error.into_error(name)),
                }
            }
        }
        let positions = self.feeds.iter().map(|(_, feed)| feed.position());
        store.release_items(positions.fold(count, u64::min));
        Ok(())
    }

    /// Closes them all, and gives the first error. No old feed is replaced after one.
    pub fn close(mut self, store: &mut dyn LogAndNotes, old_feeds: OldFeeds) -> CrawlResult {
        let mut result = Ok(());
        for (name, feed) in &mut self.feeds {
            result = result.and(feed.finish().map_err(|error| error.into_error(name)));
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
                Err(error) => {
                    result = result.and(Err(error.into_error(name)));
                    continue;
                }
            };
            tracing::warn!("{name} was not replaced; {whereabouts}");
        }
        result
    }

    fn replace_old(&mut self, store: &mut dyn LogAndNotes) -> CrawlResult {
        // The likeliest to fail go first, so that the others stay as they were.
        self.feeds.sort_by_key(|(_, feed)| !feed.may_reject_items());
        for (name, feed) in &mut self.feeds {
            // After a crawl, a refusal is no longer a mistake of usage.
            let failed = |error: FeedError| FeedError::Failed(error.to_string()).into_error(name);
            feed.replace_old(store, self.count).map_err(failed)?;
            save_mark(&**feed, store)?;
            store.commit()?;
        }
        Ok(())
    }
}

fn parts_of(path: &str) -> impl Iterator<Item = Component<'_>> {
    Path::new(path).components().filter(|part| *part != Component::CurDir)
}

fn save_mark(feed: &dyn Feed, store: &mut dyn LogAndNotes) -> CrawlResult {
    feed.mark().map_or(Ok(()), |(name, mark)| store.put_note(Note::Feed, name, Some(&mark)))
}

/// The feeds that a target stands for, each with its name.
fn check(target: &Target, schemas: &[Schema], context: &mut Context) -> Named<Result<Checked>> {
    let path = &target.path;
    let whole = |result| vec![(target.to_string(), result)];
    let each = |schema: &Schema| {
        let file = path_for(path, schema, schemas.len());
        let name = match target.format {
            Format::Csv | Format::Parquet => file.display().to_string(),
            _ => format!("{target} (table {})", table_in(target, schema)),
        };
        let is_plain = context.settings.output.plain_csv;
        let result = match target.format {
            Format::Csv => file::check(&file, Csv::new(schema, is_plain), context),
            Format::Sqlite => sqlite::check(target, schema, context),
            #[cfg(feature = "parquet")]
            Format::Parquet => super::parquet::check(&file, schema.clone(), context),
            #[cfg(feature = "postgres")]
            Format::Postgres => super::postgres::check(target, schema, context),
            _ => unreachable!("`Target::parse` refuses a format whose feature is off"),
        };
        (name, result)
    };
    match target.format {
        Format::Stdout => whole(Ok(json::check_stdout(context))),
        Format::JsonLines => whole(file::check(path, json::Lines(schemas.to_vec()), context)),
        Format::Json => whole(file::check(path, json::Array(schemas.to_vec()), context)),
        _ => match schemas.iter().map(tabular::of).collect::<Result<Vec<_>, _>>() {
            Ok(tables) => tables.iter().map(each).collect(),
            Err(reason) => whole(Err(FeedError::Refused(reason))),
        },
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
