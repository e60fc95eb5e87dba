//! Merges all that may be merged, and erases what was removed or taken down.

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
    /// Leaves the fewest segments, and of each withdrawn copy nothing but its blob id and origin.
    /// It commits a segment at a time, so it needs little room and may be interrupted.
    pub fn compact(&self) -> Result<Compaction> {
        let mut writer: Writer = self.lock_existing()?;
        let mut done = Compaction::default();
        (done.segments[0], done.bytes[0]) = measure(&mut writer);
        self.compact_index(&mut writer)?;
        done.erased = self.compact_store(&mut writer)?;
        if done.erased > 0 {
            // So that the next publish keeps no older file for a grace period.
            writer.pending().clean_since = None;
        }
        self.erase(&mut writer)?;
        crate::tree::compact(&mut writer)?;
        (done.segments[1], done.bytes[1]) = measure(&mut writer);
        Ok(done)
    }

    fn compact_index(&self, writer: &mut Writer) -> Result<()> {
        let metadata: klmcp_metadata::Index = open_metadata(writer)?;
        let sizes: Vec<usize> = index_sizes(&metadata);
        let mut runs: Vec<Range<usize>> = self.index_policy().fewest(&sizes);
        runs.retain(|run| run.len() > 1 || metadata.holds_removed(run.start));
        // Its mappings would keep each replaced file's room taken.
        drop(metadata);
        let steps = |run: &Range<usize>| sizes[run.clone()].iter().sum::<usize>() as u64;
        (self.progress)(Progress::Found { name: "index", steps: runs.iter().map(steps).sum() });
        // From the last, so that the numbers of the others hold.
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
        let runs: Vec<Range<usize>> = self.store_policy().fewest(&store_sizes(&store));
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
        let [old, new]: [f64; 2] = bytes.map(|bytes| bytes as f64 / 1e6);
        write!(
            formatter,
            "{erased} mails erased; index segments: {before} to {after}; size: {old:.1} to {new:.1} MB"
        )
    }
}
