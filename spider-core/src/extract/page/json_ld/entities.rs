//! The entities of one type, and which of them the page is about.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use serde_json::Value;
use typed_spider_select::unescaped;
use url::Url;

use super::scripts::{Malformed, Node, Scripts, each};
use crate::extract::lazy::LazySelector;
use crate::extract::page::Page;

/// The indexes of the nodes that describe one thing. There is at least one.
type Entity = Vec<usize>;

pub(super) struct Entities {
    pub main: Option<Entity>,
    /// Whether the page shows which is the main one, so that no other could be.
    pub is_main_certain: bool,
    /// Those that the page declares as its own, or else all.
    pub list: Vec<Entity>,
    /// A malformed script that may hold another.
    pub suspect: Option<usize>,
}

/// How surely a node is what the page is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    OnAnotherPage,
    Unknown,
    /// Its address is the page's but for the query or the fragment.
    OnThisPage,
    NamedInHeading,
    /// It is a `mainEntity`, or its address is the page's.
    Declared,
}

impl Entities {
    pub fn of(page: &Page, scripts: &Scripts, type_name: &str) -> Self {
        let nodes = &scripts.nodes;
        let all = group(nodes, type_name);
        let lower_case = type_name.to_ascii_lowercase();
        let may_hold =
            |script: &Malformed| script.names(&lower_case) || all.is_empty() && !script.has_types();
        let suspect = scripts.malformed.iter().position(may_hold);
        if all.len() <= 1 && suspect.is_none() {
            return Self { main: all.first().cloned(), is_main_certain: true, list: all, suspect };
        }

        let subject = Subject::of(page, nodes);
        let rank = |entity: &Entity| entity.iter().map(|&node| subject.rank(&nodes[node])).max();
        let ranks: Vec<_> = all.iter().filter_map(rank).collect();
        let best = (0..all.len()).min_by_key(|&index| Reverse(ranks[index]));
        let main = best.map(|best| {
            let is_twin = |other: &&Entity| {
                **other != all[best]
                    && are_twins(&nodes[all[best][0]].value, &nodes[other[0]].value)
            };
            all[best].iter().chain(all.iter().filter(is_twin).flatten()).copied().collect()
        });
        let best_rank = best.map(|best| ranks[best]);
        let is_listed = |rank: Rank| best_rank != Some(Rank::Declared) || rank == Rank::Declared;
        let list = all.into_iter().zip(ranks).filter(|&(_, rank)| is_listed(rank));
        let is_main_certain = best_rank >= Some(Rank::NamedInHeading);
        Self { main, is_main_certain, list: list.map(|(entity, _)| entity).collect(), suspect }
    }
}

/// Nodes with one `@id` are one entity, unless their names show that a template has reused it.
fn group(nodes: &[Node], type_name: &str) -> Vec<Entity> {
    let is_wanted =
        |name: &str| name == type_name || name.rsplit(['/', ':']).next() == Some(type_name);
    let mut entities: Vec<Entity> = Vec::new();
    let mut by_id = HashMap::default();
    for (index, Node { value, .. }) in nodes.iter().enumerate() {
        if !each(&value["@type"]).iter().filter_map(Value::as_str).any(is_wanted) {
            continue;
        }
        let id = value["@id"].as_str().filter(|id| !id.is_empty());
        let place = id.map(|id| *by_id.entry(id).or_insert(entities.len()));
        match place.and_then(|place| entities.get_mut(place)) {
            Some(same) if !differ(&nodes[same[0]].value, value, &["name", "sku", "startDate"]) => {
                same.push(index)
            }
            _ => entities.push(vec![index]),
        }
    }
    entities
}

/// Whether two nodes describe one thing, as those of a shop's theme and of its reviews often do.
fn are_twins(a: &Value, b: &Value) -> bool {
    const IDENTIFIERS: &[&str] =
        &["sku", "mpn", "gtin", "gtin13", "productID", "url", "color", "size", "startDate"];
    a["name"].is_string() && a["name"] == b["name"] && !differ(a, b, IDENTIFIERS)
}

fn differ(a: &Value, b: &Value, keys: &[&str]) -> bool {
    keys.iter().any(|key| a.get(key).zip(b.get(key)).is_some_and(|(a, b)| a != b))
}

/// What a page says it is about.
struct Subject<'a> {
    page: &'a Page,
    canonical: Option<Url>,
    headings: HashSet<String>,
    main_ids: HashSet<&'a str>,
}

impl<'a> Subject<'a> {
    fn of(page: &'a Page, nodes: &'a [Node]) -> Self {
        static CANONICAL: LazySelector = LazySelector::css("link[rel~=canonical i]::attr(href)");
        static HEADINGS: LazySelector = LazySelector::css("h1:not(h1 *)");
        let mains = nodes.iter().flat_map(|node| each(&node.value["mainEntity"]));
        Self {
            page,
            canonical: page.select(CANONICAL.get()).get().and_then(|href| page.resolve(&href).ok()),
            headings: page.select(HEADINGS.get()).iter().map(|h1| folded(&h1.text())).collect(),
            main_ids: mains.filter_map(address).collect(),
        }
    }

    fn rank(&self, Node { value, is_main_entity }: &Node) -> Rank {
        let id = value["@id"].as_str();
        if *is_main_entity || id.is_some_and(|id| self.main_ids.contains(id)) {
            return Rank::Declared;
        }
        let own = [&value["url"], &value["mainEntityOfPage"]].into_iter().flat_map(each);
        let by_address = own.filter_map(address).filter_map(|href| self.rank_address(href)).max();
        // An offer may be on any page, and an `@id` need not be an address, so these only hint.
        let offers = each(&value["offers"]).iter().filter_map(|offer| offer["url"].as_str());
        let mut hints = offers.chain(id.filter(|id| !id.starts_with('#')));
        let is_hinted = hints.any(|href| self.rank_address(href) >= Some(Rank::OnThisPage));
        let name = value["name"].as_str().or(value["headline"].as_str());
        let is_named = name.is_some_and(|name| self.headings.contains(&folded(&unescaped(name))));
        let others =
            [is_hinted.then_some(Rank::OnThisPage), is_named.then_some(Rank::NamedInHeading)];
        others.into_iter().chain([by_address]).flatten().max().unwrap_or(Rank::Unknown)
    }

    /// Hosts are not compared, since a site may have several.
    fn rank_address(&self, href: &str) -> Option<Rank> {
        let url = self.page.resolve(href).ok().filter(|_| !href.trim().is_empty())?;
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
fn address(value: &Value) -> Option<&str> {
    value.as_str().or_else(|| value["@id"].as_str())
}

fn folded(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
