//! Writes a segment: one [`klmcp_datadir`] container of kind `BM25`.
//!
//! tantivy builds an index of one segment in memory, and its files become sections. So its
//! `meta.json`, locks and garbage collection never touch the disk. Within the segment, documents
//! are numbered from 0 in the order of their ids; such a number is a *row*.
//!
//! | Section | Holds |
//! |---|---|
//! | `pairs` | each row's filter of word pairs, as [`crate::pairs`] defines it |
//! | `pairs.offsets` | `u64`: where each filter starts in `pairs`, and where the last one ends |
//! | `ids` | `u32`: the id of each row |
//! | `tantivy/NAME` | tantivy's file `NAME`: terms, postings with frequencies, field lengths |

use std::path::{Path, PathBuf};
use std::{fmt, io};

use klmcp_datadir::{DocId, FileWriter, Format};
use tantivy::directory::{OwnedBytes, RamDirectory};
use tantivy::{Directory, IndexSettings, SingleSegmentIndexWriter, TantivyDocument};

use crate::directory::section_name;
use crate::schema::{self, Field};
use crate::{Document, Error, Result};

pub(crate) const FORMAT: Format = Format::new(*b"BM25", 1);
pub(crate) const PAIRS: &str = "pairs";
pub(crate) const PAIR_OFFSETS: &str = "pairs.offsets";
pub(crate) const IDS: &str = "ids";

/// Only the initial size of tantivy's hash table, which grows as needed. It is not a limit.
const MEMORY_HINT: usize = 16 << 20;

/// Writes one segment. Its postings wait in memory until [`finish`](Self::finish).
pub struct SegmentWriter {
    file: FileWriter,
    rows: Rows,
    memory: RamDirectory,
    inverter: SingleSegmentIndexWriter,
}

impl SegmentWriter {
    /// Starts a segment at `path`, where no file may exist.
    pub fn create(path: &Path) -> Result<Self> {
        let memory = RamDirectory::create();
        let inverter: SingleSegmentIndexWriter = tantivy::Index::builder()
            .schema(schema::schema())
            .tokenizers(schema::tokenizers())
            .settings(settings())
            .single_segment_index_writer(memory.clone(), MEMORY_HINT)
            .map_err(|cause| failure(path, cause))?;
        let file = FileWriter::create(path, FORMAT)?;
        Ok(Self { file, rows: Rows::new(), memory, inverter })
    }

    /// Adds a document. Ids must ascend, and may leave gaps.
    pub fn add(&mut self, doc: DocId, document: &Document) -> Result<()> {
        if self.rows.ids.last() >= Some(&doc.0) {
            return Err(Error::OutOfOrder(doc));
        }
        let mut fields = TantivyDocument::new();
        for field in Field::ALL {
            fields.add_text(field.id(), document.terms(field));
        }
        self.inverter.add_document(fields).map_err(|cause| failure(self.file.path(), cause))?;
        self.rows.push(&mut self.file, doc.0, document.pair_filter())
    }

    /// Completes the file. Making it durable is left to the caller.
    pub fn finish(self) -> Result<()> {
        let index = self.inverter.finalize().map_err(|cause| failure(self.file.path(), cause))?;
        self.rows.finish(self.file, &index, &self.memory)
    }
}

impl fmt::Debug for SegmentWriter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("SegmentWriter").field(&self.file.path()).finish()
    }
}

/// What we keep for each row, beside tantivy's postings.
pub(crate) struct Rows {
    ids: Vec<u32>,
    pair_offsets: Vec<u64>,
}

impl Rows {
    pub(crate) fn new() -> Self {
        Self { ids: Vec::new(), pair_offsets: vec![0] }
    }

    pub(crate) fn push(&mut self, file: &mut FileWriter, id: u32, filter: &[u8]) -> Result<()> {
        self.pair_offsets.push(file.append(filter)? + filter.len() as u64);
        self.ids.push(id);
        Ok(())
    }

    /// Completes `file` with `index`, which has the same rows and lies in `memory`.
    pub(crate) fn finish(
        self,
        mut file: FileWriter,
        index: &tantivy::Index,
        memory: &RamDirectory,
    ) -> Result<()> {
        file.end_section(PAIRS)?;
        file.section(PAIR_OFFSETS, &self.pair_offsets)?;
        file.section(IDS, &self.ids)?;
        for (name, bytes) in
            tantivy_files(index, memory).map_err(|cause| failure(file.path(), cause))?
        {
            file.section(&section_name(&name), bytes.as_slice())?;
        }
        Ok(file.finish()?)
    }
}

pub(crate) fn settings() -> IndexSettings {
    IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() }
}

fn tantivy_files(
    index: &tantivy::Index,
    memory: &RamDirectory,
) -> tantivy::Result<Vec<(PathBuf, OwnedBytes)>> {
    let mut names: Vec<PathBuf> = index.directory().list_managed_files().into_iter().collect();
    names.sort();
    // Read from `memory`: the index's own directory would strip the footers that its reader needs.
    names
        .into_iter()
        .map(|name| Ok((name.clone(), memory.open_read(&name)?.read_bytes()?)))
        .collect()
}

/// Wraps a tantivy error, keeping its type out of our API so that tantivy can be upgraded freely.
pub(crate) fn failure(path: &Path, cause: tantivy::TantivyError) -> Error {
    klmcp_datadir::Error::io(path)(io::Error::other(cause)).into()
}
