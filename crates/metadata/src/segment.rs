//! One index file, opened for reading.

use std::ops::Range;
use std::path::Path;

use klmcp_datadir::{Column, FileReader, Paged, RecordId, Terms};

use crate::amendments::Amendments;
use crate::layout::{BLOCK_ROWS, Block, FORMAT, Header};
use crate::{CiteKey, Rank, Result, Row, ThreadId};

/// An open index file. `Column` fields are verified on opening, `Paged` fields as they are read.
pub(crate) struct Segment {
    pub(crate) ids: Range<u32>,
    pub(crate) next_thread: u32,
    pub(crate) terms: Terms,
    pub(crate) key: Paged<[u8; 10]>,
    pub(crate) date: Paged<u32>,
    pub(crate) received: Paged<u32>,
    pub(crate) size: Paged<u32>,
    pub(crate) thread: Paged<u32>,
    record: Paged<u32>,
    rank: Paged<u64>,
    cover: Paged<u8>,
    pub(crate) blocks: Column<Block>,
    pub(crate) copies: Paged<[u32; 2]>,
    pub(crate) amendments: Amendments,
    pub(crate) overlaid: Column<u32>,
    pub(crate) tombstones: Column<u32>,
}

impl Segment {
    /// Opens a segment. Every column then has a value for each id.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = FileReader::open(path, FORMAT)?;
        let header: Header = file.value("header")?;
        let key: Paged<[u8; 10]> = file.paged("key")?;
        let rows = key.len();
        let segment = Self {
            ids: header.first_id..header.first_id.saturating_add(rows as u32),
            next_thread: header.next_thread,
            terms: Terms::open(&file, "terms")?,
            key,
            date: file.paged("date")?,
            received: file.paged("received")?,
            size: file.paged("size")?,
            thread: file.paged("thread")?,
            record: file.paged("record")?,
            rank: file.paged("rank")?,
            cover: file.paged("cover")?,
            blocks: file.column("blocks")?,
            copies: file.paged("copies")?,
            amendments: Amendments::new(file.column("amendments")?),
            overlaid: file.column("overlaid")?,
            tombstones: file.column("tombstones")?,
        };
        let Self { date, received, size, thread, record, rank, cover, .. } = &segment;
        let is_whole = [date, received, size, thread, record].iter().all(|of| of.len() == rows)
            && [rank.len(), cover.len()] == [rows; 2]
            && segment.blocks.len() == rows.div_ceil(BLOCK_ROWS);
        if !is_whole {
            return Err(file.corrupt("its columns differ in length").into());
        }
        Ok(segment)
    }

    /// The position in the columns of `id`, which must be one of this segment's.
    pub(crate) fn slot(&self, id: u32) -> usize {
        (id - self.ids.start) as usize
    }

    /// The row of `id` as it was written.
    pub(crate) fn row(&self, id: u32) -> Result<Row> {
        let slot = self.slot(id);
        Ok(Row {
            key: CiteKey(*self.key.get(slot)?),
            record: RecordId(*self.record.get(slot)?),
            rank: Rank(*self.rank.get(slot)?),
            date: *self.date.get(slot)?,
            received: *self.received.get(slot)?,
            size: *self.size.get(slot)?,
            thread: ThreadId(*self.thread.get(slot)?),
            is_cover: *self.cover.get(slot)? != 0,
        })
    }

    /// The blocks that hold any of `docs`, each with its ids.
    pub(crate) fn blocks_of<'a>(
        &'a self,
        docs: &'a roaring::RoaringBitmap,
    ) -> impl Iterator<Item = (&'a Block, Range<u32>)> {
        let mut ids: roaring::bitmap::Iter<'a> = docs.range(self.ids.clone());
        std::iter::from_fn(move || {
            let number = self.slot(ids.next()?) / BLOCK_ROWS;
            let start = self.ids.start + (number * BLOCK_ROWS) as u32;
            let end = start.saturating_add(BLOCK_ROWS as u32).min(self.ids.end);
            ids.advance_to(end);
            Some((&self.blocks[number], start..end))
        })
    }
}
