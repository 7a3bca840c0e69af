//! The referrer policy of a page, and of those of its links that have their own.

use std::sync::OnceLock;

use foldhash::HashMap;
use typed_spider_select::{Format, Match};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::Page;
use crate::extract::lazy::LazySelector;
use crate::extract::request::Request;
use crate::extract::request::referrer::{Policy, Referrer};

pub(super) struct Referrers {
    page: Referrer,
    /// By the hash of an href, since most such links leave the site and are never resolved.
    by_href: OnceLock<HashMap<u64, Referrer>>,
    by_url: OnceLock<HashMap<u64, Referrer>>,
}

impl Referrers {
    pub fn new(page: Referrer) -> Box<Self> {
        Box::new(Self { page, by_href: OnceLock::new(), by_url: OnceLock::new() })
    }
}

impl Page {
    /// For a request that no element of the page names.
    pub(crate) fn referrer(&self) -> &Referrer {
        &self.referrers().page
    }

    /// For the link that is written as `href`.
    pub(crate) fn referrer_of_link(&self, href: &str) -> &Referrer {
        let marked = || self.marked(|href| Some(xxh3_64(href.trim().as_bytes())));
        self.referrer_among(self.referrers().by_href.get_or_init(marked), href.trim())
    }

    /// For a request for `url`, which a link or an image of the page may name.
    pub(crate) fn referrer_to(&self, url: &Url) -> &Referrer {
        let key = |href: &str| Some(xxh3_64(self.resolve_link(href)?.as_str().as_bytes()));
        self.referrer_among(self.referrers().by_url.get_or_init(|| self.marked(key)), url.as_str())
    }

    /// A request for one of the page's links.
    pub(super) fn link_to(&self, url: Url) -> Request {
        let mut request = Request::from(url);
        request.parts.referrer = Some(self.referrer_to(request.url()).clone());
        request.parts.extras_mut().is_link = true;
        request
    }

    /// For the request that `element` makes.
    pub(super) fn referrer_of(&self, element: &Match) -> Referrer {
        self.referrer().with_policy(own_policy(element).unwrap_or(self.referrer().policy()))
    }

    fn referrer_among<'a>(&'a self, marked: &'a HashMap<u64, Referrer>, key: &str) -> &'a Referrer {
        let own = (!marked.is_empty()).then(|| marked.get(&xxh3_64(key.as_bytes())));
        own.flatten().unwrap_or(self.referrer())
    }

    fn referrers(&self) -> &Referrers {
        self.referrers.get_or_init(|| {
            let policy = self.meta_policy().or_else(|| Policy::of_response(&self.headers));
            Referrers::new(Referrer::new(self.url.clone(), policy.unwrap_or_default()))
        })
    }

    /// Each `meta` element replaces the policy before it.
    fn meta_policy(&self) -> Option<Policy> {
        static METAS: LazySelector =
            LazySelector::css("meta[name=referrer i]:not(noscript *, template *)");
        let metas = self.is_html().then(|| self.select(METAS.get()))?;
        metas.iter().filter_map(|meta| Policy::of_meta(meta.attr("content")?)).last()
    }

    /// The links and images with a policy of their own. Those with the same one share a referrer.
    fn marked(&self, key_of: impl Fn(&str) -> Option<u64>) -> HashMap<u64, Referrer> {
        static MARKED: LazySelector = LazySelector::css("[rel~=noreferrer i], [referrerpolicy]");
        let mut marked = HashMap::default();
        let mut shared = Vec::<Referrer>::new();
        let elements = self.is_html().then(|| self.select(MARKED.get()));
        for element in elements.into_iter().flatten() {
            let key = element.attr("href").or_else(|| element.attr("src")).and_then(&key_of);
            let Some((key, policy)) = key.zip(own_policy(&element)) else { continue };
            let place = shared.iter().position(|known| known.policy() == policy);
            let place = place.unwrap_or_else(|| {
                shared.push(self.referrer().with_policy(policy));
                shared.len() - 1
            });
            marked.entry(key).or_insert_with(|| shared[place].clone());
        }
        marked
    }

    fn is_html(&self) -> bool {
        self.document().format() == Format::Html
    }
}

fn own_policy(element: &Match) -> Option<Policy> {
    let mut kinds = element.attr("rel").unwrap_or_default().split_ascii_whitespace();
    if kinds.any(|kind| kind.eq_ignore_ascii_case("noreferrer")) {
        return Some(Policy::NoReferrer);
    }
    Policy::parse(element.attr("referrerpolicy")?)
}
