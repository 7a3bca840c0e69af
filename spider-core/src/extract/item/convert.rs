//! How a match becomes a value, and how a field holds its values.

#![allow(missing_docs, reason = "public only for `__private`")]

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use typed_spider_select::data::{Integers, Leaves};

use super::field::Fields;
use super::origin::Count;
use super::source::{Source, Take};
use super::text::{FromText, Text};
use crate::extract::error::{Error, Result};
use crate::extract::json::{self, Mismatch};

/// How the error of a `parse` function starts.
pub(super) const NOT_PARSED: &str = "could not be parsed";

/// Reads strict JSON. With `true`, an array stands for many values.
type FromJson<T> = fn(&str, bool) -> Result<Vec<T>, Mismatch>;

/// How a match becomes a `T`.
pub enum Convert<T> {
    Text(fn(&Text) -> Result<T>),
    Json(FromJson<T>),
    /// As `Json`, for a type that would round an integer of more than 64 bits.
    AnyJson(FromJson<T>),
    Row(fn(&mut Fields) -> Option<T>),
}

impl<T> Convert<T> {
    pub(super) fn take(&self, source: &Source, count: Count) -> Take {
        let leaves = match self {
            Self::Row(_) => Leaves::Rows,
            _ if !source.gives_data() => Leaves::Texts,
            Self::Text(_) => Leaves::Texts,
            _ if count == Count::Column => Leaves::Elements,
            _ => Leaves::Whole,
        };
        let is_any = matches!(self, Self::AnyJson(_));
        let integers = if is_any { Integers::LongAsStrings } else { Integers::AsNumbers };
        Take { count, leaves, integers }
    }
}

/// A type that a field can have without options: text of some kind, or a row item.
#[diagnostic::on_unimplemented(
    message = "a field cannot hold `{Self}`",
    label = "no way to make this from a match",
    note = "use a string, a number, a `Url` or a date; or add `parse = your_fn` or `json`; or implement `FromText`",
    note = "if it is an item to read from each matched element, mark it `#[item(nested)]`"
)]
pub trait FieldType: Sized {
    /// The type itself if it is a nested item with fields that read their keys, and else `()`.
    type Keyed;
    const CONVERT: Convert<Self>;
}

/// Each selector asks this of its field's type, so that a forgotten selector is not read as a key.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has a field without a source, and a selector gives it markup",
    label = "this reads keys of data",
    note = "add `#[css(..)]` or `#[xpath(..)]` to each field of `{Self}`, or `#[json(..)]` if the element's text is JSON"
)]
pub trait NotKeyed {
    fn of_markup<T>(convert: Convert<T>) -> Convert<T> {
        convert
    }
}

#[diagnostic::do_not_recommend]
impl NotKeyed for () {}

#[diagnostic::do_not_recommend]
impl<T: FromText> FieldType for T {
    type Keyed = ();
    const CONVERT: Convert<Self> = Convert::Text(T::from_text);
}

#[diagnostic::do_not_recommend]
impl FieldType for serde_json::Value {
    type Keyed = ();
    const CONVERT: Convert<Self> = Convert::AnyJson(from_json);
}

/// How a field holds its values of type `T`.
#[diagnostic::on_unimplemented(
    message = "this gives `{T}`, but the field is `{Self}`",
    note = "the field may be `T`, `Option<T>`, `Vec<T>` or `Vec<Option<T>>`, where `parse` returns `T` or `Result<T, _>`"
)]
pub trait Shape<T>: Sized {
    const COUNT: Count = Count::Many;

    /// There is at least one value, and none is `None` unless the shape has gaps.
    fn build(values: Vec<Option<T>>) -> Option<Self>;
}

#[diagnostic::do_not_recommend]
impl<T> Shape<T> for T {
    const COUNT: Count = Count::One;

    fn build(values: Vec<Option<T>>) -> Option<Self> {
        values.into_iter().next()?
    }
}

#[diagnostic::do_not_recommend]
impl<T> Shape<T> for Option<T> {
    const COUNT: Count = Count::One;

    fn build(values: Vec<Option<T>>) -> Option<Self> {
        values.into_iter().next()
    }
}

#[diagnostic::do_not_recommend]
impl<T> Shape<T> for Vec<T> {
    fn build(values: Vec<Option<T>>) -> Option<Self> {
        values.into_iter().collect()
    }
}

#[diagnostic::do_not_recommend]
impl<T> Shape<T> for Option<Vec<T>> {
    fn build(values: Vec<Option<T>>) -> Option<Self> {
        Some(values.into_iter().collect())
    }
}

#[diagnostic::do_not_recommend]
impl<T> Shape<T> for Vec<Option<T>> {
    const COUNT: Count = Count::Column;

    fn build(values: Vec<Option<T>>) -> Option<Self> {
        Some(values)
    }
}

/// What a `parse` function gave. Where that is no `Result`, Rust takes the method of [`CannotFail`].
pub struct Parsed<R>(R);

impl<R> Parsed<R> {
    /// The bound gives a closure the type of its argument.
    pub fn of<'t>(text: &'t str, parse: impl FnOnce(&'t str) -> R) -> Self {
        Self(parse(text))
    }
}

impl<T, E: Display> Parsed<Result<T, E>> {
    /// Its error is worded to follow the text.
    pub fn result(self) -> Result<T> {
        self.0.map_err(|error| Error::new(format!("{NOT_PARSED}: {error:#}")))
    }
}

pub trait CannotFail<T> {
    fn result(self) -> Result<T>;
}

impl<T> CannotFail<T> for Parsed<T> {
    fn result(self) -> Result<T> {
        Ok(self.0)
    }
}

pub fn from_json<T: DeserializeOwned>(text: &str, many: bool) -> Result<Vec<T>, Mismatch> {
    if many && text.trim_start().starts_with('[') {
        json::strict(text).or_else(|error| Ok(vec![json::strict(text).or(Err(error))?]))
    } else {
        json::strict(text).map(|value| vec![value])
    }
}

/// The values in a text that `source` gave for a field of JSON.
pub(super) fn read_json<T>(
    text: &str,
    source: &Source,
    count: Count,
    convert: FromJson<T>,
) -> Result<Vec<T>> {
    let values = if source.gives_data() {
        let convert = |text: &str| convert(text, count == Count::Many);
        json::written(text, &convert).or_else(|error| {
            // A string may hold JSON, and schema.org allows a list wherever it allows one value.
            let retried = match text.as_bytes() {
                [b'"', ..] => {
                    json::strict::<String>(text).and_then(|inner| json::loose(&inner, &convert))
                }
                [b'[', ..] if source.origin.is_schema() && count == Count::One => {
                    json::strict::<Vec<Box<RawValue>>>(text).and_then(|all| {
                        all.first().map_or(Ok(Vec::new()), |first| convert(first.get()))
                    })
                }
                _ => return Err(error),
            };
            retried.or(Err(error))
        })
    } else {
        json::loose(text, &|text| convert(text, count != Count::One))
    };
    values.map_err(|error| Error::new(format!("is not the expected JSON: {error}")))
}
