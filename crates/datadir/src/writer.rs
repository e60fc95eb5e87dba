//! The one writer: the lock, the commit point, and the only code that deletes files.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::generation::file_name;
use crate::{Bytes, DataDir, Error, FileEntry, Generation, Result, Tier};

/// Holds the writer lock, and the generation that the next commit will publish.
#[derive(Debug)]
pub struct Writer {
    dir: DataDir,
    next: Generation,
    /// The system releases the lock with this file, however the process ends.
    _lock: File,
}

impl Writer {
    pub(crate) fn open(dir: &DataDir) -> Result<Self> {
        let mut writer: Self = Self::lock(dir)?;
        match dir.generation() {
            Ok(generation) => writer.next = generation,
            // Published before any mail is stored, so that stored mail without a generation file
            // always means a lost file, and is never swept up as the litter of a crash.
            Err(Error::NoArchive(_)) => writer.publish()?,
            Err(error) => return Err(error),
        }
        writer.sweep()?;
        Ok(writer)
    }

    pub(crate) fn salvage(dir: &DataDir, is_whole: impl Fn(&Path) -> bool) -> Result<Self> {
        let mut writer: Self = Self::lock(dir)?;
        for &tier in Tier::ALL {
            let files: Vec<(u64, String)> = dir.files_on_disk(tier)?;
            for (index, (serial, name)) in files.iter().enumerate() {
                writer.next.next_file = writer.next.next_file.max(serial + 1);
                let path: PathBuf = dir.folder(tier).join(name);
                // Only the newest file can be one that a crash cut short. Any other is kept
                // whatever its state, so that damage is reported and no mail is swept away.
                if tier == Tier::Store && (index + 1 < files.len() || is_whole(&path)) {
                    writer.add(tier, &path)?;
                }
            }
        }
        Ok(writer)
    }

    fn lock(dir: &DataDir) -> Result<Self> {
        for folder in Tier::ALL.iter().map(|&tier| dir.folder(tier)) {
            fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        }
        let path: PathBuf = dir.root().join("writer.lock");
        let lock: File = File::create(&path).map_err(Error::io(&path))?;
        lock.try_lock().map_err(|failure| match failure {
            TryLockError::WouldBlock => Error::Locked(dir.root().to_owned()),
            TryLockError::Error(cause) => Error::io(&path)(cause),
        })?;
        Ok(Self { dir: dir.clone(), next: Generation::empty(), _lock: lock })
    }

    /// The generation as the next commit will publish it.
    pub fn pending(&mut self) -> &mut Generation {
        &mut self.next
    }

    /// As [`DataDir::paths`], including the files added since the last commit.
    pub fn paths(&self, tier: Tier, extension: &str) -> Vec<PathBuf> {
        self.dir.paths(&self.next, tier, extension)
    }

    /// A path in `tier` that no file has. `extension` consists of ASCII letters and digits.
    pub fn new_file(&mut self, tier: Tier, extension: &str) -> PathBuf {
        let name: String = file_name(self.next.next_file, extension);
        self.next.next_file += 1;
        self.dir.folder(tier).join(name)
    }

    /// Makes a finished file from [`new_file`](Self::new_file) durable, and part of the next commit.
    pub fn add(&mut self, tier: Tier, path: &Path) -> Result<()> {
        sync(path)?;
        let bytes: Bytes = Bytes::map(path)?;
        self.next.files.push(FileEntry {
            tier,
            name: path.file_name().unwrap_or_default().display().to_string(),
            size: bytes.len() as u64,
            sha256: data_encoding::HEXLOWER.encode(&Sha256::digest(&*bytes)),
        });
        Ok(())
    }

    /// Publishes the next generation, and deletes every file of ours that it does not list.
    pub fn commit(&mut self) -> Result<()> {
        for &tier in Tier::ALL {
            sync(&self.dir.folder(tier))?;
        }
        self.next.number += 1;
        self.publish()?;
        self.sweep()
    }

    fn publish(&self) -> Result<()> {
        let path: PathBuf = self.dir.generation_path();
        let draft: PathBuf = path.with_extension("new");
        let write = || -> std::io::Result<()> {
            let mut file: File = File::create(&draft)?;
            file.write_all(&serde_json::to_vec_pretty(&self.next)?)?;
            file.sync_all()
        };
        write().map_err(Error::io(&draft))?;
        fs::rename(&draft, &path).map_err(Error::io(&path))?;
        sync(self.dir.root())
    }

    /// A reader that has a swept file open keeps its mapping; one that was about to open it finds
    /// the generation moved, and starts over.
    fn sweep(&self) -> Result<()> {
        let listed: BTreeSet<(Tier, &str)> =
            self.next.files.iter().map(|file| (file.tier, file.name.as_str())).collect();
        for &tier in Tier::ALL {
            for (_, name) in self.dir.files_on_disk(tier)? {
                if !listed.contains(&(tier, name.as_str())) {
                    let path: PathBuf = self.dir.folder(tier).join(name);
                    fs::remove_file(&path).map_err(Error::io(&path))?;
                }
            }
        }
        Ok(())
    }
}

fn sync(path: &Path) -> Result<()> {
    File::open(path).and_then(|file| file.sync_all()).map_err(Error::io(path))
}
