//! How far a job has written a text file, and whether the file still agrees.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};

use serde::{Deserialize, Serialize};

use super::error::{FeedError, Result};
use super::interface::{Context, Existing, SMALL_BATCH};
use super::syntax::Syntax;
use crate::crawl::base::Record;

/// How far a file is written.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Mark {
    pub position: u64,
    /// Without the closing.
    pub length: u64,
    /// What must be written before anything else.
    pub lead: String,
    pub has_items: bool,
    /// A hash of the bytes just before `length`, to tell if the file has been swapped for another.
    pub check: u64,
    /// Where the run went on in the file that it found. A kill may leave that file in a wider one's
    /// place, and a worker on another machine may have its like under the same name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    found: Option<Box<Mark>>,
}

impl Mark {
    pub fn new(syntax: &impl Syntax) -> Self {
        Self { lead: syntax.opening(), ..Self::default() }
    }

    pub fn note_found(&mut self) {
        self.found = Some(Box::new(Self { found: None, ..self.clone() }));
    }
}

/// Where to go on in a file that exists, or `None` if it is to be replaced.
pub(super) fn find_mark(
    file: &File,
    name: &str,
    syntax: &impl Syntax,
    context: &mut Context,
) -> Result<Option<Mark>> {
    let new = Mark::new(syntax);
    let length = file.metadata()?.len();
    if length == 0 {
        return Ok((!context.holds_back()).then_some(new));
    }
    let parse = |mark: &Option<String>| serde_json::from_str::<Mark>(mark.as_ref()?).ok();
    let mut own_mark = context.marks.get(name).and_then(parse);
    if let Some(mark) = &mut own_mark
        && !is_as_marked(file, mark, syntax, context)?
        && let Some(found) = mark.found.take()
    {
        *mark = *found;
        mark.note_found();
    }
    // The file may have been moved, as it is with the folder around it.
    if own_mark.is_none() && context.existing != Existing::Replace {
        for mark in context.marks.values().filter_map(parse).filter(|mark| mark.length > 0) {
            if is_as_marked(file, &mark, syntax, context)? {
                own_mark = Some(mark);
            }
        }
    }
    let is_shared = context.store.is_shared();
    match (own_mark, context.existing) {
        (Some(mark), _) if is_as_marked(file, &mark, syntax, context)? => {
            if mark.length > 0 {
                check_columns(file, syntax)?;
            }
            context.own += 1;
            Ok(Some(mark))
        }
        (_, Existing::Replace) => Ok(None),
        // The mark may be that of a worker on another machine, for a file of the same name.
        (Some(_), _) if is_shared && is_as_marked(file, &new, syntax, context)? => Ok(Some(new)),
        (Some(_), _) => {
            let reason =
                "it has changed since this job wrote it; move it away, and the job writes it anew";
            Err(FeedError::Refused(reason.into()))
        }
        (None, Existing::Refuse | Existing::Upsert) => Err(context.exists(false)),
        (None, Existing::Append) => {
            check_columns(file, syntax)?;
            check_utf8(file)?;
            let (overwritten, lead, has_items) = syntax.end_of(&bytes_before(file, length)?)?;
            let length = length - overwritten as u64;
            let check = check_before(file, length)?;
            let mut mark = Mark { length, lead: lead.into(), has_items, check, ..new };
            mark.note_found();
            Ok(Some(mark))
        }
    }
}

fn check_columns(mut file: &File, syntax: &impl Syntax) -> Result {
    file.rewind()?;
    syntax.check_columns(&mut BufReader::new(file))
}

/// A spreadsheet may have saved it in another encoding, and a mixture could not be read at all.
fn check_utf8(mut file: &File) -> Result {
    file.rewind()?;
    match BufReader::new(file).lines().find_map(Result::err) {
        Some(error) if error.kind() == ErrorKind::InvalidData => {
            Err(FeedError::Refused("it is not UTF-8; save it as UTF-8".into()))
        }
        error => Ok(error.map_or(Ok(()), Err)?),
    }
}

/// Whether the file is as the mark says, followed by nothing but a part of what comes next.
fn is_as_marked(
    mut file: &File,
    mark: &Mark,
    syntax: &impl Syntax,
    context: &mut Context,
) -> Result<bool> {
    if !reaches(file, mark)? {
        return Ok(false);
    }
    file.rewind()?;
    let outgrown = if mark.length > 0 { syntax.outgrown(file)? } else { None };
    let syntax = outgrown.as_ref().unwrap_or(syntax);
    file.seek(SeekFrom::Start(mark.length))?;
    let mut mark = mark.clone();
    loop {
        let records = context.store.items(mark.position, SMALL_BATCH)?;
        let expected = encode(syntax, &mut mark, &records)?;
        let mut found = Vec::new();
        file.take(expected.len() as u64).read_to_end(&mut found)?;
        if found != expected || records.is_empty() {
            file.take(64).read_to_end(&mut found)?;
            let same = found.iter().zip(&expected).take_while(|(a, b)| a == b).count();
            // A closing may stand there, and a power cut can leave zeros.
            let is_padding = |&byte: &u8| byte.is_ascii_whitespace() || matches!(byte, b']' | 0);
            return Ok(found[same..].iter().all(is_padding));
        }
    }
}

/// Whether the file has the bytes that end at the mark.
pub(super) fn reaches(file: &File, mark: &Mark) -> std::io::Result<bool> {
    Ok(mark.length == 0
        || file.metadata()?.len() >= mark.length && check_before(file, mark.length)? == mark.check)
}

/// The bytes for the next items, with `mark` moved past them.
pub(super) fn encode(syntax: &impl Syntax, mark: &mut Mark, records: &[Record]) -> Result<Vec<u8>> {
    let mut bytes = std::mem::take(&mut mark.lead).into_bytes();
    syntax.encode(records, mark.has_items, &mut bytes)?;
    mark.position += records.len() as u64;
    mark.length += bytes.len() as u64;
    mark.has_items |= !records.is_empty();
    Ok(bytes)
}

fn bytes_before(mut file: &File, end: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = vec![0; end.min(256) as usize];
    file.seek(SeekFrom::Start(end - bytes.len() as u64))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn check_before(file: &File, end: u64) -> std::io::Result<u64> {
    Ok(xxhash_rust::xxh3::xxh3_64(&bytes_before(file, end)?))
}
