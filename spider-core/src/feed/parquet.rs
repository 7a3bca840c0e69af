//! Parquet. A file is unreadable until its footer is written, so it is built under another name
//! and moved into place when the crawl stops. The footer holds each job's position.

use std::fs::{File, OpenOptions};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::column::writer::{ColumnCloseResult, ColumnWriter};
use parquet::data_type::ByteArray;
use parquet::file::metadata::{KeyValue, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use tempfile::TempPath;

use super::position::Position;
use super::row::{self, Cell};
use super::{Checked, Context, Existing, Fault, Feed};
use crate::item::schema::{Column, ColumnKind, Schema};
use crate::store::Record;

/// A row group is written once its items take this much as JSON.
const GROUP_BYTES: usize = 8 << 20;
const KEY_PREFIX: &str = "typed-spider.position.";

struct Parquet {
    writer: SerializedFileWriter<File>,
    schema: Schema,
    columns: Vec<Values>,
    pending_bytes: usize,
    /// This job's key in the footer.
    key: Option<String>,
    position: Position,
    /// Removed unless it is moved into place.
    draft: TempPath,
    path: PathBuf,
    has_failed: bool,
}

/// One column of the next row group. Only the list of its physical type is used.
#[derive(Default)]
struct Values {
    is_present: Vec<i16>,
    bytes: Vec<ByteArray>,
    integers: Vec<i64>,
    days: Vec<i32>,
    floats: Vec<f64>,
    booleans: Vec<bool>,
}

pub(super) fn check(path: &Path, schema: Schema, context: &mut Context) -> Result<Checked, Fault> {
    let fields = schema.columns.iter().map(field).collect::<Result<Vec<_>, _>>()?;
    let key = context.job_id.as_ref().map(|id| format!("{KEY_PREFIX}{id}"));
    let (mut kept, mut position) = (None, Position::default());
    if path.metadata().is_ok_and(|file| file.len() > 0) {
        let file = File::open(path)?;
        let footer = ParquetMetaDataReader::new().parse_and_finish(&file);
        let own = footer.iter().flat_map(positions).find(|pair| Some(&pair.key) == key.as_ref());
        let own =
            match own.and_then(|pair| pair.value.as_deref()).map(Position::parse).transpose()? {
                Some(own) if own.is_in_log(context)? => Some(own),
                _ => None,
            };
        match (own, context.existing) {
            (None, Existing::Refuse) => return Err(Fault::exists()),
            (None, Existing::Replace) => {}
            (own, _) => {
                let footer = footer?;
                let found = footer.file_metadata().schema().get_fields();
                if found != fields {
                    let describe = |field: &Arc<Type>| {
                        format!("{} ({:?})", field.name(), field.get_basic_info().converted_type())
                    };
                    return Err(Fault::other_columns(
                        &found.iter().map(describe).collect::<Vec<_>>(),
                        &schema,
                    ));
                }
                (kept, position) = (Some((file, footer)), own.unwrap_or_default());
            }
        }
    }
    let path = path.to_owned();
    Ok(Box::new(move || {
        super::create_parent(&path)?;
        let draft_path = path.with_added_extension("part");
        let file = OpenOptions::new().write(true).create(true).truncate(false).open(&draft_path)?;
        super::lock_file(&file)?;
        let draft = TempPath::try_from_path(draft_path)?;
        file.set_len(0)?;
        let root = Type::group_type_builder(schema.name).with_fields(fields).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let mut writer = SerializedFileWriter::new(file, Arc::new(root), Arc::new(properties))?;
        if let Some((file, footer)) = kept {
            copy_row_groups(&file, &footer, &mut writer)?;
            let others = positions(&footer).filter(|pair| Some(&pair.key) != key.as_ref());
            others.for_each(|pair| writer.append_key_value_metadata(pair.clone()));
        }
        let columns = schema.columns.iter().map(|_| Values::default()).collect();
        Ok(Box::new(Parquet {
            writer,
            schema,
            columns,
            pending_bytes: 0,
            key,
            position,
            draft,
            path,
            has_failed: false,
        }))
    }))
}

fn positions(footer: &ParquetMetaData) -> impl Iterator<Item = &KeyValue> {
    footer
        .file_metadata()
        .key_value_metadata()
        .into_iter()
        .flatten()
        .filter(|pair| pair.key.starts_with(KEY_PREFIX))
}

fn field(column: &Column) -> parquet::errors::Result<Arc<Type>> {
    let (physical, logical) = match column.kind {
        ColumnKind::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        ColumnKind::Json => (Physical::BYTE_ARRAY, Some(LogicalType::Json)),
        ColumnKind::Integer => (Physical::INT64, None),
        ColumnKind::Unsigned => (Physical::INT64, Some(LogicalType::integer(64, false))),
        ColumnKind::Float => (Physical::DOUBLE, None),
        ColumnKind::Boolean => (Physical::BOOLEAN, None),
        ColumnKind::Date => (Physical::INT32, Some(LogicalType::Date)),
        ColumnKind::Time => (Physical::INT64, Some(LogicalType::time(false, TimeUnit::MICROS))),
        ColumnKind::DateTime => {
            (Physical::INT64, Some(LogicalType::timestamp(false, TimeUnit::MICROS)))
        }
        ColumnKind::Timestamp => {
            (Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MICROS)))
        }
    };
    let builder = Type::primitive_type_builder(column.name, physical).with_logical_type(logical);
    builder.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
}

