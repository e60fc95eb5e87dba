//! Gives an archive of release 0.1.0 its checksums and its graph tier.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use klmcp_datadir::{DataDir, Error, FileEntry, FileReader, FileWriter, Result, Tier, Writer};

/// Old files stay until the next commit, so this is about the room that an upgrade needs.
const COMMIT_BYTES: u64 = 1 << 30;

/// The extensions of the git trees' files. The catalog has the names of the others in its section
/// [`NAMES`], so they change together. No other file of that release names another.
const TREE_FILES: [&str; 2] = [".commits", ".trees"];
const NAMES: &str = "segments";

/// Takes the writer lock. Each file without checksums is then checked whole and replaced with a copy
/// that has them, so that the writer never reads an unchecked byte. A graph tier that is missing or
/// outdated is built.
pub(crate) fn lock(dir: &DataDir) -> crate::Result<Writer> {
    let mut writer = dir.lock()?;
    upgrade(dir, &mut writer, |files| {
        files.iter().try_for_each(|file| dir.check(file))?;
        Ok(true)
    })?;
    if crate::graph::rebuild_if_outdated(&mut writer)? && !is_replica(&mut writer) {
        writer.commit()?;
    }
    Ok(writer)
}

/// Takes the lock for a rebuild, which drops the index and deals with damage itself. So only the
/// sound files of the store are upgraded.
pub(crate) fn lock_to_rebuild(dir: &DataDir) -> Result<Writer> {
    let mut writer = dir.lock_to_rebuild()?;
    if !writer.is_salvaged() {
        upgrade(dir, &mut writer, |files| {
            Ok(files.iter().all(|file| file.tier == Tier::Store && dir.check(file).is_ok()))
        })?;
    }
    Ok(writer)
}

/// A commit of its own would end a replica's pulls, so none is made for upkeep alone.
pub(crate) fn is_replica(writer: &mut Writer) -> bool {
    writer.pending().origin.is_some()
}

fn upgrade(
    dir: &DataDir,
    writer: &mut Writer,
    is_wanted: impl Fn(&[FileEntry]) -> Result<bool>,
) -> Result<()> {
    let is_of_trees = |file: &FileEntry| TREE_FILES.iter().any(|end| file.name.ends_with(end));
    let (mut trees, mut others): (Vec<FileEntry>, Vec<FileEntry>) =
        writer.pending().files.iter().cloned().partition(is_of_trees);
    trees.sort_by_key(|file| file.name.ends_with(TREE_FILES[1]));
    // Readers may have to check old metadata whole, so it goes first.
    others.sort_by_key(|file| file.tier != Tier::Metadata);

    let may_commit = !is_replica(writer);
    let mut uncommitted: u64 = 0;
    for group in others.chunks(1).chain([&*trees]) {
        if !group.iter().any(|file| dir.lacks_checksums(file)) || !is_wanted(group)? {
            continue;
        }
        let mut new_names = BTreeMap::new();
        for file in group {
            let new = copy_with_checksums(dir, writer, file, &new_names)?;
            new_names.insert(file.name.clone(), name(&new));
            uncommitted += file.size;
        }
        if may_commit && uncommitted >= COMMIT_BYTES {
            writer.commit()?;
            uncommitted = 0;
        }
    }
    if may_commit && uncommitted > 0 { writer.commit() } else { Ok(()) }
}

fn copy_with_checksums(
    dir: &DataDir,
    writer: &mut Writer,
    file: &FileEntry,
    new_names: &BTreeMap<String, String>,
) -> Result<PathBuf> {
    let old = dir.path(file);
    let new = writer.new_file(file.tier, file.name.rsplit('.').next().unwrap_or_default());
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
    writer.replace(file.tier, &[old], &new)?;
    Ok(new)
}

fn renamed(json: &[u8], new_names: &BTreeMap<String, String>) -> serde_json::Result<Vec<u8>> {
    let names: Vec<String> = serde_json::from_slice(json)?;
    let names: Vec<_> = names.iter().map(|name| new_names.get(name).unwrap_or(name)).collect();
    serde_json::to_vec(&names)
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
