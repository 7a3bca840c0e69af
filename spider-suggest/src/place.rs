//! The places of a page's markup that hold a value.

use std::collections::HashSet;

use crate::outline::{Id, Outline};
use crate::text::{key, locate, squash, words};

/// How many places are worth a selector: of whole texts, of parts, and of attributes.
const MOST: [usize; 3] = [24, 10, 10];
/// How many mentions of a value are looked at.
const MOST_MENTIONS: usize = 200;
/// The longest text, in bytes beyond the value, that a regex is to take the value from.
const LONGEST_REST: usize = 2000;

/// The words by which a site marks what is beside a page's subject.
const ASIDES: &str = "ad ads advert also breadcrumb breadcrumbs carousel comment comments crumb \
    crumbs footer menu modal nav navbar navigation popular popup print recent recommendations \
    recommended related share sharing sidebar similar social sponsored sticky toc";

#[derive(Clone, Debug)]
pub(crate) struct Place {
    /// An element or a text.
    pub node: Id,
    /// The element's attribute, if the value is in one.
    pub attribute: Option<String>,
    pub fit: Fit,
    /// How unlikely it is to hold the field on other pages. The main text of a page costs nothing.
    pub cost: f32,
}

/// How the text of a place differs from the value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fit {
    Whole,
    /// It is a link that resolves to the value.
    Link,
    Part(Part),
}

/// A text around a value, with its white space squashed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Part {
    pub before: String,
    pub value: String,
    pub after: String,
    /// Whether the text had white space to squash.
    pub needs_squash: bool,
}

impl Part {
    pub fn of(text: &str, wanted: &str) -> Option<Self> {
        let squashed = squash(text);
        let range = locate(&squashed, wanted)?;
        Some(Self {
            before: squashed[..range.start].into(),
            value: squashed[range.clone()].into(),
            after: squashed[range.end..].into(),
            needs_squash: squashed != text.trim(),
        })
    }

    /// A value is more often a large part of a short text than a mention in a long one.
    pub fn cost(&self) -> f32 {
        let rest = (self.before.len() + self.after.len()) as f32;
        2.5 + (rest / 60.0).min(3.0)
    }
}

/// The places that hold `value`, from the most likely.
pub(crate) fn places(outline: &Outline, value: &str) -> Vec<Place> {
    let wanted = key(value);
    if wanted.is_empty() {
        return Vec::new();
    }
    let mut all = Vec::new();
    let kinds = [whole(outline, &wanted), parts(outline, &wanted), attributes(outline, value)];
    for (mut kind, most) in kinds.into_iter().zip(MOST) {
        for place in &mut kind {
            place.cost += setting_cost(outline, place.node);
        }
        kind.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        all.extend(kind.into_iter().take(most));
    }
    all.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    all
}

fn whole(outline: &Outline, wanted: &str) -> Vec<Place> {
    let is_whole = |&id: &Id| outline.key_of(id) == wanted;
    // A text that is all of its element is selected as the element.
    let is_needed = |&id: &Id| {
        !outline.nodes[id].is_text() || !outline.nodes[id].parent.is_some_and(|up| is_whole(&up))
    };
    let nodes = (0..outline.nodes.len()).filter(is_whole).filter(is_needed).take(MOST_MENTIONS);
    let mut mentions = 0.0;
    let mut start = None;
    let place = |node: Id| {
        // Of several mentions, the first is more often the main one.
        if start
            .replace(outline.nodes[node].range.start)
            .is_some_and(|at| at != outline.nodes[node].range.start)
        {
            mentions += 0.1;
        }
        Place { node, attribute: None, fit: Fit::Whole, cost: f32::min(mentions, 0.6) }
    };
    nodes.map(place).collect()
}

