//! What a crawl has done, and whether that was its job.

mod counts;
mod tally;
mod text;

pub(crate) use counts::{Counts, Status};
pub use counts::{Examples, ItemCount, RuleCount, Summary};
pub(crate) use tally::Tally;
