//! Gives each event of a history its position in the numbering of the stored copies.
//!
//! A position is normally the number of earlier events. That number is unknown in a shallow clone,
//! and changes when a list is imported anew. So mail that is stored already *anchors* the history,
//! and the other events are counted from the nearest anchor.

use foldhash::HashMap;
use klmcp_store::BlobId;

use super::event::Event;
use super::history::History;
use super::stored::StoredShard;

/// Maps the new blob of each edit to the positions of the blobs that it replaces.
pub(super) type Aliases = HashMap<BlobId, Vec<u32>>;

pub(super) struct Alignment {
    /// The position of each event.
    pub(super) positions: Vec<u32>,
    /// The position of the last anchor.
    pub(super) last_anchor: Option<u32>,
    /// Whether new mail lies between two anchors that have no room for it.
    pub(super) has_insertion: bool,
}

impl Alignment {
    /// Numbers `history` from `start`, without regard to what is stored.
    pub(super) fn plain(history: &History, start: u32) -> Self {
        let positions = (0..history.events.len()).map(|index| start.saturating_add(index as u32));
        Self { positions: positions.collect(), last_anchor: None, has_insertion: false }
    }

    /// Numbers `history` from its anchors. `None` if it has no stored mail to anchor it.
    pub(super) fn anchored(
        history: &History,
        past: &StoredShard<'_>,
        aliases: &Aliases,
    ) -> Option<Self> {
        let mut positions: Vec<u32> = Vec::with_capacity(history.events.len());
        let mut anchors: Vec<usize> = Vec::new();
        let mut unnamed_purges: Vec<u32> = Vec::new();
        for (index, event) in history.events.iter().enumerate() {
            let next = positions.last().map_or(0, |last| last.saturating_add(1));
            let is_adrift = anchors.is_empty() && !history.is_complete;
            let anchor = event.blob().and_then(|blob| {
                let stored = || {
                    let all = past
                        .positions(blob)
                        .chain(aliases.get(&blob).into_iter().flatten().copied());
                    all.filter(|position| unnamed_purges.binary_search(position).is_err())
                };
                let found = history.occurrences(blob)?;
                // A blob can be removed and added again; then a stored copy may match either event.
                let is_sure = match event {
                    Event::Add(_) => found.first == index,
                    Event::Purged(_) => found.first == index && found.last_add.is_none(),
                    _ => return None,
                };
                if is_adrift {
                    let is_unique = found.last_removal.is_none_or(|last| last == index);
                    let alias = || aliases.get(&blob)?.iter().copied().max();
                    past.live(blob).or_else(alias).filter(|_| is_sure && is_unique)
                } else if is_sure {
                    stored().filter(|&position| position >= next).min().or_else(|| stored().max())
                } else {
                    stored().find(|&position| position == next)
                }
            });
            if matches!(event, Event::Purged(None)) && unnamed_purges.last() < Some(&next) {
                unnamed_purges.push(next);
            }
            anchors.extend(anchor.map(|_| index));
            positions.push(anchor.unwrap_or(next));
        }

        let (&first, &last) = anchors.first().zip(anchors.last())?;
        let mut has_insertion = false;
        let mut ceiling = positions[last];
        for index in (0..last).rev() {
            if anchors.binary_search(&index).is_ok() {
                ceiling = positions[index];
                continue;
            }
            let is_new = matches!(history.events[index], Event::Add(blob) if !past.has(blob));
            has_insertion |= is_new && positions[index] >= ceiling;
            positions[index] = if index < first {
                ceiling.saturating_sub((first - index) as u32)
            } else {
                positions[index].min(ceiling)
            };
        }
        Some(Self { last_anchor: Some(positions[last]), positions, has_insertion })
    }

    /// The position after the last event.
    pub(super) fn end(&self) -> u32 {
        self.positions.last().map_or(0, |last| last.saturating_add(1))
    }
}
