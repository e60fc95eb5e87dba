//! The unit of commit: one segment of the store and of each tier, written together.

use std::path::PathBuf;

use klmcp_datadir::{RecordId, Tier, Writer};
use klmcp_store::{BlobId, Place, Removals, SegmentWriter, Store};
use rayon::prelude::*;

use crate::batch::Batch;
use crate::indexer::Indexer;
use crate::parsed::Parsed;
use crate::withdrawn::{FILE_EPOCH, Withdrawn};
use crate::{Report, Result, marks};

pub(crate) struct Segment {
    store: SegmentWriter,
    store_path: PathBuf,
    earlier: Store,
    indexer: Indexer,
    /// The removals that this segment brings, which may cancel copies that are indexed already.
    new_removals: Removals,
    /// Whether any of those removals requires an erasure.
    must_erase: bool,
}

impl Segment {
    pub(crate) fn new(writer: &mut Writer) -> Result<Self> {
        let indexer = Indexer::new(writer)?;
        let store_path = writer.new_file(Tier::Store, klmcp_store::EXTENSION);
        let earlier = open_store(writer)?;
        let store = SegmentWriter::create(&store_path, earlier.next_id())?
            .setting_aside(klmcp_mail::transport_fields);
        Ok(Self {
            store,
            store_path,
            earlier,
            indexer,
            new_removals: Removals::default(),
            must_erase: false,
        })
    }

    pub(crate) fn is_full(&self, max_copies: usize) -> bool {
        self.indexer.is_full(max_copies)
    }

    /// Stores the batch, and indexes the copies that are not withdrawn. Withdrawn copies are stored
    /// without their bytes.
    pub(crate) fn add(
        &mut self,
        list: &str,
        batch: &mut Batch,
        parsed: Vec<Parsed>,
        withdrawn: &mut Withdrawn,
        report: &mut Report,
    ) -> Result<()> {
        for &(blob, place) in &batch.removals {
            self.record(list, blob, place, withdrawn);
            self.new_removals.insert(list, blob, place);
            // Always erase a file's copy: we don't record whether a purge or a `d`
            // commit removed it.
            self.must_erase |= place.epoch == FILE_EPOCH;
        }
        for &(mark, place) in &batch.marks {
            self.record(list, mark, place, withdrawn);
        }
        self.must_erase |= batch.must_erase;
        report.removals += batch.removals.len() as u64;
        report.copies += batch.copies.len() as u64;

        let allow = |parsed: Parsed| (!withdrawn.forbids(&parsed.mail)).then_some(parsed);
        let allowed: Vec<Option<Parsed>> = parsed.into_par_iter().map(allow).collect();
        let like = |parsed: &Option<Parsed>| {
            parsed.as_ref().map_or(Ok(None), |it| self.indexer.shown_copy(it))
        };
        let likes: Vec<Option<RecordId>> = allowed.iter().map(like).collect::<Result<_>>()?;
        let mut live: Vec<(RecordId, Parsed)> = Vec::with_capacity(allowed.len());
        let ids = (self.store.next_id().0..=u32::MAX).map(RecordId);
        for ((copy, parsed), id) in batch.copies.iter_mut().zip(allowed).zip(ids) {
            match parsed {
                Some(parsed) if withdrawn.cancels(list, copy.blob, copy.place) => {
                    if withdrawn.removals.is_removed_by_inbox(list, copy.blob, copy.place) {
                        for mark in marks::of_removed(&parsed.mail) {
                            self.record(list, mark, copy.place, withdrawn);
                        }
                    }
                    copy.raw.clear();
                }
                Some(parsed) => live.push((id, parsed)),
                None => {
                    withdrawn.redact(copy.blob);
                    copy.raw.clear();
                    report.redacted += 1;
                }
            }
        }
        let (stored, indexed) = rayon::join(
            || self.store.append_sharing(list, &batch.copies, &likes, &self.earlier),
            || self.indexer.add(live, report),
        );
        stored?;
        indexed
    }

    fn record(&mut self, list: &str, id: BlobId, place: Place, withdrawn: &mut Withdrawn) {
        self.store.remove(list, id, place);
        withdrawn.removals.insert(list, id, place);
    }

    pub(crate) fn commit(mut self, withdrawn: &mut Withdrawn, writer: &mut Writer) -> Result<()> {
        self.store.finish()?;
        let mut paths = writer.paths(Tier::Store, klmcp_store::EXTENSION);
        paths.push(self.store_path.clone());
        let store = Store::open(&paths)?;
        self.indexer.withdraw(&store, &self.new_removals)?;
        // Write the index tiers while the store's file is being synced.
        let mut files: Result<Vec<(Tier, PathBuf)>> = Ok(Vec::new());
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| files = self.indexer.write(&store, withdrawn));
            writer.add(Tier::Store, &self.store_path)
        })?;
        files?.iter().try_for_each(|(tier, path)| writer.add(*tier, path))?;
        crate::graph::follow_index(writer)?;
        crate::vectors::follow_index(writer)?;
        withdrawn.save(writer)?;
        if self.must_erase {
            writer.pending().clean_since = None;
        }
        Ok(writer.commit()?)
    }
}

/// Opens the store, including the segments that are not committed yet.
pub(crate) fn open_store(writer: &Writer) -> Result<Store> {
    Ok(Store::open(&writer.paths(Tier::Store, klmcp_store::EXTENSION))?)
}
