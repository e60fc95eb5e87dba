//! `N.keys`: cite keys, written once and read in place.
//!
//! | Section | Holds |
//! |---|---|
//! | `keys` | ten bytes for each |
//! | `sha256` | the checksum of those |

use std::path::{Path, PathBuf};

use klmcp_datadir::{Column, FileReader, FileWriter, Format, NewFile, remove};
use sha2::{Digest, Sha256};

use super::record::damage;
use crate::Result;

const FORMAT: Format = Format::new(*b"KEYS", 1);
const EXTENSION: &str = "keys";

pub(super) type Key = [u8; 10];

pub(super) struct KeyFile {
    file: FileReader,
    keys: Column<Key>,
}

impl KeyFile {
    /// Writes the key file `serial`, replacing any that a crash left under that number.
    pub(super) fn write(folder: &Path, serial: u64, keys: &[Key]) -> Result<Self> {
        let draft = folder.join("keys.new");
        if draft.exists() {
            remove(&draft)?;
        }
        let mut file = FileWriter::create(&draft, FORMAT)?;
        file.section("keys", keys)?;
        file.section("sha256", &checksum(keys))?;
        file.finish()?;
        NewFile::append(&draft)?.finish_as(&path(folder, serial))?;
        Self::open(folder, serial)
    }

    pub(super) fn open(folder: &Path, serial: u64) -> Result<Self> {
        let file = FileReader::open(&path(folder, serial), FORMAT).map_err(damage)?;
        Ok(Self { keys: file.column("keys").map_err(damage)?, file })
    }

    pub(super) fn len(&self) -> usize {
        self.keys.len()
    }

    /// Whether the file has `key`. The file must be sorted.
    pub(super) fn has(&self, key: &Key) -> bool {
        self.keys.binary_search(key).is_ok()
    }

    /// All its keys, if they match their checksum.
    pub(super) fn checked(&self) -> Result<&[Key]> {
        if self.file.value::<[u8; 32]>("sha256").map_err(damage)? == checksum(&self.keys) {
            Ok(&self.keys)
        } else {
            Err(damage(self.file.corrupt("its checksum is wrong")))
        }
    }
}

/// Deletes the files that a commit has replaced, or that never were committed.
pub(super) fn sweep(folder: &Path, listed: impl Iterator<Item = u64>) -> Result<()> {
    let listed: Vec<PathBuf> = listed.map(|serial| path(folder, serial)).collect();
    for found in crate::maildir::names(folder)?.iter().map(|name| folder.join(name)) {
        if found.extension() == Some(EXTENSION.as_ref()) && !listed.contains(&found) {
            remove(&found)?;
        }
    }
    Ok(())
}

fn path(folder: &Path, serial: u64) -> PathBuf {
    folder.join(format!("{serial}.{EXTENSION}"))
}

fn checksum(keys: &[Key]) -> [u8; 32] {
    Sha256::digest(keys.as_flattened()).into()
}
