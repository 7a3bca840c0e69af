//! Settings: plain data in groups, and its parsers.

mod credentials;
mod location;
mod mirror;
mod own_header;
mod proxy;
mod stamp;
mod table;
mod table_option;
mod target;
mod tracking;

pub(crate) use credentials::Credential;
pub(crate) use location::Location;
pub(crate) use mirror::{Mirror, is_same_origin};
pub(crate) use own_header::{OwnHeader, is_harmless};
pub(crate) use proxy::parse_proxy;
pub(crate) use stamp::Stamp;
pub use table::Settings;
pub(crate) use table::declare::{Flag, Takes};
pub(crate) use table::overrides::Given;
pub(crate) use table::{FLAGS, VerdictSettings};
pub(crate) use target::{Format, Target};
pub(crate) use tracking::Tracking;
