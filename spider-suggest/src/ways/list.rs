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
const MOST_MENDED: usize = 40;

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
            cost: way.cost + 1.0,
            node: way.node,
        }));
    }
    all
}

/// Selectors that find too much, narrowed, and pairs of those that find too little.
fn mended(outline: &Outline, ways: &[Way], values: &[&str], goal: Goal) -> Vec<Way> {
    let wanted: HashSet<_> = values.iter().map(|value| key(value)).collect();
    let is_plain = |way: &&Way| {
        way.source.name == "css"
            && way.source.options.is_empty()
            && !way.source.arguments[0].contains("::")
    };
    let mut mended = Vec::new();
    let mut partial: Vec<(&Way, HashSet<&str>)> = Vec::new();
    for way in ways.iter().filter(is_plain).take(MOST_MENDED) {
        let Some(found) = way.select(outline, goal.row) else { continue };
        let found = found.iter().filter_map(|found| outline.id_of(&found));
        let found = found.filter(|&id| !outline.key_of(id).is_empty()).take(3 * values.len() + 10);
        let (good, extra): (Vec<_>, Vec<_>) =
            found.partition(|&id| wanted.contains(outline.key_of(id)));
        let keys: HashSet<_> = good.iter().map(|&id| outline.key_of(id)).collect();
        let with = |selector: String, cost| {
            let mut way = Way { cost, ..way.clone() };
            way.source.arguments[0] = selector;
            way
        };
        let css = &way.source.arguments[0];
        if keys.len() == wanted.len() && !extra.is_empty() {
            let narrowed = exclusions(outline, &good, &extra, goal).into_iter();
            mended.extend(
                narrowed.map(|(test, cost)| with(format!("{css}:not({test})"), way.cost + cost)),
            );
        } else if keys.len() < wanted.len() && extra.is_empty() {
            let completes =
                |(_, own): &&(&Way, HashSet<&str>)| own.union(&keys).count() == wanted.len();
            if let Some((other, _)) = partial.iter().find(completes) {
                mended.push(with(format!("{}, {css}", other.source.arguments[0]), way.cost + 1.5));
            }
            partial.push((way, keys));
        }
    }
    mended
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
