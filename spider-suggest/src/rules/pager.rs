//! How a listing numbers its further pages.

use typed_spider_core::__private::LazySelector;
use typed_spider_core::{Page, Url};

use super::pattern::{ANY, DIGITS, Pattern, is_number, path_and_query};
use crate::ways::escaped;

static DECLARED: LazySelector = LazySelector::css(":is(a, link)[rel~=next i]");
static NUMBERED: LazySelector = LazySelector::xpath("//a[normalize-space() = '2']");
static NAMED: LazySelector = LazySelector::css(
    "a:is([class*=next i], [aria-label*=next i], [title*=next i]), \
     :is(.next, [class*=pager i], [class*=pagina i], [class*=paging i]) a",
);
static WORDED: LazySelector = LazySelector::xpath(
    "//a[string-length(normalize-space()) < 20][contains(translate(., 'NEXT', 'next'), 'next') \
     or contains(translate(., 'OLDER', 'older'), 'older') or contains(., '»') or contains(., '›')]",
);

const PAGE_NAMES: &str = "after before cursor from offset p pag page paged pg seite skip start";
const SIZE_NAMES: &str = "count limit n pagesize per_page perpage rows show size";

/// The path and query of a further page, split around what counts the pages.
pub(super) struct Pager {
    listing: Url,
    before: String,
    value: String,
    after: String,
}

impl Pager {
    pub fn of(listing: &Page) -> Option<Self> {
        let url = listing.url();
        let links = [&DECLARED, &NUMBERED, &NAMED, &WORDED].into_iter();
        let links = links.flat_map(|links| listing.follow_all(links.get()));
        links.filter(|link| link.url().origin() == url.origin() && link.url() != url).find_map(
            |link| Self::in_query(url, link.url()).or_else(|| Self::in_path(url, link.url())),
        )
    }

    fn in_query(listing: &Url, next: &Url) -> Option<Self> {
        let is_in =
            |names: &str, name: &str| names.split(' ').any(|n| n.eq_ignore_ascii_case(name));
        let is_new =
            |pair: &&str| !listing.query().unwrap_or("").split('&').any(|own| own == *pair);
        let pairs = next.query()?.split('&').filter(is_new).filter_map(|pair| pair.split_once('='));
        let mut counts = pairs.clone().filter(|&(name, value)| {
            is_number(value) && next.path() == listing.path() && !is_in(SIZE_NAMES, name)
        });
        let mut named = pairs.filter(|&(name, value)| is_in(PAGE_NAMES, name) && !value.is_empty());
        let (name, value) = named.next().or_else(|| counts.next())?;
        let whole = path_and_query(next);
        let at = ['?', '&'].into_iter().find_map(|mark| whole.find(&format!("{mark}{name}=")))?;
        let at = at + name.len() + 2;
        Self::new(listing, whole, at..at + value.len())
    }

    fn in_path(listing: &Url, next: &Url) -> Option<Self> {
        let path = next.path();
        let end = path.rfind(|c: char| c.is_ascii_digit())? + 1;
        let start = path[..end].trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let stem = listing.path().trim_end_matches(|c: char| c.is_ascii_digit() || c == '/');
        let stem = stem.rsplit_once('.').map_or(stem, |(stem, _)| stem);
        let is_own = path.starts_with(stem) && !stem.is_empty() || path[..start].contains("pag");
        let ends_there = ["", "/", ".html", ".htm", ".php", "/index.html"].contains(&&path[end..]);
        let is_pager = (is_own || start == 1) && ends_there && end - start <= 3;
        Self::new(listing, path_and_query(next), start..end).filter(|_| is_pager)
    }

    fn new(listing: &Url, whole: &str, value: std::ops::Range<usize>) -> Option<Self> {
        Some(Self {
            listing: listing.clone(),
            before: whole.get(..value.start)?.into(),
            after: whole.get(value.end..)?.into(),
            value: whole.get(value)?.into(),
        })
    }

    /// Takes the further pages of any listing that numbers them in this way.
    pub fn of_any_listing(&self) -> Pattern {
        let Self { before, after, .. } = self;
        if let Some(at) = before.rfind(['?', '&']).filter(|_| before.contains('?')) {
            return Pattern(format!("[?&]{}{}", escaped(&before[at + 1..]), self.any_value()));
        }
        let shared = before.bytes().zip(self.listing.path().bytes()).take_while(|(a, b)| a == b);
        let (shared, last) = (shared.count(), before.trim_end_matches('/').rfind('/').unwrap_or(0));
        let word =
            &before[if before[last..].starts_with("/pag") { last } else { last.max(shared) }..];
        let start = if word.contains(|c: char| c.is_ascii_alphabetic()) {
            escaped(word)
        } else {
            // The first segment names the kind of listing, and the others name this one.
            let parts = before.split('/').enumerate();
            let part = |(at, part): (_, &str)| match part {
                _ if at > 1 && !part.is_empty() => ANY.into(),
                _ => escaped(part),
            };
            parts.map(part).collect::<Vec<_>>().join("/")
        };
        let after = after.split('?').next().unwrap_or_default();
        Pattern(format!(
            r"{start}{DIGITS}{}{}",
            escaped(after),
            if after == self.after { "$" } else { "" }
        ))
    }

    /// Takes the further pages of this listing alone.
    pub fn of_this_listing(&self) -> Pattern {
        self.around(self.any_value())
    }

    /// Takes the first page under its number, if it is known by another URL.
    pub fn first_page_again(&self) -> Option<Pattern> {
        let first = self.around(if self.value == "2" { "1" } else { "0" });
        (is_number(&self.value) && !self.of_this_listing().takes(&self.listing)).then_some(first)
    }

    fn around(&self, value: &str) -> Pattern {
        Pattern(format!("{}{value}{}$", escaped(&self.before), escaped(&self.after)))
    }

    fn any_value(&self) -> &'static str {
        if is_number(&self.value) { DIGITS } else { "[^&]+" }
    }
}
