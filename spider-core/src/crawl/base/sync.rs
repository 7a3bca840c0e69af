//! Locks, threads and ids. A lock outlives a panic, which fails one page and leaves nothing half changed.

use std::fs::{File, TryLockError};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn write<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    lock.write().unwrap_or_else(PoisonError::into_inner)
}

/// Gives its holder half a second to let go. A crawl may have just been told to stop, and a process
/// that is being started holds all of its parent's locks until it runs its program.
pub(crate) fn lock_file(file: &File) -> Result<(), TryLockError> {
    for _ in 0..20 {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(25)),
            locked => return locked,
        }
    }
    file.try_lock()
}

/// Sixteen hex digits that no other call gives.
pub(crate) fn unique_id() -> String {
    use std::hash::BuildHasher;
    format!("{:016x}", std::hash::RandomState::new().hash_one(std::time::SystemTime::now()))
}

/// Runs slow work away from the threads that do I/O. `None` if the runtime is shutting down.
pub(crate) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let finished = tokio::task::spawn_blocking(work).await;
    finished.map_err(|error| error.try_into_panic().map(std::panic::resume_unwind)).ok()
}
