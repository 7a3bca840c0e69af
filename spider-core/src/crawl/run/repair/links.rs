//! Where a site's links lead today, and whether each rule still takes them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use url::Url;

use super::{FEW, Today};
use crate::crawl::engine::{Engine, Kept};
use crate::crawl::spider::{Repairer, Trigger};
use crate::extract::survey::Advice;
use crate::extract::{LazySelector, Page, printable, without_password};

/// Each URL in the scope that some pages link to, with the texts of those links.
type Links = BTreeMap<Url, BTreeSet<String>>;

pub(super) struct Moves<'a> {
    engine: &'a Engine,
    /// The URLs of the last sound run, each with its rule.
    old: BTreeMap<Url, usize>,
    /// The rules that had links on the kept pages which were fetched again.
    linked: BTreeSet<usize>,
    /// Today's links, each with the rule that takes it.
    new: BTreeMap<Url, Option<usize>>,
    /// The new URL of each old one that has moved.
    moved: BTreeMap<Url, Url>,
    today: &'a [Today],
}

impl<'a> Moves<'a> {
    pub fn of(engine: &'a Engine, kept: &[Kept], today: &'a [Today]) -> Self {
        let claim = |url: &Url| engine.router.claim(url, true).ok();
        let old_links = links(engine, kept.iter().map(|kept| &kept.page));
        let new_links = links(engine, today.iter().map(|today| &today.page));
        let again = today.iter().filter_map(|today| Some(&kept[today.kept?].page));
        let linked = links(engine, again).keys().filter_map(claim).collect();
        let claimed = old_links.keys().filter_map(|url| Some((url.clone(), claim(url)?)));
        let own = kept.iter().map(|kept| (kept.page.url().clone(), kept.rule));
        let old: BTreeMap<_, _> = claimed.chain(own).collect();

        // A link that is new, and alone has the text or the number of one that is gone, replaces it.
        let is_fresh =
            |(url, _): &(&Url, _)| !old.contains_key(url) && !old_links.contains_key(url);
        let mut by_mark: BTreeMap<String, Vec<&Url>> = BTreeMap::new();
        for (url, texts) in new_links.iter().filter(is_fresh) {
            for mark in marks(url, Some(texts)) {
                by_mark.entry(mark).or_default().push(url);
            }
        }
        let mut moved = BTreeMap::new();
        for url in old.keys().filter(|url| !new_links.contains_key(url)) {
            let mut found = marks(url, old_links.get(url)).filter_map(|mark| by_mark.get(&mark));
            // A rule that takes both URLs has not lost its page: it has another, of the same name.
            let is_move = |urls: &&Vec<&Url>| urls.len() == 1 && claim(urls[0]) != claim(url);
            moved.extend(found.find(is_move).map(|urls| (url.clone(), urls[0].clone())));
        }
        for today in today {
            let old = today.kept.map(|index| kept[index].page.url());
            let old = old.filter(|&old| old != today.page.url());
            moved.extend(old.map(|old| (old.clone(), today.page.url().clone())));
        }
        let new = new_links.into_keys().map(|url| (claim(&url), url));
        let new = new.map(|(rule, url)| (url, rule)).collect();
        Self { engine, old, linked, new, moved, today }
    }

    pub fn new_place(&self, url: &Url) -> Option<&Url> {
        self.moved.get(url)
    }

    /// Today's links that the rule takes, and then those that it would have to.
    pub fn links_for(&self, rule: usize) -> impl Iterator<Item = &Url> {
        self.taken_by(rule).chain(self.moves_of(rule).map(|(_, new)| new))
    }

    fn taken_by(&self, rule: usize) -> impl Iterator<Item = &Url> {
        self.new.iter().filter(move |(_, taker)| **taker == Some(rule)).map(|(url, _)| url)
    }

    /// The pages of the rule that have moved to a URL which it does not take.
    fn moves_of(&self, rule: usize) -> impl Iterator<Item = (&Url, &Url)> {
        let is_lost = move |new| self.engine.router.claim(new, true) != Ok(rule);
        self.moved.iter().filter(move |(old, new)| self.old.get(old) == Some(&rule) && is_lost(new))
    }

