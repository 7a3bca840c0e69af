//! What a format of text files must say for a feed to write it.

use std::fs::File;
use std::io::{BufRead, BufReader};

use super::error::Result;
use crate::crawl::base::Record;

pub(super) trait Syntax: Sized + 'static {
    /// What follows the last item. It is written after each batch, and overwritten by the next.
    const CLOSING: &'static str = "";

    /// What comes before the first item of a new file.
    fn opening(&self) -> String {
        String::new()
    }

    /// Checks that a file holds items like ours.
    fn check_columns(&self, file: &mut BufReader<&File>) -> Result;

    /// The syntax that such a file was written in, if it must be written again before our items can
    /// follow its own.
    fn outgrown(&self, _file: &File) -> Result<Option<Self>> {
        Ok(None)
    }

    /// Copies the items of an outgrown file, with the columns that ours have.
    fn widen(&self, _old: impl BufRead, _new: &File) -> Result {
        Ok(())
    }

    /// Where to go on in a file that ends with `tail`: how many bytes of that to overwrite, what to
    /// write first, and whether it has items.
    fn end_of(&self, tail: &[u8]) -> Result<(usize, &'static str, bool)> {
        Ok((0, if tail.ends_with(b"\n") { "" } else { "\n" }, true))
    }

    fn encode(&self, records: &[Record], has_items: bool, out: &mut Vec<u8>) -> Result;
}
