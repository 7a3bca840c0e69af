//! The crawl, in layers. `docs/architecture.md` says which may import which.

pub(crate) mod base;
pub(crate) mod engine;
pub(crate) mod feed;
pub(crate) mod formats;
pub(crate) mod net;
pub(crate) mod run;
pub(crate) mod settings;
pub(crate) mod spider;
pub(crate) mod store;
pub(crate) mod summary;
