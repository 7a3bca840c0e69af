//! Links, resolved as a browser resolves them.

use std::borrow::Cow;

use foldhash::HashSet;
use typed_spider_select::{Format, Match, Selection, Selector};
use url::Url;

use super::Page;
use crate::Request;
use crate::lazy::LazySelector;
use crate::request::{MAX_URL_LEN, is_web};

/// Each link repeats its base, so a small page can resolve to gigabytes.
pub(crate) const MAX_LINK_BYTES: usize = 64 << 20;

impl Page {
    /// The http and https targets of `a` and `area` elements, in order and without fragments or
    /// repeats, up to 64 MiB of them. Only HTML and XML have links.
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
        link.hrefs(self).iter().find_map(|href| self.resolve_link(href)).map(Request::from)
    }

    /// A request for each usable link, without repeats. An element gives its `href` or `src`.
    pub fn follow_all(&self, links: impl Links) -> Vec<Request> {
        self.resolve_all(links.hrefs(self)).into_iter().map(Request::from).collect()
    }

    /// Resolves `href` against the page's URL or its `base`, with a query in the page's encoding.
    ///
    /// # Errors
    /// If `href` is not a URL.
    pub fn resolve(&self, href: &str) -> Result<Url, url::ParseError> {
        let options = Url::options().base_url(Some(self.base()));
        if href.is_ascii() {
            return options.parse(href);
        }
        let encoding = self.document().encoding();
        options.encoding_override(Some(&|query| encode_query(query, encoding))).parse(href)
    }

    /// Every link as written.
    pub(crate) fn hrefs(&self) -> Vec<Cow<'_, str>> {
        static HREFS: LazySelector = LazySelector::xpath("//a/@href | //area/@href");
        match self.document().format() {
            Format::Html | Format::Xml => {
                self.select(HREFS.get()).raw().iter().map(|a| a.text()).collect()
            }
            Format::Json | Format::Other => Vec::new(),
        }
    }

    /// Every link in or on the selected elements, as written.
    #[cfg(feature = "engine")]
    pub(crate) fn hrefs_in<'a>(regions: &Selection<'a>) -> Vec<Cow<'a, str>> {
        static HREFS: LazySelector = LazySelector::css("a::attr(href), area::attr(href)");
        regions.select(HREFS.get()).raw().iter().map(|href| href.text()).collect()
    }

    /// The page that a link leads to, if it is one that can be crawled.
    pub(crate) fn resolve_link(&self, href: &str) -> Option<Url> {
        let mut url = self.resolve(href).ok().filter(is_web)?;
        url.set_fragment(None);
        Some(url)
    }

    pub(crate) fn resolve_all<'a>(
        &self,
        hrefs: impl IntoIterator<Item = Cow<'a, str>>,
    ) -> Vec<Url> {
        let (mut seen, mut bytes) = (HashSet::default(), 0);
        let urls =
            hrefs.into_iter().filter_map(|href| self.resolve_link(&href)).take_while(|url| {
                bytes += url.as_str().len();
                bytes <= MAX_LINK_BYTES
            });
        urls.filter(|url| seen.insert(url.clone())).collect()
    }

    fn base(&self) -> &Url {
        static BASE: LazySelector = LazySelector::xpath("//base[not(ancestor::template)]/@href");
        let declared = self.base.get_or_init(|| {
            let is_markup = matches!(self.document().format(), Format::Html | Format::Xml);
            let href = is_markup.then(|| self.select(BASE.get()).first())??;
            let is_usable =
                |base: &Url| !base.cannot_be_a_base() && base.as_str().len() <= MAX_URL_LEN;
            self.url.join(&href.text()).ok().filter(is_usable)
        });
        declared.as_ref().unwrap_or(&self.url)
    }
}

/// A character that the encoding lacks becomes an escaped `&#number;`, as the URL standard says.
fn encode_query<'q>(query: &'q str, encoding: &'static encoding_rs::Encoding) -> Cow<'q, [u8]> {
    let (bytes, _, lacks_some) = encoding.encode(query);
    if !lacks_some {
        return bytes;
    }
    let encode = |character: char| match encoding.encode(character.encode_utf8(&mut [0; 4])) {
        (_, _, true) => format!("%26%23{}%3B", u32::from(character)).into_bytes(),
        (bytes, ..) => bytes.into_owned(),
    };
    query.chars().flat_map(encode).collect()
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
        page.select(self).iter().filter_map(|found| href_of(&found, page)).collect()
    }
}

impl Links for Selection<'_> {
    fn hrefs<'a>(&'a self, page: &'a Page) -> Vec<Cow<'a, str>> {
        self.iter().filter_map(|found| href_of(&found, page)).collect()
    }
}

impl Links for Match<'_> {
    fn hrefs<'a>(&'a self, page: &'a Page) -> Vec<Cow<'a, str>> {
        href_of(self, page).into_iter().collect()
    }
}

impl Links for str {
    fn hrefs<'a>(&'a self, _: &'a Page) -> Vec<Cow<'a, str>> {
        vec![self.into()]
    }
}

impl Links for String {
    fn hrefs<'a>(&'a self, page: &'a Page) -> Vec<Cow<'a, str>> {
        self.as_str().hrefs(page)
    }
}

impl Links for Url {
    fn hrefs<'a>(&'a self, page: &'a Page) -> Vec<Cow<'a, str>> {
        self.as_str().hrefs(page)
    }
}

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
