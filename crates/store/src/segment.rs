//! One segment file, opened for reading.

use std::ops::Range;
use std::path::Path;

use klmcp_datadir::{Access, Bytes, FileReader, Paged, RecordId};

use crate::dictionary::Dictionary;
use crate::layout::{
    BlockRow, CopyRow, FORMAT, RemovalRow, SharedRow, SpanRow, dictionary_section,
};
use crate::{BlobId, Place, Result, StoredCopy};

pub(crate) struct Segment {
    pub(crate) file: FileReader,
    pub(crate) first: u32,
    pub(crate) lists: Vec<String>,
    pub(crate) data: Bytes,
    pub(crate) copies: Paged<CopyRow>,
    pub(crate) removals: Paged<RemovalRow>,
    blocks: Paged<BlockRow>,
    /// `blocks` without checksum verification. Set only when the segment is opened for salvage.
    unchecked_blocks: Option<Paged<BlockRow>>,
    aside: Option<(Paged<SpanRow>, Paged<BlockRow>)>,
    /// Indexed like `lists`.
    dictionaries: Vec<Option<Dictionary>>,
    shared: Option<Paged<SharedRow>>,
}

impl Segment {
    pub(crate) fn open(path: &Path, access: Access) -> Result<Self> {
        let file = FileReader::open_for(access, path, FORMAT)?;
        let lists: Bytes = file.section("lists")?;
        let lists = str::from_utf8(&lists).map_err(|cause| file.corrupt(cause))?;
        let lists: Vec<String> = lists.split_terminator('\0').map(str::to_owned).collect();
        // A zstd frame's checksum covers its decompressed bytes, and so the dictionary too.
        let dictionary = |list: usize| file.unchecked(&dictionary_section(list)).ok();
        Ok(Self {
            dictionaries: (0..lists.len())
                .map(|list| dictionary(list).map(Dictionary::new))
                .collect(),
            first: file.value("first")?,
            lists,
            data: file.unchecked("data")?,
            copies: file.paged("copies")?,
            removals: file.paged("removals")?,
            blocks: file.paged("blocks")?,
            unchecked_blocks: None,
            aside: if file.has("aside.spans") || file.has("aside.blocks") {
                Some((file.paged("aside.spans")?, file.paged("aside.blocks")?))
            } else {
                None
            },
            shared: file.has("shared").then(|| file.paged("shared")).transpose()?,
            file,
        })
    }

    /// Opens a segment without verifying its block tables: one bad page there would otherwise lose
    /// thousands of mails.
    pub(crate) fn open_to_salvage(path: &Path) -> Result<Self> {
        let mut segment = Self::open(path, Access::Normal)?;
        let file = FileReader::open(path, FORMAT)?.without_checksums();
        segment.unchecked_blocks = Some(file.paged("blocks")?);
        if segment.aside.is_some() {
            segment.aside = Some((file.paged("aside.spans")?, file.paged("aside.blocks")?));
        }
        segment.shared = file.has("shared").then(|| file.paged("shared")).transpose()?;
        Ok(segment)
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
        let list = self.lists.get(index as usize);
        Ok(list.ok_or_else(|| self.file.corrupt("a row names an unknown list"))?)
    }

    pub(crate) fn block(&self, row: &CopyRow) -> Result<&BlockRow> {
        // In salvage, the blob id verifies a mail's bytes but not its list. So use an unverified
        // row only if the list's dictionary must decompress it, or there is just one list.
        let has_sure_list = |block: &&BlockRow| block.has_dictionary == 1 || self.lists.len() == 1;
        let unchecked = || self.unchecked_blocks.as_ref()?.get(row.block as usize).ok();
        let checked = self.blocks.get(row.block as usize);
        Ok(checked.or_else(|error| unchecked().filter(has_sure_list).ok_or(error))?)
    }

    /// Where the pieces are that were cut out of a copy's block, if any were.
    pub(crate) fn pieces(&self, row: &CopyRow) -> Result<Option<(&BlockRow, Range<usize>)>> {
        let Some((spans, blocks)) = &self.aside else { return Ok(None) };
        let &SpanRow { block, start, end } = spans.get(row.block as usize)?;
        let found = (blocks.get(block as usize)?, start as usize..end as usize);
        Ok(Some(found).filter(|(_, range)| !range.is_empty()))
    }

    /// What the copy `id` borrows, if anything.
    pub(crate) fn shared(&self, id: RecordId) -> Result<Option<&SharedRow>> {
        let Some(rows) = &self.shared else { return Ok(None) };
        let at = rows.partition_point(|row| row.id < id.0)?;
        let row = (at < rows.len()).then(|| rows.get(at)).transpose()?;
        Ok(row.filter(|row| row.id == id.0))
    }

    pub(crate) fn all_shared(&self) -> Result<&[SharedRow]> {
        Ok(self.shared.as_ref().map_or(Ok(&[][..]), Paged::all)?)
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
        self.copies.unchecked().prefetch(0..usize::MAX);
        let rows = self.copies.iter().zip(self.first..=u32::MAX);
        rows.map(|(row, id)| self.describe(RecordId(id), row?))
    }
}
