//! One entry's way from the queue to a finished page: fetch, follow redirects, process.

use std::sync::Arc;

use typed_spider_select::routing::Unclaimed;
use url::Url;

use super::context::Engine;
use super::login::Login;
use super::output::PageOutput;
use super::process;
use super::scan::AsItIs;
use super::sitemaps;
use crate::crawl::base::{Cause, Failure, Skip};
use crate::crawl::net::{
    NetResult, NoPage, Purpose, RedirectPolicy, Scanned, Trail, Tries, redirect,
};
use crate::crawl::spider::{Rule, Trigger};
use crate::crawl::store::{Entry, Lease, Role, Route};
use crate::extract::{Fingerprint, Page, Parts, Render, hash_route};

/// Fetches and processes an entry. `Err` is never `NoPage::Failed` or `NoPage::Skipped`.
pub(super) async fn visit(
    engine: &Arc<Engine>,
    lease: Lease,
    entry: &mut Entry,
    retries: u32,
) -> NetResult<PageOutput> {
    let is_seed = entry.route.is_seed;
    let tries = Tries { retries, may_leave: true, is_seed, ..Tries::default() };
    let mut tried = 0;
    let (login, result) = loop {
        let login = engine.sessions.of(entry);
        let mut rounds = login.rounds();
        let result = loop {
            match rounds.begin().await {
                Err(NoPage::Failed(block)) => {
                    break Err(Box::pin(login.session.reject(block, Trail::default(), tries)).await);
                }
                ready => ready?,
            }
            let result = reach(engine, &login, lease, entry, tries).await;
            if !rounds.goes_on(&result) {
                break result;
            }
        };
        // Each session has a cache of its own, and another may have come to the page first.
        let is_missing =
            matches!(&result, Err(NoPage::Failed(failure)) if *failure.kind() == Cause::NotCached);
        tried += 1;
        if !(is_missing && engine.sessions.pass_on(entry, tried)) {
            break (login, result);
        }
    };
    match result.map_err(|error| if is_seed { error.skip_as_failure() } else { error }) {
        Err(NoPage::Failed(failure)) => {
            Box::pin(process::give_up(engine, &login, entry, failure)).await
        }
        Err(NoPage::Skipped(skip, url)) => {
            let mut output = PageOutput { skip: Some(skip), ..PageOutput::default() };
            match skip {
                Skip::OutOfScope => {
                    output.tally.out_of_scope(url.host_str().unwrap_or_default().into(), 1)
                }
                _ => output.tally.skip(skip),
            }
            Ok(output)
        }
        other => other,
    }
}

/// One try of the page and its callbacks.
async fn reach(
    engine: &Arc<Engine>,
    login: &Login,
    lease: Lease,
    entry: &mut Entry,
    tries: Tries,
) -> NetResult<PageOutput> {
    if let Some(scanned) = entry.route.scanned.and_then(|number| engine.scan.take(number.get())) {
        return Box::pin(scanned_page(engine, login, entry, scanned)).await;
    }
    let session = &login.session;
    let key_of = |url: &Url| Fingerprint::of_url(url).in_session(session.key());
    let reach = async {
        let (page, mut moved, rule, trail) = fetch(engine, login, entry, tries).await?;
        if entry.route.role == Role::Sitemap {
            return Box::pin(sitemaps::read(engine, page, entry.route.clone())).await;
        }
        let is_redirected = moved.route.requested.is_some();
        let arrival = is_redirected.then(|| engine.arrivals.block_pages.arrive(key_of(page.url())));
        if !engine.arrivals.is_first(lease, entry, &mut moved, rule).await? {
            return Err(NoPage::Skipped(Skip::Duplicate, page.url().clone()));
        }
        let rule = rule.filter(|_| moved.route.rule.is_some());
        let result = process::page(engine, login, page, entry, moved, rule).await;
        let block = match &result {
            Err(NoPage::Failed(failure)) if failure.kind().is_stand_in() => Some(failure.clone()),
            _ => None,
        };
        arrival.into_iter().for_each(|arrival| arrival.conclude(block.clone()));
        let Some(block) = block else { return result };
        engine.arrivals.forget(key_of(block.url()));
        Err(Box::pin(session.reject(block, trail, tries)).await)
    };
    let result = reach.await;
    if let Err(NoPage::Skipped(Skip::Duplicate, url)) = &result
        && let Some(block) = Box::pin(engine.arrivals.block_pages.block_at(key_of(url))).await
    {
        return Err(Box::pin(session.reject(block, Trail::default(), tries)).await);
    }
    result
}

