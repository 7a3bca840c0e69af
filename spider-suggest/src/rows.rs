//! The rows of a listing, from the values of one of them.

use std::collections::HashSet;

use regex::Regex;
use typed_spider_core::Url;

use crate::choose::answer;
use crate::example::{Example, Label};
use crate::field::Field;
use crate::outline::{Id, Outline};
use crate::place::{Fit, Place, places};
use crate::source::Source;
use crate::text::{inert, squash};
use crate::ways::{Goal, Path, Topic, Way, paths, ways_to};

/// How many rows a selector is tried in.
const MOST_ROWS: usize = 30;
/// How many selectors are tried for a field, and how many elements as the row.
const MOST_TRIALS: usize = 60;
const MOST_CANDIDATES: usize = 8;

pub(crate) struct Listing {
    pub each: Source,
    pub fields: Vec<Field>,
    /// Each field's source as it reads all rows from the top of the page.
    pub columns: Vec<Source>,
}

/// A field, as the example has it.
struct Wanted<'a> {
    name: &'a str,
    values: Vec<&'a str>,
    is_list: bool,
    topic: Topic,
    places: Vec<Place>,
}

/// Unless `is_certain`, a page is a listing only if nothing suggests that it is about the values.
pub(crate) fn listing(
    examples: &[Example],
    outlines: &[Outline],
    topic: &dyn Fn(&str) -> Topic,
    is_certain: bool,
) -> Option<Listing> {
    let mut labelled =
        examples.iter().zip(outlines).filter(|(example, _)| !example.fields.is_empty());
    let (example, outline) = labelled.next()?;
    let mut wanted = Vec::new();
    for (name, label) in &example.fields {
        let values = label.values();
        let places = places(outline, values.first()?);
        let is_list = matches!(label, Label::List(_));
        wanted.push(Wanted { name, values, is_list, topic: topic(name), places });
    }
    let is_subject = wanted.iter().any(|field| {
        field.places.iter().any(|place| {
            let is_whole = !matches!(place.fit, Fit::Part(_));
            let mut tags = outline.lineage(place.node).take(3).map(|id| outline.nodes[id].tag);
            tags.any(|tag| matches!(tag, "h1" | "title") && (is_whole || field.values[0].len() > 4))
        })
    });
    if !is_certain && (wanted.len() < 2 || is_subject || labelled.next().is_some()) {
        return None;
    }

    let (row, each, rows) = candidates(outline, &wanted).into_iter().find_map(|row| {
        let (each, rows) = row_path(outline, row)?;
        (rows.len() >= if is_certain { 2 } else { 3 }).then_some((row, each, rows))
    })?;
    let mut listing = Listing { each: each.source(), fields: Vec::new(), columns: Vec::new() };
    for wanted in &wanted {
        let goal = Goal { topic: &wanted.topic, is_list: wanted.is_list, row: Some(row) };
        let (way, filled) = best_way(outline, wanted, &rows, goal)?;
        if !is_certain && 2 * filled <= rows.len().min(MOST_ROWS) {
            return None;
        }
        let column = column(&each, &way.source);
        let mut field =
            Field { sources: vec![way.source.clone()], ..Field::new(wanted.name, wanted.is_list) };
        let mut all = Vec::new();
        for (other, outline) in examples.iter().zip(outlines) {
            let is_example = std::ptr::eq(other, example);
            let own = if is_example { rows.clone() } else { matches(outline, &each) };
            let read = read(outline, &way, &own, wanted.is_list);
            field.is_optional |= read.iter().any(Vec::is_empty);
            all.extend(read.iter().flatten().cloned());
            let numbered =
                own.iter().zip(read).zip(1..).filter(|((id, _), _)| !is_example || **id != row);
            for ((_, values), number) in numbered.take(if is_example { 2 } else { 1 }) {
                let page = if is_example { String::new() } else { format!("{}, ", other.name) };
                field.previews.push((format!("{page}row {number}"), values));
            }
            if let Some(label) = other.label(wanted.name).filter(|_| !is_example) {
                let given = answer(&column.texts(outline.page), true);
                if !answer(&label.values(), true).iter().all(|key| given.contains(key)) {
                    field.errors.push(format!("no row of {} gives its label", inert(&other.name)));
                }
            }
        }
        let readers: Vec<_> = examples.iter().map(|other| (column.clone(), &other.page)).collect();
        field.pick_type(&all, &readers);
        listing.columns.push(self::column(&each, &field.sources[0]));
        listing.fields.push(field);
    }
    Some(listing)
}

