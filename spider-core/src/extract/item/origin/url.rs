//! `#[page(url)]` and `#[page(requested_url)]`, where they have options.

use super::{Find, Finds, Found, Row, Scope, Want};
use crate::extract::page::Page;

pub struct UrlOrigin {
    /// Whether it is the URL before redirects.
    pub is_requested: bool,
}

impl Find for UrlOrigin {
    fn find<'a>(&self, Scope { page, .. }: Scope<'a>, _: Want) -> Result<Finds<'a>, String> {
        let url = if self.is_requested { page.requested_url() } else { page.url() };
        Ok(vec![Some(Found::Text(url.as_str()))].into())
    }

    fn leaves_row(&self, _: &Page, _: &Row, _: bool) -> bool {
        true
    }

    fn describe(&self) -> String {
        if self.is_requested { "page(requested_url)" } else { "page(url)" }.into()
    }

    fn explain_miss(&self, _: Scope) -> String {
        "the URL has nothing for `re`".into()
    }
}
