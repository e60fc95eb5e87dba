//! Tracks one saved search's matches: those that are settled (delivered, or not to be delivered),
//! and those that are owed (queued for delivery).
//!
//! Settled keys are kept in sorted files, each over twice the size of the next. So a key is
//! rewritten a logarithmic number of times, and adding a few to millions is cheap. After an error a
//! ledger may differ from its files, and must be dropped.

use std::path::{Path, PathBuf};

use klmcp_metadata::CiteKey;
use klmcp_query_router::Snapshot;

use super::keys::{Key, KeyFile, sweep};
use super::mark::Mark;
use super::record::{Queue, Record};
use crate::Result;

/// Files of up to this many keys are verified at each opening; larger ones only by `verify` and
/// before a merge. Damage to settled keys can repeat a delivery, but not prevent one.
const MAX_CHECKED: usize = 100_000;

pub(super) struct Ledger {
    folder: PathBuf,
    record: Record,
    settled: Vec<KeyFile>,
    queue: Vec<Key>,
}

impl Ledger {
    /// Opens the files that `record` lists.
    pub(super) fn with(folder: &Path, record: Record) -> Result<Self> {
        let open = |&serial: &u64| KeyFile::open(folder, serial);
        let settled: Vec<KeyFile> = record.settled.iter().map(open).collect::<Result<_>>()?;
        for file in settled.iter().filter(|file| file.len() <= MAX_CHECKED) {
            file.checked()?;
        }
        let queue: Vec<Key> = match &record.queue.file {
            Some(serial) => open(serial)?.checked()?.to_vec(),
            None => Vec::new(),
        };
        Ok(Self { folder: folder.to_owned(), record, settled, queue })
    }

    pub(super) fn verify(folder: &Path) -> Result<()> {
        loop {
            let record = Record::load(folder)?;
            let check = |serial: u64| KeyFile::open(folder, serial)?.checked().map(drop);
            let outcome: Result<()> = record.files().try_for_each(check);
            // Retry if a concurrent run may have deleted one of the files.
            if outcome.is_ok() || Record::load(folder)?.files().eq(record.files()) {
                return outcome;
            }
        }
    }

    pub(super) fn record(&self) -> &Record {
        &self.record
    }

    /// The matches in `snapshot` that are neither settled nor owed.
    pub(super) fn search(&self, snapshot: &Snapshot) -> Result<Vec<CiteKey>> {
        let mut queued: Vec<Key> = self.queue.clone();
        queued.sort_unstable();
        let is_known = |key: CiteKey| {
            let key: Key = key.into();
            queued.binary_search(&key).is_ok() || self.settled.iter().any(|file| file.has(&key))
        };
        self.record.definition.search(snapshot, Some(&self.record.mark), is_known)
    }

    /// The mail to deliver next.
    pub(super) fn next(&self) -> Option<CiteKey> {
        self.queue.get(self.record.queue.done).map(|&key| key.into())
    }

    /// Marks `keys` as settled without delivering them.
    pub(super) fn mark_seen(&mut self, keys: &[CiteKey]) -> Result<()> {
        self.settle(keys.iter().map(|&key| key.into()).collect())?;
        self.record.save(&self.folder)
    }

    /// Queues `found`, the new matches up to `mark`, ahead of the mail that has failed.
    pub(super) fn enqueue(&mut self, found: &[CiteKey], mark: Mark) -> Result<()> {
        let (mut untried, failed) = self.owed();
        untried.extend(found.iter().map(|&key| Key::from(key)));
        self.record.mark = mark;
        self.requeue(untried, failed)
    }

    /// Notes that the next mail has been delivered.
    pub(super) fn mark_delivered(&mut self) -> Result<()> {
        self.record.queue.done += 1;
        self.record.delivered += 1;
        self.record.save(&self.folder)
    }

    /// Moves the next mail to the back, so that one that always fails blocks no other.
    pub(super) fn postpone(&mut self) -> Result<()> {
        let (mut untried, mut failed) = self.owed();
        let next: Key = if untried.is_empty() { failed.remove(0) } else { untried.remove(0) };
        failed.push(next);
        self.requeue(untried, failed)
    }

    /// Drops queued mail that the archive no longer has. It is not settled, so it is found again if
    /// it comes back, as after a repair. The caller must first move the mark to this archive.
    pub(super) fn retain(&mut self, is_held: impl Fn(CiteKey) -> Result<bool>) -> Result<()> {
        let held = |keys: Vec<Key>| -> Result<Vec<Key>> {
            let kept = |key: Key| is_held(key.into()).map(|is| is.then_some(key)).transpose();
            keys.into_iter().filter_map(kept).collect()
        };
        let (untried, failed) = self.owed();
        self.requeue(held(untried)?, held(failed)?)
    }

    /// The queued keys: those never tried, and those that have failed.
    fn owed(&self) -> (Vec<Key>, Vec<Key>) {
        let Queue { done, failed, .. } = self.record.queue;
        let owed: &[Key] = self.queue.get(done..).unwrap_or_default();
        let (untried, failed) = owed.split_at(owed.len().saturating_sub(failed));
        (untried.to_vec(), failed.to_vec())
    }

    /// Settles what has been delivered, and commits a new queue.
    fn requeue(&mut self, untried: Vec<Key>, failed: Vec<Key>) -> Result<()> {
        let mut delivered: Vec<Key> = std::mem::replace(&mut self.queue, untried);
        delivered.truncate(self.record.queue.done);
        self.settle(delivered)?;
        self.queue.extend(&failed);
        let file = (!self.queue.is_empty()).then(|| self.serial());
        if let Some(serial) = file {
            KeyFile::write(&self.folder, serial, &self.queue)?;
        }
        self.record.queue = Queue { file, length: self.queue.len(), done: 0, failed: failed.len() };
        self.record.save(&self.folder)?;
        sweep(&self.folder, self.record.files())
    }

    fn settle(&mut self, mut keys: Vec<Key>) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        while let Some(last) = self.settled.pop_if(|last| last.len() <= 2 * keys.len()) {
            keys.extend(last.checked()?);
            self.record.settled.pop();
        }
        keys.sort_unstable();
        let serial = self.serial();
        self.settled.push(KeyFile::write(&self.folder, serial, &keys)?);
        self.record.settled.push(serial);
        Ok(())
    }

    fn serial(&mut self) -> u64 {
        self.record.next_file += 1;
        self.record.next_file - 1
    }
}
