//! WARC files. Versions 1.0 and 1.1 are read, plain or gzipped, and 1.1 is written.

mod digest;
mod fields;
mod input;
mod members;
mod message;
mod names;
mod reader;
mod record;
mod series;
#[cfg(test)]
mod tests;
mod writer;

pub(crate) use message::{Response, Unusable, request_head, request_of, response_head};
pub(crate) use names::files_in;
pub(crate) use reader::{Damage, Reader};
pub(crate) use record::{Head, Keep, Kind, MAX_HEAD, Record};
pub(crate) use series::Series;
pub(crate) use writer::Draft;
