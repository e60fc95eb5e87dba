//! Turns copies into compressed blocks. It does no I/O, so it can run in parallel.

use std::io;
use std::ops::Range;

use zstd::bulk::Compressor;
use zstd::dict::EncoderDictionary;
use zstd::zstd_safe::{CParameter, DictAttachPref};

use crate::layout::SharedRow;
use crate::{Aside, NewCopy, aside};

pub(crate) const LEVEL: i32 = 3;
/// Larger blocks compress better, but every hit that is shown decompresses a whole one.
const BLOCK_BYTES: usize = 20 << 10;
/// How much mail goes into one pack, whose set-aside pieces share one block.
const PACK_BYTES: usize = 1 << 20;

/// A copy, and what it borrows.
pub(crate) type Unpacked<'a> = (&'a NewCopy, Option<SharedRow>);

/// Compressed bytes.
pub(crate) struct Frame {
    pub(crate) bytes: Vec<u8>,
    /// The uncompressed length.
    pub(crate) length: usize,
}

/// A block of mail.
pub(crate) struct Block<T> {
    pub(crate) content: T,
    /// The end offset of each copy in the uncompressed block.
    pub(crate) ends: Vec<usize>,
    /// The range of the pack's `pieces` that was cut out of this block.
    pub(crate) pieces: Range<usize>,
}

/// Neighbouring blocks, and what was set aside from them.
pub(crate) struct Pack<T> {
    pub(crate) blocks: Vec<Block<T>>,
    pub(crate) pieces: T,
}

/// Splits `copies` into groups of about `PACK_BYTES`, one for each pack.
pub(crate) fn divide<'a>(copies: &'a [Unpacked<'a>]) -> Vec<&'a [Unpacked<'a>]> {
    let mut bytes: usize = 0;
    let is_last = |(copy, _): &Unpacked<'_>| {
        bytes = if bytes >= PACK_BYTES { 0 } else { bytes } + copy.raw.len();
        bytes >= PACK_BYTES
    };
    copies.split_inclusive(is_last).collect()
}

impl Pack<Vec<u8>> {
    pub(crate) fn new(copies: &[Unpacked<'_>], pick: Aside) -> Self {
        let mut pack = Self { blocks: Vec::new(), pieces: Vec::with_capacity(PACK_BYTES / 2) };
        for (NewCopy { raw, .. }, shared) in copies {
            let ranges = pick(raw);
            let borrowed = shared.map_or(raw.len()..raw.len(), |row| row.range_in(raw.len()));
            let left_out: usize = ranges.iter().chain([&borrowed]).map(Range::len).sum();
            let rest: usize = raw.len().saturating_sub(left_out);
            // A large mail gets a block to itself, so that its neighbours stay quick to read.
            let block: &mut Block<Vec<u8>> = match pack.blocks.last_mut() {
                Some(last) if last.content.len() + rest <= BLOCK_BYTES => last,
                _ => pack.blocks.push_mut(Block {
                    content: Vec::with_capacity(rest.max(BLOCK_BYTES)),
                    ends: Vec::new(),
                    pieces: pack.pieces.len()..pack.pieces.len(),
                }),
            };
            aside::cut(&raw[..borrowed.start], &ranges, &mut block.content, &mut pack.pieces);
            block.content.extend_from_slice(&raw[borrowed.end..]);
            block.ends.push(block.content.len());
            block.pieces.end = pack.pieces.len();
        }
        pack
    }

    /// Each copy, without what was set aside.
    pub(crate) fn mails(&self) -> impl Iterator<Item = &[u8]> {
        self.blocks.iter().flat_map(|Block { content, ends, .. }| {
            std::iter::once(&0).chain(ends).zip(ends).map(|(&start, &end)| &content[start..end])
        })
    }

    pub(crate) fn compress(
        self,
        dictionary: Option<&EncoderDictionary<'_>>,
    ) -> io::Result<Pack<Frame>> {
        let mut plain = checked(Compressor::new(LEVEL)?)?;
        let pieces = Frame::of(&self.pieces, &mut plain)?;
        let mut compressor: Compressor<'_> = match dictionary {
            Some(dictionary) => checked(Compressor::with_prepared_dictionary(dictionary)?)?,
            None => plain,
        };
        // Otherwise zstd copies the dictionary's tables, far larger than a block, for each block.
        compressor.set_parameter(CParameter::ForceAttachDict(DictAttachPref::ForceAttach))?;
        let blocks = self.blocks.into_iter().map(|Block { content, ends, pieces }| {
            Ok(Block { content: Frame::of(&content, &mut compressor)?, ends, pieces })
        });
        Ok(Pack { blocks: blocks.collect::<io::Result<_>>()?, pieces })
    }
}

impl Frame {
    fn of(content: &[u8], compressor: &mut Compressor<'_>) -> io::Result<Self> {
        Ok(Self { bytes: compressor.compress(content)?, length: content.len() })
    }
}

/// Turns on frame checksums, so that a flipped bit is an error and never altered mail.
fn checked(mut compressor: Compressor<'_>) -> io::Result<Compressor<'_>> {
    compressor.set_parameter(CParameter::ChecksumFlag(true))?;
    Ok(compressor)
}