/// Passes a response of `--scan` to its rule. No rule claims a redirect, unless it names its status.
async fn scanned_page(
    engine: &Arc<Engine>,
    login: &Login,
    entry: &Entry,
    scanned: Scanned,
) -> NetResult<PageOutput> {
    let rule = entry.route.rule.and_then(|key| engine.router.rule_of(key, &entry.request));
    let route = Redirects::new(engine, login, entry, rule, Tries::default());
    let request = &mut entry.request.clone();
    let mut page =
        login.session.fetch(request, Purpose::Scanned(scanned.number), &mut AsItIs).await?;
    match page.status() {
        status if route.accepts(status) => {}
        200..300 => {}
        300..400 => return Err(NoPage::Skipped(Skip::NoRule, page.url().clone())),
        status => return Err(Failure::of_status(page.url(), status).into()),
    }
    if let Some(render) = route.render().or(scanned.is_to_draw.then(Render::default)) {
        page = draw(engine, login, request, &render, page).await?;
    }
    process::page(engine, login, login.session.sign(page), entry, entry.clone(), rule).await
}

async fn draw(
    engine: &Engine,
    login: &Login,
    request: &Parts,
    render: &Render,
    page: Page,
) -> NetResult {
    let draw = |page| engine.renderer.render(&login.session, page, render);
    Box::pin(engine.network.drawn(request, render, page, draw)).await
}

/// The page at the end of an entry's redirects, the entry as it is there, its rule, and what the
/// cache has of it.
pub(super) async fn fetch(
    engine: &Engine,
    login: &Login,
    entry: &Entry,
    tries: Tries,
) -> NetResult<(Page, Entry, Option<usize>, Trail)> {
    let rule = entry.route.rule.map(|key| engine.router.rule_of(key, &entry.request));
    if rule == Some(None) && entry.route.role == Role::Link {
        let detail = "it was queued for a rule that the spider no longer has";
        return Err(Failure::new(&entry.request.url, Cause::Skipped(Skip::NoRule), detail).into());
    }
    let mut request = entry.request.clone();
    let tries = Tries { is_for_route: hash_route(&request.url).is_some(), ..tries };
    let mut redirects = Redirects::new(engine, login, entry, rule.flatten(), tries);
    let purpose = if entry.route.role == Role::Sitemap { Purpose::Sitemap } else { Purpose::Page };
    // A hash route is for the browser alone, and lasts through redirects as it does there.
    request.url.set_fragment(None);
    let session = &login.session;
    let mut page = match session.fetch(&mut request, purpose, &mut redirects).await {
        Err(NoPage::Failed(failure)) if *failure.kind() == Cause::LoggedOut => {
            return Err(Box::pin(session.reject(failure, redirects.trail, tries)).await);
        }
        fetched => fetched?,
    };
    if let Some(route) = hash_route(&entry.request.url) {
        request.url.set_fragment(Some(route));
        page = page.with_route(route);
    }
    if let Some(render) = redirects.render().filter(|_| purpose == Purpose::Page) {
        page = draw(engine, login, &request, &render, page).await?;
        // A script that moves the tab has made a redirect.
        if Fingerprint::of_url(page.url()) != Fingerprint::of_url(&request.url) {
            redirect::follow(&mut request, 303, page.url().clone());
            request.url.clone_from(page.url());
            redirects.arrive(&request)?;
        }
    }
    if let Some(requested) = redirects.route.requested.as_deref() {
        page = page.with_requested_url(requested.clone());
    }
    Ok((
        session.sign(page),
        Entry { request, route: redirects.route, ..entry.clone() },
        redirects.rule,
        redirects.trail,
    ))
}

