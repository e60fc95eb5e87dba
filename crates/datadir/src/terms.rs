//! A sorted dictionary from byte strings to sets of ids: an fst over posting lists.
//!
//! Most terms have a handful of ids, and a roaring bitmap spends 16 bytes before its first. So the
//! fst's value is either the only id itself (`id << 1 | 1`) or the offset of a list (`offset << 1`).
//! A list starts with the varint `count << 1 | is_roaring`, and goes on with a roaring bitmap or
//! with the gaps between its ids as varints.

use fst::map::{IndexedValue, OpBuilder, Union};
use fst::{IntoStreamer, Map, MapBuilder, Streamer};
use roaring::RoaringBitmap;

use crate::{Bytes, Error, FileReader, FileWriter, Result};

/// Beyond this many ids, decoding gaps costs more than the bytes it saves.
const MOST_GAPS: usize = 4096;

/// Writes a dictionary as two sections of a file.
pub struct TermsWriter<'a> {
    file: &'a mut FileWriter,
    keys: MapBuilder<Vec<u8>>,
    list: Vec<u8>,
}

impl<'a> TermsWriter<'a> {
    /// Starts a dictionary in `file`.
    pub fn new(file: &'a mut FileWriter) -> Self {
        Self { file, keys: MapBuilder::memory(), list: Vec::new() }
    }

    /// Adds a term. Keys must ascend from call to call, and `ids` must ascend; it may be empty.
    pub fn insert(&mut self, key: &[u8], ids: &[u32]) -> Result<()> {
        let value: u64 = match ids {
            [only] => u64::from(*only) << 1 | 1,
            _ => {
                self.encode(ids)?;
                self.file.append(&self.list)? << 1
            }
        };
        self.keys.insert(key, value).map_err(|cause| Error::corrupt(self.file.path(), cause))
    }

    /// Adds the terms of `inputs`. `renumber` takes an input's place and one of its ids, and gives
    /// the id to list instead, if any. `is_kept` sees each term, in order, with its new ids.
    pub fn merge(
        &mut self,
        inputs: &[&Terms],
        renumber: impl Fn(usize, u32) -> Option<u32>,
        mut is_kept: impl FnMut(&[u8], &[u32]) -> bool,
    ) -> Result<()> {
        let mut union: Union<'_> = OpBuilder::from_iter(inputs.iter().map(|one| &one.keys)).union();
        let (mut holders, mut ids): (Vec<IndexedValue>, Vec<u32>) = (Vec::new(), Vec::new());
        while let Some((key, found)) = union.next() {
            found.clone_into(&mut holders);
            holders.sort_unstable();
            ids.clear();
            for &IndexedValue { index, value } in &holders {
                let postings: Postings<'_> = Postings { lists: &inputs[index].lists, value };
                postings.for_each(|id| ids.extend(renumber(index, id)))?;
            }
            ids.sort();
            ids.dedup();
            if is_kept(key, &ids) {
                self.insert(key, &ids)?;
            }
        }
        Ok(())
    }

    fn encode(&mut self, ids: &[u32]) -> Result<()> {
        if !ids.is_sorted_by(|before, after| before < after) {
            return Err(Error::corrupt(self.file.path(), "a term's ids do not ascend"));
        }
        self.list.clear();
        let is_roaring: bool = ids.len() > MOST_GAPS;
        put_varint(&mut self.list, (ids.len() as u64) << 1 | u64::from(is_roaring));
        if is_roaring {
            let mut bitmap: RoaringBitmap = ids.iter().collect();
            bitmap.optimize();
            return bitmap.serialize_into(&mut self.list).map_err(Error::io(self.file.path()));
        }
        let mut last: u32 = 0;
        for &id in ids {
            put_varint(&mut self.list, u64::from(id - last));
            last = id;
        }
        Ok(())
    }

    /// Ends the dictionary, which [`Terms::open`] finds by `name`.
    pub fn finish(self, name: &str) -> Result<()> {
        self.file.end_section(&format!("{name}.postings"))?;
        let keys: Vec<u8> =
            self.keys.into_inner().map_err(|cause| Error::corrupt(self.file.path(), cause))?;
        self.file.section(&format!("{name}.fst"), &keys)
    }
}

