//! Where a response sends the crawler next, and what the request keeps on the way.

use std::borrow::Cow;

use http::header::{ACCEPT, CONTENT_TYPE, LOCATION, REFERER};
use http::{HeaderValue, Method};
use url::Url;

use crate::crawl::base::{Cause, Failure};
use crate::crawl::settings::is_same_origin;
use crate::extract::{ACCEPT_JSON, Page, Parts, is_web, join, quoted};

pub(super) const MAX_HOPS: usize = 20;

/// The target of an HTTP redirect.
pub(super) fn location(page: &Page) -> Result<Option<Url>, Failure> {
    let is_redirect = matches!(page.status(), 301 | 302 | 303 | 307 | 308);
    let Some(header) = page.headers().get(LOCATION).filter(|_| is_redirect) else {
        return Ok(None);
    };
    let text = escaped(header);
    let target = join(page.url(), &text).ok().filter(is_web);
    let detail = || format!("{} is not a web address", quoted(&text));
    target.map(Some).ok_or_else(|| Failure::new(page.url(), Cause::BadRedirect, detail()))
}

/// Bytes past ASCII are escaped as they are, whatever encoding the server had in mind.
pub(super) fn escaped(header: &HeaderValue) -> Cow<'_, str> {
    percent_encoding::percent_encode(header.as_bytes(), percent_encoding::CONTROLS).into()
}

/// Gives `request` the referrer of the hop after `response`. A page that refreshes is one itself.
pub(super) fn pass_referrer(request: &mut Parts, response: &Page) {
    request.referrer = if request.extras().headers.contains_key(REFERER) {
        // One that was set by hand stays at its origin, and the true one does not take its place.
        None
    } else if (200..300).contains(&response.status()) {
        Some(response.referrer().clone())
    } else {
        request.referrer.as_ref().and_then(|own| own.after(&request.url, response.headers()))
    };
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
            if extras.sends_json() {
                extras.headers.entry(ACCEPT).or_insert(ACCEPT_JSON);
            }
            extras.method = Method::GET;
            extras.body.clear();
            extras.headers.remove(CONTENT_TYPE);
        }
        if !is_same_origin(&request.url, &target) {
            let kept = [ACCEPT, CONTENT_TYPE].into_iter();
            let kept = kept.filter_map(|name| Some((name.clone(), extras.headers.remove(name)?)));
            extras.headers = kept.collect();
        }
    }
    request.url = target;
}
