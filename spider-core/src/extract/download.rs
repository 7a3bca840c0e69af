//! A field whose URL the crawl downloads.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use url::Url;

use super::error::Result;
use super::item::text::{FromText, Text};

/// A file or an image that the crawl saves before it stores the item.
///
/// It is fetched after the pipeline, under the same politeness and guards as a page, and may be on
/// any domain. Its name is a hash of its URL, so one that is already in the folder is not fetched
/// again, unless a run with `--again` or `--refresh` finds that it has changed. A `data:` URL is
/// decoded. A web page that comes in place of the file, such as a login form, is an error. In a
/// feed it is an object with `url`, `path`, `sha256` and `error`.
///
/// ```
/// # use typed_spider::prelude::*;
/// #[derive(Item, serde::Serialize)]
/// struct Tea {
///     #[css("img.photo::attr(src)")]
///     photos: Vec<Download>,
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Download {
    url: Url,
    outcome: Arc<OnceLock<Outcome>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub path: Option<PathBuf>,
    pub sha256: Option<String>,
    pub error: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Written {
    url: Url,
    #[serde(flatten)]
    outcome: Outcome,
}

thread_local! {
    /// Serde already reaches every field of an item, however it is nested, so that is how an
    /// item's downloads are found.
    static NOTED: RefCell<Option<Vec<Download>>> = const { RefCell::new(None) };
}

/// The result of `serialize`, and the downloads that it met which are yet to be fetched.
pub(crate) fn noting_downloads<T>(serialize: impl FnOnce() -> T) -> (T, Vec<Download>) {
    NOTED.set(Some(Vec::new()));
    (serialize(), NOTED.take().unwrap_or_default())
}

impl Download {
    /// Where it is from.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Where it was saved. `None` until then, and if it failed.
    pub fn path(&self) -> Option<&Path> {
        self.outcome.get()?.path.as_deref()
    }

    /// The SHA-256 of its bytes, in hex.
    pub fn sha256(&self) -> Option<&str> {
        self.outcome.get()?.sha256.as_deref()
    }

    /// Why it could not be fetched, such as `HTTP 404`.
    pub fn error(&self) -> Option<&str> {
        self.outcome.get()?.error.as_deref()
    }

    /// Whether this was the first outcome.
    pub(crate) fn settle(&self, outcome: Outcome) -> bool {
        self.outcome.set(outcome).is_ok()
    }
}

impl From<Url> for Download {
    fn from(mut url: Url) -> Self {
        url.set_fragment(None);
        Self { url, outcome: Arc::default() }
    }
}

impl FromText for Download {
    fn from_text(text: &Text) -> Result<Self> {
        Url::from_text(text).map(Self::from)
    }
}

impl PartialEq for Download {
    fn eq(&self, other: &Self) -> bool {
        self.url == other.url
    }
}

impl Serialize for Download {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let outcome = self.outcome.get().cloned().unwrap_or_else(|| {
            NOTED.with_borrow_mut(|noted| {
                noted.iter_mut().for_each(|noted| noted.push(self.clone()))
            });
            Outcome::default()
        });
        Written { url: self.url.clone(), outcome }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Download {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Written { url, outcome } = Written::deserialize(deserializer)?;
        let is_settled = outcome.path.is_some() || outcome.error.is_some();
        let outcome = if is_settled { outcome.into() } else { OnceLock::new() };
        Ok(Self { url, outcome: Arc::new(outcome) })
    }
}
