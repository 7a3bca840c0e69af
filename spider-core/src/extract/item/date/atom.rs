//! Splits a text into its smallest pieces, and spells runs of them as the tables' keys.

use std::borrow::Cow;

use crate::extract::item::script::{in_ascii, is_blank, is_unspaced};

/// No phrase has more atoms. The longest are Thai, where each letter is one.
const LONGEST_PHRASE: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Digits,
    Letters,
    /// One letter of a script that has no spaces between words.
    Unspaced,
    Mark,
}

#[derive(Clone, Copy)]
pub(super) struct Atom<'a> {
    pub text: &'a str,
    pub start: usize,
    pub class: Class,
}

impl Atom<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether sites put it in or leave it out at will, as they do the points of "p.m".
    fn is_optional(&self) -> bool {
        matches!(self.text, "." | "-" | "'")
    }
}

/// With ASCII's digits, spaces, hyphens and apostrophes, and without invisible marks.
pub(super) fn plain(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let change = |character: char| match character {
        _ if character.is_whitespace() => Some(' '),
        _ if is_blank(character) || character == '\u{ad}' => None,
        '‐'..='–' | '−' => Some('-'),
        '’' | 'ʼ' | '‘' | '׳' => Some('\''),
        '،' | '、' => Some(','),
        _ => Some(in_ascii(character)),
    };
    text.chars().filter_map(change).collect()
}

/// The atoms of a [`plain`] text.
pub(super) fn atoms(text: &str) -> Vec<Atom<'_>> {
    let mut atoms: Vec<Atom> = Vec::new();
    for (start, character) in text.char_indices().filter(|&(_, c)| c != ' ') {
        let class = class_of(character);
        let end = start + character.len_utf8();
        let runs_on = matches!(class, Class::Digits | Class::Letters);
        match atoms.last_mut() {
            Some(last) if runs_on && last.class == class && last.end() == start => {
                last.text = &text[last.start..end];
            }
            _ => atoms.push(Atom { text: &text[start..end], start, class }),
        }
    }
    atoms
}

fn class_of(character: char) -> Class {
    match character {
        '0'..='9' => Class::Digits,
        _ if is_unspaced(character) => Class::Unspaced,
        // Accents, joiners and the marks of India's scripts are not letters to Unicode.
        '\u{300}'..='\u{36f}' | '\u{900}'..='\u{963}' | '\u{970}'..='\u{dff}' => Class::Letters,
        '\u{200c}' | '\u{200d}' | '°' => Class::Letters,
        _ if character.is_alphabetic() => Class::Letters,
        _ => Class::Mark,
    }
}

/// Calls `visit` with each phrase that the atoms start with, shortest first, and its number of
/// atoms. A key is in lower case, and has a space wherever a word ends.
pub(super) fn each_key(atoms: &[Atom], key: &mut String, mut visit: impl FnMut(&str, usize)) {
    key.clear();
    let mut needs_space = false;
    for (index, atom) in atoms.iter().enumerate().take(LONGEST_PHRASE) {
        if atom.is_optional() {
            continue;
        }
        if needs_space && atom.class != Class::Unspaced {
            key.push(' ');
        }
        needs_space = atom.class != Class::Unspaced;
        let word = atom.text.strip_prefix('0').filter(|rest| !rest.is_empty()).unwrap_or(atom.text);
        key.extend(word.chars().flat_map(char::to_lowercase).filter_map(folded));
        visit(key, index + 1);
    }
}

/// A letter without what sites spell in several ways: a separate accent, a joiner or a nukta.
fn folded(letter: char) -> Option<char> {
    match letter {
        '\u{300}'..='\u{36f}' | '\u{200c}' | '\u{200d}' | '\u{93c}' | '\u{9bc}' => None,
        '\u{95e}' => Some('फ'),
        '\u{9df}' => Some('য'),
        'ς' => Some('σ'),
        _ => Some(letter),
    }
}

/// The key of a whole phrase of a table.
pub(super) fn key_of(phrase: &str) -> Cow<'_, str> {
    if phrase.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return phrase.into();
    }
    let mut key = String::with_capacity(phrase.len());
    each_key(&atoms(&plain(phrase)), &mut key, |_, _| ());
    key.into()
}
