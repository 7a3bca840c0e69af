//! Where a response sends the crawler next, and what the request keeps on the way.

use std::borrow::Cow;

use http::Method;
use http::header::{CONTENT_TYPE, LOCATION, REFRESH};
use typed_spider_select::Format;
use url::Url;

use super::mirror::is_same_origin;
use crate::error::quoted;
use crate::lazy::LazySelector;
use crate::request::{Parts, is_web};
use crate::{Failure, Page};

pub(super) const MAX_HOPS: usize = 20;

/// The target of an HTTP redirect.
pub(super) fn location(page: &Page) -> Result<Option<Url>, Failure> {
    let is_redirect = matches!(page.status(), 301 | 302 | 303 | 307 | 308);
    let Some(header) = page.headers().get(LOCATION).filter(|_| is_redirect) else {
        return Ok(None);
    };
    // Bytes past ASCII are escaped as they are, whatever encoding the server had in mind.
    let text =
        Cow::from(percent_encoding::percent_encode(header.as_bytes(), percent_encoding::CONTROLS));
    let target = page.url().join(&text).ok().filter(is_web);
    let fault = || {
        Failure::new(page.url(), "bad redirect", format!("{} is not a web address", quoted(&text)))
    };
    target.map(Some).ok_or_else(fault)
}

/// The target of an immediate refresh. A page that reloads itself is no redirect.
pub(super) fn refresh(page: &Page) -> Option<Url> {
    static METAS: LazySelector =
        LazySelector::css("meta[http-equiv='refresh' i]:not(noscript *, template *)");
    let in_header = page.headers().get(REFRESH).and_then(|header| header.to_str().ok());
    let content = in_header.or_else(|| {
        let is_html = page.document().format() == Format::Html;
        is_html.then(|| page.select(METAS.get()).first()?.attr("content"))?
    })?;

    let content = content.trim_ascii_start();
    let (seconds, rest) =
        content.split_at(content.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    if seconds.is_empty() || seconds.split('.').next()?.contains(|digit| digit != '0') {
        return None;
    }
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == ';' || c == ',');
    let named =
        rest.split_once('=').filter(|(name, _)| name.trim_ascii_end().eq_ignore_ascii_case("url"));
    let href = named.map_or(rest, |(_, href)| href.trim_ascii_start());
    let href = match href.chars().next()? {
        quote @ ('"' | '\'') => href[1..].split(quote).next()?,
        _ => href,
    };
    page.resolve_link(href).filter(|target| target != page.url())
}

/// Turns `request` into the one for `target`, as a browser would after a response with `status`.
pub(crate) fn follow(request: &mut Parts, status: u16, mut target: Url) {
    target.set_fragment(None);
    if let Some(extras) = &mut request.extras {
        let keeps_method = match status {
            307 | 308 => true,
            301 | 302 => extras.method != Method::POST,
            _ => extras.method == Method::HEAD,
        };
        if !keeps_method {
            (extras.method, extras.body) = (Method::GET, Default::default());
            extras.headers.remove(CONTENT_TYPE);
        }
        if !is_same_origin(&request.url, &target) {
            let content_type = extras.headers.remove(CONTENT_TYPE);
            extras.headers = content_type.map(|value| (CONTENT_TYPE, value)).into_iter().collect();
        }
    }
    request.url = target;
}
