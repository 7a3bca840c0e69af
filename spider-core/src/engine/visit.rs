//! One entry's way from the queue to a finished page: fetch, follow redirects, process.

use std::sync::Arc;

use foldhash::HashSet;
use http::Method;
use url::Url;

use super::process::{self, Harvest};
use super::router::{START_TAG, late_start_key};
use super::{Engine, sitemaps};
use crate::failure::Skip;
use crate::fetch::{Guide, Miss, Purpose, redirect};
use crate::lazy::LazySelector;
use crate::request::{Parts, Render};
use crate::route::Unclaimed;
use crate::route::table::{Rule, Trigger};
use crate::store::{Entry, Key, Lease, Role, Route, Seen};
use crate::sync::lock;
use crate::{Failure, Fingerprint, Page};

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

/// Fetches and processes an entry. `Err` is only ever `Miss::Stopping` or `Miss::Fatal`.
pub(super) async fn visit(
    engine: &Arc<Engine>,
    lease: Lease,
    entry: &mut Entry,
) -> Result<Harvest, Miss> {
    let miss = match reach(engine, lease, entry).await {
        Ok(harvest) => return Ok(harvest),
        Err(miss) if entry.route.is_seed => miss.skip_as_failure(),
        Err(miss) => miss,
    };
    match miss {
        Miss::Failed(failure) => process::give_up(engine, entry, failure).await,
        Miss::Skipped(skip, url) => {
            let mut harvest = Harvest::default();
            match skip {
                Skip::OutOfScope => harvest.tally.out_of_scope(&url, 1),
                _ => harvest.tally.skip(skip),
            }
            Ok(harvest)
        }
        other => Err(other),
    }
}

/// Where an entry's redirects have ended.
pub(super) struct Arrival {
    pub page: Page,
    pub route: Route,
    pub rule: Option<usize>,
    request: Parts,
    was_redirected: bool,
}

pub(super) async fn fetch(engine: &Engine, entry: &Entry) -> Result<Arrival, Miss> {
    let rule = entry.route.rule.map(|key| engine.router.rule_of(key, &entry.request));
    if rule == Some(None) && entry.route.role == Role::Link {
        let detail = "it was queued for a rule that the spider no longer has";
        return Err(Failure::new(&entry.request.url, "no rule", detail).into());
    }
    let mut request = entry.request.clone();
    let mut trail = Trail {
        engine,
        first: &entry.request,
        route: entry.route.clone(),
        rule: rule.flatten(),
        at: None,
    };
    let purpose = if entry.route.role == Role::Sitemap { Purpose::Sitemap } else { Purpose::Page };
    let page = engine.fetcher.fetch(&mut request, purpose, &mut trail).await?;
    let page = match trail.render().filter(|_| purpose == Purpose::Page) {
        Some(render) => engine.fetcher.render(page, &render).await?,
        None => page,
    };
    // A script that moves the tab has made a redirect.
    if trail.render().is_some()
        && Fingerprint::of_url(page.url()) != Fingerprint::of_url(&request.url)
    {
        redirect::follow(&mut request, 303, page.url().clone());
        trail.hop(&request)?;
    }
    let Trail { route, rule, at, .. } = trail;
    Ok(Arrival { page, route, rule, request, was_redirected: at.is_some() })
}

async fn reach(engine: &Arc<Engine>, lease: Lease, entry: &mut Entry) -> Result<Harvest, Miss> {
    let arrival = engine.logged_in(|| fetch(engine, entry)).await?;
    let Arrival { page, route, rule, request, was_redirected } = arrival;
    if entry.route.role == Role::Sitemap {
        return sitemaps::read(engine, page, entry.route.is_seed).await;
    }

    let fingerprint = Fingerprint::of_url(&request.url);
    let guest = guest_action(engine, &route, rule);
    let mut moved = Entry { request, route, ..entry.clone() };
    if is_plain(&entry.request) {
        let key = guest.map_or(fingerprint, |action| fingerprint.and(action));
        let has_moved = was_redirected && fingerprint != entry.request.fingerprint();
        if has_moved && !claim(engine, lease, key, entry, &mut moved).await? {
            return Err(Miss::Skipped(Skip::Duplicate, page.url().clone()));
        }
        if guest.is_none() {
            lock(&engine.answered).insert(fingerprint);
        }
    }
    process::page(engine, page, &moved, rule.filter(|_| moved.route.rule.is_some())).await
}

/// Whether the URL alone says what the page is, so that another way to it is a duplicate.
fn is_plain(request: &Parts) -> bool {
    let extras = request.extras();
    extras.method == Method::GET && extras.carried.is_none()
}

