//! `DATA_DIR/mirror/`: what is where, and who may change it.

use std::fs;
use std::path::PathBuf;

use klmcp_datadir::{DataDir, Error as FileError, Lock};
use klmcp_mirror::Clones;

use crate::{Error, Result};

pub(crate) struct Folder<'a> {
    dir: &'a DataDir,
    root: PathBuf,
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

    pub(crate) fn lineage_path(&self) -> PathBuf {
        self.root.join("lineage.json")
    }

    pub(crate) fn incoming_path(&self) -> PathBuf {
        self.root.join("incoming")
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

    /// Needed to publish or to pull.
    pub(crate) fn lock_for_snapshots(&self) -> Result<Lock> {
        self.take("snapshot.lock", Error::Transferring)
    }

    fn take(&self, name: &str, refusal: fn(PathBuf) -> Error) -> Result<Lock> {
        fs::create_dir_all(&self.root).map_err(FileError::io(&self.root))?;
        Lock::take(&self.root.join(name))?.ok_or_else(|| refusal(self.dir.root().to_owned()))
    }
}
