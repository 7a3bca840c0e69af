//! The crawl. A page travels one way: store, visit (fetch, route, callbacks), one commit, feeds.

mod arrival;
mod block_pages;
mod changes;
mod check;
mod closing;
mod context;
mod coordinator;
mod crashes;
mod file_type;
mod files;
mod frontier;
mod inbox;
mod item_limit;
mod keys;
mod known_links;
mod lifecycle;
mod links;
mod login;
mod output;
mod page_record;
mod process;
mod repeats;
#[cfg(feature = "repair")]
mod revisit;
mod router;
mod runs;
mod samples;
mod scan;
mod seeds;
mod sessions;
mod sitemaps;
mod traps;
mod visit;

pub(crate) use check::Checked;
pub(crate) use context::Engine;
pub(crate) use lifecycle::{Plan, start};
#[cfg(feature = "repair")]
pub(crate) use revisit::Kept;
