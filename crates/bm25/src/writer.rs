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

/// This only sizes tantivy's first hash table, which grows as it must. It is no limit.
const MEMORY_HINT: usize = 16 << 20;

/// Writes one segment. Its postings wait in memory until [`finish`](Self::finish).
pub struct SegmentWriter {
    file: FileWriter,
    ids: Vec<u32>,
    pair_offsets: Vec<u64>,
    memory: RamDirectory,
    inverter: SingleSegmentIndexWriter,
}

impl SegmentWriter {
    /// Starts a segment at `path`, where no file may exist.
    pub fn create(path: &Path) -> Result<Self> {
        let memory: RamDirectory = RamDirectory::create();
        let settings: IndexSettings =
            IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() };
        let inverter: SingleSegmentIndexWriter = tantivy::Index::builder()
            .schema(schema::schema())
            .tokenizers(schema::tokenizers())
            .settings(settings)
            .single_segment_index_writer(memory.clone(), MEMORY_HINT)
            .map_err(|cause| failure(path, cause))?;
        let file: FileWriter = FileWriter::create(path, FORMAT)?;
        Ok(Self { file, ids: Vec::new(), pair_offsets: vec![0], memory, inverter })
    }

    /// Adds a document. Ids must ascend, and may leave gaps.
    pub fn add(&mut self, doc: DocId, document: &Document) -> Result<()> {
        if self.ids.last() >= Some(&doc.0) {
            return Err(Error::OutOfOrder(doc));
        }
        let mut fields: TantivyDocument = TantivyDocument::new();
        for field in Field::ALL {
            fields.add_text(field.id(), document.terms(field));
        }
        self.inverter.add_document(fields).map_err(|cause| failure(self.file.path(), cause))?;
        let filter: &[u8] = document.pair_filter();
        self.pair_offsets.push(self.file.append(filter)? + filter.len() as u64);
        self.ids.push(doc.0);
        Ok(())
    }

    /// Completes the file. Making it durable is left to the caller.
    pub fn finish(mut self) -> Result<()> {
        self.file.end_section(PAIRS)?;
        self.file.section(PAIR_OFFSETS, &self.pair_offsets)?;
        self.file.section(IDS, &self.ids)?;
        let files: Vec<(PathBuf, OwnedBytes)> = tantivy_files(self.inverter, &self.memory)
            .map_err(|cause| failure(self.file.path(), cause))?;
        for (name, bytes) in files {
            self.file.section(&section_name(&name), bytes.as_slice())?;
        }
        Ok(self.file.finish()?)
    }
}

impl fmt::Debug for SegmentWriter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("SegmentWriter").field(&self.file.path()).finish()
    }
}

fn tantivy_files(
    inverter: SingleSegmentIndexWriter,
    memory: &RamDirectory,
) -> tantivy::Result<Vec<(PathBuf, OwnedBytes)>> {
    let mut names: Vec<PathBuf> =
        Vec::from_iter(inverter.finalize()?.directory().list_managed_files());
    names.sort();
    // The index's own directory would strip the footers, which its reader checks for a version.
    names
        .into_iter()
        .map(|name| Ok((name.clone(), memory.open_read(&name)?.read_bytes()?)))
        .collect()
}

/// tantivy's errors stay out of our interface, so that it can be upgraded freely.
fn failure(path: &Path, cause: tantivy::TantivyError) -> Error {
    klmcp_datadir::Error::io(path)(io::Error::other(cause)).into()
}
