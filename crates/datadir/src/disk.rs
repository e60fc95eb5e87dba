//! Every change to the disk, in one place, so that each has a [failpoint](crate::failpoint).

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::{Error, Result, failpoint};

/// A file being written in a format that is not ours. Ours take a [`FileWriter`](crate::FileWriter).
#[derive(Debug)]
pub struct NewFile {
    path: PathBuf,
    file: File,
}

impl NewFile {
    /// Starts a file at `path`, where none may exist: readers may have it mapped.
    pub fn create(path: &Path) -> Result<Self> {
        let file: File = change(path, || File::create_new(path))?;
        Ok(Self { path: path.to_owned(), file })
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        failpoint::pass(&self.path)?;
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Gives `path` new contents: after any crash it has the old ones or the new.
pub fn replace_file(path: &Path, contents: &[u8]) -> Result<()> {
    let draft: PathBuf = path.with_extension("new");
    change(&draft, || fs::write(&draft, contents))?;
    sync(&draft)?;
    change(path, || fs::rename(&draft, path))?;
    path.parent().map_or(Ok(()), sync)
}

/// Makes a file's contents, or a folder's names, durable.
pub(crate) fn sync(path: &Path) -> Result<()> {
    change(path, || File::open(path)?.sync_all())
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    change(path, || fs::remove_file(path))
}

fn change<T>(path: &Path, action: impl FnOnce() -> io::Result<T>) -> Result<T> {
    failpoint::pass(path).and_then(|()| action()).map_err(Error::io(path))
}
