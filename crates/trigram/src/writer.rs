//! Writes a segment: one [`klmcp_datadir`] container of kind `TRIG`.
//!
//! Chunks are numbered from 0 within the segment, in the order of their documents.
//!
//! | Section | Holds |
//! |---|---|
//! | `text` | a zstd frame for each chunk, with its size and checksum |
//! | `chunk.offsets` | `u64`: where each frame starts in `text`, and where the last one ends |
//! | `chunk.docs` | `u32`: the document of each chunk |
//! | `docs` | a roaring bitmap of the documents that have a chunk |
//! | `trigrams.*` | a [`Terms`](klmcp_datadir::Terms) dictionary from three bytes to chunks |

use std::fmt;
use std::path::Path;

use klmcp_datadir::{DocId, FileWriter, Format, TermsWriter};
use roaring::RoaringBitmap;

use crate::lists::Lists;
use crate::{Document, Error, Result};

pub(crate) const FORMAT: Format = Format::new(*b"TRIG", 1);
pub(crate) const TEXT: &str = "text";
pub(crate) const CHUNK_OFFSETS: &str = "chunk.offsets";
pub(crate) const CHUNK_DOCS: &str = "chunk.docs";
pub(crate) const DOCS: &str = "docs";
pub(crate) const TRIGRAMS: &str = "trigrams";

/// Writes one segment. Text goes to the file at once; posting lists wait in memory.
pub struct SegmentWriter {
    file: FileWriter,
    last_doc: Option<DocId>,
    chunks: Chunks,
    lists: Lists,
}

impl SegmentWriter {
    /// Starts a segment at `path`, where no file may exist.
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self {
            file: FileWriter::create(path, FORMAT)?,
            last_doc: None,
            chunks: Chunks::new(),
            lists: Lists::new(),
        })
    }

    /// Adds a document. Ids must ascend, and may leave gaps. An empty text adds nothing.
    pub fn add(&mut self, doc: DocId, document: &Document) -> Result<()> {
        if self.last_doc >= Some(doc) {
            return Err(Error::OutOfOrder(doc));
        }
        self.last_doc = Some(doc);
        for (frame, trigrams) in document.chunks() {
            let chunk = self.chunks.push(&mut self.file, doc.0, frame)?;
            for &trigram in trigrams {
                self.lists.of(trigram).push(chunk);
            }
        }
        Ok(())
    }

    /// Completes the file. Making it durable is left to the caller.
    pub fn finish(mut self) -> Result<()> {
        self.chunks.finish(&mut self.file)?;
        let mut terms = TermsWriter::new(&mut self.file);
        let mut chunks: Vec<u32> = Vec::new();
        for list in self.lists.into_sorted() {
            list.decode_into(&mut chunks);
            terms.insert(&list.trigram.key(), &chunks)?;
        }
        terms.finish(TRIGRAMS)?;
        Ok(self.file.finish()?)
    }
}

impl fmt::Debug for SegmentWriter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("SegmentWriter").field(&self.file.path()).finish()
    }
}

/// Writes the sections that hold the chunks and map each to its document.
pub(crate) struct Chunks {
    offsets: Vec<u64>,
    docs: Vec<u32>,
}

impl Chunks {
    pub(crate) fn new() -> Self {
        Self { offsets: vec![0], docs: Vec::new() }
    }

    /// Writes a chunk of `doc`, and returns its number.
    pub(crate) fn push(&mut self, file: &mut FileWriter, doc: u32, frame: &[u8]) -> Result<u32> {
        let count = u32::try_from(self.docs.len() + 1).map_err(|_| Error::SegmentFull)?;
        self.offsets.push(file.append(frame)? + frame.len() as u64);
        self.docs.push(doc);
        Ok(count - 1)
    }

    pub(crate) fn finish(self, file: &mut FileWriter) -> Result<()> {
        file.end_section(TEXT)?;
        file.section(CHUNK_OFFSETS, &self.offsets)?;
        file.section(CHUNK_DOCS, &self.docs)?;
        let mut docs: RoaringBitmap = self.docs.iter().collect();
        docs.optimize();
        let mut bytes: Vec<u8> = Vec::new();
        docs.serialize_into(&mut bytes).map_err(klmcp_datadir::Error::io(file.path()))?;
        Ok(file.section(DOCS, &bytes)?)
    }
}
