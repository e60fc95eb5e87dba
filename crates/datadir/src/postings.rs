//! Posting lists: the ids of one term.
//!
//! Most terms have a handful of ids, and a roaring bitmap has 16 bytes of overhead. So a
//! dictionary's value is either the only id itself (`id << 1 | 1`) or the offset of a list
//! (`offset << 1`). A list starts with the varint `count << 2 | form`, followed by:
//!
//! | Form | For | With |
//! |---|---|---|
//! | 0 | short lists | the gaps between its ids, as varints |
//! | 1 | long ones | a roaring bitmap |
//! | 2 | dense ones | the varints `first id / 8` and the number of bytes, then a bit for each id |

use roaring::RoaringBitmap;

use crate::{Error, FileWriter, Paged, Result};

const GAPS: u64 = 0;
const ROARING: u64 = 1;
const BITS: u64 = 2;
/// Beyond this many ids, decoding gaps costs more than the bytes it saves.
const MAX_GAPS: usize = 4096;

/// Appends the ascending `ids` to `file` if they need a list, and returns the dictionary's value.
pub(crate) fn write(ids: &[u32], list: &mut Vec<u8>, file: &mut FileWriter) -> Result<u64> {
    if let [only] = ids {
        return Ok(u64::from(*only) << 1 | 1);
    }
    let start = |list: &mut Vec<u8>, form: u64| {
        list.clear();
        put_varint(list, (ids.len() as u64) << 2 | form);
    };
    if ids.len() > MAX_GAPS {
        start(list, ROARING);
        let mut bitmap: RoaringBitmap = ids.iter().collect();
        bitmap.optimize();
        bitmap.serialize_into(&mut *list).map_err(Error::io(file.path()))?;
    } else {
        start(list, GAPS);
        let mut last: u32 = 0;
        for &id in ids {
            put_varint(list, u64::from(id - std::mem::replace(&mut last, id)));
        }
    }
    if let [first, .., last] = ids {
        let (skipped, length): (u32, u32) = (first / 8, last / 8 - first / 8 + 1);
        // A bitset is queried without decoding, so prefer it even if it is slightly larger.
        if length as usize + 4 < list.len() + list.len() / 8 {
            start(list, BITS);
            [skipped, length].into_iter().for_each(|value| put_varint(list, value.into()));
            let head = list.len();
            list.resize(head + length as usize, 0);
            ids.iter().for_each(|id| list[head + (id / 8 - skipped) as usize] |= 1 << (id % 8));
        }
    }
    Ok(file.append(list)? << 1)
}

/// The ids of one term, not yet decoded.
#[derive(Clone, Copy, Debug)]
pub struct Postings<'a> {
    pub(crate) lists: &'a Paged<u8>,
    pub(crate) value: u64,
}

