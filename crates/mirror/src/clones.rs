//! The folder of clones. Each is added and removed by a rename, so none is ever half written.

use std::path::{Path, PathBuf};
use std::{fs, io};

use klmcp_datadir::{remove, rename};

use crate::repository::{Repository, folder_bytes};
use crate::{Depth, Error, Refs, Remote, Result, Shard, ShardId};

/// The temporary name of a clone being created or deleted. No list's name starts with a dot.
const IN_TRANSIT: &str = ".in-transit";

/// Bare clones, laid out as upstream has them. Only those made here are ever changed.
///
/// The caller must ensure that only one process at a time changes the folder.
#[derive(Clone, Debug)]
pub struct Clones {
    root: PathBuf,
}

/// A clone that was brought up to date.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Update {
    /// Its current refs, which may be ahead of the manifest or behind it.
    pub refs: Refs,
    /// There was no usable clone before.
    pub is_new: bool,
}

/// How blobs were erased from a clone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CloneErasure {
    /// Its history was cut off.
    Cut,
    /// It was deleted, because a tip commit held one of the blobs.
    Deleted,
}

impl Clones {
    /// The clones below `root`, which need not exist yet.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// Where the clone of `shard` is, or would be.
    pub fn path(&self, shard: &ShardId) -> PathBuf {
        self.root.join(shard.to_string())
    }

    /// Whether we have a clone of `shard`.
    pub fn has(&self, shard: &ShardId) -> bool {
        self.open(shard).is_some()
    }

    /// The shards that we have clones of.
    pub fn all(&self) -> Result<Vec<ShardId>> {
        let mut shards: Vec<ShardId> = Vec::new();
        for list in names(&self.root)? {
            let epochs = names(&self.root.join(&list).join("git"))?;
            let ids =
                epochs.iter().filter_map(|name| ShardId::of_path(&format!("{list}/git/{name}")));
            shards.extend(ids.filter(|id| self.has(id)));
        }
        shards.sort();
        Ok(shards)
    }

    /// The size of the clone of `shard`.
    pub fn bytes(&self, shard: &ShardId) -> u64 {
        self.open(shard).map_or(0, |clone| clone.bytes())
    }

    /// The size of the clone of `shard` and of one that is being made. It grows during an update.
    pub fn bytes_so_far(&self, shard: &ShardId) -> u64 {
        self.bytes(shard) + folder_bytes(&self.root.join(IN_TRANSIT))
    }

    /// Clones or fetches `shard`, unless the clone has its fingerprint already.
    ///
    /// `read_up_to` is the last commit that the caller has read. A damaged clone is cloned again, and
    /// a shallow one that lacks history after that commit is deepened.
    pub fn update(
        &self,
        remote: &Remote,
        shard: &Shard,
        read_up_to: Option<&str>,
    ) -> Result<Update> {
        self.update_to(remote, shard, Depth { read_up_to, since: None })
    }

    /// Like [`update`](Self::update), but no further back than `depth`. History comes in steps, and
    /// those that have ended are kept if a later one fails.
    pub fn update_to(&self, remote: &Remote, shard: &Shard, depth: Depth<'_>) -> Result<Update> {
        let path = self.path(&shard.id);
        let kept: Option<Refs> = match self.open(&shard.id) {
            Some(clone) => match refresh(&clone, remote, shard, depth) {
                Err(Error::Git(_)) if clone.is_damaged()? => None,
                other => Some(other?),
            },
            None if path.symlink_metadata().is_ok() => return Err(Error::Foreign(path)),
            None => None,
        };
        let update: Update = match kept {
            Some(refs) => Update { refs, is_new: false },
            None => Update { refs: self.clone_anew(remote, &shard.id, depth)?, is_new: true },
        };
        if update.refs.is_empty() {
            Err(Error::EmptyShard(shard.id.to_string()))
        } else {
            Ok(update)
        }
    }

    fn clone_anew(&self, remote: &Remote, shard: &ShardId, depth: Depth<'_>) -> Result<Refs> {
        self.delete(shard)?;
        let (draft, path) = (self.root.join(IN_TRANSIT), self.path(shard));
        if let Err(error) = remote.clone_to(shard, &draft, depth.first_step()) {
            return self.sweep().and(Err(error));
        }
        rename(&Repository::adopt(draft)?.path, &path)?;
        let clone = Repository { path };
        clone.note_tips(&clone.refs()?)?;
        Depth { read_up_to: None, ..depth }.reach(&clone, remote, shard)?;
        clone.prune_orphans()?;
        clone.refs()
    }

    /// Whether we have a clone of `shard` that git cannot read in full. This is slow.
    pub fn is_damaged(&self, shard: &ShardId) -> Result<bool> {
        self.open(shard).map_or(Ok(false), |clone| clone.is_damaged())
    }

    /// Deletes our clone of `shard`, if there is one.
    pub fn delete(&self, shard: &ShardId) -> Result<()> {
        self.sweep()?;
        let Some(Repository { path }) = self.open(shard) else { return Ok(()) };
        rename(&path, &self.root.join(IN_TRANSIT))?;
        // Remove `LIST/git` and `LIST`, unless they hold something else.
        path.ancestors().skip(1).take(2).try_for_each(fs::remove_dir).ok();
        self.sweep()
    }

    /// Deletes the temporary clone that a killed process left behind.
    pub fn sweep(&self) -> Result<()> {
        let path = self.root.join(IN_TRANSIT);
        if path.exists() {
            remove(&path)?;
        }
        Ok(())
    }

    /// Erases these git blobs from our clone of `shard`. `None` if it has none of them.
    pub fn erase_blobs(&self, shard: &ShardId, blobs: &[[u8; 20]]) -> Result<Option<CloneErasure>> {
        let Some(clone) = self.open(shard).filter(|_| !blobs.is_empty()) else { return Ok(None) };
        clone.sweep()?;
        match clone.holds_any(blobs) {
            Ok(false) => return Ok(None),
            Ok(true) | Err(Error::Git(_)) => {}
            Err(error) => return Err(error),
        }
        // A clone can be downloaded again, so delete it unless the blobs are surely gone.
        match clone.cut_history().and_then(|()| clone.holds_any(blobs)) {
            Ok(false) => Ok(Some(CloneErasure::Cut)),
            Ok(true) | Err(_) => self.delete(shard).map(|()| Some(CloneErasure::Deleted)),
        }
    }

    fn open(&self, shard: &ShardId) -> Option<Repository> {
        Repository::open(self.path(shard))
    }
}

/// The refs after a fetch.
fn refresh(clone: &Repository, remote: &Remote, shard: &Shard, depth: Depth<'_>) -> Result<Refs> {
    clone.sweep()?;
    clone.check_tips()?;
    let before = clone.refs()?;
    clone.note_tips(&before)?;
    if before.fingerprint() != shard.fingerprint {
        remote.fetch_into(&shard.id, &clone.path, &before, None)?;
    }
    depth.reach(clone, remote, &shard.id)?;
    clone.prune_orphans()?;
    clone.refs()
}

/// The names in `folder`; empty if it is not a folder.
fn names(folder: &Path) -> Result<Vec<String>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().display().to_string());
    fs::read_dir(folder).and_then(|entries| entries.map(name).collect()).map_err(Error::io(folder))
}
