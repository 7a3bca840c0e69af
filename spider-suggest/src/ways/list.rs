//! The ways to a list: those to one of its members, and those that split a text or leave parts out.

use std::collections::HashSet;

use super::pattern::{Reading, escaped};
use super::step::{Step, named_steps};
use super::{Goal, Way, ways};
use crate::outline::{Id, Outline};
use crate::place::{Part, Place};
use crate::text::key;

const SEPARATORS: [char; 8] = [',', '/', '|', ';', '·', '•', '、', '\n'];
/// How many selectors are looked at for a way to narrow them or to unite them.
const MOST_MENDED: usize = 30;
const MOST_UNITED: usize = 4;

/// Every way that may give these values, from the cheapest.
pub(crate) fn list_ways(outline: &Outline, values: &[&str], goal: Goal) -> Vec<Way> {
    // The first may be a heading and the last a note, so one from the middle is tried too.
    let mut samples = vec![0, values.len() / 2, values.len().saturating_sub(1)];
    samples.dedup();
    let samples = samples.into_iter().filter_map(|at| values.get(at));
    let mut all: Vec<_> = samples.flat_map(|value| ways(outline, value, goal)).collect();
    if values.len() > 1 {
        all.extend(splits(outline, values, goal));
    }
    all.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let mut seen = HashSet::new();
    all.retain(|way| seen.insert(way.source.clone()));
    all.extend(mended(outline, &all, values, goal));
    all.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    all
}

/// For values that are in one text, with a separator between them.
fn splits(outline: &Outline, values: &[&str], goal: Goal) -> Vec<Way> {
    let mut all = Vec::new();
    for separator in
        SEPARATORS.into_iter().filter(|&mark| !values.iter().any(|value| value.contains(mark)))
    {
        let joined = values.join(&separator.to_string());
        let class = if separator == '\n' { r"\n".into() } else { escaped(&separator.to_string()) };
        let whole = ways(outline, &joined, Goal { is_list: false, ..goal }).into_iter();
        all.extend(whole.filter(|way| !way.source.has("re")).take(60).map(|way| Way {
            source: way.source.with("re", format!("[^{class}]+")).with_switch("all"),
            cost: way.cost + if separator == '\n' { 2.0 } else { 1.0 },
            node: way.node,
        }));
    }
    all
}

/// Selectors that find too much, narrowed, and those that find too little, united with others.
fn mended(outline: &Outline, ways: &[Way], values: &[&str], goal: Goal) -> Vec<Way> {
    let wanted: HashSet<_> = values.iter().map(|value| key(value)).collect();
    let mut mended = Vec::new();
    let mut seen = Vec::new();
    let is_mendable = |way: &&Way| way.source.name == "css" && !way.source.has("re");
    let selectors = ways.iter().filter(is_mendable).filter(|way| way.screen(outline, goal));
    for way in selectors.take(MOST_MENDED) {
        let given = keys(outline, way);
        if given == wanted {
            break;
        } else if given.is_superset(&wanted) {
            mended.extend(narrowed(outline, way, &wanted, goal));
        } else if given.is_subset(&wanted) && !seen.contains(&given) && seen.len() < MOST_UNITED {
            mended.extend(united(outline, way, values, goal));
            seen.push(given);
        }
    }
    mended
}

fn keys(outline: &Outline, way: &Way) -> HashSet<String> {
    let texts = way.source.texts(outline.page);
    texts.iter().map(|text| key(text)).filter(|key| !key.is_empty()).collect()
}

fn with_selector(way: &Way, css: String, cost: f32) -> Way {
    let mut way = Way { cost, ..way.clone() };
    way.source.arguments[0] = css;
    way
}

