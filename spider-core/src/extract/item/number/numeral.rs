//! The digits and marks of one number.

/// The minus, and the hyphens and short dashes that sites use as one.
pub(super) const DASHES: [char; 8] = ['-', '−', '–', '‐', '‑', '‒', '﹣', '－'];

/// The mark that groups thousands where `decimal` is the decimal one.
pub(super) fn other_mark(decimal: char) -> char {
    if decimal == ',' { '.' } else { ',' }
}

pub(super) fn is_mark(character: char) -> bool {
    matches!(character, '.' | ',')
}

pub(super) fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

/// Whether it groups thousands, whichever the decimal mark is.
pub(super) fn always_groups(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\'' | '’')
}

/// Whether it can be a part of a numeral.
pub(super) fn is_part(character: char) -> bool {
    is_digit(character) || is_mark(character) || always_groups(character)
}

/// Whether `numeral`, which has only such parts, is one number with this decimal mark.
pub(super) fn is_valid(numeral: &str, decimal: char) -> bool {
    let (whole, fraction) = numeral.split_once(decimal).unwrap_or((numeral, ""));
    fraction.chars().all(is_digit) && is_grouped_well(whole)
}

/// Whether it is like `1.234`, where the mark could be either kind.
pub(super) fn is_ambiguous(numeral: &str) -> bool {
    numeral.contains(['.', ',']) && is_valid(numeral, '.') && is_valid(numeral, ',')
}

fn is_grouped_well(whole: &str) -> bool {
    let Some(mark) = whole.chars().find(|&c| !is_digit(c)) else { return true };
    let is_same = |c: char| c == mark || c.is_whitespace() && mark.is_whitespace();
    let groups: Vec<_> = whole.split(is_same).collect();
    let [first, middle @ .., last] = &groups[..] else { return false };
    let all_are = |length| first.len() <= length && middle.iter().all(|m| m.len() == length);
    groups.iter().all(|group| !group.is_empty() && group.chars().all(is_digit))
        && !first.starts_with('0')
        && last.len() == 3
        // Indian grouping has pairs in the middle: 12,34,567.
        && (all_are(3) || all_are(2) && mark == ',')
}
