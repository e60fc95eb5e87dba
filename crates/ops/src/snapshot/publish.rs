//! Publishing: the new objects, then the pointer, then the deletions that are due.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use klmcp_datadir::{Bytes, DataDir, FileEntry, Generation, Lock};
use klmcp_mirror::{Location, StoredPointer, Uploads};

use super::lineage::Lineage;
use super::pointer::Pointer;
use super::{ATTEMPTS, Moved, Transfer};
use crate::folder::Folder;
use crate::{Error, Result};

/// How to publish.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PublishOptions {
    /// How long a file stays in storage after it has left the generation, for the pulls under way.
    pub grace: Duration,
    /// Publish even over a snapshot that this archive does not descend from.
    pub replace: bool,
}

impl Default for PublishOptions {
    fn default() -> Self {
        Self { grace: Duration::from_secs(60 * 60), replace: false }
    }
}

/// Makes the current generation the snapshot at `place`. The archive may be written to meanwhile.
///
/// However it ends, `place` has a whole snapshot: the old one or the new. With nothing new, it
/// still restores the objects that are missing there, and deletes those whose time has come.
pub fn publish(
    dir: &DataDir,
    place: &Location,
    options: PublishOptions,
    progress: &dyn Fn(Moved),
) -> Result<Transfer> {
    if dir.generation()?.files.is_empty() {
        return Err(Error::NothingToPublish);
    }
    let folder: Folder<'_> = Folder::of(dir);
    // Before the generation is read, so that an older one cannot overtake a newer.
    let _lock: Lock = folder.lock_for_snapshots()?;
    let (mut generation, contents): (Generation, Vec<Bytes>) = dir.pin()?;
    generation.origin = None;
    let mut job: Publish<'_> = Publish {
        storage: place.uploads()?,
        lineage: folder.lineage_path(),
        report: Transfer { generation: generation.number, ..Transfer::default() },
        place,
        options,
        progress,
        generation,
        contents,
    };
    for _ in 0..ATTEMPTS {
        if job.attempt()? {
            return Ok(job.report);
        }
    }
    Err(Error::Contended(place.to_string()))
}

struct Publish<'a> {
    place: &'a Location,
    options: PublishOptions,
    progress: &'a dyn Fn(Moved),
    storage: Uploads,
    lineage: PathBuf,
    generation: Generation,
    /// Of each of its files.
    contents: Vec<Bytes>,
    report: Transfer,
}

impl Publish<'_> {
    /// False if another publisher replaced the pointer first.
    fn attempt(&mut self) -> Result<bool> {
        let stored: Option<StoredPointer> = self.storage.pointer()?;
        let old: Option<Pointer> =
            match stored.as_ref().map(|stored| Pointer::decode(self.place, &stored.bytes)) {
                Some(Err(Error::BadPointer { .. })) if self.options.replace => None,
                other => other.transpose()?,
            };
        self.report.is_new = old.as_ref().is_none_or(|old| old.generation != self.generation);
        self.claim(old.as_ref().filter(|_| self.report.is_new).map(|old| &old.generation))?;
        let mut objects: BTreeMap<String, u64> = self.storage.objects()?;
        self.upload(&objects)?;

        for file in &self.generation.files {
            objects.remove(&file.sha256);
        }
        let now: Timestamp = Timestamp::now();
        let new: Pointer = self.pointer(old.as_ref(), objects.into_keys(), now);
        if old.as_ref() != Some(&new) {
            let json: Vec<u8> = new.encode(self.place)?;
            if !self.storage.swap_pointer(stored.as_ref(), &json)? {
                return Ok(false);
            }
            self.report.bytes += json.len() as u64;
        }
        // They stay in the pointer until they are seen to be gone, so a failure here restarts no clock.
        for (sha256, &since) in &new.retired {
            if now.as_second().abs_diff(since) >= self.options.grace.as_secs() {
                self.storage.delete(sha256)?;
                self.report.collected += 1;
            }
        }
        self.report.waiting = new.retired.len() - self.report.collected;
        Ok(true)
    }

    /// Refuses to undo another writer's work, which may be a takedown.
    fn claim(&self, theirs: Option<&Generation>) -> Result<()> {
        let mut lineage: Lineage = Lineage::load(&self.lineage);
        let is_ancestor = |theirs: &Generation| {
            lineage.has(&theirs.id()) && theirs.number < self.generation.number
        };
        if !self.options.replace && !theirs.is_none_or(is_ancestor) {
            return Err(Error::ForeignSnapshot(self.place.to_string()));
        }
        // What is being replaced by force does not become an ancestor.
        let ids = theirs.filter(|theirs| is_ancestor(theirs)).into_iter().chain([&self.generation]);
        let ids: Vec<String> = ids.map(Generation::id).collect();
        lineage.published.insert(self.place.to_string(), ids);
        lineage.save(&self.lineage)
    }

    fn upload(&mut self, present: &BTreeMap<String, u64>) -> Result<()> {
        let lacking: BTreeMap<&str, (&FileEntry, &Bytes)> = (self.generation.files.iter())
            .zip(&self.contents)
            .filter(|(file, _)| present.get(&file.sha256) != Some(&file.size))
            .map(|(file, bytes)| (file.sha256.as_str(), (file, bytes)))
            .collect();
        let mut moved: Moved =
            Moved { done: 0, total: lacking.values().map(|(file, _)| file.size).sum() };
        for (file, bytes) in lacking.into_values() {
            (self.progress)(moved);
            file.check(bytes)?;
            self.storage.put(&file.sha256, bytes)?;
            moved.done += file.size;
            self.report.files += 1;
            self.report.bytes += file.size;
        }
        Ok(())
    }

    /// `unused` are the objects that have left the generation, and those of a publish cut off.
    fn pointer(
        &self,
        old: Option<&Pointer>,
        unused: impl Iterator<Item = String>,
        now: Timestamp,
    ) -> Pointer {
        let retire = |sha256: String| {
            let since: Option<i64> = old.and_then(|old| old.retired.get(&sha256).copied());
            (sha256, since.unwrap_or(i64::MAX).min(now.as_second()))
        };
        let published: i64 = match old {
            Some(old) if !self.report.is_new => old.published,
            Some(old) => now.as_millisecond().max(old.published.saturating_add(1)),
            None => now.as_millisecond(),
        };
        Pointer {
            published,
            generation: self.generation.clone(),
            retired: unused.map(retire).collect(),
        }
    }
}
