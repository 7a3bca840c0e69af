//! Currencies as sites print them, and what each says of a price's decimals.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::extract::item::cldr;
use crate::extract::item::script::joins_word;

/// No symbol has more characters.
const LONGEST: usize = 10;

/// How many decimals the prices in a currency have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Decimals {
    None,
    Two,
    Three,
}

#[derive(Clone, Copy)]
pub(super) struct Currency<'a> {
    pub printed: &'a str,
    /// The ISO code, if it is sure.
    pub code: Option<&'static str>,
    /// Every code that it may have, with spaces between.
    candidates: &'static str,
}

#[derive(Default)]
struct Table {
    symbols: HashMap<&'static str, Currency<'static>>,
    decimals: HashMap<&'static str, Decimals>,
}

/// CLDR's symbols, and then in the same form the words that it lacks or has too narrow a meaning
/// for. One in lower case matches in any case.
static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    for line in cldr::CURRENCIES.lines().chain(include_str!("currency_words.txt").lines()) {
        let Some((printed, rest)) = line.split_once('\t') else { continue };
        let (code, candidates) = rest.split_once('\t').unwrap_or((printed, printed));
        let code = Some(code).filter(|code| !code.is_empty());
        table.symbols.insert(printed, Currency { printed, code, candidates });
        match rest {
            "0" => table.decimals.insert(printed, Decimals::None),
            "3" => table.decimals.insert(printed, Decimals::Three),
            _ => None,
        };
    }
    table
});

/// Unicode's currency symbols, but for the cent's, which changes what the number means.
pub(super) fn is_sign(character: char) -> bool {
    matches!(character, '\u{20a0}'..='\u{20cf}' | '$' | '£' | '¤' | '¥' | '֏' | '؋' | '৲' | '৳')
        || matches!(character, '૱' | '௹' | '฿' | '៛' | '﷼' | '﹩' | '＄' | '￡' | '￥' | '￦')
}

impl<'a> Currency<'a> {
    /// The currency that all of `printed` names.
    pub fn named(printed: &'a str) -> Option<Self> {
        let symbols = &TABLE.symbols;
        let known = symbols.get(printed).or_else(|| {
            let is_word = printed.len() > 1 && printed.starts_with(char::is_uppercase);
            symbols.get(&*is_word.then(|| printed.to_lowercase())?)
        });
        let mut characters = printed.chars();
        let is_lone_sign = characters.next().is_some_and(is_sign) && characters.next().is_none();
        let other = is_lone_sign.then_some(Self { printed, code: None, candidates: "" });
        known.map(|known| Self { printed, ..*known }).or(other)
    }

    /// The longest that `text` starts with.
    pub fn at_start(text: &'a str) -> Option<Self> {
        let ends = text.char_indices().take(LONGEST).take_while(|(_, c)| !c.is_ascii_digit());
        let ends = ends.map(|(at, c)| at + c.len_utf8()).filter(|&end| is_boundary(text, end));
        ends.filter_map(|end| Self::named(&text[..end])).last()
    }

    /// The longest that `text` ends with.
    pub fn at_end(text: &'a str) -> Option<Self> {
        let starts = text.char_indices().rev().take(LONGEST);
        let starts = starts.take_while(|(_, c)| !c.is_ascii_digit());
        let starts = starts.map(|(at, _)| at).filter(|&start| is_boundary(text, start));
        starts.filter_map(|start| Self::named(&text[start..])).last()
    }

    /// The code if it is sure, and otherwise as printed.
    pub fn name(&self) -> &'a str {
        self.code.unwrap_or(self.printed)
    }

    /// Whether it is one letter, such as the `L` of `5 L`, which is more often a unit or a size.
    pub fn is_letter(&self) -> bool {
        self.printed.len() == 1 && !self.has_sign() && self.code.is_none()
    }

    /// Whether it has a sign, and so cannot be an ordinary word.
    pub fn has_sign(&self) -> bool {
        self.printed.contains(is_sign)
    }

    /// What the two name together, as `$` and `CAD` do. `None` if they disagree.
    pub fn with(self, other: Self) -> Option<Self> {
        let narrows = |wide: &Self, narrow: &Self| {
            narrow.code.is_some_and(|code| wide.candidates.contains(code))
        };
        let is_shared = || self.candidates.split(' ').any(|code| other.candidates.contains(code));
        if narrows(&self, &other) {
            Some(other)
        } else {
            let are_unsure = self.code.is_none() && other.code.is_none();
            (narrows(&other, &self) || are_unsure && is_shared()).then_some(self)
        }
    }

    /// Whether the two cannot be one currency.
    pub fn differs_from(self, other: Self) -> bool {
        self.name() != other.name() && self.with(other).is_none()
    }

    /// Two, unless everything that it may stand for has another number.
    pub fn decimals(&self) -> Decimals {
        let of = |code| TABLE.decimals.get(code).copied().unwrap_or(Decimals::Two);
        let all = || self.code.unwrap_or(self.candidates).split(' ').map(of);
        if all().all(|decimals| decimals == Decimals::None) {
            Decimals::None
        } else if all().any(|decimals| decimals == Decimals::Three) {
            Decimals::Three
        } else {
            Decimals::Two
        }
    }
}

/// Whether a symbol may start or end here, which is anywhere but inside a word.
fn is_boundary(text: &str, at: usize) -> bool {
    !(text[..at].ends_with(joins_word) && text[at..].starts_with(joins_word))
}
