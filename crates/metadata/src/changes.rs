//! What later segments have changed.

use std::path::Path;

use klmcp_datadir::{FileEntry, Generation};
use roaring::RoaringBitmap;

use crate::{EXTENSION, Index};

/// The index files of `generation`, one for each segment, oldest first.
pub fn segment_files(generation: &Generation) -> impl Iterator<Item = &FileEntry> {
    let is_ours = |file: &&FileEntry| Path::new(&file.name).extension() == Some(EXTENSION.as_ref());
    generation.files.iter().filter(is_ours)
}

impl Index {
    /// The live messages that were added or given an overlay after the first `segments` segments.
    pub fn changed_after(&self, segments: usize) -> RoaringBitmap {
        let mut docs = RoaringBitmap::new();
        for segment in self.segments.iter().skip(segments) {
            docs.insert_range(segment.ids.clone());
            docs.extend(segment.overlaid.iter());
            docs |= &segment.amendments.ids;
        }
        docs & self.live()
    }
}
