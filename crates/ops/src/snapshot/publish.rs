//! Publishing: the new objects, then the pointer, then the deletions that are due.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use klmcp_datadir::{Bytes, DataDir, FileEntry, Generation};
use klmcp_ingest::{Ingest, has_pending_erasure};
use klmcp_mirror::{Location, Uploads};

use super::lineage::Lineage;
use super::pointer::Pointer;
use super::{ATTEMPTS, Moved, Transfer};
use crate::folder::Folder;
use crate::{Error, Result};

/// The retirement time recorded for an object that must be deleted at once.
const NO_GRACE: i64 = 0;

/// How to publish.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PublishOptions {
    /// How long a file stays in storage after it has left the generation, so that running pulls can
    /// finish. After an erasure, old files are deleted at once.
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
/// Even after a failure, `place` has a whole snapshot: the old one or the new. With nothing new,
/// this still restores missing objects, and deletes those whose grace period is over.
///
/// Mail that was purged, edited out or taken down is never uploaded: an erasure that was left
/// unfinished is finished first.
pub fn publish(
    dir: &DataDir,
    place: &Location,
    options: PublishOptions,
    progress: &dyn Fn(Moved),
) -> Result<Transfer> {
    if dir.generation()?.files.is_empty() {
        return Err(Error::NothingToPublish);
    }
    let folder = Folder::of(dir);
    // Lock before reading the generation, so that an older one cannot overwrite a newer.
    let _lock = folder.lock_for_snapshots()?;
    let storage = place.uploads()?;
    let mut report = Transfer::default();
    for _ in 0..ATTEMPTS {
        let (mut generation, contents) = pin_erased(dir)?;
        generation.origin = None;
        report.generation = generation.number;
        let mut job = Publish {
            storage: &storage,
            lineage: folder.lineage_path(),
            report: &mut report,
            dir,
            place,
            options,
            progress,
            generation,
            contents,
        };
        if job.attempt()? {
            return Ok(report);
        }
    }
    Err(Error::Contended(place.to_string()))
}

/// Like [`DataDir::pin`], but first finishes any pending erasure.
fn pin_erased(dir: &DataDir) -> Result<(Generation, Vec<Bytes>)> {
    loop {
        let (generation, contents) = dir.pin()?;
        if !has_pending_erasure(dir, &generation)? {
            return Ok((generation, contents));
        }
        // Erasing would write to the replica, which would stop it from pulling.
        if let Some(origin) = generation.origin {
            return Err(Error::UnerasedReplica(origin.source));
        }
        drop(contents);
        Ingest::new(dir).finish_erasure()?;
    }
}

struct Publish<'a> {
    dir: &'a DataDir,
    place: &'a Location,
    options: PublishOptions,
    progress: &'a dyn Fn(Moved),
    storage: &'a Uploads,
    lineage: PathBuf,
    generation: Generation,
    /// The contents of each file of `generation`.
    contents: Vec<Bytes>,
    report: &'a mut Transfer,
}

impl Publish<'_> {
    /// Tries to publish. False if another publisher replaced the pointer first, or mail was taken
    /// down meanwhile.
    fn attempt(&mut self) -> Result<bool> {
        let stored = self.storage.pointer()?;
        let old: Option<Pointer> =
            match stored.as_ref().map(|stored| Pointer::decode(self.place, &stored.bytes)) {
                Some(Err(Error::BadPointer { .. })) if self.options.replace => None,
                other => other.transpose()?,
            };
        self.report.is_new = old.as_ref().is_none_or(|old| old.generation != self.generation);
        let descends =
            self.claim(old.as_ref().filter(|_| self.report.is_new).map(|old| &old.generation))?;
        let mut objects: BTreeMap<String, u64> = self.storage.objects()?;
        if !self.upload(&objects)? {
            return Ok(false);
        }

        for file in &self.generation.files {
            objects.remove(&file.sha256);
        }
        let now = Timestamp::now();
        // After an erasure no old object gets a grace period, as any may hold the erased mail.
        let clean_since = old.as_ref().and_then(|old| old.generation.clean_since);
        let has_grace =
            descends && clean_since.is_some() && clean_since == self.generation.clean_since;
        let new: Pointer = self.pointer(old.as_ref(), objects.into_keys(), now, has_grace);
        if old.as_ref() != Some(&new) {
            let json = new.encode(self.place)?;
            if !self.storage.swap_pointer(stored.as_ref(), &json)? {
                return Ok(false);
            }
            self.report.bytes += json.len() as u64;
        }
        // Objects stay in the pointer until they are seen to be gone, so a failure
        // keeps their times.
        for (sha256, &since) in &new.retired {
            if since == NO_GRACE || now.as_second().abs_diff(since) >= self.options.grace.as_secs()
            {
                self.storage.delete(sha256)?;
                self.report.collected += 1;
            }
        }
        self.report.waiting = new.retired.len() - self.report.collected;
        Ok(true)
    }

    /// Fails if publishing would overwrite another writer's work, which may be a takedown. Returns
    /// false if `replace` forces it anyway.
    fn claim(&self, theirs: Option<&Generation>) -> Result<bool> {
        let mut lineage = Lineage::load(&self.lineage);
        let is_ancestor = |theirs: &Generation| {
            lineage.has(&theirs.id()) && theirs.number < self.generation.number
        };
        let descends = theirs.is_none_or(is_ancestor);
        if !self.options.replace && !descends {
            return Err(Error::ForeignSnapshot(self.place.to_string()));
        }
        // What is being replaced by force does not become an ancestor.
        let ids = theirs.filter(|theirs| is_ancestor(theirs)).into_iter().chain([&self.generation]);
        let ids: Vec<String> = ids.map(Generation::id).collect();
        lineage.published.insert(self.place.to_string(), ids);
        lineage.save(&self.lineage).map(|()| descends)
    }

    /// Uploads the missing objects. False if it stopped because mail may have been taken down.
    fn upload(&mut self, present: &BTreeMap<String, u64>) -> Result<bool> {
        let lacking: BTreeMap<&str, (&FileEntry, &Bytes)> = (self.generation.files.iter())
            .zip(&self.contents)
            .filter(|(file, _)| present.get(&file.sha256) != Some(&file.size))
            .map(|(file, bytes)| (file.sha256.as_str(), (file, bytes)))
            .collect();
        let mut moved = Moved { done: 0, total: lacking.values().map(|(file, _)| file.size).sum() };
        for (file, bytes) in lacking.into_values() {
            (self.progress)(moved);
            file.check(bytes)?;
            if self.is_overtaken()? {
                return Ok(false);
            }
            self.storage.put(&file.sha256, bytes)?;
            moved.done += file.size;
            self.report.files += 1;
            self.report.bytes += file.size;
        }
        Ok(!self.is_overtaken()?)
    }

    fn is_overtaken(&self) -> Result<bool> {
        let newest = self.dir.generation()?;
        Ok(match self.generation.clean_since {
            Some(_) => newest.clean_since != self.generation.clean_since,
            None => newest.number != self.generation.number,
        })
    }

    /// Builds the new pointer. `unused` are the objects that left the generation, and those from
    /// interrupted publishes.
    fn pointer(
        &self,
        old: Option<&Pointer>,
        unused: impl Iterator<Item = String>,
        now: Timestamp,
        has_grace: bool,
    ) -> Pointer {
        let retire = |sha256: String| {
            let since = old.and_then(|old| old.retired.get(&sha256).copied());
            let latest = if has_grace { now.as_second() } else { NO_GRACE };
            (sha256, since.map_or(latest, |since| since.min(latest)))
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
