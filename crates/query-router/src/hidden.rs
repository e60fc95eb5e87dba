//! Prevents file damage from exposing mail that was removed or taken down.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use klmcp_datadir::{DataDir, FileEntry, Generation, Tier};
use klmcp_store::{Redactions, Store};

use crate::{Result, Snapshot};

/// Verifies the takedowns and removals of `generation`. The metadata tier verifies its own
/// tombstones, except in files too old to have checksums; if anything was withdrawn, those are
/// verified in full here.
pub(crate) fn check(dir: &DataDir, generation: &Generation, store: &mut Store) -> Result<()> {
    let check_old_files = |extension: &str| {
        let is_old = |file: &&FileEntry| {
            has_extension(Path::new(&file.name), extension) && dir.lacks_checksums(file)
        };
        generation.files.iter().filter(is_old).try_for_each(|file| file.check_at(&dir.path(file)))
    };
    check_old_files(Redactions::EXTENSION)?;
    let redactions = Redactions::open(&dir.paths(generation, Tier::Store, Redactions::EXTENSION))?;
    if store.guard_withdrawn(generation, &redactions)? {
        check_old_files(klmcp_metadata::EXTENSION)?;
    }
    Ok(())
}

/// Whether it is certain that nothing has been removed or taken down since `last`, so that `last`
/// may be served in place of a generation that does not open.
pub(crate) fn is_nothing_withdrawn_since(dir: &DataDir, last: &Snapshot) -> bool {
    let Some(paths) = store_files_since(dir, &last.generation) else { return false };
    if paths.iter().any(|path| has_extension(path, Redactions::EXTENSION)) {
        return false;
    }
    let segments: Vec<PathBuf> =
        paths.into_iter().filter(|path| has_extension(path, klmcp_store::EXTENSION)).collect();
    let compare = || -> klmcp_store::Result<bool> {
        let newer = Store::open(&segments)?;
        let mut removals = newer.each_removal().collect::<klmcp_store::Result<BTreeSet<_>>>()?;
        // A merge repeats the removals of its inputs.
        for known in last.store.each_removal() {
            removals.remove(&known?);
        }
        Ok(removals.is_empty())
    };
    compare().unwrap_or(false)
}

/// The store's files that are new since `last`. If the generation file is unreadable, any file in
/// the store's folder may have been committed.
fn store_files_since(dir: &DataDir, last: &Generation) -> Option<Vec<PathBuf>> {
    if let Ok(newest) = dir.generation() {
        let is_new = |file: &&FileEntry| file.tier == Tier::Store && !last.files.contains(file);
        return Some(newest.files.iter().filter(is_new).map(|file| dir.path(file)).collect());
    }
    let known: BTreeSet<PathBuf> = last.files.iter().map(|file| dir.path(file)).collect();
    let found = fs::read_dir(dir.root().join(Tier::Store.name())).ok()?;
    let found: Option<Vec<PathBuf>> = found.map(|entry| Some(entry.ok()?.path())).collect();
    Some(found?.into_iter().filter(|path| !known.contains(path)).collect())
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}
