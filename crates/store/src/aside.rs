//! Sets rarely read bytes aside: they are cut out of the mail blocks and restored on demand.
//!
//! Mail blocks must be small, because showing a hit decompresses a whole block. The bytes set aside
//! go into large blocks, whose better compression makes up for the small ones.
//!
//! A piece is stored as two `u32`s, its offset in the block it was cut from and its length,
//! followed by its bytes. A piece at the offset where a copy starts belongs to that copy.

use std::ops::Range;

/// Picks the parts of a mail that [`Reader::skim`](crate::Reader::skim) leaves out, in ascending
/// order. A range that is out of order, or reaches the end of the mail, is ignored.
pub type Aside = fn(&[u8]) -> Vec<Range<usize>>;

/// Appends the `ranges` of `raw` to `pieces`, and the rest to `block`.
pub(crate) fn cut(raw: &[u8], ranges: &[Range<usize>], block: &mut Vec<u8>, pieces: &mut Vec<u8>) {
    let mut done: usize = 0;
    for range in ranges {
        if done <= range.start && !range.is_empty() && range.end < raw.len() {
            block.extend_from_slice(&raw[done..range.start]);
            pieces.extend(
                [block.len() as u32, range.len() as u32].map(u32::to_le_bytes).as_flattened(),
            );
            pieces.extend_from_slice(&raw[range.clone()]);
            done = range.end;
        }
    }
    block.extend_from_slice(&raw[done..]);
}

/// Rebuilds the whole copy in `raw` from `pieces` and `rest`, which lies at `offset` in its block.
/// `None` if `pieces` are damaged.
pub(crate) fn restore(
    rest: &[u8],
    offset: usize,
    mut pieces: &[u8],
    raw: &mut Vec<u8>,
) -> Option<()> {
    raw.clear();
    let mut done: usize = 0;
    while !pieces.is_empty() {
        let (at, length) = (number(&mut pieces)?, number(&mut pieces)?);
        let piece = pieces.split_off(..length)?;
        if let Some(at) = at.checked_sub(offset).filter(|&at| at < rest.len()) {
            raw.extend_from_slice(rest.get(done..at)?);
            raw.extend_from_slice(piece);
            done = at;
        }
    }
    raw.extend_from_slice(&rest[done..]);
    Some(())
}

fn number(bytes: &mut &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?) as usize)
}
