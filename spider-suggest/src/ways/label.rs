//! Selectors that start at a label, such as "Price:", or at the heading of a section.

use super::Goal;
use super::path::{Path, chains};
use super::step::{Step, named_steps, xpath_text};
use crate::outline::{Id, Outline};
use crate::text::{has_digit, squash};

/// How many elements may lie between a node and the sibling of its label.
const DEEPEST: usize = 5;
/// How many siblings are searched for a heading.
const FARTHEST: usize = 80;
/// The longest label, in bytes.
const LONGEST: usize = 48;

struct Label {
    id: Id,
    /// The predicates that find it, with their costs.
    tests: Vec<(String, f32)>,
    /// Whether its markup or its colon shows that it is a label.
    is_marked: bool,
}

pub(super) fn paths(outline: &Outline, id: Id, goal: Goal) -> Vec<Path> {
    let mut paths = Vec::new();
    let lineage: Vec<_> = outline.lineage(id).take_while(|&id| goal.reaches(id)).collect();
    let start = outline.nodes[id].range.start;
    for (depth, &sibling) in lineage.iter().enumerate().take(DEEPEST) {
        let has_text = |id: &Id| !outline.nodes[*id].range.is_empty();
        let earlier = outline.before(sibling).take(FARTHEST).filter(has_text);
        let mut labels = earlier.filter_map(|id| Label::of(outline, id, goal));
        let is_next = |label: &Label| {
            let between = outline.key.get(outline.nodes[label.id].range.end..start);
            between.is_some_and(|text| text.len() < 8 && !text.contains(char::is_alphanumeric))
        };
        let Some(label) = labels.find(|label| label.is_marked || is_next(label)) else { continue };
        let far = if is_next(&label) || goal.is_list { 0.0 } else { 1.5 };
        let named = |&id: &Id| named_steps(outline, id, goal.topic).into_iter().next();
        let anchors = lineage[depth + 1..].iter().take(10).filter_map(named);
        let anchors: Vec<_> = anchors.filter(|step| step.cost < 3.1).take(2).collect();
        for (test, cost) in &label.tests {
            for start in label.ways_on(outline, test, sibling, goal) {
                let start = Path { cost: start.cost + cost + far, ..start };
                let own = inward(outline, start, &lineage[..depth], goal);
                // Where a page has the label twice, the element around it tells them apart.
                for anchor in &anchors {
                    paths.extend(own.iter().map(|path| {
                        let rest = path.xpath.trim_start_matches('.');
                        let xpath = format!("{}{}{rest}", goal.anywhere(), anchor.xpath);
                        Path { css: None, xpath, cost: path.cost + 0.4 + anchor.cost / 4.0 }
                    }));
                }
                paths.extend(own);
            }
        }
    }
    paths.extend(by_own_label(outline, id, goal));
    paths
}

/// For a node whose text starts with its label, as "Price: $4" and "Published in May" do.
fn by_own_label(outline: &Outline, id: Id, goal: Goal) -> Option<Path> {
    let node = &outline.nodes[id];
    let text = (node.range.len() < 1000 && goal.reaches(id)).then(|| outline.text(id))?;
    let colon = text.find([':', '：']).map(|at| text.ceil_char_boundary(at + 1));
    let spaces = text.match_indices(' ').map(|(at, _)| at);
    let named = spaces.take(2).find(|&at| goal.topic.affinity(&text[..at]) > 0.0);
    let label = normalized(&text[..colon.or(named)?]);
    if label.len() > LONGEST
        || label.chars().count() < 3
        || has_digit(&label) && goal.topic.affinity(&label) == 0.0
    {
        return None;
    }
    let test = format!("starts-with(normalize-space(), {})", xpath_text(&label));
    let xpath = format!("{}{}[{test}]", goal.anywhere(), node_test(outline, id));
    // In a title, what comes before a colon is seldom a label.
    let affinity = goal.topic.affinity(&label);
    let cost = match colon {
        Some(_) if affinity > 0.0 => 2.2 - affinity,
        Some(_) if matches!(node.tag, "title" | "h1" | "h2") => 7.0,
        _ => 3.6,
    };
    Some(Path { css: None, xpath, cost })
}

