//! Reads mail out of its blocks.

use std::cell::RefCell;

use klmcp_datadir::RecordId;
use zstd::zstd_safe::{self, DCtx};

use crate::dictionary::Dictionary;
use crate::layout::{BlockRow, CopyRow};
use crate::segment::Segment;
use crate::{Result, Store, aside};

thread_local! {
    /// Reused between readers, because a context is large and most readers read only one block.
    static CONTEXT: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

/// Reads mail. It caches the last block, so copies in the same block share one decompression.
pub struct Reader<'a> {
    store: &'a Store,
    mails: Held,
    pieces: Held,
    raw: Vec<u8>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Self { store, mails: Held::default(), pieces: Held::default(), raw: Vec::new() }
    }

    /// The raw bytes of a copy.
    pub fn read(&mut self, id: RecordId) -> Result<&[u8]> {
        let (segment, row) = self.store.locate(id)?;
        let rest = self.mails.copy(segment, row)?;
        let Some((block, range)) = segment.pieces(row)? else { return Ok(rest) };
        let pieces = self.pieces.block(segment, block)?.get(range);
        pieces
            .and_then(|pieces| aside::restore(rest, row.offset as usize, pieces, &mut self.raw))
            .ok_or_else(|| segment.data.corrupt("a copy's pieces lie outside their block"))?;
        Ok(&self.raw)
    }

    /// A copy without the bytes [set aside](crate::SegmentWriter::setting_aside). Much
    /// faster than `read`.
    pub fn skim(&mut self, id: RecordId) -> Result<&[u8]> {
        let (segment, row) = self.store.locate(id)?;
        self.mails.copy(segment, row)
    }
}

/// The block that was decompressed last.
#[derive(Default)]
struct Held {
    /// Identifies the block: its segment's first record id, and its offset in that segment.
    name: Option<(u32, u64)>,
    bytes: Vec<u8>,
}

impl Held {
    fn copy(&mut self, segment: &Segment, row: &CopyRow) -> Result<&[u8]> {
        segment.check_guard()?;
        let start = row.offset as usize;
        let block = self.block(segment, segment.block(row)?)?;
        let copy = block.get(start..start + row.length as usize);
        Ok(copy.ok_or_else(|| segment.data.corrupt("a copy lies outside its block"))?)
    }

    fn block(&mut self, segment: &Segment, block: &BlockRow) -> Result<&[u8]> {
        if self.name == Some((segment.first, block.offset)) {
            return Ok(&self.bytes);
        }
        self.name = None;
        let start = block.offset as usize;
        let packed =
            segment.data.part(start..start.saturating_add(block.packed_length as usize))?;
        // Check the length first, or one damaged number could allocate gigabytes.
        if zstd_safe::get_frame_content_size(packed).ok() != Some(Some(block.length.into())) {
            return Err(segment.data.corrupt("a block is not of its stated length").into());
        }
        let dictionary = segment.dictionary(block)?.map(Dictionary::decoder).transpose()?;
        self.bytes.clear();
        self.bytes.reserve(block.length as usize);
        let outcome: zstd_safe::SafeResult = CONTEXT.with_borrow_mut(|context| match dictionary {
            Some(known) => {
                context.decompress_using_ddict(&mut self.bytes, packed, known.as_ddict())
            }
            None => context.decompress(&mut self.bytes, packed),
        });
        outcome.map_err(|code| segment.data.mark_damaged(zstd_safe::get_error_name(code)))?;
        self.name = Some((segment.first, block.offset));
        Ok(&self.bytes)
    }
}
