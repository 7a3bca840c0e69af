//! Turns links, hand-made requests and redirects into routed entries.

use std::sync::Arc;

use super::keys;
use crate::crawl::base::{Scope, Skip};
use crate::crawl::settings::{Credential, Settings};
use crate::crawl::spider::{HandMade, Handler, Rule, RuleTable, Trigger};
use crate::crawl::store::{Candidate, Entry, Key, Role, Route};
use crate::crawl::summary::Tally;
use crate::extract::{Extras, Fingerprint, MAX_URL_LEN, Parts, hash_route, is_web};
use typed_spider_select::routing::{Found, Unclaimed};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) struct Router {
    pub table: &'static RuleTable,
    spider: Arc<dyn Handler>,
    scope: Arc<Scope>,
    settings: Arc<Settings>,
    /// For each rule, a hash of its action in the high half and of the rest of it in the low.
    keys: Vec<u64>,
}

impl Router {
    pub fn new(spider: Arc<dyn Handler>, scope: Arc<Scope>, settings: Arc<Settings>) -> Self {
        let table = spider.table();
        Self { table, keys: keys_of(table.rules), spider, scope, settings }
    }

    pub fn key_of(&self, rule: usize) -> u64 {
        self.keys[rule]
    }

    pub fn start_rule(&self, route: &Route) -> Option<usize> {
        self.table.start().filter(|_| route.role == Role::Start)
    }

    /// The rule for a stored entry. If the program has changed since, that is a rule with the same
    /// action, or else whichever claims the URL now.
    pub fn rule_of(&self, key: u64, request: &Parts) -> Option<usize> {
        let is_same_action = |rule: &usize| {
            self.keys[*rule] >> 32 == key >> 32 && self.table.rules[*rule].trigger != Trigger::Start
        };
        self.keys.iter().position(|&known| known == key).or_else(|| {
            let claimant = request
                .extras()
                .carried
                .is_none()
                .then(|| self.claim(&request.url, false).ok())
                .flatten();
            claimant
                .filter(is_same_action)
                .or_else(|| (0..self.keys.len()).find(is_same_action))
                .or(claimant)
        })
    }

    /// For a URL that was not found in a region of a page, so that `within` does not bind it.
    pub fn claim(&self, url: &Url, is_link: bool) -> Result<usize, Unclaimed> {
        let found = if is_link { Found::InPage } else { Found::Directly };
        self.table.claim(url, found, |rule| self.spider.holds(rule, url))
    }

    /// A link or a sitemap's entry as the rules are to see it. `None` if the spider drops it, which
    /// is then counted.
    pub fn rewrite(&self, mut url: Url, tally: &mut Tally) -> Option<Url> {
        self.settings.tracking().drop_from(&mut url);
        if self.spider.keeps_links() {
            return Some(url);
        }
        let has_route = hash_route(&url).is_some();
        match self.spider.link(url) {
            Some(mut url) if is_web(&url) => {
                self.table.trim_fragment(&mut url, has_route);
                return Some(url);
            }
            Some(url) => tally.warn(&url, "dropped, since `Spider::link` gave no web address"),
            None => tally.skip(Skip::Denied),
        }
        None
    }

    /// A page that a sitemap lists, if a rule takes it.
    pub fn listed(&self, url: Url, tally: &mut Tally) -> Option<Candidate> {
        self.admit(&url, false, tally)?;
        let claim = self.table.claim(&url, Found::InSitemap, |rule| self.spider.holds(rule, &url));
        let rule = claim.map_err(|unclaimed| tally.skip(unclaimed.into())).ok()?;
        Some(self.link(url, rule, 0, tally))
    }

    pub fn link(&self, url: Url, rule: usize, depth: u32, tally: &mut Tally) -> Candidate {
        let key = keys::link(Fingerprint::of_url(&url));
        let route = Route { rule: Some(self.keys[rule]), ..Route::default() };
        self.candidate(Parts::get(url), route, depth, Some(key), tally)
    }

