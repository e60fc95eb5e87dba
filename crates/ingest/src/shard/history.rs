//! All the events of a shard that can be read, and where each blob occurs among them.

use foldhash::HashMap;
use klmcp_store::BlobId;

use super::event::Event;
use super::repository::{Layout, Repository, Start, Walk};
use crate::Result;

pub(super) struct History {
    pub(super) events: Vec<Event>,
    /// The commit time of each event.
    pub(super) times: Vec<u32>,
    pub(super) layout: Layout,
    /// Whether the history goes back to the first mail.
    pub(super) is_complete: bool,
    occurrences: HashMap<BlobId, Occurrences>,
}

/// The indexes of the events that name one blob.
#[derive(Clone, Copy)]
pub(super) struct Occurrences {
    pub(super) first: usize,
    pub(super) last_add: Option<usize>,
    /// The last `d` commit or purge.
    pub(super) last_removal: Option<usize>,
}

impl History {
    pub(super) fn read(repository: &mut Repository, walk: &Walk, layout: Layout) -> Result<Self> {
        let (mut events, mut times) = (Vec::new(), Vec::new());
        for commit in &walk.commits {
            events.extend(repository.events(commit, layout)?);
            times.resize(events.len(), commit.time);
        }
        let mut occurrences = HashMap::default();
        for (index, event) in events.iter().enumerate() {
            let Some(blob) = event.blob() else { continue };
            let none = Occurrences { first: index, last_add: None, last_removal: None };
            let known = occurrences.entry(blob).or_insert(none);
            match event {
                Event::Add(_) => known.last_add = Some(index),
                _ => known.last_removal = Some(index),
            }
        }
        let is_complete = walk.start == Start::Root || layout == Layout::V1;
        Ok(Self { events, times, layout, is_complete, occurrences })
    }

    pub(super) fn occurrences(&self, blob: BlobId) -> Option<Occurrences> {
        self.occurrences.get(&blob).copied()
    }

    /// Whether some commit adds `blob`, even if a later one removes it.
    pub(super) fn adds(&self, blob: BlobId) -> bool {
        self.occurrences(blob).is_some_and(|found| found.last_add.is_some())
    }

    /// Each added blob with the index of its last addition, ordered by that index.
    pub(super) fn additions(&self) -> impl Iterator<Item = (usize, BlobId)> {
        self.events.iter().enumerate().filter_map(|(index, event)| {
            let blob = event.blob()?;
            (self.occurrences(blob)?.last_add == Some(index)).then_some((index, blob))
        })
    }
}

impl Event {
    pub(super) fn blob(&self) -> Option<BlobId> {
        match *self {
            Self::Add(blob) | Self::Remove(blob) => Some(blob),
            Self::Purged(purge) => Some(purge?.blob),
            Self::Unreadable(_) | Self::Nothing => None,
        }
    }
}
