//! Whether a source finds anything in a sample.
//!
//! A trial may find what a run would not, such as a property of another entity than the main one,
//! but never the reverse. The test that a sample adds runs the real extraction.

use typed_spider_select::Document;
use typed_spider_select::data::schema::{Statements, Syntaxes};
use typed_spider_select::data::{Datum, Json, Kind, Leaves, Literals, Target};

use super::model::Source;
use super::origin::Origin;

pub fn has_rows(each: &Origin, document: &Document) -> bool {
    match each {
        Origin::Selector(rows) => {
            rows.check().is_ok_and(|(_, rows)| !document.select(rows).is_empty())
        }
        data => any_value(data, document, Leaves::Rows, &|_| true),
    }
}

pub fn may_find(source: &Source, each: Option<&Origin>, document: &Document) -> bool {
    let each = each.filter(|_| !source.starts_at_page());
    let elements = || match each {
        Some(Origin::Selector(rows)) => Some(document.select(rows.check().ok()?.1)),
        _ => None,
    };
    match (&source.origin, each) {
        (Origin::Page(_), _) => true,
        (Origin::Selector(selector), _) => selector.check().is_ok_and(|(_, selector)| {
            let found = elements().map(|rows| rows.select(&selector));
            !found.unwrap_or_else(|| document.select(&selector)).raw().is_empty()
        }),
        (Origin::Json { pointer }, Some(each)) => {
            let has = |row: Datum| leads_to(row, &pointer.value(), Leaves::Whole, &is_value);
            match elements() {
                Some(rows) => rows
                    .iter()
                    .any(|row| Json::read(&row.text()).is_ok_and(|json| has(json.root().into()))),
                None => any_value(each, document, Leaves::Rows, &has),
            }
        }
        (data, _) => any_value(data, document, Leaves::Whole, &is_value),
    }
}

fn is_value(datum: Datum) -> bool {
    datum.value.kind() != Kind::Null
}

type Test<'t> = &'t dyn Fn(Datum) -> bool;

/// Whether anything that `origin` finds in the whole page passes the test.
fn any_value(origin: &Origin, document: &Document, leaves: Leaves, test: Test) -> bool {
    match origin {
        Origin::Json { pointer } => Json::read(document.text())
            .is_ok_and(|json| leads_to(json.root().into(), &pointer.value(), leaves, test)),
        Origin::Js { name, pointer } => {
            let name = name.value();
            let target = Target::parse(&name);
            let literals = Literals::of(document, Some(target));
            // Code in one row says nothing of the others.
            literals.places(target, &pointer.value(), 0..u32::MAX).map_or(true, |places| {
                places.iter().any(|place| leads_to(place.datum, &place.pointer, leaves, test))
            })
        }
        Origin::Schema { type_name, pointer, is_json_ld_only } => {
            let syntaxes = if *is_json_ld_only { Syntaxes::JsonLd } else { Syntaxes::All };
            let statements = Statements::of(document, syntaxes);
            let graph = statements.graph(document);
            graph.things_of(&type_name.value()).any(|at| {
                leads_to(graph.datum(statements.things[at].node), &pointer.value(), leaves, test)
            })
        }
        Origin::Selector(_) | Origin::Page(_) => true,
    }
}

/// A part that is unreadable is left to the test, which says why.
fn leads_to(from: Datum, pointer: &str, leaves: Leaves, test: Test) -> bool {
    from.follow(pointer, leaves, false).map_or(true, |found| found.into_iter().flatten().any(test))
}
