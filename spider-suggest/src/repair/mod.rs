//! Finds an item's fields again after a redesign.
//!
//! A `view` lists every value of a page under each name that it goes by. A field's `profile` says
//! which names gave its old values, and `guess` weighs what each name gives on the new pages. The
//! values that win are labels, from which selectors are learned as from any example.

mod data;
mod guess;
mod likeness;
mod markup;
mod profile;
mod reading;
mod spider;
mod twins;
mod view;
mod words;

use typed_spider_core::Page;

use self::guess::New;
use self::profile::Known;
pub use self::spider::advise;
use self::view::View;
use crate::choose::{Case, answer};
use crate::example::{Example, Label};
use crate::field::{Field, preview};
use crate::outline::Outline;
use crate::rows;
use crate::suggestion::{Rows, Suggestion, suggest};
use crate::ways::{Goal, Topic};

/// Proposes an item that reads from `new` pages what the labels of the `old` ones show. A field that
/// cannot be found with confidence has no source, and an [error](Suggestion::errors) that says so.
///
/// ```
/// use typed_spider_core::{Page, Url};
/// use typed_spider_suggest::{Example, repair};
///
/// let url = Url::parse("https://shop.example/sencha")?;
/// let page = |html| Example::new("sencha", Page::new(url.clone(), None, html));
/// let old = page("<h1>Sencha</h1><b class=price>$4.35</b>").with("price", "$4.35");
/// let new = page("<h1>Sencha</h1><del>$4.35</del> <b class=cost>$3.90</b>");
/// let suggestion = repair(&[old], &[new]);
/// assert_eq!(suggestion.fields[0].sources[0].attribute(), r#"#[css(".cost")]"#);
/// # Ok::<(), typed_spider_core::Error>(())
/// ```
pub fn repair(old: &[Example], new: &[Example]) -> Suggestion {
    let old_outlines: Vec<_> = old.iter().map(|example| Outline::new(&example.page)).collect();
    let outlines: Vec<_> = new.iter().map(|example| Outline::new(&example.page)).collect();
    let known = known(old);
    let topic = |name: &str| Topic::new(name, []);
    if rows::listing(old, &old_outlines, &topic, false).is_some() {
        return repair_listing(&known, new);
    }
    let old_views: Vec<_> = old_outlines.iter().map(page_view).collect();
    let views = outlines.iter().map(page_view).map(|view| {
        let twin = twins::of_page(&view, &old_views, &known);
        New { view, twin }
    });
    let guesses = guess::all(&known, &old_views, &views.collect::<Vec<_>>());
    let fields = known.iter().zip(guesses).map(|(known, guess)| {
        let learned = guess.and_then(|guess| learn(known, new, &outlines, &guess.values));
        learned.unwrap_or_else(|| unsure(known))
    });
    Suggestion { each: None, fields: fields.collect(), columns: Vec::new() }
}

/// The labels of a listing are those of one row, so a new page must still have that row.
fn repair_listing(known: &[Known], new: &[Example]) -> Suggestion {
    let attempt = |Example { name, page, .. }: &Example| {
        let copy = Page::from_response(
            page.url().clone(),
            page.status(),
            page.headers().clone(),
            page.body().clone(),
        );
        let values = known.iter().flat_map(|field| {
            let first = field.values.iter().find(|values| !values.is_empty());
            first.into_iter().flatten().map(|value| (field.name, value))
        });
        let example =
            values.fold(Example::new(name, copy), |page, (name, value)| page.with(name, value));
        Some(suggest(&[example], Rows::Always)).filter(|suggestion| suggestion.each.is_some())
    };
    let nothing = || Suggestion {
        each: None,
        fields: known.iter().map(unsure).collect(),
        columns: Vec::new(),
    };
    new.iter().find_map(attempt).unwrap_or_else(nothing)
}

fn unsure(known: &Known) -> Field {
    let reason = match known.values.iter().find(|values| !values.is_empty()) {
        Some(values) => format!("nothing on the new pages is surely what gave {}", preview(values)),
        None => "no old page has a value for it".into(),
    };
    let error =
        format!("no proposal: {reason}; give `typed-spider suggest` its value on a new page");
    Field { errors: vec![error], ..Field::new(known.name, known.is_list) }
}

fn page_view<'o>(outline: &'o Outline) -> View<'o> {
    let mut view = markup::view(outline, 0);
    data::add(&mut view, outline);
    view
}

fn known(old: &[Example]) -> Vec<Known<'_>> {
    let mut fields: Vec<Known> = Vec::new();
    for (name, _) in old.iter().flat_map(|example| &example.fields) {
        if fields.iter().all(|field| field.name != name) {
            let labels = old.iter().map(|example| example.label(name));
            let is_list = labels.clone().any(|label| matches!(label, Some(Label::List(_))));
            let values = |label: Option<&Label>| {
                label.iter().flat_map(|label| label.values()).map(Into::into).collect()
            };
            fields.push(Known { name, is_list, values: labels.map(values).collect() });
        }
    }
    fields
}

/// A page for which there is no guess is unlabelled, since it may well have a value.
fn cases<'a>(outlines: &'a [Outline<'a>], values: &'a [Vec<String>]) -> Vec<Case<'a>> {
    let case = |(outline, values): (_, &'a Vec<String>)| Case {
        outline,
        values: (!values.is_empty()).then(|| values.iter().map(String::as_str).collect()),
    };
    outlines.iter().zip(values).map(case).collect()
}

fn topic(name: &str, values: &[Vec<String>]) -> Topic {
    Topic::new(name, values.iter().flatten().map(String::as_str))
}

/// `None` unless some sources give most pages their values, and no page others.
fn learn(
    known: &Known,
    new: &[Example],
    outlines: &[Outline],
    values: &[Vec<String>],
) -> Option<Field> {
    let goal = Goal { topic: &topic(known.name, values), is_list: known.is_list, row: None };
    let mut field = Field::learn(known.name, new, &cases(outlines, values), goal);
    let read =
        |example: &Example| field.read(&example.page).map(|(_, texts)| texts).unwrap_or_default();
    let given: Vec<_> = new.iter().map(read).collect();
    let labelled = given.iter().zip(values).filter(|(_, wanted)| !wanted.is_empty());
    let right =
        labelled.clone().filter(|(given, wanted)| answer(given, true) == answer(wanted, true));
    if 4 * right.count() < 3 * labelled.count() {
        return None;
    }
    field.errors.clear();
    field.previews = new.iter().map(|example| example.name.clone()).zip(given).collect();
    Some(field)
}