/// A list does not store its length, so these slices are unverified and run to the end of the
/// section. The decoder must [verify what it read](Postings::check_up_to).
enum Encoded<'a> {
    One(u32),
    Gaps(&'a [u8]),
    Roaring(&'a [u8]),
    /// The id of the first bit, the number of bytes, and the bits.
    Bits(u32, usize, &'a [u8]),
}

impl<'a> Postings<'a> {
    /// How many ids there are. This decodes none of them.
    pub fn count(&self) -> Result<u64> {
        Ok(self.encoded()?.0)
    }

    /// Decodes the ids.
    pub fn to_bitmap(&self) -> Result<RoaringBitmap> {
        let (count, encoded) = self.encoded()?;
        let bitmap: Option<RoaringBitmap> = match encoded {
            Encoded::One(id) => Some(RoaringBitmap::from([id])),
            Encoded::Gaps(mut bytes) => {
                let bitmap = RoaringBitmap::from_sorted_iter(ungap(count, &mut bytes)).ok();
                self.check_up_to(bytes)?;
                bitmap
            }
            Encoded::Roaring(mut bytes) => {
                let bitmap = RoaringBitmap::deserialize_from(&mut bytes).ok();
                self.check_up_to(bytes)?;
                bitmap
            }
            Encoded::Bits(first, length, bits) => {
                self.check_up_to(&bits[length..])?;
                Some(RoaringBitmap::from_lsb0_bytes(first, &bits[..length]))
            }
        };
        bitmap.filter(|bitmap| bitmap.len() == count).ok_or_else(|| self.damaged())
    }

    /// Visits the ids in order. Most lists are too short to be worth a bitmap. After an error, the
    /// ids that were visited may be wrong.
    pub fn for_each(&self, mut visit: impl FnMut(u32)) -> Result<()> {
        match self.encoded()? {
            (_, Encoded::One(id)) => visit(id),
            (_, Encoded::Roaring(_) | Encoded::Bits(..)) => {
                self.to_bitmap()?.iter().for_each(visit)
            }
            (count, Encoded::Gaps(mut bytes)) => {
                let visited = ungap(count, &mut bytes).inspect(|&id| visit(id)).count();
                self.check_up_to(bytes)?;
                if visited as u64 != count {
                    return Err(self.damaged());
                }
            }
        }
        Ok(())
    }

    /// Removes from the sorted `ids` those that are not in this posting list.
    pub fn retain_in(&self, ids: &mut Vec<u32>) -> Result<()> {
        match self.encoded()?.1 {
            Encoded::Bits(first, length, bits) => {
                self.check_up_to(&bits[length..])?;
                let bits = &bits[..length];
                ids.retain(|id| {
                    let byte = id.checked_sub(first).and_then(|at| bits.get(at as usize / 8));
                    byte.is_some_and(|byte| byte >> (id % 8) & 1 == 1)
                });
            }
            Encoded::Roaring(_) => {
                let bitmap = self.to_bitmap()?;
                ids.retain(|&id| bitmap.contains(id));
            }
            Encoded::One(_) | Encoded::Gaps(_) => {
                let (mut next, mut kept): (usize, usize) = (0, 0);
                self.for_each(|own| {
                    while let Some(&id) = ids.get(next).filter(|&&id| id <= own) {
                        ids[kept] = id;
                        (next, kept) = (next + 1, kept + usize::from(id == own));
                    }
                })?;
                ids.truncate(kept);
            }
        }
        Ok(())
    }

    fn encoded(&self) -> Result<(u64, Encoded<'a>)> {
        if self.value & 1 == 1 {
            return Ok((1, Encoded::One((self.value >> 1) as u32)));
        }
        let mut bytes = self.lists.unchecked().part(self.offset()..self.lists.len())?;
        let head = take_varint(&mut bytes).ok_or_else(|| self.damaged())?;
        self.check_up_to(bytes)?;
        let encoded: Option<Encoded<'a>> = match head & 3 {
            GAPS => Some(Encoded::Gaps(bytes)),
            ROARING => Some(Encoded::Roaring(bytes)),
            BITS => bits(bytes),
            _ => None,
        };
        Ok((head >> 2, encoded.ok_or_else(|| self.damaged())?))
    }

    fn offset(&self) -> usize {
        (self.value >> 1) as usize
    }

    /// Checks the list from its start to `unread`, which is the rest of the section.
    #[inline]
    fn check_up_to(&self, unread: &[u8]) -> Result<()> {
        self.lists.slice(self.offset()..self.lists.len() - unread.len()).map(drop)
    }

    fn damaged(&self) -> Error {
        self.lists.unchecked().corrupt("a posting list cannot be decoded")
    }
}

fn bits(mut bytes: &[u8]) -> Option<Encoded<'_>> {
    let (skipped, length) = (take_varint(&mut bytes)?, take_varint(&mut bytes)?);
    // roaring panics on a bit beyond `u32::MAX`.
    (skipped.checked_add(length)? <= 1 << 29 && length <= bytes.len() as u64).then_some(())?;
    Some(Encoded::Bits(u32::try_from(skipped * 8).ok()?, length as usize, bytes))
}

/// The ids of a list of gaps; fewer than `count` if it is damaged.
#[inline]
fn ungap(count: u64, bytes: &mut &[u8]) -> impl Iterator<Item = u32> {
    let mut last: u32 = 0;
    (0..count).map_while(move |_| {
        last = last.checked_add(u32::try_from(take_varint(bytes)?).ok()?)?;
        Some(last)
    })
}

fn put_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[inline]
fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value: u64 = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}
