//! The labels and values of tables and description lists.
//!
//! `cells` sorts the elements into lists and rows, and `table` says which cell labels which.

mod cells;
mod table;

use typed_spider_select::Match;

use self::cells::{Cell, List, Lists};
use crate::extract::error::quoted;

/// A value with its label. A label that has several values is in several of these.
pub(crate) struct Pair<'d> {
    pub label: String,
    pub value: Match<'d>,
}

/// The pairs in all of `matches`, in the order of the page.
///
/// # Errors
/// With the reason, if a value's label is in doubt.
pub(crate) fn pairs_in<'d>(
    matches: &mut dyn Iterator<Item = Match<'d>>,
) -> Result<Vec<Pair<'d>>, String> {
    let Lists { lists, cells } = Lists::of(matches);
    let mut pairs = Vec::new();
    // A list in a value is a part of that value. One in a cell that only lays out the page is read.
    let mut is_layout = vec![false; cells.len()];
    for List { holder, rows, is_table } in &lists {
        if holder.is_some_and(|cell| !is_layout[cell]) {
            continue;
        }
        let mut read = Vec::new();
        for row in rows {
            let own = || row.cells.iter().map(|&cell| &cells[cell]);
            let first = own().find(|cell| cell.holds_list || !cell.is_empty());
            if first.is_some_and(|first| first.holds_list) {
                row.cells.iter().for_each(|&cell| is_layout[cell] = true);
            } else {
                read.push(table::Row { cells: own().collect(), is_in_head: row.is_in_head });
            }
        }
        if *is_table {
            table::read(read, &mut pairs)?;
        } else {
            read_terms(read.into_iter().flat_map(|row| row.cells), &mut pairs)?;
        }
    }
    pairs.sort_by_key(|pair| pair.value.span().start);
    Ok(pairs)
}

/// A description belongs to the term before it.
fn read_terms<'a, 'd: 'a>(
    cells: impl Iterator<Item = &'a Cell<'d>>,
    pairs: &mut Vec<Pair<'d>>,
) -> Result<(), String> {
    let mut label = String::new();
    for cell in cells {
        if cell.is_heading {
            label = cell.label();
        } else {
            add(pairs, &label, cell)?;
        }
    }
    Ok(())
}

fn add<'d>(pairs: &mut Vec<Pair<'d>>, label: &str, value: &Cell<'d>) -> Result<(), String> {
    // Each value has a copy of its label, so a long one would take memory without bound.
    const LONGEST_LABEL: usize = 1000;
    let advice = "leave it out with `without`, or read the rows with a row item";
    if label.len() > LONGEST_LABEL {
        return Err(format!("has {} in the place of a label; {advice}", quoted(label)));
    } else if !label.is_empty() {
        pairs.push(Pair { label: label.into(), value: value.element.clone() });
    } else if !value.is_empty() {
        return Err(format!("has no label for {}; {advice}", quoted(&value.element.text())));
    }
    Ok(())
}
