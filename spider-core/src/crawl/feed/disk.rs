//! What feeds need of the file system: locks, and a draft that takes a file's place in one step.

use std::fs::{self, File, Metadata, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::error::{FeedError, Result};
use super::interface::NewItems;
use crate::crawl::base::lock_file;

/// A file that is built as `NAME.part`. It is removed unless it is published or set aside.
pub(super) struct Draft {
    pub file: File,
    pub path: PathBuf,
    target: PathBuf,
}

impl Draft {
    /// If the target exists, the draft gets its permissions and goes where its links lead.
    pub fn create(target: &Path) -> Result<Self> {
        let Ok(old) = target.metadata() else { return Self::open(target, OpenOptions::new()) };
        let draft = Self::private(&target.canonicalize()?)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and only a member may give it to a group.
            let _ = fchown(&draft.file, None, Some(old.gid()));
            let _ = fchown(&draft.file, Some(old.uid()), None);
        }
        if draft.file.metadata()?.permissions() != old.permissions() {
            draft.file.set_permissions(old.permissions())?;
        }
        Ok(draft)
    }

    /// One that only its owner may read.
    pub fn private(target: &Path) -> Result<Self> {
        #[cfg_attr(not(unix), allow(unused_mut))]
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        Self::open(target, options)
    }

    fn open(target: &Path, mut options: OpenOptions) -> Result<Self> {
        let target = std::path::absolute(target)?;
        let path = target.with_added_extension("part");
        create_parent(&path)?;
        let file = options.read(true).write(true).create(true).truncate(false).open(&path);
        let file = file.map_err(|error| {
            FeedError::Failed(format!("cannot make {}: {error}", path.display()))
        })?;
        lock(&file, &path)?;
        file.set_len(0)?;
        Ok(Self { file, path, target })
    }

    /// Checks that it is still where and as long as we left it.
    pub fn verify(&self, length: u64) -> Result {
        let is_intact = is_at(&self.file, &self.path) && self.file.metadata()?.len() == length;
        if is_intact { Ok(()) } else { Err(FeedError::disturbed(&self.path)) }
    }

    /// Puts it in the target's place.
    pub fn publish(&self) -> io::Result<()> {
        self.move_to(&self.target)
    }

    /// Removes what an earlier run has set aside, now that there is something newer.
    pub fn supersede(&self) {
        let _ = fs::remove_file(self.aside());
    }

    /// Keeps it as `NAME.new`. An empty one is not kept, so it costs no earlier run its items.
    pub fn set_aside(&self, has_items: bool) -> io::Result<NewItems> {
        if !has_items {
            return Ok(NewItems::None);
        }
        self.move_to(&self.aside()).map(|()| NewItems::In(self.aside()))
    }

    fn aside(&self) -> PathBuf {
        self.target.with_added_extension("new")
    }

    fn move_to(&self, path: &Path) -> io::Result<()> {
        self.file.sync_data()?;
        fs::rename(&self.path, path)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if is_at(&self.file, &self.path) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

pub(super) fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Keeps two crawls from writing one file. Windows would keep readers out too, so it goes without.
pub(super) fn lock(file: &File, path: &Path) -> Result {
    let is_held = cfg!(unix) && matches!(lock_file(file), Err(TryLockError::WouldBlock));
    // The crawl that held it until now may have moved it.
    if is_held || !is_at(file, path) { Err(FeedError::in_use()) } else { Ok(()) }
}

/// Whether the path still leads to this open file.
pub(super) fn is_at(file: &File, path: &Path) -> bool {
    match (file.metadata(), path.metadata()) {
        (Ok(open), Ok(named)) => is_same_file(&open, &named),
        _ => false,
    }
}

#[cfg(unix)]
pub(super) fn is_same_file(a: &Metadata, b: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    a.dev() == b.dev() && a.ino() == b.ino()
}

#[cfg(not(unix))]
pub(super) fn is_same_file(a: &Metadata, b: &Metadata) -> bool {
    a.created().ok() == b.created().ok()
}
