//! Routes the links of a page.

use foldhash::{HashMap, HashSet};
use typed_spider_select::routing::Found;
use url::Url;

use super::context::Engine;
use super::known_links::{Base, Href};
use super::output::{MOST_AT_ONCE, PageOutput};
use super::sessions::keep_in_session;
use crate::crawl::base::{Cause, Failure, Skip, begin_step};
use crate::crawl::net::refresh_link;
use crate::crawl::store::Entry;
use crate::crawl::summary::Tally;
use crate::extract::{Fingerprint, LinkBudget, Page};

/// The time limit is for the spider's `when` conditions, and not for the size of a page.
const LINKS_A_STEP: usize = 256;

struct Reader<'a> {
    engine: &'a Engine,
    page: &'a Page,
    entry: &'a Entry,
    /// For each origin that links name, its host if it is out of scope, and how many lead there.
    origins: HashMap<&'a str, (Option<String>, u64)>,
    /// For each rule with `within`, the links in its regions.
    regions: HashMap<usize, HashSet<Url>>,
    /// The links in the output, since several hrefs may lead to one URL.
    found: HashSet<Fingerprint>,
    budget: LinkBudget,
}

/// Adds the links that a rule takes to `output`.
pub(super) async fn follow(engine: &Engine, page: &Page, entry: &Entry, output: &mut PageOutput) {
    let mut hrefs = page.hrefs();
    hrefs.extend(refresh_link(page).map(Into::into));
    let base = Base::new(page.base(), page.encoding()).in_session(entry.request.session());
    let mut read =
        HashSet::with_capacity_and_hasher(hrefs.len().min(MOST_AT_ONCE), Default::default());
    let mut hand_made = output.requests.len();
    let (origins, regions, found, budget) = Default::default();
    let mut reader = Reader { engine, page, entry, origins, regions, found, budget };
    let mut looked_up = Vec::new();
    output.is_dead_end = true;
    for (number, text) in hrefs.iter().map(|text| &**text).enumerate() {
        if number % LINKS_A_STEP == 0 {
            begin_step("routing the links");
            let texts = &hrefs[number..hrefs.len().min(number + LINKS_A_STEP)];
            looked_up = engine.known_links.look_up(&base, texts);
        }
        let (href, known) = looked_up[number % LINKS_A_STEP];
        if known.is_none() && reader.leaves_the_scope(text) || !read.insert(href.id()) {
            continue;
        }
        match known {
            Some(skip) => {
                output.is_dead_end &= skip != Skip::Duplicate;
                output.tally.skip(skip);
            }
            None => reader.route(text, href, output),
        }
        if reader.budget.is_overdrawn() {
            output.requests.truncate(hand_made);
            output.links.clear();
            let detail = "they come to over 64 MiB";
            return output.failures.push(Failure::new(page.url(), Cause::TooManyLinks, detail));
        }
        if output.requests.len() >= hand_made + MOST_AT_ONCE && !engine.settings.is_dry {
            output.offer_early(engine).await;
            hand_made = output.requests.len();
            reader.found.clear();
            read.clear();
        }
    }
    for (host, count) in reader.origins.into_values() {
        host.into_iter().for_each(|host| output.tally.out_of_scope(host, count));
    }
}

impl<'a> Reader<'a> {
    /// Many links leave the site, by a few hosts. Each host is checked once, and its links are
    /// never parsed, unless the spider may rewrite them.
    fn leaves_the_scope(&mut self, href: &'a str) -> bool {
        let origin = origin_of(href).filter(|_| self.engine.spider.keeps_links());
        let Some((origin, authority)) = origin else { return false };
        let (host, count) = self.origins.entry(origin).or_insert_with(|| {
            let parse = || Some(self.page.resolve_link(origin)?.host_str()?.to_owned());
            let host = if is_canonical(authority) { Some(authority.into()) } else { parse() };
            (host.filter(|host| !self.engine.scope.contains_host(host)), 0)
        });
        *count += 1;
        host.is_some()
    }

    fn route(&mut self, text: &str, href: Href, output: &mut PageOutput) {
        let Self { engine, page, .. } = *self;
        let Some(url) = link_of(engine, page, text) else { return };
        self.budget.spend(&url);
        let Some(url) = engine.router.rewrite(url, &mut output.tally) else { return };
        if engine.router.admit(&url, false, &mut output.tally).is_none() {
            return;
        }
        // `within` and `when` may say otherwise the next time.
        let mut is_lasting = true;
        let claim = engine.router.table.claim(&url, Found::InPage, |rule| {
            let holds = self.is_within(rule, &url) && engine.spider.holds(rule, &url);
            is_lasting &= holds;
            holds
        });
        match claim.map_err(Skip::from) {
            Ok(rule) => {
                output.is_dead_end = false;
                let depth = self.entry.depth.saturating_add(1);
                let mut link = engine.router.link(url, rule, depth, &mut output.tally);
                keep_in_session(&mut link, self.entry);
                output.links.extend((!link.is_parked).then_some(href));
                if link.key.is_none_or(|key| self.found.insert(key.fingerprint)) {
                    link.entry.request.referrer = Some(page.referrer_of_link(text).clone());
                    output.requests.push(link);
                }
            }
            Err(skip) => {
                output.tally.skip(skip);
                if is_lasting {
                    engine.known_links.insert(href, skip);
                }
            }
        }
    }

    fn is_within(&mut self, rule: usize, url: &Url) -> bool {
        let Self { engine, page, .. } = *self;
        let within = engine.router.table.rules[rule].within;
        let links_within = || {
            let regions = within.iter().map(|region| page.select(region.get()));
            let hrefs = regions.flat_map(|region| page.hrefs_in(&region));
            let mut budget = LinkBudget::default();
            let links = hrefs.filter_map(|href| link_of(engine, page, &href));
            let links = links.take_while(|url| budget.spend(url));
            let uncounted = &mut Tally::default();
            links.filter_map(|url| engine.router.rewrite(url, uncounted)).collect()
        };
        within.is_empty() || self.regions.entry(rule).or_insert_with(links_within).contains(url)
    }
}

fn link_of(engine: &Engine, page: &Page, href: &str) -> Option<Url> {
    let mut url = page.resolve_route(href)?;
    engine.router.table.trim_fragment(&mut url, false);
    Some(url)
}

/// The part of a link up to the end of its host and port, if it names them, and those alone.
fn origin_of(href: &str) -> Option<(&str, &str)> {
    let rest =
        ["https://", "http://", "//"].into_iter().find_map(|start| href.strip_prefix(start))?;
    let end = rest.bytes().position(|byte| matches!(byte, b'/' | b'?' | b'#' | b'\\'));
    let authority = &rest[..end.unwrap_or(rest.len())];
    Some((&href[..href.len() - rest.len() + authority.len()], authority))
}

/// Whether a URL's parser would give this authority back as its host: a domain, and no address.
fn is_canonical(authority: &str) -> bool {
    let last_label = authority.rsplit('.').next().unwrap_or_default();
    authority.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'))
        && last_label.starts_with(|first: char| first.is_ascii_lowercase())
}
