//! Merges several segments into one, optionally erasing mail.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use klmcp_datadir::RecordId;

use crate::{Aside, Error, NewCopy, Result, SegmentWriter, Store, StoredCopy};

/// A batch is large enough to train a dictionary and to compress in parallel.
const BATCH_BYTES: usize = 4 << 20;

impl Store {
    /// Writes the whole store as one segment at `path`. Every copy keeps its id and origin, but
    /// those for which `is_erased` returns true lose their bytes.
    ///
    /// Mail is recompressed list by list, so that small batches come to share blocks and no
    /// dictionary retains erased text. `pick` chooses what is [set
    /// aside](SegmentWriter::setting_aside).
    pub fn merge(
        &self,
        path: &Path,
        pick: Aside,
        is_erased: impl Fn(&StoredCopy<'_>) -> bool,
    ) -> Result<()> {
        self.start_merge(0..self.segments.len(), path, pick, is_erased)?.finish()
    }

    /// Like [`merge`](Self::merge), for a `run` of the segments, and leaves the new one open for more
    /// removals. A copy whose base [is erased](Self::borrowers), here or in another run, is made whole.
    pub fn start_merge(
        &self,
        run: Range<usize>,
        path: &Path,
        pick: Aside,
        is_erased: impl Fn(&StoredCopy<'_>) -> bool,
    ) -> Result<SegmentWriter> {
        let own = Self { segments: self.segments[run].to_vec(), ..Self::default() };
        let first = own.copies().next().transpose()?.map_or(own.next_id(), |one| one.id).0;
        let mut by_list: BTreeMap<&str, Vec<StoredCopy<'_>>> = BTreeMap::new();
        for (copy, id) in own.copies().zip(first..=u32::MAX) {
            let copy = copy?;
            if copy.id.0 != id {
                return Err(Error::NoSuchRecord(RecordId(id)));
            }
            by_list.entry(copy.list).or_default().push(copy);
        }

        let mut writer = SegmentWriter::create(path, RecordId(first))?.setting_aside(pick);
        let mut reader = self.reader();
        for (list, copies) in by_list {
            let mut copies = copies.iter().peekable();
            while copies.peek().is_some() {
                let (mut ids, mut batch): (Vec<RecordId>, Vec<(NewCopy, _)>) = Default::default();
                let mut bytes: usize = 0;
                while let Some(copy) = copies.next_if(|_| bytes < BATCH_BYTES) {
                    let raw = if is_erased(copy) { &[] } else { reader.read(copy.id)? };
                    let mut shared = self.locate(copy.id)?.0.shared(copy.id)?.copied();
                    if let Some(row) = shared
                        && (raw.is_empty() || is_erased(&self.copy(RecordId(row.base))?))
                    {
                        shared = None;
                    }
                    bytes += raw.len();
                    ids.push(copy.id);
                    batch.push((copy.with_bytes(raw.to_vec()), shared));
                }
                let batch: Vec<_> = batch.iter().map(|(copy, shared)| (copy, *shared)).collect();
                writer.put(list, &batch, ids)?;
            }
        }
        for removal in own.each_removal() {
            let (list, blob, place) = removal?;
            writer.remove(list, blob, place);
        }
        Ok(writer)
    }
}
