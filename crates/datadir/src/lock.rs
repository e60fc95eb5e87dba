//! A lock between processes.

use std::fs::{File, TryLockError};
use std::path::Path;

use crate::{Error, Result};

/// The lock on a file. The system releases it however the process ends.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Takes the lock at `path` without waiting. `None` if it is already held.
    pub fn take(path: &Path) -> Result<Option<Self>> {
        let file = File::create(path).map_err(Error::io(path))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::io(path)(cause)),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child process that is being spawned shares the descriptor.
        self.0.unlock().ok();
    }
}