/// A dictionary in a mapped file.
#[derive(Clone)]
pub struct Terms {
    keys: Map<Bytes>,
    lists: Bytes,
}

impl Terms {
    /// Opens the dictionary that was written under `name`.
    pub fn open(file: &FileReader, name: &str) -> Result<Self> {
        let keys: Map<Bytes> =
            Map::new(file.section(&format!("{name}.fst"))?).map_err(|cause| file.corrupt(cause))?;
        Ok(Self { keys, lists: file.section(&format!("{name}.postings"))? })
    }

    /// The ids of a term.
    pub fn get(&self, key: &[u8]) -> Option<Postings<'_>> {
        self.keys.get(key).map(|value| Postings { lists: &self.lists, value })
    }

    /// Visits, in order, every term that starts with `prefix`.
    pub fn scan<'a>(
        &'a self,
        prefix: &[u8],
        mut visit: impl FnMut(&[u8], Postings<'a>) -> Result<()>,
    ) -> Result<()> {
        let mut stream: fst::map::Stream<'_> = self.keys.range().ge(prefix).into_stream();
        while let Some((key, value)) = stream.next().filter(|(key, _)| key.starts_with(prefix)) {
            visit(key, Postings { lists: &self.lists, value })?;
        }
        Ok(())
    }
}

/// The ids of one term, not yet decoded.
#[derive(Clone, Copy, Debug)]
pub struct Postings<'a> {
    lists: &'a Bytes,
    value: u64,
}

enum Encoded<'a> {
    One(u32),
    Gaps { count: u64, bytes: &'a [u8] },
    Roaring { count: u64, bytes: &'a [u8] },
}

impl<'a> Postings<'a> {
    /// How many ids there are. This decodes none of them.
    pub fn count(&self) -> Result<u64> {
        Ok(match self.encoded()? {
            Encoded::One(_) => 1,
            Encoded::Gaps { count, .. } | Encoded::Roaring { count, .. } => count,
        })
    }

    /// Decodes the ids.
    pub fn to_bitmap(&self) -> Result<RoaringBitmap> {
        match self.encoded()? {
            Encoded::One(id) => Ok(RoaringBitmap::from([id])),
            Encoded::Roaring { bytes, .. } => {
                RoaringBitmap::deserialize_from(bytes).map_err(|cause| self.lists.corrupt(cause))
            }
            Encoded::Gaps { count, bytes } => RoaringBitmap::from_sorted_iter(ungap(count, bytes))
                .ok()
                .filter(|bitmap| bitmap.len() == count)
                .ok_or_else(|| self.damaged()),
        }
    }

    /// Visits the ids in order. Most lists are too short to be worth a bitmap.
    fn for_each(&self, mut visit: impl FnMut(u32)) -> Result<()> {
        match self.encoded()? {
            Encoded::One(id) => visit(id),
            Encoded::Roaring { .. } => self.to_bitmap()?.iter().for_each(visit),
            Encoded::Gaps { count, bytes } => {
                if ungap(count, bytes).inspect(|&id| visit(id)).count() as u64 != count {
                    return Err(self.damaged());
                }
            }
        }
        Ok(())
    }

    fn encoded(&self) -> Result<Encoded<'a>> {
        if self.value & 1 == 1 {
            return Ok(Encoded::One((self.value >> 1) as u32));
        }
        let mut bytes: &[u8] = self.lists.part((self.value >> 1) as usize..self.lists.len())?;
        let head: u64 = take_varint(&mut bytes).ok_or_else(|| self.damaged())?;
        let count: u64 = head >> 1;
        Ok(match head & 1 {
            0 => Encoded::Gaps { count, bytes },
            _ => Encoded::Roaring { count, bytes },
        })
    }

    fn damaged(&self) -> Error {
        self.lists.corrupt("a posting list cannot be decoded")
    }
}

/// The ids of a list of gaps; fewer than `count` if it is damaged.
#[inline]
fn ungap(count: u64, mut bytes: &[u8]) -> impl Iterator<Item = u32> {
    let mut last: u32 = 0;
    (0..count).map_while(move |_| {
        last = last.checked_add(u32::try_from(take_varint(&mut bytes)?).ok()?)?;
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
        let byte: u8 = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}
