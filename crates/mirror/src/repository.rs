//! One of our clones, and the operations on it that need no network.

use std::fs;
use std::path::{Path, PathBuf};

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

    /// How many commits it has, if it lacks older ones.
    pub(crate) fn shallow_commits(&self) -> Result<Option<u64>> {
        let Ok(cuts) = fs::read_to_string(self.path.join("shallow")) else { return Ok(None) };
        let first = self.git(&["rev-list", "--max-parents=0", "--branches"]).run()?;
        // After a rewrite, the file also names the cuts of a history that is gone.
        if !first.lines().any(|commit| cuts.contains(commit)) {
            return Ok(None);
        }
        Ok(self.git(&["rev-list", "--count", "--branches"]).run()?.trim().parse().ok())
    }

    pub(crate) fn has_in_history(&self, commit: &str) -> Result<bool> {
        let beyond =
            self.git(&["rev-list", "--max-count=1", commit, "--not", "--branches"]).finish()?;
        Ok(beyond.is_success && beyond.stdout.is_empty())
    }

    /// The median time of `count` commits, from the one that `skipped` others follow.
    pub(crate) fn median_time(&self, skipped: u64, count: u64) -> Result<i64> {
        let (skip, count) = (format!("--skip={skipped}"), format!("--max-count={count}"));
        let lines = self.git(&["rev-list", "--timestamp", &skip, &count, "--branches"]).run()?;
        let mut times: Vec<i64> =
            lines.lines().filter_map(|line| line.split(' ').next()?.parse().ok()).collect();
        times.sort_unstable();
        Ok(times.get(times.len() / 2).copied().unwrap_or(0))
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

    pub(crate) fn bytes(&self) -> u64 {
        folder_bytes(&self.path)
    }

    fn files(&self) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
        let entries = WalkDir::new(&self.path).into_iter();
        entries.filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir()))
    }
}

/// The total size of the files below `folder`. Those that a running git deletes are skipped.
pub(crate) fn folder_bytes(folder: &Path) -> u64 {
    let entries = WalkDir::new(folder).into_iter().flat_map(|entry| entry?.metadata());
    entries.filter(fs::Metadata::is_file).map(|file| file.len()).sum()
}
