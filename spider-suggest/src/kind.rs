//! The type of a field, from its values.

use typed_spider_core::jiff::{SignedDuration, Timestamp, civil};
use typed_spider_core::{Page, Price, Url};

use crate::source::Source;
use crate::text::{has_digit, words};

/// The names of fields whose digits are no quantity.
const CODES: &str = "asin barcode code ean gtin isbn issn model mpn name phone postcode sku tel \
    telephone title upc version zip";

/// The type of a field's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the type of its name")]
pub enum Kind {
    String,
    Integer,
    Float,
    Price,
    Url,
    Date,
    Timestamp,
    Duration,
}

impl Kind {
    /// Its name in a module that imports the prelude.
    pub fn rust(self) -> &'static str {
        match self {
            Self::String => "String",
            Self::Integer => "i64",
            Self::Float => "f64",
            Self::Price => "Price",
            Self::Url => "Url",
            Self::Date => "typed_spider::jiff::civil::Date",
            Self::Timestamp => "typed_spider::jiff::Timestamp",
            Self::Duration => "typed_spider::jiff::SignedDuration",
        }
    }

    /// The narrowest type that all the values look like, and that a field reads on each page with
    /// the source that has a value there. With it comes the option that it needs, if any.
    pub(crate) fn infer(
        field: &str,
        values: &[&str],
        readers: &[(Source, &Page)],
    ) -> (Self, Option<(&'static str, &'static str)>) {
        let words = words(field);
        let is_code = words.iter().any(|word| CODES.split(' ').any(|code| code == word));
        let is_link = |(source, _): &(Source, _)| {
            let ends = ["::attr(href)", "::attr(src)", "@href", "@src"];
            let is_address = ends.iter().any(|end| source.arguments[0].ends_with(end));
            source.is_link || is_address && source.options.is_empty()
        };
        let is_price = words.iter().any(|word| matches!(&**word, "price" | "cost"));
        let looks = |kind: Self| match kind {
            Self::Url if readers.iter().all(is_link) => true,
            Self::Price if is_price => values.iter().all(|value| is_terse(value, 3, 1)),
            _ => {
                (!is_code || kind == Self::Url) && values.iter().all(|value| kind.looks_like(value))
            }
        };
        let kinds = [
            Self::Url,
            Self::Duration,
            Self::Timestamp,
            Self::Date,
            Self::Price,
            Self::Integer,
            Self::Float,
        ];
        for kind in kinds.into_iter().filter(|&kind| !readers.is_empty() && looks(kind)) {
            let reads = |option: Option<(&'static str, &str)>| {
                readers.iter().all(|(source, page)| match option {
                    Some((name, value)) => kind.reads(&source.clone().with(name, value), page),
                    None => kind.reads(source, page),
                })
            };
            // A day of 13 or more shows the order, which a later page may need.
            let is_in_numbers = |value: &&str| {
                !value.contains(char::is_alphabetic) && value.find(['-', '/', '.']) < Some(3)
            };
            if kind == Self::Date && values.iter().all(is_in_numbers) {
                let orders = ["dmy", "mdy"].map(|order| Some(("order", order)));
                if let [order] =
                    orders.into_iter().filter(|&order| reads(order)).collect::<Vec<_>>()[..]
                {
                    return (kind, order);
                }
            }
            if reads(None) {
                return (kind, None);
            }
        }
        (Self::String, None)
    }

    /// The readers find a number or a date in a longer text, but a type is proposed only for a
    /// value that has little else.
    fn looks_like(self, value: &str) -> bool {
        let digits = value.strip_prefix('-').unwrap_or(value);
        let is_number = has_digit(digits)
            && digits.len() < 12
            && digits.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | ','))
            && !(digits.starts_with('0') && digits[1..].starts_with(|c: char| c.is_ascii_digit()));
        match self {
            Self::String => true,
            Self::Integer => is_number && !digits.contains('.'),
            Self::Float => is_number,
            Self::Price => is_terse(value, 3, 1) && has_currency(value),
            Self::Url => {
                value.starts_with("http") && !value.contains(' ') && Url::parse(value).is_ok()
            }
            Self::Date => {
                is_terse(value, 24, 3) && !value.contains(':') && !is_number && value.len() >= 8
                    || is_dotted_date(value)
            }
            Self::Timestamp => value.parse::<Timestamp>().is_ok(),
            Self::Duration => value.starts_with("PT") && value.parse::<SignedDuration>().is_ok(),
        }
    }

    fn reads(self, source: &Source, page: &Page) -> bool {
        match self {
            Self::String => true,
            Self::Integer => source.read::<i64>(page).is_some(),
            Self::Float => source.read::<f64>(page).is_some(),
            Self::Price => source.read::<Price>(page).is_some(),
            Self::Url => source.read::<Url>(page).is_some(),
            Self::Date => source.read::<civil::Date>(page).is_some(),
            Self::Timestamp => source.read::<Timestamp>(page).is_some(),
            Self::Duration => source.read::<SignedDuration>(page).is_some(),
        }
    }
}

/// Whether it has a digit, and at most so many letters and words.
fn is_terse(value: &str, letters: usize, words: usize) -> bool {
    let own = value.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    has_digit(value) && own.clone().count() <= words && own.flat_map(str::chars).count() <= letters
}

fn is_dotted_date(value: &str) -> bool {
    let lengths: Vec<_> = value.split('.').map(str::len).collect();
    matches!(lengths[..], [1 | 2, 1 | 2, 4] | [4, 1 | 2, 1 | 2])
}

fn has_currency(value: &str) -> bool {
    let Ok(url) = Url::parse("about:blank") else { return false };
    let price = Page::new(url, None, "").convert_text::<Price>(value);
    price.is_ok_and(|price| price.currency.is_some())
}
