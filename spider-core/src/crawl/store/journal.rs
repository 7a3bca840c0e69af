//! The requests whose callbacks are running, in a file that outlasts a crash of the process.
//!
//! A commit would come too late, since a callback may end the process a moment after it starts.
//! Failing to write only means that a crash goes unnoticed, so errors are ignored.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use crate::crawl::base::lock;
use crate::extract::Fingerprint;

/// A slot holds a fingerprint, or zeros.
const SLOT: usize = size_of::<u128>();

/// The file, and which of its slots are taken. It has none once its process has ended by itself.
#[derive(Clone)]
pub(crate) struct Journal(Arc<Mutex<(File, Vec<bool>)>>);

/// Clears its slot when it is dropped.
pub(crate) struct Written(Journal, usize);

impl Journal {
    pub(super) fn new(file: File) -> Self {
        Self(Arc::new(Mutex::new((file, Vec::new()))))
    }

    /// Starts it anew. If the last process died, gives the requests whose callbacks it was running.
    pub(super) fn open(&self) -> io::Result<Option<Vec<Fingerprint>>> {
        let file = &mut lock(&self.0).0;
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        file.set_len(0)?;
        write(file, 0, 0);
        let slots = bytes.as_chunks().0.iter().map(|&slot| u128::from_be_bytes(slot));
        Ok((!bytes.is_empty()).then(|| slots.filter(|&slot| slot != 0).map(Fingerprint).collect()))
    }

    pub(super) fn close(&self) {
        let _ = lock(&self.0).0.set_len(0);
    }

    pub fn begin(self, request: Fingerprint) -> Written {
        let slot = {
            let (file, is_taken) = &mut *lock(&self.0);
            let slot = is_taken.iter().position(|is_taken| !is_taken).unwrap_or(is_taken.len());
            is_taken.resize(is_taken.len().max(slot + 1), false);
            is_taken[slot] = true;
            write(file, slot, request.0);
            slot
        };
        Written(self, slot)
    }
}

impl Drop for Written {
    fn drop(&mut self) {
        let (file, is_taken) = &mut *lock(&self.0.0);
        is_taken[self.1] = false;
        write(file, self.1, 0);
    }
}

fn write(file: &mut File, slot: usize, value: u128) {
    let place = SeekFrom::Start((slot * SLOT) as u64);
    let _ = file.seek(place).and_then(|_| file.write_all(&value.to_be_bytes()));
}
