//! Merges several segments into one, optionally erasing mail.

use std::collections::BTreeMap;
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
        self.start_merge(path, pick, is_erased)?.finish()
    }

    /// Like [`merge`](Self::merge), but leaves the new segment open for more removals.
    pub fn start_merge(
        &self,
        path: &Path,
        pick: Aside,
        is_erased: impl Fn(&StoredCopy<'_>) -> bool,
    ) -> Result<SegmentWriter> {
        let first = self.copies().next().transpose()?.map_or(self.next_id(), |one| one.id).0;
        let mut by_list: BTreeMap<&str, Vec<StoredCopy<'_>>> = BTreeMap::new();
        for (copy, id) in self.copies().zip(first..=u32::MAX) {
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
                let (mut ids, mut batch): (Vec<RecordId>, Vec<NewCopy>) = (Vec::new(), Vec::new());
                let mut bytes: usize = 0;
                while let Some(copy) = copies.next_if(|_| bytes < BATCH_BYTES) {
                    let raw = if is_erased(copy) { &[] } else { reader.read(copy.id)? };
                    bytes += raw.len();
                    ids.push(copy.id);
                    batch.push(copy.with_bytes(raw.to_vec()));
                }
                writer.put(list, &batch, ids)?;
            }
        }
        for removal in self.each_removal() {
            let (list, blob, place) = removal?;
            writer.remove(list, blob, place);
        }
        Ok(writer)
    }
}
