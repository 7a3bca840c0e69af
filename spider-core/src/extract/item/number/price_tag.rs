//! Finds the price among the words and the other numbers of a price tag.

use std::ops::Range;

use super::affixes::{self, Affixes, Minus};
use super::currency::{self, Currency};
use super::numeral::{DASHES, always_groups, is_digit, is_mark};
use super::reader::Number;
use crate::extract::error::{Error, Result, quoted};
use crate::extract::item::script::is_blank;
use crate::extract::item::text::Text;

/// These say that a whole number without a currency is a price.
const LABELS: &str = "price preis prix precio prezzo preço prijs pris hinta cena cijena ár preț pret \
    fiyat harga giá цена ціна τιμή 価格 价格 가격";

/// These start the quantity that a price is for, as in `$5 per 100 g`.
const PER: &str = "per pro je par por for für pour voor za за";

/// Each of these alone is a price of nothing.
const FREE: &str =
    "free gratis grátis gratuit gratuito kostenlos zdarma бесплатно ücretsiz 無料 免费";

/// Before an amount, these say that it is taken off a price.
const SAVINGS: &str = "save saves saved saving savings discount coupon spare sparen sparst ersparnis \
    rabatt économisez économie economisez remise réduction ahorra ahorras ahorre ahorro descuento \
    risparmi risparmia risparmio sconto economize poupe poupa desconto bespaar bespaart korting \
    spara spar säästä oszczędzasz rabat ušetříte sleva экономия скидка выгода";

/// After an amount, these say the same.
const OFF: &str = "off saved savings discount cashback rabatt sparen gespart günstiger korting";

/// These may stand between a word of saving and its amount, as in `Save up to $5`.
const FILLERS: &str = "up to an extra of sie du bis zu von jusqu à de hasta fino a di até tot до";

/// After a number without a currency, these say that it measures something else.
const MEASURES: &str = "mg g kg lb lbs oz fl ml cl dl gal mm cm km inch inches ft mi sq kw kwh \
    gb tb ghz am pm h min stars star sterne étoiles кг г л мл см км";

/// After a currency, these say that the number counts its hundredths.
const CENTS: &str = "cent cents centime centimes centesimi céntimos centavos";

pub(super) fn is_free(word: &str) -> bool {
    is_among(word, FREE)
}

/// Whether the word, in any case, is one of those that spaces part in `words`.
fn is_among(word: &str, words: &str) -> bool {
    word.starts_with(char::is_alphabetic) && {
        let word = word.to_lowercase();
        words.split(' ').any(|known| known == word)
    }
}

/// The digits and the affixes of a price whose cents stand apart: `$119. 95`, `24 ,95 €` or `35€99`.
pub(super) fn parted_cents<'a>(text: &Text<'a>) -> Option<(String, Affixes<'a>)> {
    let [units, cents] = <[Range<usize>; 2]>::try_from(numerals(text)).ok()?;
    let between = text.text[units.end..cents.start].trim_matches(is_blank);
    let mut affixes = Affixes::of(&text.text[..units.start], &text.text[cents.end..]);
    let units = &text.text[units];
    let mark = match between {
        "." => '.',
        "," => ',',
        _ if affixes.currency.is_none() => {
            affixes.currency = Some(Currency::named(between).filter(Currency::has_sign)?);
            text.options.decimal.unwrap_or(if units.contains('.') { ',' } else { '.' })
        }
        _ => return None,
    };
    let is_all =
        affixes.before.chars().chain(affixes.after.chars()).all(|c| is_blank(c) || c == '*');
    // Without a currency, `24, 95` may be a list.
    let is_money = affixes.currency.is_some() || between == ".";
    let is_price = is_all && is_money && cents.len() == 2 && !has_cents(units);
    is_price.then(|| (format!("{units}{mark}{}", &text.text[cents]), affixes))
}

/// The price, if no other number in the text could be it.
pub(super) fn only_price<'a>(text: &Text<'a>) -> Result<Number<'a>> {
    let mut numbers = Vec::new();
    for range in numerals(text) {
        let (before, after) = (&text.text[..range.start], &text.text[range.end..]);
        let is_share = after.trim_start_matches(is_blank).starts_with('%') || before.ends_with('%');
        // The `2` of `€/m2` is a part of the unit.
        let is_power = range.len() == 1 && (before.ends_with("/m") || before.ends_with("/м"));
        if !is_share && !is_power {
            let mut number = Number::at(text.text, range);
            number.affixes.currency.take_if(|currency| currency.is_letter());
            numbers.push((number, after));
        }
    }
    let Some(((price, after), others)) = numbers.split_first() else {
        return Err(Error::new("has no price; if that may be so, use `Option` and add `re`"));
    };
    if !others.iter().all(|(other, _)| is_aside(other, price)) || is_also_free(price) {
        return Err(Error::new(
            "has several numbers that may be the price; select one, or add `re`",
        ));
    }
    let Affixes { before, currency, after: rest, .. } = price.affixes;
    let scale = if rest.len() == after.len() || currency.is_none() {
        affixes::scale(after, true)
    } else {
        scale_after_currency(rest)
    };
    let measure = Some(first_word(rest)).filter(|word| is_among(word, MEASURES));
    if let Some(measure) = measure.filter(|_| currency.is_none()) {
        return Err(Error::new(format!("is a measure in {}, not a price", quoted(measure))));
    }
    if let Some(scale) = scale {
        return Err(Error::new(format!(
            "has {} after its number; read it with `parse`",
            quoted(scale)
        )));
    }
    if !has_cents(price.digits)
        && rest.trim_start().starts_with(|c: char| c.is_numeric() && !is_digit(c))
    {
        return Err(Error::new("has a fraction or raised digits; read it with `parse`"));
    }
    let [lead, tail] = [before, rest].map(|side| side.trim_matches(is_blank));
    if (lead, tail) == ("(", ")")
        || rest.trim_end_matches(is_blank).strip_prefix(DASHES) == Some("")
    {
        return Err(Error::new("may be a debit, as accounts write one; read it with `parse`"));
    }
    // The word before a hyphen may be a currency that is not known.
    let hyphenated = before.strip_suffix(DASHES).filter(|_| currency.is_none());
    if hyphenated.is_some_and(|words| !is_among(last_word(words), LABELS))
        || lead == "—"
        || before.ends_with('△')
        || is_among(lead, "minus")
    {
        return Err(Error::new("may be negative; read it with `parse`"));
    }
    if is_saving(price.affixes) {
        return Err(Error::new("is a saving, not a price; add `re` if the field is for that"));
    }
    let looks_like_price = has_cents(price.digits) || is_among(last_word(before), LABELS);
    if currency.is_none() && (!looks_like_price || text.contains(currency::is_sign)) {
        return Err(Error::new("has no currency beside its number; add `re` if that is the price"));
    }
    Ok(*price)
}

