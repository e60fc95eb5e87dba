//! What the store has from one shard.

use foldhash::{HashMap, HashSet};
use klmcp_store::{BlobId, Place, StoredCopy};

use crate::Result;
use crate::baseline::Baseline;
use crate::withdrawn::confined;

#[derive(Default)]
pub(super) struct StoredShard<'a> {
    /// The copies of each blob, by position.
    copies: HashMap<BlobId, Vec<StoredCopy<'a>>>,
    /// The positions at which this epoch has recorded each removal and each mark.
    removals: HashMap<BlobId, Vec<u32>>,
    /// The mail that left the history without a purge or an edit.
    dropped: HashSet<BlobId>,
}

impl<'a> StoredShard<'a> {
    pub(super) fn load(baseline: &'a Baseline, list: &str, epoch: u32) -> Result<Self> {
        let mut past = Self::default();
        for copy in baseline.store.copies_on(list) {
            let copy = copy?;
            if copy.place.epoch == epoch {
                past.copies.entry(copy.blob).or_default().push(copy);
            }
        }
        past.copies.values_mut().for_each(|copies| copies.sort_by_key(|copy| copy.place));
        for removal in baseline.store.each_removal() {
            let (on, blob, place) = removal?;
            let here = Place { epoch, ..place };
            if on == list && [here, confined(here)].contains(&place) {
                past.removals.entry(blob).or_default().push(place.position);
                past.dropped.extend((place != here).then_some(blob));
            }
        }
        Ok(past)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.copies.is_empty() && self.removals.is_empty()
    }

    /// Every blob that has a copy, in no order.
    pub(super) fn blobs(&self) -> impl Iterator<Item = BlobId> {
        self.copies.keys().copied()
    }

    pub(super) fn copies(&self, blob: BlobId) -> &[StoredCopy<'a>] {
        self.copies.get(&blob).map_or(&[], Vec::as_slice)
    }

    pub(super) fn positions(&self, blob: BlobId) -> impl Iterator<Item = u32> {
        self.copies(blob).iter().map(|copy| copy.place.position)
    }

    pub(super) fn has(&self, blob: BlobId) -> bool {
        self.copies.contains_key(&blob)
    }

    /// The copies that no purge, edit or other rewrite has taken out. A `d` commit does not count:
    /// it is recorded after its mail, whereas a rewrite is recorded at the mail's own position.
    pub(super) fn standing(&self, blob: BlobId) -> impl Iterator<Item = &StoredCopy<'a>> {
        self.copies(blob).iter().filter(move |copy| !self.has_removal(blob, copy.place.position))
    }

    /// Whether a rewrite has taken out a copy of `blob`.
    pub(super) fn was_rewritten(&self, blob: BlobId) -> bool {
        self.positions(blob).any(|position| self.has_removal(blob, position))
    }

    pub(super) fn was_dropped(&self, blob: BlobId) -> bool {
        self.dropped.contains(&blob)
    }

    pub(super) fn has_removal(&self, blob: BlobId, position: u32) -> bool {
        self.removals.get(&blob).is_some_and(|positions| positions.contains(&position))
    }

    /// The last position at which this epoch has removed `blob`.
    pub(super) fn removed_up_to(&self, blob: BlobId) -> Option<u32> {
        self.removals.get(&blob)?.iter().copied().max()
    }

    /// The position of the last copy of `blob`, unless this epoch has removed it.
    pub(super) fn live(&self, blob: BlobId) -> Option<u32> {
        self.positions(blob).last().filter(|&last| Some(last) > self.removed_up_to(blob))
    }
}