/// The selectors of the rows that may hold these values, from the smallest. A value that is not on
/// the page is passed over.
pub(crate) fn around(outline: &Outline, values: &[&str]) -> Vec<Source> {
    let wanted = values.iter().map(|value| Wanted {
        name: "",
        values: vec![value],
        is_list: false,
        topic: Topic::new("", []),
        places: places(outline, value),
    });
    let wanted: Vec<_> = wanted.filter(|wanted| !wanted.places.is_empty()).collect();
    let rows = candidates(outline, &wanted).into_iter();
    rows.filter_map(|row| Some(row_path(outline, row)?.0.source())).collect()
}

/// The elements that hold a place of every field, from the smallest.
fn candidates(outline: &Outline, wanted: &[Wanted]) -> Vec<Id> {
    let holds_all = |&row: &Id| {
        let is_inside = |place: &Place| outline.holds(row, place.node);
        !outline.nodes[row].is_text()
            && wanted.iter().all(|field| field.places.iter().any(is_inside))
    };
    let Some(rarest) = wanted.iter().min_by_key(|field| field.places.len()) else {
        return Vec::new();
    };
    let mut seen = HashSet::new();
    let around = |place: &Place| outline.lineage(place.node).filter(holds_all).take(5);
    let all = rarest.places.iter().flat_map(around).filter(|&row| seen.insert(row));
    let mut all: Vec<_> =
        all.filter(|&row| alike(outline, row).len() > 1).take(MOST_CANDIDATES).collect();
    all.sort_by_key(|&row| outline.nodes[row].end - row);
    all
}

/// The element, and those of its siblings that are built as it is.
fn alike(outline: &Outline, row: Id) -> Vec<Id> {
    let own = build(outline, row);
    let siblings =
        outline.nodes[row].parent.into_iter().flat_map(|parent| outline.children(parent));
    siblings.filter(|&id| is_like(outline, row, &own, id)).collect()
}

/// The tags and first classes of an element and of what is in it.
fn build<'a>(outline: &'a Outline, id: Id) -> HashSet<(&'a str, Option<&'a str>)> {
    let inside = outline.nodes[id + 1..outline.nodes[id].end].iter().take(200);
    inside.map(|node| (node.tag, node.classes().next())).collect()
}

fn is_like(outline: &Outline, row: Id, own: &HashSet<(&str, Option<&str>)>, other: Id) -> bool {
    if outline.nodes[other].tag != outline.nodes[row].tag {
        return false;
    }
    let theirs = build(outline, other);
    let shared = theirs.iter().filter(|part| own.contains(*part)).count();
    2 * shared >= own.len().max(theirs.len())
}

fn matches(outline: &Outline, path: &Path) -> Vec<Id> {
    let found = Way { source: path.source(), cost: 0.0, node: None }.select(outline, None);
    found.into_iter().flatten().filter_map(|found| outline.id_of(&found)).collect()
}

