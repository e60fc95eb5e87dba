//! Makes one segment of several, and erases mail on the way.

use std::collections::BTreeMap;
use std::path::Path;

use klmcp_datadir::RecordId;

use crate::{Aside, BlobId, Error, NewCopy, Place, Result, SegmentWriter, Store, StoredCopy};

/// Enough to train a dictionary on, and to spread over the cores.
const BATCH_BYTES: usize = 4 << 20;

impl Store {
    /// Writes all that this store holds as one segment at `path`. Every copy keeps its id and
    /// origin, but one that `is_erased` picks loses its bytes.
    ///
    /// Mail is compressed anew, list by list, so that what came in many small pieces shares blocks
    /// and no dictionary quotes what was erased. `pick` says what is
    /// [set aside](SegmentWriter::setting_aside).
    pub fn merge(
        &self,
        path: &Path,
        pick: Aside,
        is_erased: impl Fn(&StoredCopy<'_>) -> bool,
    ) -> Result<()> {
        self.start_merge(path, pick, is_erased)?.finish()
    }

    /// As [`merge`](Self::merge), but leaves the new segment open for more removals.
    pub fn start_merge(
        &self,
        path: &Path,
        pick: Aside,
        is_erased: impl Fn(&StoredCopy<'_>) -> bool,
    ) -> Result<SegmentWriter> {
        let first: u32 = self.copies().next().transpose()?.map_or(self.next_id(), |one| one.id).0;
        let mut by_list: BTreeMap<&str, Vec<StoredCopy<'_>>> = BTreeMap::new();
        for (copy, id) in self.copies().zip(first..=u32::MAX) {
            let copy: StoredCopy<'_> = copy?;
            if copy.id.0 != id {
                return Err(Error::NoSuchRecord(RecordId(id)));
            }
            by_list.entry(copy.list).or_default().push(copy);
        }

        let mut writer: SegmentWriter =
            SegmentWriter::create(path, RecordId(first))?.setting_aside(pick);
        let mut reader = self.reader();
        for (list, copies) in by_list {
            let mut copies = copies.iter().peekable();
            while copies.peek().is_some() {
                let (mut ids, mut batch): (Vec<RecordId>, Vec<NewCopy>) = (Vec::new(), Vec::new());
                let mut bytes: usize = 0;
                while let Some(copy) = copies.next_if(|_| bytes < BATCH_BYTES) {
                    let raw: &[u8] = if is_erased(copy) { &[] } else { reader.read(copy.id)? };
                    bytes += raw.len();
                    ids.push(copy.id);
                    batch.push(copy.with_bytes(raw.to_vec()));
                }
                writer.put(list, &batch, ids)?;
            }
        }
        for removal in self.each_removal() {
            let (list, blob, place): (&str, BlobId, Place) = removal?;
            writer.remove(list, blob, place);
        }
        Ok(writer)
    }
}
