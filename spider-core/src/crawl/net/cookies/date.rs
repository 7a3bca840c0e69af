//! The date of an `Expires` attribute, by section 5.1.1 of RFC 6265bis.

use jiff::civil::DateTime;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Seconds since 1970. The parts may come in any order, and whatever is not one, such as a zone,
/// is passed over.
pub(super) fn parse(text: &str) -> Option<i64> {
    let is_delimiter = |c: char| c == ' ' || c == '\t' || c.is_ascii_punctuation() && c != ':';
    let (mut time, mut day, mut month, mut year) = (None, None, None, None);
    for token in text.split(is_delimiter) {
        let _ = fill(&mut time, time_of(token))
            || fill(&mut day, number(token, 1..=2))
            || fill(&mut month, month_of(token))
            || fill(&mut year, number(token, 2..=4));
    }
    let year = match year? {
        year @ 0..=69 => year + 2000,
        year @ 70..=99 => year + 1900,
        year => year,
    };
    let [hour, minute, second] = time?;
    let moment = DateTime::new(year, month?, day?, hour, minute, second, 0).ok()?;
    // A `Timestamp` ends before the last day of 9999, which sites use for "never".
    Some(moment.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_secs())
}

/// Says whether `found` has filled an empty `part`.
fn fill<T>(part: &mut Option<T>, found: Option<T>) -> bool {
    let fills = part.is_none() && found.is_some();
    if fills {
        *part = found;
    }
    fills
}

/// The digits that a token starts with, if there are that many.
fn number<T: std::str::FromStr>(token: &str, digits: std::ops::RangeInclusive<usize>) -> Option<T> {
    let count = token.bytes().take_while(u8::is_ascii_digit).count();
    token[..count].parse().ok().filter(|_| digits.contains(&count))
}

fn time_of(token: &str) -> Option<[i8; 3]> {
    let mut fields = token.splitn(3, ':').map(|field| number(field, 1..=2));
    Some([fields.next()??, fields.next()??, fields.next()??])
}

fn month_of(token: &str) -> Option<i8> {
    let start = token.get(..3)?;
    (1..).zip(MONTHS).find(|(_, name)| name.eq_ignore_ascii_case(start)).map(|(month, _)| month)
}