fn parts(outline: &Outline, wanted: &str) -> Vec<Place> {
    let mut seen = HashSet::new();
    let mut places = Vec::new();
    for (start, _) in outline.key.match_indices(wanted).take(MOST_MENTIONS) {
        let range = |id: Id| &outline.nodes[id].range;
        let mut around = outline.lineage(outline.text_at(start));
        let Some(holder) = around.find(|&id| range(id).end >= start + wanted.len()) else {
            continue;
        };
        if range(holder).len() == wanted.len() {
            continue;
        }
        // The element of a text is tried too, and so are those that only wrap that.
        let element = outline.lineage(holder).find(|&id| !outline.nodes[id].is_text());
        let element = element.unwrap_or(holder);
        let wrappers = outline.lineage(element).take_while(|&id| range(id) == range(element));
        let text = Some(holder).filter(|&id| range(id) != range(element));
        for node in text.into_iter().chain(wrappers.take(3)) {
            if range(node).len() <= wanted.len() + LONGEST_REST
                && seen.insert(node)
                && let Some(part) = Part::of(&outline.text(node), wanted)
            {
                places.push(Place {
                    node,
                    attribute: None,
                    cost: part.cost(),
                    fit: Fit::Part(part),
                });
            }
        }
    }
    places
}

fn attributes(outline: &Outline, value: &str) -> Vec<Place> {
    let wanted = key(value);
    let is_url = value.starts_with("http://") || value.starts_with("https://");
    let mut places = Vec::new();
    for (node, element) in outline.nodes.iter().enumerate().filter(|(_, node)| !node.is_code) {
        for (name, text) in &element.attributes {
            let is_link = matches!(*name, "href" | "src") || name.ends_with("-src");
            let cost = match *name {
                "href" | "src" | "datetime" => 0.3,
                "content" => 1.5,
                "class" | "id" | "style" => 4.0,
                _ if name.starts_with("on") => 5.0,
                _ if name.starts_with("data-") => 1.8,
                _ => 2.5,
            };
            let is_short = !is_link && text.len() < wanted.len() / 3;
            if is_short
                || text.len() > 3 * value.len() + LONGEST_REST
                || places.len() >= MOST_MENTIONS
            {
                continue;
            }
            let own = key(text);
            let (fit, cost) = if own == wanted {
                (Fit::Whole, cost)
            } else if is_url && is_link && resolves_to(outline, text, value) {
                (Fit::Link, cost)
            } else if let Some(part) =
                own.contains(&wanted).then(|| Part::of(text, &wanted)).flatten()
            {
                let cost = cost + part.cost() + if is_link { 1.5 } else { 0.0 };
                (Fit::Part(part), cost)
            } else {
                continue;
            };
            places.push(Place { node, attribute: Some((*name).into()), fit, cost });
        }
    }
    places
}

fn resolves_to(outline: &Outline, link: &str, value: &str) -> bool {
    let url = outline.page.convert_text::<typed_spider_core::Url>(link);
    url.is_ok_and(|url| url.as_str() == value.trim())
}

/// What a node costs for being in a menu, in a list of other things, or out of sight.
pub(crate) fn setting_cost(outline: &Outline, id: Id) -> f32 {
    let mut cost: f32 = 0.0;
    for node in outline.lineage(id).take(8).map(|id| &outline.nodes[id]) {
        // The classes of a page's wrapper, such as `has-sidebar`, say nothing of its parts.
        if node.range.len() > outline.key.len() / 2 {
            break;
        }
        let names = node.attribute("id").into_iter().chain(node.classes());
        let is_aside = |word: String| ASIDES.split(' ').any(|aside| aside == word);
        let style = node.attribute("style").map(key).unwrap_or_default();
        if matches!(node.tag, "nav" | "option" | "button") || names.flat_map(words).any(is_aside) {
            cost = cost.max(1.5);
        } else if matches!(node.tag, "aside" | "footer" | "noscript")
            || style.contains("display:none")
            || node.attribute("hidden").is_some()
        {
            cost = cost.max(0.8);
        }
    }
    cost
}
