//! Every change to the disk, in one place, so that each has a failpoint.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[cfg(feature = "failpoints")]
use crate::failpoint;
use crate::{Error, Result};

/// A file being written in an external format. Our own use a [`FileWriter`](crate::FileWriter).
#[derive(Debug)]
pub struct NewFile {
    path: PathBuf,
    file: File,
}

impl NewFile {
    /// Creates a file at `path`. Fails if one exists, because readers may have it mapped.
    pub fn create(path: &Path) -> Result<Self> {
        let file = change(path, || File::create_new(path))?;
        Ok(Self { path: path.to_owned(), file })
    }

    /// Opens a file for appending, or creates it. No generation may list the file.
    pub fn append(path: &Path) -> Result<Self> {
        let file = change(path, || File::options().append(true).create(true).open(path))?;
        Ok(Self { path: path.to_owned(), file })
    }

    /// Syncs the file and renames it to `path`.
    pub fn finish_as(self, path: &Path) -> Result<()> {
        sync(&self.path)?;
        rename(&self.path, path)
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        #[cfg(feature = "failpoints")]
        failpoint::pass(&self.path)?;
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Replaces `path` atomically: after a crash it has either the old contents or the new.
pub fn replace_file(path: &Path, contents: &[u8]) -> Result<()> {
    let draft = path.with_extension("new");
    change(&draft, || fs::write(&draft, contents))?;
    sync(&draft)?;
    rename(&draft, path)
}

/// Moves a file or folder, then syncs the destination's parent, which is created if needed.
pub fn rename(from: &Path, to: &Path) -> Result<()> {
    let folder = to.parent().unwrap_or(to);
    if !folder.exists() {
        change(folder, || fs::create_dir_all(folder))?;
    }
    change(to, || fs::rename(from, to))?;
    sync(folder)
}

/// Hard-links a durable file, or copies it if the file system cannot link.
pub(crate) fn link(from: &Path, to: &Path) -> Result<()> {
    change(to, || {
        fs::hard_link(from, to).or_else(|_| {
            let mut copy = File::create_new(to)?;
            io::copy(&mut File::open(from)?, &mut copy)?;
            copy.sync_all()
        })
    })
}

/// Makes a file's contents, or a folder's names, durable.
pub(crate) fn sync(path: &Path) -> Result<()> {
    change(path, || File::open(path)?.sync_all())
}

/// Deletes a file, or a folder with all that is in it.
pub fn remove(path: &Path) -> Result<()> {
    change(path, || if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) })
}

pub(crate) fn change<T>(path: &Path, action: impl FnOnce() -> io::Result<T>) -> Result<T> {
    #[cfg(feature = "failpoints")]
    failpoint::pass(path).map_err(Error::io(path))?;
    action().map_err(Error::io(path))
}
