//! Reads a file's records in order, and finds the next after one that is damaged.

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bytes::{Buf, Bytes};

use super::digest::Digest;
use super::fields::Fields;
use super::input::{Input, cut};
use super::record::{Head, Keep, Kind, MAX_HEAD, Record};

const VERSIONS: [&[u8]; 2] = [b"WARC/1.0\r\n", b"WARC/1.1\r\n"];

/// A record that cannot be read.
#[derive(Debug)]
pub(crate) struct Damage {
    pub path: PathBuf,
    pub offset: u64,
    pub reason: String,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, offset, reason } = self;
        write!(f, "cannot read the record at offset {offset} of {}: {reason}", path.display())
    }
}

pub(crate) struct Reader {
    path: PathBuf,
    input: Input,
    /// Where the latest record starts, and whether it can be read from there.
    start: Option<(u64, bool)>,
    /// Whether the latest record was damaged.
    is_lost: bool,
}

impl Reader {
    /// All the records from `offset` on. It inflates them on every core.
    pub fn all(
        path: &Path,
        offset: u64,
        keep: impl Fn(&Head) -> Keep,
    ) -> impl Iterator<Item = Result<Record, Damage>> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let mut reader = Self::new(path, offset, threads).map_err(Some);
        std::iter::from_fn(move || match &mut reader {
            Ok(reader) => reader.next(&keep),
            Err(damage) => damage.take().map(Err),
        })
    }

    /// The one record at `offset`.
    pub fn read_at(
        path: &Path,
        offset: u64,
        keep: impl Fn(&Head) -> Keep,
    ) -> Result<Record, Damage> {
        let mut reader = Self::new(path, offset, 0)?;
        reader.next(keep).unwrap_or_else(|| Err(reader.damage(offset, &cut())))
    }

    fn new(path: &Path, offset: u64, threads: usize) -> Result<Self, Damage> {
        let path = path.to_owned();
        match Input::open(&path, offset, threads) {
            Ok(input) => Ok(Self { path, input, start: None, is_lost: false }),
            Err(error) => Err(Damage { path, offset, reason: error.to_string() }),
        }
    }

    /// A record is given only once all of it has been read and checked.
    fn next(&mut self, keep: impl Fn(&Head) -> Keep) -> Option<Result<Record, Damage>> {
        let mut later_damage = None;
        if let Some(start) = self.start.take().filter(|_| self.is_lost) {
            // The damage has been reported, and a file that cannot be searched has no more to give.
            later_damage = self.find_next(start).ok()?;
        }
        let record = later_damage.map_or_else(|| self.read(keep), Err).transpose()?;
        self.is_lost = record.is_err();
        Some(record.map_err(|error| {
            let (offset, _) = *self.start.get_or_insert((self.input.offset(), true));
            self.damage(offset, &error)
        }))
    }

    fn damage(&self, offset: u64, error: &io::Error) -> Damage {
        Damage { path: self.path.clone(), offset, reason: error.to_string() }
    }

    fn read(&mut self, keep: impl Fn(&Head) -> Keep) -> io::Result<Option<Record>> {
        while self.input.ready.first().is_none_or(is_line_break) {
            if !self.input.has_more()? {
                return Ok(None);
            }
            self.skip_line_breaks();
        }
        let head = self.read_head()?;
        // A member's checksum says as much as a digest does, at a fraction of the cost.
        let is_checked = head.is_at_offset
            && self.input.is_checked()
            && (self.input.ready.len() as u64).checked_sub(head.len).is_some_and(|rest| rest <= 4);
        // wget gives a revisit the digest of a block that it has left out.
        let expected = head.field("WARC-Block-Digest").filter(|_| head.kind != Kind::Revisit);
        let mut digest = expected.filter(|_| !is_checked).and_then(Digest::like);
        let (start, file) = self.read_block(head.len, keep(&head), &mut digest)?;
        self.read_end()?;
        let is_right = digest.zip(expected).map(|(digest, expected)| digest.matches(expected));
        let record = Record { head, start, file };
        if !(is_checked || is_right.or_else(|| has_right_payload(&record)).unwrap_or(true)) {
            return Err(io::Error::other("its digest is wrong"));
        }
        Ok(Some(record))
    }

    fn read_head(&mut self) -> io::Result<Head> {
        let input = &mut self.input;
        let (offset, is_at_offset) = *self.start.insert((input.offset(), input.is_at_offset()));
        let error = loop {
            if !b"WARC/".starts_with(&input.ready[..input.ready.len().min(5)]) {
                break io::Error::other("it does not start as a WARC record does");
            }
            let start = input.ready.slice(..input.ready.len().min(MAX_HEAD));
            if let Some(fields) = Fields::parse(&start) {
                if has_two_heads(&fields) {
                    break cut();
                }
                input.ready.advance(fields.text.len());
                return Head::new(fields, offset, is_at_offset);
            } else if start.len() == MAX_HEAD {
                break io::Error::other("its fields do not end");
            }
            match input.extend() {
                Ok(true) => {}
                ended => break ended.err().unwrap_or_else(cut),
            }
        };
        // The search for the next record must not find this one again.
        input.ready.advance(1);
        Err(error)
    }

    fn read_block(
        &mut self,
        len: u64,
        keep: Keep,
        digest: &mut Option<Digest>,
    ) -> io::Result<(Bytes, Option<std::fs::File>)> {
        let mut take = |input: &mut Input, most: u64| {
            let piece = input.ready.split_to(most.min(input.ready.len() as u64) as usize);
            digest.iter_mut().for_each(|digest| digest.update(&piece));
            piece
        };
        if self.input.ready.len() as u64 >= len && (keep != Keep::Start || len <= MAX_HEAD as u64) {
            return Ok((take(&mut self.input, len), None));
        }
        let most = if keep == Keep::InMemory { usize::MAX } else { MAX_HEAD };
        let mut file = (keep == Keep::OnDisk).then(tempfile::tempfile).transpose()?;
        let mut start = Vec::with_capacity(len.min(MAX_HEAD as u64) as usize);
        let mut left = len;
        while left > 0 {
            if !self.input.has_more()? {
                return Err(cut());
            }
            let piece = take(&mut self.input, left);
            left -= piece.len() as u64;
            start.extend_from_slice(&piece[..piece.len().min(most - start.len())]);
            file.iter_mut().try_for_each(|file| file.write_all(&piece))?;
        }
        Ok((start.into(), file))
    }

    /// Two line breaks follow a block. The end of a member does as well.
    fn read_end(&mut self) -> io::Result<()> {
        let mut lines = 0;
        loop {
            lines += self.skip_line_breaks();
            self.input.settle()?;
            match self.input.ready.first().copied() {
                Some(byte) if is_line_break(&byte) => {}
                _ if lines >= 2 => return Ok(()),
                Some(_) => return Err(io::Error::other("it does not end at its Content-Length")),
                None if self.input.is_checked() => return Ok(()),
                None if self.input.extend()? => {}
                None => return Err(cut()),
            }
        }
    }

    /// Says how many lines it has ended.
    fn skip_line_breaks(&mut self) -> usize {
        let len = self.input.ready.iter().take_while(|byte| is_line_break(byte)).count();
        self.input.ready.split_to(len).iter().filter(|&&byte| byte == b'\n').count()
    }

    /// A length that is wrong may have taken in the records after it, so the search starts at the
    /// damaged one, wherever the file can be read from there.
    /// Gives the error of any later member that it cannot inflate.
    fn find_next(&mut self, (offset, is_at_offset): (u64, bool)) -> io::Result<Option<io::Error>> {
        let input = &mut self.input;
        if !input.is_gzip {
            input.restart_after(offset)?;
            return find_version(input).map(|()| None);
        }
        // A member that is cut short may give the next ones as its data, so those are looked for first.
        if is_at_offset && (input.offset() != offset || !input.is_checked()) {
            if input.restart_after(offset)? {
                return Ok(None);
            }
            input.restart(offset)?;
            input.has_more()?;
            input.ready.advance(input.ready.len().min(1));
        }
        let error = find_version(input).err();
        if error.is_none() || input.offset() != offset {
            return Ok(error);
        }
        input.restart_after(offset).map(|_| None)
    }
}

