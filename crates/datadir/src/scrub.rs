//! Verifies every file of an archive periodically, in small steps. The caller sets the pace.

use std::cmp::Reverse;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::reading::Reading;
use crate::{DataDir, Error, FileEntry, Generation};

/// Sets how often a file is rechecked: once in the time that reading the archive
/// takes at this rate.
const MEAN_BYTES_PER_SECOND: u64 = 1_000_000;
const MIN_INTERVAL: Duration = Duration::from_secs(10);
const MAX_INTERVAL: Duration = Duration::from_secs(24 * 3600);

/// A file that is missing or damaged.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The file, as its generation lists it.
    pub file: FileEntry,
    path: PathBuf,
    /// `None` if it is missing.
    reason: Option<String>,
}

impl Fault {
    /// The error that names the file and the remedy.
    pub fn to_error(&self) -> Error {
        match &self.reason {
            Some(reason) => Error::corrupt(&self.path, reason),
            None => Error::Missing(self.path.clone()),
        }
    }
}

/// What one [step](Scrub::step) did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ScrubStep {
    /// How much it read.
    pub bytes: u64,
    /// A suspect or faulty file passed its check. Open mappings may still be of the damaged file.
    pub has_cleared: bool,
    /// Newly found damage, or an I/O failure that does not show the file to be damaged.
    pub error: Option<Error>,
}

/// Tracks which files of an archive were verified, and which is due next.
pub struct Scrub {
    dir: DataDir,
    files: Vec<Record>,
    interval: Duration,
    reading: Option<Reading>,
}

struct Record {
    entry: FileEntry,
    /// The file's identity when its last check began.
    identity: Option<Identity>,
    /// When its last check ended.
    checked: Option<Instant>,
    /// The file has changed on disk, or a reader has found damage in it.
    is_suspect: bool,
    fault: Option<Fault>,
}

/// A file's inode, and the time of its last change.
type Identity = (u64, i64, i64);

impl Scrub {
    /// A scrub that has no files until it [follows](Self::follow) a generation.
    pub fn new(dir: DataDir) -> Self {
        Self { dir, files: Vec::new(), interval: MIN_INTERVAL, reading: None }
    }

    /// Starts tracking the new files of `generation`, and forgets and closes those it no longer
    /// lists. Pass `None` if the archive is gone.
    pub fn follow(&mut self, generation: Option<&Generation>) {
        let entries = generation.map_or(&[][..], |generation| &generation.files);
        self.files.retain(|record| entries.contains(&record.entry));
        self.reading.take_if(|reading| !entries.contains(&reading.entry));
        for entry in entries {
            if self.files.iter().all(|record| record.entry != *entry) {
                let entry = entry.clone();
                let record =
                    Record { entry, identity: None, checked: None, is_suspect: false, fault: None };
                self.files.push(record);
            }
        }
        let bytes = entries.iter().fold(0, |sum: u64, entry| sum.saturating_add(entry.size));
        self.interval =
            Duration::from_secs(bytes / MEAN_BYTES_PER_SECOND).clamp(MIN_INTERVAL, MAX_INTERVAL);
    }

    /// Marks as suspect the files that were modified, replaced or deleted since their last check,
    /// so that they are checked first. It costs one `stat` per file.
    pub fn look_for_changes(&mut self) {
        for record in self.files.iter_mut().filter(|record| record.checked.is_some()) {
            record.is_suspect |= identity(&self.dir.path(&record.entry)) != record.identity;
        }
    }

    /// Has the file at `path` checked first, unless it is already known to be damaged.
    pub fn suspect(&mut self, path: &Path) {
        for record in self.files.iter_mut().filter(|record| self.dir.path(&record.entry) == path) {
            record.is_suspect |= record.fault.is_none();
        }
    }

    /// The files that were missing or damaged at their last check.
    pub fn faults(&self) -> Vec<Fault> {
        self.files.iter().filter_map(|record| record.fault.clone()).collect()
    }

    /// How many files have not had their first check.
    pub fn unchecked_files(&self) -> usize {
        self.files.iter().filter(|record| record.checked.is_none()).count()
    }

    /// Reads up to a megabyte. `None` if no file is due at `now`.
    pub fn step(&mut self, now: Instant) -> Option<ScrubStep> {
        let (index, started) = match self.reading.take() {
            Some(reading) => {
                (self.files.iter().position(|record| record.entry == reading.entry)?, Ok(reading))
            }
            None => {
                let index = self.next_due(now)?;
                let record = &mut self.files[index];
                let path = self.dir.path(&record.entry);
                record.identity = identity(&path);
                (index, Reading::start(path, record.entry.clone()))
            }
        };
        let mut step = ScrubStep::default();
        let outcome = started.and_then(|mut reading| {
            let before = reading.done;
            let is_finished = reading.advance();
            step.bytes = reading.done - before;
            self.reading = (!is_finished?).then_some(reading);
            Ok(())
        });
        if self.reading.is_some() {
            return Some(step);
        }

        let record = &mut self.files[index];
        record.checked = Some(now);
        let was_suspect = std::mem::take(&mut record.is_suspect);
        let Err(error) = outcome else {
            step.has_cleared = record.fault.take().is_some() || was_suspect;
            return Some(step);
        };
        let reason = match &error {
            Error::Corrupt { reason, .. } => Some(reason.clone()),
            Error::Missing(_) => None,
            _ => return Some(ScrubStep { error: Some(error), ..step }),
        };
        // Report it only if still listed: a commit may have deleted it, or a pull reused its name.
        if self.dir.generation().is_ok_and(|newest| newest.files.contains(&record.entry)) {
            let fault =
                Fault { file: record.entry.clone(), path: self.dir.path(&record.entry), reason };
            step.error = record.fault.replace(fault).is_none().then_some(error);
        }
        Some(step)
    }

    /// The file to check next: suspects first, then unchecked files (newest first), then the one
    /// checked longest ago.
    fn next_due(&self, now: Instant) -> Option<usize> {
        let is_due = |record: &Record| {
            record.is_suspect || record.checked.is_none_or(|then| then + self.interval <= now)
        };
        let due = self.files.iter().enumerate().filter(|(_, record)| is_due(record));
        let first = due.min_by_key(|(_, record)| {
            (!record.is_suspect, record.checked, Reverse(&record.entry.name))
        });
        first.map(|(index, _)| index)
    }
}

fn identity(path: &Path) -> Option<Identity> {
    fs::metadata(path).ok().map(|file| (file.ino(), file.ctime(), file.ctime_nsec()))
}
