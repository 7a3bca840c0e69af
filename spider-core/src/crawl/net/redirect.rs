//! Where a response sends the crawler next, and what the request keeps on the way.

use std::borrow::Cow;

use http::header::{ACCEPT, CONTENT_TYPE, LOCATION, REFERER, REFRESH};
use http::{HeaderValue, Method};
use typed_spider_select::Format;
use typed_spider_select::routing::is_file;
use url::Url;

use crate::crawl::base::{Cause, Failure};
use crate::crawl::settings::is_same_origin;
use crate::extract::{ACCEPT_JSON, LazySelector, Page, Parts, is_web, join, quoted};

pub(super) const MAX_HOPS: usize = 20;
/// A refresh that waits longer is a timer, such as that of a session, and leads nowhere new.
const MAX_REFRESH_SECONDS: u32 = 10;
/// The most bytes of text in a page that only says where to go.
const MAX_NOTICE_LEN: usize = 500;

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

/// The target of a refresh that stands for a redirect: an immediate one, or a prompt one from a
/// mere notice. A page with content of its own is kept, and so is one that starts a download.
pub(super) fn refresh(page: &Page) -> Option<Url> {
    let (seconds, target) = prompt_refresh(page)?;
    (seconds == 0 || !is_file(&target[..url::Position::AfterPath]) && is_notice(page))
        .then_some(target)
}

/// A page that was kept still leads to the target of its refresh, as to one of its links.
pub(crate) fn refresh_link(page: &Page) -> Option<String> {
    prompt_refresh(page).map(|(_, target)| target.into())
}

fn is_notice(page: &Page) -> bool {
    static BODY: LazySelector = LazySelector::css("body");
    match page.document().format() {
        Format::Html => {
            let body = page.select(BODY.get()).first();
            body.is_some_and(|body| body.readable_text().len() <= MAX_NOTICE_LEN)
        }
        Format::Other => page.body().len() <= MAX_NOTICE_LEN,
        Format::Json | Format::Xml => false,
    }
}

/// The whole seconds that a refresh waits, and its target. A page that reloads itself has none.
fn prompt_refresh(page: &Page) -> Option<(u32, Url)> {
    static METAS: LazySelector =
        LazySelector::css("meta[http-equiv='refresh' i]:not(noscript *, template *)");
    let in_header = page.headers().get(REFRESH).map(escaped);
    let content = in_header.as_deref().or_else(|| {
        let is_html = page.document().format() == Format::Html;
        is_html.then(|| page.select(METAS.get()).first()?.attr("content"))?
    })?;

    let content = content.trim_ascii_start();
    let (seconds, rest) =
        content.split_at(content.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let seconds =
        if seconds.starts_with('.') { 0 } else { seconds.split('.').next()?.parse().ok()? };
    if seconds > MAX_REFRESH_SECONDS {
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
    page.resolve_link(href).filter(|target| target != page.url()).map(|target| (seconds, target))
}

/// Bytes past ASCII are escaped as they are, whatever encoding the server had in mind.
fn escaped(header: &HeaderValue) -> Cow<'_, str> {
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
