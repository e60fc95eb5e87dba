//! Merges several segments into one. tantivy merges the postings, and keeps the order of the rows.

use std::path::Path;

use klmcp_datadir::FileWriter;
use roaring::RoaringBitmap;
use tantivy::directory::{OwnedBytes, RamDirectory};
use tantivy::fastfield::{AliveBitSet, write_alive_bitset};
use tantivy::indexer::merge_filtered_segments;
use tantivy_common::BitSet;

use crate::dictionary::Dictionary;
use crate::schema::Field;
use crate::segment::Segment;
use crate::writer::{FORMAT, Rows, failure, settings};
use crate::{Index, Result, SegmentWriter};

impl Index {
    /// Writes the documents that are in `keep` as one segment at `path`. No trace of the others
    /// remains. The postings are held in memory until the end.
    pub fn merge(&self, path: &Path, keep: &RoaringBitmap) -> Result<()> {
        let mut segments: Vec<&Segment> = Vec::new();
        for segment in &self.segments {
            let has_any = segment.read(|| segment.rows_of(keep))?.next().is_some();
            segments.extend(has_any.then_some(&**segment));
        }
        if segments.is_empty() {
            return SegmentWriter::create(path)?.finish();
        }
        let mut file = FileWriter::create(path, FORMAT)?;
        let mut rows = Rows::new();
        let mut alive: Vec<Option<AliveBitSet>> = Vec::new();
        for segment in &segments {
            let mut kept = BitSet::with_max_value(segment.len() as u32);
            for field in Field::ALL {
                segment.field(field).dictionary.iter().try_for_each(Dictionary::check_all)?;
            }
            let ids = segment.read(|| segment.ids())?;
            for (row, _) in segment.read(|| segment.rows_of(keep))? {
                kept.insert(row);
                let filter = segment.read(|| segment.pair_filter(row))?;
                rows.push(&mut file, ids[row as usize], filter)?;
            }
            let mut bytes: Vec<u8> = Vec::new();
            write_alive_bitset(&kept, &mut bytes).map_err(klmcp_datadir::Error::io(path))?;
            // Pass `None` if all are kept: only then does tantivy keep the exact word
            // count for BM25.
            let has_lost_any = (kept.len() as u64) < segment.len();
            alive.push(has_lost_any.then(|| AliveBitSet::open(OwnedBytes::new(bytes))));
        }

        let inputs: Vec<tantivy::Segment> =
            segments.iter().map(|one| one.tantivy.clone()).collect();
        let memory = RamDirectory::create();
        let merged: tantivy::Index =
            merge_filtered_segments(&inputs, settings(), alive, memory.clone())
                .map_err(|cause| self.damage().map_or_else(|| failure(path, cause), Into::into))?;
        rows.finish(file, &merged, &memory)
    }
}
