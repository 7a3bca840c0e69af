//! Selectors for a node: by its own names, from an element around it, and by position.

use super::step::{PLAIN, Step, identifier, is_plain, named_steps, xpath_text};
use super::{Goal, label};
use crate::outline::{Id, Outline};
use crate::source::Source;

/// How many of the elements around a node may anchor its selector.
const MOST_ANCHORS: usize = 6;
/// The most steps from an anchor that are spelt out.
const LONGEST_CHAIN: usize = 8;

/// A selector in XPath, and in CSS if that can say it.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub css: Option<String>,
    pub xpath: String,
    pub cost: f32,
}

impl Path {
    fn start(step: &Step, goal: Goal) -> Self {
        let xpath = format!("{}{}", goal.anywhere(), step.xpath);
        Self { css: Some(step.css.clone()), xpath, cost: step.cost }
    }

    fn then(&self, css: &str, xpath: &str, cost: f32) -> Self {
        let css = self.css.as_ref().map(|own| format!("{own}{css}"));
        Self { css, xpath: format!("{}{xpath}", self.xpath), cost: self.cost + cost }
    }

    pub(super) fn child(&self, step: &Step, cost: f32) -> Self {
        self.then(&format!(" > {}", step.css), &format!("/{}", step.xpath), cost)
    }

    pub(super) fn descendant(&self, step: &Step, cost: f32) -> Self {
        self.then(&format!(" {}", step.css), &format!("//{}", step.xpath), cost)
    }

    pub(super) fn attribute(&self, name: &str) -> Self {
        let test =
            if is_plain(name) { name.into() } else { format!("*[name()={}]", xpath_text(name)) };
        let mut path =
            self.then(&format!("::attr({})", identifier(name)), &format!("/@{test}"), 0.0);
        if let Some(own) = path.xpath.strip_prefix("./@") {
            path.xpath = format!("@{own}");
        }
        path
    }

    /// On to a text node of the element that it selects.
    pub(super) fn text(&self, outline: &Outline, text: Id, goal: Goal) -> Vec<Self> {
        let is_text =
            |id: &Id| outline.nodes[*id].is_text() && !outline.nodes[*id].range.is_empty();
        let position = outline.before(text).filter(is_text).count() + 1;
        let nth = |position: &str, cost| Self {
            css: None,
            ..self.then("", &format!("/text()[normalize-space()][{position}]"), cost)
        };
        if position == 1 || goal.is_list {
            return vec![self.then("::text", "/text()", 0.4)];
        }
        let mut paths = vec![self.then("::text", "/text()", 0.6)];
        paths.push(nth(&position.to_string(), 1.0 + 0.2 * position.min(10) as f32));
        if !outline.after(text).any(|id| is_text(&id)) {
            paths.push(nth("last()", 1.5));
        }
        paths
    }

    pub fn source(&self) -> Source {
        match &self.css {
            Some(css) => Source::new("css", [css]),
            None => Source::new("xpath", [&self.xpath]),
        }
    }
}

impl Goal<'_> {
    /// How an XPath starts.
    pub(super) fn anywhere(self) -> &'static str {
        if self.row.is_some() { ".//" } else { "//" }
    }

    /// Whether a selector may name this node, which it may not if that is outside the row.
    pub(super) fn reaches(self, id: Id) -> bool {
        self.row.is_none_or(|row| id > row)
    }
}

/// The selectors that may find a node. Whether they find others first is not yet known.
pub(crate) fn paths(outline: &Outline, id: Id, goal: Goal) -> Vec<Path> {
    let node = &outline.nodes[id];
    let mut paths = label::paths(outline, id, goal);
    match node.parent.filter(|_| node.is_text()) {
        Some(parent) => {
            let parents = element_paths(outline, parent, goal);
            paths.extend(parents.iter().flat_map(|path| path.text(outline, id, goal)));
        }
        None => paths.extend(element_paths(outline, id, goal)),
    }
    paths
}

