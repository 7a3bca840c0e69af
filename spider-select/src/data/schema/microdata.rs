//! A page's microdata, as the nodes that JSON-LD would have for it.

use std::ops::Range;

use foldhash::HashMap;

use super::{Role, Statements, Thing, local_name};
use crate::Document;
use crate::data::json::{Json, Kind, Node};
use crate::data::literal::MAX_DEPTH;
use crate::tree::{NameId, NodeId, Omitted, Tree};

/// Properties that are never an address, so on a link they mean its text, as search engines read them.
const TEXTS: &[&str] = &[
    "addressLocality",
    "addressRegion",
    "articleSection",
    "author",
    "brand",
    "category",
    "creator",
    "description",
    "email",
    "genre",
    "headline",
    "keywords",
    "manufacturer",
    "name",
    "price",
    "publisher",
    "ratingCount",
    "recipeCategory",
    "recipeCuisine",
    "recipeIngredient",
    "reviewCount",
    "sku",
    "streetAddress",
    "telephone",
    "title",
];

/// An element with `itemscope`.
struct Item {
    element: u32,
    /// The item that it is a property of.
    parent: Option<usize>,
    depth: usize,
    properties: Vec<usize>,
}

/// An element with `itemprop`.
struct Property<'t> {
    element: u32,
    names: &'t str,
    /// The element of the nearest item around it.
    owner: Option<u32>,
    item: Option<usize>,
}

struct Microdata<'t> {
    tree: &'t Tree,
    items: Vec<Item>,
    properties: Vec<Property<'t>>,
}

impl Statements {
    pub(super) fn add_microdata(&mut self, document: &Document) {
        if document.format() == crate::Format::Json {
            return;
        }
        let mut data = Microdata::of(document.tree());
        data.follow_item_refs();
        // An item's node holds those of the items inside it, which come after it.
        let mut nodes = vec![Node::null(); data.items.len()];
        for item in (0..nodes.len()).rev() {
            nodes[item] = data.node(item, &nodes, &mut self.json);
        }
        let mut roles: Vec<(Role, Option<usize>)> = Vec::new();
        for (index, (item, node)) in data.items.iter().zip(nodes).enumerate() {
            let node = self.json.add(node);
            self.define(&blank_id(index), node);
            if let Some(id) = data.attribute(item.element, "itemid") {
                self.define(id, node);
            }
            let around = item.parent.map(|parent| roles[parent]);
            let names = data.attribute(item.element, "itemprop").unwrap_or_default();
            let role_in = |role: Role| {
                names.split_ascii_whitespace().map(|name| role.of_property(name)).max()
            };
            // Through `itemref`, a related thing may stand outside the item that it belongs to.
            let apart = || role_in(Role::Top).filter(|&role| role < Role::Part);
            let role = around.map_or_else(apart, |(role, _)| role_in(role));
            let role = role.unwrap_or(Role::Top);
            let mut parent = around.and_then(|(_, thing)| thing);
            if data.attribute(item.element, "itemtype").is_some() {
                let place = item.element;
                self.things.push(Thing { node, place, is_microdata: true, role, parent });
                parent = Some(self.things.len() - 1);
            }
            roles.push((role, parent));
        }
    }
}

fn blank_id(item: usize) -> String {
    format!("_:item{item}")
}

impl<'t> Microdata<'t> {
    fn of(tree: &'t Tree) -> Self {
        let mut data = Self { tree, items: Vec::new(), properties: Vec::new() };
        let [scope, kind, property] =
            ["itemscope", "itemtype", "itemprop"].map(|name| tree.names.find(name));
        if scope == NameId::UNUSED && kind == NameId::UNUSED {
            return data;
        }
        let mut open: Vec<usize> = Vec::new();
        for element in 0..tree.nodes.len() as u32 {
            let names = tree.attribute(element, property).filter(|names| !names.trim().is_empty());
            // Sites leave out `itemscope` where they give a type.
            let is_item = tree.attribute(element, scope).is_some()
                || names.is_none() && tree.attribute(element, kind).is_some();
            if names.is_none() && !is_item {
                continue;
            }
            while open.pop_if(|&mut at| tree.node(data.items[at].element).end <= element).is_some()
            {
            }
            let owner = open.last().copied();
            let item = is_item.then_some(data.items.len());
            if let Some(names) = names {
                if let Some(owner) = owner {
                    data.items[owner].properties.push(data.properties.len());
                }
                let owner = owner.map(|owner| data.items[owner].element);
                data.properties.push(Property { element, names, owner, item });
            }
            if is_item {
                let parent = owner.filter(|_| names.is_some());
                data.items.push(Item {
                    element,
                    parent,
                    depth: open.len(),
                    properties: Vec::new(),
                });
                open.extend(item);
            }
        }
        data
    }

