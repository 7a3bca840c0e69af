//! What an attribute asks for, beside its source.

#![allow(missing_docs, reason = "public only for `__private`")]

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub join: Option<&'static str>,
    pub format: Option<&'static str>,
    pub zone: Option<&'static str>,
    pub lang: Option<&'static str>,
    /// `dmy`, `mdy` or `ymd`.
    pub order: Option<&'static str>,
    pub decimal: Option<char>,
    /// The texts that stand for no value.
    pub null: &'static [&'static str],
    pub raw: bool,
    pub html: bool,
    pub markdown: bool,
    pub squash: bool,
    pub readable: bool,
    /// Whether `re` gives every match in a value.
    pub all: bool,
    /// Whether `re` runs on the joined text.
    pub after_join: bool,
    /// Whether it starts at the page, even in a row.
    pub absolute: bool,
}

impl Options {
    pub const NONE: Self = Self {
        join: None,
        format: None,
        zone: None,
        lang: None,
        order: None,
        decimal: None,
        null: &[],
        raw: false,
        html: false,
        markdown: false,
        squash: false,
        readable: false,
        all: false,
        after_join: false,
        absolute: false,
    };

    /// Whether the text is neither empty nor `null`.
    pub(crate) fn is_value(&self, text: &str) -> bool {
        !text.is_empty() && !self.is_null(text)
    }

    pub(crate) fn decimal(&self) -> char {
        self.decimal.unwrap_or('.')
    }

    /// Whether `null` names the text, in any letter case.
    pub(crate) fn is_null(&self, text: &str) -> bool {
        fn lower(text: &str) -> impl Iterator<Item = char> {
            text.trim().chars().flat_map(char::to_lowercase)
        }
        self.null.iter().any(|null| lower(null).eq(lower(text)))
    }
}
