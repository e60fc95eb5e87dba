//! A table from hashed keys to the slots of the mail that has them.
//!
//! Keys are random, so an fst could not compress them, and is far slower to build. Each entry is a
//! key above a slot in 64 bits. Entries are sorted, and a directory by their first bits finds the
//! few that a look-up must read.

use klmcp_datadir::{FileReader, FileWriter, Paged, Result};

use crate::facts::Key;

const SLOT_BITS: u32 = u64::BITS - Key::BITS;
pub(super) const MAX_SLOTS: u32 = 1 << SLOT_BITS;
/// On average, the entries of one bucket fill a cache line.
const BUCKET_ENTRIES: usize = 8;

pub(super) fn entry(key: u64, slot: u32) -> u64 {
    key << SLOT_BITS | u64::from(slot)
}

pub(super) fn slot_of(entry: u64) -> u32 {
    entry as u32 & (MAX_SLOTS - 1)
}

pub(super) fn key_of(entry: u64) -> u64 {
    entry >> SLOT_BITS
}

pub(super) struct TableWriter {
    /// For each bucket that has begun, the number of its first entry.
    starts: Vec<u32>,
    bits: u32,
    count: u32,
}

impl TableWriter {
    /// Starts a table of up to `capacity` entries.
    pub(super) fn new(capacity: usize) -> Self {
        let bits = (capacity / BUCKET_ENTRIES).max(2).ilog2();
        Self { starts: Vec::with_capacity((1 << bits) + 1), bits, count: 0 }
    }

    /// Adds entries, which must ascend from all before.
    pub(super) fn append(&mut self, entries: &[u64], file: &mut FileWriter) -> Result<()> {
        for entry in entries {
            self.starts.resize((entry >> (u64::BITS - self.bits)) as usize + 1, self.count);
            self.count += 1;
        }
        file.append(bytemuck::cast_slice(entries)).map(drop)
    }

    pub(super) fn finish(mut self, file: &mut FileWriter) -> Result<()> {
        file.end_section("entries")?;
        self.starts.resize((1 << self.bits) + 1, self.count);
        file.section("buckets", &self.starts)
    }
}

pub(super) struct Table {
    pub(super) entries: Paged<u64>,
    starts: Paged<u32>,
    bits: u32,
}

impl Table {
    pub(super) fn open(file: &FileReader) -> Result<Self> {
        let starts: Paged<u32> = file.paged("buckets")?;
        let bits = starts.len().saturating_sub(1).max(2).ilog2();
        Ok(Self { entries: file.paged("entries")?, starts, bits })
    }

    fn bucket_of(&self, key: u64) -> usize {
        (entry(key, 0) >> (u64::BITS - self.bits)) as usize
    }

    /// Brings the entries of `keys` into the processor's cache. A look-up spends its time waiting
    /// for memory, and in this loop the waits overlap. Nothing is verified, as nothing is used.
    pub(super) fn prefetch(&self, keys: &[u64]) {
        let starts: &[u32] = bytemuck::cast_slice(self.starts.unchecked());
        let entries: &[u64] = bytemuck::cast_slice(self.entries.unchecked());
        let read = |at: usize| entries.get(at).copied().unwrap_or(0);
        let touch = |&key: &u64| {
            let start = starts.get(self.bucket_of(key)).copied().unwrap_or(0) as usize;
            read(start) ^ read(start + BUCKET_ENTRIES)
        };
        std::hint::black_box(keys.iter().map(touch).fold(0, u64::wrapping_add));
    }

    /// The entries of `key`, in the order of their slots.
    pub(super) fn get(&self, key: u64) -> Result<&[u64]> {
        let bucket = self.bucket_of(key);
        let ends = self.starts.slice(bucket..bucket + 2)?;
        let entries = self.entries.slice(ends[0] as usize..ends[1] as usize)?;
        let entries = &entries[entries.partition_point(|&entry| key_of(entry) < key)..];
        Ok(&entries[..entries.partition_point(|&entry| key_of(entry) == key)])
    }
}
