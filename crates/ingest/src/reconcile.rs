//! Compares a shard with what was stored from it, when the last commit read is no longer in it.
//!
//! A purge or an edit gives every later commit a new id, but leaves the other blobs as they were.

use foldhash::{HashMap, HashSet};
use klmcp_store::{BlobId, Place, StoredCopy};

use crate::shard::Event;
use crate::source::Before;
use crate::{Error, Result};

/// The copies that were stored from one shard.
#[derive(Default)]
pub(crate) struct Past {
    copies: HashMap<BlobId, Vec<Known>>,
}

struct Known {
    place: Place,
    /// An earlier rewrite took it out of the shard.
    was_rewritten: bool,
}

impl Past {
    pub(crate) fn load(before: &Before, list: &str, epoch: u32) -> Result<Self> {
        let mut past: Self = Self::default();
        for copy in before.store.copies_on(list) {
            let StoredCopy { blob, place, .. } = copy?;
            if place.epoch == epoch {
                // A `d` commit comes after the copy; only a rewrite is recorded at its very place.
                let later: Place = Place { epoch, position: place.position.saturating_add(1) };
                let was_rewritten: bool = before.removals.cancels(list, blob, place)
                    && !before.removals.cancels(list, blob, later);
                past.copies.entry(blob).or_default().push(Known { place, was_rewritten });
            }
        }
        Ok(past)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.copies.is_empty()
    }

    /// Whether a copy of `blob` is stored that no earlier call has accounted for.
    pub(crate) fn take(&mut self, blob: BlobId) -> bool {
        self.copies.get_mut(&blob).and_then(Vec::pop).is_some()
    }

    /// The stored copies that a rewrite took out of the shard whose whole history is `events`.
    pub(crate) fn rewritten_away(&self, events: &[Event]) -> Result<Vec<(BlobId, Place)>> {
        let added = |event: &Event| if let Event::Add(blob) = event { Some(*blob) } else { None };
        let present: HashSet<BlobId> = events.iter().filter_map(added).collect();
        // With no mail in common it is another repository under the same name, and says nothing
        // about the mail that we have.
        let is_same_shard: bool = present.iter().any(|blob| self.copies.contains_key(blob));
        let mut removals: Vec<(BlobId, Place)> = Vec::new();
        let mut lacks_later_mail: bool = false;
        for (blob, copies) in &self.copies {
            for &Known { place, was_rewritten } in copies {
                match (present.contains(blob), events.get(place.position as usize)) {
                    (true, _) if was_rewritten => return Err(Error::StaleShard),
                    (true, _) => {}
                    (false, _) if was_rewritten => {}
                    (false, Some(Event::Purged)) => removals.push((*blob, place)),
                    (false, Some(_)) if is_same_shard => removals.push((*blob, place)),
                    (false, Some(_)) => {}
                    (false, None) => lacks_later_mail = true,
                }
            }
        }
        let has_news: bool = present.iter().any(|blob| !self.copies.contains_key(blob));
        if lacks_later_mail && removals.is_empty() && !has_news {
            return Err(Error::StaleShard);
        }
        removals.sort();
        Ok(removals)
    }
}
