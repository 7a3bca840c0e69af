//! Tells a list from a table, and finds the URLs in either. Where it could be both, it says so.

use std::collections::BTreeSet;

use url::Url;

use super::line::{self, DELIMITERS, Reading, is_address, is_heading, parse_url, reading};
use super::rows::{Line, Row, rows};
use crate::extract::{quoted, redacted};

/// The number of a line, and its URL or what is wrong with it.
type Found = (usize, Result<Url, String>);

pub(super) enum Layout {
    List(List),
    Table(Table),
}

/// A URL on each line.
pub(super) struct List {
    /// The number of the first line with a URL. Titles and headings come before it.
    first: usize,
    /// The most doubtful line that is taken for one URL.
    trusted: Reading,
}

/// A URL in one cell of each row.
pub(super) struct Table {
    delimiter: char,
    /// Its rows with a URL.
    sample: Vec<Row>,
    header: Option<Row>,
    column: usize,
}

impl Layout {
    /// The layout of a file that starts with `sample`.
    pub fn of(sample: &[Line], is_csv: bool) -> Result<Self, String> {
        let list = List::of(sample);
        let tables = DELIMITERS.into_iter().filter_map(|delimiter| Table::of(sample, delimiter));
        let mut tables: Vec<_> = tables.filter(|table| table.is_certain(&list, is_csv)).collect();
        tables.sort_by_key(Table::rank);
        let Some(mut table) = tables.pop() else { return Ok(Self::List(list)) };
        if let Some(rival) = tables.pop().filter(|rival| rival.rank() == table.rank()) {
            let (one, other) = (table.delimiter, rival.delimiter);
            return Err(format!(
                "its cells may be parted by {one:?} or by {other:?}; add a header such as `url{one}name`"
            ));
        }
        table.column = table.url_column()?;
        Ok(Self::Table(table))
    }

    pub fn urls<'a>(
        self,
        lines: impl Iterator<Item = Line> + 'a,
    ) -> Box<dyn Iterator<Item = Found> + 'a> {
        match self {
            Self::List(mut list) => {
                Box::new(lines.filter_map(move |line| Some((line.number, list.url_in(&line)?))))
            }
            Self::Table(table) => Box::new(
                rows(lines, table.delimiter)
                    .filter_map(move |row| Some((row.line.number, table.url_in(&row)?))),
            ),
        }
    }
}

/// The line without its comment and quotes.
fn content(line: &Line) -> &str {
    let text = line::without_comment(&line.text);
    line::unquoted(text).unwrap_or(text)
}

/// A title cannot be told from a line that has gone wrong, so none is passed over in silence.
fn note_title(line: &Line) {
    let text = quoted(&redacted(&line.text));
    tracing::warn!("--urls, line {}: {text} is taken for a title, and passed over", line.number);
}

/// The most doubtful reading of a line, and its delimiter.
fn doubt(line: &Line) -> (Reading, char) {
    let readings = DELIMITERS.map(|delimiter| (reading(&line.text, delimiter), delimiter));
    readings.into_iter().max_by_key(|&(reading, _)| reading).unwrap_or((Reading::Url, ','))
}

impl List {
    fn of(sample: &[Line]) -> Self {
        let start = sample.iter().position(|line| line::holds_url(&line.text));
        let (titles, urls) = sample.split_at(start.unwrap_or(0));
        let is_plain = |line: &Line| line::is_url(content(line)) && doubt(line).0 == Reading::Url;
        // A spreadsheet would have given every row its delimiters.
        let trusted = if titles.iter().any(|line| is_heading(content(line))) {
            Reading::Cells
        } else if urls.iter().any(is_plain) {
            Reading::Unclear
        } else {
            Reading::Url
        };
        Self { first: urls.first().map_or(0, |line| line.number), trusted }
    }

    fn url_in(&mut self, line: &Line) -> Option<Result<Url, String>> {
        let text = content(line);
        if text.trim_matches(DELIMITERS).is_empty() || is_heading(text) {
            return None;
        }
        if line.number < self.first && !is_address(text) {
            note_title(line);
            return None;
        }
        Some(parse_url(text).and_then(|url| match doubt(line) {
            (reading, delimiter) if reading > self.trusted => Err(line::ambiguity(text, delimiter)),
            _ => {
                self.trusted = self.trusted.max(Reading::Unclear);
                Ok(url)
            }
        }))
    }
}

