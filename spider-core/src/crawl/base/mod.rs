//! What every layer of the crawl shares: causes, control, scope, TLS and small tools.

mod cause;
mod control;
mod failure;
mod reconnect;
mod record;
mod scope;
mod shared_hosts;
mod sync;
pub(crate) mod tls;
mod workers;

/// Implements a `Debug` that shows the type's name and nothing else.
macro_rules! opaque_debug {
    ($name:ident $(<$($parameter:tt),*>)?) => {
        impl$(<$($parameter),*>)? std::fmt::Debug for $name$(<$($parameter),*>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

pub use cause::{Cause, Skip};
pub use control::Ending;
pub(crate) use control::{Control, Stage};
pub(crate) use failure::CrawlResult;
pub use failure::{CrawlError, Failure};
pub(crate) use opaque_debug;
pub(crate) use reconnect::wait_out;
pub(crate) use record::Record;
pub(crate) use scope::{Scope, domains_of, is_plain_https, parse_domain, site_of};
#[cfg(feature = "redis")]
pub(crate) use shared_hosts::Admission;
pub(crate) use shared_hosts::{SharedHosts, Slot};
pub(crate) use sync::{lock, lock_file, off_thread, read, unique_id, write};
pub(crate) use tls::{NO_INTERMEDIATE, read_certificates, tls_config};
pub(crate) use workers::{GRACE, Stuck, Workers, begin_step};