/// Whether "free" stands as a price of its own, as in `Free - $20` but not `$20 Free shipping`.
fn is_also_free(price: &Number) -> bool {
    let Affixes { before, after, .. } = price.affixes;
    let before = before.trim_end();
    [before.strip_suffix(" to").unwrap_or(before), after]
        .iter()
        .any(|side| is_free(side.trim_matches(|c: char| !c.is_alphanumeric())))
}

/// Whether it is what comes off a price, as in `Save $5` and `$5 off`. With a minus, it says so itself.
fn is_saving(Affixes { before, after, minus, .. }: Affixes) -> bool {
    let lead = before.rsplit(|c: char| !c.is_alphabetic() && !is_blank(c) && !":'’".contains(c));
    let mut words = lead.take(1).flat_map(|lead| lead.rsplit(|c: char| !c.is_alphabetic()));
    let word = words.find(|word| !word.is_empty() && !is_among(word, FILLERS));
    let next = after.split(is_blank).find(|word| !word.is_empty()).unwrap_or_default();
    // In `$20 Discount 10%`, the word belongs to the share.
    let is_off = is_among(next.trim_end_matches(['!', '*', '.', ')']), OFF) && !after.contains('%');
    minus == Minus::None && (is_off || word.is_some_and(|word| is_among(word, SAVINGS)))
}

/// As in `5 € Mio` and `50 euro cents`. A letter there is more often a unit, as in `5 € m`.
fn scale_after_currency(rest: &str) -> Option<&str> {
    let word = first_word(rest);
    let is_scale = word.chars().count() > 2 && affixes::scale(rest, false) == Some(word);
    (is_scale || is_among(word, CENTS)).then_some(word)
}

/// Whether a later number only repeats the price, or says what it is for.
fn is_aside(other: &Number, price: &Number) -> bool {
    let Affixes { before, after, currency, minus, .. } = other.affixes;
    let name = |currency: Option<Currency>| currency.map(|currency| currency.name().to_owned());
    if other.digits == price.digits && minus == price.affixes.minus {
        return currency.is_none() || name(currency) == name(price.affixes.currency);
    }
    let is_in_brackets = before.rfind('(') > before.rfind(')');
    if currency.is_none() {
        // Without a unit, it is a second price in `$19/24` and `$15 (now 9.99)`.
        let has_unit = !first_word(after.trim_start_matches('-')).is_empty();
        return is_in_brackets && (has_unit || !has_cents(other.digits))
            || before.trim_end().ends_with('/') && has_unit
            || is_among(last_word(before), PER) && price.affixes.currency.is_some();
    }
    // The same price in another currency, as in `AED 8000 (USD 2179)`.
    if is_in_brackets
        && price.affixes.currency.zip(currency).is_some_and(|(a, b)| a.differs_from(b))
    {
        return true;
    }
    // The price of a unit, as in `(9,98 €/kg)` or `(1 kg = 9,98 €)`.
    let after = after.trim_start_matches(|c| is_blank(c) || c == '*');
    let is_per_unit = after.starts_with('/')
        || is_among(after.split(' ').next().unwrap_or_default(), "per pro je par por za за")
        || before.trim_end().ends_with('=');
    is_in_brackets && is_per_unit && price.affixes.currency.is_some()
}

fn first_word(text: &str) -> &str {
    let text = text.trim_start_matches(is_blank);
    text.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default()
}

fn last_word(text: &str) -> &str {
    let text = text.trim_end_matches(|c| is_blank(c) || c == ':');
    text.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default()
}

fn has_cents(digits: &str) -> bool {
    digits.chars().rev().nth(2).is_some_and(is_mark)
}

/// Each run of digits and marks, from its first digit to its last.
fn numerals(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    let mut end = 0;
    while let Some(start) = text[end..].find(is_digit).map(|at| end + at) {
        let mut gap = text[end..start].chars();
        end = text[start..].find(|c| !is_digit(c)).map_or(text.len(), |length| start + length);
        let goes_on =
            gap.next().is_some_and(|c| is_mark(c) || always_groups(c) && end - start == 3);
        match found.last_mut() {
            Some(last) if goes_on && gap.next().is_none() => last.end = end,
            _ => found.push(start..end),
        }
    }
    found
}
