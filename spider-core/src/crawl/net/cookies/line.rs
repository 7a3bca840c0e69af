//! The text of a `Set-Cookie` header and its dates, by sections 5.6 and 5.1.1 of RFC 6265bis.

use std::num::IntErrorKind;

use jiff::civil::DateTime;

use super::cookie::{Flags, SameSite};

const MAX_PAIR_LEN: usize = 4096;
const MAX_ATTRIBUTE_LEN: usize = 1024;

#[derive(Default)]
pub(super) struct Line<'a> {
    pub name: &'a [u8],
    pub value: &'a [u8],
    /// In lower case, and without a leading dot.
    pub domain: Option<String>,
    pub path: Option<&'a [u8]>,
    /// Seconds since 1970.
    pub expires: Option<i64>,
    pub max_age: Option<i64>,
    pub is_partitioned: bool,
    pub flags: Flags,
}

impl<'a> Line<'a> {
    /// An attribute that is unknown or malformed is passed over, and the last of a name counts.
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        let mut parts = text.split(|&byte| byte == b';');
        let (name, value) = name_and_value(parts.next()?);
        if !(1..=MAX_PAIR_LEN).contains(&(name.len() + value.len())) {
            return None;
        }
        let mut line = Self { name, value, ..Self::default() };
        for part in parts {
            let (name, value) = split_pair(part).unwrap_or((part.trim_ascii(), b""));
            if value.len() <= MAX_ATTRIBUTE_LEN {
                line.set(&name.to_ascii_lowercase(), value);
            }
        }
        Some(line)
    }

    fn set(&mut self, attribute: &[u8], value: &'a [u8]) {
        let text = String::from_utf8_lossy(value);
        match attribute {
            b"expires" => self.expires = date(&text).or(self.expires),
            b"max-age" => self.max_age = seconds(&text).or(self.max_age),
            b"domain" => {
                let domain = text.strip_prefix('.').unwrap_or(&text).to_ascii_lowercase();
                self.domain = Some(domain).filter(|domain| !domain.is_empty());
            }
            b"path" => self.path = Some(value).filter(|path| path.starts_with(b"/")),
            b"secure" => self.flags.secure = true,
            b"httponly" => self.flags.http_only = true,
            b"partitioned" => self.is_partitioned = true,
            b"samesite" => {
                self.flags.same_site = match &*text.to_ascii_lowercase() {
                    "strict" => SameSite::Strict,
                    "none" => SameSite::None,
                    _ => SameSite::Lax,
                }
            }
            _ => {}
        }
    }
}

/// Text without `=` is the value of a cookie that has no name.
pub(super) fn name_and_value(pair: &[u8]) -> (&[u8], &[u8]) {
    split_pair(pair).unwrap_or((b"", pair.trim_ascii()))
}

/// Only ASCII white space is trimmed, since 0xA0 and 0x85 end many characters of UTF-8.
fn split_pair(pair: &[u8]) -> Option<(&[u8], &[u8])> {
    let at = pair.iter().position(|&byte| byte == b'=')?;
    Some((pair[..at].trim_ascii(), pair[at + 1..].trim_ascii()))
}

fn seconds(text: &str) -> Option<i64> {
    text.parse().map(Some).unwrap_or_else(|error: std::num::ParseIntError| match error.kind() {
        IntErrorKind::PosOverflow => Some(i64::MAX),
        IntErrorKind::NegOverflow => Some(i64::MIN),
        _ => None,
    })
}

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Seconds since 1970. The parts may come in any order, and whatever is not one, such as a zone,
/// is passed over.
pub(super) fn date(text: &str) -> Option<i64> {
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
