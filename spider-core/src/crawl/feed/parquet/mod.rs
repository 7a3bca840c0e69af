//! Parquet. A file is unreadable until its footer is written, so it is built under another name
//! and moved into place when the crawl stops. The footer holds each job's position.

mod column;

use std::fs::File;
use std::io::Seek;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::{KeyValue, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use self::column::{Values, field, fit};
use super::disk::{self, Draft};
use super::error::{FeedError, Result};
use super::interface::{Checked, Context, Existing, Feed, NewItems};
use super::position::Position;
use super::row;
use crate::crawl::base::Record;
use crate::crawl::store::LogAndNotes;
use crate::extract::Schema;

/// A row group is written once its items take this much as JSON.
const GROUP_BYTES: usize = 8 << 20;
const KEY_PREFIX: &str = "typed-spider.position.";

type Writer = SerializedFileWriter<File>;

struct Parquet {
    writer: Writer,
    schema: Schema,
    columns: Vec<Values>,
    pending_bytes: usize,
    /// This job's key in the footer.
    key: Option<String>,
    position: Position,
    draft: Draft,
    /// Whether it has yet to replace an old feed, or else waits for the verdict.
    is_beside: bool,
    has_items: bool,
    has_failed: bool,
}

/// A file whose rows are carried over, and this job's position in it.
struct Kept {
    file: File,
    footer: ParquetMetaData,
    position: Position,
}

pub(super) fn check(path: &Path, mut schema: Schema, context: &mut Context) -> Result<Checked> {
    let key = context.job_id.as_ref().map(|id| format!("{KEY_PREFIX}{id}"));
    let exists = path.metadata().is_ok_and(|file| file.len() > 0);
    let kept = if exists { find_kept(path, key.as_ref(), &mut schema, context)? } else { None };
    let is_beside = kept.is_none() && (exists || context.holds_back());
    let path = path.to_owned();
    Ok(Box::new(move || {
        let draft = Draft::create(&path)?;
        // Another crawl may have put its own file there since the check.
        let is_as_checked = match &kept {
            Some(kept) => disk::is_at(&kept.file, &path),
            None => exists || !path.metadata().is_ok_and(|file| file.len() > 0),
        };
        if !is_as_checked {
            return Err(FeedError::in_use());
        }
        let fields = schema.columns.iter().map(field).collect::<Result<_>>()?;
        let root = Type::group_type_builder(schema.name).with_fields(fields).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = draft.file.try_clone()?;
        let mut writer = SerializedFileWriter::new(file, Arc::new(root), Arc::new(properties))?;
        if let Some(Kept { file, footer, .. }) = &kept {
            copy_row_groups(file, footer, &schema, &mut writer)?;
            let others = positions(footer).filter(|pair| Some(&pair.key) != key.as_ref());
            others.for_each(|pair| writer.append_key_value_metadata(pair.clone()));
        }
        Ok(Box::new(Parquet {
            writer,
            columns: schema.columns.iter().map(|_| Values::default()).collect(),
            schema,
            pending_bytes: 0,
            key,
            is_beside,
            position: kept.map(|kept| kept.position).unwrap_or_default(),
            draft,
            has_items: false,
            has_failed: false,
        }))
    }))
}

/// What to keep of a file that exists, or `None` if it is to be replaced.
fn find_kept(
    path: &Path,
    key: Option<&String>,
    schema: &mut Schema,
    context: &mut Context,
) -> Result<Option<Kept>> {
    let file = File::open(path)?;
    let footer = ParquetMetaDataReader::new().parse_and_finish(&file);
    let own = footer.iter().flat_map(positions).find(|pair| Some(&pair.key) == key);
    let own = match own.and_then(|pair| pair.value.as_deref()).map(Position::parse).transpose()? {
        Some(own) if own.is_in_log(context)? => Some(own),
        _ => None,
    };
    match (own, context.existing) {
        (None, Existing::Refuse) => {
            Err(context.exists(footer.iter().flat_map(positions).next().is_some()))
        }
        (None, Existing::Replace) => Ok(None),
        (own, existing) => {
            let footer = footer?;
            match fit(schema, footer.file_metadata().schema().get_fields()) {
                Ok(fitted) => *schema = fitted,
                Err(_) if existing == Existing::Replace => return Ok(None),
                Err(error) => return Err(error),
            }
            context.own += usize::from(own.is_some());
            Ok(Some(Kept { file, footer, position: own.unwrap_or_default() }))
        }
    }
}

fn positions(footer: &ParquetMetaData) -> impl Iterator<Item = &KeyValue> {
    let pairs = footer.file_metadata().key_value_metadata().into_iter().flatten();
    pairs.filter(|pair| pair.key.starts_with(KEY_PREFIX))
}

/// Copies the compressed columns as they are, and fills those that are new with nulls.
fn copy_row_groups(
    from: &File,
    footer: &ParquetMetaData,
    schema: &Schema,
    to: &mut Writer,
) -> Result {
    for group in footer.row_groups() {
        let mut copy = to.next_row_group()?;
        for name in schema.names() {
            let mut columns = group.columns().iter();
            let Some(column) = columns.find(|column| column.column_descr().name() == name) else {
                Values::nulls(group.num_rows().try_into()?).write(&mut copy)?;
                continue;
            };
            let written = ColumnCloseResult {
                bytes_written: column.compressed_size() as u64,
                rows_written: group.num_rows() as u64,
                metadata: column.clone(),
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            copy.append_column(from, written)?;
        }
        copy.close()?;
    }
    Ok(())
}

impl Parquet {
    fn add(&mut self, records: &[Record]) -> Result {
        for record in records {
            if !self.schema.holds(&record.kind) {
                continue;
            }
            let cells = row::cells(&self.schema, record.row()).map_err(FeedError::Failed)?;
            let columns = self.schema.columns.iter().zip(&mut self.columns);
            for (cell, (column, values)) in cells.iter().zip(columns) {
                let misfit = || FeedError::Failed(row::misfit(&self.schema, column));
                values.push(cell, column.kind).ok_or_else(misfit)?;
            }
            self.has_items = true;
            self.pending_bytes += record.row().len();
            if self.pending_bytes >= GROUP_BYTES {
                self.write_row_group()?;
            }
        }
        Ok(())
    }

    fn verify(&self) -> Result {
        self.draft.verify((&self.draft.file).stream_position()?)
    }

    fn write_footer(&mut self) -> Result {
        if self.pending_bytes > 0 {
            self.write_row_group()?;
        }
        if let Some(key) = self.key.take() {
            self.writer.append_key_value_metadata(KeyValue::new(key, self.position.to_string()));
        }
        self.verify()?;
        self.writer.finish()?;
        Ok(())
    }

    fn write_row_group(&mut self) -> Result {
        self.verify()?;
        let mut group = self.writer.next_row_group()?;
        for values in self.columns.iter_mut().map(std::mem::take) {
            values.write(&mut group)?;
        }
        group.close()?;
        self.pending_bytes = 0;
        Ok(())
    }
}

impl Feed for Parquet {
    fn position(&self) -> u64 {
        self.position.count
    }

    fn write(&mut self, records: &[Record]) -> Result {
        self.add(records).inspect_err(|_| self.has_failed = true)?;
        self.position = self.position.after(records);
        Ok(())
    }

    fn finish(&mut self) -> Result {
        if !self.has_failed {
            self.write_footer().inspect_err(|_| self.has_failed = true)?;
            if !self.is_beside {
                self.draft.publish()?;
            }
        }
        Ok(())
    }

    fn replace_old(&mut self, _: &mut dyn LogAndNotes, _: u64) -> Result {
        if self.is_beside {
            self.draft.publish()?;
            self.draft.supersede();
        }
        self.is_beside = false;
        Ok(())
    }

    fn keep_old(&mut self) -> Result<Option<NewItems>> {
        if !self.is_beside || self.has_failed {
            return Ok(None);
        }
        Ok(Some(self.draft.set_aside(self.has_items)?))
    }
}
