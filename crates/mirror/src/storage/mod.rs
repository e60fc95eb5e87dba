//! Where snapshots are kept: a folder, S3-compatible storage, or for reading any web server.
//!
//! It holds one pointer, which is replaced, and objects, which are named by their checksum and so
//! never change. This module does not know what is in either.

mod error;
mod folder;
mod location;

mod s3;
mod web;

use std::collections::BTreeMap;
use std::io::Read;

pub use error::StorageError;
pub use location::Location;

type Result<T> = std::result::Result<T, StorageError>;

const POINTER: &str = "snapshot.json";
const OBJECTS: &str = "objects";
/// The pointer for all of lore is a few hundred kilobytes.
const MAX_POINTER_BYTES: u64 = 8 << 20;

/// The pointer as it was read.
#[derive(Debug)]
#[non_exhaustive]
pub struct StoredPointer {
    /// Its contents.
    pub bytes: Vec<u8>,
    version: Option<String>,
}

/// A stored file, from some offset on.
struct Body<'a> {
    bytes: Box<dyn Read + 'a>,
    /// Its ETag.
    version: Option<String>,
}

trait Readable {
    /// Opens a file at offset `from`. `None` if it does not exist; empty if it ends before `from`.
    fn open(&self, name: &str, from: u64) -> Result<Option<Body<'_>>>;
}

trait Writable: Readable {
    /// The names and sizes in [`OBJECTS`].
    fn list(&self) -> Result<BTreeMap<String, u64>>;
    /// Stores a file, whole or not at all.
    fn put(&self, name: &str, bytes: &[u8]) -> Result<()>;
    /// Compare-and-swap: stores [`POINTER`] only if it is still `old`, and returns whether it did.
    fn swap(&self, old: Option<&StoredPointer>, new: &[u8]) -> Result<bool>;
    fn delete(&self, name: &str) -> Result<()>;
}

/// Storage that is open for reading.
pub struct Downloads {
    backend: Box<dyn Readable>,
    place: String,
}

/// Storage that is open for publishing.
pub struct Uploads {
    backend: Box<dyn Writable>,
    place: String,
}

impl Downloads {
    /// Reads the pointer. `None` if nothing was published.
    pub fn pointer(&self) -> Result<Option<StoredPointer>> {
        pointer(&*self.backend, &self.place)
    }

    /// Opens the object with this checksum at byte `from`; `None` if it is missing. The caller must
    /// limit how much it reads. Read errors never contain a credential.
    pub fn object(&self, sha256: &str, from: u64) -> Result<Option<Box<dyn Read + '_>>> {
        Ok(self.backend.open(&object(sha256), from)?.map(|body| body.bytes))
    }
}

impl Uploads {
    /// Reads the pointer. `None` if nothing was published.
    pub fn pointer(&self) -> Result<Option<StoredPointer>> {
        pointer(&*self.backend, &self.place)
    }

    /// The checksum and size of each object. Files not named like a checksum are ignored.
    pub fn objects(&self) -> Result<BTreeMap<String, u64>> {
        let mut objects: BTreeMap<String, u64> = self.backend.list()?;
        objects.retain(|name, _| klmcp_datadir::FileEntry::is_checksum(name));
        Ok(objects)
    }

    /// Stores an object, whole or not at all. Only a few megabytes of `bytes` are copied at a time.
    pub fn put(&self, sha256: &str, bytes: &[u8]) -> Result<()> {
        self.backend.put(&object(sha256), bytes)
    }

    /// Replaces the pointer. Returns false if another publisher has done so since `old` was read.
    pub fn swap_pointer(&self, old: Option<&StoredPointer>, new: &[u8]) -> Result<bool> {
        self.backend.swap(old, new)
    }

    /// Deletes an object.
    pub fn delete(&self, sha256: &str) -> Result<()> {
        self.backend.delete(&object(sha256))
    }
}

fn object(sha256: &str) -> String {
    format!("{OBJECTS}/{sha256}")
}

fn pointer(backend: &dyn Readable, place: &str) -> Result<Option<StoredPointer>> {
    let Some(body) = backend.open(POINTER, 0)? else { return Ok(None) };
    let mut bytes: Vec<u8> = Vec::new();
    let read = body.bytes.take(MAX_POINTER_BYTES + 1).read_to_end(&mut bytes);
    if read.map_err(|cause| StorageError::failed(place, &cause))? as u64 > MAX_POINTER_BYTES {
        Err(StorageError::HugePointer(place.to_owned()))
    } else {
        Ok(Some(StoredPointer { bytes, version: body.version }))
    }
}
