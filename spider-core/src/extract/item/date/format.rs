//! Dates by the field's `format`. jiff reads it, once the text's names are English.

use std::ops::Range;

use jiff::fmt::strtime::BrokenDownTime;

use super::doubt::{only, two_meanings};
use super::meaning::Meaning;
use super::token::{self, Kind, Token};
use super::vocabulary::Vocabulary;
use super::{atom, printed};
use crate::extract::error::{Error, Result};
use crate::extract::item::text::Text;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/// A text with more translations than this has too many names to be one date.
const MOST_TRANSLATIONS: usize = 256;

pub(super) fn parts(text: &Text, format: &str) -> Result<BrokenDownTime> {
    let parts = match BrokenDownTime::parse(format, text.text) {
        Ok(parts) => parts,
        Err(error) => translated(text, format)?.ok_or_else(|| misfit(format, error))?,
    };
    let text = atom::plain(text);
    // `%Y` takes from one to four digits, so it reads `25` as the year 25, and `250114` as 2501-1-4.
    let is_short = |year: i16| year < 1000 && !text.contains(&format!("{year:04}")) || year < 0;
    let is_short_run = format.contains("%Y%m%d")
        && !text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() >= 8);
    if is_short_run || parts.year().or(parts.iso_week_year()).is_some_and(is_short) {
        return Err(misfit(format, "`%Y` needs four digits; `%y` reads a year of two"));
    }
    Ok(parts)
}

pub(super) fn misfit(format: &str, reason: impl std::fmt::Display) -> Error {
    Error::new(format!("does not fit the format `{format}`: {reason}"))
}

/// Tries each English form of the text, since a word may be a month's name, a weekday's or neither.
fn translated(text: &Text, format: &str) -> Result<Option<BrokenDownTime>> {
    if printed::check_length(text).is_err() {
        return Ok(None);
    }
    let format = with_short_names(&atom::plain(format));
    let plain = atom::plain(text);
    let mut forms = vec![plain.to_string()];
    // From the end, so that the places of earlier tokens stay as they are.
    for token in token::tokens(&plain, Vocabulary::of(text)).iter().rev() {
        let earlier = forms.len();
        for (range, english) in replacements(token, &plain) {
            for at in 0..earlier {
                let mut form = forms[at].clone();
                form.replace_range(range.clone(), english);
                forms.push(form);
            }
        }
        if forms.len() > MOST_TRANSLATIONS {
            return Ok(None);
        }
    }
    let mut readings: Vec<_> =
        forms.iter().filter_map(|form| BrokenDownTime::parse(&format, form).ok()).collect();
    // A weekday that does not fit the date is an error, so it tells two months apart.
    if readings.iter().any(|parts| parts.to_date().is_ok()) {
        readings.retain(|parts| parts.to_date().is_ok());
    }
    let months = readings.iter().filter_map(BrokenDownTime::month);
    only(months, |one, other| two_meanings(text, format!("in month {one}"), other))?;
    let hours = readings.iter().filter_map(|parts| parts.to_time().ok());
    only(hours, |one, other| two_meanings(text, one, other))?;
    Ok(readings.pop())
}

/// What may take the token's place, with or without the point of an abbreviation.
fn replacements<'a>(token: &Token<'a>, text: &str) -> Vec<(Range<usize>, &'a str)> {
    let Range { start, end } = token.range;
    if token.kind == Kind::Ordinal {
        return vec![(start..end, token.text)];
    }
    let name =
        |names: &[&'static str], number: i8| names.get(usize::try_from(number - 1).ok()?).copied();
    let english = token.meanings.iter().filter_map(|&meaning| match meaning {
        Meaning::Month { number, .. } => name(&MONTHS, number),
        Meaning::Weekday(number) => name(&WEEKDAYS, number),
        Meaning::Period { from: 0, before: 12 } => Some("AM"),
        Meaning::Period { from: 12, before: 24 } => Some("PM"),
        _ => None,
    });
    let mut english: Vec<_> = english.collect();
    english.sort_unstable();
    english.dedup();
    let ends = end..=end + usize::from(text[end..].starts_with('.'));
    ends.flat_map(|end| english.iter().map(move |&english| (start..end, english))).collect()
}

/// With `%b` for `%B` and `%a` for `%A`, since sites mix full names with short ones.
fn with_short_names(format: &str) -> String {
    let mut is_directive = false;
    let shorten = |character: char| {
        let is_name = is_directive && matches!(character, 'A' | 'B');
        is_directive = if is_directive { "_-^#0".contains(character) } else { character == '%' };
        if is_name { character.to_ascii_lowercase() } else { character }
    };
    format.chars().map(shorten).collect()
}
