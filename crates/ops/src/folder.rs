//! The layout of `DATA_DIR/mirror/`, and its locks.

use std::fs;
use std::path::PathBuf;

use klmcp_datadir::{DataDir, Error as FileError, Lock, create_private_folder};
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

    pub(crate) fn trees_path(&self) -> PathBuf {
        self.root.join("trees.json")
    }

    /// Our copy of the tree `name`. No name holds a `%`.
    pub(crate) fn tree_clone(&self, name: &str) -> PathBuf {
        self.root.join("trees").join(name.replace('/', "%") + ".git")
    }

    pub(crate) fn incoming_path(&self) -> PathBuf {
        self.root.join("incoming")
    }

    /// The clones, in their own folder so that no list's name can clash with one of our files.
    pub(crate) fn clones(&self) -> Clones {
        Clones::new(self.root.join("shards"))
    }

    /// Takes the sync lock, which is needed to make a request or to change the state or a clone.
    pub(crate) fn lock(&self) -> Result<Lock> {
        self.take("sync.lock", Error::Syncing)
    }

    /// Takes the lock that a watch holds even between rounds, when [`lock`](Self::lock) is free.
    pub(crate) fn lock_for_watch(&self) -> Result<Lock> {
        self.take("watch.lock", Error::Watched)
    }

    /// Takes the lock that is needed to fetch a tree, or to change where one is from.
    pub(crate) fn lock_for_trees(&self) -> Result<Lock> {
        self.take("trees.lock", Error::Syncing)
    }

    /// Takes the lock that is needed to publish or to pull.
    pub(crate) fn lock_for_snapshots(&self) -> Result<Lock> {
        self.take("snapshot.lock", Error::Transferring)
    }

    fn take(&self, name: &str, refusal: fn(PathBuf) -> Error) -> Result<Lock> {
        create_private_folder(self.dir.root())?;
        fs::create_dir_all(&self.root).map_err(FileError::io(&self.root))?;
        Lock::take(&self.root.join(name))?.ok_or_else(|| refusal(self.dir.root().to_owned()))
    }
}
