//! One segment file, opened for reading.

use std::ops::Range;
use std::path::Path;

use klmcp_datadir::{Bytes, Column, FileReader, RecordId};

use crate::dictionary::Dictionary;
use crate::layout::{BlockRow, CopyRow, FORMAT, RemovalRow, SpanRow, dictionary_section};
use crate::{BlobId, Place, Result, StoredCopy};

pub(crate) struct Segment {
    file: FileReader,
    pub(crate) first: u32,
    pub(crate) lists: Vec<String>,
    pub(crate) data: Bytes,
    pub(crate) copies: Column<CopyRow>,
    pub(crate) removals: Column<RemovalRow>,
    blocks: Column<BlockRow>,
    aside: Option<(Column<SpanRow>, Column<BlockRow>)>,
    /// By the index of their list.
    dictionaries: Vec<Option<Dictionary>>,
}

impl Segment {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file: FileReader = FileReader::open(path, FORMAT)?;
        let lists: Bytes = file.section("lists")?;
        let lists: &str = str::from_utf8(&lists).map_err(|cause| file.corrupt(cause))?;
        let lists: Vec<String> = lists.split_terminator('\0').map(str::to_owned).collect();
        let dictionary = |list: usize| file.section(&dictionary_section(list)).ok();
        Ok(Self {
            dictionaries: (0..lists.len())
                .map(|list| dictionary(list).map(Dictionary::new))
                .collect(),
            first: file.value("first")?,
            lists,
            data: file.section("data")?,
            copies: file.column("copies")?,
            removals: file.column("removals")?,
            blocks: file.column("blocks")?,
            aside: match file.has("aside.spans") || file.has("aside.blocks") {
                true => Some((file.column("aside.spans")?, file.column("aside.blocks")?)),
                false => None,
            },
            file,
        })
    }

    pub(crate) fn ids(&self) -> Range<u32> {
        self.first..self.first.saturating_add(self.copies.len() as u32)
    }

    pub(crate) fn dictionary(&self, block: &BlockRow) -> Result<Option<&Dictionary>> {
        match (block.has_dictionary, self.dictionaries.get(block.list as usize)) {
            (0, _) => Ok(None),
            (_, Some(Some(dictionary))) => Ok(Some(dictionary)),
            _ => Err(self.file.corrupt("a dictionary is missing").into()),
        }
    }

    pub(crate) fn list(&self, index: u32) -> Result<&str> {
        let list: Option<&String> = self.lists.get(index as usize);
        Ok(list.ok_or_else(|| self.file.corrupt("a row names an unknown list"))?)
    }

    pub(crate) fn block(&self, row: &CopyRow) -> Result<&BlockRow> {
        let block: Option<&BlockRow> = self.blocks.get(row.block as usize);
        Ok(block.ok_or_else(|| self.file.corrupt("a copy names an unknown block"))?)
    }

    /// Where the pieces are that were cut out of a copy's block, if any were.
    pub(crate) fn pieces(&self, row: &CopyRow) -> Result<Option<(&BlockRow, Range<usize>)>> {
        let Some((spans, blocks)) = &self.aside else { return Ok(None) };
        let found = spans.get(row.block as usize).and_then(|&SpanRow { block, start, end }| {
            Some((blocks.get(block as usize)?, start as usize..end as usize))
        });
        let found = found.ok_or_else(|| self.file.corrupt("a block's pieces are missing"))?;
        Ok(Some(found).filter(|(_, range)| !range.is_empty()))
    }

    pub(crate) fn describe(&self, id: RecordId, row: &CopyRow) -> Result<StoredCopy<'_>> {
        Ok(StoredCopy {
            id,
            list: self.list(self.block(row)?.list)?,
            blob: BlobId(row.blob),
            place: Place { epoch: row.epoch, position: row.position },
            archived: row.archived,
            is_erased: row.length == 0,
        })
    }

    pub(crate) fn all_copies(&self) -> impl Iterator<Item = Result<StoredCopy<'_>>> {
        let rows = self.copies.iter().zip(self.first..=u32::MAX);
        rows.map(|(row, id)| self.describe(RecordId(id), row))
    }
}
