//! An archive's files: `day.warc.gz`, and then `day.00002.warc.gz` and so on.

use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

const ENDING: &str = ".warc.gz";

fn stem_of(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.strip_suffix(ENDING)
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

/// The archive's file of this number, from 1.
pub(super) fn part(first: &Path, number: u32) -> PathBuf {
    match stem_of(first).filter(|_| number > 1) {
        Some(stem) => first.with_file_name(format!("{stem}.{number:05}{ENDING}")),
        None => first.into(),
    }
}

/// The numbers of the archive's files that exist, in order.
pub(super) fn numbers_of(first: &Path) -> io::Result<Vec<u32>> {
    let mut numbers = Vec::from_iter(first.try_exists()?.then_some(1));
    for entry in folder_of(first).read_dir()? {
        let path = entry?.path();
        let digits = stem_of(&path).and_then(|stem| stem.rsplit('.').next());
        let number = digits.filter(|digits| digits.len() == 5).and_then(|text| text.parse().ok());
        let is_own =
            |&number: &u32| number > 1 && part(first, number).file_name() == path.file_name();
        numbers.extend(number.filter(is_own));
    }
    numbers.sort_unstable();
    Ok(numbers)
}

/// Each file once. A file brings the numbered ones that follow it, and a folder all that are under it.
pub(crate) fn files_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    let mut files = Vec::new();
    let mut seen = HashSet::default();
    for path in paths {
        let cannot_read = |error| format!("cannot read the archive {}: {error}", path.display());
        for file in files_at(path).map_err(cannot_read)? {
            if seen.insert(file.canonicalize().map_err(cannot_read)?) {
                files.push(file);
            }
        }
    }
    Ok(files)
}

fn files_at(path: &Path) -> io::Result<Vec<PathBuf>> {
    let metadata = path.metadata()?;
    if metadata.is_file() {
        let has_parts = part(path, 2).exists();
        let numbers = if has_parts { numbers_of(path)? } else { vec![1] };
        return Ok(numbers.into_iter().map(|number| part(path, number)).collect());
    } else if !metadata.is_dir() {
        return Err(io::Error::other("it is neither a file nor a folder; save it as a file first"));
    }
    let mut files = Vec::new();
    let mut folders = vec![path.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir()? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().to_lowercase();
            if entry.file_type()?.is_dir() {
                folders.push(entry.path());
            } else if name.ends_with(".warc") || name.ends_with(ENDING) {
                files.push(entry.path());
            }
        }
    }
    files.sort_by_cached_key(|file| file.with_extension("").with_extension("").into_os_string());
    if files.is_empty() {
        Err(io::Error::other("it has no .warc or .warc.gz file"))
    } else {
        Ok(files)
    }
}
