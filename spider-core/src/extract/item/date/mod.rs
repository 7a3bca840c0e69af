//! Dates, times and durations: by the field's `format`, or else as ISO 8601 or as printed.
//!
//! `printed.rs` reads what sites print. It splits the text into tokens with the words of
//! `vocabulary.rs`, takes out the `clock`, and reads the rest by the `calendar` or as `relative`.

mod amount;
mod atom;
mod calendar;
mod clock;
mod cut;
mod doubt;
mod duration;
mod format;
mod meaning;
mod period;
mod printed;
mod relative;
mod token;
mod vocabulary;
mod zone;

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

use self::clock::Clock;
use self::format::misfit;
use self::printed::{Day, Printed};
use super::text::{FromText, Text};
use crate::extract::error::{Error, Result};

impl FromText for Date {
    fn from_text(text: &Text) -> Result<Self> {
        as_written(text, BrokenDownTime::to_date, |printed| {
            Ok(local_time(text, printed, &TimeZone::UTC)?.date())
        })
    }
}

impl FromText for DateTime {
    fn from_text(text: &Text) -> Result<Self> {
        as_written(text, BrokenDownTime::to_datetime, |printed| {
            printed.clock.map(sure_time).transpose()?;
            local_time(text, printed, &TimeZone::UTC)
        })
    }
}

impl FromText for Time {
    fn from_text(text: &Text) -> Result<Self> {
        // ISO 8601 has a form without colons, in which a year would pass for a time.
        let is_standard = text.format().is_none() && text.contains([':', 'T']) && !is_range(text);
        let standard = is_standard.then(|| text.parse().ok());
        if let Some(time) = standard.flatten().filter(|_| text.options.zone.is_none()) {
            return cut::check_rest(text, false).map(|()| time);
        }
        as_written(text, BrokenDownTime::to_time, |printed| {
            sure_time(printed.clock.ok_or_else(|| Error::new("has no time of day"))?)
        })
    }
}

impl FromText for Timestamp {
    fn from_text(text: &Text) -> Result<Self> {
        moment(text).map(Self::from)
    }
}

impl FromText for ZonedDateTime {
    fn from_text(text: &Text) -> Result<Self> {
        moment(text)
    }
}

/// The text as ISO 8601.
fn standard<'a>(text: &Text<'a>) -> Option<Pieces<'a>> {
    Pieces::parse(text.text).ok().filter(|_| !is_range(text))
}

/// Whether it ends as `09:00-11:00` does, which ISO 8601 would take for a time with an offset.
fn is_range(text: &str) -> bool {
    let last = text.rsplit(' ').next().unwrap_or_default();
    last.split_once('-').is_some_and(|(start, _)| start.len() == 5 && start.find(':') == Some(2))
}

/// A date, a time or both, as the text has them. With `zone`, as that zone's clocks show them.
fn as_written<T: From<ZonedDateTime>>(
    text: &Text,
    by_format: fn(&BrokenDownTime) -> Result<T, jiff::Error>,
    by_print: impl FnOnce(Printed) -> Result<T>,
) -> Result<T> {
    if text.options.zone.is_some() {
        return moment(text).map(T::from);
    }
    cut::check_rest(text, false)?;
    if let Some(format) = text.format() {
        return by_format(&format::parts(text, format)?).map_err(|error| misfit(format, error));
    }
    if let Some(pieces) = standard(text) {
        return by_print(Printed {
            day: Some(Day::On(pieces.date())),
            clock: pieces.time().map(Clock::at),
        });
    }
    by_print(printed::read(text, &atom::plain(text))?)
}

/// The moment, as the clocks of the field's zone show it if it has one.
fn moment(text: &Text) -> Result<ZonedDateTime> {
    let zone = text.options.zone.map(TimeZone::get).transpose()?;
    let moment = match (text.format(), standard(text)) {
        (Some(format), _) => moment_by_format(text, format, zone.as_ref())?,
        (None, Some(pieces)) => moment_by_standard(text, &pieces, zone.as_ref())?,
        (None, None) => moment_by_print(text, zone.as_ref())?,
    };
    Ok(match zone {
        Some(zone) => moment.timestamp().to_zoned_datetime(zone),
        None => moment,
    })
}

