//! Finds an amount of time, such as "1 h 30 min", among the tokens.

use std::ops::Range;

use jiff::{Span, Unit};

use super::meaning::Meaning;
use super::token::{Kind, Token};

/// Each unit, largest first, with how many of the next make one. A month has no fixed length.
const UNITS: [(Unit, i64); 8] = [
    (Unit::Year, 12),
    (Unit::Month, 0),
    (Unit::Week, 7),
    (Unit::Day, 24),
    (Unit::Hour, 60),
    (Unit::Minute, 60),
    (Unit::Second, 1_000_000_000),
    (Unit::Nanosecond, 0),
];

/// A run of counts with their units.
pub(super) struct Amount {
    pub range: Range<usize>,
    /// Each length that it may have, since a word may be short for two units.
    pub spans: Vec<Span>,
    /// The directions that its words have in them.
    pub signs: Vec<i8>,
    pub has_digits: bool,
}

/// A count that may be a fraction.
#[derive(Clone, Copy)]
struct Count {
    above: i64,
    below: i64,
}

impl Count {
    fn whole(above: i64) -> Self {
        Self { above, below: 1 }
    }
}

struct Term {
    count: Count,
    units: Vec<Unit>,
    sign: Option<i8>,
    end: usize,
}

impl Amount {
    /// The first one.
    pub fn find(tokens: &[Token]) -> Option<Self> {
        let (start, first) = (0..tokens.len()).find_map(|at| Some((at, term(tokens, at)?)))?;
        let mut end = first.end;
        let mut terms = vec![first];
        while terms.len() < UNITS.len() {
            let is_link = |token: &&Token| token.is_mark(",.") || token.means(Meaning::And);
            let links = tokens[end..].iter().take_while(is_link).count();
            let next = (end..=end + links).find_map(|at| term(tokens, at));
            let Some(next) = next.or_else(|| bare_minutes(tokens, terms.last()?)) else { break };
            end = next.end;
            terms.push(next);
        }
        Some(Self {
            range: start..end,
            spans: spans(&terms, &UNITS, Span::new()),
            signs: terms.iter().filter_map(|term| term.sign).collect(),
            has_digits: tokens[start].has_digits(),
        })
    }
}

fn term(tokens: &[Token], at: usize) -> Option<Term> {
    let first = tokens.get(at)?;
    let with = |count, units: Vec<Unit>, sign, end| {
        (!units.is_empty()).then_some(Term { count, units, sign, end })
    };
    let unit_after = || {
        let (count, end) = count(tokens, at)?;
        // As in "a 10-minute walk".
        let end = end + usize::from(first.has_digits() && tokens.get(end)?.is_mark("-"));
        let word = tokens.get(end)?;
        let directed = |meaning| {
            if let Meaning::Directed(unit, sign) = meaning { Some((unit, sign)) } else { None }
        };
        // A word that is also a plain unit does not say which way it counts.
        with(count, word.all(Meaning::unit).collect(), None, end + 1).or_else(|| {
            let (unit, sign) = word.all(directed).next()?;
            with(count, vec![unit], Some(sign), end + 1)
        })
    };
    let unit_first = || {
        let units = first
            .all(|meaning| if let Meaning::UnitFirst(unit) = meaning { Some(unit) } else { None });
        let (count, end) = count(tokens, at + 1)?;
        with(count, units.collect(), None, end)
    };
    let in_one_word = || {
        // Romanian's "acum" is "now", and before a count "ago".
        if first.can_be(Meaning::direction) && at + 1 < tokens.len() {
            return None;
        }
        first.meanings.iter().find_map(|&meaning| match meaning {
            Meaning::Counted(unit, count) => {
                with(Count::whole(count.into()), vec![unit], None, at + 1)
            }
            Meaning::Shift(unit, count) => {
                let sign = if count < 0 { -1 } else { 1 };
                with(Count::whole(count.abs().into()), vec![unit], Some(sign), at + 1)
            }
            _ => None,
        })
    };
    unit_after().or_else(unit_first).or_else(in_one_word)
}

