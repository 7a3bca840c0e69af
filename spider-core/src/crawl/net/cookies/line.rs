//! The text of a `Set-Cookie` header, by section 5.6 of RFC 6265bis.

use std::num::IntErrorKind;

use super::cookie::{Flags, SameSite};
use super::date;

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
            b"expires" => self.expires = date::parse(&text).or(self.expires),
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