/// The selector that finds the row and those like it, and as little else as may be.
fn row_path(outline: &Outline, row: Id) -> Option<(Path, Vec<Id>)> {
    let siblings = alike(outline, row);
    let own = build(outline, row);
    let topic = Topic::new("item row card product result entry post", []);
    let mut all = paths(outline, row, Goal { topic: &topic, is_list: true, row: None });
    all.retain(|path| path.css.is_some());
    all.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    // A table's head is a row too, but of other cells.
    let cells = outline.nodes[row].tag == "tr";
    let all = all.into_iter().take(MOST_TRIALS).flat_map(|path| {
        let css = path.css.as_ref().map(|css| format!("{css}:has(td)"));
        let narrowed = Path { css, xpath: format!("{}[td]", path.xpath), cost: path.cost + 0.3 };
        [path].into_iter().chain(cells.then_some(narrowed))
    });
    let tried = all.filter_map(|mut path| {
        let found = matches(outline, &path);
        let is_found = |id: &&Id| found.binary_search(id).is_ok();
        let is_head =
            |id: Id| cells && !outline.children(id).any(|cell| outline.nodes[cell].tag == "td");
        let lost = siblings.iter().filter(|&&id| !is_head(id)).filter(|id| !is_found(id)).count();
        let sample = found.iter().step_by(found.len().div_ceil(4 * MOST_ROWS).max(1));
        let odd = sample.filter(|&&id| is_head(id) || !is_like(outline, row, &own, id)).count();
        let share = |count: usize, of: usize| {
            if count == 0 { 0.0 } else { 2.0 + 8.0 * count as f32 / of as f32 }
        };
        path.cost += share(lost, siblings.len()) + share(odd, found.len().min(4 * MOST_ROWS));
        is_found(&&row).then_some((path, found))
    });
    tried.min_by(|a, b| a.0.cost.total_cmp(&b.0.cost))
}

/// The way that gives the example row its values, and most other rows one. With it comes how many.
fn best_way(outline: &Outline, wanted: &Wanted, rows: &[Id], goal: Goal) -> Option<(Way, usize)> {
    let row = goal.row?;
    let inside = wanted.places.iter().filter(|place| outline.holds(row, place.node));
    let mut ways: Vec<_> = inside.flat_map(|place| ways_to(outline, place, goal)).collect();
    ways.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let expected = answer(&wanted.values, wanted.is_list);
    let sample = &rows[..rows.len().min(MOST_ROWS)];
    let fits = |way: &Way| {
        !way.source.has("without")
            && way.screen(outline, goal)
            && answer(&read(outline, way, &[row], goal.is_list)[0], goal.is_list) == expected
    };
    let tried = ways.into_iter().filter(fits).take(MOST_TRIALS).map(|mut way| {
        let all = read(outline, &way, sample, true);
        let filled = all.iter().filter(|values| !values.is_empty()).count();
        let is_ambiguous = !goal.is_list && all.iter().any(|values| values.len() > 1);
        let is_fixed = all.iter().all(|values| *values == all[0]);
        way.cost += 3.0 * (1.0 - filled as f32 / sample.len() as f32);
        way.cost += if is_ambiguous { 1.2 } else { 0.0 } + if is_fixed { 2.0 } else { 0.0 };
        (way, filled)
    });
    tried.min_by(|a, b| a.0.cost.total_cmp(&b.0.cost))
}

/// The texts of each row.
fn read(outline: &Outline, way: &Way, rows: &[Id], is_list: bool) -> Vec<Vec<String>> {
    let pattern = way.source.options.iter().find(|(name, _)| *name == "re");
    let regex = pattern.and_then(|(_, pattern)| Regex::new(pattern.as_ref()?).ok());
    let value = |text: String| match &regex {
        Some(regex) => {
            let text = if way.source.has("squash") { squash(&text) } else { text };
            Some(regex.captures(&text)?.iter().last()??.as_str().trim().to_owned())
        }
        None if way.source.is_link => {
            outline.page.convert_text::<Url>(&text).ok().map(String::from)
        }
        None => Some(text),
    };
    let in_row = |&row: &Id| {
        let texts = way.select(outline, Some(row)).into_iter().flatten();
        let values = texts.filter_map(|found| value(found.text().into()));
        let values = values.take(if is_list { usize::MAX } else { 1 });
        values.filter(|value| !value.is_empty()).collect()
    };
    rows.iter().map(in_row).collect()
}

/// A source in a row, as one that reads every row from the top of the page.
fn column(each: &Path, source: &Source) -> Source {
    let own = &source.arguments[0];
    let selector = match (source.name, &each.css) {
        ("css", Some(rows)) => format!("{rows} {own}"),
        _ => format!("{}/{}", each.xpath, own.strip_prefix("./").unwrap_or(own)),
    };
    Source { arguments: vec![selector], ..source.clone() }
}
