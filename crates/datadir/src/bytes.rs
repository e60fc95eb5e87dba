//! Owned views into a memory-mapped file.

use std::fmt;
use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use memmap2::{Advice, Mmap};

use crate::{Error, Result};

/// How a file will be read. It decides how much the kernel reads from disk at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// The kernel also reads the pages around each one, up to some megabytes.
    Normal,
    /// It reads only what is touched or [prefetched](Bytes::prefetch).
    Random,
}

struct Mapping {
    path: PathBuf,
    map: Mmap,
    /// The reason for the first checksum failure.
    damage: OnceLock<String>,
}

/// A byte range of a mapped file. Clones share the mapping, which outlives the file's deletion.
#[derive(Clone)]
pub struct Bytes {
    mapping: Arc<Mapping>,
    /// Borrowed from `mapping`, and never lent for longer than `self`.
    bytes: &'static [u8],
}

impl Bytes {
    pub(crate) fn map(path: &Path, access: Access) -> Result<Self> {
        let file = File::open(path).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => Error::Missing(path.to_owned()),
            _ => Error::io(path)(cause),
        })?;
        // SAFETY: a mapping is unsound only if the file changes under it. Ours are written once,
        // before any reader learns their name, and afterwards are only ever unlinked.
        #[allow(unsafe_code)]
        let map = unsafe { Mmap::map(&file) }.map_err(Error::io(path))?;
        if access == Access::Random {
            // Advice that fails changes only the speed.
            map.advise(Advice::Random).ok();
        }
        // SAFETY: the pages stay at this address until `map` is dropped, and every copy
        // of the slice is kept beside an `Arc` of it. Going through the `Arc` on each
        // access would be slow.
        #[allow(unsafe_code)]
        let bytes = unsafe { std::slice::from_raw_parts(map.as_ptr(), map.len()) };
        let mapping = Mapping { path: path.to_owned(), map, damage: OnceLock::new() };
        Ok(Self { mapping: Arc::new(mapping), bytes })
    }

    /// The file that these bytes belong to.
    pub fn path(&self) -> &Path {
        &self.mapping.path
    }

    /// A `Corrupt` error that names this file.
    pub fn corrupt(&self, reason: impl ToString) -> Error {
        Error::corrupt(self.path(), reason)
    }

    /// Records a checksum failure and returns a [`corrupt`](Self::corrupt) error. From then on
    /// [`damage`](Self::damage) reports it, even if the caller drops the error.
    #[cold]
    pub fn mark_damaged(&self, reason: impl ToString) -> Error {
        let reason = reason.to_string();
        self.mapping.damage.get_or_init(|| reason.clone());
        self.corrupt(reason)
    }

    /// The first damage that any read of this mapping has found.
    pub fn damage(&self) -> Option<Error> {
        self.mapping.damage.get().map(|reason| self.corrupt(reason))
    }

    /// The bytes at `range`, with a bounds check: the range comes from the file and may be corrupt.
    pub fn part(&self, range: Range<usize>) -> Result<&[u8]> {
        self.get(range).ok_or_else(|| self.corrupt("an offset points outside its section"))
    }

    /// Has the kernel start to read as much of `range` as these bytes have, in one piece.
    pub fn prefetch(&self, range: Range<usize>) {
        let length = range.end.min(self.len()).saturating_sub(range.start);
        if length > 0 {
            self.mapping
                .map
                .advise_range(Advice::WillNeed, self.start() + range.start, length)
                .ok();
        }
    }

    /// Where in the file they start.
    fn start(&self) -> usize {
        self.as_ptr().addr() - self.mapping.map.as_ptr().addr()
    }

    pub(crate) fn narrow(&self, range: Range<usize>) -> Result<Self> {
        self.part(range.clone())?;
        Ok(Self { mapping: Arc::clone(&self.mapping), bytes: &self.bytes[range] })
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.bytes
    }
}

impl AsRef<[u8]> for Bytes {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}[{:?}]",
            self.path().display(),
            self.start()..self.start() + self.len()
        )
    }
}

/// An array of fixed-width values, read in place.
#[derive(Clone, Debug)]
pub struct Column<T> {
    bytes: Bytes,
    values: PhantomData<T>,
}

impl<T: Pod> Column<T> {
    pub(crate) fn new(bytes: Bytes) -> Result<Self> {
        match bytemuck::try_cast_slice::<u8, T>(&bytes) {
            Ok(_) => Ok(Self { bytes, values: PhantomData }),
            Err(_) => Err(bytes.corrupt("a column is misaligned or cut short")),
        }
    }
}

impl<T: Pod> Deref for Column<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.bytes)
    }
}
