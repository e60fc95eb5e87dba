//! All segments together, for reading.

use std::cell::RefCell;
use std::ops::Range;
use std::path::PathBuf;

use klmcp_datadir::RecordId;
use zstd::zstd_safe::{self, DCtx};

use crate::dictionary::Dictionary;
use crate::layout::{BlockRow, CopyRow, RemovalRow};
use crate::segment::Segment;
use crate::{BlobId, Error, Place, Result, StoredCopy};

thread_local! {
    /// Kept, as a context is large, and most readers read one block.
    static CONTEXT: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

/// The store as of one set of segment files. The default is the empty store.
#[derive(Default)]
pub struct Store {
    segments: Vec<Segment>,
}

impl Store {
    /// Opens segment files, in the order of their ids.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        Ok(Self { segments: paths.iter().map(|path| Segment::open(path)).collect::<Result<_>>()? })
    }

    /// The id that the next copy will get.
    pub fn next_id(&self) -> RecordId {
        RecordId(self.segments.last().map_or(0, |last| last.ids().end))
    }

    /// The record ids of each segment. There is a gap only where damaged mail was dropped.
    pub fn segment_ids(&self) -> Vec<Range<u32>> {
        self.segments.iter().map(Segment::ids).collect()
    }

    /// Where a copy came from.
    pub fn copy(&self, id: RecordId) -> Result<StoredCopy<'_>> {
        let (segment, row): (&Segment, &CopyRow) = self.locate(id)?;
        segment.describe(id, row)
    }

    /// Every copy, removed ones included, in the order stored.
    pub fn copies(&self) -> impl Iterator<Item = Result<StoredCopy<'_>>> {
        self.segments.iter().flat_map(Segment::all_copies)
    }

    /// As [`copies`](Self::copies), for one list.
    pub fn copies_on(&self, list: &str) -> impl Iterator<Item = Result<StoredCopy<'_>>> {
        self.segments
            .iter()
            .filter(move |segment| segment.lists.iter().any(|name| name == list))
            .flat_map(Segment::all_copies)
            .filter(move |copy| !matches!(copy, Ok(copy) if copy.list != list))
    }

    /// Every removal as it was [recorded](crate::SegmentWriter::remove).
    pub fn each_removal(&self) -> impl Iterator<Item = Result<(&str, BlobId, Place)>> {
        self.segments.iter().flat_map(|segment| {
            segment.removals.iter().map(|&RemovalRow { blob, list, epoch, position }| {
                Ok((segment.list(list)?, BlobId(blob), Place { epoch, position }))
            })
        })
    }

    /// Something to read mail with; each thread takes its own.
    pub fn reader(&self) -> Reader<'_> {
        Reader { store: self, held: None, block: Vec::new() }
    }

    fn locate(&self, id: RecordId) -> Result<(&Segment, &CopyRow)> {
        let after: usize = self.segments.partition_point(|segment| segment.first <= id.0);
        self.segments[..after]
            .last()
            .and_then(|segment| {
                Some((segment, segment.copies.get((id.0 - segment.first) as usize)?))
            })
            .ok_or(Error::NoSuchRecord(id))
    }
}

/// Reads mail. It keeps the last block, so neighbours cost one decompression between them.
pub struct Reader<'a> {
    store: &'a Store,
    /// The segment's first record id, and the block's number in it.
    held: Option<(u32, u32)>,
    block: Vec<u8>,
}

impl Reader<'_> {
    /// The raw bytes of a copy.
    pub fn read(&mut self, id: RecordId) -> Result<&[u8]> {
        let (segment, row): (&Segment, &CopyRow) = self.store.locate(id)?;
        if self.held != Some((segment.first, row.block)) {
            self.held = None;
            self.decompress(segment, segment.block(row)?)?;
            self.held = Some((segment.first, row.block));
        }
        let start: usize = row.offset as usize;
        let raw: Option<&[u8]> = self.block.get(start..start + row.length as usize);
        Ok(raw.ok_or_else(|| segment.data.corrupt("a copy lies outside its block"))?)
    }

    fn decompress(&mut self, segment: &Segment, block: &BlockRow) -> Result<()> {
        let start: usize = block.offset as usize;
        let packed: &[u8] =
            segment.data.part(start..start.saturating_add(block.packed_length as usize))?;
        let dictionary = segment.dictionary(block)?.map(Dictionary::decoder).transpose()?;
        self.block.clear();
        self.block.reserve(block.length as usize);
        let outcome: zstd_safe::SafeResult = CONTEXT.with_borrow_mut(|context| match dictionary {
            Some(known) => {
                context.decompress_using_ddict(&mut self.block, packed, known.as_ddict())
            }
            None => context.decompress(&mut self.block, packed),
        });
        outcome.map_err(|code| segment.data.corrupt(zstd_safe::get_error_name(code)))?;
        Ok(())
    }
}
