//! A few fetches that find the listings of a site's items.

use std::collections::{HashSet, VecDeque};

use typed_spider_core::__private::LazySelector;
use typed_spider_core::{Page, Url};

use super::listing::{self, Group};
use super::pager::Pager;
use super::pattern::is_alike;

const MOST_FETCHES: usize = 12;
/// Two, since one listing cannot show which parts of its items' URLs are its own.
const LISTINGS: usize = 2;

#[derive(Default)]
pub(super) struct Findings {
    pub starts: Vec<Url>,
    pub listings: Vec<Url>,
    pub pagers: Vec<Pager>,
    /// The links that listings have to items.
    pub item_links: Vec<Url>,
    /// The CSS of what holds those links in every listing.
    pub container: Option<String>,
    pub siblings: Vec<Page>,
    /// Each page on the way from the start to an item, with the links of its kind.
    pub indexes: Vec<(Url, Vec<Url>)>,
    /// Every link to the site that was seen.
    pub seen: Vec<Url>,
}

pub(super) struct Explorer<'a> {
    example: &'a Page,
    fetch: &'a mut dyn FnMut(&Url) -> Option<Page>,
    has_item: &'a dyn Fn(&Page) -> bool,
    asked: HashSet<Url>,
    /// Of the example and of every page that was tried as a listing.
    groups: Vec<Group>,
    found: Findings,
}

impl<'a> Explorer<'a> {
    pub fn new(
        example: &'a Page,
        fetch: &'a mut dyn FnMut(&Url) -> Option<Page>,
        has_item: &'a dyn Fn(&Page) -> bool,
    ) -> Self {
        let asked = HashSet::from([example.url().clone()]);
        let groups = listing::groups(example);
        Self { example, fetch, has_item, asked, groups, found: Findings::default() }
    }

    pub fn run(mut self) -> Findings {
        let url = self.example.url();
        let root = url.join("/").unwrap_or_else(|_| url.clone());
        let home = self.get(&root);
        let from_home = home.as_ref().map(Page::links).unwrap_or_default();
        self.groups.extend(home.iter().flat_map(listing::groups));

        let trail = breadcrumbs(self.example);
        let mut queue: VecDeque<_> = trail.iter().rev().cloned().chain(parents(url)).collect();
        // Links like the example's come last, since a listing's may be like them too.
        let (alike, others): (Vec<_>, Vec<_>) = from_home.iter().partition(|to| is_alike(to, url));
        queue.extend(others.into_iter().chain(alike).cloned());
        // A home page with a pager lists everything, while one without shows only a choice.
        let is_whole = home.as_ref().is_some_and(|home| Pager::of(home).is_some());
        if home.as_ref().is_some_and(|home| is_whole && self.try_listing(home)) {
            queue.clear();
        }
        while let Some(next) = queue.pop_front().filter(|_| self.found.listings.len() < LISTINGS) {
            let Some(page) = self.get(&next) else { continue };
            self.groups.extend(listing::groups(&page));
            if self.try_listing(&page) {
                queue = self.links_like(page.url()).into();
            }
        }
        if self.found.listings.is_empty() {
            self.found.item_links = self.links_like(url);
        }
        self.finish(home.as_ref().map(Page::url), &from_home, &trail)
    }

    fn finish(mut self, home: Option<&Url>, from_home: &[Url], trail: &[Url]) -> Findings {
        let listing = self.found.listings.iter().find(|&listing| Some(listing) != home).cloned();
        let way = trail.iter().filter(|_| listing.is_some()).chain(&listing);
        let way: Vec<_> = way.filter(|&url| Some(url) != home).cloned().collect();
        self.found.starts.extend(home.cloned());
        if !way.iter().any(|url| from_home.contains(url)) {
            self.found.starts.extend(way.first().cloned());
        }
        if self.found.starts.is_empty() {
            self.found.starts.push(self.example.url().clone());
        }
        self.found.indexes = way.iter().map(|url| (url.clone(), self.links_like(url))).collect();
        self.found.seen = self.groups.into_iter().flat_map(|group| group.links).collect();
        self.found
    }

    fn get(&mut self, url: &Url) -> Option<Page> {
        let is_due = self.asked.len() <= MOST_FETCHES
            && url.origin() == self.example.url().origin()
            && !may_act(url)
            && self.asked.insert(url.clone());
        let page = is_due.then(|| (self.fetch)(url))??;
        let is_new = page.url() == url || self.asked.insert(page.url().clone());
        (is_new && page.url().origin() == url.origin()).then_some(page)
    }

    /// The links that pages have in the same place as one to `url`, and of its shape.
    fn links_like(&self, url: &Url) -> Vec<Url> {
        let places = self.groups.iter().filter(|group| group.links.contains(url));
        let links = places.flat_map(|group| &group.links);
        links.filter(|link| is_alike(link, url)).cloned().collect()
    }

    /// Takes the page as a listing if one of its groups of links leads to an item.
    fn try_listing(&mut self, page: &Page) -> bool {
        let example = self.example.url();
        for group in listing::leading_to(page, example).into_iter().take(2) {
            let is_other = |link: &&Url| is_alike(link, example) && !self.asked.contains(*link);
            let other = group.links.iter().find(is_other).cloned();
            let sibling = other.and_then(|other| self.get(&other)).filter(self.has_item);
            if sibling.is_none() && !group.links.contains(example) {
                continue;
            }
            let agrees = self.found.listings.is_empty() || self.found.container == group.container;
            self.found.container = group.container.filter(|_| agrees);
            self.found.siblings.extend(sibling);
            self.found.item_links.extend(group.links);
            self.found.listings.push(page.url().clone());
            self.found.pagers.extend(Pager::of(page));
            return true;
        }
        false
    }
}

/// From the site's top down to the page, which is left out.
fn breadcrumbs(page: &Page) -> Vec<Url> {
    static LINKS: LazySelector = LazySelector::css(
        ":is([class*=crumb i], [id*=crumb i], [aria-label*=crumb i], [itemtype*=Breadcrumb]) a",
    );
    let links = page.follow_all(LINKS.get()).into_iter().map(|request| request.url().clone());
    links.filter(|url| url != page.url() && url.origin() == page.url().origin()).collect()
}

/// The two folders above a URL, the nearest first.
fn parents(url: &Url) -> impl Iterator<Item = Url> {
    let first = if url.path().ends_with('/') { ".." } else { "." };
    std::iter::successors(url.join(first).ok(), |url| url.join("..").ok()).take(2)
}

/// Whether asking for the URL might change something, or is plainly of no use.
fn may_act(url: &Url) -> bool {
    let words = "account basket cart checkout delete login logout register signin signout";
    let rest = url[typed_spider_core::url::Position::BeforePath..].to_ascii_lowercase();
    rest.split(|c: char| !c.is_ascii_alphabetic()).any(|word| words.split(' ').any(|w| w == word))
}
