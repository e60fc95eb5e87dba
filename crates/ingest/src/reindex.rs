//! Rebuilds the tiers from the store alone.

use klmcp_store::StoredCopy;

use crate::indexer::Indexer;
use crate::parsed::Parsed;
use crate::repair::repair;
use crate::segment::open_store;
use crate::withdrawn::Withdrawn;
use crate::{Ingest, Progress, Report, Result};

const BATCH_COPIES: usize = 512;

impl Ingest<'_> {
    /// Rebuilds every tier, whatever state they and the generation file are in. Readers keep the
    /// old tiers until the new ones are complete, so the disk must have room for both.
    pub fn reindex(&self) -> Result<Report> {
        self.rebuild(false)
    }

    /// Like [`reindex`](Self::reindex), but drops what is damaged in the store instead of failing,
    /// and lists it in [`Report::losses`].
    pub fn reindex_dropping_damage(&self) -> Result<Report> {
        self.rebuild(true)
    }

    fn rebuild(&self, may_drop: bool) -> Result<Report> {
        let mut writer = crate::upgrade::lock_to_rebuild(self.dir)?;
        let mut report = Report { losses: repair(&mut writer, may_drop)?, ..Report::default() };
        let store = open_store(&writer)?;
        let withdrawn = Withdrawn::load(&writer, &store)?;
        (self.progress)(Progress::Found { name: "store", steps: store.next_id().0.into() });

        let mut copies = store.copies().peekable();
        while copies.peek().is_some() {
            let mut indexer = Indexer::new(&mut writer)?;
            while copies.peek().is_some() && !indexer.is_full(self.segment_copies) {
                let batch = copies.by_ref().take(BATCH_COPIES.min(self.segment_copies));
                let mut batch: Vec<StoredCopy<'_>> = batch.collect::<klmcp_store::Result<_>>()?;
                let steps = batch.len() as u64;
                batch.retain(|copy| !withdrawn.hides(copy));
                report.copies += steps;
                report.removals += steps - batch.len() as u64;
                let mut pending: Vec<&[StoredCopy<'_>]> = vec![&batch];
                while let Some(copies) = pending.pop() {
                    match Parsed::from_store(&store, copies, copies.len() > 1)? {
                        Some(parsed) => indexer.add(parsed, &mut report)?,
                        None => pending.extend(copies.chunks(copies.len().div_ceil(2)).rev()),
                    }
                }
                (self.progress)(Progress::Done(steps));
            }
            indexer.finish(&store, &withdrawn, &mut writer)?;
            self.merge_index_if_due(&mut writer)?;
        }
        crate::graph::derive_all(&mut writer)?;
        self.train(&mut writer, u32::MAX)?;
        // Unmap the store, or the files that the erasure replaces would keep their disk space.
        drop(copies);
        drop(store);
        writer.commit()?;
        report.erased = self.erase(&mut writer)?;
        Ok(report)
    }
}
