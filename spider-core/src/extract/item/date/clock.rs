//! Finds the time of day among the tokens, with its part of the day and its zone.

use std::ops::Range;

use jiff::Unit;
use jiff::civil::Time;
use jiff::tz::Offset;

use super::meaning::Meaning;
use super::period::{hour_in, period, take_period};
use super::token::{Kind, Token};
use super::zone;
use crate::extract::item::script::is_unspaced;

const RANGE_MARKS: &str = "-~—〜～";

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Clock<'a> {
    pub time: Time,
    pub offset: Option<Offset>,
    /// What may be the name of its zone.
    pub zone_name: Option<&'a str>,
    /// A word that may change the time, as an unknown word for "pm" would.
    pub doubt: Option<&'a str>,
    /// An unknown word after it, which may name a zone.
    pub stray: Option<&'a str>,
}

impl Clock<'_> {
    pub fn at(time: Time) -> Self {
        Self { time, offset: None, zone_name: None, doubt: None, stray: None }
    }
}

/// The digits of a time, before its words are applied.
struct Face {
    range: Range<usize>,
    hour: i8,
    minute: i8,
    second: i8,
    nanosecond: i32,
}

/// A way to read the tokens: a time or none, and the tokens that are left.
pub(super) type Split<'a> = (Option<Clock<'a>>, Vec<Token<'a>>);

/// Each way, the likeliest first. Digits around a colon are always a time, and so is "noon".
/// `14h`, `3 pm` and `13.12` are one only if the text cannot be read without.
pub(super) fn splits<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = Split<'a>> {
    let sure = (0..tokens.len()).find_map(|at| with_marks(tokens, at, ":"));
    let has_colon = sure.is_some();
    let places = if has_colon { 0..0 } else { 0..tokens.len() };
    let possible =
        places.filter_map(|at| with_points(tokens, at).or_else(|| with_words(tokens, at)));
    let has_time = has_colon || tokens.iter().any(|token| token.can_be(Meaning::hour));
    let timeless = (!has_time).then(|| (None, tokens.to_vec()));
    timeless
        .into_iter()
        .chain(sure.into_iter().chain(possible).filter_map(|face| split(tokens, face)))
}

/// `9:05`, `9:05:30` or `9:05:30.25`.
fn with_marks(tokens: &[Token], at: usize, mark: &str) -> Option<Face> {
    let after = |at: usize, mark: &str| match tokens.get(at..at + 2)? {
        [before, number] if before.is_mark(mark) && !before.is_spaced && !number.is_spaced => {
            Some(number)
        }
        _ => None,
    };
    let mut face = Face::new(at..at + 3, tokens[at].number(1..=2)?);
    face.minute = after(at + 1, mark)?.number(2..=2)?;
    if let Some(second) = after(at + 3, mark) {
        face.second = second.number(2..=2)?;
        face.range.end += 2;
        if let Some(fraction) = after(at + 5, ".").filter(|next| next.kind == Kind::Number) {
            face.nanosecond =
                fraction.number::<i32>(1..=9)? * 10_i32.pow(9 - fraction.text.len() as u32);
            face.range.end += 2;
        }
    }
    // The points of `3.12.20` are a date's, unless a word says otherwise.
    let goes_on = at > 1 && after(at - 1, mark).is_some() && tokens[at - 2].has_digits();
    let is_date =
        mark == "." && face.range.len() > 3 && !tokens[..at].iter().any(Token::has_digits);
    (!goes_on && !is_date).then_some(face)
}

/// `9.05`, unless it may be a price, or the other end of a range such as `03.05 - 07.05.2024`.
fn with_points(tokens: &[Token], at: usize) -> Option<Face> {
    let face = with_marks(tokens, at, ".")?;
    let (before, after) = (&tokens[..at], &tokens[face.range.end..]);
    let is_named = |word: &Token| names_hour(word) || word.can_be(period) && !word.is_padding();
    if after.first().is_some_and(is_named) {
        return Some(face);
    }
    let is_day = |day: i8, month: i8| (1..=31).contains(&day) && (1..=12).contains(&month);
    let is_month_first = is_day(face.minute, face.hour);
    let may_be_day = is_month_first || is_day(face.hour, face.minute);
    if face.range.len() > 3 {
        // `13.05.25` may be a second date, unless it plainly follows one with a full year.
        let mut link = before.iter().rev().take_while(|token| !token.has_digits());
        let is_time = before.iter().any(|token| token.number::<i16>(4..=4).is_some())
            && !link.any(|token| token.is_mark(RANGE_MARKS) || token.is_unknown());
        return (is_time || !may_be_day).then_some(face);
    }
    let is_range = match before.iter().find(|token| token.has_digits()) {
        Some(first) => {
            first.text.len() == 4 && is_month_first && tokens[at - 1].is_mark(RANGE_MARKS)
        }
        None => {
            let (link, date) = after.split_at(after.iter().take_while(|t| !t.has_digits()).count());
            matches!(date, [_, mark, month, ..] if mark.is_mark(".") && month.has_digits())
                && !link.iter().all(|token| token.is_mark(",|"))
                && may_be_day
        }
    };
    let is_amount = before.last().into_iter().chain(after.first()).any(|t| t.is_mark("$€£¥₹%"));
    (!is_range && !is_amount).then_some(face)
}

