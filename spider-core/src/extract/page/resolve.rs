//! Relative URLs, resolved as a browser resolves them.

use std::borrow::Cow;

use typed_spider_select::{Format, Match};
use url::{ParseError, Url};

use super::Page;
use crate::extract::lazy::LazySelector;
use crate::extract::request::{MAX_URL_LEN, is_web};

/// Of the `xml:base`s around a node, only this many of the nearest count. Each is parsed for each
/// link, and real documents have no more than three.
const MAX_XML_BASES: usize = 16;

/// [`Url::join`], but as the URL standard has it: `///host/path` names a host.
pub(crate) fn join(base: &Url, reference: &str) -> Result<Url, ParseError> {
    base.join(&without_surplus_slashes(base, reference))
}

fn without_surplus_slashes<'a>(base: &Url, reference: &'a str) -> Cow<'a, str> {
    let trimmed = reference.trim_start_matches(|character| character <= ' ');
    let rest = trimmed.trim_start_matches(['/', '\\', '\t', '\n', '\r']);
    let slashes = trimmed[..trimmed.len() - rest.len()].matches(['/', '\\']);
    if slashes.count() > 2 && is_web(base) { format!("//{rest}").into() } else { reference.into() }
}

/// The base that `reference` declares within `outer`, unless it is of no use as one.
pub(crate) fn inner_base(outer: &Url, reference: &str) -> Option<Url> {
    let base = (reference.len() <= MAX_URL_LEN).then(|| join(outer, reference).ok())??;
    (!base.cannot_be_a_base() && base.as_str().len() <= MAX_URL_LEN).then_some(base)
}

impl Page {
    /// Resolves `href` against the page's URL, its `base` or the `xml:base` of its root, with a
    /// query in the page's encoding.
    ///
    /// # Errors
    /// If `href` is not a URL.
    pub fn resolve(&self, href: &str) -> Result<Url, ParseError> {
        self.resolve_from(self.base(), href)
    }

    /// Resolves a URL that was read from `found`.
    pub(crate) fn resolve_at(&self, found: &Match, href: &str) -> Result<Url, ParseError> {
        self.resolve_from(self.xml_base(found).as_ref().unwrap_or_else(|| self.base()), href)
    }

    fn resolve_from(&self, base: &Url, href: &str) -> Result<Url, ParseError> {
        if href.is_ascii() {
            return join(base, href);
        }
        let encoding = self.document().encoding();
        Url::options()
            .base_url(Some(base))
            .encoding_override(Some(&|query| encode_query(query, encoding)))
            .parse(&without_surplus_slashes(base, href))
    }

    /// The base of URLs in `found`, if it or an element around it has an `xml:base`.
    fn xml_base(&self, found: &Match) -> Option<Url> {
        static BASES: LazySelector = LazySelector::xpath("ancestor-or-self::*/@xml:base");
        if !self.has_xml_base() {
            return None;
        }
        let bases = found.select(BASES.get());
        let nearest = bases.iter().skip(bases.len().saturating_sub(MAX_XML_BASES));
        nearest.fold(None, |outer: Option<Url>, declared| {
            inner_base(outer.as_ref().unwrap_or(&self.url), &declared.text()).or(outer)
        })
    }

    /// Browsers ignore the attribute in HTML.
    pub(super) fn has_xml_base(&self) -> bool {
        self.document().format() == Format::Xml
            && *self.has_xml_base.get_or_init(|| self.text().contains("xml:base"))
    }

    pub(crate) fn base(&self) -> &Url {
        static BASE: LazySelector = LazySelector::xpath("//base[not(ancestor::template)]/@href");
        static ROOT_BASE: LazySelector = LazySelector::xpath("/*/@xml:base");
        let declared = self.base.get_or_init(|| {
            let is_markup = matches!(self.document().format(), Format::Html | Format::Xml);
            let selector = if self.has_xml_base() { &ROOT_BASE } else { &BASE };
            let href = is_markup.then(|| self.select(selector.get()).first())??;
            inner_base(&self.url, &href.text())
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
