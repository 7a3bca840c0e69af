//! Words and conventions from Unicode's CLDR 48.2, under the licence in `LICENSE-UNICODE`.
//!
//! `tools/cldr.py` writes the tables. They are text, which costs the compiler nothing, and each is
//! indexed when it is first needed. Tabs part the fields of a line.
//!
//! - `locales.txt`: a tag, its decimal mark, and the orders of its dates in numbers and with a
//!   month's name. A region is listed only if it differs from its language.
//! - `currencies.txt`: a code and its number of decimals; or a symbol, the code that it stands for
//!   if that is sure, and every code that it may stand for.
//! - `scales.txt`: the words for thousand, million and so on.
//! - `dates.txt`: a language, with `!` if it is widely used, and then each meaning with its phrases.
//!   `date/meaning.rs` reads the meanings.

use std::sync::LazyLock;

use foldhash::HashMap;

pub(super) const CURRENCIES: &str = include_str!("currencies.txt");
pub(super) const DATES: &str = include_str!("dates.txt");
pub(super) const SCALES: &str = include_str!("scales.txt");

/// How a language, or one region's form of it, writes numbers and dates.
#[derive(Clone, Copy)]
pub(super) struct Locale {
    pub decimal: char,
    /// Of a date in numbers, such as `dmy`.
    pub order: &'static str,
    /// Of a date with its month's name.
    pub named_order: &'static str,
}

impl Locale {
    /// From a tag as [`Page::language`](crate::extract::page::Page::language) gives it.
    pub fn of(tag: &str) -> Option<Self> {
        static ALL: LazyLock<HashMap<&str, Locale>> = LazyLock::new(|| {
            include_str!("locales.txt").lines().filter_map(Locale::parse).collect()
        });
        ALL.get(tag).or_else(|| ALL.get(language(tag))).copied()
    }

    fn parse(line: &'static str) -> Option<(&'static str, Self)> {
        let mut fields = line.split('\t');
        let tag = fields.next()?;
        let decimal = fields.next()?.chars().next()?;
        Some((tag, Self { decimal, order: fields.next()?, named_order: fields.next()? }))
    }
}

/// The `de` of `de-at`.
pub(super) fn language(tag: &str) -> &str {
    tag.split('-').next().unwrap_or_default()
}