/// `14h30`, `21時40分`, `3 pm` or `noon`.
fn with_words(tokens: &[Token], at: usize) -> Option<Face> {
    if let Some(hour) = tokens[at].all(Meaning::hour).next() {
        return Some(Face::new(at..at + 1, hour));
    }
    let mut face = Face::new(at..at + 1, tokens[at].number(1..=2)?);
    let next = tokens.get(at + 1)?;
    // `14h` may be a time of day, but "2 hours" is not.
    if !(next.means(Meaning::OClock) || names_hour(next) && next.text.chars().count() == 1) {
        return (next.can_be(period) && !next.is_padding()).then_some(face);
    }
    face.range.end += 1;
    let number = |at: usize| tokens.get(at).and_then(|token| token.number::<i8>(1..=2));
    let has_unit =
        |at: usize, unit| tokens.get(at).is_some_and(|next| next.means(Meaning::Unit(unit)));
    let end = face.range.end;
    // The number after `14h` may be the day.
    let starts_date =
        tokens[end..].iter().skip(1).find(|next| !next.is_padding()).is_some_and(|next| {
            !tokens[..at].iter().any(Token::has_digits)
                && (next.has_digits() || next.can_be(Meaning::month))
        });
    let Some(minute) = number(end) else { return Some(face) };
    let is_named = has_unit(end + 1, Unit::Minute);
    if is_named || tokens[end].text.len() == 2 && !(starts_date && tokens[end].is_spaced) {
        face.minute = minute;
        face.range.end += 1 + usize::from(is_named);
    }
    if let Some(second) =
        number(face.range.end).filter(|_| has_unit(face.range.end + 1, Unit::Second))
    {
        face.second = second;
        face.range.end += 2;
    }
    Some(face)
}

impl Face {
    fn new(range: Range<usize>, hour: i8) -> Self {
        Self { range, hour, minute: 0, second: 0, nanosecond: 0 }
    }
}

fn names_hour(token: &Token) -> bool {
    token.means(Meaning::OClock) || token.means(Meaning::Unit(Unit::Hour))
}

fn split<'a>(tokens: &[Token<'a>], face: Face) -> Option<Split<'a>> {
    let mut before = tokens[..face.range.start].to_vec();
    let mut after = tokens[face.range.end..].to_vec();
    if after.first().is_some_and(|next| names_hour(next) && !next.can_be(period)) {
        after.remove(0);
    }
    let word = take_period(&mut before, &mut after);
    let (hour, unsure) = match &word {
        _ if face.hour > 12 => (face.hour, None),
        Some(word) => match hour_in(face.hour, word) {
            // German's "am" is also "on", so it cannot be trusted to change the hour.
            Some(hour) if hour == face.hour || !word.is_padding() => (hour, None),
            _ => (face.hour, Some(word.text)),
        },
        None => (face.hour, may_be_period(&before, &after, face.hour)),
    };
    let time = Time::new(hour, face.minute, face.second, face.nanosecond).ok()?;
    let offset = take_offset(&mut after, &face);
    let zone_name = take_zone_name(&mut after).or_else(|| zone_name_before(&before));
    // As the `半` of `8点半` does, which adds half an hour.
    let goes_on = after.first().filter(|next| next.is_unknown() && !next.is_spaced);
    // XML Schema's `2024-03-03+05:00` is a day with an offset.
    let sign = match &before[..] {
        [year, _, _, _, _, sign] if year.number::<i16>(4..=4).is_some() => Some(sign),
        _ => None,
    };
    let sign = sign.filter(|sign| sign.is_mark("+-") && !sign.is_spaced && face.range.len() == 3);
    let doubt = unsure.or(goes_on.or(sign).map(|token| token.text));
    let stray = after.iter().find(|token| token.is_unknown()).map(|token| token.text);
    before.push(Token::GAP);
    before.append(&mut after);
    Some((Some(Clock { time, offset, zone_name, doubt, stray }), before))
}

