//! The ways to a value in a page's schema.org data, its scripts, its JSON or its URL.

use std::collections::HashSet;

use serde_json::Value;
use typed_spider_core::unescaped;
use typed_spider_select::data::schema::vocabulary::{is_a, lists_steps};

use super::names::is_generated;
use super::pattern::{Reading, readings};
use super::step::xpath_text;
use super::{Goal, Way};
use crate::outline::{Data, Outline};
use crate::place::Part;
use crate::source::Source;
use crate::text::{key, squash};

/// How many pointers to a value are kept, for each entity or variable.
const MOST: usize = 12;
/// Strings that hold JSON are entered too, so the limit of serde_json is not enough.
const DEEPEST: usize = 64;

/// The types that describe a site, or a page as a page, rather than its subject.
const FRAMES: [&str; 7] = [
    "WebSite",
    "WebPage",
    "BreadcrumbList",
    "ImageObject",
    "VideoObject",
    "Organization",
    "Person",
];

pub(super) fn ways(outline: &Outline, value: &str, goal: Goal) -> Vec<Way> {
    let wanted = key(value);
    let mut ways = Vec::new();
    for data in outline.data() {
        let mut search = Search { wanted: &wanted, found: Vec::new(), seen: HashSet::new() };
        search.visit(&data.value, &mut Vec::new());
        for (keys, text) in search.found {
            // Data drops the zeros at the end of a fraction, and a `name` is only the start of a `text`.
            let is_fraction = text.contains('.') && text.parse::<f64>().is_ok();
            let is_text = keys.last() == Some(&Key::Member("text".into()));
            let own = if is_fraction && data.name.is_some() { 1.3 } else { 0.0 }
                - if is_text { 0.1 } else { 0.0 };
            for (source, cost) in pointers(data, &keys, goal) {
                ways.extend(fitted(&source, cost + own, &text, &wanted, goal));
            }
        }
    }
    let url = outline.page.url();
    if url.has_host() && key(url.as_str()).contains(&wanted) {
        let cost = if url.as_str() == value { 0.0 } else { 2.0 };
        ways.extend(fitted(&Source::new("page", ["url"]), cost, url.as_str(), &wanted, goal));
    }
    ways.extend(in_code(outline, value, goal));
    ways
}

/// The source with the options that take the value from its text.
fn fitted(source: &Source, cost: f32, text: &str, wanted: &str, goal: Goal) -> Vec<Way> {
    let way = |reading: &Reading, own: f32| Way {
        source: reading.apply(source.clone()),
        cost: cost + own + reading.cost,
        node: None,
    };
    if key(text) == wanted || source.name == "schema" && key(&unescaped(text)) == wanted {
        return vec![way(&Reading::default(), 0.0)];
    }
    if key(&without_markup(text)) == wanted {
        let mut ways = vec![way(&Reading { options: vec![("readable", None)], cost: 0.3 }, 0.0)];
        // A list of one member, written as markup, has more paragraphs on another page.
        if goal.is_list && text.contains("</p>") {
            let lines = ways[0].source.clone().with("re", r"[^\n]+").with_switch("all");
            ways.push(Way { source: lines, cost: ways[0].cost - 0.1, node: None });
        }
        return ways;
    }
    let Some(part) = Part::of(text, wanted) else { return Vec::new() };
    readings(&part, goal.topic).iter().map(|reading| way(reading, part.cost())).collect()
}

/// Near enough to tell whether `readable` is worth a trial.
fn without_markup(text: &str) -> String {
    let text = unescaped(text);
    let mut pieces = text.split('<');
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    unescaped(&[first].into_iter().chain(rest).collect::<String>()).to_string()
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Member(String),
    Element(usize),
}

struct Search<'a> {
    wanted: &'a str,
    found: Vec<(Vec<Key>, String)>,
    /// The members on the way to each value that is found. The elements of an array count once.
    seen: HashSet<Vec<Key>>,
}

impl Search<'_> {
    fn visit(&mut self, value: &Value, keys: &mut Vec<Key>) {
        let mut enter = |search: &mut Self, key, value| {
            keys.push(key);
            if keys.len() <= DEEPEST && search.found.len() < MOST {
                search.visit(value, keys);
            }
            keys.pop();
        };
        match value {
            Value::Null => {}
            Value::Object(members) => {
                members
                    .iter()
                    .for_each(|(key, value)| enter(self, Key::Member(key.clone()), value));
            }
            Value::Array(elements) => {
                elements
                    .iter()
                    .enumerate()
                    .for_each(|(at, value)| enter(self, Key::Element(at), value));
            }
            Value::String(text) => {
                match text.starts_with('{').then(|| serde_json::from_str(text)) {
                    Some(Ok(inner)) => self.visit(&inner, keys),
                    _ => self.check(text, keys),
                }
            }
            plain => self.check(&plain.to_string(), keys),
        }
    }

    fn check(&mut self, text: &str, keys: &[Key]) {
        let has_wanted = |text: &str| key(text).contains(self.wanted);
        if (self.wanted.len() / 3..=4 * self.wanted.len() + 5000).contains(&text.len())
            && (has_wanted(text) || text.contains(['<', '&']) && has_wanted(&without_markup(text)))
            && self
                .seen
                .insert(keys.iter().filter(|key| matches!(key, Key::Member(_))).cloned().collect())
        {
            self.found.push((keys.to_vec(), text.into()));
        }
    }
}

