//! Dates and times: by the field's `format`, or else ISO 8601 or RFC 2822.

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::rfc2822;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::text::{FromText, Text};
use crate::extract::error::{Error, Result, quoted};
use crate::extract::lazy::LazyRegex;

/// A date, a time or both, as the text has them.
fn as_written<T: From<DateTime>>(
    text: &Text,
    by_format: fn(&BrokenDownTime) -> Result<T, jiff::Error>,
    by_standard: fn(&str) -> Result<T, jiff::Error>,
) -> Result<T> {
    check_rest(text, false)?;
    if let Some(format) = text.format() {
        return by_format(&parts(text, format)?).map_err(|error| misfit(format, error));
    }
    by_standard(text).or_else(|error| match Pieces::parse(text.text) {
        Ok(pieces) => Ok(local_time(&pieces).into()),
        Err(_) => Ok(mail_date(text, error)?.datetime().into()),
    })
}

/// The moment, as the clocks of the field's zone show it if it has one.
fn moment(text: &Text) -> Result<ZonedDateTime> {
    let zone = text.options.zone.map(TimeZone::get).transpose()?;
    let moment = match text.format() {
        Some(format) => moment_by_format(text, format, zone.as_ref())?,
        None => moment_by_standard(text, zone.as_ref())?,
    };
    Ok(match zone {
        Some(zone) => moment.timestamp().to_zoned_datetime(zone),
        None => moment,
    })
}

fn moment_by_format(text: &Text, format: &str, zone: Option<&TimeZone>) -> Result<ZonedDateTime> {
    let parts = parts(text, format)?;
    if parts.offset().is_some() || parts.iana_time_zone().is_some() || parts.timestamp().is_some() {
        return parts.to_zoned_datetime().map_err(|error| misfit(format, error));
    }
    let local = parts.to_datetime().map_err(|error| misfit(format, error))?;
    // A format can only spell a zone out, as the `Z` of `%H:%MZ` does.
    let words = format.split(|c: char| !c.is_ascii_alphabetic() && c != '%');
    let mut literals =
        words.map(|word| word.rfind('%').map_or(word, |at| word.get(at + 2..).unwrap_or("")));
    match literals.find_map(|word| named_offset(word, local, zone)) {
        Some(offset) if parts.hour().is_some() => {
            Ok(local.to_zoned_datetime(TimeZone::fixed(offset))?)
        }
        _ => in_zone(text, local, zone),
    }
}

fn moment_by_standard(text: &Text, zone: Option<&TimeZone>) -> Result<ZonedDateTime> {
    let pieces = match Pieces::parse(text.text) {
        Ok(pieces) => pieces,
        Err(error) => return with_named_zone(text, mail_date(text, error)?, zone),
    };
    let local = local_time(&pieces);
    match (pieces.to_numeric_offset(), pieces.time_zone_annotation()) {
        (None, None) => in_zone(text, local, zone),
        (None, Some(_)) => Ok(text.parse()?),
        (Some(offset), annotation) => {
            let annotated = annotation.and_then(|_| text.parse().ok());
            Ok(annotated.map_or_else(|| local.to_zoned_datetime(TimeZone::fixed(offset)), Ok)?)
        }
    }
}

/// Places a time that has no offset of its own.
fn in_zone(text: &Text, local: DateTime, zone: Option<&TimeZone>) -> Result<ZonedDateTime> {
    check_rest(text, true)?;
    let rest = rest_after_time(text).trim_start_matches([' ', '(']);
    let name = rest.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let zone = named_offset(name, local, zone).map(TimeZone::fixed).or(zone.cloned());
    let advice = "has no offset from UTC; add the site's own, as in `zone = \"Europe/Paris\"`";
    Ok(local.to_zoned_datetime(zone.ok_or_else(|| Error::new(advice))?)?)
}

/// RFC 2822 takes a zone that it does not know for UTC, so the name is looked up again.
fn with_named_zone(
    text: &str,
    read: ZonedDateTime,
    zone: Option<&TimeZone>,
) -> Result<ZonedDateTime> {
    let without_comment = text.split('(').next().unwrap_or_default().trim_end();
    let name =
        without_comment.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    if name.is_empty() {
        return Ok(read);
    }
    let offset = named_offset(&name.to_ascii_uppercase(), read.datetime(), zone).ok_or_else(|| {
        Error::new(format!(
            "is in the zone `{name}`, which is unknown or ambiguous; set `zone` to a place that uses it, as \"Europe/London\" uses BST"
        ))
    })?;
    Ok(read.datetime().to_zoned_datetime(TimeZone::fixed(offset))?)
}

/// What `re` left behind, if what it picked ends in a time of day.
fn rest_after_time<'a>(text: &Text<'a>) -> &'a str {
    static ENDS_IN_TIME: LazyRegex = LazyRegex::new(r"(?i):[0-9]{2}(?:\.[0-9]+)?(?:\s?[ap]m)?$");
    let rest = text.excerpt.map_or("", |excerpt| excerpt.after());
    if rest.is_empty() || ENDS_IN_TIME.get().is_match(text) { rest } else { "" }
}

