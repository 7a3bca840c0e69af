//! The zones that abbreviations such as `CET` stand for.

use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

use crate::extract::item::text::Text;

/// The zone that an abbreviation stands for at about this time. The field's zone has the first
/// word, since `CST` is used in both Chicago and Shanghai.
pub(super) fn named(
    text: &Text,
    name: &str,
    local: DateTime,
    zone: Option<&TimeZone>,
) -> Option<TimeZone> {
    let usual = || well_known(name).filter(|_| !has_local_meaning(text, name));
    let offset = zone.and_then(|zone| own_offset(name, local, zone)).or_else(usual);
    offset.map(TimeZone::fixed).or_else(|| TimeZone::get(all_year(name)?).ok())
}

/// Whether one of America's names is also that of a zone where the text's language is spoken, or
/// in a place that the text names.
fn has_local_meaning(text: &Text, name: &str) -> bool {
    let (subtags, places): (&[_], _) = match name {
        "CST" => {
            (&["zh", "cn", "tw", "cu", "au"], "China Beijing Shanghai Taiwan Cuba Kuba Australia")
        }
        "CDT" => (&["cu"], "Cuba Kuba"),
        "EST" => (&["au"], "Australia Sydney Melbourne"),
        "PST" => (&["fil", "ph", "ur", "pk"], "Philippine Manila Pakistan"),
        _ => return false,
    };
    text.language().is_some_and(|tag| tag.split('-').any(|subtag| subtags.contains(&subtag)))
        || places.split(' ').any(|place| text.contains(place))
}

/// Whether it names a zone without the help of the field's.
pub(super) fn is_known(name: &str) -> bool {
    well_known(name).is_some() || all_year(name).is_some()
}

/// America's names that hold in both summer and winter.
fn all_year(name: &str) -> Option<&'static str> {
    match name {
        "ET" => Some("America/New_York"),
        "CT" => Some("America/Chicago"),
        "PT" => Some("America/Los_Angeles"),
        _ => None,
    }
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
