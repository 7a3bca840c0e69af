//! Tables of data, as GitHub's Markdown has them.

use std::collections::HashSet;

use typed_spider_select::Match;
use typed_spider_select::walk::{Element, Event};

/// Spans are filled with empty cells only up to this column, so that output stays linear.
const MAX_SPANNED_COLUMNS: usize = 64;

/// The numbers of the tables that hold data. The others lay out blocks, which no cell can hold.
pub(super) fn of_data(root: &Match) -> HashSet<u32> {
    struct Open {
        is_layout: bool,
        cells_in_row: usize,
        widest: usize,
    }
    let mut found = HashSet::new();
    let mut open: Vec<Open> = Vec::new();
    for event in root.walk() {
        match event {
            Event::Open(element) => {
                let name = element.name();
                if let Some(table) = open.last_mut() {
                    table.is_layout |= matches!(name, "table" | "pre" | "blockquote" | "h1" | "h2");
                    match name {
                        "tr" => table.cells_in_row = 0,
                        "td" | "th" => table.cells_in_row += 1,
                        _ => {}
                    }
                    table.widest = table.widest.max(table.cells_in_row);
                }
                if name == "table" {
                    let is_layout = matches!(element.attr("role"), Some("presentation" | "none"));
                    open.push(Open { is_layout, cells_in_row: 0, widest: 0 });
                }
            }
            Event::Close(element) if element.name() == "table" => {
                let is_data = open.pop().is_some_and(|table| !table.is_layout && table.widest > 1);
                found.extend(is_data.then(|| element.index()));
            }
            _ => {}
        }
    }
    found
}

#[derive(Default)]
pub(super) struct Table {
    rows: Vec<Vec<String>>,
    /// Whether the first row has data, and so is no header.
    starts_with_data: bool,
    /// For each column, the first row that no cell from above covers.
    covered: Vec<usize>,
    pub is_in_head: bool,
}

impl Table {
    pub fn start_row(&mut self) {
        self.rows.push(Vec::new());
    }

    /// A cell that spans several has its text in the first, so that the rest keep their columns.
    pub fn add(&mut self, cell: Element, text: String) {
        if self.rows.is_empty() {
            self.start_row();
        }
        let at = self.rows.len() - 1;
        self.starts_with_data |=
            at == 0 && cell.name() == "td" && !self.is_in_head && !text.is_empty();
        let row = &mut self.rows[at];
        while self.covered.get(row.len()).is_some_and(|&until| until > at) {
            row.push(String::new());
        }
        let span =
            |name| cell.attr(name).and_then(|count| count.trim().parse().ok()).unwrap_or(1_usize);
        let start = row.len();
        let end = start.saturating_add(span("colspan").max(1)).min(MAX_SPANNED_COLUMNS);
        row.push(text);
        if start < end {
            row.resize(end, String::new());
            self.covered.resize(self.covered.len().max(end), 0);
            self.covered[start..end].fill(at.saturating_add(span("rowspan")));
        }
    }

    pub fn finish(mut self) -> String {
        if self.rows.iter().flatten().all(String::is_empty) {
            return String::new();
        }
        let width = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let mut header = if self.starts_with_data { Vec::new() } else { self.rows.remove(0) };
        header.resize(width, String::new());
        let body = self.rows.into_iter().filter(|row| !row.iter().all(String::is_empty));
        let rows = [header, vec!["---".into(); width]].into_iter().chain(body);
        rows.map(|row| format!("| {} |", row.join(" | "))).collect::<Vec<_>>().join("\n")
    }
}
