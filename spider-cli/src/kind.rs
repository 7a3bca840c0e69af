//! The types that `--as` names, and a value of any of them.

use std::fmt::Display;

use clap::ValueEnum;
use serde::Serialize;
use serde_json::Value;
use typed_spider::__private::Convert;
use typed_spider::jiff::{self, civil};
use typed_spider::{Decimal, FromText, Price, Url};

/// A converted value, as a person reads it and as a feed writes it.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Shown {
    #[serde(skip)]
    pub text: String,
    json: Value,
}

impl Shown {
    pub fn of(value: impl Serialize + Display) -> Self {
        Self { text: value.to_string(), json: serde_json::to_value(value).unwrap_or_default() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "lower")]
pub enum Kind {
    #[value(alias = "text")]
    String,
    #[value(aliases = ["int", "i64"])]
    Integer,
    #[value(aliases = ["number", "f64"])]
    Float,
    Decimal,
    Price,
    Bool,
    Url,
    Date,
    Time,
    DateTime,
    Timestamp,
    Zoned,
    Duration,
    Json,
}

impl Kind {
    /// Its name in Rust, and how a field of that type is read. JSON is not read from text.
    pub fn field(self) -> (&'static str, Option<Convert<Shown>>) {
        fn from_text<T: FromText + Serialize + Display>() -> Option<Convert<Shown>> {
            Some(Convert::Text(|text| T::from_text(text).map(Shown::of)))
        }
        match self {
            Self::String => ("String", from_text::<String>()),
            Self::Integer => ("i64", from_text::<i64>()),
            Self::Float => ("f64", from_text::<f64>()),
            Self::Decimal => ("Decimal", from_text::<Decimal>()),
            Self::Price => ("Price", from_text::<Price>()),
            Self::Bool => ("bool", from_text::<bool>()),
            Self::Url => ("Url", from_text::<Url>()),
            Self::Date => ("jiff::civil::Date", from_text::<civil::Date>()),
            Self::Time => ("jiff::civil::Time", from_text::<civil::Time>()),
            Self::DateTime => ("jiff::civil::DateTime", from_text::<civil::DateTime>()),
            Self::Timestamp => ("jiff::Timestamp", from_text::<jiff::Timestamp>()),
            Self::Zoned => ("jiff::ZonedDateTime", from_text::<jiff::ZonedDateTime>()),
            Self::Duration => ("jiff::SignedDuration", from_text::<jiff::SignedDuration>()),
            Self::Json => ("serde_json::Value", None),
        }
    }
}
