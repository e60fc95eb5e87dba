//! Reads one segment in place. Its layout is described in [`crate::writer`].

use std::ops::Range;
use std::path::Path;

use klmcp_datadir::{Bytes, Column, DocId, FileReader, Terms};
use roaring::RoaringBitmap;

use crate::writer::{CHUNK_DOCS, CHUNK_OFFSETS, DOCS, FORMAT, TEXT, TRIGRAMS};
use crate::{Result, codec};

/// A segment that has at least one chunk.
pub(crate) struct Segment {
    pub(crate) first_doc: DocId,
    pub(crate) last_doc: DocId,
    pub(crate) trigrams: Terms,
    text: Bytes,
    chunk_offsets: Column<u64>,
    pub(crate) chunk_docs: Column<u32>,
    docs: Bytes,
}

impl Segment {
    /// Maps the file at `path`. An empty segment is `None`.
    pub(crate) fn open(path: &Path) -> Result<Option<Self>> {
        let file: FileReader = FileReader::open(path, FORMAT)?;
        let chunk_offsets: Column<u64> = file.column(CHUNK_OFFSETS)?;
        let chunk_docs: Column<u32> = file.column(CHUNK_DOCS)?;
        if chunk_offsets.len() != chunk_docs.len() + 1 {
            return Err(file.corrupt("its columns differ in length").into());
        }
        let (Some(&first), Some(&last)) = (chunk_docs.first(), chunk_docs.last()) else {
            return Ok(None);
        };
        Ok(Some(Self {
            first_doc: DocId(first),
            last_doc: DocId(last),
            trigrams: Terms::open(&file, TRIGRAMS)?,
            text: file.section(TEXT)?,
            chunk_offsets,
            chunk_docs,
            docs: file.section(DOCS)?,
        }))
    }

    pub(crate) fn all_docs(&self) -> Result<RoaringBitmap> {
        Ok(RoaringBitmap::deserialize_from(&*self.docs)
            .map_err(|cause| self.docs.corrupt(cause))?)
    }

    /// The documents that own `chunks`.
    pub(crate) fn docs_of(&self, chunks: &[u32]) -> Result<RoaringBitmap> {
        let owners: &[u32] = &self.chunk_docs;
        if chunks.last().is_some_and(|&chunk| chunk as usize >= owners.len()) {
            return Err(self.text.corrupt("a posting list names a chunk that it lacks").into());
        }
        let mut docs: Vec<u32> = chunks.iter().map(|&chunk| owners[chunk as usize]).collect();
        docs.dedup();
        Ok(RoaringBitmap::from_sorted_iter(docs).map_err(|cause| self.text.corrupt(cause))?)
    }

    /// The chunks that `doc` owns.
    pub(crate) fn chunks_of(&self, doc: DocId) -> Range<u32> {
        let owners: &[u32] = &self.chunk_docs;
        let first: usize = owners.partition_point(|&owner| owner < doc.0);
        let count: usize = owners[first..].iter().take_while(|&&owner| owner == doc.0).count();
        first as u32..(first + count) as u32
    }

    /// Lends the text of a chunk from [`Self::chunks_of`] to `read`.
    pub(crate) fn with_text<T>(&self, chunk: u32, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        Ok(codec::with_text(self.frame(chunk)?, read).map_err(|cause| self.text.corrupt(cause))?)
    }

    /// One of its chunks, compressed.
    pub(crate) fn frame(&self, chunk: u32) -> Result<&[u8]> {
        let offsets: &[u64] = &self.chunk_offsets[chunk as usize..];
        Ok(self.text.part(offsets[0] as usize..offsets[1] as usize)?)
    }
}
