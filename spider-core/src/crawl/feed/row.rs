//! An item's JSON, split into the cells of its table.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::extract::{Column, ColumnKind, Schema};

pub(crate) enum Cell<'a> {
    Null,
    /// Also a date or a time, in ISO 8601.
    Text(Cow<'a, str>),
    /// As JSON writes it.
    Number(&'a str),
    Boolean(bool),
    Json(&'a str),
}

/// The JSON of each column, or `null` for one that serde left out.
pub(crate) fn split<'a>(schema: &Schema, json: &'a str) -> Result<Vec<&'a str>, String> {
    let values = serde_json::Deserializer::from_str(json).deserialize_map(Columns(schema));
    values.map_err(|error| format!("an item does not fit the columns of {}: {error}", schema.name))
}

pub(crate) fn cells<'a>(schema: &Schema, json: &'a str) -> Result<Vec<Cell<'a>>, String> {
    let cell = |(value, column): (&'a str, &Column)| {
        use ColumnKind::*;
        Ok(match (value.as_bytes()[0], column.kind) {
            (b'n', _) => Cell::Null,
            (b'"', Text | Other | Date | Time | DateTime | Timestamp) => Cell::Text(text(value)?),
            (_, Json | Other) => Cell::Json(value),
            (b'-' | b'0'..=b'9', Text) => Cell::Text(value.into()),
            (b'-' | b'0'..=b'9', Integer | Unsigned | Float) => Cell::Number(value),
            (first @ (b't' | b'f'), Boolean) => Cell::Boolean(first == b't'),
            _ => return Err(misfit(schema, column)),
        })
    };
    split(schema, json)?.into_iter().zip(&schema.columns).map(cell).collect()
}

fn text(json: &str) -> Result<Cow<'_, str>, String> {
    if !json.contains('\\') {
        return Ok(json[1..json.len() - 1].into());
    }
    serde_json::from_str(json).map(Cow::Owned).map_err(|error| error.to_string())
}

pub(crate) fn misfit(schema: &Schema, column: &Column) -> String {
    format!(
        "a value of {}.{} is not of the field's type, which may have changed since it was stored",
        schema.name, column.name
    )
}

/// Whether a table can hold items of this schema.
pub(super) fn check_tabular(schema: &Schema) -> Result<(), String> {
    let is_repeat = |&(at, name): &_| schema.names().take(at).any(|earlier| earlier == name);
    let repeated = schema.names().enumerate().find(is_repeat);
    let reason = match (schema.not_a_table, repeated) {
        (Some(reason), _) => reason.into(),
        (_, Some((_, name))) => format!("two of its fields are named `{name}`"),
        _ if schema.columns.is_empty() => "it has no fields".into(),
        _ => return Ok(()),
    };
    Err(format!("a table cannot hold {}, since {reason}; use a .jsonl feed", schema.name))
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