/// The route of an entry as its redirects change it.
struct Redirects<'a> {
    engine: &'a Engine,
    login: &'a Login,
    first: &'a Parts,
    pub route: Route,
    pub rule: Option<usize>,
    /// The latest URL, once there has been a redirect.
    at: Option<Url>,
    tries: Tries,
    trail: Trail,
}

impl<'a> Redirects<'a> {
    pub fn new(
        engine: &'a Engine,
        login: &'a Login,
        entry: &'a Entry,
        rule: Option<usize>,
        tries: Tries,
    ) -> Self {
        Self {
            engine,
            login,
            first: &entry.request,
            route: entry.route.clone(),
            rule,
            at: None,
            tries,
            trail: Trail::default(),
        }
    }

    fn rules(&self) -> impl Iterator<Item = &'static Rule> {
        let router = &self.engine.router;
        let rules = self.rule.into_iter().chain(router.start_rule(&self.route));
        rules.map(|rule| &router.table.rules[rule])
    }

    /// How the page is to be drawn, if its request or one of its rules asks for that.
    pub fn render(&self) -> Option<Render> {
        self.first.extras().render.clone().or_else(|| {
            let rule = self.rules().find(|rule| rule.renders)?;
            let until = rule.render_until.first().map(|selector| selector.get().into());
            Some(Render { until, steps: rule.steps.to_vec() })
        })
    }
}

impl RedirectPolicy for Redirects<'_> {
    fn accepts(&self, status: u16) -> bool {
        self.rules().any(|rule| rule.statuses.contains(&status))
    }

    fn tries(&self) -> Tries {
        self.tries
    }

    fn trail(&mut self) -> Option<&mut Trail> {
        Some(&mut self.trail)
    }

    fn hop(&mut self, request: &Parts) -> NetResult<()> {
        let Some(route) = hash_route(&self.first.url) else { return self.arrive(request) };
        let mut request = request.clone();
        request.url.set_fragment(Some(route));
        self.arrive(&request)
    }
}

impl Redirects<'_> {
    fn arrive(&mut self, request: &Parts) -> NetResult<()> {
        let url = &request.url;
        let router = &self.engine.router;
        let skip = |skip| Err(NoPage::Skipped(skip, url.clone()));
        self.login.check_logged_in(&self.first.url, url)?;
        let stays_at_seed = self.route.is_seed && url.host() == self.first.url.host();
        if !(request.extras().offsite || stays_at_seed || self.engine.scope.contains(url)) {
            return skip(Skip::OutOfScope);
        }
        let previous = self.at.replace(url.clone()).unwrap_or_else(|| self.first.url.clone());
        self.route.requested.get_or_insert_with(|| previous.clone().into());
        let is_carrying =
            self.rule.is_some_and(|rule| router.table.rules[rule].trigger == Trigger::Carrying);
        if self.route.role == Role::Sitemap {
            return Ok(());
        }

        let is_denied = self.rule.is_some_and(|rule| router.table.denies(rule, url));
        match router.claim(url, false) {
            Ok(_) if is_carrying => {}
            Ok(claimant) if is_denied || router.table.rules[claimant].has_callback => {
                self.rule = Some(claimant);
                self.route.rule = Some(router.key_of(claimant));
                self.route.matched = None;
            }
            claim if is_denied || matches!(claim, Err(Unclaimed::Denied(_))) => {
                if !(self.route.role == Role::Start && self.route.is_seed) {
                    return skip(Skip::Denied);
                }
                self.rule = None;
                self.route.rule = None;
            }
            _ => _ = self.route.matched.get_or_insert(previous.into()),
        }
        let is_known = self.engine.arrivals.is_known(self.first, request, &self.route, self.rule);
        if is_known { skip(Skip::Duplicate) } else { Ok(()) }
    }
}
