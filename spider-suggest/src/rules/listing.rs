//! A page's links, grouped by where in its template they stand.

use std::collections::{HashMap, HashSet};

use typed_spider_core::__private::LazySelector;
use typed_spider_core::{Match, Page, Url};

use super::pattern::is_alike;

/// Further links tell nothing more of a template.
const MOST_LINKS: usize = 2000;

static ANCHORS: LazySelector = LazySelector::css("a[href]");
static ANCESTORS: LazySelector = LazySelector::xpath("ancestor::*[position() <= 12]");

pub(super) struct Group {
    /// To the page's own site, without repeats.
    pub links: Vec<Url>,
    /// The CSS of what holds them, if that has a name.
    pub container: Option<String>,
    is_menu: bool,
}

pub(super) fn groups(page: &Page) -> Vec<Group> {
    let (mut groups, mut places, mut seen) = (Vec::new(), HashMap::new(), HashSet::new());
    for anchor in page.select(ANCHORS.get()).iter().take(MOST_LINKS) {
        let Some(url) = page.follow(&anchor).map(|request| request.url().clone()) else { continue };
        if url.origin() != page.url().origin() {
            continue;
        }
        let ancestors: Vec<_> = anchor.select(ANCESTORS.get()).iter().collect();
        let place: Vec<_> = ancestors.iter().filter_map(Match::name).collect();
        let container = ancestors.iter().rev().find_map(name_of);
        let index = *places.entry((place, container.clone())).or_insert_with(|| {
            let is_menu = ancestors.iter().any(is_menu);
            groups.push(Group { links: Vec::new(), container, is_menu });
            groups.len() - 1
        });
        if seen.insert((index, url.clone())) {
            groups[index].links.push(url);
        }
    }
    groups
}

/// The groups that may be a listing's links to pages like `example`, the likeliest first.
pub(super) fn leading_to(page: &Page, example: &Url) -> Vec<Group> {
    let alike = |group: &Group| group.links.iter().filter(|link| is_alike(link, example)).count();
    let mut groups = groups(page);
    groups.retain(|group| !group.is_menu && alike(group) >= 2);
    groups.sort_by_cached_key(|group| {
        std::cmp::Reverse((group.links.contains(example), alike(group)))
    });
    groups
}

fn is_menu(element: &Match) -> bool {
    let is_named = |name: &str| name.contains("menu") || name.contains("crumb");
    matches!(element.name(), Some("nav" | "footer" | "aside"))
        || element.name() != Some("body") && element.attr("class").is_some_and(is_named)
}

/// A class with digits is most often generated, or differs from row to row, as stripes do.
fn name_of(element: &Match) -> Option<String> {
    let is_word = |class: &&str| {
        class.starts_with(|c: char| c.is_ascii_alphabetic())
            && class.chars().all(|c| c.is_ascii_alphabetic() || c == '-' || c == '_')
            && !["odd", "even", "first", "last", "active", "current"].contains(class)
    };
    let class = element.attr("class").unwrap_or_default().split_whitespace().find(is_word);
    match (element.name()?, class) {
        ("body" | "html", _) => None,
        (name @ ("article" | "main"), _) => Some(name.into()),
        (_, class) => class.map(|class| format!(".{class}")),
    }
}
