//! CSV that a spreadsheet opens correctly, and in which scraped text never becomes a formula.

use std::borrow::Cow;
use std::fs::File;
use std::io::BufReader;

use super::error::{FeedError, Result};
use super::file::Syntax;
use super::row::{self, Cell};
use crate::crawl::base::Record;
use crate::extract::Schema;

pub(super) struct Csv {
    pub schema: Schema,
    pub is_plain: bool,
}

fn writer(out: &mut Vec<u8>) -> csv::Writer<&mut Vec<u8>> {
    csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out)
}

impl Syntax for Csv {
    fn opening(&self) -> String {
        let mut bytes = Vec::from(if self.is_plain { "" } else { "\u{feff}" });
        // Writing to memory cannot fail.
        let _ = writer(&mut bytes).write_record(self.schema.names());
        String::from_utf8_lossy(&bytes).into()
    }

    fn check_columns(&self, file: &mut BufReader<&File>) -> Result {
        let mut reader = csv::Reader::from_reader(file);
        let found = reader.byte_headers()?.iter().map(|name| String::from_utf8_lossy(name).into());
        FeedError::unless_columns_of(found.collect(), &self.schema)
    }

    fn encode(&self, records: &[Record], _: bool, out: &mut Vec<u8>) -> Result {
        let mut writer = writer(out);
        for record in records.iter().filter(|record| self.schema.holds(&record.kind)) {
            for cell in row::cells(&self.schema, record.row()).map_err(FeedError::Failed)? {
                let text = match &cell {
                    Cell::Null => "".into(),
                    Cell::Text(text) if !self.is_plain => as_text(text),
                    Cell::Text(text) => Cow::Borrowed(&**text),
                    Cell::Number(json) | Cell::Json(json) => Cow::Borrowed(*json),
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
