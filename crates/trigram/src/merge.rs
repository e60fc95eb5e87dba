//! Merges several segments into one. Chunks are copied without recompression, and renumbered.

use std::path::Path;

use klmcp_datadir::{FileWriter, Terms, TermsWriter};
use roaring::RoaringBitmap;

use crate::writer::{Chunks, FORMAT, TRIGRAMS};
use crate::{Index, Result};

impl Index {
    /// Writes the documents that are in `keep` as one segment at `path`. No trace of the
    /// others remains.
    pub fn merge(&self, path: &Path, keep: &RoaringBitmap) -> Result<()> {
        let mut file = FileWriter::create(path, FORMAT)?;
        let mut chunks = Chunks::new();
        let mut new_numbers: Vec<Vec<Option<u32>>> = Vec::new();
        for segment in &self.segments {
            let copy = |(chunk, &doc): (u32, &u32)| {
                let push = || chunks.push(&mut file, doc, segment.frame(chunk)?);
                keep.contains(doc).then(push).transpose()
            };
            new_numbers
                .push((0..).zip(segment.chunk_docs.all()?).map(copy).collect::<Result<_>>()?);
        }
        chunks.finish(&mut file)?;

        let inputs: Vec<&Terms> = self.segments.iter().map(|segment| &segment.trigrams).collect();
        let mut terms = TermsWriter::new(&mut file);
        let renumber = |input: usize, chunk: u32| *new_numbers[input].get(chunk as usize)?;
        terms.merge(&inputs, renumber, |_, chunks| !chunks.is_empty())?;
        terms.finish(TRIGRAMS)?;
        Ok(file.finish()?)
    }
}