/// Copies the compressed columns as they are.
fn copy_row_groups(
    from: &File,
    footer: &ParquetMetaData,
    to: &mut SerializedFileWriter<File>,
) -> Result<(), Fault> {
    for group in footer.row_groups() {
        let mut copy = to.next_row_group()?;
        for column in group.columns() {
            copy.append_column(
                from,
                ColumnCloseResult {
                    bytes_written: column.compressed_size() as u64,
                    rows_written: group.num_rows() as u64,
                    metadata: column.clone(),
                    bloom_filter: None,
                    column_index: None,
                    offset_index: None,
                },
            )?;
        }
        copy.close()?;
    }
    Ok(())
}

impl Values {
    /// `None` if the cell is not of the kind.
    fn push(&mut self, cell: &Cell, kind: ColumnKind) -> Option<()> {
        let micros = |local: DateTime| {
            Some(local.duration_since(Offset::UTC.to_datetime(Timestamp::UNIX_EPOCH)).as_micros()
                as i64)
        };
        match (cell, kind) {
            (Cell::Null, _) => {}
            (Cell::Boolean(truth), _) => self.booleans.push(*truth),
            (Cell::Json(json), _) => self.bytes.push((*json).into()),
            (Cell::Number(number), ColumnKind::Float) => self.floats.push(number.parse().ok()?),
            (Cell::Number(number), ColumnKind::Unsigned) => {
                self.integers.push(number.parse::<u64>().ok()?.cast_signed())
            }
            (Cell::Number(number), _) => self.integers.push(number.parse().ok()?),
            (Cell::Text(text), ColumnKind::Date) => {
                self.days
                    .push((micros(text.parse::<Date>().ok()?.into())? / 86_400_000_000) as i32);
            }
            (Cell::Text(text), ColumnKind::Time) => {
                self.integers
                    .push(text.parse::<Time>().ok()?.duration_since(Time::midnight()).as_micros()
                        as i64);
            }
            (Cell::Text(text), ColumnKind::DateTime) => {
                self.integers.push(micros(text.parse().ok()?)?)
            }
            (Cell::Text(text), ColumnKind::Timestamp) => {
                self.integers.push(text.parse::<Timestamp>().ok()?.as_microsecond())
            }
            (Cell::Text(text), _) => self.bytes.push((**text).into()),
        }
        self.is_present.push(i16::from(!matches!(cell, Cell::Null)));
        Some(())
    }
}

impl Parquet {
    fn add(&mut self, records: &[Record]) -> Result<(), Fault> {
        for record in records {
            if !self.schema.holds(&record.kind) {
                continue;
            }
            let cells = row::cells(&self.schema, record.row()).map_err(Fault::Failed)?;
            for ((cell, column), values) in
                cells.iter().zip(&self.schema.columns).zip(&mut self.columns)
            {
                values
                    .push(cell, column.kind)
                    .ok_or_else(|| Fault::Failed(row::misfit(&self.schema, column)))?;
            }
            self.pending_bytes += record.row().len();
            if self.pending_bytes >= GROUP_BYTES {
                self.write_row_group()?;
            }
        }
        Ok(())
    }

    fn write_row_group(&mut self) -> Result<(), Fault> {
        let mut group = self.writer.next_row_group()?;
        for values in self.columns.iter_mut().map(std::mem::take) {
            let Some(mut column) = group.next_column()? else { break };
            let present = Some(&values.is_present[..]);
            match column.untyped() {
                ColumnWriter::ByteArrayColumnWriter(writer) => {
                    writer.write_batch(&values.bytes, present, None)
                }
                ColumnWriter::Int64ColumnWriter(writer) => {
                    writer.write_batch(&values.integers, present, None)
                }
                ColumnWriter::Int32ColumnWriter(writer) => {
                    writer.write_batch(&values.days, present, None)
                }
                ColumnWriter::DoubleColumnWriter(writer) => {
                    writer.write_batch(&values.floats, present, None)
                }
                ColumnWriter::BoolColumnWriter(writer) => {
                    writer.write_batch(&values.booleans, present, None)
                }
                _ => unreachable!("`field` makes no other type"),
            }?;
            column.close()?;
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

    fn write(&mut self, records: &[Record]) -> Result<(), Fault> {
        self.add(records).inspect_err(|_| self.has_failed = true)?;
        self.position = self.position.after(records);
        Ok(())
    }

    fn close(mut self: Box<Self>) -> Result<(), Fault> {
        if self.has_failed {
            return Ok(());
        }
        if self.pending_bytes > 0 {
            self.write_row_group()?;
        }
        if let Some(key) = self.key.take() {
            self.writer.append_key_value_metadata(KeyValue::new(key, self.position.to_string()));
        }
        self.writer.finish()?;
        self.writer.inner().sync_data()?;
        Ok(self.draft.persist(&self.path)?)
    }
}
