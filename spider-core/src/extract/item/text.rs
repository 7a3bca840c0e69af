//! Turning a matched text into a field's type.

use std::borrow::Cow;
use std::ops::Deref;

use url::Url;

use super::excerpt::{Excerpt, Provenance};
use super::source::Options;
use crate::extract::error::{Error, Result};
use crate::extract::page::Page;
use crate::extract::page::language::language_tag;

/// A type that a field, or a named group of a rule, can have.
///
/// Strings, numbers, prices, `bool`, `char`, [`Url`] and jiff's dates, times and durations
/// implement it.
///
/// ```
/// use typed_spider::prelude::*;
/// use typed_spider::{FromText, Text};
///
/// struct Cents(u64);
///
/// impl FromText for Cents {
///     fn from_text(text: &Text) -> Result<Self> {
///         Ok(Cents((f64::from_text(text)? * 100.0).round() as u64))
///     }
/// }
///
/// #[derive(Item)]
/// struct Offer {
///     #[css(".price", decimal = ',')]
///     price: Cents,
/// }
///
/// let page = Page::new(Url::parse("https://shop.example/")?, None, "<b class=price>4,50 &euro;</b>");
/// assert_eq!(Offer::extract(&page)?.price.0, 450);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be made from text",
    label = "this field gets the text of a match",
    note = "use a string, a number, a `Url` or a date; or add `parse = your_fn` or `json`; or implement `FromText`",
    note = "a row item needs a selector of elements, and takes no options that work on text"
)]
pub trait FromText: Sized {
    /// Converts the text. The error's message is shown after the text, so "is not a colour" reads well.
    ///
    /// # Errors
    /// If the text is not a value of the type.
    fn from_text(text: &Text) -> Result<Self>;
}

/// A value on its way to a field. It dereferences to `str`.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    pub(crate) text: &'a str,
    pub(crate) page: &'a Page,
    pub(crate) options: &'a Options,
    pub(crate) excerpt: Option<&'a Excerpt<'a>>,
}

impl<'a> Text<'a> {
    /// The page that it is from.
    pub fn page(&self) -> &'a Page {
        self.page
    }

    /// The field's `format` option.
    pub fn format(&self) -> Option<&'static str> {
        self.options.format
    }

    /// The field's `decimal` option, which is `.` by default. For a number of JSON it is always `.`.
    pub fn decimal(&self) -> char {
        if self.is_machine_number() { '.' } else { self.options.decimal() }
    }

    /// The currency that the page gives apart from the text, such as an offer's `priceCurrency`.
    pub fn currency(&self) -> Option<&'a str> {
        self.excerpt?.currency.as_deref().map(str::trim).filter(|currency| !currency.is_empty())
    }

    /// The field's language, or else the page's, in lower case: `de` or `de-at`.
    pub(crate) fn language(&self) -> Option<Cow<'a, str>> {
        match self.options.lang {
            Some(given) => language_tag(given).map(Cow::Owned),
            None => self.page.language().map(Cow::Borrowed),
        }
    }

    pub(crate) fn is_machine_number(&self) -> bool {
        self.excerpt.is_some_and(|excerpt| excerpt.is_machine_number)
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        self.text
    }
}

macro_rules! strings {
    ($($type:ty),*) => {$(
        impl FromText for $type {
            fn from_text(text: &Text) -> Result<Self> {
                Ok(text.text.to_owned().into())
            }
        }
    )*};
}
strings!(String, Box<str>, std::sync::Arc<str>, Cow<'static, str>);

impl FromText for char {
    fn from_text(text: &Text) -> Result<Self> {
        text.parse().map_err(|_| Error::new("is not one character"))
    }
}

impl FromText for bool {
    fn from_text(text: &Text) -> Result<Self> {
        let advice = "is not true or false, yes or no, or 1 or 0; add `parse` to say which texts \
                      are true, or `exists` to ask whether anything matches";
        let lower = text.to_ascii_lowercase();
        let schemas = ["https://schema.org/", "http://schema.org/"];
        let word = schemas.iter().find_map(|schema| lower.strip_prefix(schema)).unwrap_or(&lower);
        match word {
            "true" | "t" | "yes" | "y" | "on" | "1" => Ok(true),
            "false" | "f" | "no" | "n" | "off" | "0" => Ok(false),
            _ => Err(Error::new(advice)),
        }
    }
}

impl FromText for Url {
    fn from_text(text: &Text) -> Result<Self> {
        if text.trim().is_empty() {
            return Err(Error::new("is not a URL"));
        }
        let url = match text.excerpt.map(|excerpt| &excerpt.provenance) {
            Some(Provenance::Node(found)) => text.page.resolve_at(found, text),
            _ => text.page.resolve(text),
        };
        url.map_err(|error| Error::new(format!("is not a URL: {error}")))
    }
}
