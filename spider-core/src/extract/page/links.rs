//! The links of a page.

use std::borrow::Cow;

use foldhash::HashSet;
use typed_spider_select::{Format, Match, Selection, Selector};
use url::Url;

use super::Page;
use crate::extract::lazy::LazySelector;
use crate::extract::request::fingerprint::hash_route;
use crate::extract::request::{Request, is_web};

/// The most bytes of a page's links. Each repeats its base, so a small page can make gigabytes.
const MAX_LINK_BYTES: usize = 64 << 20;

/// Counts the links that are made of one page against [`MAX_LINK_BYTES`].
#[derive(Default)]
pub(crate) struct LinkBudget {
    spent: usize,
}

impl LinkBudget {
    /// Counts a link, and says whether it fits.
    pub fn spend(&mut self, link: impl AsRef<str>) -> bool {
        self.spent += link.as_ref().len();
        !self.is_overdrawn()
    }

    pub fn is_overdrawn(&self) -> bool {
        self.spent > MAX_LINK_BYTES
    }
}

impl Page {
    /// The http and https targets of `a` and `area` elements, in order and without fragments or
    /// repeats, up to 64 MiB of them. Only HTML and XML have links. Those of a rendered page keep
    /// their hash routes, such as `#/tea/7`.
    pub fn links(&self) -> Vec<Url> {
        self.resolve_all(self.hrefs())
    }

    /// A request for the first usable link: that of a selector, a match, or a string.
    ///
    /// ```
    /// # use typed_spider::prelude::*;
    /// # let url = Url::parse("https://shop.example/tea/")?;
    /// let page = Page::new(url, None, "<a rel=next href='?page=2'>More</a>");
    /// let next = page.follow(css!("a[rel=next]"));
    /// assert_eq!(next.unwrap().url().as_str(), "https://shop.example/tea/?page=2");
    /// assert!(page.follow(css!("a[rel=prev]")).is_none());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn follow(&self, link: impl Links) -> Option<Request> {
        link.hrefs(self)
            .iter()
            .find_map(|href| self.resolve_link(href))
            .map(|url| self.link_to(url))
    }

    /// A request for each usable link, without repeats. An element gives its `href` or `src`.
    pub fn follow_all(&self, links: impl Links) -> Vec<Request> {
        self.resolve_all(links.hrefs(self)).into_iter().map(|url| self.link_to(url)).collect()
    }

    /// Every link, as written unless an `xml:base` bears on it.
    pub(crate) fn hrefs(&self) -> Vec<Cow<'_, str>> {
        static HREFS: LazySelector = LazySelector::xpath("//a/@href | //area/@href");
        match self.document().format() {
            Format::Html | Format::Xml => {
                self.rebase_all(&self.select(HREFS.get()).raw(), |href| Some(href.text()))
            }
            Format::Json | Format::Other => Vec::new(),
        }
    }

    /// Every link in or on the selected elements.
    pub(crate) fn hrefs_in<'a>(&self, regions: &Selection<'a>) -> Vec<Cow<'a, str>> {
        static HREFS: LazySelector = LazySelector::css("a::attr(href), area::attr(href)");
        self.rebase_all(&regions.select(HREFS.get()).raw(), |href| Some(href.text()))
    }

    /// The page that a link leads to, if it is one that can be crawled.
    pub(crate) fn resolve_link(&self, href: &str) -> Option<Url> {
        let mut url = self.resolve_route(href)?;
        if self.drawing.is_none() {
            url.set_fragment(None);
        }
        Some(url)
    }

    /// As [`resolve_link`](Self::resolve_link), but any page's link keeps its hash route.
    pub(crate) fn resolve_route(&self, href: &str) -> Option<Url> {
        let mut url = self.resolve(href).ok().filter(is_web)?;
        if hash_route(&url).is_none() {
            url.set_fragment(None);
        }
        Some(url)
    }

    pub(crate) fn resolve_all(&self, hrefs: impl IntoIterator<Item: AsRef<str>>) -> Vec<Url> {
        let mut seen = HashSet::default();
        let mut budget = LinkBudget::default();
        let urls = hrefs.into_iter().filter_map(|href| self.resolve_link(href.as_ref()));
        let urls = urls.take_while(|url| budget.spend(url));
        urls.filter(|url| seen.insert(url.clone())).collect()
    }

    /// The link that `read` finds in each match, until they come to more than can be resolved.
    fn rebase_all<'a>(
        &self,
        matches: &Selection<'a>,
        read: impl Fn(&Match<'a>) -> Option<Cow<'a, str>>,
    ) -> Vec<Cow<'a, str>> {
        if !self.has_xml_base() {
            return matches.iter().filter_map(|found| read(&found)).collect();
        }
        let hrefs = matches.iter().filter_map(|found| Some(self.rebase(&found, read(&found)?)));
        let mut budget = LinkBudget::default();
        // The link that overdraws it is kept, so that whoever resolves them finds too many.
        let has_room = |href: &Cow<str>| {
            let had_room = !budget.is_overdrawn();
            budget.spend(href);
            had_room
        };
        hrefs.take_while(has_room).collect()
    }

    fn rebase<'a>(&self, found: &Match, href: Cow<'a, str>) -> Cow<'a, str> {
        let url = self.has_xml_base().then(|| self.resolve_at(found, &href).ok()).flatten();
        url.map_or(href, |url| String::from(url).into())
    }
}

