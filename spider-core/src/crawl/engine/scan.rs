//! `--scan`: the responses in the archives are the seeds, and nothing is followed.

use std::num::NonZeroU64;
use std::sync::Mutex;

use foldhash::HashMap;

use super::router::Router;
use crate::crawl::base::{Scope, Skip, lock};
use crate::crawl::net::{RedirectPolicy, Scanned};
use crate::crawl::settings::Settings;
use crate::crawl::store::Candidate;
use crate::crawl::summary::Tally;

/// The responses that are in the queue.
#[derive(Default)]
pub(super) struct Scan(Mutex<HashMap<u64, Scanned>>);

impl Scan {
    /// Its entry, unless it is passed over. A spider that names no site takes pages of any.
    pub fn route(
        &self,
        scanned: Scanned,
        router: &Router,
        scope: &Scope,
        settings: &Settings,
        tally: &mut Tally,
    ) -> Option<Candidate> {
        let url = &scanned.url;
        router.admit(url, scope.is_empty(), tally)?;
        let mut starts = settings.starts.start_urls.iter();
        let is_start = router.table.start().is_some() && starts.any(|start| start == url);
        let mut candidate = match router.claim(url, true) {
            _ if is_start => router.start(url.clone()),
            Ok(rule) => router.link(url.clone(), rule, 0, tally),
            Err(unclaimed) => {
                tally.skip(Skip::from(unclaimed));
                return None;
            }
        };
        // A URL is passed on as often as it was recorded.
        candidate.key = None;
        candidate.entry.request.inherit_session(scanned.session.as_ref());
        candidate.entry.route.is_seed = false;
        candidate.entry.route.scanned = NonZeroU64::new(scanned.number);
        lock(&self.0).insert(scanned.number, scanned);
        Some(candidate)
    }

    pub fn take(&self, number: u64) -> Option<Scanned> {
        lock(&self.0).remove(&number)
    }
}

/// Takes each response as it is, so that no redirect is followed.
pub(super) struct AsItIs;

impl RedirectPolicy for AsItIs {
    fn accepts(&self, _: u16) -> bool {
        true
    }
}
