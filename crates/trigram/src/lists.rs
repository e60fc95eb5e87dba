//! The posting lists of a segment while it is being written.

use crate::trigram::Trigram;

/// The growing posting lists, indexed by a two-level table. It needs no hashing, and allocates
/// nothing for the many byte pairs that never occur.
pub(crate) struct Lists {
    /// Indexed by a trigram's first two bytes, then its last. Holds 1 + the index in `lists`, or 0.
    places: Vec<Option<Box<[u32; 256]>>>,
    lists: Vec<List>,
}

impl Lists {
    pub(crate) fn new() -> Self {
        Self { places: vec![None; 1 << 16], lists: Vec::new() }
    }

    #[inline]
    pub(crate) fn of(&mut self, trigram: Trigram) -> &mut List {
        let [pair @ .., last]: [u8; 3] = trigram.key();
        let page: &mut [u32; 256] = self.places[usize::from(u16::from_be_bytes(pair))]
            .get_or_insert_with(|| Box::new([0; 256]));
        let place: &mut u32 = &mut page[usize::from(last)];
        if *place == 0 {
            self.lists.push(List { trigram, last: 0, gaps: Vec::new() });
            *place = self.lists.len() as u32;
        }
        &mut self.lists[*place as usize - 1]
    }

    pub(crate) fn into_sorted(mut self) -> Vec<List> {
        self.lists.sort_unstable_by_key(|list| list.trigram);
        self.lists
    }
}

/// Ascending chunk numbers as varint gaps, in about a quarter of the memory of plain numbers.
pub(crate) struct List {
    pub(crate) trigram: Trigram,
    last: u32,
    gaps: Vec<u8>,
}

impl List {
    #[inline]
    pub(crate) fn push(&mut self, chunk: u32) {
        let mut gap = chunk - self.last;
        self.last = chunk;
        while gap >= 0x80 {
            self.gaps.push(gap as u8 | 0x80);
            gap >>= 7;
        }
        self.gaps.push(gap as u8);
    }

    pub(crate) fn decode_into(&self, chunks: &mut Vec<u32>) {
        chunks.clear();
        let (mut chunk, mut shift): (u32, u32) = (0, 0);
        for &byte in &self.gaps {
            chunk += u32::from(byte & 0x7f) << shift;
            shift += 7;
            if byte < 0x80 {
                chunks.push(chunk);
                shift = 0;
            }
        }
    }
}
