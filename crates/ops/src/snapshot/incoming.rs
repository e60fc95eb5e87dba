//! `mirror/incoming/`: objects being downloaded. `SUM.part` is partial; `SUM` is
//! whole and verified.

use std::collections::BTreeSet;
use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use klmcp_datadir::{Error as FileError, FileEntry, NewFile, remove};
use klmcp_mirror::{Downloads, Location, StorageError};

use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 20;
/// The maximum number of requests for one object in one pull.
const REQUESTS: usize = 8;

pub(super) struct Incoming<'a> {
    pub(super) folder: PathBuf,
    pub(super) place: &'a Location,
    pub(super) storage: Downloads,
}

impl Incoming<'_> {
    /// Deletes everything except downloads of `wanted`. The rest may hold mail that
    /// was since erased.
    pub(super) fn prepare(&self, wanted: &[&FileEntry]) -> Result<()> {
        let kept: BTreeSet<PathBuf> =
            wanted.iter().flat_map(|file| [self.path(file), self.part(file)]).collect();
        fs::create_dir_all(&self.folder).map_err(FileError::io(&self.folder))?;
        for entry in fs::read_dir(&self.folder).map_err(FileError::io(&self.folder))? {
            let path = entry.map_err(FileError::io(&self.folder))?.path();
            if !kept.contains(&path) {
                remove(&path)?;
            }
        }
        Ok(())
    }

    /// Where `file` is once it has been fetched.
    pub(super) fn path(&self, file: &FileEntry) -> PathBuf {
        self.folder.join(&file.sha256)
    }

    fn part(&self, file: &FileEntry) -> PathBuf {
        self.path(file).with_extension("part")
    }

    /// Hard-links `twin` as `file`, if possible, to save a download. It is still verified.
    pub(super) fn borrow(&self, file: &FileEntry, twin: &Path) {
        fs::hard_link(twin, self.path(file)).ok();
    }

    /// How many bytes of `file` have been downloaded.
    pub(super) fn held(&self, file: &FileEntry) -> u64 {
        size(&self.path(file)).max(size(&self.part(file)))
    }

    /// Downloads the rest of `file`, and calls `advance` with the size of each chunk.
    pub(super) fn fetch(&self, file: &FileEntry, advance: &mut dyn FnMut(u64)) -> Result<()> {
        let (path, part) = (self.path(file), self.part(file));
        if path.exists() {
            match file.check_at(&path) {
                Ok(()) => return Ok(()),
                Err(_) => remove(&path)?,
            }
        }
        let mut requests: usize = 0;
        loop {
            let from = size(&part);
            let mut out = NewFile::append(&part)?;
            requests += 1;
            if let Err(error) = self.append(file, from, &mut out, advance) {
                // Retry a broken connection if it made progress.
                let has_gained = matches!(error, Error::Storage(_)) && size(&part) > from;
                if has_gained && requests < REQUESTS {
                    continue;
                }
                return Err(error);
            }
            if size(&part) < file.size {
                return Err(self.bad(file, "is cut short"));
            }
            match file.check_at(&part) {
                Ok(()) => return Ok(out.finish_as(&path)?),
                Err(FileError::Corrupt { .. }) => remove(&part)?,
                Err(other) => return Err(other.into()),
            }
            // After a resumed download, retry from the start: the earlier part may be the bad one.
            if from == 0 || requests >= REQUESTS {
                return Err(self.bad(file, "has the wrong checksum"));
            }
        }
    }

    /// Appends `file` from offset `from`, reading no more than the size that the pointer states.
    fn append(
        &self,
        file: &FileEntry,
        from: u64,
        out: &mut NewFile,
        advance: &mut dyn FnMut(u64),
    ) -> Result<()> {
        if from >= file.size {
            return Ok(());
        }
        let found: Option<Box<dyn Read + '_>> = self.storage.object(&file.sha256, from)?;
        let mut rest = found.ok_or_else(|| self.bad(file, "is missing"))?.take(file.size - from);
        let mut buffer: Vec<u8> = vec![0; BUFFER_BYTES];
        loop {
            let failed = |cause| StorageError::failed(&self.place.to_string(), &cause);
            let count = rest.read(&mut buffer).map_err(failed)?;
            if count == 0 {
                return Ok(());
            }
            out.write_all(&buffer[..count]).map_err(FileError::io(&self.folder))?;
            advance(count as u64);
        }
    }

    fn bad(&self, file: &FileEntry, fault: &'static str) -> Error {
        Error::BadObject { place: self.place.to_string(), sha256: file.sha256.clone(), fault }
    }
}

fn size(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |file| file.len())
}
