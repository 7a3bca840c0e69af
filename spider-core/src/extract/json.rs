//! JSON with errors that say which field is wrong.

use serde::de::DeserializeOwned;

use super::error::{Error, Result};
use super::page::Page;

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    // Tracking the path has a cost, so only a text that has failed is read that way.
    serde_json::from_str(text).map_err(|error| {
        let tracked =
            serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(text));
        match tracked.err().filter(|tracked| tracked.path().iter().len() > 0) {
            Some(tracked) => Error::new(format!("at `{}`: {error}", tracked.path())),
            None => error.into(),
        }
    })
}

impl Page {
    /// The body as JSON.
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
        // JSON is UTF-8 even where a server calls it HTML, and the first bytes may be a BOM.
        let body = self.body().strip_prefix(b"\xef\xbb\xbf").unwrap_or(self.body());
        let text = std::str::from_utf8(body).unwrap_or_else(|_| self.text());
        parse(text)
            .map_err(|error| Error::new(format!("the body is not the expected JSON: {error}")))
    }
}
