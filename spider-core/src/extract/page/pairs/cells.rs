//! Tables and description lists as rows of cells, gathered in one pass however they nest.

use typed_spider_select::Match;

use crate::extract::lazy::LazySelector;

const COLONS: [char; 2] = [':', '：'];

/// A `th`, `td`, `dt` or `dd`.
pub(super) struct Cell<'d> {
    pub element: Match<'d>,
    pub is_heading: bool,
    pub holds_list: bool,
}

/// A table, or a description list as one row.
pub(super) struct List {
    pub is_table: bool,
    /// The cell that it is in.
    pub holder: Option<usize>,
    pub rows: Vec<Row>,
}

#[derive(Default)]
pub(super) struct Row {
    pub cells: Vec<usize>,
    pub is_in_head: bool,
}

/// Each is in document order.
#[derive(Default)]
pub(super) struct Lists<'d> {
    pub lists: Vec<List>,
    pub cells: Vec<Cell<'d>>,
}

impl<'d> Lists<'d> {
    pub fn of(matches: &mut dyn Iterator<Item = Match<'d>>) -> Self {
        static PARTS: LazySelector = LazySelector::css("table, thead, tr, th, td, dl, dt, dd");
        let mut read_until = 0;
        let outermost = matches.filter(|found| {
            let span = found.span();
            let is_new = span.start >= read_until;
            read_until = read_until.max(span.end);
            is_new
        });
        let mut all = Self::default();
        // The lists and the cells that are open, each with where it ends.
        let mut lists: Vec<(u32, usize)> = Vec::new();
        let mut cells: Vec<(u32, usize)> = Vec::new();
        let mut head_end = 0;
        for element in outermost.flat_map(|found| found.select(PARTS.get())) {
            let span = element.span();
            while lists.pop_if(|(end, _)| *end <= span.start).is_some() {}
            while cells.pop_if(|(end, _)| *end <= span.start).is_some() {}
            let name = element.name().unwrap_or_default();
            let is_table = name.starts_with('t');
            let holder = cells.last().copied();
            let fits = |&(_, list): &(u32, usize)| {
                let list = &all.lists[list];
                list.is_table == is_table && list.holder == holder.map(|(_, cell)| cell)
            };
            let is_list = matches!(name, "table" | "dl");
            let open = lists.last().copied().filter(fits).filter(|_| !is_list);
            // Rows that were selected without their table share one.
            let (_, list) = open.unwrap_or_else(|| {
                let end = if is_list { span.end } else { holder.map_or(u32::MAX, |(end, _)| end) };
                let holder = holder.map(|(_, cell)| cell);
                holder.into_iter().for_each(|cell| all.cells[cell].holds_list = true);
                let list = (end, all.lists.len());
                lists.push(list);
                all.lists.push(List { is_table, holder, rows: vec![Row::default()] });
                list
            });
            let rows = &mut all.lists[list].rows;
            match name {
                "table" | "dl" => {}
                "thead" => head_end = span.end,
                "tr" => rows.push(Row { cells: Vec::new(), is_in_head: span.start < head_end }),
                _ => {
                    rows.last_mut().into_iter().for_each(|row| row.cells.push(all.cells.len()));
                    cells.push((span.end, all.cells.len()));
                    let is_heading = matches!(name, "th" | "dt");
                    all.cells.push(Cell { element, is_heading, holds_list: false });
                }
            }
        }
        all
    }
}

impl Cell<'_> {
    /// Its text on one line, without a closing colon.
    pub fn label(&self) -> String {
        let text = self.element.text();
        text.trim_end_matches(COLONS).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn is_empty(&self) -> bool {
        self.element.text().is_empty()
    }

    pub fn is_colon(&self) -> bool {
        self.element.text().strip_suffix(COLONS) == Some("")
    }

    pub fn ends_in_colon(&self) -> bool {
        self.element.text().ends_with(COLONS)
    }

    pub fn rowspan(&self) -> usize {
        self.element.attr("rowspan").and_then(|count| count.trim().parse().ok()).unwrap_or(1)
    }
}
