//! Reads mail out of its blocks.

use std::cell::RefCell;
use std::ops::Range;

use klmcp_datadir::RecordId;
use zstd::dict::DecoderDictionary;
use zstd::zstd_safe::{self, DCtx};

use crate::dictionary::Dictionary;
use crate::layout::{BlockRow, CopyRow};
use crate::segment::Segment;
use crate::{Result, Store, aside};

thread_local! {
    /// Reused between readers, because a context is large and most readers read only one block.
    static CONTEXT: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

/// A larger block is fetched from disk in one piece, and not page by page.
const PREFETCHED_BYTES: usize = 16 << 10;
/// A reader that goes from block to block has so many bytes fetched ahead of it, twice over.
const READ_AHEAD_BYTES: usize = 256 << 10;

/// Reads mail. It caches the last block, so copies in the same block share one decompression.
pub struct Reader<'a> {
    store: &'a Store,
    mails: Held,
    pieces: Held,
    bases: Held,
    raw: Vec<u8>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        let (mails, pieces, bases) = Default::default();
        Self { store, mails, pieces, bases, raw: Vec::new() }
    }

    /// The raw bytes of a copy.
    pub fn read(&mut self, id: RecordId) -> Result<&[u8]> {
        self.assemble(id, true)
    }

    /// A copy without the bytes [set aside](crate::SegmentWriter::setting_aside). Much
    /// faster than `read`.
    pub fn skim(&mut self, id: RecordId) -> Result<&[u8]> {
        self.assemble(id, false)
    }

    fn assemble(&mut self, id: RecordId, wants_aside: bool) -> Result<&[u8]> {
        let (segment, row) = self.store.locate(id)?;
        let rest = self.mails.copy(self.store, segment, row)?;
        let pieces = if wants_aside { segment.pieces(row)? } else { None };
        let shared = segment.shared(id)?;
        match pieces {
            Some((block, range)) => {
                let pieces = self.pieces.block(segment, block)?.get(range);
                pieces
                    .and_then(|pieces| {
                        aside::restore(rest, row.offset as usize, pieces, &mut self.raw)
                    })
                    .ok_or_else(|| {
                        segment.data.corrupt("a copy's pieces lie outside their block")
                    })?;
            }
            None if shared.is_none() => return Ok(rest),
            None => rest.clone_into(&mut self.raw),
        }
        if let Some(shared) = shared {
            let (of_base, row) = self.store.locate(RecordId(shared.base))?;
            let restored =
                shared.restore(self.bases.copy(self.store, of_base, row)?, &mut self.raw);
            restored
                .ok_or_else(|| segment.data.corrupt("the body that a copy shares is not there"))?;
        }
        Ok(&self.raw)
    }
}

/// The block that was decompressed last.
#[derive(Default)]
struct Held {
    /// Identifies the block: its segment's first record id, and where in that segment it ends.
    name: Option<(u32, usize)>,
    bytes: Vec<u8>,
}

impl Held {
    fn copy(&mut self, store: &Store, segment: &Segment, row: &CopyRow) -> Result<&[u8]> {
        store.check_guard(segment)?;
        let block = self.block(segment, segment.block(row)?)?;
        Ok(block
            .get(row.range())
            .ok_or_else(|| segment.data.corrupt("a copy lies outside its block"))?)
    }

    fn block(&mut self, segment: &Segment, block: &BlockRow) -> Result<&[u8]> {
        let Range { start, end } = block.range();
        if self.name == Some((segment.first, end)) {
            return Ok(&self.bytes);
        }
        let is_next = self.name.take() == Some((segment.first, start));
        if is_next && start / READ_AHEAD_BYTES != end / READ_AHEAD_BYTES {
            segment.data.prefetch(start..end.saturating_add(2 * READ_AHEAD_BYTES));
        } else if end - start > PREFETCHED_BYTES {
            segment.data.prefetch(start..end);
        }
        let packed = segment.data.part(start..end)?;
        // Check the length first, or one damaged number could allocate gigabytes.
        if zstd_safe::get_frame_content_size(packed).ok() != Some(Some(block.length.into())) {
            return Err(segment.data.corrupt("a block is not of its stated length").into());
        }
        let dictionary = segment.dictionary(block)?.map(Dictionary::decoder).transpose()?;
        decompress(packed, block, dictionary, &mut self.bytes)
            .map_err(|reason| segment.data.mark_damaged(reason))?;
        self.name = Some((segment.first, end));
        Ok(&self.bytes)
    }
}

/// Fills `bytes` with the content of `block`, whose frame is `packed`.
pub(crate) fn decompress(
    packed: &[u8],
    block: &BlockRow,
    dictionary: Option<&DecoderDictionary<'_>>,
    bytes: &mut Vec<u8>,
) -> std::result::Result<(), &'static str> {
    bytes.clear();
    bytes.reserve(block.length as usize);
    let outcome: zstd_safe::SafeResult = CONTEXT.with_borrow_mut(|context| match dictionary {
        Some(known) => context.decompress_using_ddict(bytes, packed, known.as_ddict()),
        None => context.decompress(bytes, packed),
    });
    outcome.map(drop).map_err(zstd_safe::get_error_name)
}
