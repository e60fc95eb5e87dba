//! Switching to a generation that was committed elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::generation::serial_of;
use crate::{DataDir, Error, FileEntry, Generation, Result, Tier, Writer, disk};

/// Serial numbers must fit the ten digits of a file name, so that names sort in order.
const MAX_SERIAL: u64 = 10_000_000_000;
/// The maximum number of files in a generation. An archive of all of lore has a few hundred.
const MAX_LISTED: usize = 20_000;
/// The maximum total size, a petabyte, so that sums of sizes cannot overflow.
const MAX_BYTES: u64 = 1 << 50;

impl Generation {
    /// Parses and validates an untrusted generation file. Errors name `path`.
    pub fn from_json(path: &Path, json: &[u8]) -> Result<Self> {
        let generation = Self::decode(path, json)?;
        if generation.files.len() > MAX_LISTED {
            return Err(Error::corrupt(path, format_args!("it lists over {MAX_LISTED} files")));
        }
        let mut serials: BTreeSet<Option<u64>> = BTreeSet::new();
        let mut bytes: u64 = 0;
        for file in &generation.files {
            let serial = serial_of(&file.name);
            bytes = bytes.saturating_add(file.size);
            let is_sound = FileEntry::is_checksum(&file.sha256)
                && serial < Some(generation.next_file)
                && serials.insert(serial)
                && bytes < MAX_BYTES;
            if !is_sound {
                return Err(Error::corrupt(path, format_args!("it is wrong about {}", file.name)));
            }
        }
        if generation.next_file.max(generation.number) < MAX_SERIAL {
            Ok(generation)
        } else {
            Err(Error::corrupt(path, "its counters are out of range"))
        }
    }
}

impl DataDir {
    /// Makes this new folder an archive of `generation`, with symbolic links to the paths that
    /// `place` returns. This lets a generation be tested before it is adopted.
    pub fn link_generation(
        &self,
        generation: &Generation,
        place: impl Fn(&FileEntry) -> PathBuf,
    ) -> Result<()> {
        for folder in Tier::ALL.iter().map(|&tier| self.folder(tier)) {
            disk::change(&folder, || fs::create_dir_all(&folder))?;
        }
        for file in &generation.files {
            let link = self.path(file);
            disk::change(&link, || symlink(std::path::absolute(place(file))?, &link))?;
        }
        let path = self.generation_path();
        disk::change(&path, || fs::write(&path, generation.to_json()?))
    }
}

impl Writer {
    /// Renames the files whose names `incoming` uses for other contents, as a rebuilt archive does,
    /// and commits. `mend` gets a map from old to new paths, to update files that refer to others.
    pub fn rename_conflicting(
        &mut self,
        incoming: &Generation,
        mend: impl FnOnce(&mut Self, &BTreeMap<PathBuf, PathBuf>) -> Result<()>,
    ) -> Result<()> {
        // A salvaged generation has no readers, so nothing needs renaming.
        if self.is_salvaged() {
            return Ok(());
        }
        let wanted: BTreeMap<&str, &FileEntry> =
            incoming.files.iter().map(|file| (file.name.as_str(), file)).collect();
        self.next.next_file = self.next.next_file.max(incoming.next_file);
        let mut moved: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
        for (at, file) in self.next.files.clone().iter().enumerate() {
            if wanted.get(file.name.as_str()).is_some_and(|&other| other != file) {
                let extension: &str = file.name.rsplit('.').next().unwrap_or_default();
                let (old, new) = (self.dir.path(file), self.new_file(file.tier, extension));
                if old.exists() {
                    disk::link(&old, &new)?;
                }
                self.next.files[at].name =
                    new.file_name().unwrap_or_default().display().to_string();
                moved.insert(old, new);
            }
        }
        if moved.is_empty() {
            return Ok(());
        }
        mend(self, &moved)?;
        self.switch()
    }

    /// Commits `incoming` unchanged, including its number, so that a cursor from one replica is
    /// valid on another. `fetched` returns the path of each file that the archive lacks; that
    /// file must be verified and durable, and is linked, not moved. Call
    /// [`rename_conflicting`](Self::rename_conflicting) first.
    pub fn adopt(
        mut self,
        incoming: Generation,
        fetched: impl Fn(&FileEntry) -> Option<PathBuf>,
    ) -> Result<()> {
        // Serial numbers no longer show which files are committed, so `drop` must delete nothing.
        // After a failure, the next writer cleans up.
        self.first_uncommitted = u64::MAX;
        for file in &incoming.files {
            let Some(copy) = fetched(file) else { continue };
            let path = self.dir.path(file);
            if path.exists() {
                disk::remove(&path)?;
            }
            disk::link(&copy, &path)?;
        }
        self.next = incoming;
        self.switch()
    }
}
