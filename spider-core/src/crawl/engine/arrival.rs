//! Whether the page that a redirect leads to is a duplicate.

use foldhash::HashSet;
use http::Method;

use super::context::Engine;
use super::router::{START_TAG, late_start_key};
use crate::crawl::base::lock;
use crate::crawl::net::Miss;
use crate::crawl::store::{Entry, Key, Lease, Role, Route, Seen};
use crate::extract::{Fingerprint, Parts};

/// Recent URLs that answered with a page. A redirect to one of them need not be fetched to learn
/// that it is a duplicate. Any other might lead on, as a gate that sets a cookie does.
#[derive(Default)]
pub(super) struct Answered(HashSet<Fingerprint>);

impl Answered {
    fn insert(&mut self, url: Fingerprint) {
        if self.0.len() >= 14_000 {
            self.0.clear();
        }
        self.0.insert(url);
    }
}

/// Whether a redirect from `first` to `next` need not be followed.
pub(super) fn is_known(
    engine: &Engine,
    first: &Parts,
    next: &Parts,
    route: &Route,
    rule: Option<usize>,
) -> bool {
    let target = next.fingerprint();
    is_plain(first)
        && !route.is_seed
        && guest_action(engine, route, rule).is_none()
        && target != first.fingerprint()
        && lock(&engine.answered).0.contains(&target)
}

/// Whether this visit is the one to process the page at which `entry` has become `moved`.
pub(super) async fn is_first(
    engine: &Engine,
    lease: Lease,
    entry: &mut Entry,
    moved: &mut Entry,
    rule: Option<usize>,
) -> Result<bool, Miss> {
    if !is_plain(&entry.request) {
        return Ok(true);
    }
    let (table, fingerprint) = (engine.router.table, moved.request.fingerprint());
    let guest = guest_action(engine, &moved.route, rule);
    if moved.request.url != entry.request.url && fingerprint != entry.request.fingerprint() {
        let claim = async |key: Key, moved: &Entry| match entry.claimed == Some(key.fingerprint.0) {
            true => Ok(Seen::New),
            false => engine.claim(lease, key, moved.clone()).await,
        };
        // As where /page/1 leads home, and both have one callback.
        let does_as_start =
            guest.is_some() && guest == table.start().map(|start| table.rules[start].action);
        let is_start = moved.route.role == Role::Start;
        let mut key = match guest {
            _ if is_start || does_as_start => Key { fingerprint, tag: START_TAG },
            Some(action) => Key { fingerprint: fingerprint.and(action), tag: 0 },
            None => Key { fingerprint, tag: 0 },
        };
        let mut seen = claim(key, moved).await?;
        // A link has the page's rule in hand, but `start` has yet to run on it.
        if seen == Seen::Differs && (does_as_start || is_start && moved.route.is_seed) {
            (key, moved.route.rule) =
                (late_start_key(key), moved.route.rule.filter(|_| does_as_start));
            seen = claim(key, moved).await?;
        }
        if seen != Seen::New {
            return Ok(false);
        }
        entry.claimed = Some(key.fingerprint.0);
    }
    if guest.is_none() {
        lock(&engine.answered).insert(fingerprint);
    }
    Ok(true)
}

/// Whether the URL alone says what the page is, so that another way to it is a duplicate.
fn is_plain(request: &Parts) -> bool {
    let extras = request.extras();
    extras.method == Method::GET && extras.carried.is_none() && !extras.allow_duplicate
}

/// The callback that a redirect has brought to a URL which its rule does not claim. A link to that
/// URL would not run it, so neither is a duplicate of the other.
fn guest_action(engine: &Engine, route: &Route, rule: Option<usize>) -> Option<&'static str> {
    let rule = &engine.router.table.rules[rule?];
    (route.role == Role::Link && route.matched.is_some() && rule.has_callback)
        .then_some(rule.action)
}
