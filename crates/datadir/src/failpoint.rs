//! Makes changes to the disk fail on purpose. It is for this workspace's tests, and may change.
//!
//! A failpoint applies below one folder, so tests in one process do not disturb each other.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static ARMED: Mutex<Vec<Armed>> = Mutex::new(Vec::new());

struct Armed {
    root: PathBuf,
    failing: Range<u64>,
    changes: u64,
}

/// Runs `work`, numbering from 0 each create, write, sync, rename and delete below `root`. Those
/// numbered in `failing` fail as on a full disk; an unbounded range simulates a crash. Returns the
/// outcome and the number of operations.
pub fn with_failures<T>(root: &Path, failing: Range<u64>, work: impl FnOnce() -> T) -> (T, u64) {
    armed().push(Armed { root: root.to_owned(), failing, changes: 0 });
    let outcome: T = work();
    let changes: u64 = armed().extract_if(.., |one| one.root == root).map(|one| one.changes).sum();
    (outcome, changes)
}

pub(crate) fn pass(path: &Path) -> io::Result<()> {
    if let Some(one) = armed().iter_mut().find(|one| path.starts_with(&one.root)) {
        one.changes += 1;
        if one.failing.contains(&(one.changes - 1)) {
            return Err(io::ErrorKind::StorageFull.into());
        }
    }
    Ok(())
}

fn armed() -> MutexGuard<'static, Vec<Armed>> {
    ARMED.lock().unwrap_or_else(PoisonError::into_inner)
}
