//! Tracks a data directory, and hands out a snapshot of its newest generation.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use klmcp_datadir::{DataDir, Fault, FileEntry, OpenFiles, Stamp};

use crate::{Error, Result, Snapshot, hidden};

/// What to do with a quoted phrase of prose, which the index alone cannot answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phrases {
    /// Answer it exactly, by reading the mail that may hold it.
    #[default]
    Confirm,
    /// Refuse it, and offer its words joined by AND.
    Reject,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Settings {
    pub(crate) phrases: Phrases,
    pub(crate) now: Option<Timestamp>,
}

/// How many files have their size checked per request, in rotation. A small archive has fewer.
const SIZES_CHECKED: usize = 64;

/// What a [`Scrubber`](crate::Scrubber) has found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ScrubReport {
    /// The files that are missing or damaged.
    pub faults: Vec<Fault>,
    /// How many files still wait for their first check. `None` if no scrubber is running.
    pub unchecked_files: Option<usize>,
}

/// An archive that may be written to while it is read, or may not exist yet.
pub struct Archive {
    pub(crate) dir: DataDir,
    settings: Settings,
    current: Mutex<Option<(Stamp, Arc<Snapshot>)>>,
    files: OpenFiles,
    sizes_checked: AtomicUsize,
    scrubbed: Mutex<ScrubReport>,
}

impl Archive {
    /// The archive in the data directory `root`. Nothing is read until it is asked for.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self {
            dir: DataDir::new(root),
            settings: Settings::default(),
            current: Mutex::default(),
            files: OpenFiles::default(),
            sizes_checked: AtomicUsize::new(0),
            scrubbed: Mutex::default(),
        }
    }

    /// Sets how phrases are treated.
    pub fn with_phrases(self, phrases: Phrases) -> Self {
        self.with_settings(|settings| settings.phrases = phrases)
    }

    /// Fixes the Unix time that relative dates and the default window count from.
    pub fn with_clock(self, now: u32) -> Self {
        self.with_settings(|settings| settings.now = Timestamp::from_second(now.into()).ok())
    }

    fn with_settings(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        Self { current: Mutex::default(), ..self }
    }

    /// Its data directory.
    pub fn root(&self) -> &Path {
        self.dir.root()
    }

    /// The newest generation. It costs a few `stat`s unless there has been a commit; hold it for
    /// the whole of one request, and no longer.
    ///
    /// It fails while a file that a search may read is known to be damaged.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        self.unless_damaged(self.newest()?)
    }

    /// Like [`snapshot`](Self::snapshot), but if the newest generation cannot be read, falls back
    /// to the open one and also returns the error, which the caller must pass on. There is no
    /// fallback if mail may have been removed or taken down since.
    pub fn snapshot_or_last(&self) -> Result<(Arc<Snapshot>, Option<Error>)> {
        let error: Error = match self.newest() {
            // A first ingest or pull has committed nothing yet, so "no match" would mislead.
            Ok(snapshot) if snapshot.generation() == 0 => {
                return Err(klmcp_datadir::Error::NoArchive(self.root().to_owned()).into());
            }
            Ok(snapshot) => return Ok((self.unless_damaged(snapshot)?, None)),
            // The archive was deleted on purpose, so don't fall back.
            Err(error @ Error::File(klmcp_datadir::Error::NoArchive(_))) => {
                self.close();
                return Err(error);
            }
            Err(error) => error,
        };
        match self.held() {
            Some(last) if hidden::is_nothing_withdrawn_since(&self.dir, &last) => {
                Ok((self.unless_damaged(last)?, Some(error)))
            }
            _ => {
                self.close();
                Err(error)
            }
        }
    }

    /// The scrubber's findings. They may be for a generation replaced within the last second.
    pub fn scrub_report(&self) -> ScrubReport {
        self.scrubbed().clone()
    }

    /// The first file of `snapshot` that the scrub has found damaged, whether or not searches read it.
    pub fn fault_in(&self, snapshot: &Snapshot) -> Option<klmcp_datadir::Error> {
        self.find_fault(snapshot, |_| true)
    }

    fn find_fault(
        &self,
        snapshot: &Snapshot,
        is_wanted: impl Fn(&FileEntry) -> bool,
    ) -> Option<klmcp_datadir::Error> {
        let is_its = |fault: &&Fault| {
            is_wanted(&fault.file) && snapshot.generation.files.contains(&fault.file)
        };
        self.scrubbed().faults.iter().find(is_its).map(Fault::to_error)
    }

    pub(crate) fn scrubbed(&self) -> MutexGuard<'_, ScrubReport> {
        self.scrubbed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The currently open snapshot, even if the archive has changed since.
    pub(crate) fn held(&self) -> Option<Arc<Snapshot>> {
        self.current().as_ref().map(|(_, held)| Arc::clone(held))
    }

    /// Drops the open snapshot. The next request opens the files again.
    pub(crate) fn close(&self) {
        *self.current() = None;
    }

    /// Fails if `snapshot` has known damage. A page is verified only when first read, so damage
    /// that the scrubber finds later could affect any answer.
    fn unless_damaged(&self, snapshot: Arc<Snapshot>) -> Result<Arc<Snapshot>> {
        if let Some(damage) = self.find_fault(&snapshot, is_mapped).or_else(|| snapshot.damage()) {
            return Err(damage.into());
        }
        let files: &[FileEntry] = &snapshot.generation.files;
        let start = self.sizes_checked.fetch_add(SIZES_CHECKED, Ordering::Relaxed);
        let in_turn = files.iter().cycle().skip(start % files.len().max(1));
        for file in in_turn.take(files.len().min(SIZES_CHECKED)).filter(|file| is_mapped(file)) {
            self.dir.check_size(file)?;
        }
        Ok(snapshot)
    }

    fn current(&self) -> MutexGuard<'_, Option<(Stamp, Arc<Snapshot>)>> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn newest(&self) -> Result<Arc<Snapshot>> {
        let mut stamp = self.dir.stamp()?;
        let mut current: MutexGuard<'_, Option<(Stamp, Arc<Snapshot>)>> = self.current();
        if let Some((_, snapshot)) = current.as_ref().filter(|(held, _)| *held == stamp) {
            return Ok(Arc::clone(snapshot));
        }
        self.files.prune();
        loop {
            let opened: Result<Snapshot> = Snapshot::open(&self.dir, self.settings, &self.files);
            // Retry after a concurrent commit: it may have deleted files, or a pull
            // reused their names.
            let before = std::mem::replace(&mut stamp, self.dir.stamp()?);
            if before == stamp {
                let opened = Arc::new(opened?);
                let replaced = current.replace((stamp, Arc::clone(&opened)));
                // Unmapping what a merge has replaced takes long, and no other request need wait.
                drop(current);
                drop(replaced);
                return Ok(opened);
            }
        }
    }
}

/// Whether searches map this file. They map all but the Parquet files.
fn is_mapped(file: &FileEntry) -> bool {
    !file.name.ends_with(klmcp_metadata::PARQUET_EXTENSION)
}
