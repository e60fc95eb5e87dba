//! `DATA_DIR/watches/`: a folder and a lock for each saved search.
//!
//! No generation can list a file in it, so publish, pull and the writer never touch it.

use std::fs::{self};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use klmcp_datadir::{DataDir, Error as FileError, Lock, create_private_folder, remove, rename};

use crate::maildir::names;
use crate::{Error, Result};

const MAX_NAME_BYTES: usize = 64;

pub(super) struct WatchDirectory {
    root: PathBuf,
}

impl WatchDirectory {
    pub(super) fn of(dir: &DataDir) -> Self {
        Self { root: dir.root().join("watches") }
    }

    pub(super) fn names(&self) -> Result<Vec<String>> {
        if !self.root.exists() {
            return Ok(Vec::new());
        }
        let all = names(&self.root)?.into_iter().filter_map(|name| name.into_string().ok());
        let mut found: Vec<String> = all.filter(|name| self.existing(name).is_ok()).collect();
        found.sort();
        Ok(found)
    }

    /// The folder of an existing search.
    pub(super) fn existing(&self, name: &str) -> Result<PathBuf> {
        let folder = self.folder(name)?;
        if folder.is_dir() { Ok(folder) } else { Err(Error::NoSuchSearch(name.to_owned())) }
    }

    pub(super) fn check_free(&self, name: &str) -> Result<()> {
        if self.folder(name)?.exists() { Err(Error::SearchExists(name.to_owned())) } else { Ok(()) }
    }

    /// Takes the lock for changing or running a search. The lock file is never deleted, or two
    /// processes could lock different files of that name.
    pub(super) fn lock(&self, name: &str) -> Result<Lock> {
        let path = self.folder(name)?.with_extension("lock");
        self.check_private()?;
        Lock::take(&path)?.ok_or_else(|| Error::SearchBusy(name.to_owned()))
    }

    /// Creates a search atomically: it appears only after `fill` has written its whole folder.
    pub(super) fn add(&self, name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        create_private_folder(&self.root)?;
        let _lock = self.lock(name)?;
        self.check_free(name)?;
        let draft = self.aside(name)?;
        create_private_folder(&draft)?;
        fill(&draft)?;
        Ok(rename(&draft, &self.folder(name)?)?)
    }

    pub(super) fn remove(&self, name: &str) -> Result<()> {
        let folder = self.existing(name)?;
        let _lock = self.lock(name)?;
        let aside = self.aside(name)?;
        rename(&folder, &aside)?;
        Ok(remove(&aside)?)
    }

    /// A free temporary path for a folder that is being created or deleted.
    fn aside(&self, name: &str) -> Result<PathBuf> {
        let path = self.folder(name)?.with_extension("part");
        if path.exists() {
            remove(&path)?;
        }
        Ok(path)
    }

    fn folder(&self, name: &str) -> Result<PathBuf> {
        let is_plain = name.len() <= MAX_NAME_BYTES
            && name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if is_plain { Ok(self.root.join(name)) } else { Err(Error::BadSearchName(name.to_owned())) }
    }

    /// Fails unless only we can write here, since these files name commands that we run.
    fn check_private(&self) -> Result<()> {
        let found = fs::metadata(&self.root).map_err(FileError::io(&self.root))?;
        // SAFETY: `geteuid` takes no argument and cannot fail.
        #[allow(unsafe_code)]
        let user = unsafe { libc::geteuid() };
        let is_ours = found.uid() == user && found.mode() & 0o022 == 0;
        if is_ours { Ok(()) } else { Err(Error::SearchesNotPrivate(self.root.clone())) }
    }
}
