//! Rebuilds the tiers from the store alone.

use klmcp_datadir::{Tier, Writer};
use klmcp_store::{Removals, Store, StoredCopy};

use crate::indexer::Indexer;
use crate::parsed::Parsed;
use crate::segment::open_store;
use crate::{Ingest, Progress, Report, Result};

const BATCH_COPIES: usize = 512;

impl Ingest<'_> {
    /// Rebuilds every tier, whatever state they and the generation file are in. Readers keep the
    /// old tiers until the new ones are complete, so the disk must have room for both.
    pub fn reindex(&self) -> Result<Report> {
        let mut writer: Writer =
            self.dir.lock_to_rebuild(|path| Store::open(&[path.to_owned()]).is_ok())?;
        writer.pending().files.retain(|file| file.tier == Tier::Store);
        let store: Store = open_store(&writer)?;
        let removals: Removals = store.removals()?;
        (self.progress)(Progress::Found { name: "store", steps: store.next_id().0.into() });

        let mut report: Report = Report::default();
        let mut copies = store.copies().peekable();
        while copies.peek().is_some() {
            let mut indexer: Indexer = Indexer::new(&mut writer)?;
            while copies.peek().is_some() && !indexer.is_full(self.segment_copies) {
                let batch = copies.by_ref().take(BATCH_COPIES.min(self.segment_copies));
                let mut batch: Vec<StoredCopy<'_>> = batch.collect::<klmcp_store::Result<_>>()?;
                let steps: u64 = batch.len() as u64;
                batch.retain(|copy| !removals.cancels(copy.list, copy.blob, copy.place));
                report.copies += steps;
                report.removals += steps - batch.len() as u64;
                indexer.add(Parsed::from_store(&store, &batch)?, &mut report)?;
                (self.progress)(Progress::Done(steps));
            }
            indexer.finish(&store, &removals, &mut writer)?;
        }
        writer.commit()?;
        Ok(report)
    }
}
