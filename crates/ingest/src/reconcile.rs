//! Compares a shard with what was stored from it, when the last commit read is no longer in it.
//!
//! A purge or an edit gives every later commit a new id, but leaves the other blobs as they were.
//! In v2 it leaves every commit in its place, too. A v1 inbox is rewritten with git's own tools,
//! which drop and squash commits, so there only the order of the mail can be relied on.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use klmcp_store::{BlobId, Place, StoredCopy};

use crate::shard::{Event, Layout};
use crate::source::Before;
use crate::withdrawn::confined;
use crate::{Error, Result};

/// The copies that were stored from one shard.
#[derive(Default)]
pub(crate) struct Past {
    copies: HashMap<BlobId, Vec<Known>>,
    /// Where each removal was recorded. That of a purge or an edit is at the place of its mail.
    removed_at: BTreeSet<(BlobId, Place)>,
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
        for removal in before.store.each_removal() {
            let (on, blob, place): (&str, BlobId, Place) = removal?;
            let here: Place = Place { epoch, ..place };
            if on == list && [here, confined(here)].contains(&place) {
                past.removed_at.insert((blob, here));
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

    /// Notes a purge, so that the copy does not pass for one of the same mail sent again.
    pub(crate) fn purge(&mut self, blob: BlobId, place: Place) {
        for copy in self.copies.get_mut(&blob).into_iter().flatten() {
            copy.is_removed |= copy.place <= place;
        }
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
                Event::Purged(_) | Event::Nothing => {}
            }
        }
        let stored = self.copies.values().flatten();
        stored.map(|copy| copy.place.position.saturating_add(1)).fold(read, u32::max)
    }

    /// Whether a removal of `blob` has been made already, or is undone later.
    pub(crate) fn is_settled(&self, blob: BlobId) -> bool {
        self.settled.contains(&blob)
    }

    /// The stored copies that a rewrite took out of the shard whose whole history is `events`, and
    /// of which `read` places were read before.
    pub(crate) fn rewritten_away(
        &self,
        events: &[Event],
        layout: Layout,
        read: u32,
    ) -> Result<Vec<(BlobId, Place)>> {
        let added = |event: &Event| if let Event::Add(blob) = event { Some(*blob) } else { None };
        let present: HashSet<BlobId> = events.iter().filter_map(added).collect();
        let mut removals: Vec<(BlobId, Place)> = match layout {
            Layout::V1 => self.away_from_v1(events, &present)?,
            _ => self.away_from_v2(events, &present, read)?,
        };
        removals.sort();
        Ok(removals)
    }

    fn away_from_v1(
        &self,
        events: &[Event],
        present: &HashSet<BlobId>,
    ) -> Result<Vec<(BlobId, Place)>> {
        if self.each().any(|(blob, copy)| copy.was_rewritten && present.contains(&blob)) {
            return Err(Error::StaleShard);
        }
        let has_news: bool = present.iter().any(|blob| !self.copies.contains_key(blob));
        let goes_on: bool = has_news || matches!(events.last(), Some(Event::Nothing));
        let in_common = present.iter().filter_map(|blob| self.copies.get(blob)?.first());
        let last_in_common: Option<Place> = in_common.map(|copy| copy.place).max();
        // Mail beyond the end of a history that has nothing new may yet be to come.
        let (gone, later): (Vec<_>, Vec<_>) = self
            .absent(present)
            .map(|(blob, copy)| (blob, copy.place))
            .partition(|&(_, place)| goes_on || Some(place) < last_in_common);
        match last_in_common {
            _ if gone.is_empty() && !later.is_empty() => Err(Error::StaleShard),
            // With no mail in common it is another repository under the same name, and says
            // nothing about the mail that we have.
            None => Ok(Vec::new()),
            Some(_) => Ok(gone),
        }
    }

    fn away_from_v2(
        &self,
        events: &[Event],
        present: &HashSet<BlobId>,
        read: u32,
    ) -> Result<Vec<(BlobId, Place)>> {
        let event_at = |place: Place| events.get(place.position as usize).copied();
        let added_at = |place: Place| match event_at(place) {
            Some(Event::Add(blob)) => Some(blob),
            _ => None,
        };
        // What the history has in the place of `copy`, if that was stored there too.
        let rival_of = |copy: &Known| {
            let copies: &[Known] = self.copies.get(&added_at(copy.place)?)?;
            copies.iter().find(|rival| rival.place == copy.place)
        };
        // An edit hides the mail that it replaces, so two in one place are of two repositories that
        // were ingested under one name. Then, as with no mail in common, absence says nothing.
        let is_one_of_several: bool = self.absent(present).any(|(blob, copy)| {
            !self.removed_at.contains(&(blob, copy.place))
                && rival_of(copy).is_some_and(|rival| !rival.was_rewritten)
        });
        // Neither a purge nor an edit shortens history, and dropping a commit moves the mail after it.
        let has_moved: bool = self.each().any(|(blob, copy)| {
            !copy.is_removed && present.contains(&blob) && added_at(copy.place) != Some(blob)
        });
        // So does another repository that merely shares some mail, but that lacks most of ours.
        let in_common: usize = present.iter().filter(|blob| self.copies.contains_key(blob)).count();
        let lacking: usize = self.absent(present).filter(|(_, copy)| !copy.is_removed).count();
        let is_related: bool = in_common > 0 && (!has_moved || in_common >= lacking);
        let is_only_source: bool = is_related && !is_one_of_several;

        let ends = self.each().map(|(_, copy)| copy.place.position.saturating_add(1));
        let reach: usize = ends.fold(read, u32::max) as usize;
        let is_behind: bool = is_only_source && events.len() < reach && !has_moved;
        let lacks_a_rewrite: bool =
            self.removed_at.iter().any(|&(blob, place)| added_at(place) == Some(blob));
        // One that is ahead all the same is read on, or the list would stand still for good.
        if is_behind || (lacks_a_rewrite && events.len() <= reach) {
            return Err(Error::StaleShard);
        }

        let removal = |(blob, copy): (BlobId, &Known)| match event_at(copy.place)? {
            Event::Purged(Some(named)) if named == blob => Some((blob, copy.place)),
            Event::Purged(None) if !has_moved => (!is_one_of_several).then_some((blob, copy.place)),
            // A rival here is the text from before an edit, which stays hidden.
            _ if !is_only_source || rival_of(copy).is_some() => None,
            // An inbox that is imported anew ends its epochs elsewhere, so the mail may be in another.
            _ if has_moved => Some((blob, confined(copy.place))),
            _ => Some((blob, copy.place)),
        };
        Ok(self.absent(present).filter_map(removal).collect())
    }

    fn each(&self) -> impl Iterator<Item = (BlobId, &Known)> {
        self.copies.iter().flat_map(|(&blob, copies)| copies.iter().map(move |copy| (blob, copy)))
    }

    /// The copies that are not in the history, and that no earlier rewrite accounts for.
    fn absent(&self, present: &HashSet<BlobId>) -> impl Iterator<Item = (BlobId, &Known)> {
        self.each().filter(|(blob, copy)| !copy.was_rewritten && !present.contains(blob))
    }
}