/// From the label's sibling to the node, which is the first of `lineage`.
fn inward(outline: &Outline, start: Path, lineage: &[Id], goal: Goal) -> Vec<Path> {
    let Some((&id, around)) = lineage.split_first() else { return vec![start] };
    if outline.nodes[id].is_text() {
        let parents = inward(outline, start, around, goal);
        return parents.iter().flat_map(|path| path.text(outline, id, goal)).collect();
    }
    let mut paths =
        chains(outline, &Path { cost: start.cost - 0.7, ..start.clone() }, lineage, goal);
    if lineage.len() > 1 {
        paths.push(start.descendant(&Step::tag(outline, id), 0.6));
    }
    let named = named_steps(outline, id, goal.topic).into_iter().next();
    // An element that is named for the field is surer than the cell around it, which may say more.
    paths.extend(named.map(|step| {
        start.descendant(&step, if step.cost < 1.5 { -0.3 } else { 0.3 + step.cost / 5.0 })
    }));
    paths
}

impl Label {
    fn of(outline: &Outline, id: Id, goal: Goal) -> Option<Self> {
        let node = &outline.nodes[id];
        let key = outline.key_of(id);
        if key.len() > LONGEST || !key.contains(char::is_alphabetic) || goal.topic.is_echo(key) {
            return None;
        }
        let text = normalized(&outline.text(id));
        let affinity = goal.topic.affinity(&text);
        // It is the innermost elements that say what a text is.
        let wrappers =
            || outline.lineage(outline.text_at(node.range.start)).take_while(|&at| at >= id);
        let has_tag = |tags: &[&str]| wrappers().any(|at| tags.contains(&outline.nodes[at].tag));
        let is_classed = wrappers().flat_map(|at| outline.nodes[at].classes()).any(|class| {
            let class = class.to_ascii_lowercase();
            ["label", "key", "term"].iter().any(|word| class.contains(word))
        });
        let has_colon = key.ends_with(':') || outline.key[node.range.end..].starts_with(':');
        let mut cost = if has_colon || has_tag(&["dt", "th", "label"]) {
            1.7
        } else if has_tag(&["h1"]) {
            return None;
        } else if is_classed {
            2.2
        } else if has_tag(&["h2", "h3", "h4", "h5", "h6", "b", "strong", "legend", "caption"]) {
            3.6 - affinity
        } else if has_tag(&["a"]) {
            6.0 - 2.0 * affinity
        } else {
            4.6 - 1.6 * affinity
        };
        if affinity >= 1.0 && key.len() < 20 && !has_tag(&["a"]) {
            cost = f32::min(cost, 2.4);
        }
        let is_marked = cost < 3.7;
        // What the page's title says is of that page alone, and so is a cell of data.
        let is_in_title = key.len() > 3 && outline.title().contains(key);
        if !has_colon && affinity == 0.0 && (is_in_title || is_under_a_head(outline, id)) {
            cost += 3.0;
        }
        cost += 0.25 * text.split(' ').count().saturating_sub(2) as f32 - affinity;
        if has_digit(&text) && affinity < 1.0 {
            cost += 2.5;
        }

        let starts = |text: &str| format!("starts-with(normalize-space(), {})", xpath_text(text));
        let raw = node.found.text();
        let mut tests = Vec::new();
        let mut parts = outline.children(id).filter(|&part| !outline.nodes[part].range.is_empty());
        if let (Some(first), Some(_), "tr") = (parts.next(), parts.next(), node.tag) {
            // The head of a table is known by its first cell.
            let own = xpath_text(&normalized(&outline.nodes[first].found.text()));
            tests.push((format!("{}[normalize-space()={own}]", node_test(outline, first)), cost));
        } else if raw == text {
            tests.push((format!(".={}", xpath_text(&text)), cost));
        } else if normalized(&raw) == text {
            tests.push((format!("normalize-space()={}", xpath_text(&text)), cost));
        } else {
            let first = normalized(&raw);
            let first = first
                .split(|c: char| c.is_whitespace() && c != ' ')
                .find(|part| !part.trim().is_empty());
            let first = first?.trim();
            let is_start = normalized(&raw).starts_with(first);
            let test = if is_start {
                starts(first)
            } else {
                format!("contains(., {})", xpath_text(first))
            };
            tests.push((test, cost + 0.2));
        }
        // "Author:" becomes "Authors:" on a page that has two.
        let stem = squash(text.trim_end_matches([':', '：', ' ']));
        let stem = stem.strip_suffix("(s)").or(stem.strip_suffix('s')).unwrap_or(&stem);
        if stem.len() > 3 && stem != text {
            let may_vary = goal.is_list && has_colon;
            tests.push((starts(stem), cost + if may_vary { -0.1 } else { 0.5 }));
        }
        Some(Self { id, tests, is_marked })
    }