    pub fn advice(&self, index: usize, repairer: Repairer) -> Advice {
        let rule = &self.engine.router.table.rules[index];
        let moves: Vec<_> = self.moves_of(index).collect();
        let taken = self.taken_by(index).count();
        let has_no_links = taken == 0 && self.linked.contains(&index);
        if rule.trigger != Trigger::Url {
            return Advice::default();
        }
        if moves.len() <= taken && !has_no_links {
            return self.advice_on_regions(index);
        }
        let wanted: Vec<_> = moves.iter().map(|(_, new)| (*new).clone()).collect();
        let of_others = self.new.iter().filter(|(_, taker)| taker.is_some_and(|own| own != index));
        let others = of_others.map(|(url, _)| url).filter(|url| !wanted.contains(url));
        let pattern = (repairer.pattern)(&wanted, &others.cloned().collect::<Vec<_>>());
        let mut text = format!("{}\n", rule.written);
        let label = format!("allow({})", pattern.as_deref().unwrap_or_default());
        if pattern.is_some() {
            // A label has its patterns' values, and one with a backslash is written as a raw string.
            let raw = rule.label.replacen("(\"", "(r\"", 1).replace("\", \"", "\", r\"");
            let written = if rule.label.contains('\\') { &raw } else { rule.label };
            let _ = writeln!(text, "- {written}\n+ {label}");
        } else {
            text += "  no proposal: its pattern no longer takes the site's links\n";
        }
        for (old, new) in moves.iter().take(FEW) {
            let (old, new) = (without_password(old), without_password(new));
            let _ = writeln!(text, "  before: {old}\n  after:  {new}");
        }
        if moves.is_empty() {
            let untaken = self.new.iter().filter(|(_, taker)| taker.is_none());
            for (url, _) in untaken.take(2 * FEW) {
                let _ = writeln!(text, "  no rule takes {}", without_password(url));
            }
        }
        let proposed = usize::from(pattern.is_some());
        Advice { text: printable(&text) + "\n", proposed, unsure: 1 - proposed }
    }

    /// A pattern may still fit while the region that `within` names is gone.
    fn advice_on_regions(&self, index: usize) -> Advice {
        let rule = &self.engine.router.table.rules[index];
        let has_region = |today: &Today| {
            rule.within.iter().any(|region| !today.page.select(region.get()).is_empty())
        };
        if rule.within.is_empty()
            || !self.linked.contains(&index)
            || self.today.iter().any(has_region)
        {
            return Advice::default();
        }
        let reason = "no proposal: its `within` matches nothing on today's pages";
        Advice { text: format!("{}\n  {reason}\n\n", rule.written), proposed: 0, unsure: 1 }
    }
}

fn links<'p>(engine: &Engine, pages: impl Iterator<Item = &'p Page>) -> Links {
    static LINKS: LazySelector = LazySelector::css("a[href], area[href], link[rel~=next][href]");
    let mut links = Links::new();
    for page in pages {
        for link in page.select(LINKS.get()) {
            let url = link.attr("href").and_then(|href| page.resolve_link(href));
            if let Some(url) = url.filter(|url| engine.scope.contains(url)) {
                let text = link.text().split_whitespace().collect::<Vec<_>>().join(" ");
                links.entry(url).or_default().insert(text);
            }
        }
    }
    links
}

/// What may tell a link from all others: its texts, and then the last word and number of its URL.
fn marks(url: &Url, texts: Option<&BTreeSet<String>>) -> impl Iterator<Item = String> {
    let tail = &url[url::Position::BeforePath..];
    let name = tail.rsplit(['/', '=']).find(|part| !part.is_empty());
    let name = name.map(|name| name.split('.').next().unwrap_or(name));
    let number = tail.rsplit(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty());
    let texts = texts.into_iter().flatten().filter(|text| !text.is_empty());
    let parts = name.into_iter().chain(number).map(|part| format!("/{part}"));
    texts.cloned().chain(parts)
}
