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
        raw: false,
        html: false,
        markdown: false,
        squash: false,
        readable: false,
        all: false,
        after_join: false,
        absolute: false,
    };

    pub(crate) fn decimal(&self) -> char {
        self.decimal.unwrap_or('.')
    }
}
