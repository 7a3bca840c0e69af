//! Values that a feed's column cannot hold. Each fails its own page, since in the feed it would
//! fail the whole run, and every later try of its job.

use rust_decimal::Decimal;

use super::row::{self, Cell};
use crate::crawl::settings::{Format, Target};
use crate::extract::{ColumnKind, Schema};

/// Parquet's decimals have a fixed scale. Many readers stop at this precision.
pub(super) const PRECISION: u32 = 38;
pub(super) const SCALE: u32 = 18;

/// The number as Parquet stores it, if that loses no digit.
pub(super) fn unscaled(number: Decimal) -> Option<i128> {
    let number = number.normalize();
    let unscaled = number.mantissa().checked_mul(10i128.pow(SCALE.checked_sub(number.scale())?))?;
    (unscaled.unsigned_abs() < 10u128.pow(PRECISION)).then_some(unscaled)
}

/// Checks an item's `values`, which are those of `row::split`.
pub(crate) fn check_limits(
    feeds: &[Target],
    schema: &Schema,
    values: &[&str],
) -> Result<(), String> {
    let has = |format| feeds.iter().any(|feed| feed.format == format);
    for (column, value) in schema.columns.iter().zip(values) {
        let reason = match column.kind {
            ColumnKind::Decimal | ColumnKind::Price if has(Format::Parquet) => {
                let Some(Cell::Decimal(number)) = row::cell(value, column.kind) else { continue };
                unscaled(number).is_none().then(|| {
                    format!(
                        "is {number}, and Parquet holds {} digits before the point and {SCALE} after it; \
                         round it, or make the field an `f64`",
                        PRECISION - SCALE
                    )
                })
            }
            ColumnKind::Duration if has(Format::Postgres) => {
                let Some(Cell::Text(text)) = row::cell(value, column.kind) else { continue };
                // An interval holds any span.
                let is_too_long = text.parse::<jiff::Span>().is_err();
                is_too_long.then(|| format!("is {text}, which is too long for Postgres"))
            }
            _ => None,
        };
        if let Some(reason) = reason {
            return Err(format!("{}.{} {reason}", schema.name, column.name));
        }
    }
    Ok(())
}