    fn attribute(&self, element: u32, name: &str) -> Option<&'t str> {
        self.tree.attribute(element, self.tree.names.find(name))
    }

    /// Gives each item the properties in the elements that its `itemref` names.
    fn follow_item_refs(&mut self) {
        if self.tree.names.find("itemref") == NameId::UNUSED {
            return;
        }
        let id = self.tree.names.find("id");
        let elements = (0..self.tree.nodes.len() as u32).rev();
        let by_id: HashMap<_, _> =
            elements.filter_map(|at| Some((self.tree.attribute(at, id)?, at))).collect();
        // Any number of items may name one large element.
        let mut steps_left = 8 * self.tree.nodes.len() + 10_000;
        for item in 0..self.items.len() {
            let own = self.items[item].element;
            let ids = self.attribute(own, "itemref").unwrap_or_default().split_ascii_whitespace();
            for &element in ids.filter_map(|id| by_id.get(id)) {
                let inside = self.properties_in(element..self.tree.node(element).end);
                let Some(left) = steps_left.checked_sub(inside.len()) else { return };
                steps_left = left;
                let is_free = |&at: &usize| {
                    let Property { element: this, owner, .. } = self.properties[at];
                    this != own && owner.is_none_or(|owner| owner < element && owner != own)
                };
                let free: Vec<_> = inside.filter(is_free).collect();
                self.items[item].properties.extend(free);
            }
            self.items[item].properties.sort_unstable();
            self.items[item].properties.dedup();
        }
    }

    fn properties_in(&self, elements: Range<u32>) -> Range<usize> {
        let place = |element| self.properties.partition_point(|other| other.element < element);
        place(elements.start)..place(elements.end)
    }

    fn node(&self, index: usize, nodes: &[Node], json: &mut Json) -> Node {
        let item = &self.items[index];
        let mut values: Vec<(&str, Node)> = Vec::new();
        let types = self.attribute(item.element, "itemtype").unwrap_or_default();
        values.extend(
            types.split_ascii_whitespace().map(|t| ("@type", json.scalar(Kind::String, t))),
        );
        let id = self.attribute(item.element, "itemid");
        values.extend(id.map(|id| ("@id", json.scalar(Kind::String, id))));
        for property in item.properties.iter().map(|&at| &self.properties[at]) {
            const MOST_NAMES: usize = 8;
            let names = property.names.split_ascii_whitespace().take(MOST_NAMES).map(local_name);
            for (turn, name) in names.enumerate() {
                // A node is held once, and not too deep. Elsewhere it is referred to.
                let is_held = |inner: usize| {
                    let Item { parent, depth, .. } = self.items[inner];
                    turn == 0 && parent == Some(index) && depth % (MAX_DEPTH / 4) != 0
                };
                let value = match property.item {
                    Some(inner) if is_held(inner) => nodes[inner],
                    Some(inner) => {
                        let id = json.scalar(Kind::String, &blank_id(inner));
                        object(vec![("@id", id)], json)
                    }
                    None => self.value(property.element, name, json),
                };
                values.push((name, value));
            }
        }
        object(values, json)
    }

    fn value(&self, element: u32, name: &str, json: &mut Json) -> Node {
        if let Some(address) = self.unshown_address(element, name) {
            return json.scalar(Kind::String, &address);
        }
        let stated = match self.tree.name(NodeId::new(element)) {
            "a" if TEXTS.contains(&name) => None,
            "a" | "area" | "link" => Some("href"),
            "audio" | "embed" | "iframe" | "img" | "source" | "track" | "video" => Some("src"),
            "object" => Some("data"),
            "data" | "input" | "meter" => Some("value"),
            "time" => Some("datetime"),
            _ => None,
        };
        // The standard has `content` only on `meta`, but schema.org's examples put it anywhere.
        let attributes = ["content"].into_iter().chain(stated);
        let mut attributes = attributes.map(|name| (name, self.attribute(element, name)));
        match attributes.find(|(_, text)| text.is_some_and(|text| !text.trim().is_empty())) {
            Some((_, Some(text))) => json.scalar(Kind::String, text),
            _ if matches!(stated, Some("href" | "src" | "data")) => Node::null(),
            _ => Node::element(element),
        }
    }

    /// The address of a link whose text, such as "Call us", does not show it.
    fn unshown_address(&self, element: u32, name: &str) -> Option<String> {
        let (scheme, is_sign): (_, fn(char) -> bool) = match name {
            "email" => ("mailto:", |c| c == '@'),
            "telephone" => ("tel:", char::is_numeric),
            _ => return None,
        };
        let href = self.attribute(element, "href")?.trim().strip_prefix(scheme)?;
        let is_shown = self.attribute(element, "content").is_some()
            || self.tree.shown_text(element, &Omitted::default(), true).contains(is_sign);
        let address = href.split('?').next()?.replace("%20", " ").replace("%2B", "+");
        (!is_shown).then(|| address.replace("%40", "@"))
    }
}

/// An object with a list for each key that has several values.
fn object(mut values: Vec<(&str, Node)>, json: &mut Json) -> Node {
    values.sort_by_key(|&(key, _)| key);
    let member = |same: &[(&str, Node)]| {
        let mut node = match same {
            [(_, only)] => *only,
            _ => json.container(Kind::Array, &Vec::from_iter(same.iter().map(|&(_, node)| node))),
        };
        node.key = json.add_text(same[0].0);
        node
    };
    let members: Vec<_> = values.chunk_by(|a, b| a.0 == b.0).map(member).collect();
    json.container(Kind::Object, &members)
}