fn element_paths(outline: &Outline, id: Id, goal: Goal) -> Vec<Path> {
    let row = Path { css: None, xpath: ".".into(), cost: 1.5 };
    if goal.row == Some(id) {
        return vec![row];
    }
    let tag = Step::tag(outline, id);
    let mut own = named_steps(outline, id, goal.topic);
    // An id names one element.
    own.retain(|step| !goal.is_list || !step.css.starts_with('#'));
    own.push(tag.clone());
    let mut paths: Vec<_> = own.iter().map(|step| Path::start(step, goal)).collect();
    // A row has few elements, so a tag says more there.
    if let Some(path) = paths.last_mut().filter(|_| goal.row.is_some()) {
        path.cost = path.cost.min(if matches!(&*tag.css, "div" | "span") { 4.0 } else { 2.6 });
    }

    let lineage: Vec<_> = outline.lineage(id).take_while(|&id| goal.reaches(id)).collect();
    let mut anchors: Vec<(usize, Step)> = Vec::new();
    let mut levels = 0;
    for (distance, &around) in lineage.iter().enumerate().skip(1) {
        let mut steps = named_steps(outline, around, goal.topic);
        steps.retain(|step| step.css.starts_with(['.', '#', '[']));
        steps.truncate(2);
        steps.extend(Some(Step::tag(outline, around)).filter(|step| step.cost < PLAIN));
        if matches!(outline.nodes[around].tag, "body" | "html") || levels >= MOST_ANCHORS {
            break;
        }
        levels += usize::from(steps.iter().any(|step| step.cost < 4.0));
        anchors.extend(steps.into_iter().map(|step| (distance, step)));
    }
    anchors.truncate(4 * MOST_ANCHORS);

    for (index, (distance, anchor)) in anchors.iter().enumerate() {
        let start = Path::start(anchor, goal);
        let mut starts = vec![start.clone()];
        // An anchor that is one of many needs one of its own.
        let outer =
            anchors[index..].iter().filter(|(other, step)| other > distance && step.cost < 3.1);
        for (_, outer) in outer.take(if index < 4 { 3 } else { 0 }) {
            let cost = pair(outer.cost, anchor.cost) + 0.3 - outer.cost;
            starts.push(Path::start(outer, goal).descendant(anchor, cost));
        }
        let far = 0.15 * *distance as f32;
        for start in &starts {
            for step in own.iter().take(2).filter(|step| step.cost < PLAIN).chain([&tag]) {
                let is_named = step.cost < 4.0 && step.css != tag.css || step.cost < 3.0;
                let cost = match &*step.css {
                    _ if is_named => pair(start.cost, step.cost) - start.cost + far / 3.0,
                    "div" | "span" => 1.3 + 2.0 * far,
                    _ => 0.6 + 2.0 * far,
                };
                paths.push(start.descendant(step, cost));
            }
            if *distance <= LONGEST_CHAIN {
                paths.extend(chains(outline, start, &lineage[..*distance], goal));
            }
        }
    }
    // Positions from the top always find it.
    let top = match goal.row {
        Some(_) => Path { cost: 3.0, ..row },
        None => Path { css: Some(":root".into()), xpath: "/*".into(), cost: 8.0 },
    };
    let below = &lineage[..lineage.len() - usize::from(goal.row.is_none())];
    match below.split_last() {
        Some((&body, inside)) if outline.nodes[body].tag == "body" && !inside.is_empty() => {
            let body = Path { cost: 6.0, ..Path::start(&Step::tag(outline, body), goal) };
            paths.extend(chains(outline, &body, inside, goal));
        }
        _ if below.len() < 50 => paths.extend(chains(outline, &top, below, goal)),
        _ => {}
    }
    paths
}

/// What two named steps cost together. Either may change, but each confirms the other.
fn pair(a: f32, b: f32) -> f32 {
    0.7 * a.min(b) + 0.3 * a.max(b) + 0.6
}

/// From `start` through each of `lineage`, which lists the last first: by tags, and by positions.
pub(super) fn chains(outline: &Outline, start: &Path, lineage: &[Id], goal: Goal) -> Vec<Path> {
    let follow = |positions: usize| {
        let mut path = Path { cost: start.cost + 0.7, ..start.clone() };
        for (index, &id) in lineage.iter().rev().enumerate() {
            let step = if index < positions {
                Step::nth(outline, id)
            } else {
                Step { cost: 0.0, ..Step::tag(outline, id) }
            };
            path = path.child(&step, 0.35 + step.cost);
        }
        path
    };
    // The members of a list differ in one position, and those above it may be needed.
    let counts: Vec<_> = if goal.is_list {
        (0..lineage.len()).rev().take(3).chain([0]).collect()
    } else {
        vec![0, lineage.len()]
    };
    let mut paths: Vec<_> = counts.into_iter().map(follow).collect();
    // The last of a varying number, as in a trail of breadcrumbs.
    if let Some((&id, around)) = lineage.split_first().filter(|_| !goal.is_list) {
        let is_alike = |other: Id| outline.nodes[other].tag == outline.nodes[id].tag;
        if outline.before(id).any(is_alike) && !outline.after(id).any(is_alike) {
            let Step { css, xpath, .. } = Step::tag(outline, id);
            let last = Step { css: css + ":last-of-type", xpath: xpath + "[last()]", cost: 2.2 };
            let nth = |path: Path, &id: &Id| {
                let step = Step::nth(outline, id);
                path.child(&step, 0.35 + step.cost)
            };
            paths.push(around.iter().rev().fold(start.clone(), nth).child(&last, 1.05 + last.cost));
        }
    }
    paths.dedup_by(|a, b| a.xpath == b.xpath);
    paths
}
