//! Checks that `re` has not cut off a part of a date or a duration.

use crate::extract::error::{Error, Result, quoted};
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
    Ok(())
}
