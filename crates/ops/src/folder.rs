//! `DATA_DIR/mirror/`: what is where, and who may change it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use klmcp_datadir::{DataDir, Error as FileError};
use klmcp_mirror::Clones;

use crate::{Error, Result};

pub(crate) struct Folder<'a> {
    dir: &'a DataDir,
    root: PathBuf,
}

/// The system releases it with the file, however the process ends.
#[derive(Debug)]
pub(crate) struct Lock {
    file: File,
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is being started shares the file.
        self.file.unlock().ok();
    }
}

impl<'a> Folder<'a> {
    pub(crate) fn of(dir: &'a DataDir) -> Self {
        Self { dir, root: dir.root().join("mirror") }
    }

    pub(crate) fn exists(&self) -> bool {
        self.root.exists()
    }

    pub(crate) fn state_path(&self) -> PathBuf {
        self.root.join("state.json")
    }

    /// In a folder of their own, so that no list's name can clash with one of our files.
    pub(crate) fn clones(&self) -> Clones {
        Clones::new(self.root.join("shards"))
    }

    /// Needed to make a request, or to change the state or a clone.
    pub(crate) fn lock(&self) -> Result<Lock> {
        self.take("sync.lock", Error::Syncing)
    }

    /// Held between rounds too, when [`lock`](Self::lock) is free for other jobs.
    pub(crate) fn lock_for_watch(&self) -> Result<Lock> {
        self.take("watch.lock", Error::Watched)
    }

    fn take(&self, name: &str, refusal: fn(PathBuf) -> Error) -> Result<Lock> {
        let path: &Path = &self.root.join(name);
        fs::create_dir_all(&self.root).map_err(FileError::io(&self.root))?;
        let file: File = File::create(path).map_err(FileError::io(path))?;
        match file.try_lock() {
            Ok(()) => Ok(Lock { file }),
            Err(TryLockError::WouldBlock) => Err(refusal(self.dir.root().to_owned())),
            Err(TryLockError::Error(cause)) => Err(FileError::io(path)(cause).into()),
        }
    }
}
