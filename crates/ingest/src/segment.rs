//! The unit of commit: one segment of the store and of each tier, written together.

use std::path::PathBuf;

use klmcp_datadir::{RecordId, Tier, Writer};
use klmcp_store::{NewCopy, Removals, SegmentWriter, Store};
use rayon::prelude::*;

use crate::batch::Batch;
use crate::indexer::Indexer;
use crate::parsed::Parsed;
use crate::{Report, Result};

pub(crate) struct Segment {
    store: SegmentWriter,
    store_path: PathBuf,
    indexer: Indexer,
    /// The removals that this segment brings, which may cancel copies that are indexed already.
    new_removals: Removals,
}

impl Segment {
    pub(crate) fn new(writer: &mut Writer) -> Result<Self> {
        let indexer: Indexer = Indexer::new(writer)?;
        let store_path: PathBuf = writer.new_file(Tier::Store, klmcp_store::EXTENSION);
        let store: SegmentWriter = SegmentWriter::create(&store_path, &open_store(writer)?)?;
        Ok(Self { store, store_path, indexer, new_removals: Removals::default() })
    }

    pub(crate) fn is_full(&self, most_copies: usize) -> bool {
        self.indexer.is_full(most_copies)
    }

    /// Stores the whole batch, and indexes the copies that none of `removals` cancels.
    pub(crate) fn add(
        &mut self,
        list: &str,
        batch: &Batch,
        removals: &mut Removals,
        report: &mut Report,
    ) -> Result<()> {
        for &(blob, place) in &batch.removals {
            self.store.remove(list, blob, place);
            self.new_removals.insert(list, blob, place);
            removals.insert(list, blob, place);
        }
        report.removals += batch.removals.len() as u64;
        report.copies += batch.copies.len() as u64;

        let parse = |copy: &NewCopy| {
            let is_live: bool = !removals.cancels(list, copy.blob, copy.place);
            is_live.then(|| Parsed::new(&copy.raw, list, copy.archived))
        };
        let (first, parsed): (klmcp_store::Result<RecordId>, Vec<Option<Parsed>>) = rayon::join(
            || self.store.append(list, &batch.copies),
            || batch.copies.par_iter().map(parse).collect(),
        );
        let numbered = parsed.into_iter().zip(first?.0..=u32::MAX);
        self.indexer.add(
            numbered.filter_map(|(parsed, id)| Some((RecordId(id), parsed?))).collect(),
            report,
        )
    }

    pub(crate) fn commit(mut self, removals: &Removals, writer: &mut Writer) -> Result<()> {
        self.store.finish()?;
        writer.add(Tier::Store, &self.store_path)?;
        let store: Store = open_store(writer)?;
        self.indexer.withdraw(&store, &self.new_removals)?;
        self.indexer.finish(&store, removals, writer)?;
        Ok(writer.commit()?)
    }
}

/// The store, with the segments that are not committed yet.
pub(crate) fn open_store(writer: &Writer) -> Result<Store> {
    Ok(Store::open(&writer.paths(Tier::Store, klmcp_store::EXTENSION))?)
}
