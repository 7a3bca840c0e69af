//! CSV that a spreadsheet opens correctly, and in which scraped text never becomes a formula.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};

use super::error::{FeedError, Result};
use super::row::{self, Cell};
use super::syntax::Syntax;
use crate::crawl::base::Record;
use crate::extract::Schema;

pub(super) struct Csv {
    schema: Schema,
    is_plain: bool,
    /// For each column of the file, its place in the schema.
    places: Vec<usize>,
}

impl Csv {
    pub fn new(schema: &Schema, is_plain: bool) -> Self {
        Self { schema: schema.clone(), is_plain, places: (0..schema.columns.len()).collect() }
    }
}

const BOM: &str = "\u{feff}";

fn writer<W: Write>(out: W) -> csv::Writer<W> {
    csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out)
}

fn header(reader: &mut csv::Reader<impl Read>) -> Result<Vec<String>> {
    Ok(reader.byte_headers()?.iter().map(|name| String::from_utf8_lossy(name).into()).collect())
}

impl Syntax for Csv {
    fn opening(&self) -> String {
        let mut bytes = Vec::from(if self.is_plain { "" } else { BOM });
        // Writing to memory cannot fail.
        let _ = writer(&mut bytes).write_record(self.schema.names());
        String::from_utf8_lossy(&bytes).into()
    }

    fn check_columns(&self, file: &mut BufReader<&File>) -> Result {
        FeedError::unless_columns_of(&header(&mut csv::Reader::from_reader(file))?, &self.schema)
    }

    fn outgrown(&self, file: &File) -> Result<Option<Self>> {
        let found = header(&mut csv::Reader::from_reader(file))?;
        let place_of = |found: &String| self.schema.names().position(|name| name == found);
        Ok((!found.iter().eq(self.schema.names())).then(|| Self {
            places: found.iter().filter_map(place_of).collect(),
            ..Self::new(&self.schema, self.is_plain)
        }))
    }

    fn widen(&self, mut old: impl BufRead, mut new: &File) -> Result {
        if old.fill_buf()?.starts_with(BOM.as_bytes()) {
            new.write_all(BOM.as_bytes())?;
        }
        let mut reader = csv::Reader::from_reader(old);
        let found = header(&mut reader)?;
        let place_of = |name| found.iter().position(|found| found == name);
        let places: Vec<_> = self.schema.names().map(place_of).collect();
        let mut writer = writer(new);
        writer.write_record(self.schema.names())?;
        for row in reader.byte_records() {
            let row = row.map_err(|error| {
                FeedError::Refused(format!(
                    "it cannot gain the columns of {} ({error}); mend that row, or choose another feed",
                    self.schema.name
                ))
            })?;
            writer.write_record(places.iter().map(|place| place.map_or(&[][..], |at| &row[at])))?;
        }
        Ok(writer.flush()?)
    }

    fn encode(&self, records: &[Record], _: bool, out: &mut Vec<u8>) -> Result {
        let mut writer = writer(out);
        for record in records.iter().filter(|record| self.schema.holds(&record.kind)) {
            let cells = row::cells(&self.schema, record.row()).map_err(FeedError::Failed)?;
            for &place in &self.places {
                let text = match &cells[place] {
                    Cell::Null => "".into(),
                    Cell::Text(text) if !self.is_plain => as_text(text),
                    Cell::Text(text) => Cow::Borrowed(&**text),
                    Cell::Number(json) | Cell::Json(json) => Cow::Borrowed(*json),
                    Cell::Decimal(number) => number.to_string().into(),
                    Cell::Boolean(truth) => if *truth { "true" } else { "false" }.into(),
                };
                writer.write_field(&*text)?;
            }
            writer.write_record(None::<&[u8]>)?;
        }
        Ok(writer.flush()?)
    }
}

/// A leading apostrophe makes a spreadsheet take the rest as text.
fn as_text(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['\t', '\r'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}").into() } else { text.into() }
}
