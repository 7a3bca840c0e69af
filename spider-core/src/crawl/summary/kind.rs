//! What sort of thing a text is, by its shape alone and in any language.
//!
//! A kind need not be the right name for a value. It must only stay the same while the value changes
//! in the usual ways, such as `$9.99` to `$1,200` or `950 g` to `1 kg`.

use serde::{Deserialize, Serialize};

/// In characters. A text between these lengths may be taken for a short one or a long one.
const SHORT: usize = 60;
const LONG: usize = 250;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    /// `Cedar & Sons`
    Words,
    /// `Tea 100`
    WordsAndDigits,
    Sentence,
    Prose,
    /// `T-100`
    Code,
    Number,
    Price,
    /// `150 g`, `2-3 days`, `20%`
    Measure,
    /// Or a time of day.
    Date,
    Link,
    Email,
    /// `-`, `★★★`
    Signs,
}

impl Kind {
    pub fn of(text: &str) -> Self {
        let text = text.trim();
        let has_space = || text.contains(char::is_whitespace);
        let starts = ["http://", "https://", "www.", "/", "data:"];
        if starts.iter().any(|start| text.starts_with(start)) && !has_space() {
            return Self::Link;
        }
        if text.len() > SHORT {
            let length = text.chars().take(LONG + 1).count();
            if length > SHORT {
                return if length > LONG { Self::Prose } else { Self::Sentence };
            }
        }
        if text.split_once('@').is_some_and(|(_, host)| host.contains('.')) && !has_space() {
            return Self::Email;
        }
        let shape = Shape::of(text);
        if shape.numbers == 0 {
            return if shape.words == 0 { Self::Signs } else { Self::Words };
        }
        if shape.has_currency && shape.words <= 3 {
            Self::Price
        } else if shape.is_date() {
            Self::Date
        } else if shape.words == 0 && !shape.has_unit_sign {
            Self::Number
        } else if shape.starts_with_number && shape.words <= 3 && (shape.words < 2 || has_space()) {
            Self::Measure
        } else if has_space() || !text.is_ascii() {
            Self::WordsAndDigits
        } else {
            Self::Code
        }
    }

    pub fn is_text(self) -> bool {
        self <= Self::Prose
    }

    /// Whether a value may go from one kind to the other and still be the same sort of thing.
    pub fn is_like(self, other: Self) -> bool {
        match (self.min(other), self.max(other)) {
            (Self::Words | Self::WordsAndDigits, Self::Prose) => false,
            (first, second) => first == second || second.is_text(),
        }
    }

    pub fn plural(self) -> &'static str {
        match self {
            Self::Words | Self::WordsAndDigits => "words",
            Self::Sentence => "sentences",
            Self::Prose => "long texts",
            Self::Code => "codes",
            Self::Number => "numbers",
            Self::Price => "prices",
            Self::Measure => "quantities",
            Self::Date => "dates or times",
            Self::Link => "links",
            Self::Email => "email addresses",
            Self::Signs => "signs",
        }
    }
}

/// A short text as runs of digits and runs of letters.
#[derive(Default)]
struct Shape {
    numbers: usize,
    words: usize,
    starts_with_number: bool,
    has_currency: bool,
    has_unit_sign: bool,
    has_year: bool,
    /// How many numbers have one or two digits, as a day or an hour has.
    small_numbers: usize,
    has_clock: bool,
}

impl Shape {
    fn of(text: &str) -> Self {
        let mut shape = Self::default();
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            let end_of = |is_in: fn(char) -> bool| rest.find(|c| !is_in(c)).unwrap_or(rest.len());
            let mut length = first.len_utf8();
            if first.is_numeric() {
                length = end_of(char::is_numeric);
                shape.add_number(&rest[..length], &rest[length..]);
            } else if first.is_alphabetic() {
                length = end_of(char::is_alphabetic);
                shape.has_currency |= CURRENCY_WORDS.contains(&&rest[..length]);
                shape.words += 1;
            } else {
                shape.has_currency |= matches!(first, '$' | '¢'..='¥' | '฿' | '₠'..='₿' | '￥');
                shape.has_unit_sign |= matches!(first, '%' | '°' | '″' | '℃');
            }
            rest = &rest[length..];
        }
        shape
    }

    fn add_number(&mut self, digits: &str, after: &str) {
        let is_small = digits.len() <= 2;
        self.starts_with_number |= self.words == 0;
        self.numbers += 1;
        self.small_numbers += usize::from(is_small);
        self.has_year |=
            digits.len() == 4 && (digits.starts_with("19") || digits.starts_with("20"));
        self.has_clock |=
            is_small && matches!(after.as_bytes(), [b':', b'0'..=b'5', b'0'..=b'9', ..]);
    }

    fn is_date(&self) -> bool {
        let has_day = self.small_numbers >= 2 || self.small_numbers == 1 && self.words > 0;
        self.words <= 4 && (self.has_clock || self.has_year && has_day)
    }
}

/// The commonest currencies that are written in letters. A price in another counts as a quantity.
const CURRENCY_WORDS: &[&str] = &[
    "USD", "EUR", "GBP", "CHF", "CAD", "AUD", "JPY", "CNY", "INR", "SEK", "NOK", "DKK", "PLN",
    "CZK", "kr", "zł", "Kč", "Ft", "lei", "TL", "Rs", "Rp", "руб", "грн", "元", "円", "원",
];
