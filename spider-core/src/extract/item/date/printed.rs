//! The one reader of dates and times as sites print them.

use jiff::Span;
use jiff::SpanFieldwise;
use jiff::civil::Date;

use super::calendar::Calendar;
use super::clock::{self, Clock};
use super::doubt::{only, two_meanings};
use super::meaning::Meaning;
use super::token::{self, Token};
use super::vocabulary::{Language, Vocabulary};
use super::{amount, cut, relative};
use crate::extract::error::{Error, Result};
use crate::extract::item::text::Text;

/// No date or duration is longer, in bytes.
const LONGEST: usize = 300;

/// What a text says. It has a day, a time or both.
#[derive(Clone, Copy)]
pub(super) struct Printed<'a> {
    pub day: Option<Day>,
    pub clock: Option<Clock<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Day {
    On(Date),
    /// So many days from the day of the fetch.
    FromToday(i8),
    /// So long from the moment of the fetch.
    FromNow(SpanFieldwise),
}

pub(super) fn check_length(text: &str) -> Result<()> {
    if text.len() > LONGEST {
        return Err(Error::new("is too long for a date or a duration; select less, or add `re`"));
    }
    Ok(())
}

/// Reads `plain`, which is the [plain](super::atom::plain) form of the text.
pub(super) fn read<'a>(text: &Text, plain: &'a str) -> Result<Printed<'a>> {
    check_length(plain)?;
    cut::check_digits(text)?;
    let vocabulary = Vocabulary::of(text);
    let tokens = token::tokens(plain, vocabulary);
    if let Some(printed) = read_tokens(text, &tokens, vocabulary)? {
        return Ok(printed);
    }
    // Many pages keep the `lang` of their template, so a month's full name is sought in others.
    let may_be_foreign = text.options.lang.is_none() && tokens.iter().any(Token::is_unknown);
    let foreign = if may_be_foreign { in_other_languages(text, plain)? } else { None };
    foreign.ok_or_else(|| explain(text, &tokens))
}

fn read_tokens<'a>(
    text: &Text,
    tokens: &[Token<'a>],
    vocabulary: Vocabulary,
) -> Result<Option<Printed<'a>>> {
    for (clock, rest) in clock::splits(tokens) {
        let calendar = Calendar { text, tokens: &rest, language: vocabulary.code() };
        let is_in_days = |span: &Span| {
            span.get_hours() == 0
                && span.get_minutes() == 0
                && span.get_seconds() == 0
                && !span.is_zero()
        };
        let day = if let Some(date) = calendar.read()? {
            Day::On(date)
        } else if let Some(days) = relative::day(text, &rest)? {
            Day::FromToday(days)
        } else if let Some(span) =
            relative::shift(text, &rest)?.filter(|span| clock.is_none() || is_in_days(span))
        {
            cut::check_amount(text)?;
            Day::FromNow(span.fieldwise())
        } else if clock.is_some() && is_only_a_time(&rest) {
            return Ok(Some(Printed { day: None, clock }));
        } else {
            continue;
        };
        return Ok(Some(Printed { day: Some(day), clock }));
    }
    Ok(None)
}

/// Whether the tokens around a time are only a label or a weekday.
fn is_only_a_time(rest: &[Token]) -> bool {
    let rest: Vec<_> =
        rest.iter().filter(|token| !token.can_be(Meaning::weekday)).cloned().collect();
    amount::is_label(&rest)
}

/// The date, if every language that has the month's name agrees on it.
fn in_other_languages<'a>(text: &Text, plain: &'a str) -> Result<Option<Printed<'a>>> {
    let mut readings = Vec::new();
    for language in Language::naming_a_month_in(plain) {
        let vocabulary = Vocabulary::with(Some(language));
        // What is a weekday in one language may be a mere word in the text's own.
        if let Ok(Some(printed)) = read_tokens(text, &token::tokens(plain, vocabulary), vocabulary)
            && let Some(Day::On(date)) = printed.day
        {
            readings.push((date, printed));
        }
    }
    only(readings.iter().map(|&(date, _)| date), |one, other| two_meanings(text, one, other))?;
    // A language that knows every word beside the time is the likeliest to be the text's.
    let unknowns = |printed: &Printed| {
        printed.clock.map(|clock| (clock.doubt.is_some(), clock.stray.is_some()))
    };
    Ok(readings.into_iter().map(|(_, printed)| printed).min_by_key(unknowns))
}

/// Says what is wrong with a text that has no reading.
fn explain(text: &Text, tokens: &[Token]) -> Error {
    let Some((_, rest)) = clock::splits(tokens).next() else {
        return Error::new("has a time that no clock shows; add `re` to pick the date out");
    };
    let numbers: Vec<_> = rest.iter().filter(|token| token.has_digits()).collect();
    let has_month = rest.iter().any(|token| token.can_be(Meaning::month));
    let unknown = rest.iter().find(|token| token.is_unknown());
    Error::new(match (&numbers[..], unknown) {
        // A shorter number, such as 14012025, would fit `%s` too, as a day in 1970.
        ([number], _) if tokens.len() == 1 && matches!(number.text.len(), 9 | 10) => {
            "is not a date; add `format = \"%s\"` if it is seconds since 1970".into()
        }
        ([number], _) if tokens.len() == 1 && matches!(number.text.len(), 12 | 13) => {
            "is not a date; read it with `parse` and `Timestamp::from_millisecond` if it is milliseconds since 1970".into()
        }
        ([number], _) if has_month => {
            let part = if number.text.len() == 4 { "day" } else { "year" };
            format!(
                "has no {part}; select a text that has, such as a `datetime` attribute, or read it with `parse`"
            )
        }
        (numbers, _) if numbers.len() + usize::from(has_month) > 3 => {
            "has more numbers than one date and its time; add `re` to pick the date out".into()
        }
        (_, Some(word)) if !has_month && text.options.lang.is_none() => format!(
            "is not a date, and `{}` is no word of one in the page's language or English; add the site's `lang`, or `re` to pick the date out",
            word.text
        ),
        _ => {
            "is not one date or time; add `re` to pick one out, or a `format` such as \"%d.%m.%Y\""
                .into()
        }
    })
}