impl Table {
    /// The sample as a table, if this delimiter parts any URL from another cell.
    fn of(sample: &[Line], delimiter: char) -> Option<Self> {
        let mut rows = rows(sample.iter().cloned(), delimiter).peekable();
        let titles = std::iter::from_fn(|| rows.next_if(|row| !row.has_url()));
        let has_heading = |row: &Row| row.cells.iter().any(|cell| is_heading(cell));
        // The last row with a known heading, or else the last with several cells.
        let header = titles
            .filter(|row| row.width() > 1 || row.cells.len() > 1 && has_heading(row))
            .filter(|row| !row.line.text.starts_with("sep="))
            .max_by_key(has_heading);
        let sample: Vec<_> = rows.filter(Row::has_url).collect();
        let is_parted = sample.iter().any(|row| row.cells.len() > 1);
        let is_table = is_parted || header.as_ref().is_some_and(has_heading);
        is_table.then_some(Self { delimiter, sample, header, column: 0 })
    }

    /// The columns whose headings say that they hold URLs.
    fn headed_columns(&self) -> Vec<usize> {
        let headings = self.header.iter().flat_map(|header| &header.cells).enumerate();
        headings.filter(|(_, heading)| is_heading(heading)).map(|(column, _)| column).collect()
    }

    /// Whether it cannot well be a list of URLs that hold the delimiter.
    fn is_certain(&self, list: &List, is_csv: bool) -> bool {
        if !self.headed_columns().is_empty() || self.delimiter == '\t' {
            return true;
        }
        let is_even = self.sample.windows(2).all(|pair| pair[0].cells.len() == pair[1].cells.len());
        let starts_with_url = self.sample.iter().any(|row| line::is_url(&row.line.text));
        let readings = self.sample.iter().map(|row| reading(&row.line.text, self.delimiter));
        match readings.max() {
            _ if !starts_with_url => true,
            _ if !is_even || list.trusted == Reading::Cells => false,
            Some(Reading::Cells) => true,
            Some(Reading::Url) | None => false,
            Some(_) => is_csv || self.header.is_some(),
        }
    }

    /// Orders the readings of one file, with the likeliest last.
    fn rank(&self) -> impl Ord + use<> {
        let urls =
            |row: &Row| row.url_columns().all(|at| !row.cells[at].contains([' ', '\t', '"']));
        let is_headed = !self.headed_columns().is_empty();
        (is_headed, self.delimiter == '\t', self.header.is_some(), self.sample.iter().all(urls))
    }

    /// The one column that is headed `url`, or else the one that holds URLs.
    fn url_column(&self) -> Result<usize, String> {
        let filled: BTreeSet<_> = self.sample.iter().flat_map(Row::url_columns).collect();
        let heading = |column: usize| self.header.as_ref().and_then(|row| row.cells.get(column));
        let is_named_url = |&at: &usize| heading(at).is_some_and(|h| h.eq_ignore_ascii_case("url"));
        let headed = self.headed_columns();
        let choices: [Vec<usize>; 3] = [
            headed.iter().copied().filter(is_named_url).collect(),
            headed.iter().copied().filter(|column| filled.contains(column)).collect(),
            filled.into_iter().collect(),
        ];
        match &choices.into_iter().find(|columns| !columns.is_empty()).unwrap_or(headed)[..] {
            [only] => Ok(*only),
            several => {
                let numbers: Vec<_> = several.iter().map(|at| (at + 1).to_string()).collect();
                Err(format!(
                    "columns {} may each hold them; give the one to crawl, and no other, the heading `url`",
                    numbers.join(" and ")
                ))
            }
        }
    }

    fn url_in(&self, row: &Row) -> Option<Result<Url, String>> {
        let cell = row.cells.get(self.column).map_or("", |cell| cell);
        let model = self.header.as_ref().or(self.sample.first())?;
        let is_title = self.sample.first().is_none_or(|first| row.line.number < first.line.number);
        if row.is_unclosed {
            return Some(Err("a quote that opens here is not closed within its row".into()));
        }
        let is_header = self.header.as_ref().is_some_and(|header| header.cells == row.cells);
        if is_header || row.width() == 0 {
            return None;
        }
        if is_title && !is_address(cell) {
            note_title(&row.line);
            return None;
        }
        if cell.is_empty() {
            // A row that is shorter than the others may have its URL too early.
            let is_shifted = row.has_url() && row.cells.len() != model.cells.len();
            let error = || Err(format!("its URL is not in column {}", self.column + 1));
            return is_shifted.then(error);
        }
        if row.width() > model.cells.len() && self.delimiter != '\t' {
            return Some(Err(format!(
                "it has more cells than line {}; put quotes around any cell that holds {:?}",
                model.line.number, self.delimiter
            )));
        }
        Some(parse_url(cell))
    }
}
