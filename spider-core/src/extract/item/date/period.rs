//! Parts of the day, such as "pm" and "in the morning", and what they make of an hour.

use super::meaning::Meaning;
use super::token::Token;

/// How many hours a time may lie outside its part of the day, since people differ on when one ends.
const LEEWAY: i8 = 3;
/// The first hour that nobody counts to the night.
const DAWN: i8 = 7;

/// The first hour of a part of the day, and the first after it.
pub(super) fn period(meaning: Meaning) -> Option<(i8, i8)> {
    match meaning {
        Meaning::Period { from, before } => Some((from, before)),
        Meaning::At(hour) => Some((hour, hour + 1)),
        _ => None,
    }
}

/// The word for the part of the day that stands beside the time.
pub(super) fn take_period<'a>(
    before: &mut Vec<Token<'a>>,
    after: &mut Vec<Token<'a>>,
) -> Option<Token<'a>> {
    // German's "morgen" and Spanish's "mañana" are also "tomorrow".
    let is_period = |token: &Token| token.can_be(period) && !token.can_be(Meaning::today);
    let is_word = |token: &Token| is_period(token) || !token.is_padding();
    if let Some(at) = after.iter().position(is_word).filter(|&at| is_period(&after[at])) {
        return Some(after.remove(at));
    }
    // The last word of `3 mars 4:05` is the date's, whatever else it means.
    let at = before.iter().rposition(is_word)?;
    (is_period(&before[at]) && !before[at].can_be(Meaning::month)).then(|| before.remove(at))
}

/// The hour of the day that is in, or nearest to, a part of the day that the word names.
///
/// A morning never reaches the afternoon, though 13:00 is nearer to it than 1:00 is. Its 12 is noon
/// to some and midnight to others, unless it starts at midnight. A night never reaches the morning.
pub(super) fn hour_in(hour: i8, word: &Token) -> Option<i8> {
    if word.all(period).all(|(from, before)| from < before && (DAWN..=12).contains(&before)) {
        return (hour < 12 || word.all(period).any(|(from, _)| from == 0)).then_some(hour % 12);
    }
    let distance = |hour: i8| {
        let from_period = |(from, before): (i8, i8)| {
            let is_inside = (hour - from).rem_euclid(24) < (before - from).rem_euclid(24);
            if is_inside {
                0
            } else {
                (from - hour).rem_euclid(24).min((hour - before + 1).rem_euclid(24))
            }
        };
        word.all(period).map(from_period).min().unwrap_or(i8::MAX)
    };
    let (early, late) = (hour % 12, hour % 12 + 12);
    let nearer = if distance(early) < distance(late) { early } else { late };
    let is_night = |(from, before)| before < DAWN && (from == 0 || from > before);
    let is_past_night = (DAWN..12).contains(&nearer) && word.all(period).all(is_night);
    let is_near = distance(nearer) <= LEEWAY && distance(early) != distance(late);
    (is_near && !is_past_night).then_some(nearer)
}
