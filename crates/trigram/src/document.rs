//! The costly part of indexing, which needs no segment and so can run on any thread.

use std::ops::Range;

use crate::trigram::{self, Trigram};
use crate::{Error, Result, codec};

/// A chunk ends with the line that reaches this size. Smaller chunks mean less text to scan per
/// candidate, but longer posting lists and worse compression.
const CHUNK_BYTES: usize = 8 << 10;

/// A text that is chunked, compressed and analysed, ready for a
/// [`SegmentWriter`](crate::SegmentWriter).
#[derive(Clone, Debug, Default)]
pub struct Document {
    frames: Vec<u8>,
    trigrams: Vec<Trigram>,
    chunks: Vec<Chunk>,
}

/// One chunk's share of a document's buffers.
#[derive(Clone, Debug)]
struct Chunk {
    frame: Range<usize>,
    trigrams: Range<usize>,
}

impl Document {
    /// Prepares lines that each end in `\n`; the last may lack it. They need not be UTF-8.
    pub fn new(mut text: &[u8]) -> Result<Self> {
        let mut document = Self::default();
        while !text.is_empty() {
            let (chunk, rest) = text.split_at(chunk_len(text));
            document.push(chunk)?;
            text = rest;
        }
        // Extraction reserved one trigram per byte. Free the excess, as documents wait in queues.
        document.trigrams.shrink_to_fit();
        Ok(document)
    }

    fn push(&mut self, chunk: &[u8]) -> Result<()> {
        let (frame, trigrams) = (self.frames.len(), self.trigrams.len());
        self.frames.extend(codec::compress(chunk).map_err(Error::Compression)?);
        trigram::push_distinct(chunk, &mut self.trigrams);
        self.chunks.push(Chunk {
            frame: frame..self.frames.len(),
            trigrams: trigrams..self.trigrams.len(),
        });
        Ok(())
    }

    /// Each chunk's compressed text and its distinct trigrams.
    pub(crate) fn chunks(&self) -> impl ExactSizeIterator<Item = (&[u8], &[Trigram])> {
        self.chunks.iter().map(|chunk| {
            (&self.frames[chunk.frame.clone()], &self.trigrams[chunk.trigrams.clone()])
        })
    }
}

fn chunk_len(text: &[u8]) -> usize {
    text.get(CHUNK_BYTES..)
        .and_then(|tail| memchr::memchr(b'\n', tail))
        .map_or(text.len(), |line_end| CHUNK_BYTES + line_end + 1)
}
