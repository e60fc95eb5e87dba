//! Sections that are checked a page at a time, when each page is first read.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::Pod;

use crate::verify::WRONG_CHECKSUM;
use crate::{Bytes, Column, Error, Result};

/// The bytes covered by one checksum; part of the file format. Small, because a read of a few bytes
/// verifies its whole page. At this size the checksums add 0.4% to a file.
pub(crate) const PAGE_BYTES: usize = 1024;

/// Computes the page checksums of a section as it is written.
#[derive(Debug, Default)]
pub(crate) struct PageSums {
    sums: Vec<u32>,
    page: crc32fast::Hasher,
    filled: usize,
}

impl PageSums {
    pub(crate) fn update(&mut self, mut bytes: &[u8]) {
        while let Some(rest_of_page) = bytes.split_off(..PAGE_BYTES - self.filled) {
            self.page.update(rest_of_page);
            self.sums.push(std::mem::take(&mut self.page).finalize());
            self.filled = 0;
        }
        self.page.update(bytes);
        self.filled += bytes.len();
    }

    pub(crate) fn finish(mut self) -> Vec<u32> {
        if self.filled > 0 {
            self.sums.push(self.page.finalize());
        }
        self.sums
    }
}

/// An array of fixed-width values, read in place. Clones share the record of verified pages.
#[derive(Clone, Debug)]
pub struct Paged<T> {
    bytes: Bytes,
    sums: Option<Column<u32>>,
    /// One bit per page, set once the page is verified. Without `sums`, all are set.
    checked: Arc<[AtomicU64]>,
    values: PhantomData<T>,
}

impl<T: Pod> Paged<T> {
    pub(crate) fn new(bytes: Bytes, sums: Option<Column<u32>>) -> Result<Self> {
        Column::<T>::new(bytes.clone())?;
        let start = if sums.is_some() { 0 } else { u64::MAX };
        let words = bytes.len().div_ceil(PAGE_BYTES * 64);
        let checked = (0..words).map(|_| AtomicU64::new(start)).collect();
        Ok(Self { bytes, sums, checked, values: PhantomData })
    }

    /// The number of values.
    #[inline]
    pub fn len(&self) -> usize {
        self.bytes.len() / size_of::<T>()
    }

    /// Whether the array is empty.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The value at `index`, which may itself come from a file and so be out of range.
    #[inline]
    pub fn get(&self, index: usize) -> Result<&T> {
        let value = self.values().get(index).ok_or_else(|| self.out_of_range())?;
        self.check_bytes(index * size_of::<T>(), (index + 1) * size_of::<T>())?;
        Ok(value)
    }

    /// The values at `range`.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Result<&[T]> {
        let values = self.values().get(range.clone()).ok_or_else(|| self.out_of_range())?;
        if !values.is_empty() {
            self.check_bytes(range.start * size_of::<T>(), range.end * size_of::<T>())?;
        }
        Ok(values)
    }

    /// All values.
    pub fn all(&self) -> Result<&[T]> {
        self.slice(0..self.len())
    }

    /// Iterates over the values. Those on a damaged page yield errors, and iteration continues.
    pub fn iter(&self) -> impl Iterator<Item = Result<&T>> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Like [`slice::partition_point`]. Only the two values around the result are verified: a
    /// binary search that damage has misled ends next to the damaged value.
    pub fn partition_point(&self, is_before: impl FnMut(&T) -> bool) -> Result<usize> {
        let point = self.values().partition_point(is_before);
        self.slice(point.saturating_sub(1)..self.len().min(point + 1))?;
        Ok(point)
    }

    /// The unverified bytes, for a decoder that does not know its length in advance. The caller
    /// must then verify the range it read with [`slice`](Self::slice).
    pub fn unchecked(&self) -> &Bytes {
        &self.bytes
    }

    #[inline]
    fn values(&self) -> &[T] {
        bytemuck::cast_slice(&self.bytes)
    }

    /// Verifies the pages that hold `start..end`, which must be in bounds and not empty.
    #[inline]
    fn check_bytes(&self, start: usize, end: usize) -> Result<()> {
        let (first, last) = (start / PAGE_BYTES, (end - 1) / PAGE_BYTES);
        if first == last && self.is_checked(first) {
            return Ok(());
        }
        self.check_pages(first, last)
    }

    /// `Relaxed` is enough, because the bit guards no other memory.
    #[inline]
    fn is_checked(&self, page: usize) -> bool {
        self.checked[page / 64].load(Ordering::Relaxed) >> (page % 64) & 1 == 1
    }

    #[inline(never)]
    fn check_pages(&self, first: usize, last: usize) -> Result<()> {
        let Some(sums) = &self.sums else { return Ok(()) };
        for word in first / 64..=last / 64 {
            let (low, high) = (first.max(word * 64) % 64, last.min(word * 64 + 63) % 64);
            let wanted = (u64::MAX << low) & (u64::MAX >> (63 - high));
            let unchecked = wanted & !self.checked[word].load(Ordering::Relaxed);
            let mut left = unchecked;
            while left != 0 {
                let page = word * 64 + left.trailing_zeros() as usize;
                let end = self.bytes.len().min((page + 1) * PAGE_BYTES);
                if crc32fast::hash(&self.bytes[page * PAGE_BYTES..end]) != sums[page] {
                    return Err(self.bytes.mark_damaged(WRONG_CHECKSUM));
                }
                left &= left - 1;
            }
            if unchecked != 0 {
                self.checked[word].fetch_or(unchecked, Ordering::Relaxed);
            }
        }
        Ok(())
    }

    #[cold]
    fn out_of_range(&self) -> Error {
        self.bytes.corrupt("an offset points outside its section")
    }
}
