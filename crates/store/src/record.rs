//! What the store knows about a copy besides its bytes.

use klmcp_datadir::RecordId;

/// The git blob id of a raw mail, by which public-inbox names it for removal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlobId(pub [u8; 20]);

/// A point in a list's history. Additions and removals take effect in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The number of the git shard.
    pub epoch: u32,
    /// The number of commits before this one in the shard.
    pub position: u32,
}

/// A copy to be stored.
#[derive(Clone, Debug)]
pub struct NewCopy {
    /// The blob id of `raw`.
    pub blob: BlobId,
    /// Where its list added it.
    pub place: Place,
    /// When it was archived, in Unix seconds. Used as the date of mail that has no plausible one.
    pub archived: u32,
    /// The unmodified mail, or empty to record the copy as erased.
    pub raw: Vec<u8>,
}

/// A copy in the store. A [`Reader`](crate::Reader) fetches its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredCopy<'a> {
    /// Its record id.
    pub id: RecordId,
    /// The list that archived it.
    pub list: &'a str,
    /// See [`NewCopy::blob`].
    pub blob: BlobId,
    /// See [`NewCopy::place`].
    pub place: Place,
    /// See [`NewCopy::archived`].
    pub archived: u32,
    /// Whether its bytes were erased, leaving only this metadata.
    pub is_erased: bool,
}

impl StoredCopy<'_> {
    /// The same copy, to be stored again.
    pub fn with_bytes(&self, raw: Vec<u8>) -> NewCopy {
        NewCopy { blob: self.blob, place: self.place, archived: self.archived, raw }
    }
}
