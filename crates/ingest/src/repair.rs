//! Verifies and repairs the store before the tiers are rebuilt from it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use klmcp_datadir::{DocId, RecordId, Tier, Writer};
use klmcp_store::{Redactions, Store, StoredCopy};
use roaring::RoaringBitmap;

use crate::loss::name;
use crate::merge::{merge_store, open_metadata};
use crate::salvage::Salvage;
use crate::segment::open_store;
use crate::withdrawn::Withdrawn;
use crate::{Loss, Result};

/// Drops all but the store's files from the next commit, and verifies those. Damage is an error
/// unless `may_drop`. After a loss every shard is read again, which restores the missing mail.
pub(crate) fn repair(writer: &mut Writer, may_drop: bool) -> Result<Vec<Loss>> {
    // A damaged file may have lost removals. The old index still shows which copies were hidden.
    let has_index = may_drop && !writer.is_salvaged();
    let shown = has_index.then(|| shown_records(writer).ok()).flatten();
    writer.pending().files.retain(|file| file.tier == Tier::Store);
    let mut losses: Vec<Loss> = Vec::new();
    let mut salvaged: Vec<PathBuf> = Vec::new();
    if writer.is_salvaged() {
        sort_out(writer, &mut losses)?;
    }
    for path in writer.paths(Tier::Store, Redactions::EXTENSION) {
        let read = || Ok(Redactions::open(std::slice::from_ref(&path))?);
        match writer.check(&path).map_err(crate::Error::from).and_then(|()| read()) {
            Err(error) if may_drop && error.is_damage() => {
                writer.retire(&[path])?;
                losses.push(Loss::Takedowns);
            }
            other => drop(other?),
        }
    }
    let paths = writer.paths(Tier::Store, klmcp_store::EXTENSION);
    let mut salvage = Salvage::new(&paths, shown.as_ref());
    let mut next_id = RecordId(0);
    for mut path in paths.iter().cloned() {
        // After a salvage the checksums were computed from these files, so they prove nothing.
        let is_suspect = match writer.check(&path).map_err(crate::Error::from) {
            Err(error) if !(may_drop && error.is_damage()) => return Err(error),
            checked => checked.is_err() || (may_drop && writer.is_salvaged()),
        };
        let has_broken = !is_suspect && salvage.has_broken(&path)?;
        if has_broken && !may_drop {
            return Err(crate::Error::MissingBase(path));
        }
        if is_suspect || has_broken {
            let new = writer.new_file(Tier::Store, klmcp_store::EXTENSION);
            let copies: Option<u64> = salvage.rewrite(&path, &new, next_id)?;
            salvaged.push(new.clone());
            writer.replace(Tier::Store, std::slice::from_ref(&path), &new)?;
            let old = std::mem::replace(&mut path, new);
            match copies {
                Some(0) if has_broken || writer.is_salvaged() => {}
                Some(copies) if has_broken => losses.push(Loss::CrossPosts { path: old, copies }),
                _ => losses.push(Loss::Mail { path: old, copies }),
            }
        }
        let ids = Store::open(std::slice::from_ref(&path))?.segment_ids().pop().unwrap_or_default();
        next_id = RecordId(ids.end);
        if !salvaged.contains(&path) {
            salvage.keeps(ids);
        }
    }
    if let Some(shown) = shown.as_ref().filter(|_| !salvaged.is_empty()) {
        erase_all_but(writer, shown, &salvaged)?;
    }
    if !losses.is_empty() {
        if shown.is_none()
            && losses.iter().any(|loss| matches!(loss, Loss::Mail { .. } | Loss::CrossPosts { .. }))
            && may_drop
        {
            losses.push(Loss::Removals);
        }
        let mut shards = klmcp_store::Shards::of(writer.pending())?;
        shards.positions.clear();
        writer.pending().set_payload(&shards)?;
        writer.pending().clean_since = None;
    }
    losses.extend(crate::tree::repair(writer, may_drop)?);
    Ok(losses)
}

/// The copies of all messages that the index shows. Fails if the index is damaged.
fn shown_records(writer: &Writer) -> Result<RoaringBitmap> {
    let paths = writer.paths(Tier::Metadata, klmcp_metadata::EXTENSION);
    paths.iter().try_for_each(|path| writer.check(path))?;
    let metadata = open_metadata(writer)?;
    let mut records = RoaringBitmap::new();
    for doc in metadata.live() {
        records.extend(metadata.copies(DocId(doc))?.iter().map(|record| record.0));
    }
    Ok(records)
}

/// Erases the copies that are not `shown`. The `salvaged` files are skipped: they are already
/// clean, and have new record ids.
fn erase_all_but(writer: &mut Writer, shown: &RoaringBitmap, salvaged: &[PathBuf]) -> Result<()> {
    let withdrawn = Withdrawn::load(writer, &open_store(writer)?)?;
    for (number, path) in writer.paths(Tier::Store, klmcp_store::EXTENSION).iter().enumerate() {
        let mut hidden = BTreeSet::new();
        for copy in Store::open(std::slice::from_ref(path))?.copies() {
            let StoredCopy { id, is_erased, .. } = copy?;
            hidden.extend((!is_erased && !shown.contains(id.0)).then_some(id));
        }
        if !hidden.is_empty() && !salvaged.contains(path) {
            merge_store(writer, number..number + 1, &withdrawn, &hidden)?;
        }
    }
    Ok(())
}

/// Picks the valid store files when the generation was lost. A crash may have left the inputs of a
/// merge beside its output, and a truncated last file.
fn sort_out(writer: &mut Writer, losses: &mut Vec<Loss>) -> Result<()> {
    losses.push(Loss::Generation);
    let mut kept: BTreeMap<PathBuf, Range<u32>> = BTreeMap::new();
    let newest_first = writer.paths(Tier::Store, klmcp_store::EXTENSION).into_iter().rev();
    for (age, path) in newest_first.enumerate() {
        let store: Result<Store> = Store::open(std::slice::from_ref(&path)).map_err(Into::into);
        match store.map(|store| store.segment_ids().pop().unwrap_or_default()) {
            Err(error) if age == 0 && error.is_damage() => {
                writer.retire(std::slice::from_ref(&path))?;
                losses.push(Loss::Mail { path, copies: None });
            }
            // The caller hits this error again, and decides what to do.
            Err(_) => {}
            Ok(ids)
                if kept.values().any(|newer| newer.start < ids.end && ids.start < newer.end) =>
            {
                // A newer merge covers these ids, even if the range is empty (only removals).
                writer.retire(&[path])?;
            }
            Ok(ids) => drop(kept.insert(path, ids)),
        }
    }
    let by_name: BTreeMap<String, (u32, u32)> =
        kept.iter().map(|(path, ids)| (name(path), (ids.start, ids.end))).collect();
    writer.pending().files.sort_by_key(|file| by_name.get(&file.name).copied());
    Ok(())
}
