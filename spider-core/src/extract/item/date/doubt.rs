//! What to do with several readings of one text.

use std::fmt::Display;

use crate::extract::error::{Error, Result};
use crate::extract::item::text::Text;

/// The reading that they all are, if there is any. With two, `doubt` makes the error.
pub(super) fn only<T: PartialEq>(
    readings: impl IntoIterator<Item = T>,
    doubt: impl FnOnce(T, T) -> Error,
) -> Result<Option<T>> {
    let mut readings = readings.into_iter();
    let Some(first) = readings.next() else { return Ok(None) };
    match readings.find(|other| *other != first) {
        Some(other) => Err(doubt(first, other)),
        None => Ok(Some(first)),
    }
}

/// The error for a word that means two things.
pub(super) fn two_meanings(text: &Text, one: impl Display, other: impl Display) -> Error {
    let advice = match text.options.lang {
        Some(_) => "read it with `parse`",
        None => "add the language that it is written in, as in `lang = \"de\"`",
    };
    Error::new(format!("may be {one} or {other}; {advice}"))
}
