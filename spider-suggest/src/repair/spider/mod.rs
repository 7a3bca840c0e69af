//! A spider's `--repair`: which of an item's attributes no longer work, and what to put in their place.
//!
//! Every proposal is tried in the item itself, so its values are known to convert to the field's type.

mod fields;
mod report;
mod rows;

use typed_spider_core::__private::survey::{Advice, Case, Edits, Field, Row};

use crate::outline::{Id, Outline};

struct Work<'a> {
    case: &'a Case<'a>,
    old: Vec<Outline<'a>>,
    new: Vec<Outline<'a>>,
    /// The item as it is written, on each old page.
    before: Vec<Field>,
    /// The proposals so far.
    edits: Edits,
    advice: Advice,
}

/// The index of each nested field on the way from the item to some rows.
type Path = [usize];

/// A row on one of the pages. An item without `each` is one row.
#[derive(Clone, Copy)]
struct At<'a> {
    page: usize,
    row: &'a Row,
}

/// What to change in an item, as text to print.
#[doc(hidden)]
pub fn advise(case: &Case) -> Advice {
    let edits = Edits::default();
    let mut work = Work {
        case,
        old: case.old.iter().map(|page| Outline::new(page)).collect(),
        new: case.new.iter().map(|(page, _)| Outline::new(page)).collect(),
        before: case.old.iter().map(|page| case.item.survey(page, &edits)).collect(),
        edits,
        advice: Advice::default(),
    };
    work.repair(&[], case.item.name);
    if case.item.has_samples && work.advice.proposed > 0 {
        work.advice.text += &format!(
            "The samples of {} show the old design. Once you replace them with today's pages, \
             the old attributes can go.\n\n",
            case.item.name
        );
    }
    work.advice
}

impl Work<'_> {
    fn repair(&mut self, path: &Path, name: &str) {
        if !self.repair_rows(path, name) {
            return;
        }
        self.repair_fields(path, name);
        let old = rows_at(&self.before, path);
        let fields = old.first().into_iter().flat_map(|at| at.row.fields.iter().enumerate());
        let nested = fields.filter(|&(index, _)| is_nested(&old, index));
        let nested: Vec<_> = nested.map(|(index, field)| (index, field.name)).collect();
        for (index, own) in nested {
            self.repair(&[path, &[index]].concat(), &format!("{name}.{own}"));
        }
    }

    /// The item on each of today's pages.
    fn today(&self, edits: &Edits) -> Vec<Field> {
        self.case.new.iter().map(|(page, _)| self.case.item.survey(page, edits)).collect()
    }
}

/// The fields that hold the rows, each with its page.
fn holders_at<'a>(items: &'a [Field], path: &Path) -> Vec<(usize, &'a Field)> {
    path.iter().fold(items.iter().enumerate().collect(), |holders: Vec<_>, &index| {
        let inner = |(page, holder): (usize, &'a Field)| {
            holder.rows.iter().filter_map(move |row| Some((page, row.fields.get(index)?)))
        };
        holders.into_iter().flat_map(inner).collect()
    })
}

fn rows_at<'a>(items: &'a [Field], path: &Path) -> Vec<At<'a>> {
    let rows =
        |(page, holder): (usize, &'a Field)| holder.rows.iter().map(move |row| At { page, row });
    holders_at(items, path).into_iter().flat_map(rows).collect()
}

fn is_nested(rows: &[At], index: usize) -> bool {
    rows.iter().any(|at| !at.field(index).rows.is_empty())
}

impl<'a> At<'a> {
    /// Every row of an item has the same fields.
    fn field(self, index: usize) -> &'a Field {
        &self.row.fields[index]
    }

    fn element(self, outlines: &[Outline]) -> Option<Id> {
        let nodes = &outlines[self.page].nodes;
        nodes.binary_search_by_key(&self.row.element?, |node| node.found.span().start).ok()
    }
}
