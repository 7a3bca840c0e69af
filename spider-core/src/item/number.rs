//! Numbers as sites print them. Nothing is guessed: the field says which mark is the decimal one.

use std::num::IntErrorKind;

use super::{FromText, Text};
use crate::{Error, Result};

/// Unicode's currency symbols.
fn is_currency_sign(character: char) -> bool {
    matches!(character, '\u{20a0}'..='\u{20cf}') || "$¢£¤¥֏؋৲৳૱௹฿៛﷼﹩＄￠￡￥￦".contains(character)
}

fn is_padding(character: char) -> bool {
    // Right-to-left pages surround prices with direction marks.
    character.is_whitespace()
        || is_currency_sign(character)
        || matches!(character, '\u{200e}' | '\u{200f}')
}

/// The number in the form that Rust parses: without currency signs and grouping.
fn plain(text: &Text) -> Result<String> {
    let (decimal, grouping) = if text.decimal() == ',' { (',', '.') } else { ('.', ',') };
    let signed = text.trim_matches(is_padding);
    let unsigned =
        signed.strip_prefix(['-', '−', '+']).unwrap_or(signed).trim_start_matches(is_padding);
    let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let is_mark = |c: char| c == grouping || c.is_whitespace();
    if !digits.contains(|c: char| c.is_ascii_digit())
        || !digits.chars().all(|c| c.is_ascii_digit() || c == decimal || is_mark(c))
        || !(exponent.is_empty() || exponent[1..].parse::<i32>().is_ok())
    {
        return Err(Error::new(
            "is not a number; add `re` to pick one out, or `parse` to read it yourself",
        ));
    }

    let (whole, fraction) =
        digits.split_once(decimal).map_or((digits, None), |(w, f)| (w, Some(f)));
    let is_grouped_well = match &whole.split(is_mark).collect::<Vec<_>>()[..] {
        // Indian grouping has pairs in the middle: 12,34,567.
        [first, middle @ .., last] => {
            let all_are =
                |length| first.len() <= length && middle.iter().all(|m| m.len() == length);
            !first.is_empty()
                && !first.starts_with('0')
                && last.len() == 3
                && (all_are(3) || all_are(2))
        }
        _ => true,
    };
    if !is_grouped_well || !fraction.unwrap_or_default().bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Error::new(
            match digits.contains(grouping) || digits.matches(decimal).count() > 1 {
                true => format!(
                    "is not a number with `{decimal}` as its decimal mark; add `decimal = '{grouping}'`"
                ),
                false => "is not one number; add `re` to pick one out".into(),
            },
        ));
    }
    let mut plain = String::from(if signed.starts_with(['-', '−']) { "-" } else { "" });
    plain.extend(whole.split(is_mark));
    plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    Ok(plain + exponent)
}

fn not_an_integer(text: &Text, kind: &IntErrorKind, plain: &str, type_name: &str) -> Error {
    Error::new(match kind {
        IntErrorKind::InvalidDigit if plain.contains(['.', 'e', 'E']) => format!(
            "is not a whole number; make the field an `f64`, or add `decimal = '{}'` if `{}` groups thousands",
            if text.decimal() == ',' { '.' } else { ',' },
            text.decimal(),
        ),
        _ => format!("does not fit in `{type_name}`; give the field a wider or a signed type"),
    })
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl FromText for $type {
            fn from_text(text: &Text) -> Result<Self> {
                text.parse().or_else(|_| {
                    let plain = plain(text)?;
                    plain.parse::<Self>().map_err(|e| not_an_integer(text, e.kind(), &plain, stringify!($type)))
                })
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl FromText for $type {
            fn from_text(text: &Text) -> Result<Self> {
                let number = plain(text)?.parse().ok().filter(|number: &Self| number.is_finite());
                number.ok_or_else(|| Error::new(concat!("does not fit in `", stringify!($type), "`")))
            }
        }
    )*};
}
floats!(f32, f64);
