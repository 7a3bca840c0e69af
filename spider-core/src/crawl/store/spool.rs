//! A queue whose middle waits in a temporary file, so that a long one takes little memory.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::entry::Entry;
use super::referrer::Shared;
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
            let lines = write_chunk(self.back.drain(..))?;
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
                    read_chunk(&io::read_to_string(file.take(length))?)?
                }
                None => std::mem::take(&mut self.back).into(),
            };
        }
        Ok(self.front.pop_front())
    }
}

/// A line for each entry, and a last one for the referrers that they share.
fn write_chunk(entries: impl Iterator<Item = Entry>) -> io::Result<String> {
    let mut lines = String::new();
    let mut referrers = BTreeMap::new();
    for (json, shared) in entries.map(Entry::into_shared_json) {
        lines.extend([&json, "\n"]);
        if let Some(Shared { id, referrer }) = shared {
            referrers.entry(id).or_insert_with(|| referrer.url().to_string());
        }
    }
    Ok(lines + &serde_json::to_string(&referrers)?)
}

/// Neighbours from one page share its referrer again.
fn read_chunk(text: &str) -> Result<VecDeque<Entry>> {
    let (lines, referrers) = text.rsplit_once('\n').unwrap_or_default();
    let referrers: BTreeMap<String, String> = serde_json::from_str(referrers)?;
    let mut latest = None;
    let read = |json| {
        let mut entry = Entry::from_json(json, |id| Ok(referrers.get(id).cloned()))?;
        if entry.request.referrer != latest {
            latest = entry.request.referrer;
        }
        entry.request.referrer = latest.clone();
        Ok(entry)
    };
    lines.lines().map(read).collect()
}

impl Overflow {
    fn file(&mut self) -> io::Result<&mut File> {
        let file = self.0.take().map_or_else(tempfile::tempfile, Ok)?;
        Ok(self.0.insert(file))
    }
}
