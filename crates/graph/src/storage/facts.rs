//! A file of facts.
//!
//! | Section | Holds |
//! |---|---|
//! | `facts` | the [`Facts`](crate::facts::Facts) of each message; nothing for one that a merge has dropped |
//! | `starts` | the offset of each, and the end of the last |
//! | `entries`, `buckets` | the messages of each [`Key`](crate::facts::Key), as a [`Table`] |
//! | `first` | the id of its first message |
//! | `rules` | the version of the rules |

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use klmcp_datadir::{DocId, Error, FileReader, FileWriter, Format, Paged, Result};
use roaring::RoaringBitmap;
use serde::de::DeserializeOwned;

use super::table::{self, MAX_SLOTS, Table, TableWriter};
use super::{RULES, decode, is_current};
use crate::{PackedFacts, RULES_VERSION};

const FORMAT: Format = Format::new(*b"FACT", 1);
/// A merge sorts the entries in 2 to this power of pieces, so that it never holds them all.
const MERGE_BITS: u32 = 8;

/// Writes the facts of one segment of the index.
pub struct FactsWriter {
    file: FileWriter,
    first: u32,
    starts: Vec<u64>,
    entries: Vec<u64>,
}

impl FactsWriter {
    /// Starts a file at `path`, for the messages from `first` on.
    pub fn create(path: &Path, first: DocId) -> Result<Self> {
        let file = FileWriter::create(path, FORMAT)?;
        Ok(Self { file, first: first.0, starts: vec![0], entries: Vec::new() })
    }

    /// Adds the facts of `doc`, which must be above every id before it.
    pub fn add(&mut self, doc: DocId, facts: &PackedFacts) -> Result<()> {
        let slot = self.append(doc, &facts.bytes)?;
        self.entries.extend(facts.keys.iter().map(|&key| table::entry(key, slot)));
        Ok(())
    }

    /// Returns the slot of `doc`.
    fn append(&mut self, doc: DocId, bytes: &[u8]) -> Result<u32> {
        let is_free = |&slot: &u32| slot < MAX_SLOTS && slot as usize + 1 >= self.starts.len();
        let slot = doc.0.checked_sub(self.first).filter(is_free);
        let slot = slot.ok_or_else(|| Error::corrupt(self.file.path(), "an id is out of range"))?;
        let start = self.file.append(bytes)?;
        self.starts.resize(slot as usize + 1, start);
        self.starts.push(start + bytes.len() as u64);
        Ok(slot)
    }

    /// Completes the file.
    pub fn finish(mut self) -> Result<()> {
        let mut entries = std::mem::take(&mut self.entries);
        entries.sort_unstable();
        entries.dedup();
        self.finish_with(entries.len(), [Ok(entries)])
    }

    /// `pieces` are the sorted entries, of which there are at most `count`.
    fn finish_with(
        mut self,
        count: usize,
        pieces: impl IntoIterator<Item = Result<Vec<u64>>>,
    ) -> Result<()> {
        self.file.end_section("facts")?;
        self.file.section("starts", &self.starts)?;
        let mut table = TableWriter::new(count);
        for piece in pieces {
            table.append(&piece?, &mut self.file)?;
        }
        table.finish(&mut self.file)?;
        self.file.section("first", &[self.first])?;
        self.file.section(RULES, &[RULES_VERSION])?;
        self.file.finish()
    }
}

pub(crate) struct FactsFile {
    pub(crate) ids: Range<u32>,
    pub(crate) is_current: bool,
    pub(crate) facts: Paged<u8>,
    starts: Paged<u64>,
    table: Table,
}

impl FactsFile {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = FileReader::open(path, FORMAT)?;
        let (first, starts): (u32, Paged<u64>) = (file.value("first")?, file.paged("starts")?);
        Ok(Self {
            ids: first..first.saturating_add(starts.len().saturating_sub(1) as u32),
            is_current: is_current(&file)?,
            facts: file.paged("facts")?,
            starts,
            table: Table::open(&file)?,
        })
    }

    fn bytes(&self, id: u32) -> Result<&[u8]> {
        let slot = (id - self.ids.start) as usize;
        let ends = self.starts.slice(slot..slot + 2)?;
        self.facts.slice(ends[0] as usize..ends[1] as usize)
    }

    /// The facts of `id`, which must be one of its [`ids`](Self::ids), or their first fields.
    pub(crate) fn facts<T: DeserializeOwned>(&self, id: u32) -> Result<T> {
        decode(self.bytes(id)?, &self.facts)
    }

    /// The messages that have the key with this hash, removed ones too.
    pub(crate) fn holders(&self, key: u64) -> Result<impl Iterator<Item = u32>> {
        Ok(self.table.get(key)?.iter().map(|&entry| self.id_of(entry)))
    }

    pub(crate) fn prefetch(&self, keys: &[u64]) {
        self.table.prefetch(keys);
    }

    fn id_of(&self, entry: u64) -> u32 {
        self.ids.start.saturating_add(table::slot_of(entry))
    }

    /// Writes the facts of the `live` messages of `inputs` to a new file.
    pub(crate) fn merge(inputs: &[Arc<Self>], live: &RoaringBitmap, path: &Path) -> Result<()> {
        let first = inputs.first().map_or(0, |input| input.ids.start);
        let mut writer = FactsWriter::create(path, DocId(first))?;
        let mut rests: Vec<&[u64]> = Vec::new();
        for input in inputs {
            for id in live.range(input.ids.clone()) {
                writer.append(DocId(id), input.bytes(id)?)?;
            }
            rests.push(input.table.entries.all()?);
        }
        let count = rests.iter().map(|rest| rest.len()).sum();
        let piece = |top: u64| {
            let mut piece: Vec<u64> = Vec::new();
            for (input, rest) in inputs.iter().zip(&mut rests) {
                let taken;
                (taken, *rest) =
                    rest.split_at(rest.partition_point(|entry| entry >> (64 - MERGE_BITS) <= top));
                let kept = taken.iter().filter(|&&entry| live.contains(input.id_of(entry)));
                let moved =
                    |&entry: &u64| table::entry(table::key_of(entry), input.id_of(entry) - first);
                piece.extend(kept.map(moved));
            }
            // The stable sort merges runs that are sorted already.
            piece.sort();
            Ok(piece)
        };
        writer.finish_with(count, (0..1 << MERGE_BITS).map(piece))
    }
}
