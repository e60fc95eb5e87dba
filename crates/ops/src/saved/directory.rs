//! `DATA_DIR/watches/`: a folder and a lock for each saved search.
//!
//! No generation can name a file in it, so it is out of reach of publish, pull and the writer.

use std::fs::{self, Metadata};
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

    /// The folder of a search that there is.
    pub(super) fn existing(&self, name: &str) -> Result<PathBuf> {
        let folder: PathBuf = self.folder(name)?;
        if folder.is_dir() { Ok(folder) } else { Err(Error::NoSuchSearch(name.to_owned())) }
    }

    pub(super) fn check_free(&self, name: &str) -> Result<()> {
        if self.folder(name)?.exists() { Err(Error::SearchExists(name.to_owned())) } else { Ok(()) }
    }

    /// Needed to change a search or to run it. Its file is never deleted, lest two hold it.
    pub(super) fn lock(&self, name: &str) -> Result<Lock> {
        let path = self.folder(name)?.with_extension("lock");
        self.check_private()?;
        Lock::take(&path)?.ok_or_else(|| Error::SearchBusy(name.to_owned()))
    }

    /// The search appears once `fill` has written all of its folder.
    pub(super) fn add(&self, name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        create_private_folder(&self.root)?;
        let _lock: Lock = self.lock(name)?;
        self.check_free(name)?;
        let draft: PathBuf = self.aside(name)?;
        create_private_folder(&draft)?;
        fill(&draft)?;
        Ok(rename(&draft, &self.folder(name)?)?)
    }

    pub(super) fn remove(&self, name: &str) -> Result<()> {
        let folder: PathBuf = self.existing(name)?;
        let _lock: Lock = self.lock(name)?;
        let aside: PathBuf = self.aside(name)?;
        rename(&folder, &aside)?;
        Ok(remove(&aside)?)
    }

    /// A free place for a folder that is not whole.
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

    /// Whoever can write here chooses commands that we run.
    fn check_private(&self) -> Result<()> {
        let found: Metadata = fs::metadata(&self.root).map_err(FileError::io(&self.root))?;
        // SAFETY: `geteuid` takes no argument and cannot fail.
        #[allow(unsafe_code)]
        let user: u32 = unsafe { libc::geteuid() };
        let is_ours = found.uid() == user && found.mode() & 0o022 == 0;
        if is_ours { Ok(()) } else { Err(Error::SearchesNotPrivate(self.root.clone())) }
    }
}
