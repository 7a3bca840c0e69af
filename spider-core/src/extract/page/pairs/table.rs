//! Which cells of a table are labels, and which are their values.

use super::cells::Cell;
use super::{Pair, add};
use crate::extract::error::quoted;

pub(super) struct Row<'a, 'd> {
    pub cells: Vec<&'a Cell<'d>>,
    pub is_in_head: bool,
}

pub(super) fn read<'d>(
    mut rows: Vec<Row<'_, 'd>>,
    pairs: &mut Vec<Pair<'d>>,
) -> Result<(), String> {
    rows.iter_mut().for_each(|row| row.cells.retain(|cell| !cell.is_colon()));
    rows.retain(|row| !row.cells.is_empty());
    drop_headers(&mut rows)?;
    // A first cell that spans rows, and the first row that it does not cover.
    let mut spanning = (String::new(), 0);
    for (at, row) in rows.iter().enumerate() {
        let mut cells = &row.cells[..];
        if at >= spanning.1 && cells[0].rowspan() > 1 {
            spanning = (cells[0].label(), at.saturating_add(cells[0].rowspan()));
            cells = &cells[1..];
        }
        match cells {
            // Beside whole pairs, the cell that spans is only the name of their group.
            [value] if at < spanning.1 => add(pairs, &spanning.0, value)?,
            // A cell alone is the heading of a section.
            [] | [_] => {}
            _ => read_row(cells, pairs)?,
        }
    }
    Ok(())
}

/// Drops the rows that name the columns: those of `thead`, a first row of `th`, and its repeats.
fn drop_headers(rows: &mut Vec<Row>) -> Result<(), String> {
    let is_all_headings = |row: &Row| row.cells.iter().all(|cell| cell.is_heading);
    let labels = |row: &Row| row.cells.iter().map(|cell| cell.label()).collect::<Vec<_>>();
    let has_data_cells = !rows.iter().all(is_all_headings);
    let first = rows.iter().find(|row| row.cells.len() > 1);
    let header = first.filter(|row| row.is_in_head || has_data_cells && is_all_headings(row));
    let Some(header) = header.map(labels) else { return Ok(()) };
    rows.retain(|row| !(row.is_in_head || is_all_headings(row) && labels(row) == header));
    let mut body = rows.iter().filter(|row| row.cells.len() > 1);
    match (body.next(), body.next()) {
        (Some(only), None) if !only.cells[0].is_heading && !only.cells[0].ends_in_colon() => {
            Err(format!(
                "has one row below {}, so the labels may be above the values or beside them; \
                 select each cell, or leave out the header with `without`",
                quoted(&header.join(" | "))
            ))
        }
        _ => Ok(()),
    }
}

fn read_row<'d>(cells: &[&Cell<'d>], pairs: &mut Vec<Pair<'d>>) -> Result<(), String> {
    let is_label =
        |at: usize| at + 1 < cells.len() && (cells[at].is_heading || cells[at].ends_in_colon());
    let filled: Vec<_> = (0..cells.len()).filter(|&at| !cells[at].is_empty()).collect();
    match filled[..] {
        [] => Ok(()),
        [0] => add(pairs, &cells[0].label(), cells[1]),
        [value] if !is_label(value) => add(pairs, "", cells[value]),
        [label, value] if !is_label(label) => add(pairs, &cells[label].label(), cells[value]),
        [first, ..] if is_label(first) => {
            let mut label = String::new();
            for (at, cell) in cells.iter().enumerate().skip(first) {
                // A last `th` is a value only where it has a label to itself, as a total has.
                if is_label(at) || cell.is_heading && !is_label(at - 1) {
                    label = cell.label();
                } else {
                    add(pairs, &label, cell)?;
                }
            }
            Ok(())
        }
        [first, ..] => Err(format!(
            "has {} cells in the row of {}, and no `th` or colon marks the labels; \
             leave out the other columns with `without`, or read the rows with a row item",
            filled.len(),
            quoted(&cells[first].label())
        )),
    }
}
