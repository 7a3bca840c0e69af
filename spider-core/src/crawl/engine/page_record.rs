//! What a job records of each visit, so that it can later tell which items are gone.

use super::output::PageOutput;
use super::router::Router;
use crate::crawl::base::{Cause, Skip};
use crate::crawl::store::{Entry, PageRecord, PageState, Role};
use crate::extract::Fingerprint;

/// The record of the entry's page. A failure after a redirect has a second, for the URL there.
pub(super) fn records_of(router: &Router, entry: &Entry, output: &PageOutput) -> Vec<PageRecord> {
    let Entry { request, route, .. } = entry;
    let claimant = route.rule.and_then(|key| router.rule_of(key, request));
    let rules = || claimant.into_iter().chain(router.start_rule(route));
    let callback = rules().find(|&rule| router.table.rules[rule].has_callback);
    let follows = route.role != Role::Link || rules().any(|rule| router.table.rules[rule].follows);

    let first = output.failures.first();
    let state = match (first.map(|failure| failure.kind()), output.skip) {
        (Some(Cause::Http(404 | 410)), _) => PageState::Missing,
        (Some(cause), _) if is_refusal(cause) => PageState::Refused,
        (Some(_), _) => PageState::Failed,
        (None, Some(Skip::Duplicate)) => PageState::Duplicate,
        (None, Some(_)) => PageState::Refused,
        (None, None) if output.is_cut_short => PageState::Failed,
        (None, None) if output.has_hand_made => PageState::Led,
        (None, None) if output.is_dead_end && output.items.is_empty() => PageState::Blank,
        (None, None) => PageState::Read,
    };
    // A page's links are followed whatever its callback does. One that is missing has none to hide,
    // unless they are all that it is for.
    let is_callback_failure = |cause: &Cause| {
        use Cause::*;
        matches!(cause, Extraction | Callback | Panic | BadItem | BadRequest)
    };
    let has_followed = first.is_some()
        && output.failures.iter().all(|failure| is_callback_failure(failure.kind()));
    let is_missing_item = state == PageState::Missing && callback.is_some();
    let of_url = |url| Fingerprint::of_url(url).in_session(request.session());
    let record = PageRecord {
        id: route.requested.as_deref().map_or_else(|| request.fingerprint(), of_url).0 as u64,
        rule: callback
            .map_or(PageRecord::NO_CALLBACK, |rule| (router.key_of(rule) >> 32) as u32 | 1),
        hides_links: follows && !has_followed && !is_missing_item,
        state,
    };
    let moved = first.filter(|failure| *failure.url() != request.url);
    let moved = moved.map(|failure| of_url(failure.url()).0 as u64);
    [record].into_iter().chain(moved.map(|id| PageRecord { id, ..record })).collect()
}

/// Whether the site means it, so that asking again tomorrow is likely to end the same way.
fn is_refusal(cause: &Cause) -> bool {
    use Cause::*;
    match cause {
        Http(status) => (400..500).contains(status) && !matches!(status, 408 | 425 | 429),
        _ => {
            matches!(cause, Skipped(_) | TooLarge | BadRedirect | TooManyRedirects | PrivateAddress)
        }
    }
}
