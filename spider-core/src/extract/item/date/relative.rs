//! Finds a day or a moment that is counted from now, such as "yesterday" or "2 hours ago".

use jiff::Span;

use super::amount::{Amount, adds_nothing, is_label};
use super::doubt::{only, two_meanings};
use super::meaning::Meaning;
use super::token::Token;
use crate::extract::error::Result;
use crate::extract::item::text::Text;

/// How many days from today a word such as "yesterday" is, if it is all that the tokens say.
pub(super) fn day(text: &Text, tokens: &[Token]) -> Result<Option<i8>> {
    let Some(at) = tokens.iter().position(|token| token.can_be(Meaning::today)) else {
        return Ok(None);
    };
    if !is_label(&tokens[..at]) || !tokens[at + 1..].iter().all(adds_nothing) {
        return Ok(None);
    }
    only(tokens[at].all(Meaning::today), |one, other| {
        two_meanings(text, format!("{one} days from today"), other)
    })
}

/// The time from now, if the tokens have one amount with one direction.
pub(super) fn shift(text: &Text, tokens: &[Token]) -> Result<Option<Span>> {
    let Some(Amount { range, spans, mut signs, has_digits }) = Amount::find(tokens) else {
        return Ok(None);
    };
    let mut before = &tokens[..range.start];
    let mut after = &tokens[range.end..];
    let is_sure = |token: &Token| token.can_be(Meaning::direction) && !token.is_padding();
    let opening =
        before.iter().rposition(|token| token.can_be(Meaning::direction) || !adds_nothing(token));
    let closing =
        after.iter().position(|token| token.can_be(Meaning::direction) || !adds_nothing(token));
    if let Some(at) = closing.filter(|&at| after[at].can_be(Meaning::direction)) {
        signs.extend(after[at].all(Meaning::direction));
        after = &after[at + 1..];
    }
    // A word that may add nothing gives the direction only if no other does.
    let gives_direction =
        |token: &Token| is_sure(token) || signs.is_empty() && token.can_be(Meaning::direction);
    if let Some(at) = opening.filter(|&at| gives_direction(&before[at])) {
        signs.extend(before[at].all(Meaning::direction));
        before = &before[..at];
    }
    // Unknown words cannot change a count in digits, but "half" does change "an hour".
    let is_harmless = |token: &Token| adds_nothing(token) || has_digits && token.is_unknown();
    let is_all =
        (is_label(before) || before.iter().all(is_harmless)) && after.iter().all(is_harmless);
    let Some(&sign) =
        signs.first().filter(|&first| is_all && signs.iter().all(|sign| sign == first))
    else {
        return Ok(None);
    };
    let span = only(spans.into_iter().map(Span::fieldwise), |one, other| {
        two_meanings(text, format!("{:#}", one.0), format!("{:#} away", other.0))
    })?;
    Ok(span.map(|span| if sign < 0 { -span.0 } else { span.0 }))
}
