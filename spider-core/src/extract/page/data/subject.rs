//! What a page says it is about, and how surely an entity is that.

use foldhash::HashSet;
use typed_spider_select::data::schema::{Graph, Role, Thing, id_of};
use typed_spider_select::data::{Datum, Leaves, Value};
use typed_spider_select::unescaped;
use url::Url;

use crate::extract::lazy::LazySelector;
use crate::extract::page::Page;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    OnAnotherPage,
    Unknown,
    /// Its address is the page's but for the query or the fragment.
    OnThisPage,
    NamedInHeading,
    /// It is a `mainEntity`, or its address is the page's.
    Declared,
}

pub(super) struct Subject<'a> {
    page: &'a Page,
    graph: Graph<'a>,
    canonical: Option<Url>,
    headings: HashSet<String>,
    main_ids: HashSet<&'a str>,
}

impl<'a> Subject<'a> {
    pub fn of(page: &'a Page, graph: Graph<'a>) -> Self {
        static CANONICAL: LazySelector = LazySelector::css("link[rel~=canonical i]::attr(href)");
        static HEADINGS: LazySelector = LazySelector::css("h1:not(h1 *)");
        let tops = graph.statements.things.iter().filter(|thing| thing.role >= Role::Top);
        let mains = tops.filter_map(|top| graph.value(top.node).get("mainEntity"));
        Self {
            page,
            graph,
            canonical: page.select(CANONICAL.get()).get().and_then(|href| page.resolve(&href).ok()),
            headings: page.select(HEADINGS.get()).iter().map(|h1| folded(&h1.text())).collect(),
            main_ids: mains.flat_map(Value::each).filter_map(address).collect(),
        }
    }

    pub fn rank(&self, thing: &Thing) -> Rank {
        let node = self.graph.datum(thing.node);
        let id = id_of(node.value);
        if thing.role == Role::MainEntity || id.is_some_and(|id| self.main_ids.contains(id)) {
            return Rank::Declared;
        }
        let own = ["url", "mainEntityOfPage"].into_iter().filter_map(|key| node.value.get(key));
        let own = own.flat_map(Value::each).filter_map(address);
        let by_address = own.filter_map(|href| self.rank_address(href)).max();
        // An offer may be on any page, and an `@id` need not be an address, so these only hint.
        let offers = node.follow("/offers/url", Leaves::Texts, false).unwrap_or_default();
        let offers = offers.iter().flatten().filter_map(|url| url.value.as_str());
        let mut hints = offers.chain(id.filter(|id| !id.starts_with('#')));
        let is_hinted = hints.any(|href| self.rank_address(href) >= Some(Rank::OnThisPage));
        let is_named = name_of(node).is_some_and(|name| self.headings.contains(&name));
        let others =
            [is_hinted.then_some(Rank::OnThisPage), is_named.then_some(Rank::NamedInHeading)];
        others.into_iter().chain([by_address]).flatten().max().unwrap_or(Rank::Unknown)
    }

    /// Hosts are not compared, since a site may have several.
    fn rank_address(&self, href: &str) -> Option<Rank> {
        // Links on cards are often `#`, with a script behind them.
        let url = self.page.resolve(href).ok().filter(|_| !matches!(href.trim(), "" | "#"))?;
        let rank = |own: &Url| {
            let is_same_path = url.path().trim_end_matches('/') == own.path().trim_end_matches('/');
            if is_same_path && url.query() == own.query() && url.fragment().is_none() {
                Rank::Declared
            } else if is_same_path && url.query().is_none_or(|query| Some(query) == own.query()) {
                Rank::OnThisPage
            } else {
                Rank::OnAnotherPage
            }
        };
        self.canonical.iter().chain([self.page.url()]).map(rank).max()
    }
}

/// A reference is a string, or an object with an `@id`.
fn address(value: Value<'_>) -> Option<&str> {
    value.as_str().or_else(|| id_of(value))
}

/// Its name, in the form in which names are compared.
pub(super) fn name_of(node: Datum) -> Option<String> {
    Some(folded(&node.text_at("/name").or_else(|| node.text_at("/headline"))?))
}

pub(super) fn folded(text: &str) -> String {
    const LONGEST: usize = 1000;
    let text = unescaped(&text[..text.floor_char_boundary(LONGEST)]);
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
