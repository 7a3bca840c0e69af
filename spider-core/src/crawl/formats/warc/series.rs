//! The files that a crawl writes its records to.
//!
//! A kill can stop a write half way. So a job's open file has a mark beside it, which says how much
//! of it is known to be whole, and the job's next process cuts off what is torn after that.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::names::{folder_of, numbers_of, part};
use super::reader::Reader;
use super::record::Keep;
use super::writer::Draft;
use crate::crawl::base::{CrawlError, CrawlResult, lock_file};

pub(crate) struct Series {
    first: PathBuf,
    /// A file ends before the records that would take it past this.
    size: u64,
    /// The block of each file's `warcinfo` record.
    info: String,
    has_job: bool,
    /// That of the latest file. The next is made when there is a record for it.
    number: u32,
    open: Option<Part>,
}

/// It is locked for as long as it is open.
struct Part {
    file: File,
    path: PathBuf,
    len: u64,
    /// How much is on the disk itself.
    synced: u64,
    mark: Option<File>,
}

impl Series {
    /// Only the job that has begun an archive may add to it. A worker of one that `is_shared`
    /// never adds to a file of another.
    pub fn open(
        first: &Path,
        size: u64,
        spider: &str,
        job: Option<&str>,
        is_shared: bool,
    ) -> CrawlResult<Self> {
        let version = env!("CARGO_PKG_VERSION");
        let name = spider.replace(char::is_control, " ");
        let job = job.map(|id| format!("job: {id}\r\n"));
        let info = format!(
            "software: typed-spider/{version}\r\nformat: WARC File Format 1.1\r\nisPartOf: {name}\r\n{}",
            job.as_deref().unwrap_or_default()
        );
        let has_job = job.is_some();
        let mut series = Self { first: first.into(), size, info, has_job, number: 0, open: None };
        let unusable =
            |error| CrawlError::usage(format!("cannot write {}: {error}", first.display()));
        fs::create_dir_all(folder_of(first)).map_err(unusable)?;
        let numbers = numbers_of(first).map_err(unusable)?;
        for &number in &numbers {
            let path = part(first, number);
            let info = Reader::read_at(&path, 0, |_| Keep::Start).ok();
            if !info
                .zip(job.as_ref())
                .is_some_and(|(info, job)| info.start.ends_with(job.as_bytes()))
            {
                return Err(CrawlError::usage(format!(
                    "{} exists, and an archive is never replaced; move it, or name another, \
                     as in --archive 'pages-{{date}}-{{time}}.warc.gz'",
                    path.display()
                )));
            }
            series.number = number;
            let is_continued = !is_shared && numbers.last() == Some(&number);
            if is_continued || mark_of(&path).exists() {
                series.open = Part::recover(path, is_shared).map_err(unusable)?;
            }
            if !is_continued {
                series.close().map_err(unusable)?;
            }
        }
        Ok(series)
    }

    /// An empty file beside the archive that starts with `first`, for `add_file`.
    pub fn scratch_file(first: &Path) -> io::Result<File> {
        tempfile::tempfile_in(folder_of(first))
    }

    /// Adds whole members. The bytes up to each of `ends` stay in one file with those before them.
    pub fn add(&mut self, bytes: &[u8], mut ends: &[usize]) -> io::Result<()> {
        let mut start = 0;
        while let Some(&first) = ends.first() {
            let size = self.size;
            let part = self.part_for((first - start) as u64)?;
            let count = ends.partition_point(|&end| part.len + (end - start) as u64 <= size).max(1);
            part.add(&bytes[start..ends[count - 1]])?;
            start = ends[count - 1];
            ends = &ends[count..];
        }
        Ok(())
    }

    /// Adds a file of whole members.
    pub fn add_file(&mut self, mut members: File) -> io::Result<()> {
        members.rewind()?;
        self.part_for(members.metadata()?.len())?.add(members)
    }

    /// With a job, makes what has been added outlast the machine.
    pub fn sync(&mut self) -> io::Result<()> {
        self.open.as_mut().map_or(Ok(()), Part::sync)
    }

    pub fn close(&mut self) -> io::Result<()> {
        self.sync()?;
        let marked = self.open.take().filter(|part| part.mark.is_some());
        marked.map_or(Ok(()), |part| fs::remove_file(mark_of(&part.path)))
    }

    fn part_for(&mut self, len: u64) -> io::Result<&mut Part> {
        if self.open.as_ref().is_some_and(|part| part.len + len > self.size) {
            self.close()?;
        }
        let part = self.open.take().map_or_else(|| self.create(), Ok)?;
        Ok(self.open.insert(part))
    }

    /// A file gets its name only once it says whose it is, and never in place of another.
    fn create(&mut self) -> io::Result<Part> {
        loop {
            self.number += 1;
            let path = part(&self.first, self.number);
            let mut info = Vec::new();
            Draft::new("warcinfo", Timestamp::now())
                .field("WARC-Filename", &path.file_name().unwrap_or_default().to_string_lossy())
                .field("Content-Type", "application/warc-fields")
                .head(self.info.clone().into())
                .encode(&mut info)?;
            let create = |path: &Path| File::options().append(true).create_new(true).open(path);
            let mut draft = tempfile::Builder::new().make_in(folder_of(&self.first), create)?;
            // Not every file system has locks.
            let _ = draft.as_file().try_lock();
            draft.write_all(&info)?;
            match draft.persist_noclobber(&path) {
                Ok(file) => return Part::new(file, path, self.has_job),
                Err(error) if error.error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error.error),
            }
        }
    }
}

fn mark_of(path: &Path) -> PathBuf {
    path.with_extension("gz.open")
}

impl Part {
    fn new(file: File, path: PathBuf, is_marked: bool) -> io::Result<Self> {
        let mut options = File::options();
        let options = options.write(true).create(true).truncate(false);
        let mark = is_marked.then(|| options.open(mark_of(&path))).transpose()?;
        let mut part = Self { len: file.metadata()?.len(), file, path, synced: 0, mark };
        part.sync()?;
        Ok(part)
    }

    /// Opens a file of the job's, without any torn end. `None` if it may be in use.
    fn recover(path: PathBuf, is_shared: bool) -> io::Result<Option<Self>> {
        let file = File::options().append(true).open(&path)?;
        // Another worker holds its file for as long as it runs, so that is not waited for.
        let locked = if is_shared { file.try_lock() } else { lock_file(&file) };
        if locked.is_err() {
            return Ok(None);
        }
        let whole = fs::read_to_string(mark_of(&path)).ok().and_then(|text| text.parse().ok());
        if let Some(whole) = whole {
            // Damage that whole records follow is no torn end, and stays to be reported.
            let torn = Reader::all(&path, whole, |_| Keep::Start).fold(None, |torn, record| {
                record.err().map(|damage| torn.unwrap_or(damage.offset))
            });
            torn.map_or(Ok(()), |offset| file.set_len(offset))?;
        }
        Self::new(file, path, true).map(Some)
    }

    /// A full disk leaves no torn record.
    fn add(&mut self, mut members: impl Read) -> io::Result<()> {
        let copied = io::copy(&mut members, &mut self.file);
        self.len += copied.inspect_err(|_| _ = self.file.set_len(self.len))?;
        Ok(())
    }

    fn sync(&mut self) -> io::Result<()> {
        let Some(mark) = self.mark.as_mut().filter(|_| self.synced < self.len) else {
            return Ok(());
        };
        self.file.sync_data()?;
        self.synced = self.len;
        mark.rewind()?;
        mark.write_all(format!("{:020}", self.len).as_bytes())
    }
}
