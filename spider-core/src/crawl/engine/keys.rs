//! What makes two requests duplicates. Jobs store these keys, so they must never change.
//!
//! A key's fingerprint says which requests are one. Its tag tells a true repeat from a request for
//! the same page that asks for something else to be done with it.

use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crate::crawl::base::Skip;
use crate::crawl::store::{Candidate, Key, Seen, Tag};
use crate::crawl::summary::Tally;
use crate::extract::{Fingerprint, Parts};

/// A link, or a hand-made request that a rule claims.
pub(super) fn link(request: Fingerprint) -> Key {
    Key { fingerprint: request, tag: Tag::Plain }
}

/// A URL that is handled as a start page.
pub(super) fn start(request: Fingerprint) -> Key {
    Key { fingerprint: request, tag: Tag::Start }
}

/// A start page that a link has reached first. It has had its rule, but not `start`.
pub(super) fn late_start(first: Key) -> Key {
    start(first.fingerprint.and("start"))
}

/// A sitemap is not the page at the same URL.
pub(super) fn sitemap(url: &Url) -> Key {
    link(Fingerprint::of_url(url).and("sitemap"))
}

/// Each `carrying` rule gets a URL once, with the first value that is sent to it.
pub(super) fn carrying(request: Fingerprint, rule: &str, value: &str) -> Key {
    let hash = xxh3_64(value.as_bytes()).cast_signed();
    Key { fingerprint: request.and(rule), tag: Tag::Carried(hash) }
}

/// A redirect has brought a callback to a URL that its rule does not claim. A link to that URL
/// would not run it, so neither is a duplicate of the other.
pub(super) fn redirected(request: Fingerprint, action: &str) -> Key {
    link(request.and(action))
}

/// A seed that allows duplicates is known by its place, so that a resume does not repeat it.
pub(super) fn repeatable_seed(request: Fingerprint, place: usize) -> Key {
    link(request.and(place.to_string()))
}

/// Whether the URL alone says what a page is, so that another way to it is a duplicate.
pub(super) fn is_known_by_url(request: &Parts) -> bool {
    let extras = request.extras();
    extras.method == http::Method::GET && extras.carried.is_none() && !extras.allow_duplicate
}

/// The place and URL of each candidate that carries a value.
pub(super) fn carried_urls(candidates: &[Candidate]) -> Vec<(usize, Url)> {
    let requests = candidates.iter().map(|candidate| &candidate.entry.request).enumerate();
    let carrying = requests.filter(|(_, request)| request.extras().carried.is_some());
    carrying.map(|(at, request)| (at, request.url.clone())).collect()
}

/// Counts the duplicates among offered requests, and warns of each that carried another value.
pub(super) fn count_duplicates(tally: &mut Tally, seen: &[Seen], carried: &[(usize, Url)]) {
    seen.iter().filter(|&&seen| seen != Seen::New).for_each(|_| tally.skip(Skip::Duplicate));
    for (_, url) in carried.iter().filter(|(at, _)| seen[*at] == Seen::Differs) {
        tally.warn(url, "dropped as a duplicate, though it carries another value; add `.allow_duplicate()` to fetch it for each");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_each_key_makes_of_an_earlier_one_for_the_same_url() {
        let url = Url::parse("https://a.example/").unwrap();
        let page = Fingerprint::of_url(&url);
        let cases = [
            (link(page), link(page), Seen::Same),
            (start(page), start(page), Seen::Same),
            (link(page), start(page), Seen::Differs),
            (start(page), link(page), Seen::Differs),
            (link(page), late_start(start(page)), Seen::New),
            (late_start(start(page)), late_start(link(page)), Seen::Same),
            (link(page), sitemap(&url), Seen::New),
            (link(page), carrying(page, "carrying(A)", "1"), Seen::New),
            (carrying(page, "carrying(A)", "1"), carrying(page, "carrying(A)", "1"), Seen::Same),
            (carrying(page, "carrying(A)", "1"), carrying(page, "carrying(A)", "2"), Seen::Differs),
            (carrying(page, "carrying(A)", "1"), carrying(page, "carrying(B)", "1"), Seen::New),
            (link(page), redirected(page, "tea"), Seen::New),
            (redirected(page, "tea"), redirected(page, "tea"), Seen::Same),
            (redirected(page, "tea"), redirected(page, "pot"), Seen::New),
            (repeatable_seed(page, 1), repeatable_seed(page, 1), Seen::Same),
            (repeatable_seed(page, 1), repeatable_seed(page, 2), Seen::New),
        ];
        for (row, (first, second, expected)) in cases.into_iter().enumerate() {
            let stored = (first.fingerprint == second.fingerprint).then(|| first.tag.into());
            assert_eq!(second.compare(stored), expected, "row {row}");
        }
        assert_eq!([link(page), start(page)].map(|key| i64::from(key.tag)), [0, 1]);
    }
}
