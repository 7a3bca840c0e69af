//! Numbers as sites print them. Nothing is guessed: the field or the currency settles each mark.

use std::num::IntErrorKind;

use super::currency::{self, Decimals};
use super::number_bounds::{self, is_padding};
use super::numeral::{self, is_digit, other_mark};
use super::text::{FromText, Text};
use crate::extract::error::{Error, Result};

/// The number in the form that Rust parses: without currency signs and grouping.
fn plain(text: &Text) -> Result<String> {
    let signed = text.trim_matches(is_padding);
    let unsigned =
        signed.strip_prefix(['-', '−', '–', '+']).unwrap_or(signed).trim_start_matches(is_padding);
    let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let ends_well = exponent.is_empty() || exponent[1..].parse::<i32>().is_ok();
    if !(digits.contains(is_digit) && digits.chars().all(numeral::is_part) && ends_well) {
        let error = "is not a number; add `re` to pick one out, or `parse` to read it yourself";
        return Err(Error::new(error));
    }
    check_bounds(text)?;
    let decimal = decimal_mark(text, digits)?;
    if !numeral::is_valid(digits, decimal) {
        let other = other_mark(decimal);
        return Err(Error::new(if numeral::is_valid(digits, other) {
            format!(
                "is not a number with `{decimal}` as its decimal mark; add `decimal = '{other}'`"
            )
        } else {
            "is not one number; add `re` to pick one out".into()
        }));
    }
    let mut plain = String::from(if signed.starts_with(['-', '−', '–']) { "-" } else { "" });
    let kept = digits.chars().filter(|&c| is_digit(c) || c == decimal);
    plain.extend(kept.map(|c| if c == decimal { '.' } else { c }));
    Ok(plain + exponent)
}

fn check_bounds(text: &Text) -> Result<()> {
    text.excerpt.map_or(Ok(()), |excerpt| number_bounds::check(excerpt, text.options))
}

/// The field's mark, unless the number is like `1.234` and its currency says otherwise.
fn decimal_mark(text: &Text, digits: &str) -> Result<char> {
    let decimal = text.decimal();
    let is_short = digits.len() <= "123.456".len();
    let mark = digits.chars().rev().nth(3).filter(|_| is_short && numeral::is_ambiguous(digits));
    let Some(mark) = mark else {
        return Ok(decimal);
    };
    let (before, after) = text.split_once(digits).unwrap_or_default();
    let around =
        text.excerpt.and_then(|excerpt| currency::beside(excerpt.before(), excerpt.after()));
    let is_plausible = match currency::beside(before, after).or(around) {
        None => true,
        Some(Decimals::None) => return Ok(other_mark(mark)),
        Some(Decimals::Two) => mark != decimal,
        Some(Decimals::Three) => mark == decimal,
    };
    if is_plausible || text.options.decimal.is_some() {
        return Ok(decimal);
    }
    Err(Error::new(format!(
        "is ambiguous; add `decimal = '{}'` if `{mark}` groups thousands, or else `decimal = '{mark}'`",
        other_mark(mark)
    )))
}

fn not_an_integer(text: &Text, kind: &IntErrorKind, plain: &str, type_name: &str) -> Error {
    let decimal = text.decimal();
    Error::new(match kind {
        IntErrorKind::InvalidDigit if numeral::is_ambiguous(plain.trim_start_matches('-')) => {
            format!(
                "is not a whole number; add `decimal = '{}'` if `{decimal}` groups thousands, or else make the field an `f64`",
                other_mark(decimal),
            )
        }
        IntErrorKind::InvalidDigit if plain.contains(['.', 'e', 'E']) => {
            "is not a whole number; make the field an `f64`".into()
        }
        _ => format!("does not fit in `{type_name}`; give the field a wider or a signed type"),
    })
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl FromText for $type {
            fn from_text(text: &Text) -> Result<Self> {
                if let Ok(number) = text.parse() {
                    return check_bounds(text).map(|()| number);
                }
                let plain = plain(text)?;
                plain.parse::<Self>().map_err(|e| not_an_integer(text, e.kind(), &plain, stringify!($type)))
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl FromText for $type {
            fn from_text(text: &Text) -> Result<Self> {
                let plain = plain(text)?;
                if let Some(excerpt) = text.excerpt.filter(|_| !plain.trim_end_matches('.').contains('.')) {
                    number_bounds::check_cents_follow(excerpt)?;
                }
                let number = plain.parse().ok().filter(|number: &Self| number.is_finite());
                number.ok_or_else(|| Error::new(concat!("does not fit in `", stringify!($type), "`")))
            }
        }
    )*};
}
floats!(f32, f64);
