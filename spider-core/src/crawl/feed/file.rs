//! A text file that grows at its end, and can be cut back to what its job has recorded.

use std::fs::{File, OpenOptions};
use std::io::{BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::disk::{self, Draft};
use super::error::{FeedError, Result};
use super::interface::{Checked, Context, Feed, NewItems};
use super::mark::{Mark, check_before, encode, find_mark, reaches};
use super::syntax::Syntax;
use crate::crawl::base::Record;
use crate::crawl::store::LogAndNotes;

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
