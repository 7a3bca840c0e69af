//! Learns from the browser which credentials a request may carry.
//!
//! That depends on who made the request, in what mode and by way of which redirects, none of which
//! the protocol tells. But it shows the cookies that the browser would send. So a site is given two
//! that no script can see, one `SameSite=Strict` and one `SameSite=None`, and they are looked for.

use chromiumoxide::cdp::browser_protocol::fetch::EventRequestPaused;
use chromiumoxide::cdp::browser_protocol::network::{
    CookiePriority, CookieSameSite, ResourceType, SetCookieParams,
};
use futures_util::future::join_all;
use url::Url;

use super::tab::Tab;
use crate::crawl::base::site_of;
use crate::crawl::net::cookies::Access;

const SAME_SITE: &str = "typed-spider-same-site";
const ANY_SITE: &str = "typed-spider-any-site";

/// Marks the URL's site, and its host too, in case the browser's list of public suffixes differs.
pub(super) async fn mark(tab: &Tab, url: &Url) {
    let site = url.domain().map(|host| format!(".{}", site_of(host)));
    let markers = [(SAME_SITE, CookieSameSite::Strict), (ANY_SITE, CookieSameSite::None)];
    let mut marking = Vec::new();
    for domain in std::iter::once(None).chain(site.map(Some)) {
        for (name, same_site) in markers.clone() {
            let marker = SetCookieParams {
                url: Some(url.as_str().into()),
                domain: domain.clone(),
                path: Some("/".into()),
                http_only: Some(true),
                secure: Some(same_site == CookieSameSite::None),
                same_site: Some(same_site),
                priority: Some(CookiePriority::High),
                ..SetCookieParams::new(name, "1")
            };
            marking.push(tab.execute(marker));
        }
    }
    // A marker that the browser refuses stands for cookies that it would refuse too.
    join_all(marking).await;
}

/// `None` if the request has no credentials, or its site had no markers when it was made.
pub(super) fn access_of(paused: &EventRequestPaused) -> Option<Access> {
    let headers = paused.request.headers.inner().as_object()?;
    let cookies = headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("cookie"));
    let cookies = cookies.and_then(|(_, value)| value.as_str()).unwrap_or_default();
    let has = |marker| cookies.split("; ").any(|pair| pair.strip_suffix("=1") == Some(marker));
    let is_document = paused.resource_type == ResourceType::Document;
    if has(SAME_SITE) {
        Some(Access::Full)
    } else if is_document && paused.request.method == "GET" {
        Some(Access::Navigation)
    } else {
        (is_document || has(ANY_SITE)).then_some(Access::CrossSite)
    }
}
