//! A Bloom filter for each document, of its pairs of adjacent words.
//!
//! Most documents have all the words of a phrase such as "patch has been", but few have its pairs.
//! The filter is far smaller than positions, and rules out nearly all documents that lack a pair.
//!
//! All hashing here is part of the file format. A word's hash is 64-bit FNV-1a over its lower case.
//! A pair's hash is SplitMix64's finalizer over `first * ODD + second + field`, where the subject
//! is field 0. Its n-th bit, for n from 1, is `hash * ODD^n` as a fraction of 2^64, scaled to the
//! filter's length in bits. Bits count from the least significant of the first byte.

use crate::schema::Field;

/// With `PROBES`, this gives a false positive rate under 1%.
const BITS_PER_PAIR: usize = 10;
const PROBES: usize = 7;

const ODD: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Clone, Copy)]
pub(crate) struct WordHash(u64);

impl WordHash {
    #[inline]
    pub(crate) fn new(folded: &str) -> Self {
        let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3);
        Self(folded.bytes().fold(0xCBF2_9CE4_8422_2325, step))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pair(u64);

impl Pair {
    #[inline]
    pub(crate) fn new(field: Field, first: WordHash, second: WordHash) -> Self {
        let mut hash = first.0.wrapping_mul(ODD).wrapping_add(second.0).wrapping_add(field as u64);
        hash = (hash ^ (hash >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        hash = (hash ^ (hash >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        Self(hash ^ (hash >> 31))
    }

    /// The pairs of adjacent `words`, which must be in lower case.
    pub(crate) fn all_of(field: Field, words: &[&str]) -> Vec<Self> {
        (words.array_windows())
            .map(|[first, second]| Self::new(field, WordHash::new(first), WordHash::new(second)))
            .collect()
    }

    /// `false` only if `filter` was built without this pair.
    #[inline]
    pub(crate) fn may_be_in(self, filter: &[u8]) -> bool {
        !filter.is_empty() && self.bits(filter.len()).all(|(byte, mask)| filter[byte] & mask != 0)
    }

    #[inline]
    fn bits(self, filter_bytes: usize) -> impl Iterator<Item = (usize, u8)> {
        let mut hash = self.0;
        (0..PROBES).map(move |_| {
            hash = hash.wrapping_mul(ODD);
            let bit = ((u128::from(hash) * (filter_bytes * 8) as u128) >> 64) as usize;
            (bit / 8, 1 << (bit % 8))
        })
    }
}

/// Builds a filter sized for the number of distinct `pairs`.
pub(crate) fn filter(mut pairs: Vec<Pair>) -> Vec<u8> {
    pairs.sort_unstable();
    pairs.dedup();
    let len = (pairs.len() * BITS_PER_PAIR).div_ceil(8);
    let mut filter: Vec<u8> = vec![0; len];
    for pair in pairs {
        pair.bits(len).for_each(|(byte, mask)| filter[byte] |= mask);
    }
    filter
}