fn narrowed(outline: &Outline, way: &Way, wanted: &HashSet<String>, goal: Goal) -> Vec<Way> {
    let css = &way.source.arguments[0];
    let found = way
        .select(outline, goal.row)
        .filter(|_| way.source.options.is_empty() && !css.contains("::"));
    let found = found.into_iter().flatten().filter_map(|found| outline.id_of(&found));
    let found = found.filter(|&id| !outline.key_of(id).is_empty()).take(3 * wanted.len() + 10);
    let (good, extra): (Vec<_>, Vec<_>) =
        found.partition(|&id| wanted.contains(outline.key_of(id)));
    let tests =
        if extra.is_empty() { Vec::new() } else { exclusions(outline, &good, &extra, goal) };
    let narrow = |(test, cost)| with_selector(way, format!("{css}:not({test})"), way.cost + cost);
    tests.into_iter().map(narrow).collect()
}

/// With up to two more selectors, each of which finds a value that is lacking and nothing unwanted.
fn united(outline: &Outline, way: &Way, values: &[&str], goal: Goal) -> Option<Way> {
    let wanted: HashSet<_> = values.iter().map(|value| key(value)).collect();
    let mut union = way.clone();
    for _ in 0..2 {
        let given = keys(outline, &union);
        let lacking = values.iter().find(|value| !given.contains(&key(value)))?;
        let is_plain = |other: &Way| other.source.name == "css" && other.source.options.is_empty();
        let others = ways(outline, lacking, goal).into_iter().filter(is_plain).take(MOST_MENDED);
        let unions = others.map(|other| {
            let css = format!("{}, {}", union.source.arguments[0], other.source.arguments[0]);
            let both = with_selector(&union, css, union.cost.max(other.cost) + 1.5);
            (keys(outline, &both), both)
        });
        let mut unions =
            unions.filter(|(own, _)| own.len() > given.len() && own.is_subset(&wanted));
        let (own, both) = unions.next()?;
        if own == wanted {
            return Some(both);
        }
        union = both;
    }
    None
}

/// The tests that all of `extra` may pass, and none of `good`.
fn exclusions(outline: &Outline, good: &[Id], extra: &[Id], goal: Goal) -> Vec<(String, f32)> {
    let names = |id: Id| {
        let steps = outline.lineage(id).take(3).enumerate().flat_map(|(distance, id)| {
            let inside = if distance > 0 { " *" } else { "" };
            named_steps(outline, id, goal.topic).into_iter().map(move |step| step.css + inside)
        });
        let child = outline.children(id).find(|&child| !outline.nodes[child].is_text());
        let child = child.map(|child| format!(":has({})", Step::tag(outline, child).css));
        steps.chain(child).collect::<Vec<_>>()
    };
    let taken: HashSet<_> = good.iter().take(50).flat_map(|&id| names(id)).collect();
    let free = names(extra[0]).into_iter().filter(|name| !taken.contains(name));
    let mut tests: Vec<_> = free.take(3).map(|name| (name, 1.0)).collect();
    if extra.len() <= 2 {
        tests.extend(
            [":first-child", ":last-child", ":first-child, :last-child"]
                .map(|test| (test.into(), 1.8)),
        );
    }
    tests
}

/// `without`, for an element in which all but the value is inside other elements.
pub(super) fn leaving_out(
    outline: &Outline,
    place: &Place,
    part: &Part,
    goal: Goal,
) -> Option<Reading> {
    let range = &outline.nodes[place.node].range;
    let value =
        range.start + key(&part.before).len()..range.end.checked_sub(key(&part.after).len())?;
    let mut names = Vec::new();
    for id in outline.children(place.node).filter(|_| place.attribute.is_none()) {
        let child = &outline.nodes[id];
        if child.range.is_empty()
            || value.start <= child.range.start && child.range.end <= value.end
        {
            continue;
        }
        if child.is_text() || child.range.start < value.end && value.start < child.range.end {
            return None;
        }
        let named =
            named_steps(outline, id, goal.topic).into_iter().find(|step| step.css.starts_with('.'));
        names.push(named.unwrap_or_else(|| Step::tag(outline, id)).css);
    }
    names.dedup();
    // It is as sure as a whole text, so it takes back most of what a part costs.
    let options = vec![("without", Some(names.join(", ")))];
    (1..=3).contains(&names.len()).then(|| Reading { options, cost: 0.8 - part.cost() })
}
