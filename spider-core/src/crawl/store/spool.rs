//! A queue whose middle waits in a temporary file, so that a long one takes little memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::entry::Entry;
use crate::extract::Result;

/// The entries that are kept at the front, and that go to the file together.
const CHUNK: usize = if cfg!(test) { 2 } else { 4096 };

#[derive(Default)]
pub(super) struct Spool {
    front: VecDeque<Entry>,
    /// The start and the length of each chunk in the file.
    middle: VecDeque<(u64, u64)>,
    back: Vec<Entry>,
}

/// The file of all spools. It has no name, and is made at first use.
#[derive(Default)]
pub(super) struct Overflow(Option<File>);

impl Spool {
    pub fn is_empty(&self) -> bool {
        self.front.is_empty() && self.middle.is_empty() && self.back.is_empty()
    }

    pub fn push(&mut self, entry: Entry, overflow: &mut Overflow) -> io::Result<()> {
        if self.front.len() < CHUNK && self.middle.is_empty() && self.back.is_empty() {
            self.front.push_back(entry);
            return Ok(());
        }
        self.back.push(entry);
        // Where no file can be made, the queue stays in memory.
        if self.back.len() == CHUNK
            && let Ok(file) = overflow.file()
        {
            let lines: String = self.back.drain(..).map(|entry| entry.into_json() + "\n").collect();
            self.middle.push_back((file.seek(SeekFrom::End(0))?, lines.len() as u64));
            file.write_all(lines.as_bytes())?;
        }
        Ok(())
    }

    pub fn pop(&mut self, overflow: &mut Overflow) -> Result<Option<Entry>> {
        if self.front.is_empty() {
            self.front = match self.middle.pop_front() {
                Some((start, length)) => {
                    let file = overflow.file()?;
                    file.seek(SeekFrom::Start(start))?;
                    let lines = io::read_to_string(file.take(length))?;
                    lines.lines().map(Entry::from_json).collect::<Result<_>>()?
                }
                None => std::mem::take(&mut self.back).into(),
            };
        }
        Ok(self.front.pop_front())
    }
}

impl Overflow {
    fn file(&mut self) -> io::Result<&mut File> {
        let file = self.0.take().map_or_else(tempfile::tempfile, Ok)?;
        Ok(self.0.insert(file))
    }
}