/// Refuses a time whose `PM` was cut off by `re`, or whose offset was if that matters.
fn check_rest(text: &Text, needs_offset: bool) -> Result<()> {
    static MERIDIEM: LazyRegex = LazyRegex::new(r"(?i)^(?::[0-9]{2})?\s?[ap]\.?m\b");
    // `09:30-11:00` is a range, and `09:30:00-05:00` has an offset.
    static OFFSET: LazyRegex = LazyRegex::new(
        r"^[:.0-9]*\s?\(?(?:(?:GMT|UTC)\s?[-+−][0-9]|\+[0-9]{2}|-[01][0-9]{3}\b|-[01][0-9]:)",
    );
    let rest = rest_after_time(text);
    if rest.is_empty() {
        return Ok(());
    }
    let is_range = rest.starts_with('-') && text.matches(':').count() < 2 && !text.contains('T');
    if MERIDIEM.get().is_match(rest) || needs_offset && !is_range && OFFSET.get().is_match(rest) {
        let rest = quoted(rest);
        return Err(Error::new(format!("is followed by {rest}; make `re` take all of the time")));
    }
    Ok(())
}

fn parts(text: &str, format: &str) -> Result<BrokenDownTime> {
    let parts = BrokenDownTime::parse(format, text).map_err(|error| misfit(format, error))?;
    // `%Y` takes from one to four digits, so it reads `25` as the year 25, and `250114` as 2501-1-4.
    let is_short = |year: i16| year < 1000 && !text.contains(&format!("{year:04}")) || year < 0;
    let is_short_run = format.contains("%Y%m%d")
        && !text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() >= 8);
    if is_short_run || parts.year().or(parts.iso_week_year()).is_some_and(is_short) {
        return Err(misfit(format, "`%Y` needs four digits; `%y` reads a year of two"));
    }
    Ok(parts)
}

fn misfit(format: &str, reason: impl std::fmt::Display) -> Error {
    Error::new(format!("does not fit the format `{format}`: {reason}"))
}

fn local_time(pieces: &Pieces) -> DateTime {
    pieces.date().to_datetime(pieces.time().unwrap_or_default())
}

/// The last resort, after ISO 8601 has failed with `error`.
fn mail_date(text: &str, error: jiff::Error) -> Result<ZonedDateTime> {
    rfc2822::parse(text).map_err(|_| {
        // A shorter number, such as 14012025, would fit `%s` too, as a day in 1970.
        let example = if matches!(text.len(), 9 | 10) && text.parse::<u64>().is_ok() {
            "\"%s\" for seconds since 1970"
        } else {
            "\"%d.%m.%Y\""
        };
        Error::new(format!(
            "is not in ISO 8601 or RFC 2822 form ({error}); add a `format`, such as {example}"
        ))
    })
}

macro_rules! civil_times {
    ($($type:ty: $by_format:ident),*) => {$(
        impl FromText for $type {
            fn from_text(text: &Text) -> Result<Self> {
                match text.options.zone {
                    Some(_) => moment(text).map(Self::from),
                    None => as_written(text, BrokenDownTime::$by_format, str::parse),
                }
            }
        }
    )*};
}
civil_times!(Date: to_date, DateTime: to_datetime, Time: to_time);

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

/// The offset that an abbreviation such as `CET` stands for at about this time. The field's zone
/// has the first word, since `CST` is used in both Chicago and Shanghai.
fn named_offset(name: &str, local: DateTime, zone: Option<&TimeZone>) -> Option<Offset> {
    zone.and_then(|zone| own_offset(name, local, zone)).or_else(|| well_known(name))
}

fn own_offset(name: &str, local: DateTime, zone: &TimeZone) -> Option<Offset> {
    let moment = zone.to_timestamp(local).ok()?;
    // Half a year away is the zone's other season.
    [0, -182, 182].into_iter().find_map(|days| {
        let info =
            zone.to_offset_info(moment.checked_add(SignedDuration::from_hours(days * 24)).ok()?);
        (info.abbreviation() == name).then(|| info.offset())
    })
}

/// Those of RFC 2822, and others that have one meaning. `BST` and `IST` have several.
fn well_known(name: &str) -> Option<Offset> {
    let minutes = match name {
        "HST" => -600,
        "AKST" => -540,
        "AKDT" | "PST" => -480,
        "PDT" | "MST" => -420,
        "MDT" | "CST" => -360,
        "CDT" | "EST" => -300,
        "EDT" => -240,
        "Z" | "UT" | "UTC" | "GMT" | "WET" => 0,
        "WEST" | "CET" | "MET" | "MEZ" | "WAT" => 60,
        "CEST" | "MEST" | "MESZ" | "EET" | "SAST" => 120,
        "EEST" | "EAT" => 180,
        "WIB" => 420,
        "AWST" | "HKT" | "SGT" => 480,
        "JST" | "KST" => 540,
        "ACST" => 570,
        "AEST" => 600,
        "ACDT" => 630,
        "AEDT" => 660,
        "NZST" => 720,
        "NZDT" => 780,
        _ => return None,
    };
    Offset::from_seconds(minutes * 60).ok()
}
