//! Settings: plain data in groups, and its parsers.

mod credentials;
mod groups;
mod location;
mod mirror;
mod own_header;
mod proxy;
mod target;

pub(crate) use credentials::Credential;
pub use groups::Settings;
pub(crate) use location::Location;
pub(crate) use mirror::{Mirror, is_same_origin};
pub(crate) use own_header::OwnHeader;
pub(crate) use proxy::parse_proxy;
pub(crate) use target::{Format, Target};
