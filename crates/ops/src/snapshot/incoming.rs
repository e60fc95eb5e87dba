//! `mirror/incoming/`: objects on their way in. `SUM.part` is a start, and `SUM` is whole and checked.

use std::collections::BTreeSet;
use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use klmcp_datadir::{Error as FileError, FileEntry, NewFile, remove};
use klmcp_mirror::{Downloads, Location, StorageError};

use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 20;
/// How often one object is asked for in one pull.
const REQUESTS: usize = 8;

pub(super) struct Incoming<'a> {
    pub(super) folder: PathBuf,
    pub(super) place: &'a Location,
    pub(super) storage: Downloads,
}

impl Incoming<'_> {
    /// Deletes all but what there is of `wanted`. The rest may hold mail that has been erased since.
    pub(super) fn prepare(&self, wanted: &[&FileEntry]) -> Result<()> {
        let kept: BTreeSet<PathBuf> =
            wanted.iter().flat_map(|file| [self.path(file), self.part(file)]).collect();
        fs::create_dir_all(&self.folder).map_err(FileError::io(&self.folder))?;
        for entry in fs::read_dir(&self.folder).map_err(FileError::io(&self.folder))? {
            let path: PathBuf = entry.map_err(FileError::io(&self.folder))?.path();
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

    /// Takes the file at `twin` for `file`, if it can be had for nothing. It is checked as any other.
    pub(super) fn borrow(&self, file: &FileEntry, twin: &Path) {
        fs::hard_link(twin, self.path(file)).ok();
    }

    /// How many of its bytes are here.
    pub(super) fn held(&self, file: &FileEntry) -> u64 {
        size(&self.path(file)).max(size(&self.part(file)))
    }

    /// Fetches what is lacking of `file`, and tells `advance` of the bytes as they come.
    pub(super) fn fetch(&self, file: &FileEntry, advance: &mut dyn FnMut(u64)) -> Result<()> {
        let (path, part): (PathBuf, PathBuf) = (self.path(file), self.part(file));
        if path.exists() {
            match file.check_at(&path) {
                Ok(()) => return Ok(()),
                Err(_) => remove(&path)?,
            }
        }
        let mut requests: usize = 0;
        loop {
            let from: u64 = size(&part);
            let mut out = NewFile::append(&part)?;
            requests += 1;
            if let Err(error) = self.append(file, from, &mut out, advance) {
                // A connection that broke after it had brought something is worth another.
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
            // Otherwise the fault may have been in the start that an earlier pull left.
            if from == 0 || requests >= REQUESTS {
                return Err(self.bad(file, "has the wrong checksum"));
            }
        }
    }

    /// Takes no more than the pointer's size, however much the storage sends.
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
            let count: usize = rest.read(&mut buffer).map_err(failed)?;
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
