//! Cells as values that SQLite does not round.

use rusqlite::types::{Assign, ToSql, ValueRef};

use crate::crawl::feed::row::Cell;

impl ToSql for Cell<'_> {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        let digits;
        let value = match self {
            Cell::Null => ValueRef::Null,
            Cell::Text(text) => ValueRef::Text(text.as_bytes()),
            Cell::Json(json) => ValueRef::Text(json.as_bytes()),
            Cell::Boolean(truth) => ValueRef::Integer((*truth).into()),
            Cell::Number(number) => match (number.parse(), number.parse()) {
                (Ok(integer), _) => ValueRef::Integer(integer),
                (_, Ok(float)) if number.contains(['.', 'e', 'E']) => ValueRef::Real(float),
                // SQLite would round a `u64` past its own integers, unless the digits are a blob.
                _ => ValueRef::Blob(number.as_bytes()),
            },
            // As text, 9 would sort after 10. A double keeps 15 digits, and a blob any number of them.
            Cell::Decimal(number) => {
                let number = number.normalize();
                digits = number.to_string();
                match digits.parse() {
                    Ok(float) if number.mantissa().abs() < 10i128.pow(15) => ValueRef::Real(float),
                    _ => ValueRef::Blob(digits.as_bytes()),
                }
            }
        };
        value.to_sql(place)
    }
}
