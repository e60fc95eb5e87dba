//! Compares a shard with what was stored from it, when the last commit read is no longer in it.
//!
//! A purge or an edit gives every later commit a new id, but leaves the other blobs as they were.
//! In v2 it leaves every commit in its place, too. A v1 inbox is rewritten with git's own tools,
//! which drop and squash commits, so there only the order of the mail can be relied on.

use foldhash::{HashMap, HashSet};
use klmcp_store::{BlobId, Place, StoredCopy};

use crate::shard::{Event, Layout};
use crate::source::Before;
use crate::{Error, Result};

/// The copies that were stored from one shard.
#[derive(Default)]
pub(crate) struct Past {
    copies: HashMap<BlobId, Vec<Known>>,
    /// Mail whose removals must not be replayed.
    settled: HashSet<BlobId>,
}

struct Known {
    place: Place,
    /// An earlier rewrite took it out of the shard.
    was_rewritten: bool,
    is_removed: bool,
}

impl Past {
    pub(crate) fn load(before: &Before, list: &str, epoch: u32) -> Result<Self> {
        let mut past: Self = Self::default();
        for copy in before.store.copies_on(list) {
            let StoredCopy { blob, place, .. } = copy?;
            if place.epoch == epoch {
                // A `d` commit comes after the copy; only a rewrite is recorded at its very place.
                let later: Place = Place { epoch, position: place.position.saturating_add(1) };
                let is_removed: bool = before.removals.cancels(list, blob, place);
                let was_rewritten: bool = is_removed && !before.removals.cancels(list, blob, later);
                past.copies.entry(blob).or_default().push(Known {
                    place,
                    was_rewritten,
                    is_removed,
                });
            }
        }
        Ok(past)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.copies.is_empty()
    }

    /// Whether a copy of `blob` is stored that no earlier call has accounted for. A mail can be
    /// removed and added again, so where `is_removed` is known the copy must share that fate.
    pub(crate) fn take(&mut self, blob: BlobId, is_removed: Option<bool>) -> bool {
        let Some(copies) = self.copies.get_mut(&blob) else { return false };
        let fits = |copy: &Known| is_removed.is_none_or(|fate| fate == copy.is_removed);
        copies.iter().rposition(fits).map(|index| copies.remove(index)).is_some()
    }

    /// Prepares to replay a rewritten v1 history, and gives its first position: beyond the `read`
    /// ones and every stored copy, so that a removal reaches its mail however much history shrank.
    pub(crate) fn replay_after(&mut self, read: u32, events: &[Event]) -> u32 {
        // There, a removal would also reach the copy of a mail that was added again after it.
        let mut additions: HashMap<BlobId, usize> = HashMap::default();
        for event in events {
            match *event {
                Event::Add(blob) => {
                    *additions.entry(blob).or_default() += 1;
                    self.settled.insert(blob);
                }
                Event::Remove(blob) => {
                    let stored: &[Known] = self.copies.get(&blob).map_or(&[], Vec::as_slice);
                    let is_new: bool = additions.get(&blob).is_some_and(|&all| all > stored.len());
                    if is_new || stored.iter().any(|copy| !copy.is_removed) {
                        self.settled.remove(&blob);
                    }
                }
                Event::Purged | Event::Nothing => {}
            }
        }
        let stored = self.copies.values().flatten();
        stored.map(|copy| copy.place.position.saturating_add(1)).fold(read, u32::max)
    }

    /// Whether a removal of `blob` has been made already, or is undone later.
    pub(crate) fn is_settled(&self, blob: BlobId) -> bool {
        self.settled.contains(&blob)
    }

    /// The stored copies that a rewrite took out of the shard whose whole history is `events`.
    pub(crate) fn rewritten_away(
        &self,
        events: &[Event],
        layout: Layout,
    ) -> Result<Vec<(BlobId, Place)>> {
        let added = |event: &Event| if let Event::Add(blob) = event { Some(*blob) } else { None };
        let present: HashSet<BlobId> = events.iter().filter_map(added).collect();
        let has_news: bool = present.iter().any(|blob| !self.copies.contains_key(blob));
        let in_common = present.iter().filter_map(|blob| self.copies.get(blob)?.first());
        let last_in_common: Option<Place> = in_common.map(|copy| copy.place).max();
        // With no mail in common it is another repository under the same name, and says nothing
        // about the mail that we have.
        let is_same_shard: bool = last_in_common.is_some();
        // What the history now has where a copy was; `None` if it ends before that.
        let event_at = |place: Place| match layout {
            Layout::V1 => {
                let goes_on: bool = has_news || matches!(events.last(), Some(Event::Nothing));
                (goes_on || Some(place) < last_in_common).then_some(&Event::Nothing)
            }
            _ => events.get(place.position as usize),
        };
        let mut removals: Vec<(BlobId, Place)> = Vec::new();
        let mut lacks_later_mail: bool = false;
        for (blob, copies) in &self.copies {
            for &Known { place, was_rewritten, .. } in copies {
                match (present.contains(blob), event_at(place)) {
                    // The mail was sent again after its purge.
                    (true, Some(Event::Purged)) => {}
                    (true, Some(Event::Add(other))) if other != blob => {}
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
        if lacks_later_mail && removals.is_empty() && !has_news {
            return Err(Error::StaleShard);
        }
        removals.sort();
        Ok(removals)
    }
}
