//! Replaces a run of segments with one. Ids stay as they are, and readers keep their old files.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use klmcp_datadir::{RecordId, Tier, Writer};
use klmcp_mail::Mail;
use klmcp_store::{SegmentWriter, Store, StoredCopy};

use crate::erase::segments_with_traces;
use crate::merge_policy::MergePolicy;
use crate::segment::open_store;
use crate::withdrawn::Withdrawn;
use crate::{Ingest, Result, marks};

/// Caps an index segment at this many times the size that an ingest writes (by default a million
/// messages), because a merge holds a dictionary and tantivy's postings in memory.
const MAX_INDEX_GROWTH: usize = 40;

/// The files of one segment of the index. The n-th of each kind cover the same ids.
const INDEX_FILES: [(Tier, &str); 4] = [
    (Tier::Metadata, klmcp_metadata::EXTENSION),
    (Tier::Metadata, klmcp_metadata::PARQUET_EXTENSION),
    (Tier::Trigram, klmcp_trigram::EXTENSION),
    (Tier::Bm25, klmcp_bm25::EXTENSION),
];

impl Ingest<'_> {
    pub(crate) fn index_policy(&self) -> MergePolicy {
        let full_size = self.segment_copies;
        MergePolicy { full_size, max_size: full_size.saturating_mul(MAX_INDEX_GROWTH) }
    }

    /// Only small store segments merge: their number does not slow reads, and erasing gets slower
    /// with their size.
    pub(crate) fn store_policy(&self) -> MergePolicy {
        MergePolicy { full_size: self.segment_copies, max_size: self.segment_copies }
    }

    /// Merges index segments while any merge is due, and returns whether it merged any.
    pub(crate) fn merge_index_if_due(&self, writer: &mut Writer) -> Result<bool> {
        let mut has_merged = false;
        while let Some(run) = self.index_policy().due(&index_sizes(&open_metadata(writer)?)) {
            merge_index(writer, run)?;
            has_merged = true;
        }
        Ok(has_merged)
    }

    /// Merges store segments while any merge is due, and returns whether it merged any. It also
    /// erases removed mail of which the index has no trace left.
    pub(crate) fn merge_store_if_due(&self, writer: &mut Writer) -> Result<bool> {
        let mut has_merged = false;
        while let Some(run) = self.store_policy().due(&store_sizes(&open_store(writer)?)) {
            let withdrawn = Withdrawn::load(writer, &open_store(writer)?)?;
            let erased = erasable(writer, run.clone(), &withdrawn)?;
            if !erased.is_empty() {
                self.forget_in_vectors(writer, &erased)?;
            }
            merge_store(writer, run, &withdrawn, &erased)?;
            has_merged = true;
        }
        Ok(has_merged)
    }
}

pub(crate) fn open_metadata(writer: &Writer) -> Result<klmcp_metadata::Index> {
    Ok(klmcp_metadata::Index::open(&writer.paths(Tier::Metadata, klmcp_metadata::EXTENSION))?)
}

pub(crate) fn index_sizes(metadata: &klmcp_metadata::Index) -> Vec<usize> {
    metadata.segment_ids().iter().map(Range::len).collect()
}

/// The size of each store segment. One followed by a gap in the ids gets `usize::MAX`, so that
/// it never merges.
pub(crate) fn store_sizes(store: &Store) -> Vec<usize> {
    let ids: Vec<Range<u32>> = store.segment_ids();
    let size = |(number, own): (usize, &Range<u32>)| match ids.get(number + 1) {
        Some(next) if next.start != own.end => usize::MAX,
        _ => own.len(),
    };
    ids.iter().enumerate().map(size).collect()
}

