//! How far a saved search has looked, so that its next run reads only what has changed.

use klmcp_datadir::{DocId, Generation};
use klmcp_metadata::segment_files;
use klmcp_query_router::Snapshot;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};

/// A generation that was searched. It names files by their contents, so it stays valid after a
/// reindex and against any other archive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Mark {
    generation: String,
    extraction_version: u32,
    /// The checksum of each segment of the metadata tier.
    segments: Vec<String>,
    /// The generation's number.
    #[serde(default)]
    number: u64,
    /// The id and the cite key of the message that was indexed last.
    #[serde(default)]
    last_message: Option<(u32, String)>,
}

impl Mark {
    pub(super) fn of(snapshot: &Snapshot) -> Self {
        let generation = snapshot.generation_file();
        let last_id = snapshot.metadata().live().max();
        Self {
            generation: generation.id(),
            extraction_version: generation.extraction_version,
            segments: segment_files(generation).map(|file| file.sha256.clone()).collect(),
            number: generation.number,
            last_message: last_id.and_then(|id| Some((id, cite_key(snapshot, id)?))),
        }
    }

    /// Whether `generation` is the one that was searched.
    pub(super) fn is_of(&self, generation: &Generation) -> bool {
        self.generation == generation.id()
    }

    /// The messages of `snapshot` that have changed since this mark; `None` if any may have.
    pub(super) fn changed_in(&self, snapshot: &Snapshot) -> Option<RoaringBitmap> {
        let now = Self::of(snapshot);
        let is_alike = self.extraction_version == now.extraction_version;
        let pairs = self.segments.iter().zip(&now.segments);
        let shared = pairs.take_while(|(then, now)| is_alike && then == now).count();
        (!self.is_ahead_of(snapshot)).then(|| snapshot.metadata().changed_after(shared))
    }

    /// Whether `snapshot` does not follow from this mark, as after a pull of an older snapshot.
    /// Segments that both have may then have lost tombstones and overlays.
    fn is_ahead_of(&self, snapshot: &Snapshot) -> bool {
        let is_lost = |(id, key): &(u32, String)| match cite_key(snapshot, *id) {
            Some(found) => found != *key && snapshot.metadata().live().contains(*id),
            None => true,
        };
        !self.is_of(snapshot.generation_file())
            && (snapshot.generation() <= self.number
                || self.last_message.as_ref().is_some_and(is_lost))
    }
}

fn cite_key(snapshot: &Snapshot, id: u32) -> Option<String> {
    Some(snapshot.metadata().row(DocId(id)).ok()?.key.to_string())
}
