//! Pulling: the pointer, the objects that the archive lacks, and one commit.

use std::fs;

use jiff::Timestamp;
use klmcp_datadir::{DataDir, Error as FileError, FileEntry, Generation, Origin, Writer, remove};
use klmcp_mirror::{Location, StorageError};
use klmcp_provenance::{Replica, StaleCause};

use super::incoming::Incoming;
use super::lineage::Lineage;
use super::pointer::Pointer;
use super::switch::{lasting, open_on_trial, switch};
use super::{ATTEMPTS, Moved, Transfer};
use crate::folder::Folder;
use crate::{Error, Result};

/// How to pull.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PullOptions {
    /// Take the snapshot whatever the archive holds. Local files are reused only if they verify.
    pub replace: bool,
}

/// Makes the archive equal to the snapshot at `place`. It may be served meanwhile.
///
/// Even after a failure, the archive is whole: the old one or the new. The next pull resumes where
/// this one stopped, and [`DataDir::replica`] reports the outcome.
pub fn pull(
    dir: &DataDir,
    place: &Location,
    options: PullOptions,
    progress: &dyn Fn(Moved),
) -> Result<Transfer> {
    let _lock = Folder::of(dir).lock_for_snapshots()?;
    let known = Replica::read(dir).filter(|known| known.source == place.to_string());
    let mut job = Pull {
        record: known.clone().unwrap_or_default(),
        report: Transfer::default(),
        dir,
        place,
        options,
        progress,
    };
    job.record.source = place.to_string();
    match job.run() {
        Ok(()) => {
            (job.record.last_success, job.record.stale) =
                (Some(Timestamp::now().as_second()), None);
            job.record.write(dir)?;
            Ok(job.report)
        }
        // Don't mark an unrelated archive as stale.
        Err(error @ Error::NotReplica { .. }) if known.is_none() => Err(error),
        Err(error) => {
            // Ignore a failure here: the pull's error matters more, and may be the same full disk.
            job.note(cause(&error), error.to_string()).ok();
            Err(error)
        }
    }
}

struct Pull<'a> {
    dir: &'a DataDir,
    place: &'a Location,
    options: PullOptions,
    progress: &'a dyn Fn(Moved),
    record: Replica,
    report: Transfer,
}

