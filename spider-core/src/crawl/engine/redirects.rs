//! The route of an entry as its redirects change it.

use typed_spider_select::routing::Unclaimed;
use url::Url;

use super::context::Engine;
use crate::crawl::base::Skip;
use crate::crawl::net::{NetResult, NoPage, RedirectPolicy, Tries};
use crate::crawl::spider::{Rule, Trigger};
use crate::crawl::store::{Entry, Role, Route};
use crate::extract::{LazySelector, Parts, Render};

pub(super) struct Redirects<'a> {
    engine: &'a Engine,
    first: &'a Parts,
    pub route: Route,
    pub rule: Option<usize>,
    /// The latest URL, once there has been a redirect.
    at: Option<Url>,
    tries: Tries,
}

impl<'a> Redirects<'a> {
    pub fn new(engine: &'a Engine, entry: &'a Entry, rule: Option<usize>, tries: Tries) -> Self {
        Self { engine, first: &entry.request, route: entry.route.clone(), rule, at: None, tries }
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
            Some(Render::new(rule.render_until.first().map(LazySelector::get)))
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

    fn hop(&mut self, request: &Parts) -> NetResult<()> {
        let url = &request.url;
        let router = &self.engine.router;
        let skip = |skip| Err(NoPage::Skipped(skip, url.clone()));
        self.engine.login.check_logged_in(&self.first.url, url)?;
        let stays_at_seed = self.route.is_seed && url.host() == self.first.url.host();
        if !(request.extras().offsite || stays_at_seed || self.engine.scope.contains(url)) {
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
