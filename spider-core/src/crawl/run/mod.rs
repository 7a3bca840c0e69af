//! The ways to run a spider: in an application, on a mock site, or as a program.

mod args;
mod embed;
mod inspect;
#[cfg(feature = "metrics")]
mod metrics;
mod mock;
mod once;
mod program;
mod progress;
mod records;
#[cfg(feature = "repair")]
mod repair;
mod report;
mod timeline;
mod watch;

pub use args::Args;
pub use embed::{Crawl, crawl};
pub use mock::{MockCrawl, MockSite};
pub use once::{FetchFlags, FetchSession};
pub use program::{run, run_with};
