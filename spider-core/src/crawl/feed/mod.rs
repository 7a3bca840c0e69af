//! Feeds. Each is written from the store's log of committed items, and remembers how far it is.

mod columns;
mod csv;
mod database;
mod disk;
mod error;
mod feeds;
mod file;
mod interface;
mod json;
mod key_index;
mod layout;
mod limits;
mod mark;
#[cfg(feature = "parquet")]
mod parquet;
mod position;
#[cfg(feature = "postgres")]
mod postgres;
pub(crate) mod row;
mod sql;
mod sqlite;
mod syntax;
mod table;
mod tabular;

pub(crate) use feeds::{CheckedFeeds, Feeds, OldFeeds};
pub(crate) use limits::check_limits;
