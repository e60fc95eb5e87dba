//! Reads one segment in place. Its layout is described in [`crate::writer`].

use std::ops::Range;
use std::path::Path;

use klmcp_datadir::{Bytes, DocId, FileReader, Paged, Terms};
use roaring::RoaringBitmap;

use crate::writer::{CHUNK_DOCS, CHUNK_OFFSETS, DOCS, FORMAT, TEXT, TRIGRAMS};
use crate::{Result, codec};

/// A segment that has at least one chunk.
pub(crate) struct Segment {
    pub(crate) first_doc: DocId,
    pub(crate) last_doc: DocId,
    pub(crate) trigrams: Terms,
    pub(crate) text: Bytes,
    chunk_offsets: Paged<u64>,
    pub(crate) chunk_docs: Paged<u32>,
    docs: Paged<u8>,
}

impl Segment {
    /// Maps the file at `path`. An empty segment is `None`.
    pub(crate) fn open(path: &Path) -> Result<Option<Self>> {
        let file = FileReader::open(path, FORMAT)?;
        let chunk_offsets = file.paged(CHUNK_OFFSETS)?;
        let chunk_docs = file.paged(CHUNK_DOCS)?;
        if chunk_offsets.len() != chunk_docs.len() + 1 {
            return Err(file.corrupt("its columns differ in length").into());
        }
        let Some(last) = chunk_docs.len().checked_sub(1) else { return Ok(None) };
        Ok(Some(Self {
            first_doc: DocId(*chunk_docs.get(0)?),
            last_doc: DocId(*chunk_docs.get(last)?),
            trigrams: Terms::open(&file, TRIGRAMS)?,
            text: file.unchecked(TEXT)?,
            chunk_offsets,
            chunk_docs,
            docs: file.paged(DOCS)?,
        }))
    }

    pub(crate) fn all_docs(&self) -> Result<RoaringBitmap> {
        Ok(RoaringBitmap::deserialize_from(self.docs.all()?)
            .map_err(|cause| self.text.corrupt(cause))?)
    }

    /// The documents that own `chunks`.
    pub(crate) fn docs_of(&self, chunks: &[u32]) -> Result<RoaringBitmap> {
        let mut docs: Vec<u32> = Vec::with_capacity(chunks.len());
        for &chunk in chunks {
            docs.push(*self.chunk_docs.get(chunk as usize)?);
        }
        docs.dedup();
        Ok(RoaringBitmap::from_sorted_iter(docs).map_err(|cause| self.text.corrupt(cause))?)
    }

    /// The chunks that `doc` owns.
    pub(crate) fn chunks_of(&self, doc: DocId) -> Result<Range<u32>> {
        let first = self.chunk_docs.partition_point(|&owner| owner < doc.0)?;
        let mut end = first;
        while end < self.chunk_docs.len() && *self.chunk_docs.get(end)? == doc.0 {
            end += 1;
        }
        Ok(first as u32..end as u32)
    }

    /// Decompresses a chunk from [`Self::chunks_of`], and calls `read` on its text.
    pub(crate) fn with_text<T>(&self, chunk: u32, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let outcome = codec::with_text(self.frame(chunk)?, read);
        Ok(outcome.map_err(|cause| self.text.mark_damaged(cause))?)
    }

    /// The compressed bytes of a chunk.
    pub(crate) fn frame(&self, chunk: u32) -> Result<&[u8]> {
        let offsets = self.chunk_offsets.slice(chunk as usize..chunk as usize + 2)?;
        Ok(self.text.part(offsets[0] as usize..offsets[1] as usize)?)
    }
}