/// What [`Page::follow`] takes: a selector, a [`Selection`], a [`Match`], or a link as text.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not hold links",
    note = "pass `css!(..)`, `xpath!(..)`, a selection, a match or a string"
)]
pub trait Links {
    #[doc(hidden)]
    fn hrefs<'a>(&'a self, page: &'a Page) -> Vec<Cow<'a, str>>;
}

/// An element's link is in an attribute. XML, as in `<loc>` and RSS, has it as text.
fn href_of<'a>(found: &Match<'a>, page: &Page) -> Option<Cow<'a, str>> {
    let is_text = !found.is_element() || page.document().format() == Format::Xml;
    let attribute = found.attr("href").or_else(|| found.attr("src")).map(Cow::Borrowed);
    attribute.or_else(|| is_text.then(|| found.text())).filter(|href| !href.trim().is_empty())
}

impl Links for Selector {
    fn hrefs<'a>(&'a self, page: &'a Page) -> Vec<Cow<'a, str>> {
        page.rebase_all(&page.select(self), |found| href_of(found, page))
    }
}

impl Links for Selection<'_> {
    fn hrefs<'a>(&'a self, page: &'a Page) -> Vec<Cow<'a, str>> {
        page.rebase_all(self, |found| href_of(found, page))
    }
}

impl Links for Match<'_> {
    fn hrefs<'a>(&'a self, page: &'a Page) -> Vec<Cow<'a, str>> {
        href_of(self, page).map(|href| page.rebase(self, href)).into_iter().collect()
    }
}

macro_rules! texts {
    ($($type:ty),*) => {$(
        impl Links for $type {
            fn hrefs<'a>(&'a self, _: &'a Page) -> Vec<Cow<'a, str>> {
                vec![Cow::Borrowed(self.as_ref())]
            }
        }
    )*};
}
texts!(str, String, Url);

impl<T: Links + ?Sized> Links for &T {
    fn hrefs<'a>(&'a self, page: &'a Page) -> Vec<Cow<'a, str>> {
        T::hrefs(self, page)
    }
}

impl<T: Links> Links for Option<T> {
    fn hrefs<'a>(&'a self, page: &'a Page) -> Vec<Cow<'a, str>> {
        self.iter().flat_map(|link| link.hrefs(page)).collect()
    }
}

impl<T: Links> Links for Vec<T> {
    fn hrefs<'a>(&'a self, page: &'a Page) -> Vec<Cow<'a, str>> {
        self.iter().flat_map(|link| link.hrefs(page)).collect()
    }
}
