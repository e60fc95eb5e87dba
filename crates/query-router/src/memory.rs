//! Counts the bytes that one call holds.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Error, Result};

/// Bytes that count toward a [`Budget`](crate::Budget)'s cap on memory until this is dropped.
#[derive(Debug)]
pub struct Reservation {
    /// The sum of all reservations of the call.
    total: Arc<AtomicUsize>,
    max_bytes: usize,
    bytes: AtomicUsize,
}

impl Reservation {
    pub(crate) fn new(total: &Arc<AtomicUsize>, max_bytes: usize) -> Self {
        Self { total: Arc::clone(total), max_bytes, bytes: AtomicUsize::new(0) }
    }

    /// Reserves more bytes, and fails if the call then exceeds its memory cap.
    pub fn grow(&self, bytes: usize) -> Result<()> {
        if self.add(bytes) > self.max_bytes {
            return Err(self.refusal());
        }
        Ok(())
    }

    pub(crate) fn refusal(&self) -> Error {
        Error::OutOfMemory { max_bytes: self.max_bytes }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }

    fn add(&self, bytes: usize) -> usize {
        self.bytes.fetch_add(bytes, Ordering::Relaxed);
        self.total.fetch_add(bytes, Ordering::Relaxed) + bytes
    }
}

/// A clone reserves the same amount again. It cannot fail; the next `grow` reports any excess.
impl Clone for Reservation {
    fn clone(&self) -> Self {
        let copy = Self::new(&self.total, self.max_bytes);
        copy.add(self.bytes());
        copy
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.total.fetch_sub(*self.bytes.get_mut(), Ordering::Relaxed);
    }
}
