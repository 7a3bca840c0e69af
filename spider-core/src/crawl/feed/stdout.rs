//! JSON Lines on standard output. It cannot be rewound, so a kill may repeat its last batch.

use std::io::{ErrorKind, Write};

use super::error::{FeedError, Result};
use super::interface::{Checked, Context, Feed};
use super::json::put_line;
use crate::crawl::base::Record;

const MARK: &str = "-";

struct Stdout {
    position: u64,
}

pub(super) fn check(context: &Context) -> Checked {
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
