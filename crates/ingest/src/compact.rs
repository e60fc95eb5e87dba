//! Compaction: merges segments as far as allowed, and erases mail that was removed or taken down.

use std::fmt;
use std::ops::Range;

use klmcp_datadir::Writer;

use crate::merge::{erasable, index_sizes, merge_index, merge_store, open_metadata, store_sizes};
use crate::segment::open_store;
use crate::withdrawn::Withdrawn;
use crate::{Ingest, Progress, Result};

/// What a compaction did. Each pair is before and after.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compaction {
    /// The copies of mail whose bytes were erased.
    pub erased: u64,
    /// The segments of each index tier.
    pub segments: [usize; 2],
    /// The size of the archive's files.
    pub bytes: [u64; 2],
}

impl Ingest<'_> {
    /// Merges into the fewest segments, and erases each withdrawn copy down to its blob id
    /// and origin. It commits one segment at a time, so it needs little disk space and may
    /// be interrupted.
    pub fn compact(&self) -> Result<Compaction> {
        let mut writer = self.lock_existing()?;
        let mut done = Compaction::default();
        (done.segments[0], done.bytes[0]) = measure(&mut writer);
        self.compact_index(&mut writer)?;
        if crate::graph::merge_from(&mut writer, 0)? {
            writer.commit()?;
        }
        done.erased = self.compact_store(&mut writer)?;
        if done.erased > 0 {
            // This stops the next publish from keeping the old files for a grace period.
            writer.pending().clean_since = None;
        }
        self.erase(&mut writer)?;
        self.train_if_due(&mut writer)?;
        crate::tree::compact(&mut writer)?;
        (done.segments[1], done.bytes[1]) = measure(&mut writer);
        Ok(done)
    }

    fn compact_index(&self, writer: &mut Writer) -> Result<()> {
        let metadata: klmcp_metadata::Index = open_metadata(writer)?;
        let sizes = index_sizes(&metadata);
        let mut runs = self.index_policy().fewest(&sizes);
        runs.retain(|run| run.len() > 1 || metadata.holds_removed(run.start));
        // Unmap the files, or the replaced ones would keep their disk space.
        drop(metadata);
        let steps = |run: &Range<usize>| sizes[run.clone()].iter().sum::<usize>() as u64;
        (self.progress)(Progress::Found { name: "index", steps: runs.iter().map(steps).sum() });
        // Merge from the last run back, so that the indexes of earlier segments stay valid.
        for run in runs.iter().rev() {
            merge_index(writer, run.clone())?;
            writer.commit()?;
            (self.progress)(Progress::Done(steps(run)));
        }
        Ok(())
    }

    fn compact_store(&self, writer: &mut Writer) -> Result<u64> {
        let store = open_store(writer)?;
        let withdrawn = Withdrawn::load(writer, &store)?;
        let ids = store.segment_ids();
        let runs = self.store_policy().fewest(&store_sizes(&store));
        (self.progress)(Progress::Found { name: "store", steps: store.next_id().0.into() });
        drop(store);
        let mut erased: u64 = 0;
        for run in runs.into_iter().rev() {
            let steps: usize = ids[run.clone()].iter().map(Range::len).sum();
            let due = erasable(writer, run.clone(), &withdrawn)?;
            if run.len() > 1 || !due.is_empty() {
                merge_store(writer, run, &withdrawn, &due)?;
                writer.commit()?;
                erased += due.len() as u64;
            }
            (self.progress)(Progress::Done(steps as u64));
        }
        Ok(erased)
    }
}

fn measure(writer: &mut Writer) -> (usize, u64) {
    let segments = klmcp_metadata::segment_files(writer.pending()).count();
    (segments, writer.pending().files.iter().map(|file| file.size).sum())
}

impl fmt::Display for Compaction {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { erased, segments: [before, after], bytes } = self;
        let [old, new] = bytes.map(|bytes| bytes as f64 / 1e6);
        write!(
            formatter,
            "{erased} mails erased; index segments: {before} to {after}; size: {old:.1} to {new:.1} MB"
        )
    }
}
