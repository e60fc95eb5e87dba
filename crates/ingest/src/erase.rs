//! Erases mail that was purged, edited out or taken down, from every file that holds it.
//!
//! A copy keeps its bytes in the store until the index has no trace of it. So the store itself
//! shows what work is left, and the next writer finishes an interrupted erasure.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashSet;
use klmcp_datadir::{DataDir, Generation, RecordId, Tier, Writer};
use klmcp_mail::Mail;
use klmcp_metadata::Index;
use klmcp_store::{BlobId, Place, Redactions, Store, StoredCopy};

use crate::merge::{merge_index, merge_store, open_metadata};
use crate::segment::open_store;
use crate::withdrawn::{FILE_EPOCH, Withdrawn, confined};
use crate::{Ingest, Progress, Result, marks, upgrade};

impl Ingest<'_> {
    /// Finishes an erasure that was interrupted, or that an earlier release left undone. Every job
    /// that writes does this too. Returns the git blob id of each copy that it erased.
    pub fn finish_erasure(&self) -> Result<Vec<[u8; 20]>> {
        match self.dir.generation() {
            Ok(generation) if generation.clean_since.is_some() => Ok(Vec::new()),
            Err(klmcp_datadir::Error::NoArchive(_)) => Ok(Vec::new()),
            _ => self.erase(&mut self.lock_existing()?),
        }
    }

    /// Erases all mail that was purged, edited out or redacted. Only the segments that hold any
    /// are rewritten, one per commit.
    pub(crate) fn erase(&self, writer: &mut Writer) -> Result<Vec<[u8; 20]>> {
        if writer.pending().clean_since.is_some() {
            return Ok(Vec::new());
        }
        let store = open_store(writer)?;
        let withdrawn = Withdrawn::load(writer, &store)?;
        let copies = to_erase(&store, &withdrawn)?;
        let in_index = segments_with_traces(&store, &open_metadata(writer)?, &copies)?;
        let records: BTreeSet<RecordId> = copies.iter().map(|copy| copy.id).collect();
        let holds_any = |ids: &Range<u32>| {
            records.range(RecordId(ids.start)..RecordId(ids.end)).next().is_some()
        };
        let segments = store.segment_ids().into_iter().enumerate();
        let in_store: Vec<usize> =
            segments.filter(|(_, ids)| holds_any(ids)).map(|(number, _)| number).collect();
        let blobs = copies.iter().map(|copy| copy.blob.0).collect();
        // Unmap the files, or the replaced ones would keep their disk space.
        drop(store);

        let steps = (in_index.len() + in_store.len()) as u64;
        if steps == 0 && upgrade::is_replica(writer) {
            return Ok(Vec::new());
        }
        (self.progress)(Progress::Found { name: "erasing", steps });
        // The vectors go first, since the store no longer shows what is left once it is done.
        if self.forget_in_vectors(writer, &records)? {
            writer.commit()?;
        }
        for number in in_index {
            merge_index(writer, number..number + 1)?;
            writer.commit()?;
            (self.progress)(Progress::Done(1));
        }
        for number in in_store {
            merge_store(writer, number..number + 1, &withdrawn, &records)?;
            writer.commit()?;
            (self.progress)(Progress::Done(1));
        }
        writer.pending().clean_since = Some(writer.pending().number + 1);
        writer.commit()?;
        Ok(blobs)
    }
}

/// Whether the files of `generation` hold mail that was purged, edited out or taken down. It only
/// reads, and needs no lock.
pub fn has_pending_erasure(dir: &DataDir, generation: &Generation) -> Result<bool> {
    if generation.clean_since.is_some() {
        return Ok(false);
    }
    let paths = |extension: &str| dir.paths(generation, Tier::Store, extension);
    let store = Store::open(&paths(klmcp_store::EXTENSION))?;
    let withdrawn = Withdrawn::new(Redactions::open(&paths(Redactions::EXTENSION))?, &store)?;
    Ok(!to_erase(&store, &withdrawn)?.is_empty())
}

/// The numbers of the index's segments that hold anything of these hidden copies.
pub(crate) fn segments_with_traces(
    store: &Store,
    metadata: &Index,
    copies: &[StoredCopy<'_>],
) -> Result<BTreeSet<usize>> {
    let mut reader = store.reader();
    let mut numbers = BTreeSet::new();
    for copy in copies {
        numbers.extend(metadata.segments_with_traces(&Mail::parse(reader.skim(copy.id)?))?);
    }
    Ok(numbers)
}

/// The hidden copies whose bytes must be erased: all except those of an ordinary removal (a `d`
/// commit), which upstream keeps too.
fn to_erase<'a>(store: &'a Store, withdrawn: &Withdrawn) -> Result<Vec<StoredCopy<'a>>> {
    let rows: HashSet<(&str, BlobId, Place)> =
        store.each_removal().collect::<klmcp_store::Result<_>>()?;
    // A `d` commit is recorded after its mail; only a rewrite is recorded at the mail's own place.
    let must_erase = |&StoredCopy { list, blob, place, .. }: &StoredCopy<'_>| {
        place.epoch == FILE_EPOCH
            || withdrawn.removals.is_taken_down(blob)
            || [place, confined(place)].iter().any(|&place| rows.contains(&(list, blob, place)))
            || withdrawn.removals.has_mark(list, marks::to_erase(blob))
    };
    let mut copies = Vec::new();
    for copy in store.copies() {
        let copy = copy?;
        if !copy.is_erased && withdrawn.hides(&copy) && must_erase(&copy) {
            copies.push(copy);
        }
    }
    Ok(copies)
}
