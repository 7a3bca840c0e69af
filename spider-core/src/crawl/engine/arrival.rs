//! Whether the page that a redirect leads to is a duplicate.

use std::sync::Mutex;

use foldhash::HashSet;

use super::block_pages::BlockPages;
use super::inbox::{Inbox, Message};
use super::keys;
use crate::crawl::base::lock;
use crate::crawl::net::NetResult;
use crate::crawl::spider::RuleTable;
use crate::crawl::store::{Entry, Key, Lease, Role, Route, Seen};
use crate::extract::{Fingerprint, Parts};

const MOST_REMEMBERED: usize = 14_000;

pub(super) struct Arrivals {
    table: &'static RuleTable,
    inbox: Inbox,
    /// Recent URLs that answered with a page. A redirect to one of them need not be fetched to learn
    /// that it is a duplicate. Any other might lead on, as a gate that sets a cookie does.
    answered: Mutex<HashSet<Fingerprint>>,
    pub block_pages: BlockPages,
}

impl Arrivals {
    pub fn new(table: &'static RuleTable, inbox: Inbox) -> Self {
        Self { table, inbox, answered: Mutex::default(), block_pages: BlockPages::default() }
    }

    /// For a request whose answer was a block, and not its page.
    pub fn forget(&self, request: Fingerprint) {
        lock(&self.answered).remove(&request);
    }

    /// Whether a redirect from `first` to `next` need not be followed.
    pub fn is_known(&self, first: &Parts, to: &Parts, route: &Route, rule: Option<usize>) -> bool {
        let target = to.fingerprint();
        keys::is_known_by_url(first)
            && !route.is_seed
            && self.redirected_action(route, rule).is_none()
            && target != first.fingerprint()
            && lock(&self.answered).contains(&target)
    }

    /// Whether this visit is the one to process the page at which `entry` has become `moved`.
    pub async fn is_first(
        &self,
        lease: Lease,
        entry: &mut Entry,
        moved: &mut Entry,
        rule: Option<usize>,
    ) -> NetResult<bool> {
        if !keys::is_known_by_url(&entry.request) {
            return Ok(true);
        }
        let fingerprint = moved.request.fingerprint();
        let action = self.redirected_action(&moved.route, rule);
        if moved.request.url != entry.request.url && fingerprint != entry.request.fingerprint() {
            // One callback may serve both `start` and a rule, as where /page/1 leads home.
            let start_action = self.table.start().map(|start| self.table.rules[start].action);
            let does_as_start = action.is_some() && action == start_action;
            let is_start = moved.route.role == Role::Start;
            let mut key = match action {
                _ if is_start || does_as_start => keys::start(fingerprint),
                Some(action) => keys::redirected(fingerprint, action),
                None => keys::link(fingerprint),
            };
            let mut seen = self.claim(lease, key, entry, moved).await?;
            // `start` runs on a page even if a link has reached it first. The link runs its rule.
            if seen == Seen::Differs && (does_as_start || is_start && moved.route.is_seed) {
                key = keys::late_start(key);
                moved.route.rule = moved.route.rule.filter(|_| does_as_start);
                seen = self.claim(lease, key, entry, moved).await?;
            }
            if seen != Seen::New {
                return Ok(false);
            }
            entry.claimed = Some(key.fingerprint.0);
        }
        if action.is_none() {
            let mut answered = lock(&self.answered);
            if answered.len() >= MOST_REMEMBERED {
                answered.clear();
            }
            answered.insert(fingerprint);
        }
        Ok(true)
    }

    async fn claim(&self, lease: Lease, key: Key, entry: &Entry, moved: &Entry) -> NetResult<Seen> {
        if entry.claimed == Some(key.fingerprint.0) {
            return Ok(Seen::New);
        }
        let moved = moved.clone().into();
        self.inbox.ask(|reply| Message::Claim { lease, key, moved, reply }).await
    }

    /// The callback that a redirect has brought to a URL which its rule does not claim.
    fn redirected_action(&self, route: &Route, rule: Option<usize>) -> Option<&'static str> {
        let rule = &self.table.rules[rule?];
        (route.role == Role::Link && route.matched.is_some() && rule.has_callback)
            .then_some(rule.action)
    }
}
