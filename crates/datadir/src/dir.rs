//! The reader's side of a data directory. Nothing here writes.

use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::frame::{Header, is_frame_0};
use crate::generation::{self, serial_of};
use crate::{Access, Bytes, Error, FileEntry, Generation, Result, Tier, Writer};

/// The folder that holds an archive. It need not exist yet.
#[derive(Clone, Debug)]
pub struct DataDir {
    root: PathBuf,
}

/// Identifies a version of a file, at the cost of one `stat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> io::Result<Self> {
        let file = fs::metadata(path)?;
        Ok(Self { inode: file.ino(), size: file.len(), changed: (file.ctime(), file.ctime_nsec()) })
    }
}

impl DataDir {
    /// The data directory at `root`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// The path of the directory.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Reads the current generation.
    pub fn generation(&self) -> Result<Generation> {
        let path = self.generation_path();
        let json = fs::read(&path).map_err(|cause| self.no_generation(cause))?;
        Generation::decode(&path, &json)
    }

    /// The current generation's stamp. Take it before reading the generation, to miss no commit.
    pub fn stamp(&self) -> Result<Stamp> {
        Stamp::of(&self.generation_path()).map_err(|cause| self.no_generation(cause))
    }

    /// The files of `generation` in `tier` that end in `extension`, oldest first.
    pub fn paths(&self, generation: &Generation, tier: Tier, extension: &str) -> Vec<PathBuf> {
        let files = generation.files.iter().filter(|file| file.tier == tier);
        files
            .map(|file| self.path(file))
            .filter(|path| path.extension().is_some_and(|found| found == extension))
            .collect()
    }

    /// Takes the writer lock, and creates the directory if it is new.
    pub fn lock(&self) -> Result<Writer> {
        Writer::open(self, false)
    }

    /// Like [`lock`](Self::lock), but tolerates a lost or damaged generation file; see
    /// [`Writer::is_salvaged`].
    pub fn lock_to_rebuild(&self) -> Result<Writer> {
        if let Err(error @ Error::NoArchive(_)) = self.generation() {
            return Err(error);
        }
        Writer::open(self, true)
    }

    /// Whether `file` is a container without checksums. One that cannot be read is not: its reader
    /// will say why.
    pub fn lacks_checksums(&self, file: &FileEntry) -> bool {
        let mut header = Header::default();
        let read =
            fs::File::open(self.path(file)).and_then(|mut file| file.read_exact(&mut header));
        read.is_ok() && is_frame_0(&header)
    }

    /// The current generation and a mapping of each of its files. The mappings survive any commit.
    pub fn pin(&self) -> Result<(Generation, Vec<Bytes>)> {
        loop {
            let stamp = self.stamp()?;
            let generation = self.generation()?;
            let contents: Result<Vec<Bytes>> = generation
                .files
                .iter()
                .map(|file| Bytes::map(&self.path(file), Access::Normal))
                .collect();
            // Retry if a concurrent commit may have deleted one of the files.
            if contents.is_ok() || self.stamp()? == stamp {
                return Ok((generation, contents?));
            }
        }
    }

    /// The path of `file`.
    pub fn path(&self, file: &FileEntry) -> PathBuf {
        self.folder(file.tier).join(&file.name)
    }

    pub(crate) fn generation_path(&self) -> PathBuf {
        self.root.join(generation::NAME)
    }

    pub(crate) fn folder(&self, tier: Tier) -> PathBuf {
        self.root.join(tier.name())
    }

    /// The serial number and name of each data file in a tier's folder, committed or not, in order.
    pub(crate) fn files_on_disk(&self, tier: Tier) -> Result<Vec<(u64, String)>> {
        let folder = self.folder(tier);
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
