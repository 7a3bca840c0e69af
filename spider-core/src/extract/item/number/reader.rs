//! The one reader of numbers. It tries both decimal marks, and gives a value only if one reading is left.

use std::ops::Range;

use super::affixes::{Affixes, Minus};
use super::bounds;
use super::currency::{Currency, Decimals};
use super::numeral::{self, is_digit, is_mark, other_mark};
use crate::extract::error::{Error, Result};
use crate::extract::item::cldr::Locale;
use crate::extract::item::excerpt::Provenance;
use crate::extract::item::script::{in_ascii, is_blank};
use crate::extract::item::text::Text;
use crate::extract::lazy::LazySelector;

/// What the field holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Integer,
    Fraction,
    Money,
}

/// A numeral that was found in a text.
#[derive(Clone, Copy)]
pub(super) struct Number<'a> {
    /// With their marks.
    pub digits: &'a str,
    pub exponent: &'a str,
    pub affixes: Affixes<'a>,
}

/// Calls `read` with the text in ASCII's digits.
pub(super) fn with_ascii_digits<T>(text: &Text, read: fn(&Text) -> Result<T>) -> Result<T> {
    let is_other_digit = |c: char| !c.is_ascii() && is_digit(in_ascii(c));
    if text.is_ascii() || !text.contains(is_other_digit) {
        return read(text);
    }
    let Some(excerpt) = text.excerpt else {
        return read(&Text { text: &text.chars().map(in_ascii).collect::<String>(), ..*text });
    };
    bounds::check_other_digits(excerpt, text.options)?;
    let excerpt = excerpt.map(in_ascii);
    read(&Text { text: excerpt.text(), excerpt: Some(&excerpt), ..*text })
}

pub(super) fn check_bounds(text: &Text) -> Result<()> {
    text.excerpt.map_or(Ok(()), |excerpt| bounds::check(excerpt, text.options))
}

/// Refuses a number without decimals whose cents are in the next element.
pub(super) fn check_cents(text: &Text, plain: &str) -> Result<()> {
    text.excerpt.filter(|_| !plain.contains('.')).map_or(Ok(()), bounds::check_cents_follow)
}

/// A text that is one number, in the form that Rust parses.
pub(super) fn read(text: &Text, wanted: Wanted) -> Result<String> {
    let number = Number::filling(text)
        .filter(|number| !number.affixes.currency.is_some_and(|own| own.is_letter()));
    let number = number.ok_or_else(|| {
        Error::new("is not a number; add `re` to pick one out, or `parse` to read it yourself")
    })?;
    check_bounds(text)?;
    let plain = number.in_context(text).plain(text, wanted)?;
    if wanted != Wanted::Integer {
        check_cents(text, &plain)?;
    }
    Ok(plain)
}

impl<'a> Number<'a> {
    /// The one whose first and last digits are the ends of `range`.
    pub fn at(text: &'a str, range: Range<usize>) -> Self {
        let start = range.start - usize::from(ends_in_decimal_mark(&text[..range.start]));
        let numeral = &text[start..range.end];
        let (digits, exponent) =
            numeral.split_at(numeral.find(['e', 'E']).unwrap_or(numeral.len()));
        Self { digits, exponent, affixes: Affixes::of(&text[..start], &text[range.end..]) }
    }

    /// The one that is all of the text, but for its affixes and the marks of a footnote.
    pub fn filling(text: &Text<'a>) -> Option<Self> {
        let number = Self::at(text.text, text.find(is_digit)?..text.rfind(is_digit)? + 1);
        let is_trivial = |c: char| is_blank(c) || matches!(c, '*' | '†' | '‡' | '.' | ',');
        let is_whole = number.affixes.before.chars().all(is_blank)
            && number.affixes.after.chars().all(is_trivial)
            && number.digits.chars().all(numeral::is_part)
            && (number.exponent.is_empty() || number.exponent[1..].parse::<i32>().is_ok());
        is_whole.then_some(number)
    }

    /// With the currency that `re` has left out, or a part of which it has.
    pub fn in_context(mut self, text: &Text<'a>) -> Self {
        let Some(excerpt) = text.excerpt.filter(|e| e.whole().len() > text.len()) else {
            return self;
        };
        let start = excerpt.before().len() + self.digits.as_ptr().addr() - text.as_ptr().addr();
        let (before, rest) = excerpt.whole().split_at(start);
        let around = Affixes::of(before, &rest[self.digits.len() + self.exponent.len()..]);
        self.affixes.has_no_cents |= around.has_no_cents;
        if around.currency.is_some() {
            self.affixes.currency = around.currency;
            self.affixes.currency_follows = around.currency_follows;
        }
        self
    }

