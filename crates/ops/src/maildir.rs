//! Delivers mail to a Maildir, each message only once.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use klmcp_datadir::{Error as FileError, NewFile, create_private_folder, remove};
use klmcp_metadata::CiteKey;

use crate::{Error, Result};

const PARTS: [&str; 3] = ["tmp", "new", "cur"];
/// A file's name is its cite key plus this suffix. Mail readers only append to a name.
const ENDING: &str = ".klmcp";

/// A Maildir that is being delivered to.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let maildir = klmcp_ops::Maildir::create(&folder.path().join("inbox"))?;
/// assert!(maildir.deliver("0123456789abcdef", b"Subject: hello\n\n")?);
/// assert!(!maildir.deliver("0123456789abcdef", b"Subject: hello\n\n")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Maildir {
    root: PathBuf,
    held: Mutex<HashSet<CiteKey>>,
}

impl Maildir {
    /// Opens the Maildir at `path`, or makes one where there is nothing or an empty folder.
    pub fn create(path: &Path) -> Result<Self> {
        // Accept a partial Maildir, as left by a crash or by a copy that skips empty folders.
        let is_part = |name: &OsString| PARTS.iter().any(|part| name == part);
        let is_maildir = path.join("new").is_dir() && path.join("cur").is_dir();
        if !is_maildir && path.exists() && !(path.is_dir() && names(path)?.iter().all(is_part)) {
            return Err(Error::NotMaildir(path.to_owned()));
        }
        PARTS.iter().try_for_each(|part| create_private_folder(&path.join(part)))?;
        let mut held: HashSet<CiteKey> = HashSet::new();
        // List `new` first, so that a mail that moves to `cur` meanwhile is not missed.
        for part in ["new", "cur"] {
            held.extend(names(&path.join(part))?.iter().filter_map(key_in));
        }
        Ok(Self { root: path.to_owned(), held: Mutex::new(held) })
    }

    /// Puts the mail with the cite key `key` into `new/`, whole and durably. False if it was in
    /// `new/` or `cur/` when the Maildir was opened, or has been delivered since.
    pub fn deliver(&self, key: &str, mail: &[u8]) -> Result<bool> {
        let key = CiteKey::parse(key).ok_or_else(|| Error::NotCiteKey(key.to_owned()))?;
        let mut held: MutexGuard<'_, HashSet<CiteKey>> =
            self.held.lock().unwrap_or_else(PoisonError::into_inner);
        if held.contains(&key) {
            return Ok(false);
        }
        let name = format!("{key}{ENDING}");
        let draft = self.root.join("tmp").join(format!("{name}.{}", random()));
        let write = || -> klmcp_datadir::Result<()> {
            let mut file = NewFile::create(&draft)?;
            file.write_all(mail).map_err(FileError::io(&draft))?;
            file.finish_as(&self.root.join("new").join(&name))
        };
        write().inspect_err(|_| drop(remove(&draft)))?;
        Ok(held.insert(key))
    }
}

/// A random suffix, so that a temporary file cannot clash with another writer's or a stale one.
fn random() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ())
}

fn key_in(name: &OsString) -> Option<CiteKey> {
    CiteKey::parse(name.to_string_lossy().split_once(ENDING)?.0)
}

/// The names in a folder.
pub(crate) fn names(folder: &Path) -> Result<Vec<OsString>> {
    let list = || -> io::Result<Vec<OsString>> {
        folder.read_dir()?.map(|entry| Ok(entry?.file_name())).collect()
    };
    Ok(list().map_err(FileError::io(folder))?)
}