/// Whether fields that were cut short run on into the next record, whose block would pass for theirs.
fn has_two_heads(fields: &Fields) -> bool {
    let rest = &fields.text[1..];
    let is_start = |line: &[u8]| VERSIONS.iter().any(|version| line.ends_with(version));
    let is_target = |[name, _]: &[&[u8]; 2]| name.eq_ignore_ascii_case(b"WARC-Target-URI");
    // A URL may end as a first line does.
    let is_url = |line: &[u8]| line.windows(3).any(|three| three == b"://");
    memchr::memmem::find(rest, b"WARC/1.").is_some()
        && (rest.split_inclusive(|&byte| byte == b'\n').any(|line| is_start(line) && !is_url(line))
            || fields.iter().filter(is_target).count() > 1)
}

fn is_line_break(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// Passes over all before the first line of a record.
fn find_version(input: &mut Input) -> io::Result<()> {
    loop {
        let ready = &input.ready;
        let is_version = |at: &usize| VERSIONS.iter().any(|line| ready[*at..].starts_with(line));
        let found = memchr::memmem::find_iter(ready, b"WARC/1.").find(is_version);
        if let Some(start) = found {
            input.ready.advance(start);
            return Ok(());
        }
        input.ready.advance(ready.len().saturating_sub(VERSIONS[0].len()));
        if !input.extend()? {
            input.ready.clear();
            return Ok(());
        }
    }
}

/// For a record with no other digest. Writers differ on whether chunks count, so those go unchecked.
fn has_right_payload(record: &Record) -> Option<bool> {
    let head = &record.head;
    let is_whole = head.kind == Kind::Response && record.is_in_memory() && !head.is_truncated();
    let expected = head.field("WARC-Payload-Digest").filter(|_| is_whole)?;
    let message = Fields::parse(&record.start)?;
    let is_plain =
        message.word(0)?.starts_with(b"HTTP/") && message.get("transfer-encoding").is_none();
    let mut digest = Digest::like(expected).filter(|_| is_plain)?;
    digest.update(&record.start[message.text.len()..]);
    Some(digest.matches(expected))
}
