//! `--archive`, `--replay` and `--scan`: transports that write WARC files, and that answer from them.

mod capture;
mod drawing;
mod index;
mod key;
mod recorder;
mod replay;
mod scan;
mod secrets;

pub(super) use key::of_post;
pub(crate) use recorder::{Recorder, Recording};
pub(crate) use replay::Replay;
pub(crate) use scan::Scanned;
