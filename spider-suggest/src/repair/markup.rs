//! Names the elements, text nodes and attributes of a page or a row.

use std::ops::Range;

use super::view::{Sort, Text, View};
use super::words;
use crate::outline::{self, Id, Outline};

const PROPERTIES: &[&str] = &["itemprop", "rel", "data-testid", "data-test", "data-qa", "data-cy"];
const VALUES: &[&str] = &["content", "value", "src", "href", "datetime", "title", "alt"];
/// Enough to tell an element from others. The rest are there for the style sheet.
const MOST_NAMES: usize = 6;
const LONGEST_NAME: usize = 80;
const LONGEST_LABEL: usize = 32;
/// How many named elements around a value lend it their names.
const REACH: usize = 3;

/// A node of the outline, with what names it. Nodes are numbered from the root of the view.
struct Node<'o> {
    own: &'o outline::Node<'o>,
    /// Empty for a text node.
    tag: &'o str,
    parent: Option<usize>,
    /// Its number among the siblings that have its tag.
    nth: usize,
    key: Range<usize>,
    names: Vec<(Sort, String)>,
    /// The nearest element around it that has names.
    named: Option<usize>,
    /// The text node before it, which may be its label.
    before: Option<usize>,
    /// `aside` or `old`, if it is in such a part of the page.
    zone: &'static str,
}

/// The view of an element and all that is in it.
pub fn view<'o>(outline: &'o Outline, root: Id) -> View<'o> {
    let mut view = View::empty(outline.page);
    if root >= outline.nodes.len() {
        return view;
    }
    view.keys = outline.key_of(root).to_ascii_lowercase();
    let nodes = read(outline, root);
    for node in nodes.iter().filter(|node| !node.own.is_code) {
        let is_alone = |parent: usize| nodes[parent].key == node.key;
        let spot = match node.parent {
            Some(parent) if node.tag.is_empty() && is_alone(parent) => None,
            _ => view.add_spot(node.key.clone(), Text::Node(node.own.found.clone())),
        };
        if node.zone == "old " && view.struck.last().is_none_or(|last| last.end < node.key.end) {
            view.struck.push(node.key.clone());
        }
        if let Some(spot) = spot {
            name(&mut view, &nodes, node, spot, "");
            label(&mut view, &nodes, node, spot);
        }
        for (own, text) in &node.own.attributes {
            let is_value =
                VALUES.contains(own) || own.starts_with("data-") && !PROPERTIES.contains(own);
            let is_value = is_value && own.len() < LONGEST_NAME;
            let Some(spot) = is_value.then(|| view.add_plain(text)).flatten() else { continue };
            let meta = ["property", "name"].iter().find_map(|name| node.own.attribute(name));
            match meta.filter(|_| node.tag == "meta" && matches!(*own, "content" | "value")) {
                Some(meta) => view.name(spot, Sort::Meta, &format!("meta {meta}"), meta),
                None => name(&mut view, &nodes, node, spot, &format!(" @{own}")),
            }
        }
    }
    view
}

fn read<'o>(outline: &'o Outline, root: Id) -> Vec<Node<'o>> {
    let all = &outline.nodes[root..outline.nodes[root].end];
    let Range { start, end } = all[0].range;
    let headline = all.iter().position(|node| node.tag == "h1");
    let mut counts = foldhash::HashMap::<_, usize>::default();
    let mut nodes: Vec<Node> = Vec::new();
    let mut before = None;
    for (index, own) in all.iter().enumerate() {
        let parent = own.parent.and_then(|parent| parent.checked_sub(root));
        let count = counts.entry((parent, own.tag)).or_default();
        let nth =
            std::mem::replace(count, *count + usize::from(!own.is_text() || !own.range.is_empty()));
        let is_named = |parent: &usize| !nodes[*parent].names.is_empty();
        let named = parent.filter(is_named).or_else(|| nodes[parent?].named);
        let key = own.range.start - start..own.range.end - start;
        let mut node = Node {
            own,
            tag: own.tag,
            parent,
            nth,
            key,
            names: names_of(own),
            named,
            before,
            zone: "",
        };
        if let Some(parent) = parent {
            let has_headline = headline.is_some_and(|at| outline.holds(root + index, root + at));
            let is_wrapper = has_headline || node.key.len() > (end - start) * 2 / 3;
            node.zone = Some(nodes[parent].zone)
                .filter(|zone| !zone.is_empty())
                .unwrap_or_else(|| zone_of(&node, is_wrapper));
        }
        nodes.push(node);
        // A colon may stand outside its label.
        if own.is_text() && !matches!(outline.key_of(root + index), "" | ":") {
            before = Some(index);
        }
    }
    nodes
}

fn names_of(element: &outline::Node) -> Vec<(Sort, String)> {
    let each = |name| element.attribute(name).unwrap_or_default().split_ascii_whitespace();
    let properties = PROPERTIES.iter().flat_map(|name| each(name));
    let properties = properties.map(|value| (Sort::Property, format!("[{value}]")));
    let ids = each("id").map(|id| (Sort::Class, format!("#{id}")));
    let classes = each("class").map(|class| (Sort::Class, format!(".{class}")));
    let landmark = Some(element.tag).filter(|tag| matches!(*tag, "article" | "main" | "address"));
    let landmark = landmark.map(|tag| (Sort::Within, tag.to_owned()));
    let names = properties.chain(ids).chain(landmark).chain(classes);
    names.filter(|(_, name)| name.len() < LONGEST_NAME).take(MOST_NAMES).collect()
}

