//! Compares a shard's history with what was stored from that shard.
//!
//! A purge or an edit gives every later commit a new id, but changes no other blob and moves no
//! commit. A new import, or git's own tools on a v1 inbox, can also drop and insert commits.

use foldhash::{HashMap, HashSet};
use klmcp_store::{BlobId, StoredCopy};

use super::align::{Aliases, Alignment};
use super::edits::{self, Edit};
use super::event::Event;
use super::feed::Feed;
use super::history::History;
use super::repository::Layout;
use super::stored::StoredShard;
use crate::{Result, marks};

/// The position of the first event of a shallow clone. Deepening it fills the positions below.
pub(super) const SHALLOW_START: u32 = 1 << 31;
/// The positions left free for the mail between two shallow clones that do not overlap.
const ROOM: u32 = 1 << 16;

/// A history's length compared with the one that was last read. Upstream only ever grows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Length {
    Shorter,
    Equal,
    Longer,
}

pub(super) struct Comparison<'a> {
    pub(super) alignment: Alignment,
    pub(super) length: Length,
    /// Whether the history's repository is the only one that the stored mail came from. If not, the
    /// absence of a mail proves nothing.
    pub(super) is_only_source: bool,
    /// The stored copies that the history shows as purged.
    pub(super) purged: Vec<StoredCopy<'a>>,
    pub(super) edits: Vec<Edit>,
    /// The stored copies that the history lacks, without a purge or an edit to explain it.
    pub(super) dropped: Vec<StoredCopy<'a>>,
    /// The history's mail that we know was purged or dropped, and that is not part of an edit.
    pub(super) revived: Vec<BlobId>,
}

impl<'a> Comparison<'a> {
    /// Compares `history` with `past`. `count` is the position after the last event read before.
    pub(super) fn new(
        feed: &mut Feed<'_>,
        history: &History,
        past: &StoredShard<'a>,
        count: Option<u32>,
    ) -> Result<Self> {
        let firsts = || past.blobs().filter_map(|blob| past.positions(blob).next());
        let count = count.or_else(|| firsts().max().map(|last| last.saturating_add(1)));
        let unanchored = || {
            let start = match (firsts().min(), history.is_complete) {
                (first, true) => first.unwrap_or(0),
                (None, false) => SHALLOW_START,
                (Some(_), false) => count.unwrap_or(0).saturating_add(ROOM),
            };
            Alignment::plain(history, start)
        };

        let is_absent = |&blob: &BlobId| {
            history.occurrences(blob).is_none() && past.standing(blob).next().is_some()
        };
        let mut absent: Vec<BlobId> = past.blobs().filter(is_absent).collect();
        absent.sort();
        let in_common = past.blobs().filter(|&blob| history.occurrences(blob).is_some()).count();
        let is_one_of_several = shares_positions(history, past, &absent);

        let mut anchored = Alignment::anchored(history, past, &Aliases::default());
        if let Some(start) =
            anchored.as_ref().map(|it| it.positions[0]).filter(|_| !history.is_complete)
        {
            absent.retain(|&blob| past.positions(blob).any(|position| position >= start));
        }
        let has_one_mail = history.is_complete && absent.len() == 1;
        let may_be_foreign = is_one_of_several || (in_common == 0 && !has_one_mail);
        let mut edits = edits::by_message_id(feed, history, past, &absent, may_be_foreign)?;
        if !edits.is_empty() {
            anchored = Alignment::anchored(history, past, &edits::aliases(&edits, past));
        }
        let mut alignment = anchored.unwrap_or_else(unanchored);
        forget_edited(&mut absent, &edits);
        if !may_be_foreign && !alignment.has_insertion {
            edits.extend(edits::by_position(feed, history, past, &absent, &alignment));
            forget_edited(&mut absent, &edits);
        }

        let purged = purged(history, past, &alignment, is_one_of_several);
        let explained: HashSet<_> = purged.iter().map(|copy| copy.id).collect();
        let mut dropped: Vec<StoredCopy<'a>> =
            absent.iter().flat_map(|&blob| past.standing(blob)).copied().collect();
        dropped.retain(|copy| !explained.contains(&copy.id));

        let offered: HashSet<BlobId> = edits.iter().flat_map(|it| &it.offered).copied().collect();
        let unpaired = || history.additions().filter(|(_, blob)| !offered.contains(blob));
        // With gaps, missing mail may turn up anywhere, so differences don't prove a rewrite.
        let is_whole = history.is_complete
            && !history.events.iter().any(|event| matches!(event, Event::Unreadable(_)));
        let goes_on = || {
            unpaired().any(|(_, blob)| !past.has(blob))
                || matches!(history.events.last(), Some(Event::Nothing))
        };
        let has_moved = is_whole
            && ((alignment.has_insertion && !feed.notes.gaps.can_be_filled())
                || dropped.iter().any(|copy| Some(copy.place.position) < alignment.last_anchor)
                || (history.layout == Layout::V1 && goes_on()));
        // An unrelated repository may share some of the stored mail, but lacks most of it.
        let lacking = dropped.iter().filter(|copy| past.live(copy.blob).is_some()).count();
        let shared = in_common + edits.len();
        let is_related = shared > 0 && (!has_moved || shared >= lacking);
        let is_only_source = is_related && !is_one_of_several;
        if !is_related {
            // Its positions then collide with the stored ones, which is how later runs detect it.
            alignment = unanchored();
        }

        let (end, count) = (alignment.end(), count.unwrap_or(0));
        // After an import that changed the order, the last event need not have the last position.
        let edited = edits.iter().flat_map(|edit| &edit.stored).copied();
        let accounted = history.additions().map(|(_, blob)| blob).chain(edited);
        let accounted = accounted.filter_map(|blob| past.live(blob));
        let last = accounted.chain(purged.iter().map(|copy| copy.place.position)).max();
        let reach = end.max(last.map_or(0, |last| last.saturating_add(1)));
        let ends_early = reach < count || dropped.iter().any(|copy| copy.place.position >= end);
        let length = if is_only_source && ends_early && !has_moved {
            Length::Shorter
        } else if is_related && end > count {
            Length::Longer
        } else {
            Length::Equal
        };
        if !is_only_source || !is_whole {
            dropped.clear();
        }

        let is_in_step = is_only_source && !has_moved;
        let unnamed = history.events.iter().zip(&alignment.positions);
        let unnamed: Vec<u32> = unnamed
            .filter(|(event, _)| matches!(event, Event::Purged(None)))
            .map(|it| *it.1)
            .collect();
        let is_revived = |&(index, blob): &(usize, BlobId)| {
            let position = alignment.positions[index];
            if !past.has(blob) && past.removed_up_to(blob).is_none() {
                // This is the unedited version of a mail that was edited and then purged.
                return is_in_step && past.has_removal(marks::purged_place(), position);
            }
            let was_rewritten = past.was_rewritten(blob)
                || past.has_removal(blob, position)
                || past.removed_up_to(marks::to_erase(blob)).is_some();
            let was_sent_again = || {
                history.occurrences(blob).is_some_and(|found| found.last_removal.is_some())
                    || unnamed.iter().any(|&purged| past.has_removal(blob, purged))
            };
            was_rewritten && past.live(blob).is_none() && !was_sent_again()
        };
        let revived = unpaired().filter(is_revived).map(|(_, blob)| blob).collect();
        Ok(Self { alignment, length, is_only_source, purged, edits, dropped, revived })
    }
}