    /// From the label to one of its later siblings.
    fn ways_on(&self, outline: &Outline, test: &str, sibling: Id, goal: Goal) -> Vec<Path> {
        let label = format!("{}[{test}]", node_test(outline, self.id));
        let step = node_test(outline, sibling);
        let anywhere = goal.anywhere();
        let is_alike = |id: &Id| outline.nodes[*id].tag == outline.nodes[sibling].tag;
        let between = outline.before(sibling).take_while(|&id| id != self.id).filter(is_alike);
        let (blank, full): (Vec<_>, Vec<_>) = between
            .partition(|&id| outline.nodes[id].is_text() && outline.nodes[id].range.is_empty());
        let filter = if blank.is_empty() { "" } else { "[normalize-space()]" };
        let position = full.len() + 1;
        let path = |xpath, cost| Path { css: None, xpath, cost };
        let all = format!("{anywhere}{label}/following-sibling::{step}");
        let cost = if position == 1 { 0.0 } else { 0.8 + 0.2 * position.min(10) as f32 };
        if !goal.is_list {
            return vec![path(format!("{all}{filter}[{position}]"), cost)];
        }
        // A section goes on to the next label of its kind, and may have several parts.
        let kind = node_test(outline, self.id);
        let section = format!("{anywhere}{step}[preceding-sibling::{kind}[1][{test}]]");
        let is_closed =
            outline.after(self.id).any(|id| outline.nodes[id].tag == outline.nodes[self.id].tag);
        let is_holder = outline.nodes[sibling].end > sibling + 3;
        let mut paths =
            vec![path(all.clone(), if is_closed { 0.9 } else { 0.4 }), path(section, 0.6)];
        if is_holder {
            let is_cell = matches!(outline.nodes[sibling].tag, "dd" | "td");
            paths.push(path(format!("{all}[{position}]"), cost + if is_cell { 0.2 } else { 0.8 }));
        }
        paths
    }
}

/// Whether it is a `td` of a table whose first row names the columns.
fn is_under_a_head(outline: &Outline, id: Id) -> bool {
    let tag = |id: Id| outline.nodes[id].tag;
    let table = outline.lineage(id).take(4).find(|&id| tag(id) == "table");
    let head =
        table.filter(|_| tag(id) == "td").and_then(|table| (table..id).find(|&id| tag(id) == "tr"));
    head.is_some_and(|row| outline.children(row).filter(|&cell| tag(cell) == "th").count() > 1)
}

fn node_test(outline: &Outline, id: Id) -> String {
    if outline.nodes[id].is_text() { "text()".into() } else { Step::tag(outline, id).xpath }
}

/// As XPath's `normalize-space` gives it, which keeps a no-break space.
fn normalized(text: &str) -> String {
    text.split([' ', '\t', '\r', '\n'])
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}
