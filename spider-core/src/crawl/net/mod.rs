//! From a request to its final page. It knows no spider, store or engine.

mod address;
mod body;
mod budget;
mod cache;
mod clients;
mod cookies;
mod exchange;
mod fault;
mod fetcher;
mod file;
mod gate;
mod headers;
mod health;
mod hosts;
#[cfg(not(feature = "browser"))]
mod no_browser;
mod outage;
mod proxy;
pub(crate) mod redirect;
#[cfg(feature = "browser")]
mod render;
mod retry;
mod robots;
mod session;
mod shared_gate;
mod wire;

pub use exchange::Next;
pub(crate) use fault::{Fault, Miss};
pub(crate) use fetcher::{Fetcher, Guide, Purpose, Unguided};
pub(crate) use redirect::refresh_link;
pub(crate) use retry::{Later, Tries};
pub use robots::means_no_robots;
pub use session::Session;
