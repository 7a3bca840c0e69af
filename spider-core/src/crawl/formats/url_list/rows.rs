//! Splits lines into rows and cells, as spreadsheets write them.
//!
//! The `csv` crate cannot tell of a quote that is never closed, which would hide the rows after it.

use super::line::{is_url, trim};

#[derive(Clone)]
pub(super) struct Line {
    pub number: usize,
    pub text: String,
}

pub(super) struct Row {
    /// The line that it starts on.
    pub line: Line,
    /// Trimmed, and without their quotes.
    pub cells: Vec<String>,
    /// Whether a quote in it is still open at the end of the input, or at another row.
    pub is_unclosed: bool,
}

impl Row {
    pub fn url_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.cells.len()).filter(|&column| is_url(&self.cells[column]))
    }

    pub fn has_url(&self) -> bool {
        self.url_columns().next().is_some()
    }

    /// The number of cells, up to the last that is filled.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

pub(super) fn rows(
    mut lines: impl Iterator<Item = Line>,
    delimiter: char,
) -> impl Iterator<Item = Row> {
    std::iter::from_fn(move || {
        let line = lines.next()?;
        let mut cells = vec![String::new()];
        let mut is_open =
            !is_comment(&line.text) && split(&line.text, delimiter, false, &mut cells);
        let mut hides_rows = false;
        while is_open && let Some(next) = lines.next() {
            let quoted = next.text.split('"').next().unwrap_or_default();
            hides_rows |= quoted.contains(delimiter) && quoted.split(delimiter).any(is_url);
            cells.last_mut()?.push('\n');
            is_open = split(&next.text, delimiter, true, &mut cells);
        }
        let cells = cells.iter().map(|cell| trim(cell).into()).collect();
        Some(Row { line, cells, is_unclosed: is_open || hides_rows })
    })
}

/// A row may start with a number such as `#12`, or with the heading `#`.
fn is_comment(line: &str) -> bool {
    let starts_cell = |c: char| c.is_ascii_digit() || matches!(c, ',' | ';' | '\t');
    trim(line).strip_prefix('#').is_some_and(|rest| !rest.starts_with(starts_cell))
}

/// Adds a line to `cells`, starting in the last of them, and says whether it ends within quotes.
fn split(line: &str, delimiter: char, mut is_open: bool, cells: &mut Vec<String>) -> bool {
    let mut cell = cells.pop().unwrap_or_default();
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' if is_open && characters.next_if_eq(&'"').is_some() => cell.push('"'),
            '"' if is_open || trim(&cell).is_empty() => is_open = !is_open,
            _ if character == delimiter && !is_open => cells.push(std::mem::take(&mut cell)),
            _ => cell.push(character),
        }
    }
    cells.push(cell);
    is_open
}
