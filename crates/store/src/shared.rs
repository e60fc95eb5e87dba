//! Stores the body of a cross-post once.
//!
//! A further copy of a mail is stored without the start of its body, as far as that equals the body of
//! an earlier copy, its *base*. What is left is its header and its list's footer. A base always has
//! its own body, so no read touches more than two blocks. Before a base is erased, the copies that
//! [borrow](crate::Store::borrowers) from it must be merged, which makes them whole.

use std::ops::Range;

use crate::layout::SharedRow;

/// A shorter body takes less room than its row.
const MIN_BYTES: usize = 128;

/// What follows the first empty line.
fn body(raw: &[u8]) -> &[u8] {
    memchr::memmem::find(raw, b"\n\n").map_or(&[], |end| &raw[end + 2..])
}

impl SharedRow {
    /// What the copy `id` with the bytes `raw` can borrow from the copy `base`, if that is worthwhile.
    pub(crate) fn find(id: u32, raw: &[u8], base: u32, of_base: &[u8]) -> Option<Self> {
        let (own, other) = (body(raw), body(of_base));
        // Most lists leave a body as it is, and slices compare far faster than bytes do.
        let length = if own.starts_with(other) {
            other.len()
        } else {
            own.iter().zip(other).take_while(|(one, other)| one == other).count()
        };
        (length >= MIN_BYTES).then_some(())?;
        Some(Self {
            id,
            base,
            from_end: other.len().try_into().ok()?,
            length: length.try_into().ok()?,
            tail: (own.len() - length).try_into().ok()?,
            checksum: crc32fast::hash(&own[..length]),
        })
    }

    /// Where the borrowed bytes are in the whole copy, which has `length` bytes.
    pub(crate) fn range_in(&self, length: usize) -> Range<usize> {
        let end = length.saturating_sub(self.tail as usize);
        end.saturating_sub(self.length as usize)..end
    }

    /// Puts the borrowed bytes back into `own`. `None` if `of_base` does not have them.
    pub(crate) fn restore(&self, of_base: &[u8], own: &mut Vec<u8>) -> Option<()> {
        let start = of_base.len().checked_sub(self.from_end as usize)?;
        let borrowed = of_base[start..].get(..self.length as usize)?;
        (crc32fast::hash(borrowed) == self.checksum).then_some(())?;
        let tail = own.split_off(own.len().checked_sub(self.tail as usize)?);
        own.extend_from_slice(borrowed);
        own.extend(tail);
        Some(())
    }
}
