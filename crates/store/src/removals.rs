//! Which copies their lists have withdrawn.

use foldhash::HashMap;

use crate::{BlobId, Place};

/// A set of removals. A removal cancels the copies of its blob that the same list added at or
/// before its place, whichever of the two was recorded first.
#[derive(Clone, Debug, Default)]
pub struct Removals {
    latest: HashMap<String, HashMap<BlobId, Place>>,
}

impl Removals {
    /// Notes that `list` removed `blob` at `place`.
    pub fn insert(&mut self, list: &str, blob: BlobId, place: Place) {
        let latest: &mut Place =
            self.latest.entry(list.to_owned()).or_default().entry(blob).or_insert(place);
        *latest = place.max(*latest);
    }

    /// Whether the copy of `blob` that `list` added at `place` is withdrawn.
    pub fn cancels(&self, list: &str, blob: BlobId, place: Place) -> bool {
        let removed: Option<&Place> = self.latest.get(list).and_then(|blobs| blobs.get(&blob));
        removed.is_some_and(|&removed| place <= removed)
    }

    /// The lists that have removed anything.
    pub fn lists(&self) -> impl Iterator<Item = &str> {
        self.latest.keys().map(String::as_str)
    }
}
