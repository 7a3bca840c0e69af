//! Durations: ISO 8601's `PT1H30M`, and printed ones such as "1 h 30 min" and "1:30:00".

use std::time::Duration;

use jiff::fmt::temporal::SpanParser;
use jiff::{SignedDuration, Span, SpanRelativeTo, Unit};

use super::amount::{Amount, adds_nothing, is_label};
use super::doubt::{only, two_meanings};
use super::meaning::Meaning;
use super::token::{self, Token};
use super::vocabulary::Vocabulary;
use super::{atom, cut, printed};
use crate::extract::error::{Error, Result};
use crate::extract::item::text::{FromText, Text};

impl FromText for Span {
    fn from_text(text: &Text) -> Result<Self> {
        if let Ok(span) = SpanParser::new().parse_span(text.text) {
            return Ok(span);
        }
        printed::check_length(text)?;
        cut::check_digits(text)?;
        let plain = atom::plain(text);
        let tokens = token::tokens(&plain, Vocabulary::of(text));
        if has_doubtful_decimals(&tokens) {
            return Err(Error::new(
                "has two decimals that may be hundredths or sixtieths; read it with `parse`",
            ));
        }
        cut::check_amount(text)?;
        let span = match with_colons(text, &tokens)? {
            Some(span) => Some(span),
            None => with_units(text, &tokens)?,
        };
        span.ok_or_else(|| {
            Error::new("is not one duration, such as \"1 h 30 min\" or \"PT1H30M\"; add `re` to pick one out, or the site's `lang`")
        })
    }
}

impl FromText for SignedDuration {
    fn from_text(text: &Text) -> Result<Self> {
        Span::from_text(text)?.to_duration(SpanRelativeTo::days_are_24_hours()).map_err(|_| {
            Error::new("has months or years, whose lengths vary; make the field a `jiff::Span`")
        })
    }
}

impl FromText for Duration {
    fn from_text(text: &Text) -> Result<Self> {
        let signed = SignedDuration::from_text(text)?;
        signed
            .try_into()
            .map_err(|_| Error::new("is negative; make the field a `jiff::SignedDuration`"))
    }
}

/// Sites write `1.30 h` for an hour and a half, but `1.25 h` for an hour and a quarter.
fn has_doubtful_decimals(tokens: &[Token]) -> bool {
    tokens.windows(4).any(|four| {
        let [whole, mark, decimals, unit] = four else { return false };
        whole.has_digits()
            && mark.is_mark(".,")
            && !decimals.is_spaced
            && decimals.number(2..=2).is_some_and(|n: i8| (1..60).contains(&n) && n != 25)
            && [Unit::Hour, Unit::Minute].into_iter().any(|own| unit.means(Meaning::Unit(own)))
    })
}

/// Whether the tokens around a duration leave it whole. A dash before it may be a minus.
fn is_all(before: &[Token], after: &[Token]) -> bool {
    let is_past = before.iter().chain(after).any(|token| token.means(Meaning::Direction(-1)));
    let has_dash = matches!(before, [dash] if dash.is_mark("-"));
    is_label(before) && after.iter().all(adds_nothing) && !is_past && !has_dash
}

fn with_units(text: &Text, tokens: &[Token]) -> Result<Option<Span>> {
    let Some(Amount { range, spans, signs, .. }) = Amount::find(tokens) else { return Ok(None) };
    if !signs.is_empty() || !is_all(&tokens[..range.start], &tokens[range.end..]) {
        return Ok(None);
    }
    let span = only(spans.into_iter().map(Span::fieldwise), |one, other| {
        two_meanings(text, format!("{:#}", one.0), format!("{:#}", other.0))
    })?;
    Ok(span.map(|span| span.0))
}

/// `1:02:03`, or `2:03` with a unit or a `format` to say what the first number counts.
fn with_colons(text: &Text, tokens: &[Token]) -> Result<Option<Span>> {
    let Some(start) = tokens.iter().position(Token::has_digits) else { return Ok(None) };
    let pairs = tokens[start + 1..].chunks_exact(2);
    let sixtieths = pairs
        .map_while(|pair| pair[1].number(2..=2).filter(|&n: &i64| n < 60 && pair[0].is_mark(":")));
    let numbers: Vec<i64> = tokens[start].number(1..=6).into_iter().chain(sixtieths).collect();
    if numbers.len() < 2 || tokens[start].number::<i64>(1..=6).is_none() {
        return Ok(None);
    }
    let mut after = &tokens[start + numbers.len() * 2 - 1..];
    let has = |unit| after.first().is_some_and(|word| word.means(Meaning::Unit(unit)));
    let named = [Unit::Hour, Unit::Minute].into_iter().find(|&unit| has(unit));
    after = &after[usize::from(named.is_some())..];
    if !is_all(&tokens[..start], after) {
        return Ok(None);
    }
    let given = match text.format() {
        Some("%H:%M") => Some(Unit::Hour),
        Some("%M:%S") => Some(Unit::Minute),
        _ => None,
    };
    let [hours, minutes, seconds] = match (&numbers[..], named.or(given)) {
        (&[hours, minutes, seconds], _) => [hours, minutes, seconds],
        (&[hours, minutes], Some(Unit::Hour)) => [hours, minutes, 0],
        (&[minutes, seconds], Some(_)) => [0, minutes, seconds],
        ([_, _], None) => {
            return Err(Error::new(
                "is ambiguous; add `format = \"%H:%M\"` if it starts with hours, or else `format = \"%M:%S\"`",
            ));
        }
        _ => return Ok(None),
    };
    Ok(Some(Span::new().try_hours(hours)?.try_minutes(minutes)?.try_seconds(seconds)?))
}