/// Whether an `absent` mail has the same position as a mail that the history has. An edit would
/// have hidden one of them, so they came from two repositories ingested under one name.
fn shares_positions(history: &History, past: &StoredShard<'_>, absent: &[BlobId]) -> bool {
    let positions = |blob: BlobId| past.standing(blob).map(|copy| copy.place.position);
    let vacated: HashSet<u32> = absent.iter().flat_map(|&blob| positions(blob)).collect();
    let present = past.blobs().filter(|&blob| history.occurrences(blob).is_some());
    !vacated.is_empty() && present.flat_map(positions).any(|position| vacated.contains(&position))
}

fn forget_edited(absent: &mut Vec<BlobId>, edits: &[Edit]) {
    let edited: HashSet<&BlobId> = edits.iter().flat_map(|edit| &edit.stored).collect();
    absent.retain(|blob| !edited.contains(blob));
}

/// The stored copies that a purge names, or whose position a purge occupies.
fn purged<'a>(
    history: &History,
    past: &StoredShard<'a>,
    alignment: &Alignment,
    is_one_of_several: bool,
) -> Vec<StoredCopy<'a>> {
    let mut named: HashSet<BlobId> = HashSet::default();
    // For each purge, whether it names its mail.
    let mut emptied: HashMap<u32, bool> = HashMap::default();
    for (event, &position) in history.events.iter().zip(&alignment.positions) {
        if let Event::Purged(purge) = event {
            named.extend(purge.map(|purge| purge.blob));
            emptied.insert(position, purge.is_some());
        }
    }
    let is_in_step = !is_one_of_several && !alignment.has_insertion;
    let is_purged = |copy: &&StoredCopy<'_>| match emptied.get(&copy.place.position) {
        // If the history adds the blob again, it was sent again, and the later copy stays.
        here if named.contains(&copy.blob) => here.is_some() || !history.adds(copy.blob),
        // The purge names another blob: the mail was edited before it was purged.
        Some(true) => is_in_step && alignment.last_anchor.is_some() && !history.adds(copy.blob),
        Some(false) => is_in_step,
        None => false,
    };
    let all = past.blobs().flat_map(|blob| past.standing(blob));
    let mut copies: Vec<StoredCopy<'a>> = all.filter(is_purged).copied().collect();
    copies.sort_by_key(|copy| copy.id);
    copies
}