/// The callback that a redirect has brought to a URL which its rule does not claim. A link to that
/// URL would not run it, so neither is a duplicate of the other.
fn guest_action(engine: &Engine, route: &Route, rule: Option<usize>) -> Option<&'static str> {
    let rule = &engine.router.table.rules[rule?];
    (route.role == Role::Link && route.matched.is_some() && rule.has_callback)
        .then_some(rule.action)
}

/// Whether this visit is the one to process the page that its redirects ended at.
async fn claim(
    engine: &Engine,
    lease: Lease,
    fingerprint: Fingerprint,
    entry: &mut Entry,
    moved: &mut Entry,
) -> Result<bool, Miss> {
    let is_start = moved.route.role == Role::Start;
    let mut key = Key { fingerprint, tag: if is_start { START_TAG } else { 0 } };
    let ask = async |key: Key, moved: &Entry| match entry.claimed == Some(key.fingerprint.0) {
        true => Ok(Seen::New),
        false => engine.claim(lease, key, moved.clone()).await,
    };
    let mut seen = ask(key, moved).await?;
    // A link has the page's rule in hand, but `start` has yet to run on it.
    if seen == Seen::Differs && is_start && moved.route.is_seed {
        (key, moved.route.rule) = (late_start_key(key), None);
        seen = ask(key, moved).await?;
    }
    entry.claimed = Some(key.fingerprint.0).filter(|_| seen == Seen::New);
    Ok(seen == Seen::New)
}

/// The route of an entry as its redirects change it.
struct Trail<'a> {
    engine: &'a Engine,
    first: &'a Parts,
    route: Route,
    rule: Option<usize>,
    /// The latest URL, once there has been a redirect.
    at: Option<Url>,
}

impl Trail<'_> {
    fn rules(&self) -> impl Iterator<Item = &'static Rule> {
        let router = &self.engine.router;
        self.rule
            .into_iter()
            .chain(router.start_rule(&self.route))
            .map(|rule| &router.table.rules[rule])
    }

    /// How the page is to be drawn, if its request or one of its rules asks for that.
    fn render(&self) -> Option<Render> {
        self.first.extras().render.clone().or_else(|| {
            let rule = self.rules().find(|rule| rule.renders)?;
            Some(Render::new(rule.render_until.first().map(LazySelector::get)))
        })
    }
}

impl Guide for Trail<'_> {
    fn accepts(&self, status: u16) -> bool {
        self.rules().any(|rule| rule.statuses.contains(&status))
    }

    fn hop(&mut self, request: &Parts) -> Result<(), Miss> {
        let (url, router) = (&request.url, &self.engine.router);
        let skip = |skip| Err(Miss::Skipped(skip, url.clone()));
        self.engine.check_logged_in(&self.first.url, url)?;
        let stays_at_seed = self.route.is_seed && url.host() == self.first.url.host();
        if !(request.extras().offsite || stays_at_seed || self.engine.fetcher.scope.contains(url)) {
            return skip(Skip::OutOfScope);
        }
        let previous = self.at.replace(url.clone()).unwrap_or_else(|| self.first.url.clone());
        let is_carrying =
            self.rule.is_some_and(|rule| router.table.rules[rule].trigger == Trigger::Carrying);
        if self.route.role == Role::Sitemap {
            return Ok(());
        }

        let is_denied = self.rule.is_some_and(|rule| router.table.denies(rule, url));
        match router.claim(url, false) {
            Ok(_) if is_carrying => {}
            Ok(claimant) if is_denied || router.table.rules[claimant].has_callback => {
                (self.rule, self.route.rule, self.route.matched) =
                    (Some(claimant), Some(router.key_of(claimant)), None);
            }
            claim if is_denied || matches!(claim, Err(Unclaimed::Denied(_))) => match self.route {
                Route { role: Role::Start, is_seed: true, .. } => {
                    (self.rule, self.route.rule) = (None, None)
                }
                _ => return skip(Skip::Denied),
            },
            _ => _ = self.route.matched.get_or_insert(previous.into()),
        }
        let is_known = || lock(&self.engine.answered).0.contains(&request.fingerprint());
        let is_new_place = request.fingerprint() != self.first.fingerprint();
        let is_guest = guest_action(self.engine, &self.route, self.rule).is_some();
        if is_plain(self.first) && !self.route.is_seed && !is_guest && is_new_place && is_known() {
            return skip(Skip::Duplicate);
        }
        Ok(())
    }
}
