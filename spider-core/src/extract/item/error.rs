//! Why an item could not be read.

use std::fmt;

use url::Url;

use crate::extract::error::{quoted, without_password};

/// Every field of one item that was missing or did not convert.
///
/// ```text
/// could not read Film from https://films.example/42
///   score: "n/a" is not a number; add `re` to pick one out (selector `.rating::text`)
///   name: nothing matches (selector `h1::text`)
/// ```
#[derive(Clone, Debug)]
pub struct ExtractError {
    pub(super) item: &'static str,
    pub(super) row: Option<usize>,
    pub(super) url: Box<Url>,
    pub(super) fields: Vec<FieldError>,
}

/// One field of an [`ExtractError`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FieldError {
    /// The field, or the way to it through nested items, such as `offers[2].price`.
    pub field: String,
    /// The selector, or all of the field's fallbacks.
    pub selector: String,
    /// The text that was found, if any.
    pub value: Option<String>,
    /// What is wrong.
    pub reason: String,
}

impl ExtractError {
    /// The name of the item's type.
    pub fn item(&self) -> &'static str {
        self.item
    }

    /// The page's URL.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// The fields that failed, in the order of the struct.
    pub fn fields(&self) -> &[FieldError] {
        &self.fields
    }
}

impl fmt::Display for ExtractError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_SHOWN: usize = 50;
        let row = self.row.map(|index| format!("row {} of ", index + 1)).unwrap_or_default();
        write!(f, "could not read {} from {row}{}", self.item, without_password(&self.url))?;
        self.fields.iter().take(MOST_SHOWN).try_for_each(|field| write!(f, "\n  {field}"))?;
        match self.fields.len().saturating_sub(MOST_SHOWN) {
            0 => Ok(()),
            more => write!(f, "\n  and {more} more"),
        }
    }
}

impl fmt::Display for FieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.value.as_deref().map(|value| quoted(value) + " ").unwrap_or_default();
        write!(f, "{}: {value}{} (selector `{}`)", self.field, self.reason, self.selector)
    }
}

impl std::error::Error for ExtractError {}