/// The pointer that passes through every array, and the one that picks an element of each.
fn pointers(data: &Data, keys: &[Key], goal: Goal) -> Vec<(Source, f32)> {
    let mut cost = match (data.attribute, data.name.as_deref()) {
        ("json", _) => 0.5,
        ("schema", Some(name)) if FRAMES.contains(&name) => 3.0,
        // A blog calls every page an article, and adds the recipe or the product that it is about.
        ("schema", Some(name)) if is_a(name, "Article") => 1.7,
        ("schema", _) => 1.0,
        (_, name) => 4.5 + if name.is_some_and(is_generated) { 3.0 } else { 0.0 },
    };
    let mut general = String::new();
    let mut exact = String::new();
    let mut positions = 0.0;
    let mut affinity: f32 = 0.0;
    for (index, key) in keys.iter().enumerate() {
        let follows_array = index > 0 && matches!(keys[index - 1], Key::Element(_));
        match key {
            Key::Element(at) => {
                general += if follows_array { "/*" } else { "" };
                // The body is given as an array, whether it is one or not.
                if data.name.is_some() || index > 0 || *at > 0 {
                    exact += &format!("/{at}");
                }
                positions += if *at > 0 { 2.5 } else { 0.2 };
            }
            Key::Member(name) => {
                let is_varying =
                    is_generated(name) || name.parse::<u64>().is_ok() || goal.topic.is_echo(name);
                let escaped = name.replace('~', "~0").replace('/', "~1").replace('*', "~2");
                let step = format!("/{}", if is_varying { "*" } else { &escaped });
                general += &step;
                exact += &step;
                cost += if is_varying { 1.0 } else { 0.15 };
                affinity = affinity.max(goal.topic.affinity(name));
            }
        }
    }
    // What is deep inside an entity is another thing, such as a review of it.
    let depth = general.matches('/').count();
    if data.attribute == "schema" && depth > 1 {
        let first = general.split('/').nth(1).unwrap_or_default();
        cost += if goal.topic.affinity(first) > 0.0 || first == "offers" { 0.0 } else { 1.0 };
    }
    let source = |pointer: String| {
        Source::new(data.attribute, data.name.clone().into_iter().chain([pointer]))
    };
    let mut sources = vec![(source(general.clone()), cost - affinity)];
    // Only these two pointers give every step, in a section or not. Headings stay unless the labels
    // leave them out, since a step may make no sense without its own.
    if let Some(steps) = steps_of(data, keys).filter(|_| goal.is_list) {
        sources.retain(|_| general.ends_with("/name"));
        let cost = cost - affinity - 0.15 * (depth - 1) as f32;
        sources.push((source(format!("/{steps}")), cost - 0.2));
        sources.push((source(format!("/{steps}/text")), cost));
    }
    if positions > 0.0 && !goal.is_list {
        sources.push((source(exact), cost - affinity + positions));
    }
    sources
}

/// The property that lists the steps, if the keys lead to one of them or to a heading.
fn steps_of<'k>(data: &Data, keys: &'k [Key]) -> Option<&'k str> {
    let mut members = keys.iter().filter_map(|key| match key {
        Key::Member(name) => Some(&**name),
        Key::Element(_) => None,
    });
    let first = members.next().filter(|first| data.attribute == "schema" && lists_steps(first))?;
    let is_part = |name| matches!(name, "itemListElement" | "text" | "name");
    (keys.len() > 1 && members.all(is_part)).then_some(first)
}

/// The other shapes in which schema.org allows the same property. One site often uses several.
pub(crate) fn shapes(source: &Source) -> Vec<Source> {
    let ("schema", [name, pointer]) = (source.name, &source.arguments[..]) else {
        return Vec::new();
    };
    let others = match &**pointer {
        "/offers/price" => vec!["/offers/lowPrice".into()],
        _ => Vec::new(),
    };
    let shape = |pointer| Source { arguments: vec![name.clone(), pointer], ..source.clone() };
    others.into_iter().map(shape).collect()
}

/// For a plain value in a script: the variable or the property that it is given to, or else a regex.
fn in_code(outline: &Outline, value: &str, goal: Goal) -> Vec<Way> {
    let is_script = |id: Option<usize>| id.is_some_and(|id| outline.nodes[id].tag == "script");
    let scripts = outline.nodes.iter().filter(|node| node.is_text() && is_script(node.parent));
    let value = squash(value);
    let mut ways = Vec::new();
    for script in scripts.map(|node| node.found.text()) {
        for (at, _) in script.match_indices(&value).take(3) {
            let before = &script[script.floor_char_boundary(at.saturating_sub(60))..at];
            let lead = before.trim_end_matches(['"', '\'']).trim_end();
            let name = lead.strip_suffix([':', '=']).unwrap_or_default();
            let name = name.trim_end().trim_end_matches(['"', '\'']);
            let name =
                name.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
            if !name.is_empty() {
                let target = if lead.ends_with(':') { format!("{name}:") } else { name.into() };
                let cost = if lead.ends_with(':') { 6.5 } else { 5.0 } - goal.topic.affinity(name);
                ways.push(Way { source: Source::new("js", [target]), cost, node: None });
            }
            let after = &script[at + value.len()..];
            let after = &after[..after.ceil_char_boundary(1)];
            let word =
                before.rsplit(|c: char| !c.is_ascii_alphabetic()).find(|word| word.len() > 2);
            if let Some((word, start)) = word.and_then(|word| Some((word, before.rfind(word)?))) {
                let escaped = super::pattern::escaped;
                let end = if after.is_empty() { "$".into() } else { escaped(after) };
                let pattern = format!("{}(.+?){end}", escaped(&before[start..]));
                let path = format!("//script[contains(., {})]", xpath_text(word));
                ways.push(Way {
                    source: Source::new("xpath", [path]).with("re", pattern),
                    cost: 11.0,
                    node: None,
                });
            }
        }
        if ways.len() >= MOST {
            break;
        }
    }
    ways
}