/// A wrapper may be named for what is beside it, as `has-sidebar` is, so one that holds the
/// headline or much of the text is no zone.
fn zone_of(node: &Node, is_wrapper: bool) -> &'static str {
    const LONGEST_PRICE: usize = 60;
    let names = node.names.iter().map(|(_, name)| &**name).chain([node.tag]);
    let words: Vec<_> = names.flat_map(words::of).collect();
    let has = |word: &str| words.iter().any(|own| own == word);
    if (node.tag == "s" || has("old")) && node.key.len() < LONGEST_PRICE {
        "old "
    } else if has("aside") && !has("body") && !is_wrapper {
        "aside "
    } else {
        ""
    }
}

/// `part` is empty for the text of the node, and else names one of its attributes.
fn name(view: &mut View, nodes: &[Node], node: &Node, spot: usize, part: &str) {
    let Node { tag, zone, .. } = *node;
    // A tooltip or a script's parameter only repeats a value, and `title` does not mean a headline.
    let is_remark = matches!(part, " @title" | " @alt") || part.starts_with(" @data-");
    let word = if part == " @title" { "" } else { part };
    let mut add = |sort: Sort, name: &str, meaning: &str| {
        let sort = if is_remark && sort != Sort::Tag { Sort::Surroundings } else { sort };
        view.name(spot, sort, &format!("{zone}{name}{part}"), &format!("{zone}{meaning}{word}"));
    };
    let meaning = match tag {
        "h1" | "title" | "img" => tag,
        "time" => "date",
        _ => "",
    };
    let sort = match tag {
        "h1" => Sort::Headline,
        "title" | "time" => Sort::Surroundings,
        _ => Sort::Tag,
    };
    add(sort, tag, meaning);
    for (sort, name) in &node.names {
        let is_name = name == "[name]" && tag == "h1";
        add(
            *sort,
            &format!("{name}{}", if is_name { "h1" } else { "" }),
            if is_name { tag } else { name },
        );
    }
    let around = std::iter::successors(node.named, |&outer| nodes[outer].named);
    for (distance, outer) in around.take(REACH).enumerate() {
        for (_, name) in &nodes[outer].names {
            let meaning = format!("{name} {meaning}");
            add(Sort::Within, &format!("{name} {tag}"), &meaning);
            if node.parent == Some(outer) {
                add(Sort::Within, &format!("{name} > {tag}"), &meaning);
            }
            if distance == 0 {
                let row = node.parent.filter(|&parent| parent != outer).map(|at| nodes[at].nth);
                add(Sort::Tag, &format!("{name} {row:?} {tag}:{}", node.nth), "");
            }
        }
    }
    if let Some(parent) = node.parent.map(|parent| &nodes[parent]) {
        add(Sort::Tag, &format!("{}:{} > {tag}:{}", parent.tag, parent.nth, node.nth), "");
    }
}

/// Names a value by the label before it, and the rest of a text by the label that starts it.
fn label(view: &mut View, nodes: &[Node], node: &Node, spot: usize) {
    let add = |view: &mut View, spot, label: &str| {
        let label = label.trim().trim_end_matches([':', '：']).trim().to_lowercase();
        if label.contains(char::is_alphabetic) {
            let zone = node.zone;
            view.name(
                spot,
                Sort::Label,
                &format!("{zone}label {label}"),
                &format!("{zone}{label}"),
            );
        }
    };
    let parent = node.parent.map(|parent| &nodes[parent]);
    let is_outermost = parent.is_some_and(|parent| parent.key.start < node.key.start);
    let before = node.before.map(|before| &nodes[before]);
    if let Some(before) = before.filter(|before| is_outermost && before.key.len() <= LONGEST_LABEL)
    {
        let holder = before.parent.map(|holder| &nodes[holder]);
        let outer = holder.and_then(|holder| Some(&nodes[holder.parent?]));
        let is_label = |holder: &Node| {
            let is_named = holder.names.iter().any(|(_, name)| name.ends_with("label"));
            let is_cell = holder.tag == "td" && holder.nth == 0;
            holder.key == before.key
                && (matches!(holder.tag, "th" | "dt" | "label") || is_cell || is_named)
        };
        let has_colon = view.keys[..node.key.start].ends_with(':');
        if has_colon || holder.into_iter().chain(outer).any(is_label) {
            add(view, spot, &before.own.found.text());
        }
    }
    let key = view.key(spot);
    if key.len() < 4 * LONGEST_LABEL && key.find(':').is_some_and(|at| at <= LONGEST_LABEL) {
        let text = view.text(spot).into_owned();
        let parts = text.split_once(": ").or_else(|| text.split_once('：'));
        if let Some((label, spot)) =
            parts.and_then(|(label, rest)| Some((label, view.add_plain(rest)?)))
        {
            add(view, spot, label);
        }
    }
}