    /// A request that a callback or `Spider::starts` made. One that no rule claims is a start page.
    pub fn hand_made(
        &self,
        (mut request, carrying): HandMade,
        depth: u32,
        is_seed: bool,
        tally: &mut Tally,
    ) -> Option<Candidate> {
        if request.extras().is_link {
            request.url = self.rewrite(request.url, tally)?;
            request.extras_mut().is_link = false;
            request.extras.take_if(|extras| **extras == Extras::default());
        }
        let is_rendered = request.extras().render.is_some()
            || carrying.is_some_and(|rule| self.table.rules[rule].renders)
            || is_seed && self.renders_starts();
        self.table.trim_fragment(&mut request.url, is_rendered);
        if let Some(credential) = Credential::take_from(&mut request.url) {
            request.extras_mut().headers.insert(http::header::AUTHORIZATION, credential.header);
        }
        let hosts = tally.out_of_scope.len();
        let admitted = self.admit(&request.url, is_seed || request.extras().offsite, tally);
        // Requests for one host in a row get one warning.
        if tally.out_of_scope.len() > hosts {
            let advice = "add `.offsite()` to it, or its domain to `allowed_domains`";
            tally
                .warn(&request.url, &format!("this request was dropped as out of scope; {advice}"));
        }
        admitted?;
        let rule = carrying.or_else(|| self.claim(&request.url, false).ok());
        let (fingerprint, extras) = (request.fingerprint(), request.extras());
        let key = match (carrying, &extras.carried) {
            (Some(rule), Some(value)) => {
                keys::carrying(fingerprint, self.table.rules[rule].label, value)
            }
            _ if rule.is_none() => keys::start(fingerprint),
            _ => keys::link(fingerprint),
        };
        let key = (!extras.allow_duplicate).then_some(key);
        let role = if rule.is_none() { Role::Start } else { Role::Link };
        let route =
            Route { role, is_seed, rule: rule.map(|rule| self.keys[rule]), ..Route::default() };
        Some(self.candidate(request, route, depth, key, tally))
    }

    pub fn start(&self, mut url: Url) -> Candidate {
        self.table.trim_fragment(&mut url, self.renders_starts());
        let rule = self.claim(&url, false).ok().map(|rule| self.keys[rule]);
        let key = keys::start(Fingerprint::of_url(&url));
        let route = Route { role: Role::Start, is_seed: true, rule, ..Route::default() };
        self.candidate(Parts::get(url), route, 0, Some(key), &mut Tally::default())
    }

    fn renders_starts(&self) -> bool {
        self.table.start().is_some_and(|rule| self.table.rules[rule].renders)
    }

    pub fn sitemap(
        &self,
        url: Url,
        is_seed: bool,
        may_leave: bool,
        tally: &mut Tally,
    ) -> Option<Candidate> {
        self.admit(&url, is_seed || may_leave, tally)?;
        let key = keys::sitemap(&url);
        let route = Route { role: Role::Sitemap, is_seed, ..Route::default() };
        let mut request = Parts::get(url);
        if may_leave {
            request.extras_mut().offsite = true;
        }
        Some(self.candidate(request, route, 0, Some(key), tally))
    }

    /// `None` if the URL is too long or out of scope, which is then counted.
    pub fn admit(&self, url: &Url, may_leave: bool, tally: &mut Tally) -> Option<()> {
        if url.as_str().len() > MAX_URL_LEN {
            tally.skip(Skip::TooLong);
        } else if !may_leave && !self.scope.contains(url) {
            tally.out_of_scope(url.host_str().unwrap_or_default().into(), 1);
        } else {
            return Some(());
        }
        None
    }

    fn candidate(
        &self,
        request: Parts,
        route: Route,
        depth: u32,
        key: Option<Key>,
        tally: &mut Tally,
    ) -> Candidate {
        let is_parked = self.settings.limits.max_depth.is_some_and(|max| depth > max);
        if is_parked {
            tally.skip(Skip::TooDeep);
        }
        Candidate {
            entry: Entry { request, route, depth, emitted: Vec::new(), claimed: None },
            key,
            is_parked,
        }
    }
}

/// The key by which a job knows each rule. It leaves out `deny`, `within`, `when` and `render`, so
/// that they can change while a job is paused, unless only they tell the rule from another.
fn keys_of(rules: &[Rule]) -> Vec<u64> {
    let key = |rule: &Rule, identity: &str| {
        let action = if rule.trigger == Trigger::Carrying { rule.label } else { rule.action };
        xxh3_64(action.as_bytes()) << 32 | xxh3_64(identity.as_bytes()) >> 32
    };
    let short_key =
        |rule: &Rule| key(rule, &format!("{} {} {:?}", rule.label, rule.follows, rule.statuses));
    let short_keys: Vec<_> = rules.iter().map(short_key).collect();
    let is_shared = |short: u64| short_keys.iter().filter(|&&other| other == short).count() > 1;
    let keys = rules.iter().zip(&short_keys);
    keys.map(|(rule, &short)| if is_shared(short) { key(rule, rule.written) } else { short })
        .collect()
}

impl From<Unclaimed> for Skip {
    fn from(unclaimed: Unclaimed) -> Self {
        match unclaimed {
            Unclaimed::NoMatch | Unclaimed::Condition(_) => Self::NoRule,
            Unclaimed::Denied(_) => Self::Denied,
            Unclaimed::Extension(_) => Self::Extension,
        }
    }
}
