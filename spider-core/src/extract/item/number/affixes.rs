//! What stands beside a numeral and belongs to it: a sign, a currency, or a dash for no cents.

use std::sync::LazyLock;

use foldhash::HashSet;

use super::currency::Currency;
use super::numeral::{DASHES, is_digit};
use crate::extract::item::cldr;
use crate::extract::item::script::{is_blank, is_unspaced, joins_word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Minus {
    None,
    /// As in `-$5`.
    Attached,
    /// As in `- $5`, which may be a dash.
    Apart,
}

#[derive(Clone, Copy)]
pub(super) struct Affixes<'a> {
    pub minus: Minus,
    pub currency: Option<Currency<'a>>,
    /// Whether the currency comes only after the numeral.
    pub currency_follows: bool,
    /// Whether a dash stands for the cents, so that the numeral has no decimal mark.
    pub has_no_cents: bool,
    /// What is left before them.
    pub before: &'a str,
    /// What is left after them.
    pub after: &'a str,
}

impl<'a> Affixes<'a> {
    /// From the texts on the two sides of a numeral.
    pub fn of(before: &'a str, after: &'a str) -> Self {
        let mut affixes = Self {
            minus: Minus::None,
            currency: None,
            currency_follows: false,
            has_no_cents: false,
            before,
            after,
        };
        affixes.take_no_cents();
        // A sign is surer than letters, which may be a word: `TOP 10 €`.
        if Currency::at_start(after.trim_start_matches(is_blank)).is_some_and(|c| c.has_sign()) {
            affixes.take_currency_after();
        }
        affixes.take_currency_before();
        affixes.take_sign();
        affixes.take_currency_before();
        affixes.take_currency_after();
        affixes.take_currency_after();
        affixes
    }

    /// As in `12,-`, `12.–` and the Swedish `12:-`. India's `12/-` means the same.
    fn take_no_cents(&mut self) {
        let rest = self.after.trim_start_matches(is_blank).strip_prefix([',', '.', ':', '/']);
        let rest = rest.unwrap_or_default();
        // With a space, the dash may start a range.
        let rest = if rest.trim().chars().count() == 1 { rest.trim() } else { rest };
        let after = rest.trim_start_matches(|c| DASHES.contains(&c) || c == '—');
        if after.len() < rest.len() && !after.starts_with(is_digit) {
            self.after = after;
            self.has_no_cents = true;
        }
    }

    fn take_sign(&mut self) {
        let before = self.before.trim_end_matches(is_blank);
        if let Some(rest) = before.strip_suffix('+') {
            self.before = rest;
        }
        let Some(rest) = before.strip_suffix(DASHES) else { return };
        let is_apart = before.len() < self.before.len();
        let is_hyphen = if is_apart { rest.trim_end_matches(is_blank) } else { rest }
            .ends_with(|c: char| c.is_alphanumeric() || c == ')')
            && Currency::at_end(rest).is_none();
        if before.ends_with('−') || !is_hyphen {
            self.minus =
                if is_apart && !before.ends_with('−') { Minus::Apart } else { Minus::Attached };
            self.before = rest;
        }
    }

    fn take_currency_before(&mut self) {
        let before = self.before.trim_end_matches(is_blank);
        let before = before.strip_suffix(['.', ':']).unwrap_or(before);
        let Some(currency) = Currency::at_end(before) else { return };
        if self.add(currency) {
            self.before = &before[..before.len() - currency.printed.len()];
            self.currency_follows = false;
        }
    }

    fn take_currency_after(&mut self) {
        let after = self.after.trim_start_matches(is_blank);
        let Some(currency) = Currency::at_start(after) else { return };
        let is_first = self.currency.is_none();
        if !matches!(currency.printed, "K" | "M") && self.add(currency) {
            let rest = &after[currency.printed.len()..];
            self.after = rest.strip_prefix('.').unwrap_or(rest);
            self.currency_follows |= is_first;
        }
    }

    /// Says whether it agrees with the currency that there is.
    fn add(&mut self, currency: Currency<'a>) -> bool {
        let both = self.currency.map_or(Some(currency), |earlier| earlier.with(currency));
        self.currency = both.or(self.currency);
        both.is_some()
    }
}

/// The word at the start of `after` that makes a number mean more or less, as the `k` of `1.2k`
/// does. With `is_money`, `m` and `b` are not metres and bytes.
pub(super) fn scale(after: &str, is_money: bool) -> Option<&str> {
    const ALWAYS: &str = "k bn mn mln mio mrd mil tsd tys juta ribu lac lacs lakh lakhs crore crores \
        hundred thousands millions billions тыс млн млрд";
    const OF_MONEY: &str = "m mm b t l p c ct cts cent cents pence cr grand md mdr teur jt rb tr к";
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| cldr::SCALES.lines().collect());
    let rest = after.trim_start_matches(is_blank);
    let first = rest.chars().next()?;
    if matches!(first, '¢' | '￠') {
        return Some(&rest[..first.len_utf8()]);
    }
    if is_unspaced(first) {
        let ends = rest.char_indices().take(8).map(|(at, c)| at + c.len_utf8());
        return ends.map(|end| &rest[..end]).find(|word| WORDS.contains(word));
    }
    // The marks of India's scripts are not all letters.
    let is_in_word = |c: char| joins_word(c) || matches!(c, '\u{900}'..='\u{dff}');
    let word = rest.split(|c| !is_in_word(c)).next().filter(|word| !word.is_empty())?;
    let lower = word.to_lowercase();
    let is_among = |words: &str| words.split(' ').any(|scale| scale == lower);
    // As in `£5 p/m` and `$5 T-shirts`.
    let starts_more =
        word.len() < 3 && !is_among("m b") && rest[word.len()..].starts_with(['/', '-']);
    // A short word may be another in English, as the Azerbaijani `min` is.
    let is_scale = WORDS.contains(&*lower) && (is_money || word.len() > 4)
        || is_among(ALWAYS)
        || is_money && is_among(OF_MONEY) && !starts_more
        || rest.len() == after.len() && matches!(word, "M" | "B");
    is_scale.then_some(word)
}
