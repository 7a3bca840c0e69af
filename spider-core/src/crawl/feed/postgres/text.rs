//! Cells as the text that Postgres reads.

use regex::Captures;

use crate::crawl::feed::row::Cell;
use crate::extract::{ColumnKind, LazyRegex};

/// Postgres cannot hold a NUL, so that becomes U+FFFD.
pub(super) fn as_text(cell: Cell, kind: ColumnKind) -> Option<String> {
    Some(match (cell, kind) {
        (Cell::Null, _) => return None,
        (Cell::Text(text), ColumnKind::Date | ColumnKind::DateTime | ColumnKind::Timestamp) => {
            with_era(&text)
        }
        (Cell::Text(text), ColumnKind::Duration) => with_inner_signs(&text),
        (Cell::Text(text), _) => text.replace('\0', "\u{fffd}"),
        (Cell::Number(number), _) => number.into(),
        (Cell::Decimal(number), _) => number.to_string(),
        (Cell::Boolean(truth), _) => truth.to_string(),
        (Cell::Json(json), _) => as_jsonb(json),
    })
}

/// `jsonb` refuses an escaped NUL, and half of a surrogate pair, which a `RawValue` may hold.
fn as_jsonb(json: &str) -> String {
    static ESCAPE: LazyRegex =
        LazyRegex::new(r"(?i)\\(?:ud[89ab]..\\ud[c-f]..|(u0000|ud[89a-f]..)|.)");
    let mend = |escape: &Captures| escape.get(1).map_or(&escape[0], |_| r"\ufffd").to_owned();
    ESCAPE.get().replace_all(json, mend).into()
}

/// ISO 8601 has a year 0 and counts on below it. Postgres has years BC, back to 4713.
fn with_era(date: &str) -> String {
    let is_early = date.starts_with('-') || date.starts_with("0000");
    let parts = date.trim_start_matches('-').split_once('-').filter(|_| is_early);
    match parts.and_then(|(year, rest)| Some((year.parse::<u32>().ok()? + 1, rest))) {
        Some((4714.., _)) => "-infinity".into(),
        Some((year, rest)) => format!("{year:04}-{rest} BC"),
        None => date.into(),
    }
}

/// Postgres reads `-PT1H30M` only as `PT-1H-30M`.
fn with_inner_signs(duration: &str) -> String {
    static NUMBER: LazyRegex = LazyRegex::new(r"[0-9.]+");
    match duration.strip_prefix('-') {
        Some(unsigned) => NUMBER.get().replace_all(unsigned, "-$0").into(),
        None => duration.into(),
    }
}
