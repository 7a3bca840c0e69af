//! A text file that grows at its end, and can be cut back to what its job has recorded.

use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::disk::{self, Draft};
use super::error::{FeedError, Result};
use super::interface::{Checked, Context, Existing, Feed, NewItems, SMALL_BATCH};
use crate::crawl::base::Record;
use crate::crawl::store::LogAndNotes;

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

/// How far a file is written.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Mark {
    position: u64,
    /// Without the closing.
    length: u64,
    /// What must be written before anything else.
    lead: String,
    has_items: bool,
    /// A hash of the bytes just before `length`, to tell if the file has been swapped for another.
    check: u64,
    /// Where the run went on in the file that it found. A kill may leave that file in a wider one's
    /// place, and a worker on another machine may have its like under the same name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    found: Option<Box<Mark>>,
}

struct TextFile<S> {
    syntax: S,
    file: File,
    path: PathBuf,
    mark: Mark,
    /// The file's length after our last write.
    end: Option<u64>,
    /// The name of its mark, if there is a job.
    name: Option<String>,
    /// Until it replaces an old feed: the draft that `file` is, and any old feed, for its lock. A
    /// draft has no mark, so a job writes it anew in each run.
    beside: Option<(Draft, Option<File>)>,
    /// Until the job has its mark: the wider copy that `file` is, and the outgrown file, for its lock.
    wider: Option<(Draft, File)>,
}

pub(super) fn check(path: &Path, syntax: impl Syntax, context: &mut Context) -> Result<Checked> {
    let path = std::path::absolute(path)?;
    let name = path.to_string_lossy().into_owned();
    let mut options = OpenOptions::new();
    let file = match options.read(true).write(true).open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        opened => Some(opened?),
    };
    let mut mark = None;
    if let Some(file) = &file {
        disk::lock(file, &path)?;
        mark = find_mark(file, &name, &syntax, context)?;
    }
    let name = context.job_id.is_some().then_some(name);
    let is_held_back = context.holds_back();
    Ok(Box::new(move || {
        let (mut beside, mut wider) = (None, None);
        let file = match (file, &mut mark) {
            (Some(file), Some(mark)) => match widen(&file, &path, mark, &syntax)? {
                Some(draft) => wider.insert((draft, file)).0.file.try_clone()?,
                None => file,
            },
            (None, _) if !is_held_back => {
                disk::create_parent(&path)?;
                let file = options.create_new(true).open(&path)?;
                disk::lock(&file, &path)?;
                file
            }
            (old, _) => beside.insert((Draft::create(&path)?, old)).0.file.try_clone()?,
        };
        let mark = mark.unwrap_or_else(|| Mark::new(&syntax));
        if mark.length == 0 && file.metadata()?.len() > 0 {
            file.set_len(0)?;
        }
        Ok(Box::new(TextFile { syntax, file, path, mark, end: None, name, beside, wider }))
    }))
}

/// A wider copy of the file, if it is outgrown. `mark` is then that of the copy.
fn widen(
    mut file: &File,
    path: &Path,
    mark: &mut Mark,
    syntax: &impl Syntax,
) -> Result<Option<Draft>> {
    file.rewind()?;
    if mark.length == 0 || syntax.outgrown(file)?.is_none() {
        return Ok(None);
    }
    let draft = Draft::create(path)?;
    file.rewind()?;
    syntax.widen(BufReader::new(file.take(mark.length)), &draft.file)?;
    mark.note_found();
    mark.length = draft.file.metadata()?.len();
    mark.check = check_before(&draft.file, mark.length)?;
    mark.lead.clear();
    Ok(Some(draft))
}

impl Mark {
    fn new(syntax: &impl Syntax) -> Self {
        Self { lead: syntax.opening(), ..Self::default() }
    }

    fn note_found(&mut self) {
        self.found = Some(Box::new(Self { found: None, ..self.clone() }));
    }
}

/// Where to go on in a file that exists, or `None` if it is to be replaced.
fn find_mark(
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
fn reaches(file: &File, mark: &Mark) -> std::io::Result<bool> {
    Ok(mark.length == 0
        || file.metadata()?.len() >= mark.length && check_before(file, mark.length)? == mark.check)
}

/// The bytes for the next items, with `mark` moved past them.
fn encode(syntax: &impl Syntax, mark: &mut Mark, records: &[Record]) -> Result<Vec<u8>> {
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

fn check_before(file: &File, end: u64) -> std::io::Result<u64> {
    Ok(xxhash_rust::xxh3::xxh3_64(&bytes_before(file, end)?))
}

impl<S: Syntax> TextFile<S> {
    /// Makes the file end with `bytes` and the closing, after what is marked.
    fn put(&mut self, mut bytes: Vec<u8>) -> std::io::Result<()> {
        bytes.extend(S::CLOSING.as_bytes());
        self.file.seek(SeekFrom::Start(self.mark.length))?;
        self.file.write_all(&bytes)?;
        let end = self.mark.length + bytes.len() as u64;
        if self.file.metadata()?.len() > end {
            self.file.set_len(end)?;
        }
        self.end = Some(end);
        Ok(())
    }

    fn cut_back(&mut self) -> std::io::Result<()> {
        if self.mark.length > 0 {
            return self.put(Vec::new());
        }
        self.end = Some(0);
        self.file.set_len(0)
    }

    /// Checks that the file is still where and as we left it.
    fn verify(&self) -> Result {
        let path = self.beside.as_ref().map_or(&self.path, |(draft, _)| &draft.path);
        let length = self.file.metadata()?.len();
        let is_intact = disk::is_at(&self.file, path)
            && self.end.is_none_or(|end| end == length)
            && reaches(&self.file, &self.mark)?;
        if is_intact { Ok(()) } else { Err(FeedError::disturbed(path)) }
    }
}

impl<S: Syntax> Feed for TextFile<S> {
    fn position(&self) -> u64 {
        self.mark.position
    }

    fn write(&mut self, records: &[Record]) -> Result {
        if let Some((draft, _outgrown)) = self.wider.take() {
            draft.publish()?;
        }
        self.verify()?;
        let mut mark = self.mark.clone();
        let bytes = encode(&self.syntax, &mut mark, records)?;
        if let Err(error) = self.put(bytes) {
            // Shrinking needs no room, so even a full disk is left with whole items.
            let _ = self.cut_back();
            return Err(error.into());
        }
        // A write to a file that was cut short a moment ago leaves a hole before it.
        self.verify()?;
        if self.name.is_some() && self.beside.is_none() {
            self.file.sync_data()?;
        }
        mark.check = check_before(&self.file, mark.length)?;
        self.mark = mark;
        Ok(())
    }

    fn mark(&self) -> Option<(&str, String)> {
        let name = self.name.as_deref().filter(|_| self.beside.is_none())?;
        Some((name, serde_json::json!(self.mark).to_string()))
    }

    fn finish(&mut self) -> Result {
        self.verify().inspect_err(|_| self.beside = None)
    }

    fn replace_old(&mut self, _: &mut dyn LogAndNotes, _: u64) -> Result {
        if let Some((draft, _)) = &self.beside {
            draft.publish()?;
            draft.supersede();
        }
        self.beside = None;
        Ok(())
    }

    fn keep_old(&mut self) -> Result<Option<NewItems>> {
        let Some((draft, _)) = &self.beside else { return Ok(None) };
        Ok(Some(draft.set_aside(self.mark.has_items)?))
    }
}
