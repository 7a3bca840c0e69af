//! What a crawl has done, and whether that was its job.

mod counters;
mod counts;
mod fields;
mod fills;
mod judge;
mod kind;
mod merge;
mod resume;
mod rules;
mod sketch;
mod tally;
mod text;
mod trap;
mod verdict;

pub use counters::count;
pub use counts::{Changes, Summary};
pub(crate) use counts::{Counts, Status};
pub(crate) use fields::Value;
pub use fields::{FieldCount, ItemCount};
pub(crate) use judge::check_limits;
pub use rules::{Examples, RuleCount};
pub(crate) use tally::Tally;
pub use trap::Trap;
pub use verdict::{Reason, Verdict};
