//! JSON for serde, as sites write it, with errors that say which field is wrong.

use std::fmt;

use serde::de::DeserializeOwned;
use typed_spider_select::data::{Datum, Integers, Json, unreadable_before};

use super::error::{Error, Result};
use super::page::Page;

/// Why a text is not a value of some type.
#[derive(Debug)]
pub struct Mismatch {
    /// The way to the bad field.
    path: Option<String>,
    reason: String,
    /// Where serde stopped, unless it was at a value of the wrong type.
    bad_column: Option<usize>,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.iter().try_for_each(|path| write!(f, "at `{path}`: "))?;
        f.write_str(&self.reason)
    }
}

type Read<'r, T> = &'r dyn Fn(&str) -> Result<T, Mismatch>;

/// For JSON that this crate wrote.
pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    strict(text).map_err(|error| Error::new(error.to_string()))
}

pub(crate) fn strict<T: DeserializeOwned>(text: &str) -> Result<T, Mismatch> {
    // Tracking the path has a cost, so only a text that has failed is read that way.
    serde_json::from_str(text).map_err(|error| {
        let tracked =
            serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(text));
        let tracked = tracked.err().filter(|tracked| tracked.path().iter().len() > 0);
        Mismatch {
            path: tracked.map(|tracked| tracked.path().to_string()),
            reason: error.to_string(),
            bad_column: (!error.is_data()).then(|| error.column()),
        }
    })
}

/// Reads what [`Datum::to_json`] wrote. A place in that text would mean nothing to the user.
pub(crate) fn written<T>(text: &str, read: Read<T>) -> Result<T, Mismatch> {
    read(text).map_err(|error| {
        let reason = match error.bad_column.and_then(|column| unreadable_before(text, column)) {
            Some(reason) => format!("it {reason}"),
            None => {
                error.reason.rsplit_once(" at line ").map_or(&*error.reason, |(all, _)| all).into()
            }
        };
        Mismatch { reason, ..error }
    })
}

/// Reads a site's text. Most are strict, and those cost no more than serde does.
pub(crate) fn loose<T>(text: &str, read: Read<T>) -> Result<T, Mismatch> {
    read(text).or_else(|first| {
        let json =
            Json::read(text).map_err(|reason| Mismatch { path: None, reason, bad_column: None });
        let strict = json.map(|json| Datum::from(json.root()).to_json(Integers::AsNumbers));
        let value = strict.and_then(|strict| written(&strict, read));
        if first.bad_column.is_some() { value } else { value.or(Err(first)) }
    })
}

impl Page {
    /// The body as JSON, which may be as loose as the `json` source of an item allows.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// # use std::collections::HashMap;
    /// # let url = Url::parse("https://shop.example/api")?;
    /// let page = Page::new(url, Some("application/json"), r#"{"ids": [1, "two"]}"#);
    /// let error = page.json::<HashMap<String, Vec<u32>>>().unwrap_err();
    /// assert!(error.to_string().contains("at `ids[1]`"));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If it is not JSON, or does not fit `T`. The message has the path of the bad field.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        loose(self.json_text(), &strict)
            .map_err(|error| Error::new(format!("the body is not the expected JSON: {error}")))
    }
}
