//! What a crawl has done, and whether that was its job.

mod counts;
mod job_counts;
mod status;
mod tally;
mod text;

pub use counts::{Examples, ItemCount, RuleCount, Summary};
pub(crate) use job_counts::Counts;
pub(crate) use status::Status;
pub(crate) use tally::Tally;
