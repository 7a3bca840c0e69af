//! Checks that `re` has not cut off a part of a date or a duration, nor markup added one.

use super::amount::Amount;
use super::atom;
use super::token::{self, Token};
use super::vocabulary::Vocabulary;
use crate::extract::error::{Error, Result, quoted};
use crate::extract::item::excerpt::{Excerpt, count_digits};
use crate::extract::item::text::Text;
use crate::extract::lazy::LazyRegex;

/// What `re` left behind, if what it picked ends in a time of day.
pub(super) fn rest_after_time<'a>(text: &Text<'a>) -> &'a str {
    static ENDS_IN_TIME: LazyRegex = LazyRegex::new(r"(?i):[0-9]{2}(?:\.[0-9]+)?(?:\s?[ap]m)?$");
    let rest = text.excerpt.map_or("", |excerpt| excerpt.after());
    if rest.is_empty() || ENDS_IN_TIME.get().is_match(text) { rest } else { "" }
}

/// Refuses a time whose `PM` was cut off by `re`, or whose offset was if that matters.
pub(super) fn check_rest(text: &Text, needs_offset: bool) -> Result<()> {
    static MERIDIEM: LazyRegex = LazyRegex::new(r"(?i)^(?::[0-9]{2})?\s?[ap]\.?m\b");
    // `09:30-11:00` is a range, and `09:30:00-05:00` has an offset.
    static OFFSET: LazyRegex = LazyRegex::new(
        r"^[:.0-9]*\s?\(?(?:(?:GMT|UTC)\s?[-+−][0-9]|\+[0-9]{2}|-[01][0-9]{3}\b|-[01][0-9]:)",
    );
    let rest = rest_after_time(text);
    if rest.is_empty() {
        return Ok(());
    }
    let is_range = rest.starts_with('-') && text.matches(':').count() < 2 && !text.contains('T');
    if MERIDIEM.get().is_match(rest) || needs_offset && !is_range && OFFSET.get().is_match(rest) {
        let rest = quoted(rest);
        return Err(Error::new(format!("is followed by {rest}; make `re` take all of the time")));
    }
    Ok(())
}

/// Refuses a text that starts or ends in the middle of a number.
pub(super) fn check_digits(text: &Text) -> Result<()> {
    let Some(excerpt) = text.excerpt else { return Ok(()) };
    let meet = |left: &str, right: &str| {
        left.ends_with(char::is_numeric) && right.starts_with(char::is_numeric)
    };
    if meet(excerpt.before(), text) || meet(text, excerpt.after()) {
        let whole = quoted(excerpt.whole());
        return Err(Error::new(format!(
            "has only a part of a number in {whole}; make `re` take all of it"
        )));
    }
    if joins_digits(text, excerpt) {
        return Err(Error::new(
            "has digits in separate elements; select less or add `without`, or add `raw` if they are one number",
        ));
    }
    Ok(())
}

/// Whether a number in it is made of two, as the day of `<b>1</b><time>3 March</time>` is.
fn joins_digits(text: &Text, excerpt: &Excerpt) -> bool {
    let breaks = excerpt.digit_breaks(text.options);
    if breaks.is_empty() {
        return false;
    }
    let digits = text.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at);
    digits.zip(count_digits(excerpt.before())..).any(|(at, place)| {
        text[..at].ends_with(|c: char| c.is_ascii_digit()) && breaks.binary_search(&place).is_ok()
    })
}

/// Refuses an amount of time that goes on outside what `re` picked, as `30 min` does in
/// `1 h 30 min`, and `5 h` in `1.5 h`.
pub(super) fn check_amount(text: &Text) -> Result<()> {
    const NEAR: usize = 40;
    let Some(excerpt) = text.excerpt.filter(|e| e.whole().len() > text.len()) else {
        return Ok(());
    };
    let (before, after) = (excerpt.before(), excerpt.after());
    let before =
        atom::plain(&before[before.floor_char_boundary(before.len().saturating_sub(NEAR))..]);
    let after = atom::plain(&after[..after.floor_char_boundary(NEAR)]);
    let near = format!("{before}{}{after}", atom::plain(text));
    let picked = before.len()..near.len() - after.len();
    let is_picked = |token: &Token| picked.contains(&token.range.start);
    let is_left_out = |token: &Token| token.has_digits() && !is_picked(token);
    let tokens = token::tokens(&near, Vocabulary::of(text));
    let mut is_cut = tokens.windows(3).any(|three| {
        three[1].is_mark(":")
            && three[0].has_digits()
            && three[2].has_digits()
            && !three[2].is_spaced
            && is_picked(&three[0]) != is_picked(&three[2])
    });
    let mut rest = &tokens[..];
    while let Some(Amount { range, spans, .. }) = Amount::find(rest) {
        let own = &rest[range.clone()];
        // The `12` of "1 hour 12 servings" is no part of it, so only a unit ends one.
        let own =
            own.split_last().filter(|(last, _)| last.has_digits()).map_or(own, |(_, own)| own);
        is_cut |= !spans.is_empty() && own.iter().any(is_picked) && own.iter().any(is_left_out);
        rest = &rest[range.end..];
    }
    if is_cut {
        let whole = quoted(excerpt.whole());
        return Err(Error::new(format!(
            "is only a part of the length of time in {whole}; make `re` take all of it"
        )));
    }
    Ok(())
}
