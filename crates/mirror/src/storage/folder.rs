//! Storage in a folder. It goes through `datadir`, so that each step is durable and
//! has a failpoint.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use klmcp_datadir::{Error as FileError, FileEntry, Lock, remove, replace_file};

use super::{Body, OBJECTS, POINTER, Readable, Result, StorageError, StoredPointer, Writable};

pub(super) struct Folder {
    root: PathBuf,
    _lock: Option<Lock>,
}

impl Folder {
    pub(super) fn to_read(root: &Path) -> Self {
        Self { root: root.to_owned(), _lock: None }
    }

    pub(super) fn to_write(root: &Path) -> Result<Self> {
        let objects = root.join(OBJECTS);
        fs::create_dir_all(&objects).map_err(FileError::io(&objects))?;
        let taken = || StorageError::Publishing(root.display().to_string());
        let lock = Lock::take(&root.join("publish.lock"))?.ok_or_else(taken)?;
        let folder = Self { root: root.to_owned(), _lock: Some(lock) };
        // Temporary files of an interrupted publish may hold mail that has since been erased.
        for name in folder.list()?.into_keys() {
            if name.strip_suffix(".new").is_some_and(FileEntry::is_checksum) {
                remove(&objects.join(name))?;
            }
        }
        Ok(folder)
    }
}

impl Readable for Folder {
    fn open(&self, name: &str, from: u64) -> Result<Option<Body<'_>>> {
        let opened: io::Result<File> = File::open(self.root.join(name))
            .and_then(|mut file| file.seek(SeekFrom::Start(from)).map(|_| file));
        match opened {
            Ok(file) => Ok(Some(Body { bytes: Box::new(file), version: None })),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(StorageError::failed(&self.root.display().to_string(), &cause)),
        }
    }
}

impl Writable for Folder {
    fn list(&self) -> Result<BTreeMap<String, u64>> {
        let folder = self.root.join(OBJECTS);
        let describe = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            Ok((entry.file_name().display().to_string(), entry.metadata()?.len()))
        };
        let listed = fs::read_dir(&folder).and_then(|entries| entries.map(describe).collect());
        Ok(listed.map_err(FileError::io(&folder))?)
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        Ok(replace_file(&self.root.join(name), bytes)?)
    }

    /// No comparison is needed: the lock has excluded other publishers since before `old` was read.
    fn swap(&self, _old: Option<&StoredPointer>, new: &[u8]) -> Result<bool> {
        self.put(POINTER, new).map(|()| true)
    }

    fn delete(&self, name: &str) -> Result<()> {
        Ok(remove(&self.root.join(name))?)
    }
}
