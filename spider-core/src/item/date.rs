//! Dates and times: by the field's `format`, or else ISO 8601 or RFC 2822.

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::{FromText, Text};
use crate::{Error, Result};

/// `by_format` and `by_standard` read the text. A moment with an offset is the last resort.
fn as_written<T>(
    text: &Text,
    by_format: fn(&BrokenDownTime) -> Result<T, jiff::Error>,
    by_standard: fn(&str) -> Result<T, jiff::Error>,
    from_moment: fn(ZonedDateTime) -> T,
) -> Result<T> {
    if let Some(format) = text.format() {
        let parsed = BrokenDownTime::parse(format, text.text).and_then(|parts| by_format(&parts));
        return parsed
            .map_err(|error| Error::new(format!("does not fit the format `{format}`: {error}")));
    }
    by_standard(text).or_else(|error| match Pieces::parse(text.text) {
        Ok(pieces) => {
            let offset = pieces.to_numeric_offset().ok_or_else(|| {
                Error::new(
                    "has no offset from UTC; add the site's own, as in `zone = \"Europe/Paris\"`",
                )
            })?;
            let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
            Ok(from_moment(local.to_zoned_datetime(TimeZone::fixed(offset))?))
        }
        Err(_) => jiff::fmt::rfc2822::parse(text).map(from_moment).map_err(|_| {
            let example = if text.parse::<u64>().is_ok() {
                "\"%s\" for seconds since 1970"
            } else {
                "\"%d.%m.%Y\""
            };
            Error::new(format!(
                "is not in ISO 8601 or RFC 2822 form ({error}); add a `format`, such as {example}"
            ))
        }),
    })
}

/// The moment as the clocks of `zone` show it. A text without an offset is taken to be from there.
fn in_zone(text: &Text, zone: &str) -> Result<ZonedDateTime> {
    Ok(match as_written(text, BrokenDownTime::to_timestamp, str::parse, Timestamp::from) {
        Ok(moment) => moment.in_tz(zone)?,
        Err(_) => as_written(text, BrokenDownTime::to_datetime, str::parse, DateTime::from)?
            .in_tz(zone)?,
    })
}

macro_rules! times {
    ($($type:ty: $by_format:ident, $from_moment:expr;)*) => {$(
        impl FromText for $type {
            fn from_text(text: &Text) -> Result<Self> {
                match text.options.zone {
                    Some(zone) => in_zone(text, zone).map($from_moment),
                    None => as_written(text, BrokenDownTime::$by_format, str::parse, $from_moment),
                }
            }
        }
    )*};
}
times! {
    Date: to_date, Date::from;
    DateTime: to_datetime, DateTime::from;
    Time: to_time, Time::from;
    Timestamp: to_timestamp, Timestamp::from;
    ZonedDateTime: to_zoned_datetime, std::convert::identity;
}
