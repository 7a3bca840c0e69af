//! Why a page was not drawn.

use crate::crawl::net::error::NoPage;

pub(super) enum RenderError {
    /// The browser is to blame, so another may do better.
    Crash(String),
    /// The page is to blame.
    Page(String),
    NoPage(NoPage),
}
