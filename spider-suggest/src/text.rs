//! Comparing texts whatever their spacing, and finding one in another.

use std::ops::Range;

use icu_normalizer::DecomposingNormalizerBorrowed;

/// The form in which texts are compared: without white space, and with one spelling of each character.
pub(crate) fn key(text: &str) -> String {
    let mut key = String::with_capacity(text.len());
    push_key(&mut key, text);
    key
}

pub(crate) fn push_key(key: &mut String, text: &str) {
    text.chars().for_each(|character| push_character(key, character));
}

fn push_character(key: &mut String, character: char) {
    if character.is_whitespace() {
    } else if character.is_ascii() {
        key.push(character);
    } else {
        let parts =
            DecomposingNormalizerBorrowed::new_nfkd().normalize_iter([character].into_iter());
        key.extend(parts.filter(|part| !part.is_whitespace()));
    }
}

/// With each run of white space as one space, as the `squash` option gives it.
pub(crate) fn squash(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first part of `text` that has this key, and that does not cut a word or a number in two.
pub(crate) fn locate(text: &str, wanted: &str) -> Option<Range<usize>> {
    let mut key = String::new();
    // For each byte of the key, where its character starts in the text.
    let mut starts = Vec::new();
    for (at, character) in text.char_indices() {
        push_character(&mut key, character);
        starts.resize(key.len(), at);
    }
    let mut ranges = key
        .match_indices(wanted)
        .filter(|_| !wanted.is_empty())
        .map(|(at, _)| starts[at]..text.ceil_char_boundary(starts[at + wanted.len() - 1] + 1));
    ranges.find(|range| !is_inside_word(text, range.start) && !is_inside_word(text, range.end))
}

fn is_inside_word(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    let (Some(last), Some(next)) = (before.chars().next_back(), after.chars().next()) else {
        return false;
    };
    // Scripts without letter case, such as Chinese, do not part their words.
    let has_case = |character: char| character.is_lowercase() || character.is_uppercase();
    let is_digit = |character: char| character.is_ascii_digit();
    let goes_on = |mark: char, beyond: Option<char>| {
        matches!(mark, '.' | ',') && beyond.is_some_and(is_digit)
    };
    has_case(last) && has_case(next)
        || is_digit(last) && (is_digit(next) || goes_on(next, after.chars().nth(1)))
        || is_digit(next) && goes_on(last, before.chars().nth_back(1))
}

/// The words of a name such as `productTitle` or `post-date`, in lower case.
pub(crate) fn words(name: &str) -> Vec<String> {
    let snake = heck::ToSnakeCase::to_snake_case(name);
    snake.split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

pub(crate) fn has_digit(text: &str) -> bool {
    text.contains(|character: char| character.is_ascii_digit())
}

/// The start of a text in quotes, on one line, with nothing in it that a terminal or a compiler obeys.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 50;
    let text = squash(text);
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{:?}", format!("{}…", &text[..end])),
        None => format!("{text:?}"),
    }
}

/// A name, such as a file's, with nothing in it that a terminal or a compiler obeys.
pub(crate) fn inert(name: &str) -> String {
    let escaped = format!("{name:?}");
    escaped[1..escaped.len() - 1].to_owned()
}
