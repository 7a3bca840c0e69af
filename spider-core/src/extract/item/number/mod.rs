//! Numbers as sites print them. Nothing is guessed: the digits, the currency or the field settles each mark.

mod affixes;
mod bounds;
mod currency;
mod numeral;
pub(crate) mod price;
mod price_tag;
mod reader;

use std::num::IntErrorKind;

use rust_decimal::Decimal;

use self::numeral::{is_digit, other_mark};
use self::reader::{Wanted, check_bounds, check_cents, with_ascii_digits};
use super::text::{FromText, Text};
use crate::extract::error::{Error, Result};

fn whole_number(text: &Text) -> Result<String> {
    let mut plain = with_ascii_digits(text, |text| reader::read(text, Wanted::Integer))?;
    // JSON has one kind of number, so `5.0` is 5.
    let whole = plain.trim_end_matches('0').strip_suffix('.').filter(|_| text.is_machine_number());
    plain.truncate(whole.map_or(plain.len(), str::len));
    Ok(plain)
}

fn fraction(text: &Text) -> Result<String> {
    with_ascii_digits(text, |text| reader::read(text, Wanted::Fraction))
}

/// Whether it is like `12` or `12.5`, which have one reading and are as Rust writes them.
fn is_plain(text: &Text) -> bool {
    let are_digits = |part: &str| !part.is_empty() && part.chars().all(is_digit);
    text.split_once('.').map_or(are_digits(text), |(whole, decimals)| {
        are_digits(whole) && are_digits(decimals) && decimals.len() != 3 && text.decimal() == '.'
    })
}

fn not_an_integer(text: &Text, kind: &IntErrorKind, plain: &str, type_name: &str) -> Error {
    let decimal = text.decimal();
    let may_be_grouped =
        numeral::is_ambiguous(plain.trim_start_matches('-')) && !text.is_machine_number();
    Error::new(match kind {
        IntErrorKind::InvalidDigit if may_be_grouped => format!(
            "is not a whole number; add `decimal = '{}'` if `{decimal}` groups thousands, or else make the field an `f64`",
            other_mark(decimal),
        ),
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
                let plain = whole_number(text)?;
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
                let number = if is_plain(text) {
                    check_bounds(text)?;
                    check_cents(text, text)?;
                    text.parse()
                } else {
                    fraction(text)?.parse()
                };
                let number = number.ok().filter(|number: &Self| number.is_finite());
                number.ok_or_else(|| Error::new(concat!("does not fit in `", stringify!($type), "`")))
            }
        }
    )*};
}
floats!(f32, f64);

impl FromText for Decimal {
    fn from_text(text: &Text) -> Result<Self> {
        price::exact(&fraction(text)?)
    }
}
