//! Checks that a text is all of one number: not a part that `re` cut off, nor two that markup joined.

use super::numeral::{self, DASHES, always_groups, is_digit, is_mark};
use super::{affixes, currency};
use crate::extract::error::{Error, Result, quoted};
use crate::extract::item::excerpt::{Excerpt, Provenance, count_digits};
use crate::extract::item::script::is_blank;
use crate::extract::item::source::Options;
use crate::extract::lazy::{LazyRegex, LazySelector};

const JOIN_CENTS: &str =
    "if they are units and cents, select both, as in `.units, .cents`, and add `join = \".\"`";

pub(super) fn check(excerpt: &Excerpt, options: &Options) -> Result<()> {
    match &excerpt.provenance {
        Provenance::Joined(parts) => check_parts(parts, options)?,
        _ => check_breaks(excerpt, &excerpt.digit_breaks(options))?,
    }
    check_pick(excerpt)
}

/// As [`check`] does of markup, for digits that are not ASCII's. They must all be in one text node.
pub(super) fn check_other_digits(excerpt: &Excerpt, options: &Options) -> Result<()> {
    static TEXTS: LazySelector = LazySelector::xpath(".//text()");
    let has_digits = |text: &str| text.contains(char::is_numeric);
    let places = match &excerpt.provenance {
        Provenance::Node(node) if !options.raw && !options.html => {
            node.select(TEXTS.get()).iter().filter(|text| has_digits(&text.text())).count()
        }
        Provenance::Joined(parts) if options.join.is_some_and(|mark| mark.trim().is_empty()) => {
            parts.iter().filter(|part| has_digits(part.text())).count()
        }
        _ => 1,
    };
    if places > 1 { Err(in_separate_elements()) } else { Ok(()) }
}

/// Refuses the text node `$24` of `$24<sup>95</sup>`, for a type that could have held the cents.
pub(super) fn check_cents_follow(excerpt: &Excerpt) -> Result<()> {
    static NEXT: LazySelector = LazySelector::xpath("self::text()/following-sibling::node()[1]");
    static CENTS: LazyRegex = LazyRegex::new(r"^[.,]?[0-9]{2}\s*\p{Sc}?$");
    let Provenance::Node(node) = &excerpt.provenance else { return Ok(()) };
    if node.is_element() || !excerpt.after().chars().all(|c| ".,".contains(c) || is_padding(c)) {
        return Ok(());
    }
    let next = node.select(NEXT.get()).first();
    let is_inline = |name| matches!(name, "b" | "em" | "i" | "small" | "span" | "sub" | "sup");
    match next.filter(|next| next.name().is_some_and(is_inline)).map(|next| next.text()) {
        Some(next) if CENTS.get().is_match(&next) => Err(Error::new(format!(
            "is followed by {} in an element of its own; {JOIN_CENTS}",
            quoted(&next)
        ))),
        _ => Ok(()),
    }
}

fn is_padding(character: char) -> bool {
    is_blank(character) || currency::is_sign(character)
}

fn in_separate_elements() -> Error {
    Error::new(format!("has digits in separate elements; select one number, or {JOIN_CENTS}"))
}

fn check_breaks(excerpt: &Excerpt, breaks: &[usize]) -> Result<()> {
    if breaks.is_empty() {
        return Ok(());
    }
    let start = count_digits(excerpt.before());
    let end = start + count_digits(excerpt.text());
    let are_cents = |text: &str| text.trim_start().split(ends_run).next().map(str::len) == Some(2);
    let parts_a_number = |&place: &usize| {
        start < place && place < end
            || place == end && !has_cents(excerpt.text()) && are_cents(excerpt.after())
            || place == start && are_cents(excerpt.text()) && !has_cents(excerpt.before())
    };
    if breaks.iter().any(parts_a_number) { Err(in_separate_elements()) } else { Ok(()) }
}

/// Whether it ends in a mark and one or two digits.
fn has_cents(text: &str) -> bool {
    let text = text.trim_end();
    let rest = text.trim_end_matches(is_digit);
    rest.ends_with(['.', ',']) && matches!(text.len() - rest.len(), 1 | 2)
}

