//! The one writer: the lock, the commit point, and the only code that deletes files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::generation::{file_name, serial_of, sha256};
use crate::{
    Access, Bytes, DataDir, Error, FileEntry, Generation, Lock, Result, Tier,
    create_private_folder, disk,
};

/// Holds the writer lock, and the generation that the next commit will publish.
///
/// After an error, drop the writer, which deletes its uncommitted files.
#[derive(Debug)]
pub struct Writer {
    pub(crate) dir: DataDir,
    pub(crate) next: Generation,
    /// No generation on disk lists a file with this serial number or a higher one.
    pub(crate) first_uncommitted: u64,
    is_salvaged: bool,
    _lock: Lock,
}

impl Writer {
    pub(crate) fn open(dir: &DataDir, may_salvage: bool) -> Result<Self> {
        let mut writer = Self {
            _lock: lock(dir)?,
            dir: dir.clone(),
            next: Generation::empty(),
            first_uncommitted: u64::MAX,
            is_salvaged: false,
        };
        match dir.generation() {
            Ok(generation) => {
                // Make the generation's rename durable before deleting the files that it replaced.
                disk::sync(dir.root())?;
                writer.next = generation;
                writer.sweep()?;
            }
            // Publish an empty generation before storing any mail. Mail without a generation file
            // then always means that the file was lost, and is never deleted as crash debris.
            Err(Error::NoArchive(_)) => {
                writer.publish()?;
                writer.sweep()?;
            }
            Err(Error::GenerationLost(_) | Error::Corrupt { .. }) if may_salvage => {
                writer.salvage()?;
            }
            Err(error) => return Err(error),
        }
        writer.first_uncommitted = writer.next.next_file;
        Ok(writer)
    }

    fn salvage(&mut self) -> Result<()> {
        self.is_salvaged = true;
        for &tier in Tier::ALL {
            for (serial, name) in self.dir.files_on_disk(tier)? {
                self.next.next_file = self.next.next_file.max(serial + 1);
                if tier == Tier::Store {
                    self.add(tier, &self.dir.folder(tier).join(name))?;
                }
            }
        }
        // There are fewer commits than files, so this number is new and old cursors will not match.
        self.next.number = self.next.next_file;
        Ok(())
    }

    /// Whether the generation file was lost. If so, the store is every file found in its folder, in
    /// the order written, committed or not.
    pub fn is_salvaged(&self) -> bool {
        self.is_salvaged
    }

    /// The generation as the next commit will publish it.
    pub fn pending(&mut self) -> &mut Generation {
        &mut self.next
    }

    /// Like [`DataDir::paths`], including the files added since the last commit.
    pub fn paths(&self, tier: Tier, extension: &str) -> Vec<PathBuf> {
        self.dir.paths(&self.next, tier, extension)
    }

    /// Verifies one of [`paths`](Self::paths) against its checksum. Call this before deriving a new
    /// file from it, or the new file's checksum would hide the damage.
    pub fn check(&self, path: &Path) -> Result<()> {
        let listed: Option<&FileEntry> =
            self.next.files.iter().find(|file| self.dir.path(file) == path);
        self.dir.check(listed.ok_or_else(|| Error::Missing(path.to_owned()))?)
    }

    /// An unused path in `tier`. `extension` must consist of ASCII letters and digits.
    pub fn new_file(&mut self, tier: Tier, extension: &str) -> PathBuf {
        let name = file_name(self.next.next_file, extension);
        self.next.next_file += 1;
        self.dir.folder(tier).join(name)
    }

    /// Makes a finished file from [`new_file`](Self::new_file) durable, and part of the next commit.
    pub fn add(&mut self, tier: Tier, path: &Path) -> Result<()> {
        self.replace(tier, &[], path)
    }

    /// Like [`add`](Self::add), but the new file replaces the files `old`.
    pub fn replace(&mut self, tier: Tier, old: &[PathBuf], path: &Path) -> Result<()> {
        disk::sync(path)?;
        let bytes = Bytes::map(path, Access::Normal)?;
        let name = path.file_name().unwrap_or_default().display().to_string();
        let files: &mut Vec<FileEntry> = &mut self.next.files;
        let place = files.iter().position(|file| old.contains(&self.dir.path(file)));
        files.insert(
            place.unwrap_or(files.len()),
            FileEntry { tier, name, size: bytes.len() as u64, sha256: sha256(&bytes) },
        );
        self.retire(old)
    }

    /// Leaves files out of the next commit.
    pub fn retire(&mut self, old: &[PathBuf]) -> Result<()> {
        for file in self.next.files.extract_if(.., |file| old.contains(&self.dir.path(file))) {
            // Delete uncommitted files now, or a long run would keep the inputs of every merge.
            if serial_of(&file.name) >= Some(self.first_uncommitted) {
                disk::remove(&self.dir.path(&file))?;
            }
        }
        Ok(())
    }

    /// Publishes the next generation, and deletes every file of ours that it does not list.
    pub fn commit(&mut self) -> Result<()> {
        self.next.number += 1;
        self.next.origin = None;
        self.switch()
    }

    pub(crate) fn switch(&mut self) -> Result<()> {
        for &tier in Tier::ALL {
            disk::sync(&self.dir.folder(tier))?;
        }
        // From here on, even a failure may leave the new generation on disk.
        self.first_uncommitted = self.first_uncommitted.max(self.next.next_file);
        self.publish()?;
        self.sweep()
    }

    fn publish(&self) -> Result<()> {
        let path = self.dir.generation_path();
        let json: Vec<u8> = self.next.to_json().map_err(|cause| Error::io(&path)(cause.into()))?;
        disk::replace_file(&path, &json)
    }

    /// Deletes the files that the generation does not list. A reader that has one open keeps its
    /// mapping; a reader that was about to open it sees the new generation and retries.
    fn sweep(&self) -> Result<()> {
        let listed: BTreeSet<&str> =
            self.next.files.iter().map(|file| file.name.as_str()).collect();
        self.remove_files(|_, name| !listed.contains(name))
    }

    fn remove_files(&self, is_litter: impl Fn(u64, &str) -> bool) -> Result<()> {
        for &tier in Tier::ALL {
            for (serial, name) in self.dir.files_on_disk(tier)? {
                if is_litter(serial, &name) {
                    disk::remove(&self.dir.folder(tier).join(name))?;
                }
            }
        }
        Ok(())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // Frees space on a full disk. If this fails, the next writer cleans up.
        self.remove_files(|serial, _| serial >= self.first_uncommitted).ok();
    }
}

fn lock(dir: &DataDir) -> Result<Lock> {
    // The mail may be private.
    create_private_folder(dir.root())?;
    for folder in Tier::ALL.iter().map(|&tier| dir.folder(tier)) {
        fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
    }
    Lock::take(&dir.root().join("writer.lock"))?.ok_or_else(|| Error::Locked(dir.root().to_owned()))
}
