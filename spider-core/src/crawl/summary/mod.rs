//! What a crawl has done, and whether that was its job.

mod counts;
mod status;
mod tally;
mod text;

pub(crate) use counts::Counts;
pub use counts::{Examples, ItemCount, RuleCount, Summary};
pub(crate) use status::Status;
pub(crate) use tally::Tally;