/// A word that may say "pm" of a time that has no part of the day. It is an unknown one where some
/// language has that, or a known one that stands apart, as in "Evening Post, 8:00".
fn may_be_period<'a>(before: &[Token<'a>], after: &[Token<'a>], hour: i8) -> Option<&'a str> {
    let follows_date =
        before.iter().any(|token| token.has_digits() || token.can_be(Meaning::today));
    let previous = before.iter().rfind(|token| !token.is_mark("."));
    let previous = previous.filter(|word| follows_date || word.text.ends_with(is_unspaced));
    // Two capitals may be a "pm", as the Vietnamese `CH` is.
    let is_zone = |token: &Token| {
        is_capitals(token) && token.text.len() != 2
            || zone::is_known(&token.text.to_ascii_uppercase())
    };
    let mut neighbours = after.first().into_iter().chain(previous);
    let unknown = neighbours.find(|token| token.is_unknown() && !is_zone(token));
    let changes_hour = |token: &&Token| {
        let is_period = token.can_be(period) && token.meanings.iter().all(|&m| period(m).is_some());
        is_period && hour_in(hour, token) != Some(hour)
    };
    unknown.or(before.iter().chain(after).find(changes_hour)).map(|token| token.text)
}

/// `+0200`, `-05:00` or `GMT+8`.
fn take_offset(after: &mut Vec<Token>, face: &Face) -> Option<Offset> {
    let start = after.iter().position(|token| !token.is_mark(".(,"))?;
    let is_named = ["GMT", "UTC"].iter().any(|name| after[start].text.eq_ignore_ascii_case(name));
    let at = start + usize::from(is_named);
    let [sign, digits, rest @ ..] = &after[at..] else { return None };
    if !sign.is_mark("+-") || digits.is_spaced && !is_named {
        return None;
    }
    let minutes = match rest {
        [colon, minutes, ..] if colon.is_mark(":") => minutes.number::<i32>(2..=2),
        _ => None,
    };
    // `09:30-11:00` is a range.
    let is_earlier = digits.number(2..=2).is_some_and(|hours: i8| hours < face.hour);
    let is_sure = sign.text == "+" || face.range.len() > 3 || sign.is_spaced && is_earlier;
    let (hours, minutes, length) = match (digits.number::<i32>(1..=2), minutes) {
        (Some(hours), Some(minutes)) if is_named || is_sure && digits.text.len() == 2 => {
            (hours, minutes, 4)
        }
        (Some(hours), None) if is_named || is_sure && digits.text.len() == 2 => (hours, 0, 2),
        _ => digits.number::<i32>(4..=4).map(|both| (both / 100, both % 100, 2))?,
    };
    let seconds = (hours * 60 + minutes) * if sign.text == "-" { -60 } else { 60 };
    let offset = Offset::from_seconds(seconds).ok().filter(|_| hours <= 14 && minutes < 60)?;
    after.drain(start..at + length);
    Some(offset)
}

/// A known abbreviation right after the time in any case, or a later word in capitals.
fn take_zone_name<'a>(after: &mut Vec<Token<'a>>) -> Option<&'a str> {
    let next = after.iter().position(|token| token.kind != Kind::Mark)?;
    // Before another word, these are words too, as in "West Coast time".
    let is_word = |token: &Token| {
        ["eat", "est", "met", "wat", "west", "wet"]
            .iter()
            .any(|w| w.eq_ignore_ascii_case(token.text))
    };
    let is_name = |(at, token): (usize, &Token)| {
        let is_in_date =
            token.is_padding() || token.can_be(Meaning::month) || token.can_be(Meaning::weekday);
        if is_capitals(token) {
            zone::is_known(token.text)
                || token.is_unknown()
                || at == next && !is_in_date && !token.can_be(Meaning::today)
        } else {
            at == next
                && token.is_unknown()
                && token.text.len() != 2
                && zone::is_known(&token.text.to_ascii_uppercase())
                && !(is_word(token) && after[at + 1..].iter().any(Token::is_unknown))
        }
    };
    let at = after.iter().enumerate().position(is_name)?;
    Some(std::mem::replace(&mut after[at], Token::GAP).text)
}

/// A known abbreviation anywhere before the time, or a word in capitals right before it.
fn zone_name_before<'a>(before: &[Token<'a>]) -> Option<&'a str> {
    let known = before.iter().find(|token| token.is_unknown() && zone::is_known(token.text));
    let last = before.last().filter(|last| last.is_unknown() && is_capitals(last));
    known.or(last).map(|token| token.text)
}

fn is_capitals(token: &Token) -> bool {
    token.text.len() <= 5 && token.text.bytes().all(|byte| byte.is_ascii_uppercase())
}
