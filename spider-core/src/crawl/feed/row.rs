//! An item's JSON, split into the cells of its table.

use std::borrow::Cow;
use std::fmt;

use jiff::SignedDuration;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::extract::{Column, ColumnKind, Schema, exact};

pub(crate) enum Cell<'a> {
    Null,
    /// Also a date, a time or a duration, in ISO 8601.
    Text(Cow<'a, str>),
    /// As JSON writes it.
    Number(&'a str),
    Decimal(rust_decimal::Decimal),
    Boolean(bool),
    Json(&'a str),
}

/// The JSON of each column, or `null` for one that serde left out.
pub(crate) fn split<'a>(schema: &Schema, json: &'a str) -> Result<Vec<&'a str>, String> {
    let values = serde_json::Deserializer::from_str(json).deserialize_map(Columns(schema));
    values.map_err(|error| format!("an item does not fit the columns of {}: {error}", schema.name))
}

/// The schema must be a table's, from `tabular::of`.
pub(super) fn cells<'a>(schema: &Schema, json: &'a str) -> Result<Vec<Cell<'a>>, String> {
    let mut currency = None;
    let cell = |(value, column): (&'a str, &Column)| {
        let value = currency.take().unwrap_or(value);
        if column.kind == ColumnKind::Price {
            currency = parts_of(value).map(|price| price.currency.map_or("null", RawValue::get));
        }
        cell(value, column.kind).ok_or_else(|| misfit(schema, column))
    };
    split(schema, json)?.into_iter().zip(&schema.columns).map(cell).collect()
}

/// `None` if the JSON is not of the kind.
pub(super) fn cell(json: &str, kind: ColumnKind) -> Option<Cell<'_>> {
    use ColumnKind::*;
    Some(match (json.as_bytes()[0], kind) {
        (b'n', _) => Cell::Null,
        (b'"', Text | Other | Date | Time | DateTime | Timestamp | Duration) => {
            Cell::Text(text(json)?)
        }
        (_, Json | Other) => Cell::Json(json),
        (b'-' | b'0'..=b'9', Text) => Cell::Text(json.into()),
        (b'-' | b'0'..=b'9', Integer | Unsigned | Float) => Cell::Number(json),
        (first @ (b't' | b'f'), Boolean) => Cell::Boolean(first == b't'),
        (b'{', Price) => return cell(parts_of(json)?.amount.get(), Decimal),
        // A job may have a plain number from before the field had this type.
        (_, Decimal | Price) => Cell::Decimal(exact(json.trim_matches('"')).ok()?),
        (b'{', Duration) => {
            let unsigned: std::time::Duration = serde_json::from_str(json).ok()?;
            Cell::Text(SignedDuration::try_from(unsigned).ok()?.to_string().into())
        }
        _ => return None,
    })
}

#[derive(serde::Deserialize)]
struct PriceParts<'a> {
    #[serde(borrow)]
    amount: &'a RawValue,
    #[serde(borrow)]
    currency: Option<&'a RawValue>,
}

fn parts_of(price: &str) -> Option<PriceParts<'_>> {
    serde_json::from_str(price).ok()
}

fn text(json: &str) -> Option<Cow<'_, str>> {
    if !json.contains('\\') {
        return Some(json[1..json.len() - 1].into());
    }
    serde_json::from_str(json).map(Cow::Owned).ok()
}

pub(crate) fn misfit(schema: &Schema, column: &Column) -> String {
    format!(
        "a value of {}.{} does not fit its column; the field's type may have changed since it was stored",
        schema.name, column.name
    )
}

struct Columns<'s>(&'s Schema);

#[derive(serde::Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Visitor<'a> for Columns<'_> {
    type Value = Vec<&'a str>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<Map: MapAccess<'a>>(self, mut map: Map) -> Result<Self::Value, Map::Error> {
        let Schema { columns, not_a_table, .. } = self.0;
        let mut values = vec!["null"; columns.len()];
        let mut expected = 0;
        while let Some((Name(name), value)) = map.next_entry::<_, &RawValue>()? {
            let mut likeliest_first = (expected..columns.len()).chain(0..expected);
            match likeliest_first.find(|&index| columns[index].name == name) {
                Some(index) => (values[index], expected) = (value.get(), index + 1),
                None if not_a_table.is_some() => {}
                None => {
                    return Err(Error::custom(format!(
                        "it has the unknown field {name:?}; if a job has it from before the field \
                         was removed, put the field back for now, or use a .jsonl feed"
                    )));
                }
            }
        }
        Ok(values)
    }
}
