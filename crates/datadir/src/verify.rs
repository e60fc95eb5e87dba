//! Verifies files against the sizes and checksums in the generation.

use std::fs;
use std::path::Path;

use crate::generation::sha256;
use crate::reading::Reading;
use crate::{Access, Bytes, DataDir, Error, FileEntry, Generation, Result};

pub(crate) const WRONG_CHECKSUM: &str = "its checksum is wrong";

/// What [`DataDir::verify`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Verification {
    /// The generation that was checked.
    pub generation: Generation,
    /// One error, which names the remedy, for each of its files that is missing or damaged.
    pub faults: Vec<Error>,
}

impl DataDir {
    /// Reads every file of the current generation, and checks its checksum. It takes no lock,
    /// and on Linux leaves the page cache alone.
    pub fn verify(&self) -> Result<Verification> {
        let mut sound: Vec<FileEntry> = Vec::new();
        loop {
            let generation = self.generation()?;
            let mut faults: Vec<Error> = Vec::new();
            for file in &generation.files {
                if !sound.contains(file) {
                    match Reading::start(self.path(file), file.clone()).and_then(Reading::finish) {
                        Ok(()) => sound.push(file.clone()),
                        Err(fault) => faults.push(fault),
                    }
                }
            }
            // Retry if a concurrent commit may have deleted one of the files.
            if faults.is_empty() || self.generation()?.number == generation.number {
                return Ok(Verification { generation, faults });
            }
        }
    }

    /// Fails if a file has shrunk, at the cost of one `stat`: reading a mapped page past its end
    /// would kill the process. A deleted file passes, because its mapping stays valid.
    pub fn check_size(&self, file: &FileEntry) -> Result<()> {
        let path = self.path(file);
        match fs::metadata(&path) {
            Ok(found) if found.len() < file.size => Err(Error::corrupt(&path, "it is cut short")),
            _ => Ok(()),
        }
    }

    /// Reads all of a file, and fails unless it matches its checksum.
    pub fn check(&self, file: &FileEntry) -> Result<()> {
        self.check_size(file)?;
        file.check_at(&self.path(file))
    }
}

impl FileEntry {
    /// Fails unless `bytes` have this entry's size and checksum.
    pub fn check(&self, bytes: &Bytes) -> Result<()> {
        if bytes.len() as u64 != self.size || sha256(bytes) != self.sha256 {
            return Err(bytes.mark_damaged(WRONG_CHECKSUM));
        }
        Ok(())
    }

    /// Fails unless the file at `path` matches this entry. Nobody may be writing to that file.
    pub fn check_at(&self, path: &Path) -> Result<()> {
        self.check(&Bytes::map(path, Access::Normal)?)
    }
}