    /// In the form that Rust parses: with a point, and without grouping.
    pub fn plain(&self, text: &Text, wanted: Wanted) -> Result<String> {
        let decimal = self.decimal_mark(text, wanted)?;
        let mut plain = String::with_capacity(self.digits.len() + 2);
        plain.push_str(if self.affixes.minus == Minus::None { "" } else { "-" });
        plain.push_str(if self.digits.starts_with(is_mark) { "0" } else { "" });
        let kept = self.digits.chars().filter(|&c| is_digit(c) || c == decimal);
        plain.extend(kept.map(|c| if c == decimal { '.' } else { c }));
        Ok(plain + self.exponent)
    }

    fn decimal_mark(&self, text: &Text, wanted: Wanted) -> Result<char> {
        let given = text.is_machine_number().then_some('.').or(text.options.decimal);
        let readings = ['.', ','].map(|mark| numeral::is_valid(self.digits, mark).then_some(mark));
        let only = match (readings, self.digits.chars().find(|&c| is_mark(c))) {
            ([None, None], _) => {
                return Err(Error::new("is not one number; add `re` to pick one out"));
            }
            (_, None) => return Ok('.'),
            ([Some(only), None] | [None, Some(only)], _) => only,
            (_, Some(mark)) => return self.settle(mark, given, text, wanted),
        };
        match given.filter(|&given| given != only) {
            Some(given) => Err(Error::new(format!(
                "is not a number with `{given}` as its decimal mark; write `decimal = '{only}'` if that is the site's"
            ))),
            None => Ok(only),
        }
    }

    /// The decimal mark of a number like `1.234`, which has two readings.
    fn settle(&self, mark: char, given: Option<char>, text: &Text, wanted: Wanted) -> Result<char> {
        let decimals = self.affixes.currency.map(|currency| currency.decimals());
        let is_whole = self.affixes.has_no_cents || decimals == Some(Decimals::None);
        if is_whole && !text.is_machine_number() {
            // A rate of exchange, such as `151.234 JPY`, has decimals in any currency.
            if mark == '.' && given == Some('.') && !self.affixes.has_no_cents {
                return Err(Error::new(
                    "has decimals by the field's `decimal`, but its currency has none; remove that option if `.` groups thousands, or else read it with `parse`",
                ));
            }
            return Ok(other_mark(mark));
        }
        if let Some(given) = given {
            return Ok(given);
        }
        let is_point = match (mark, decimals) {
            ('.', None) if wanted == Wanted::Fraction => {
                !(has_decimal_comma(text) && is_shown(text))
            }
            ('.', None) => wanted == Wanted::Integer,
            (_, Some(Decimals::Three)) => mark == '.',
            ('.', _) => false,
            _ => wanted == Wanted::Integer || !self.may_have_decimal_comma(text),
        };
        if is_point {
            return Ok('.');
        }
        Err(Error::new(format!(
            "is ambiguous; add `decimal = '{}'` if `{mark}` groups thousands, or else `decimal = '{mark}'`",
            other_mark(mark)
        )))
    }

    /// Whether the comma of `1,799` may be what it is in the price of a litre of fuel in Germany.
    fn may_have_decimal_comma(&self, text: &Text) -> bool {
        match (self.affixes.currency, self.affixes.currency_follows) {
            (Some(Currency { printed: "$" | "£", .. }), false) => false,
            (Some(Currency { code: Some("EUR"), .. }), true) => true,
            _ => has_decimal_comma(text),
        }
    }
}

fn has_decimal_comma(text: &Text) -> bool {
    text.language().and_then(|tag| Locale::of(&tag)).is_some_and(|own| own.decimal == ',')
}

/// Whether it is written for readers, as attributes, scripts and JSON are not.
fn is_shown(text: &Text) -> bool {
    static SHOWN: LazySelector =
        LazySelector::xpath("(self::* | self::text())[not(ancestor-or-self::script)]");
    match text.excerpt.map(|excerpt| &excerpt.provenance) {
        Some(Provenance::Node(node)) => !node.select(SHOWN.get()).is_empty(),
        Some(Provenance::Breaks(_)) => true,
        _ => false,
    }
}

/// The point of `$.99` belongs to the number, and that of `Rs.500` does not. After a currency
/// that takes no point, as in `USD.99`, it does again.
fn ends_in_decimal_mark(before: &str) -> bool {
    let Some(lead) = before.strip_suffix(is_mark) else { return false };
    if !lead.ends_with(|c: char| c.is_alphabetic() || matches!(c, '/' | '.')) {
        return true;
    }
    Currency::at_end(lead).is_some_and(|own| own.code == Some(own.printed) || own.printed == "R")
}
