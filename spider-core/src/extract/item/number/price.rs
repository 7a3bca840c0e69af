//! A price: the one amount of money in a text, with its currency.

use std::fmt;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::affixes::Minus;
use super::currency::Currency;
use super::price_tag::{self, is_free};
use super::reader::{Number, Wanted, check_bounds, check_cents, with_ascii_digits};
use crate::extract::error::{Error, Result};
use crate::extract::item::text::{FromText, Text};

/// No price tag is longer, in bytes.
const LONGEST: usize = 500;

/// An amount of money. As a field, it reads the one price in its text, with or without words
/// around it. A table gets two columns for it: `NAME` and `NAME_currency`.
///
/// ```
/// use typed_spider::prelude::*;
///
/// #[derive(Item)]
/// struct Tea {
///     #[css(".price")]
///     price: Price,
/// }
///
/// let html = "<b class=price>Cena: 1 290,50 Kč *</b>";
/// let tea = Tea::extract(&Page::new(Url::parse("https://shop.example/")?, None, html))?;
/// assert_eq!(tea.price.amount, Decimal::new(129_050, 2));
/// assert_eq!(tea.price.to_string(), "1290.50 CZK");
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Price {
    /// With the digits that were printed. JSON has it as a string, so that none is lost.
    pub amount: Decimal,
    /// The ISO 4217 code if the text or its schema.org entity settles it, and otherwise the
    /// currency as printed, such as `$` or `kr`.
    pub currency: Option<String>,
}

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.amount.fmt(f)?;
        self.currency.as_ref().map_or(Ok(()), |currency| write!(f, " {currency}"))
    }
}

impl FromText for Price {
    fn from_text(text: &Text) -> Result<Self> {
        with_ascii_digits(text, read)
    }
}

/// A number in Rust's form, with every digit or not at all.
pub(crate) fn exact(plain: &str) -> Result<Decimal> {
    let (digits, exponent) = plain.split_once(['e', 'E']).unwrap_or((plain, ""));
    let mut number = Decimal::from_str_exact(digits).ok();
    if !exponent.is_empty() {
        let is_small = exponent.parse::<i8>().is_ok();
        number = number.filter(|_| is_small).and_then(|_| Decimal::from_scientific(plain).ok());
    }
    number.ok_or_else(|| {
        Error::new("has more digits than a `Decimal` holds; make the field an `f64`")
    })
}

fn read(text: &Text) -> Result<Price> {
    if text.len() > LONGEST {
        return Err(Error::new("is too long for a price; select less, or add `re`"));
    }
    if is_free(text.trim_end_matches(['!', '*', '.', ' '])) {
        return Ok(Price { amount: Decimal::ZERO, currency: text.currency().map(name_of) });
    }
    check_bounds(text)?;
    let parted = price_tag::parted_cents(text);
    // The `e` of `12e5` is the euro's as often as it is an exponent's.
    let is_sure = |number: &Number| {
        number.exponent.is_empty() || number.digits.contains('.') || text.is_machine_number()
    };
    let mut number = match (&parted, Number::filling(text).filter(is_sure)) {
        (Some((digits, affixes)), _) => Number { digits, exponent: "", affixes: *affixes },
        (None, Some(number)) => number.in_context(text),
        (None, None) => price_tag::only_price(text)?.in_context(text),
    };
    if number.affixes.minus == Minus::Apart {
        return Err(Error::new(
            "has a dash that may be a minus; add `re` to spell it out before a group if it is none, or else `parse`",
        ));
    }
    let printed = number.affixes.currency;
    let given = text.currency().and_then(Currency::named);
    // The entity may say which dollar it is, but the text has the last word.
    let currency = printed.zip(given).and_then(|(a, b)| a.with(b)).or(printed).or(given);
    number.affixes.currency = currency;
    let plain = number.plain(text, Wanted::Money)?;
    check_cents(text, &plain)?;
    let currency = currency.map(|currency| currency.name().into());
    Ok(Price {
        amount: exact(&plain)?,
        currency: currency.or_else(|| text.currency().map(name_of)),
    })
}

fn name_of(printed: &str) -> String {
    Currency::named(printed).map_or(printed, |currency| currency.name()).into()
}
