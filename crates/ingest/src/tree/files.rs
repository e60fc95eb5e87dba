//! The catalog and the pool's segments, as files of the store.

use std::ops::Range;
use std::path::PathBuf;

use klmcp_datadir::{Tier, Writer};
use klmcp_trees::{CATALOG_EXTENSION, Catalog, SEGMENT_EXTENSION, Trees};

use roaring::{MultiOps, RoaringBitmap};

use crate::{Loss, Result};

/// Opens the trees. The catalog is verified first, because the next one is derived from it.
pub(crate) fn open(writer: &Writer) -> Result<Trees> {
    let Some(path) = writer.paths(Tier::Store, CATALOG_EXTENSION).pop() else {
        return Ok(Trees::default());
    };
    writer.check(&path)?;
    Ok(Trees::open(&path)?)
}

/// Like [`commit`], for a catalog whose trees have other commits than in `old`.
pub(super) fn commit_change(
    writer: &mut Writer,
    old: &Catalog,
    mut catalog: Catalog,
) -> Result<()> {
    let none = RoaringBitmap::new();
    let names = old.trees.iter().chain(&catalog.trees).map(|(tree, _)| &tree.name);
    let changed = names.map(|name| {
        let [before, after] =
            [old, &catalog].map(|it| it.get(name).map_or(&none, |(_, members)| members));
        before ^ after
    });
    crate::graph::follow_trees(writer, &Trees::of(catalog.clone())?, changed.union())?;
    if catalog.trees.is_empty() {
        catalog.segments.clear();
    }
    commit(writer, &catalog)
}

/// Publishes `catalog`, and drops the segments that it does not name.
pub(super) fn commit(writer: &mut Writer, catalog: &Catalog) -> Result<()> {
    keep_only(writer, &catalog.segments)?;
    if *catalog != Catalog::default() {
        let path = writer.new_file(Tier::Store, CATALOG_EXTENSION);
        catalog.write(&path)?;
        writer.add(Tier::Store, &path)?;
    }
    Ok(writer.commit()?)
}

/// Merges from the first segment that is no larger than all later ones together. That at least
/// doubles it, so a commit is rewritten a logarithmic number of times, and as few segments remain.
pub(super) fn merge_if_due(writer: &mut Writer) -> Result<()> {
    let trees = open(writer)?;
    let segments: Vec<Range<u32>> = trees.segment_numbers();
    let end: u32 = segments.last().map_or(0, |last| last.end);
    match segments.iter().position(|numbers| numbers.len() as u32 <= end - numbers.end) {
        Some(start) => merge(writer, &trees, start),
        None => Ok(()),
    }
}

/// Merges the pool into one segment, dropping the commits that are in no tree.
pub(crate) fn compact(writer: &mut Writer) -> Result<()> {
    let trees = open(writer)?;
    let used = trees.catalog().used();
    match &trees.segment_numbers()[..] {
        [] => Ok(()),
        [only] if only.len() as u64 == used.len() => Ok(()),
        _ => merge(writer, &trees, 0),
    }
}

fn merge(writer: &mut Writer, trees: &Trees, start: usize) -> Result<()> {
    trees.catalog().segments[start..].iter().try_for_each(|path| writer.check(path))?;
    let path = writer.new_file(Tier::Store, SEGMENT_EXTENSION);
    let mut catalog = trees.merge(start, &path)?;
    writer.add(Tier::Store, &path)?;
    if catalog.trees.is_empty() {
        catalog.segments.clear();
    }
    commit(writer, &catalog)
}

/// Keeps the newest catalog that is intact along with its segments. A lost generation may leave
/// several, the last truncated by a crash. If none is intact, this fails unless `may_drop`.
pub(crate) fn repair(writer: &mut Writer, may_drop: bool) -> Result<Option<Loss>> {
    let catalogs = writer.paths(Tier::Store, CATALOG_EXTENSION);
    let files_of = |path: &PathBuf| -> Result<Vec<PathBuf>> {
        writer.check(path)?;
        let mut files = Trees::open(path)?.catalog().segments.clone();
        files.iter().try_for_each(|segment| writer.check(segment))?;
        files.push(path.clone());
        Ok(files)
    };
    let mut kept: Vec<PathBuf> = Vec::new();
    for (older, path) in catalogs.iter().enumerate().rev() {
        match files_of(path) {
            Ok(files) => {
                kept = files;
                break;
            }
            Err(error) if error.is_damage() && (may_drop || older > 0) => {}
            Err(error) => return Err(error),
        }
    }
    keep_only(writer, &kept)?;
    Ok((kept.is_empty() && !catalogs.is_empty()).then_some(Loss::Trees))
}

fn keep_only(writer: &mut Writer, kept: &[PathBuf]) -> Result<()> {
    let mut others: Vec<PathBuf> =
        [CATALOG_EXTENSION, SEGMENT_EXTENSION].map(|kind| writer.paths(Tier::Store, kind)).concat();
    others.retain(|path| !kept.contains(path));
    Ok(writer.retire(&others)?)
}
