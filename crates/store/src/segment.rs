//! One segment file, opened for reading.

use std::path::Path;

use klmcp_datadir::{Bytes, Column, FileReader, RecordId};

use crate::dictionary::Dictionary;
use crate::layout::{BlockRow, CopyRow, DictionaryRow, FORMAT, RemovalRow, dictionary_section};
use crate::{BlobId, Place, Result, StoredCopy};

pub(crate) struct Segment {
    file: FileReader,
    pub(crate) first: u32,
    pub(crate) lists: Vec<String>,
    pub(crate) data: Bytes,
    pub(crate) copies: Column<CopyRow>,
    pub(crate) removals: Column<RemovalRow>,
    blocks: Column<BlockRow>,
}

impl Segment {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file: FileReader = FileReader::open(path, FORMAT)?;
        let lists: Bytes = file.section("lists")?;
        let lists: &str = str::from_utf8(&lists).map_err(|cause| file.corrupt(cause))?;
        Ok(Self {
            first: file.value("first")?,
            lists: lists.split_terminator('\0').map(str::to_owned).collect(),
            data: file.section("data")?,
            copies: file.column("copies")?,
            removals: file.column("removals")?,
            blocks: file.column("blocks")?,
            file,
        })
    }

    /// The dictionaries that were trained while this segment was written, by id.
    pub(crate) fn dictionaries(&self) -> Result<Vec<(u32, Dictionary)>> {
        let open = |row: &DictionaryRow| -> Result<(u32, Dictionary)> {
            let bytes: Bytes = self.file.section(&dictionary_section(row.id))?;
            Ok((row.id, Dictionary::new(self.list(row.list)?.to_owned(), bytes)))
        };
        self.file.column::<DictionaryRow>("dictionaries")?.iter().map(open).collect()
    }

    pub(crate) fn list(&self, index: u32) -> Result<&str> {
        let list: Option<&String> = self.lists.get(index as usize);
        Ok(list.ok_or_else(|| self.file.corrupt("a row names an unknown list"))?)
    }

    pub(crate) fn block(&self, row: &CopyRow) -> Result<&BlockRow> {
        let block: Option<&BlockRow> = self.blocks.get(row.block as usize);
        Ok(block.ok_or_else(|| self.file.corrupt("a copy names an unknown block"))?)
    }

    pub(crate) fn describe(&self, id: RecordId, row: &CopyRow) -> Result<StoredCopy<'_>> {
        Ok(StoredCopy {
            id,
            list: self.list(self.block(row)?.list)?,
            blob: BlobId(row.blob),
            place: Place { epoch: row.epoch, position: row.position },
            archived: row.archived,
        })
    }

    pub(crate) fn all_copies(&self) -> impl Iterator<Item = Result<StoredCopy<'_>>> {
        let rows = self.copies.iter().zip(self.first..=u32::MAX);
        rows.map(|(row, id)| self.describe(RecordId(id), row))
    }
}
