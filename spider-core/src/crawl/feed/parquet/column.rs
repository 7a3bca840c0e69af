//! A field as a column of Parquet: its type, and its values.

use std::fs::File;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::file::writer::SerializedRowGroupWriter;
use parquet::schema::types::Type;

use crate::crawl::feed::error::{FeedError, Result};
use crate::crawl::feed::limits::{PRECISION, SCALE, unscaled};
use crate::crawl::feed::row::Cell;
use crate::crawl::feed::tabular;
use crate::extract::{Column, ColumnKind, Schema};

/// In microseconds.
const DAY: i64 = 86_400_000_000;

/// One column of the next row group. Only the list of its physical type is used.
#[derive(Default)]
pub(super) struct Values {
    is_present: Vec<i16>,
    bytes: Vec<ByteArray>,
    decimals: Vec<FixedLenByteArray>,
    integers: Vec<i64>,
    days: Vec<i32>,
    floats: Vec<f64>,
    booleans: Vec<bool>,
}

pub(super) fn field(column: &Column) -> Result<Arc<Type>> {
    let named = |physical| {
        Type::primitive_type_builder(column.name, physical).with_repetition(Repetition::OPTIONAL)
    };
    let timestamp = |is_utc| Some(LogicalType::timestamp(is_utc, TimeUnit::MICROS));
    let (physical, logical) = match column.kind {
        // Parquet's own intervals have no sign, and few programs read them.
        ColumnKind::Text | ColumnKind::Duration | ColumnKind::Other => {
            (Physical::BYTE_ARRAY, Some(LogicalType::String))
        }
        ColumnKind::Json => (Physical::BYTE_ARRAY, Some(LogicalType::Json)),
        ColumnKind::Integer => (Physical::INT64, None),
        ColumnKind::Unsigned => (Physical::INT64, Some(LogicalType::integer(64, false))),
        ColumnKind::Float => (Physical::DOUBLE, None),
        ColumnKind::Decimal | ColumnKind::Price => {
            let [precision, scale] = [PRECISION, SCALE].map(u32::cast_signed);
            let bytes = named(Physical::FIXED_LEN_BYTE_ARRAY).with_length(size_of::<i128>() as i32);
            let digits = bytes.with_precision(precision).with_scale(scale);
            let logical = LogicalType::decimal(scale, precision);
            return Ok(Arc::new(digits.with_logical_type(Some(logical)).build()?));
        }
        ColumnKind::Boolean => (Physical::BOOLEAN, None),
        ColumnKind::Date => (Physical::INT32, Some(LogicalType::Date)),
        ColumnKind::Time => (Physical::INT64, Some(LogicalType::time(false, TimeUnit::MICROS))),
        ColumnKind::DateTime => (Physical::INT64, timestamp(false)),
        ColumnKind::Timestamp => (Physical::INT64, timestamp(true)),
    };
    Ok(Arc::new(named(physical).with_logical_type(logical).build()?))
}

/// The schema under which items can be added to a file with these columns.
pub(super) fn fit(schema: &Schema, found: &[Arc<Type>]) -> Result<Schema> {
    let names: Vec<_> = found.iter().map(|field| field.name().into()).collect();
    FeedError::unless_columns_of(&names, schema)?;
    let mut fitted = schema.clone();
    for column in &mut fitted.columns {
        let Some(found) = found.iter().find(|field| field.name() == column.name) else { continue };
        let as_json = Column { kind: ColumnKind::Json, ..*column };
        if tabular::may_be_untyped(column.kind) && *found == field(&as_json)? {
            *column = as_json;
        }
        let wanted = field(column)?;
        if *found != wanted {
            let [found, wanted] = [found, &wanted].map(|field| describe(field));
            return Err(FeedError::other_type(schema, column, &found, &wanted));
        }
    }
    Ok(fitted)
}

/// As in `OPTIONAL INT64 price`.
fn describe(field: &Type) -> String {
    let mut text = Vec::new();
    parquet::schema::printer::print_schema(&mut text, field);
    format!("`{}`", String::from_utf8_lossy(&text).trim().trim_end_matches(';'))
}

impl Values {
    pub fn nulls(count: usize) -> Self {
        Self { is_present: vec![0; count], ..Self::default() }
    }

    /// Writes them as the group's next column.
    pub fn write(&self, group: &mut SerializedRowGroupWriter<File>) -> Result {
        use ColumnWriter::*;
        let Some(mut column) = group.next_column()? else { return Ok(()) };
        let present = Some(&self.is_present[..]);
        match column.untyped() {
            ByteArrayColumnWriter(out) => out.write_batch(&self.bytes, present, None),
            FixedLenByteArrayColumnWriter(out) => out.write_batch(&self.decimals, present, None),
            Int64ColumnWriter(out) => out.write_batch(&self.integers, present, None),
            Int32ColumnWriter(out) => out.write_batch(&self.days, present, None),
            DoubleColumnWriter(out) => out.write_batch(&self.floats, present, None),
            BoolColumnWriter(out) => out.write_batch(&self.booleans, present, None),
            _ => unreachable!("`field` makes no other type"),
        }?;
        Ok(column.close()?)
    }

    /// `None` if the cell is not of the kind.
    pub fn push(&mut self, cell: &Cell, kind: ColumnKind) -> Option<()> {
        match (cell, kind) {
            (Cell::Null, _) => {}
            (Cell::Boolean(truth), _) => self.booleans.push(*truth),
            (Cell::Json(json), _) => self.bytes.push((*json).into()),
            (Cell::Number(number), ColumnKind::Float) => self.floats.push(number.parse().ok()?),
            (Cell::Number(number), ColumnKind::Unsigned) => {
                self.integers.push(number.parse::<u64>().ok()?.cast_signed())
            }
            (Cell::Number(number), _) => self.integers.push(number.parse().ok()?),
            (Cell::Decimal(number), _) => {
                self.decimals.push(unscaled(*number)?.to_be_bytes().to_vec().into())
            }
            (Cell::Text(text), _) => self.push_text(text, kind).ok()?,
        }
        self.is_present.push(i16::from(!matches!(cell, Cell::Null)));
        Some(())
    }

    fn push_text(&mut self, text: &str, kind: ColumnKind) -> Result<(), jiff::Error> {
        let epoch = Offset::UTC.to_datetime(Timestamp::UNIX_EPOCH);
        let micros = |local: DateTime| local.duration_since(epoch).as_micros() as i64;
        match kind {
            ColumnKind::Date => self.days.push((micros(text.parse::<Date>()?.into()) / DAY) as i32),
            ColumnKind::Time => self.integers.push(micros(epoch.date().to_datetime(text.parse()?))),
            ColumnKind::DateTime => self.integers.push(micros(text.parse()?)),
            ColumnKind::Timestamp => {
                self.integers.push(text.parse::<Timestamp>()?.as_microsecond())
            }
            _ => self.bytes.push(text.into()),
        }
        Ok(())
    }
}
