//! Why a feed cannot be written.

use std::fmt;
use std::path::Path;

use crate::crawl::base::CrawlError;
use crate::extract::{Column, Schema, with_causes};

pub(super) type Result<T = (), E = FeedError> = std::result::Result<T, E>;

pub(super) enum FeedError {
    /// The feed is not one that this command may write to.
    Refused(String),
    Failed(String),
    /// Trying again may help.
    Transient(String),
    /// The reader of standard output has had enough.
    Closed,
}

impl<E: std::error::Error> From<E> for FeedError {
    fn from(error: E) -> Self {
        Self::Failed(with_causes(&error))
    }
}

impl fmt::Display for FeedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refused(reason) | Self::Failed(reason) | Self::Transient(reason) => reason,
            Self::Closed => "it was closed",
        })
    }
}

impl FeedError {
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Transient(_))
    }

    pub fn in_use() -> Self {
        Self::Refused("another crawl is writing it".into())
    }

    pub fn disturbed(path: &Path) -> Self {
        Self::Failed(format!(
            "another program has removed, replaced or changed {} during the crawl, so it may lack items",
            path.display()
        ))
    }

    /// A file can gain columns, but new rows would have nothing for one that the item lacks.
    pub fn unless_columns_of(found: &[String], schema: &Schema) -> Result {
        let kept = schema.names().filter(|name| found.iter().any(|found| found == name));
        let fits = !found.is_empty() && kept.count() == found.len();
        if fits { Ok(()) } else { Err(Self::other_columns(found, schema)) }
    }

    pub fn other_columns(found: &[String], schema: &Schema) -> Self {
        let wanted: Vec<_> = schema.names().collect();
        Self::Refused(format!(
            "it has the columns {found:?}, but {} has {wanted:?}; choose another feed",
            schema.name
        ))
    }

    pub fn other_type(schema: &Schema, column: &Column, found: &str, wanted: &str) -> Self {
        Self::Refused(format!(
            "its column `{0}` is {found}, but {1}.{0} needs {wanted}; \
             change the column's type, or choose another feed",
            column.name, schema.name
        ))
    }

    pub fn into_error(self, feed: &str) -> CrawlError {
        if matches!(self, Self::Refused(_)) {
            CrawlError::usage(format!("will not write {feed}: {self}"))
        } else {
            CrawlError::failed(format!("cannot write {feed}: {self}"))
        }
    }
}
