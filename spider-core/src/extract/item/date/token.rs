//! A text as numbers, marks and words, each word with all that it may mean.

use std::ops::Range;

use super::atom::{self, Atom, Class};
use super::meaning::Meaning;
use super::vocabulary::Vocabulary;

#[derive(Clone)]
pub(super) struct Token<'a> {
    /// A number has only its digits here, without the ending of an ordinal.
    pub text: &'a str,
    pub range: Range<usize>,
    pub kind: Kind,
    pub meanings: Vec<Meaning>,
    /// Whether a space comes before it.
    pub is_spaced: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Number,
    Ordinal,
    Word,
    Mark,
}

impl Token<'_> {
    /// Takes the place of tokens that have been read.
    pub const GAP: Token<'static> =
        Token { text: ",", range: 0..0, kind: Kind::Mark, meanings: Vec::new(), is_spaced: true };

    pub fn has_digits(&self) -> bool {
        matches!(self.kind, Kind::Number | Kind::Ordinal)
    }

    /// Its value, if it is a plain number with so many digits.
    pub fn number<T: std::str::FromStr>(
        &self,
        digits: impl std::ops::RangeBounds<usize>,
    ) -> Option<T> {
        let fits = self.kind == Kind::Number && digits.contains(&self.text.len());
        self.text.parse().ok().filter(|_| fits)
    }

    pub fn is_mark(&self, marks: &str) -> bool {
        self.kind == Kind::Mark && marks.contains(self.text)
    }

    pub fn means(&self, meaning: Meaning) -> bool {
        self.meanings.contains(&meaning)
    }

    /// Its meanings of one kind.
    pub fn all<T>(&self, kind: fn(Meaning) -> Option<T>) -> impl Iterator<Item = T> {
        self.meanings.iter().copied().filter_map(kind)
    }

    pub fn can_be<T>(&self, kind: fn(Meaning) -> Option<T>) -> bool {
        self.all(kind).next().is_some()
    }

    pub fn is_unknown(&self) -> bool {
        self.kind == Kind::Word && self.meanings.is_empty()
    }

    /// Whether it is a mark, or a word that adds nothing.
    pub fn is_padding(&self) -> bool {
        self.kind == Kind::Mark || self.meanings.iter().any(|meaning| meaning.is_padding())
    }
}

/// The tokens of a [plain](atom::plain) text. A word is the longest phrase that is known.
pub(super) fn tokens<'a>(text: &'a str, vocabulary: Vocabulary) -> Vec<Token<'a>> {
    let atoms = atom::atoms(text);
    let mut tokens: Vec<Token> = Vec::with_capacity(atoms.len());
    let mut key = String::new();
    let mut at = 0;
    while let Some(first) = atoms.get(at) {
        let mut length = 1;
        let mut meanings = Vec::new();
        if may_start_phrase(&atoms, at) {
            // "2 tahun lalu" is two years ago, though "tahun lalu" alone is last year.
            let has_count = tokens.last().is_some_and(|last| last.kind == Kind::Number);
            atom::each_key(&atoms[at..], &mut key, |key, atoms| {
                let mut found = vocabulary.meanings(key);
                found.retain(|meaning| !(has_count && matches!(meaning, Meaning::Shift(..))));
                if !found.is_empty() {
                    (meanings, length) = (found, atoms);
                }
            });
        }
        if meanings.is_empty() && first.class == Class::Letters {
            atom::each_key(&[*first], &mut key, |key, _| meanings = vocabulary.completions(key));
        }
        let kind = match first.class {
            Class::Digits if meanings.is_empty() => Kind::Number,
            Class::Mark => Kind::Mark,
            _ => Kind::Word,
        };
        let range = first.start..atoms[at + length - 1].end();
        let is_spaced = at == 0 || atoms[at - 1].end() < first.start;
        push(&mut tokens, Token { text: &text[range.clone()], range, kind, meanings, is_spaced });
        at += length;
    }
    tokens
}

/// A number starts a phrase such as `3月`, unless it ends a date or a time, as in `2020/1/3 月`.
fn may_start_phrase(atoms: &[Atom], at: usize) -> bool {
    match (&atoms[..at], atoms[at].class) {
        (_, Class::Mark) => false,
        ([.., number, mark], Class::Digits)
            if number.class == Class::Digits && matches!(mark.text, "/" | "." | "-" | ":") =>
        {
            false
        }
        (_, Class::Digits) => {
            atoms.get(at + 1).is_some_and(|next| !next.text.is_ascii() || next.text == "-")
        }
        _ => true,
    }
}

/// Adds a token, or makes it the ending of an ordinal such as `3rd` or `3-го`.
fn push<'a>(tokens: &mut Vec<Token<'a>>, token: Token<'a>) {
    if token.means(Meaning::Ordinal) && !token.is_spaced {
        let has_hyphen = tokens.last().is_some_and(|last| last.is_mark("-:.") && !last.is_spaced);
        let length = tokens.len() - usize::from(has_hyphen);
        if let Some(number) =
            tokens[..length].last_mut().filter(|last| last.number::<i8>(1..=2).is_some())
        {
            number.kind = Kind::Ordinal;
            number.range.end = token.range.end;
            tokens.truncate(length);
            return;
        }
    }
    tokens.push(token);
}
