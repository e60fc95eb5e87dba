//! Switching to a generation that was committed elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::generation::serial_of;
use crate::{DataDir, Error, FileEntry, Generation, Result, Tier, Writer, disk};

/// File names have ten digits, and sort by them.
const MAX_SERIAL: u64 = 10_000_000_000;
/// All of lore has some hundreds.
const MAX_LISTED: usize = 20_000;
/// A petabyte, so that sizes can be added up.
const MAX_BYTES: u64 = 1 << 50;

impl Generation {
    /// Reads a generation file that a stranger may have written. Errors name `path`.
    pub fn from_json(path: &Path, json: &[u8]) -> Result<Self> {
        let generation = Self::decode(path, json)?;
        if generation.files.len() > MAX_LISTED {
            return Err(Error::corrupt(path, format_args!("it lists over {MAX_LISTED} files")));
        }
        let mut serials: BTreeSet<Option<u64>> = BTreeSet::new();
        let mut bytes: u64 = 0;
        for file in &generation.files {
            let serial: Option<u64> = serial_of(&file.name);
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
    /// Makes this new folder look like an archive of `generation`, by symbolic links to where
    /// `place` says that each file is. So a generation can be tried before it is adopted.
    pub fn mimic(
        &self,
        generation: &Generation,
        place: impl Fn(&FileEntry) -> PathBuf,
    ) -> Result<()> {
        for folder in Tier::ALL.iter().map(|&tier| self.folder(tier)) {
            disk::change(&folder, || fs::create_dir_all(&folder))?;
        }
        for file in &generation.files {
            let link: PathBuf = self.path(file);
            disk::change(&link, || symlink(std::path::absolute(place(file))?, &link))?;
        }
        let path: PathBuf = self.generation_path();
        disk::change(&path, || fs::write(&path, generation.to_json()?))
    }
}

impl Writer {
    /// Frees the names that `incoming` has for other contents, as an archive that was built anew
    /// does, by committing the same archive under new names. `mend` gets each old path with its
    /// new one, for the files that name others.
    pub fn make_way(
        &mut self,
        incoming: &Generation,
        mend: impl FnOnce(&mut Self, &BTreeMap<PathBuf, PathBuf>) -> Result<()>,
    ) -> Result<()> {
        // No reader can open a generation that had to be salvaged.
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
                let (old, new): (PathBuf, PathBuf) =
                    (self.dir.path(file), self.new_file(file.tier, extension));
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

    /// Commits `incoming` as it is, number and all, so that a cursor of one replica is good on the
    /// next. `fetched` says where each file is that the archive lacks; it must have been checked
    /// and made durable, and it stays there too. Call [`make_way`](Self::make_way) first.
    pub fn adopt(
        mut self,
        incoming: Generation,
        fetched: impl Fn(&FileEntry) -> Option<PathBuf>,
    ) -> Result<()> {
        // Serial numbers no longer tell what is committed. After a failure, the next writer sweeps.
        self.first_uncommitted = u64::MAX;
        for file in &incoming.files {
            let Some(copy) = fetched(file) else { continue };
            let path: PathBuf = self.dir.path(file);
            if path.exists() {
                disk::remove(&path)?;
            }
            disk::link(&copy, &path)?;
        }
        self.next = incoming;
        self.switch()
    }
}
