//! The reader's side of a data directory. Nothing here writes.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::generation::serial_of;
use crate::{Bytes, Error, FileEntry, Generation, Result, Tier, Writer};

/// The folder that holds an archive. It need not exist yet.
#[derive(Clone, Debug)]
pub struct DataDir {
    root: PathBuf,
}

/// Differs after every commit, and costs one `stat` to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl DataDir {
    /// The data directory at `root`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// Where it is.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Reads the current generation.
    pub fn generation(&self) -> Result<Generation> {
        let path: PathBuf = self.generation_path();
        let json: Vec<u8> = fs::read(&path).map_err(|cause| self.no_generation(cause))?;
        Generation::decode(&path, &json)
    }

    /// Stamps the current generation. Take the stamp first, then read the generation.
    pub fn stamp(&self) -> Result<Stamp> {
        let file: fs::Metadata =
            fs::metadata(self.generation_path()).map_err(|cause| self.no_generation(cause))?;
        Ok(Stamp {
            inode: file.ino(),
            size: file.len(),
            changed: (file.ctime(), file.ctime_nsec()),
        })
    }

    /// The files of `generation` in `tier` that end in `extension`, oldest first.
    pub fn paths(&self, generation: &Generation, tier: Tier, extension: &str) -> Vec<PathBuf> {
        let files = generation.files.iter().filter(|file| file.tier == tier);
        files
            .map(|file| self.path(file))
            .filter(|path| path.extension().is_some_and(|found| found == extension))
            .collect()
    }

    /// Becomes the one writer, and creates the directory if it is new. Files that
    /// [lack checksums](Self::lacks_checksums) are first checked, and replaced with copies that
    /// have them.
    pub fn lock(&self) -> Result<Writer> {
        let mut writer = Writer::open(self, false)?;
        writer.upgrade()?;
        Ok(writer)
    }

    /// Like [`lock`](Self::lock), but leaves every file as it is: a replica's must stay those of
    /// its source. It is for [`Writer::adopt`] alone.
    pub fn lock_to_adopt(&self) -> Result<Writer> {
        Writer::open(self, false)
    }

    /// Like [`lock`](Self::lock), but does without a lost or damaged generation file; see
    /// [`Writer::is_salvaged`].
    pub fn lock_to_rebuild(&self) -> Result<Writer> {
        if let Err(error @ Error::NoArchive(_)) = self.generation() {
            return Err(error);
        }
        let mut writer = Writer::open(self, true)?;
        if !writer.is_salvaged() {
            writer.upgrade_sound_store()?;
        }
        Ok(writer)
    }

    /// The current generation with the contents of each of its files, which outlive any commit.
    pub fn pin(&self) -> Result<(Generation, Vec<Bytes>)> {
        loop {
            let stamp = self.stamp()?;
            let generation = self.generation()?;
            let contents: Result<Vec<Bytes>> =
                generation.files.iter().map(|file| Bytes::map(&self.path(file))).collect();
            // A commit in between may have deleted a file that it no longer lists.
            if contents.is_ok() || self.stamp()? == stamp {
                return Ok((generation, contents?));
            }
        }
    }

    /// Where a file is.
    pub fn path(&self, file: &FileEntry) -> PathBuf {
        self.folder(file.tier).join(&file.name)
    }

    pub(crate) fn generation_path(&self) -> PathBuf {
        self.root.join("generation.json")
    }

    pub(crate) fn folder(&self, tier: Tier) -> PathBuf {
        self.root.join(tier.name())
    }

    /// Our files in a tier's folder, committed or not, as serial number and name, oldest first.
    pub(crate) fn files_on_disk(&self, tier: Tier) -> Result<Vec<(u64, String)>> {
        let folder: PathBuf = self.folder(tier);
        let mut files: Vec<(u64, String)> = Vec::new();
        for entry in fs::read_dir(&folder).map_err(Error::io(&folder))? {
            let name = entry.map_err(Error::io(&folder))?.file_name().display().to_string();
            files.extend(serial_of(&name).map(|serial| (serial, name)));
        }
        files.sort();
        Ok(files)
    }

    fn no_generation(&self, cause: io::Error) -> Error {
        if cause.kind() != io::ErrorKind::NotFound {
            return Error::io(&self.generation_path())(cause);
        }
        match self.files_on_disk(Tier::Store) {
            Ok(files) if !files.is_empty() => Error::GenerationLost(self.root.clone()),
            _ => Error::NoArchive(self.root.clone()),
        }
    }
}
