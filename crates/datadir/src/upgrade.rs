//! Giving checksums to the files that release 0.1.0 wrote.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::frame::{Header, is_frame_0};
use crate::{DataDir, Error, FileEntry, FileReader, FileWriter, Result, Tier, Writer};

/// Old files stay until the next commit, so this is about the room that an upgrade needs.
const COMMIT_BYTES: u64 = 1 << 30;

/// The extensions of the git trees' files. The catalog has the names of the others in its section
/// [`NAMES`], so they change together. No other file of that release names another.
const TREE_FILES: [&str; 2] = [".commits", ".trees"];
const NAMES: &str = "segments";

impl DataDir {
    /// Whether `file` is a container without checksums. One that cannot be read is not: its reader
    /// will say why.
    pub fn lacks_checksums(&self, file: &FileEntry) -> bool {
        let mut header = Header::default();
        let read = File::open(self.path(file)).and_then(|mut file| file.read_exact(&mut header));
        read.is_ok() && is_frame_0(&header)
    }
}

impl Writer {
    /// Checks each file without checksums whole, and commits a copy that has them. So the writer
    /// never reads an unchecked byte.
    pub(crate) fn upgrade(&mut self) -> Result<()> {
        self.upgrade_each(|dir, files| {
            files.iter().try_for_each(|file| dir.check(file))?;
            Ok(true)
        })
    }

    /// The same before a rebuild, which drops the tiers and deals with damage itself.
    pub(crate) fn upgrade_sound_store(&mut self) -> Result<()> {
        self.upgrade_each(|dir, files| {
            Ok(files.iter().all(|file| file.tier == Tier::Store && dir.check(file).is_ok()))
        })
    }

    fn upgrade_each(
        &mut self,
        is_wanted: impl Fn(&DataDir, &[FileEntry]) -> Result<bool>,
    ) -> Result<()> {
        let is_of_trees = |file: &FileEntry| TREE_FILES.iter().any(|end| file.name.ends_with(end));
        let (mut trees, mut others): (Vec<FileEntry>, Vec<FileEntry>) =
            self.next.files.iter().cloned().partition(is_of_trees);
        trees.sort_by_key(|file| file.name.ends_with(TREE_FILES[1]));
        // Readers may have to check old metadata whole, so it goes first.
        others.sort_by_key(|file| file.tier != Tier::Metadata);

        // A commit ends a replica's pulls, so there it is left to a command that has more to write.
        let may_commit = self.next.origin.is_none();
        let mut uncommitted: u64 = 0;
        for group in others.chunks(1).chain([&*trees]) {
            if !group.iter().any(|file| self.dir.lacks_checksums(file))
                || !is_wanted(&self.dir, group)?
            {
                continue;
            }
            let mut new_names = BTreeMap::new();
            for file in group {
                let new = self.copy_with_checksums(file, &new_names)?;
                new_names.insert(file.name.clone(), name(&new));
                uncommitted += file.size;
            }
            if may_commit && uncommitted >= COMMIT_BYTES {
                self.commit()?;
                uncommitted = 0;
            }
        }
        if may_commit && uncommitted > 0 { self.commit() } else { Ok(()) }
    }

    fn copy_with_checksums(
        &mut self,
        file: &FileEntry,
        new_names: &BTreeMap<String, String>,
    ) -> Result<PathBuf> {
        let old = self.dir.path(file);
        let new = self.new_file(file.tier, file.name.rsplit('.').next().unwrap_or_default());
        let input = FileReader::open_any(&old)?;
        let mut sections = Vec::new();
        for name in input.section_names() {
            sections.push((name, input.section(name)?));
        }
        // Their order keeps together what is read together.
        sections.sort_by_key(|(_, bytes)| bytes.as_ptr());
        let mut output = FileWriter::create(&new, input.format())?;
        for (name, bytes) in sections {
            if name == NAMES && file.name.ends_with(TREE_FILES[1]) {
                let names = renamed(&bytes, new_names);
                output.section(name, &names.map_err(|cause| Error::corrupt(&old, cause))?)?;
            } else {
                output.section(name, &bytes)?;
            }
        }
        output.finish()?;
        self.replace(file.tier, &[old], &new)?;
        Ok(new)
    }
}

fn renamed(json: &[u8], new_names: &BTreeMap<String, String>) -> serde_json::Result<Vec<u8>> {
    let names: Vec<String> = serde_json::from_slice(json)?;
    let names: Vec<_> = names.iter().map(|name| new_names.get(name).unwrap_or(name)).collect();
    serde_json::to_vec(&names)
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
