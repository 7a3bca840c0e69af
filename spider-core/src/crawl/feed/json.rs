//! JSON Lines and JSON arrays. Items are written as serde writes them, all kinds in one file.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Write};

use serde::Deserialize;
use serde_json::Value;

use super::error::{FeedError, Result};
use super::interface::{Checked, Context, Feed};
use super::syntax::Syntax;
use crate::crawl::base::Record;
use crate::extract::Schema;

pub(super) struct Lines(pub Vec<Schema>);
pub(super) struct Array(pub Vec<Schema>);

impl Syntax for Lines {
    fn check_columns(&self, file: &mut BufReader<&File>) -> Result {
        match skip_padding(file)? {
            None => Ok(()),
            Some(_) => check_first_item(file, &self.0),
        }
    }

    fn encode(&self, records: &[Record], _: bool, out: &mut Vec<u8>) -> Result {
        records.iter().for_each(|record| put_line(&record.json, out));
        Ok(())
    }
}

/// A `RawValue` may hold line breaks, which in JSON are only ever white space.
pub(super) fn put_line(json: &str, out: &mut Vec<u8>) {
    out.extend(json.bytes().map(|byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { byte }));
    out.push(b'\n');
}

impl Syntax for Array {
    const CLOSING: &'static str = "\n]\n";

    fn opening(&self) -> String {
        "[".into()
    }

    fn check_columns(&self, file: &mut BufReader<&File>) -> Result {
        if skip_padding(file)? != Some(b'[') {
            return Err(not_an_array());
        }
        file.consume(1);
        match skip_padding(file)? {
            None | Some(b']') => Ok(()),
            Some(_) => check_first_item(file, &self.0),
        }
    }

    fn end_of(&self, tail: &[u8]) -> Result<(usize, &'static str, bool)> {
        let inside =
            tail.trim_ascii_end().strip_suffix(b"]").ok_or_else(not_an_array)?.trim_ascii_end();
        Ok((tail.len() - inside.len(), "", !inside.ends_with(b"[")))
    }

    fn encode(&self, records: &[Record], mut has_items: bool, out: &mut Vec<u8>) -> Result {
        for record in records {
            out.extend(if std::mem::replace(&mut has_items, true) { &b",\n"[..] } else { b"\n" });
            out.extend(record.json.as_bytes());
        }
        Ok(())
    }
}

fn not_an_array() -> FeedError {
    FeedError::Refused("it is not a whole JSON array; choose another feed".into())
}

/// Passes over white space and a BOM, and gives the next byte.
fn skip_padding(file: &mut BufReader<&File>) -> std::io::Result<Option<u8>> {
    loop {
        match file.fill_buf()?.first().copied() {
            Some(byte) if byte.is_ascii_whitespace() || "\u{feff}".as_bytes().contains(&byte) => {
                file.consume(1)
            }
            next => return Ok(next),
        }
    }
}

/// Serde may leave fields out, so only a field that the item type lacks shows another type.
fn check_first_item(file: &mut BufReader<&File>, schemas: &[Schema]) -> Result {
    let first = match Value::deserialize(&mut serde_json::Deserializer::from_reader(file)) {
        Ok(first) => first,
        // A kill may have cut it short, which the job mends.
        Err(error) if error.is_eof() => return Ok(()),
        Err(error) => {
            let reason = format!("it is not JSON in UTF-8 ({error}); choose another feed");
            return Err(FeedError::Refused(reason));
        }
    };
    let [schema @ Schema { not_a_table: None, is_variant: false, .. }] = schemas else {
        return Ok(());
    };
    let found: Vec<String> =
        first.as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect();
    let is_known = |name: &String| schema.columns.iter().any(|column| column.name == name);
    let fits = first.is_object() && found.iter().all(is_known);
    if fits { Ok(()) } else { Err(FeedError::other_columns(&found, schema)) }
}

const MARK: &str = "-";

/// JSON Lines on standard output. It cannot be rewound, so a kill may repeat its last batch.
struct Stdout {
    position: u64,
}

pub(super) fn check_stdout(context: &mut Context) -> Checked {
    context.own += usize::from(context.marks.contains_key(MARK));
    let position =
        context.marks.get(MARK).and_then(|mark| mark.as_ref()?.parse().ok()).unwrap_or(0);
    Box::new(move || Ok(Box::new(Stdout { position })))
}

impl Feed for Stdout {
    fn position(&self) -> u64 {
        self.position
    }

    fn write(&mut self, records: &[Record]) -> Result {
        let mut lines = Vec::new();
        records.iter().for_each(|record| put_line(&record.json, &mut lines));
        let mut stdout = std::io::stdout().lock();
        match stdout.write_all(&lines).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Err(FeedError::Closed),
            written => written?,
        }
        self.position += records.len() as u64;
        Ok(())
    }

    fn mark(&self) -> Option<(&str, String)> {
        Some((MARK, self.position.to_string()))
    }
}