impl Pull<'_> {
    fn run(&mut self) -> Result<()> {
        let held: Option<Generation> = self.held()?;
        let incoming = Incoming {
            folder: Folder::of(self.dir).incoming_path(),
            place: self.place,
            storage: self.place.downloads()?,
        };
        let mut generation: Generation = self.offered(&incoming, held.as_ref())?;
        for _ in 1..ATTEMPTS {
            match self.take(&incoming, held.as_ref(), &generation) {
                // The object may have been deleted because there is a newer snapshot.
                Err(error @ Error::BadObject { .. }) => {
                    match self.offered(&incoming, held.as_ref()) {
                        Ok(newer) if newer != generation => generation = newer,
                        _ => return Err(error),
                    }
                }
                outcome => return outcome,
            }
        }
        self.take(&incoming, held.as_ref(), &generation)
    }

    /// The archive's current generation, if any. Fails if a pull may not replace it.
    fn held(&self) -> Result<Option<Generation>> {
        let held: Generation = match self.dir.generation() {
            Err(FileError::NoArchive(_)) => return Ok(None),
            Err(FileError::GenerationLost(_) | FileError::Corrupt { .. })
                if self.options.replace =>
            {
                return Ok(None);
            }
            other => other?,
        };
        let what: String = match &held.origin {
            None if held.files.is_empty() => return Ok(None),
            _ if self.options.replace => return Ok(Some(held)),
            Some(origin) if origin.source == self.record.source => return Ok(Some(held)),
            Some(origin) => format!("a replica of {}", origin.source),
            None => "an archive that was written here".to_owned(),
        };
        Err(Error::NotReplica { dir: self.dir.root().to_owned(), what })
    }

    /// The generation at the source, as it would be committed here.
    fn offered(
        &mut self,
        incoming: &Incoming<'_>,
        held: Option<&Generation>,
    ) -> Result<Generation> {
        let source = self.place.to_string();
        let Some(stored) = incoming.storage.pointer()? else {
            return Err(Error::NoSnapshot(source));
        };
        self.report.bytes += stored.bytes.len() as u64;
        let Pointer { published, mut generation, .. } = Pointer::decode(self.place, &stored.bytes)?;
        // Refuse an older snapshot, as from a stale cache: it could show mail that was taken down.
        let ours: Option<i64> = held.and_then(|held| Some(held.origin.as_ref()?.published));
        if !self.options.replace && ours > Some(published) {
            return Err(Error::OlderSnapshot(source));
        }
        generation.origin = Some(Origin::new(source, published));
        Ok(generation)
    }

    fn take(
        &mut self,
        incoming: &Incoming<'_>,
        held: Option<&Generation>,
        generation: &Generation,
    ) -> Result<()> {
        let lasting: Vec<&FileEntry> = held.map_or(Vec::new(), |held| lasting(held, generation));
        let is_kept = |file: &FileEntry| lasting.contains(&file) && self.is_sound(file);
        let lacking: Vec<&FileEntry> =
            generation.files.iter().filter(|file| !is_kept(file)).collect();
        (self.report.generation, self.report.is_new) =
            (generation.number, held != Some(generation));
        // `incoming` is removed last, so it exists if the previous pull did not finish.
        if !self.report.is_new && lacking.is_empty() && !incoming.folder.exists() {
            return Ok(());
        }
        self.note(StaleCause::Unfinished, StaleCause::Unfinished.reason().to_owned())?;
        incoming.prepare(&lacking)?;
        // Reuse local files with the same contents under other names, as after a reindex.
        for twin in held.iter().flat_map(|held| &held.files) {
            if let Some(file) = lacking.iter().find(|file| file.sha256 == twin.sha256) {
                incoming.borrow(file, &self.dir.path(twin));
            }
        }
        self.fetch(incoming, &lacking)?;

        let fetched = |file: &FileEntry| lacking.contains(&file).then(|| incoming.path(file));
        let path = |file: &FileEntry| fetched(file).unwrap_or_else(|| self.dir.path(file));
        open_on_trial(&incoming.folder.join("trial"), self.place, generation, path)?;
        let writer: Writer = match self.dir.generation() {
            Ok(_) | Err(FileError::NoArchive(_)) => self.dir.lock()?,
            Err(_) if self.options.replace => self.dir.lock_to_rebuild()?,
            Err(error) => return Err(error.into()),
        };
        // The download held no writer lock, so as not to block takedowns. Check for changes.
        if self.held()?.as_ref() != held {
            return Err(FileError::Locked(self.dir.root().to_owned()).into());
        }
        switch(writer, generation.clone(), fetched)?;
        let path = Folder::of(self.dir).lineage_path();
        // A replica may publish in turn. After `replace`, its old generations are not ancestors.
        let mut lineage: Lineage =
            if self.options.replace { Lineage::default() } else { Lineage::load(&path) };
        lineage.pulled = Some(generation.id());
        lineage.save(&path)?;
        Ok(remove(&incoming.folder)?)
    }

    /// Whether the local `file` looks intact. Only its size is checked, unless `replace` is set:
    /// reading every file at every pull would be too expensive.
    fn is_sound(&self, file: &FileEntry) -> bool {
        let path = self.dir.path(file);
        fs::metadata(&path).is_ok_and(|found| found.len() == file.size)
            && (!self.options.replace || file.check_at(&path).is_ok())
    }

    fn fetch(&mut self, incoming: &Incoming<'_>, lacking: &[&FileEntry]) -> Result<()> {
        let mut moved = Moved {
            done: lacking.iter().map(|file| incoming.held(file)).sum(),
            total: lacking.iter().map(|file| file.size).sum(),
        };
        for file in lacking {
            let before = self.report.bytes;
            incoming.fetch(file, &mut |bytes| {
                self.report.bytes += bytes;
                moved.done = moved.total.min(moved.done + bytes);
                (self.progress)(moved);
            })?;
            self.report.files += usize::from(self.report.bytes > before);
        }
        Ok(())
    }

    fn note(&mut self, cause: StaleCause, message: String) -> Result<()> {
        self.record.fall_behind(Timestamp::now().as_second(), cause, message);
        Ok(self.record.write(self.dir)?)
    }
}

fn cause(error: &Error) -> StaleCause {
    match error {
        Error::NoSnapshot(_)
        | Error::BadPointer { .. }
        | Error::Storage(StorageError::HugePointer(_)) => StaleCause::BadPointer,
        Error::Storage(_) => StaleCause::Unreachable,
        Error::BadObject { .. } | Error::UnreadableSnapshot { .. } => StaleCause::BadObject,
        Error::NewerSnapshot(_) => StaleCause::NewerFormat,
        Error::OlderSnapshot(_) => StaleCause::OlderSnapshot,
        Error::NotReplica { .. } => StaleCause::Diverged,
        _ => StaleCause::Local,
    }
}
