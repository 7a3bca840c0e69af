//! From a request to its final page. It knows no spider, store or engine.

mod address;
mod archive;
mod blocks;
mod cache;
mod challenge;
mod cookies;
mod error;
mod gate;
mod handshake;
mod health;
mod hosts;
mod identity;
mod network;
#[cfg(not(feature = "browser"))]
mod no_browser;
pub(crate) mod redirect;
mod refresh;
#[cfg(feature = "browser")]
mod render;
mod retry;
mod robots;
mod roster;
mod session;
mod tether;
mod transport;
mod wire;

pub(crate) use archive::{Recorder, Scanned};
pub(crate) use error::{FetchError, FetchResult, NetResult, NoPage};
pub(crate) use identity::SessionId;
pub(crate) use network::Network;
#[cfg(not(feature = "browser"))]
pub(crate) use no_browser::Renderer;
pub(crate) use refresh::refresh_link;
#[cfg(feature = "browser")]
pub(crate) use render::Renderer;
pub(crate) use retry::{Later, Tries};
pub use robots::means_no_robots;
pub use session::Session;
pub(crate) use session::next::Hook;
pub use session::next::Next;
pub(crate) use session::{FollowAll, RedirectPolicy};
pub(crate) use transport::{Exchange, Purpose, Trail, Transport};