fn moment_by_format(text: &Text, format: &str, zone: Option<&TimeZone>) -> Result<ZonedDateTime> {
    let parts = format::parts(text, format)?;
    if parts.offset().is_some() || parts.iana_time_zone().is_some() || parts.timestamp().is_some() {
        return parts.to_zoned_datetime().map_err(|error| misfit(format, error));
    }
    let local = parts.to_datetime().map_err(|error| misfit(format, error))?;
    // A format can only spell a zone out, as the `Z` of `%H:%MZ` does.
    let words = format.split(|c: char| !c.is_ascii_alphabetic() && c != '%');
    let mut literals =
        words.map(|word| word.rfind('%').map_or(word, |at| word.get(at + 2..).unwrap_or("")));
    match literals.find_map(|word| zone::named(text, word, local, zone)) {
        Some(named) if parts.hour().is_some() => Ok(local.to_zoned_datetime(named)?),
        _ => in_zone(text, local, zone),
    }
}

fn moment_by_standard(
    text: &Text,
    pieces: &Pieces,
    zone: Option<&TimeZone>,
) -> Result<ZonedDateTime> {
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    match (pieces.to_numeric_offset(), pieces.time_zone_annotation()) {
        (None, None) => in_zone(text, local, zone),
        (None, Some(_)) => Ok(text.parse()?),
        (Some(offset), annotation) => {
            let annotated = annotation.and_then(|_| text.parse().ok());
            Ok(annotated.map_or_else(|| local.to_zoned_datetime(TimeZone::fixed(offset)), Ok)?)
        }
    }
}

fn moment_by_print(text: &Text, zone: Option<&TimeZone>) -> Result<ZonedDateTime> {
    let plain = atom::plain(text);
    let printed = printed::read(text, &plain)?;
    let home = &zone.cloned().unwrap_or(TimeZone::UTC);
    let Some(clock) = printed.clock else {
        return match printed.day {
            Some(Day::FromNow(span)) => from_now(text, span.0, home),
            _ => in_zone(text, local_time(text, printed, home)?, zone),
        };
    };
    sure_time(clock)?;
    let local = local_time(text, printed, home)?;
    let own = match (clock.offset, clock.zone_name, clock.stray) {
        (Some(offset), ..) => TimeZone::fixed(offset),
        (None, Some(name), _) => zone::named(text, &name.to_ascii_uppercase(), local, zone).ok_or_else(|| {
            Error::new(format!(
                "is in the zone `{name}`, which is unknown or ambiguous; set `zone` to a place that uses it, as \"Europe/London\" uses BST"
            ))
        })?,
        (None, None, Some(word)) => {
            return Err(Error::new(format!(
                "has `{word}` after its time; add `re` to leave that out, and if it names a zone, set `zone` to that"
            )));
        }
        (None, None, None) => return in_zone(text, local, zone),
    };
    // "Today" is that of the text's own zone.
    Ok(local_time(text, printed, &own)?.to_zoned_datetime(own)?)
}

/// The day and the time that were printed, with a relative day as it is in `zone`.
fn local_time(text: &Text, printed: Printed, zone: &TimeZone) -> Result<DateTime> {
    let day = match printed.day {
        Some(Day::On(date)) => date.into(),
        Some(Day::FromToday(days)) => from_now(text, Span::new().days(days), zone)?.date().into(),
        Some(Day::FromNow(span)) => from_now(text, span.0, zone)?.datetime(),
        None => {
            return Err(Error::new(
                "has a time but no day; select a text that has both, or make the field a `Time`",
            ));
        }
    };
    Ok(printed.clock.map_or(day, |clock| day.date().to_datetime(clock.time)))
}

fn from_now(text: &Text, span: Span, zone: &TimeZone) -> Result<ZonedDateTime> {
    let now = text.page.fetched_at().to_zoned_datetime(zone.clone());
    // So many years are a year's number, as in `2020年前`.
    let then = now.checked_add(span).ok().filter(|_| span.get_years().abs() < 1000);
    then.ok_or_else(|| Error::new("is too far from now to be a date"))
}

fn sure_time(clock: Clock) -> Result<Time> {
    match clock.doubt {
        Some(word) => Err(Error::new(format!(
            "has `{word}` beside its time, which may change the hour; add the site's `lang`, or a `format`"
        ))),
        None => Ok(clock.time),
    }
}

/// Places a time that has no offset of its own.
fn in_zone(text: &Text, local: DateTime, zone: Option<&TimeZone>) -> Result<ZonedDateTime> {
    cut::check_rest(text, true)?;
    let rest = cut::rest_after_time(text).trim_start_matches([' ', '(']);
    let name = rest.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let zone = zone::named(text, name, local, zone).or(zone.cloned());
    let advice = "has no offset from UTC; add the site's own, as in `zone = \"Europe/Paris\"`";
    Ok(local.to_zoned_datetime(zone.ok_or_else(|| Error::new(advice))?)?)
}