/// Merges a run of index segments, dropping all data of messages that have a tombstone.
pub(crate) fn merge_index(writer: &mut Writer, run: Range<usize>) -> Result<()> {
    let old: [Vec<PathBuf>; 4] = INDEX_FILES.map(|(tier, extension)| {
        writer.paths(tier, extension).into_iter().take(run.end).skip(run.start).collect()
    });
    old.iter().flatten().try_for_each(|path| writer.check(path))?;
    let metadata: klmcp_metadata::Index = open_metadata(writer)?;
    let trigram = klmcp_trigram::Index::open(&old[2])?;
    let bm25 = klmcp_bm25::Index::open(&old[3])?;

    let new: [PathBuf; 4] = INDEX_FILES.map(|(tier, extension)| writer.new_file(tier, extension));
    // Paired so that the two memory-hungry merges never run at the same time.
    let (one, other): (Result<()>, Result<()>) = rayon::join(
        || {
            metadata.merge(run.clone(), &new[0])?;
            Ok(bm25.merge(&new[3], metadata.live())?)
        },
        || {
            metadata.merge_parquet(&old[1], &new[1])?;
            Ok(trigram.merge(&new[2], metadata.live())?)
        },
    );
    one.and(other)?;
    crate::graph::merge_facts(writer, run, &metadata)?;
    for (((tier, _), old), new) in INDEX_FILES.into_iter().zip(&old).zip(&new) {
        writer.replace(tier, old, new)?;
    }
    Ok(())
}

/// The hidden copies in a run of store segments of which the index has no trace. The others must
/// keep their bytes, which a takedown needs to find those traces.
pub(crate) fn erasable(
    writer: &Writer,
    run: Range<usize>,
    withdrawn: &Withdrawn,
) -> Result<BTreeSet<RecordId>> {
    let (store, metadata) = (open_store(writer)?, open_metadata(writer)?);
    let mut records = BTreeSet::new();
    for id in store.segment_ids()[run].iter().cloned().flatten() {
        let copy = store.copy(RecordId(id))?;
        if !copy.is_erased
            && withdrawn.hides(&copy)
            && segments_with_traces(&store, &metadata, &[copy])?.is_empty()
        {
            records.insert(copy.id);
        }
    }
    Ok(records)
}

/// Merges a run of store segments. Those of its copies that are in `erased` lose their bytes, and the
/// later segments that borrow from them are rewritten too.
pub(crate) fn merge_store(
    writer: &mut Writer,
    run: Range<usize>,
    withdrawn: &Withdrawn,
    erased: &BTreeSet<RecordId>,
) -> Result<()> {
    let (store, paths) = (open_store(writer)?, writer.paths(Tier::Store, klmcp_store::EXTENSION));
    let ids: Vec<Range<u32>> = store.segment_ids();
    let own = RecordId(ids[run.start].start)..RecordId(ids[run.end - 1].end);
    let erased: BTreeSet<RecordId> = erased.range(own).copied().collect();
    let borrowers = if erased.is_empty() {
        Vec::new()
    } else {
        store.borrowers(|base| erased.contains(&base))?
    };
    let borrows = |&at: &usize| borrowers.iter().any(|id| ids[at].contains(&id.0));
    let later = (run.end..ids.len()).filter(borrows).map(|at| at..at + 1);
    let runs: Vec<Range<usize>> = [run.clone()].into_iter().chain(later).collect();
    runs.iter().flat_map(|run| &paths[run.clone()]).try_for_each(|path| writer.check(path))?;

    // A failure halfway must not leave a base erased and its borrowers as they were.
    let mut merged: Vec<PathBuf> = Vec::new();
    for run in &runs {
        let new = merged.push_mut(writer.new_file(Tier::Store, klmcp_store::EXTENSION));
        let is_erased = |copy: &StoredCopy<'_>| erased.contains(&copy.id);
        let mut segment =
            store.start_merge(run.clone(), new, klmcp_mail::transport_fields, is_erased)?;
        if merged.len() == 1 {
            mark_removed(&store, &erased, withdrawn, &mut segment)?;
        }
        segment.finish()?;
    }
    for (run, new) in runs.into_iter().zip(&merged) {
        writer.replace(Tier::Store, &paths[run], new)?;
    }
    Ok(())
}

/// Keeps the marks of the `erased` copies that a list has removed.
fn mark_removed(
    store: &Store,
    erased: &BTreeSet<RecordId>,
    withdrawn: &Withdrawn,
    segment: &mut SegmentWriter,
) -> Result<()> {
    let mut reader = store.reader();
    for &id in erased {
        let StoredCopy { list, blob, place, .. } = store.copy(id)?;
        if withdrawn.removals.is_removed_by_inbox(list, blob, place) {
            for mark in marks::of_removed(&Mail::parse(reader.skim(id)?)) {
                segment.remove(list, mark, place);
            }
        }
    }
    Ok(())
}