fn check_parts(parts: &[Excerpt], options: &Options) -> Result<()> {
    parts.iter().try_for_each(|part| check(part, options))?;
    let mut texts = parts.iter().map(|part| part.text().trim()).filter(|text| !text.is_empty());
    if options.join.is_some_and(|separator| separator.trim().is_empty()) {
        let mut pairs = texts.clone().zip(texts.skip(1));
        let digits_meet = pairs.any(|(a, b)| a.ends_with(is_digit) && b.starts_with(is_digit));
        return if digits_meet && !options.raw { Err(in_separate_elements()) } else { Ok(()) };
    }
    if texts.all(|text| text.contains(is_digit)) {
        return Ok(());
    }
    Err(Error::new("joins a part that has no digits; select only those that have"))
}

fn check_pick(excerpt: &Excerpt) -> Result<()> {
    if excerpt.before().is_empty() && excerpt.after().is_empty() {
        return Ok(());
    }
    let Some(around) = Around::of(excerpt) else { return Ok(()) };
    let refuse = |what: &str, advice: &str| {
        Err(Error::new(format!("{what} in {}; {advice}", quoted(excerpt.whole()))))
    };
    if around.is_cut() {
        let advice = r#"make `re` take all of it, as r"-?\d[\d.,'\s]*" does, or add `parse` if you mean to split it"#;
        refuse("is only a part of a number", advice)
    } else if around.has_lost_sign() {
        refuse("has lost its sign", "make `re` take the sign, or spell it out before the group")
    } else if let Some(scale) = around.lost_scale() {
        let advice = "read it with `parse`, or spell that out after the group to leave it out";
        refuse(&format!("has lost its {}", quoted(scale)), advice)
    } else {
        Ok(())
    }
}

/// A whole text, parted at the first and the last digit that were picked.
struct Around<'a> {
    excerpt: &'a Excerpt<'a>,
    before: &'a str,
    digits: &'a str,
    after: &'a str,
}

impl<'a> Around<'a> {
    fn of(excerpt: &'a Excerpt<'a>) -> Option<Self> {
        let offset = excerpt.before().len();
        let start = offset + excerpt.text().find(is_digit)?;
        let end = offset + excerpt.text().rfind(is_digit)? + 1;
        let (before, rest) = excerpt.whole().split_at(start);
        let (digits, after) = rest.split_at(end - start);
        Some(Self { excerpt, before, digits, after })
    }

    /// What was picked before the first digit.
    fn prefix(&self) -> &str {
        &self.before[self.excerpt.before().len()..]
    }

    fn is_cut(&self) -> bool {
        /// An exponent, or a fraction such as the one in `1 1/2`.
        static MORE: LazyRegex =
            LazyRegex::new(r"^(?:[eE][-+]?[0-9]+\b|\s[0-9]/[0-9]|\s?[¼-¾⅐-⅞])");
        let Self { before, after, .. } = *self;
        if before.ends_with(is_digit) || after.starts_with(char::is_numeric) {
            return true;
        }
        // The point of `$.99` belongs to the number, and that of `Rs.500` does not.
        if let Some(lead) = before.strip_suffix(is_mark).filter(|lead| !lead.ends_with(is_digit)) {
            let is_decimal = lead.chars().next_back().is_none_or(|c| is_padding(c) || c == '-');
            if is_decimal == self.prefix().is_empty() {
                return true;
            }
        }
        MORE.get().is_match(after) || self.has_lost_cents() || self.has_more_groups()
    }

    /// Whether cents follow at a distance, as they do when each part has had an element of its own.
    fn has_lost_cents(&self) -> bool {
        /// As in `35€99`. After `$35`, that would be the next price.
        static AFTER_SIGN: LazyRegex =
            LazyRegex::new(r"^\s?\p{Sc}\s*[0-9]{2}(?:$|\s+[^\s%\p{Sc}]|[*/])");
        /// As in `$35 99` and `$35, 99`.
        static AFTER_PRICE: LazyRegex = LazyRegex::new(r"^,?\s+[0-9]{2}(?:$|[*/])");
        /// As in `35. 99`, `35 ,99` and `35 99 €`.
        static AFTER_ANY: LazyRegex = LazyRegex::new(
            r"^(?:(?:\.\s+|\s+[.,]\s*)[0-9]{2}(?:$|[\s*/\p{Sc}])|,?\s+[0-9]{2}\s?\p{Sc})",
        );
        let is_price = self.before.trim_end().ends_with(currency::is_sign);
        let own = if is_price { &AFTER_PRICE } else { &AFTER_SIGN };
        !has_cents(self.digits)
            && [own, &AFTER_ANY].iter().any(|cents| cents.get().is_match(self.after))
    }