/// The `30` of `1h30`.
fn bare_minutes(tokens: &[Token], hours: &Term) -> Option<Term> {
    let minutes = tokens.get(hours.end)?.number(2..=2).filter(|&minutes| minutes < 60)?;
    let term = Term {
        count: Count::whole(minutes),
        units: vec![Unit::Minute],
        sign: None,
        end: hours.end + 1,
    };
    hours.units.contains(&Unit::Hour).then_some(term)
}

/// `2`, `1.5`, `1,5`, `1 1/2`, `1½` or "an", and the place after it.
fn count(tokens: &[Token], at: usize) -> Option<(Count, usize)> {
    let first = tokens.get(at)?;
    if first.means(Meaning::One) {
        return Some((Count::whole(1), at + 1));
    }
    if let Some(found) = fraction(tokens, at) {
        return Some(found);
    }
    let follows_point =
        tokens[..at].last().is_some_and(|mark| mark.is_mark(".,") && mark.is_spaced);
    let whole: i64 = first.number(1..=9).filter(|_| first.is_spaced || !follows_point)?;
    let (part, end) = match &tokens[at + 1..] {
        [mark, digits, ..]
            if mark.is_mark(".,") && digits.kind == Kind::Number && !digits.is_spaced =>
        {
            // The mark of `1,500` may group thousands.
            let above = digits.number(1..=2)?;
            (Count { above, below: 10_i64.pow(digits.text.len() as u32) }, at + 3)
        }
        _ => fraction(tokens, at + 1).unwrap_or((Count::whole(0), at + 1)),
    };
    Some((Count { above: whole * part.below + part.above, below: part.below }, end))
}

fn fraction(tokens: &[Token], at: usize) -> Option<(Count, usize)> {
    let (above, below, length) = match tokens.get(at..)? {
        [sign, ..] if sign.text == "½" => (1, 2, 1),
        [sign, ..] if sign.text == "¼" => (1, 4, 1),
        [sign, ..] if sign.text == "¾" => (3, 4, 1),
        [above, slash, below, ..] if slash.is_mark("/⁄") => {
            (above.number(1..=1)?, below.number(1..=1)?, 3)
        }
        _ => return None,
    };
    // `2/3 days` is two or three.
    (above < below && matches!(below, 2 | 4)).then_some((Count { above, below }, at + length))
}

/// Each sum of the terms in which every unit is smaller than the one before.
fn spans(terms: &[Term], units: &[(Unit, i64)], sum: Span) -> Vec<Span> {
    let Some((term, rest)) = terms.split_first() else { return vec![sum] };
    let is_whole = term.count.above % term.count.below == 0;
    let places = (0..units.len())
        .filter(|&at| term.units.contains(&units[at].0) && (is_whole || rest.is_empty()));
    let sums = places.filter_map(|at| Some((at, add(sum, term.count, &units[at..])?)));
    sums.flat_map(|(at, sum)| spans(rest, &units[at + 1..], sum)).collect()
}

/// Sets the first of `units` to the count, and carries any fraction down to the others.
fn add(sum: Span, Count { above, below }: Count, units: &[(Unit, i64)]) -> Option<Span> {
    let (&(unit, ratio), smaller) = units.split_first()?;
    let whole = above / below;
    let sum = match unit {
        Unit::Year => sum.try_years(whole),
        Unit::Month => sum.try_months(whole),
        Unit::Week => sum.try_weeks(whole),
        Unit::Day => sum.try_days(whole),
        Unit::Hour => sum.try_hours(whole),
        Unit::Minute => sum.try_minutes(whole),
        Unit::Second => sum.try_seconds(whole),
        _ => sum.try_nanoseconds(whole),
    };
    match above % below {
        0 => sum.ok(),
        _ if ratio == 0 => None,
        rest => add(sum.ok()?, Count { above: rest * ratio, below }, smaller),
    }
}

/// Whether the tokens before an amount or a day leave its meaning as it is: they end in a colon,
/// or add nothing.
pub(super) fn is_label(before: &[Token]) -> bool {
    let start = before.iter().rposition(|token| token.is_mark(":|·•")).map_or(0, |at| at + 1);
    !before.iter().any(Token::has_digits) && before[start..].iter().all(adds_nothing)
}

/// Whether it is padding, and not a sign such as the one in "30+ days".
pub(super) fn adds_nothing(token: &Token) -> bool {
    token.is_padding() && !token.is_mark("+<>≤≥½¼¾⅓⅔")
}
