//! One of our clones, and the operations on it that need no network.

use std::fs;
use std::path::PathBuf;

use data_encoding::HEXLOWER;
use klmcp_datadir::{remove, replace_file};
use walkdir::{DirEntry, WalkDir};

use crate::git::Git;
use crate::{Error, Refs, Result};

/// The marker file of our clones. A repository without it is never changed.
const MARK: &str = "klmcp-clone";
/// Lists the tips before a fetch. It stays until that fetch's orphans are pruned,
/// even after a crash.
const OLD_TIPS: &str = "klmcp-old-tips";

pub(crate) struct Repository {
    pub(crate) path: PathBuf,
}

impl Repository {
    /// Marks a new clone as ours.
    pub(crate) fn adopt(path: PathBuf) -> Result<Self> {
        replace_file(&path.join(MARK), b"Made by `klmcp sync`, which may rewrite or delete it.\n")?;
        Ok(Self { path })
    }

    /// The repository at `path`, if we made it.
    pub(crate) fn open(path: PathBuf) -> Option<Self> {
        (!path.is_symlink() && path.join(MARK).is_file()).then_some(Self { path })
    }

    fn git(&self, arguments: &[&str]) -> Git {
        Git::new(arguments).inside(&self.path)
    }

    pub(crate) fn refs(&self) -> Result<Refs> {
        Ok(Refs::parse(&self.git(&["for-each-ref", "--format=%(objectname)%09%(refname)"]).run()?))
    }

    /// Whether it has all the history after `commit`, or with `None` all history.
    pub(crate) fn reaches_back_to(&self, commit: Option<&str>) -> Result<bool> {
        if !self.path.join("shallow").exists() {
            return Ok(true);
        }
        let Some(commit) = commit else { return Ok(false) };
        let history = self.git(&["rev-list", "--branches"]).run()?;
        Ok(history.lines().any(|line| line == commit))
    }

    /// Fails if a ref's commit cannot be read. Otherwise a fetch would download all history again,
    /// and leave behind a broken pack that a takedown cannot search.
    pub(crate) fn check_tips(&self) -> Result<()> {
        self.git(&["rev-list", "--no-walk", "--all"]).run().map(drop)
    }

    /// Reads and hashes every object. A plain `fsck` would also object to the odd names and dates
    /// that mail puts into commits.
    pub(crate) fn is_damaged(&self) -> Result<bool> {
        let verify = self.git(&["rev-list", "--all", "--verify-objects", "--quiet"]);
        Ok(!verify.finish()?.is_success)
    }

    /// Deletes the locks and half-written packs of a git that was killed.
    pub(crate) fn sweep(&self) -> Result<()> {
        for file in self.files() {
            let path: PathBuf =
                file.map_err(|cause| Error::io(&self.path)(cause.into()))?.into_path();
            let name = path.file_name().unwrap_or_default().display().to_string();
            let is_litter = ["tmp_", ".tmp-"].iter().any(|start| name.starts_with(start))
                || [".lock", ".keep", ".pid", ".new"].iter().any(|end| name.ends_with(end));
            // A ref may have any name but one that ends in `.lock`.
            if is_litter && (name.ends_with(".lock") || !path.starts_with(self.path.join("refs"))) {
                remove(&path)?;
            }
        }
        Ok(())
    }

    /// Records the current tips. Call it before a fetch, and
    /// [`prune_orphans`](Self::prune_orphans) after.
    pub(crate) fn note_tips(&self, refs: &Refs) -> Result<()> {
        let path = self.path.join(OLD_TIPS);
        let earlier: String = fs::read_to_string(&path).unwrap_or_default();
        if !earlier.ends_with(&refs.tips()) {
            replace_file(&path, (earlier + &refs.tips()).as_bytes())?;
        }
        Ok(())
    }

    /// If history was rewritten since the tips were noted, erases the mail that was purged.
    pub(crate) fn prune_orphans(&self) -> Result<()> {
        let path = self.path.join(OLD_TIPS);
        if !path.exists() {
            return Ok(());
        }
        let tips = fs::read_to_string(&path).map_err(Error::io(&path))?;
        let orphans = self.git(&["rev-list", "--max-count=1", "--stdin", "--not", "--all"]);
        // `rev-list` fails if an interrupted prune has already deleted a tip; prune then too.
        if !orphans.input(tips).run().is_ok_and(|orphans| orphans.is_empty()) {
            self.prune()?;
        }
        Ok(remove(&path)?)
    }

    pub(crate) fn holds_any(&self, blobs: &[[u8; 20]]) -> Result<bool> {
        let ids: String = blobs.iter().map(|blob| HEXLOWER.encode(blob) + "\n").collect();
        let found = self.git(&["cat-file", "--batch-check"]).input(ids).run()?;
        Ok(found.lines().any(|line| !line.ends_with(" missing")))
    }

    /// Makes it a shallow clone of its tips, which is all that the next fetch needs.
    pub(crate) fn cut_history(&self) -> Result<()> {
        let tips = self.git(&["rev-list", "--no-walk", "--all"]).run()?;
        replace_file(&self.path.join("shallow"), tips.as_bytes())?;
        self.prune()
    }

    fn prune(&self) -> Result<()> {
        self.git(&["repack", "-a", "-d", "-q"]).run()?;
        self.git(&["prune", "--expire=now"]).run().map(drop)
    }

    /// The total size of the clone's files. Files that a concurrent sync deletes are skipped.
    pub(crate) fn bytes(&self) -> u64 {
        self.files().flat_map(|file| file?.metadata()).map(|file| file.len()).sum()
    }

    fn files(&self) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
        let entries = WalkDir::new(&self.path).into_iter();
        entries.filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir()))
    }
}