    /// Whether the digits beside it make one number with it, as those of a date or a list do not.
    fn has_more_groups(&self) -> bool {
        let is_number = |parts: [&str; 3]| {
            // This may be the tail of a longer number, whose groups can start with a zero.
            let numeral = parts.join(" ").trim().replace('0', "1");
            numeral.chars().all(numeral::is_part)
                && (numeral::is_valid(&numeral, '.') || numeral::is_valid(&numeral, ','))
        };
        let start = self.before.len() - run_at_end(self.before).len();
        let end = self.before.len() + self.digits.len() + run_at_start(self.after).len();
        let whole = self.excerpt.whole();
        let run = &whole[start..end];
        if run.len() > self.digits.len() {
            return is_number(["", run, ""]);
        }
        let run = run.replace(always_groups, " ");
        let earlier = run_at_end(self.before.trim_end_matches(always_groups));
        let later = run_at_start(self.after.trim_start_matches(always_groups));
        earlier.ends_with(is_digit) && is_number([earlier, &run, ""])
            || later.starts_with(is_digit) && is_number(["", &run, later])
    }

    fn has_lost_sign(&self) -> bool {
        // A dash after a word or a number is a hyphen or a range, and so is one between spaces.
        static MINUS: LazyRegex = LazyRegex::new(
            r"(?:^|[(\[:=,;>\x22]|\s|^\p{Sc}|[^0-9\s]\s*\p{Sc})([-−‐-–﹣－])(?:\s?[A-Z]{0,3}\p{Sc}\s?|[A-Z]{3}\s)?[.,]?$|^([-−‐-–﹣－])\s$|(−)\s?$",
        );
        if self.prefix().contains(DASHES) {
            return false;
        }
        let is_lost = |start: usize, length| !self.excerpt.is_spelled_out(start..start + length);
        let groups = MINUS.get().captures(self.before);
        if let Some(minus) = groups.and_then(|groups| groups.iter().skip(1).flatten().next()) {
            return is_lost(minus.start(), minus.len());
        }
        // Accounts write a debit as `12.50-` or as `($12.50)`.
        let end = self.before.len() + self.digits.len();
        let is_bracketed = self.before.trim_end_matches(is_padding) == "("
            && self.after.trim_start_matches(is_padding) == ")"
            && self.excerpt.whole().contains(currency::is_sign);
        self.after.trim_end_matches(is_padding) == "-" && has_cents(self.digits) && is_lost(end, 1)
            || is_bracketed && is_lost(0, 1)
    }

    /// The `k` of `1.2k`, or another word that makes the number mean more or less.
    fn lost_scale(&self) -> Option<&'a str> {
        let is_money = self.before.trim_end().ends_with(currency::is_sign);
        let scale = affixes::scale(self.after, is_money)?;
        let start = self.excerpt.whole().len() - self.after.trim_start_matches(is_blank).len();
        (!self.excerpt.is_spelled_out(start..start + scale.len())).then_some(scale)
    }
}

fn ends_run(character: char) -> bool {
    !is_digit(character) && !matches!(character, '.' | ',')
}

/// The digits, points and commas at the start of `text`, up to the last digit.
fn run_at_start(text: &str) -> &str {
    text.split(ends_run).next().unwrap_or_default().trim_end_matches(['.', ','])
}

/// The digits, points and commas at the end of `text`, from the first digit.
fn run_at_end(text: &str) -> &str {
    text.rsplit(ends_run).next().unwrap_or_default().trim_start_matches(['.', ','])
}
