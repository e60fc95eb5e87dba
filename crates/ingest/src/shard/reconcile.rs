//! Brings the store in line with a whole history, when reading on from the last commit will not do:
//! that commit is gone, or a gap before it can now be filled.
//!
//! It works from the state that each mail should have, so a run that was cut off can be repeated.

use foldhash::{HashMap, HashSet};
use gix::ObjectId;
use klmcp_datadir::{GapCause, Gaps, ShardPosition};
use klmcp_store::{BlobId, StoredCopy};

use super::Trust;
use super::comparison::{Comparison, Length};
use super::feed::Feed;
use super::history::History;
use super::order::{self, Order};
use super::past::Past;
use super::repository::{Event, Layout, Start, Walk};
use crate::twins::Removed;
use crate::withdrawn::confined;
use crate::{Error, Result, git, marks};

struct Reconciliation<'a, 'b> {
    feed: &'a mut Feed<'b>,
    history: &'a History,
    past: &'a Past<'b>,
    positions: &'a [u32],
    /// The last position at which this run has removed each blob.
    removed: HashMap<BlobId, u32>,
    /// The blobs that are dealt with, or must be left out.
    settled: HashSet<BlobId>,
    /// The position after every copy and removal of the history's mail.
    end: u32,
}

pub(super) fn run<'b>(
    feed: &mut Feed<'b>,
    walk: &Walk,
    layout: Layout,
    past: &Past<'b>,
    last: Option<&ShardPosition>,
    trust: Trust,
) -> Result<()> {
    let history = History::read(&mut feed.repository, walk, layout)?;
    let comparison = Comparison::new(feed, &history, past, last.map(|last| last.count))?;
    let mut order = order::of(&comparison, past, feed, trust.is_same_source);
    let Comparison { alignment, length, is_only_source, purged, edits, dropped, mut revived } =
        comparison;
    let mut restored: Vec<BlobId> = Vec::new();
    if trust.accepts_edits && length != Length::Shorter {
        order = Order::Later;
        // Not even the operator's word undoes a purge.
        let was_not_purged =
            |blob: &mut BlobId| past.was_dropped(*blob) || past.removed_up_to(*blob).is_none();
        restored.extend(revived.extract_if(.., was_not_purged));
    }
    let is_later = matches!(order, Order::Later | Order::ProbablyLater);
    let refusal = match order {
        Order::Unknown => Error::UnknownOrder {
            message_id: edits.first().map(|edit| edit.message_id.clone()).unwrap_or_default(),
            mails: edits.len(),
        },
        _ if length == Length::Shorter || edits.is_empty() => Error::StaleShard,
        _ => Error::OutdatedText,
    };

    feed.sink.found(history.events.len() as u64);
    let old_gaps = std::mem::take(&mut feed.notes.gaps);
    let mut job = Reconciliation {
        feed,
        history: &history,
        past,
        positions: &alignment.positions,
        removed: HashMap::default(),
        settled: revived.iter().copied().collect(),
        end: alignment.end(),
    };
    // Edits go first: a purge may be the only sign of their order, and shows that only once.
    for edit in &edits {
        if is_later {
            job.replace(&edit.stored, &edit.offered, order)?;
        }
        job.settled.extend(&edit.offered);
        if !job.feed.send_if_full() {
            return Ok(());
        }
    }
    // A purge holds whichever copy of the shard shows it.
    job.purge(&purged)?;
    // One that is ahead all the same is read on, or the list would stand still for good.
    if !is_later && length != Length::Longer && (is_only_source || order == Order::Earlier) {
        if let Some(last) = last {
            job.fill(old_gaps, last);
        }
        job.feed.send();
        return Err(refusal);
    }

    if is_later {
        for copy in &dropped {
            // A list that is imported anew ends its epochs elsewhere, so the mail may be in another.
            job.feed.rewrite_out(copy, confined(copy.place))?;
        }
        restored.iter().for_each(|&blob| job.restore(blob));
    } else {
        job.feed.batch.outdated += edits.len() as u64;
    }
    job.feed.batch.outdated += revived.len() as u64;
    let is_undecided = order == Order::Unknown;
    if job.feed.batch.has_rows() || (is_undecided && length == Length::Longer) {
        // The next run compares again if this one is cut off, or leaves a question open. It must
        // not find the history short in the one case, and must find it long in the other.
        let count = last.filter(|_| is_undecided).map_or(job.end, |last| last.count);
        let found = std::mem::replace(&mut job.feed.notes.gaps, old_gaps.clone());
        job.feed.set_bookmark(ShardPosition::new(String::new(), count));
        job.feed.notes.gaps = found;
    }
    if !is_only_source {
        job.feed.removed = Removed::load(job.feed.list, job.feed.before)?;
    }
    if !job.catch_up()? {
        return Ok(());
    }
    let end = job.end;
    if is_undecided {
        feed.send();
        return Err(refusal);
    }

    let is_foreign = alignment.last_anchor.is_none() && past.blobs().next().is_some();
    if !history.is_complete || is_foreign {
        keep_gaps(feed, &old_gaps, walk, &history, last);
    }
    if is_later {
        feed.notes.source = Some(feed.repository.stamp()?);
    }
    let head = walk.commits.last().map(|commit| commit.id.to_string()).unwrap_or_default();
    feed.set_bookmark(ShardPosition::new(head, end));
    feed.send();
    Ok(())
}

impl Reconciliation<'_, '_> {
    /// Takes out the old texts of a mail and stores the new, in one batch.
    fn replace(&mut self, old: &[BlobId], new: &[BlobId], order: Order) -> Result<()> {
        let mark = if order == Order::Later { marks::condemned } else { marks::tentative };
        for copy in old.iter().flat_map(|&blob| self.past.standing(blob)) {
            self.take_out(copy)?;
            self.feed.mark(mark(copy.blob), copy.place.position);
        }
        for &blob in new {
            if self.history.occurrences(blob).is_some_and(|it| it.last_removal > it.last_add) {
                self.follow(blob)?;
            } else {
                self.follow_removal(blob)?;
                self.restore(blob);
            }
        }
        Ok(())
    }

    fn purge(&mut self, stored: &[StoredCopy<'_>]) -> Result<()> {
        for copy in stored {
            self.take_out(copy)?;
            self.feed.mark(marks::condemned(copy.blob), copy.place.position);
            self.feed.mark(marks::purged_place(), copy.place.position);
        }
        for (event, &position) in self.history.events.iter().zip(self.positions) {
            let Event::Purged(Some(purge)) = *event else { continue };
            let marked = self.past.removed_up_to(marks::condemned(purge.blob));
            let is_known = marked.max(self.removed.get(&purge.blob).copied()) >= Some(position);
            // A copy that is left was sent again, and comes after the purge whatever its position.
            if !is_known && self.past.live(purge.blob).is_none_or(|live| position < live) {
                self.feed.purge_unseen(purge, position)?;
                self.note_removal(purge.blob, position);
            }
        }
        Ok(())
    }

    /// Takes from a history that is refused only the blobs that a later one has named and lacked.
    fn fill(&mut self, mut gaps: Gaps, last: &ShardPosition) {
        if !gaps.can_be_filled() {
            return;
        }
        for (index, blob) in self.history.additions() {
            let object = ObjectId::from(blob.0).to_string();
            if let Some(listed) = gaps.listed.iter().position(|gap| gap.object == object)
                // The gap of a mail that was removed is where it was sent again.
                && self.removed_up_to(blob).is_none()
                && self.feed.repository.mail(blob).is_ok()
            {
                self.feed.add(blob, self.positions[index], self.history.times[index]);
                gaps.listed.remove(listed);
            }
        }
        self.feed.notes.gaps = gaps;
        self.feed.set_bookmark(last.clone());
    }

    /// Removes a copy that was purged or edited out, with those that earlier imports left of it.
    fn take_out(&mut self, copy: &StoredCopy<'_>) -> Result<()> {
        self.feed.rewrite_out(copy, copy.place)?;
        self.note_removal(copy.blob, copy.place.position);
        for twin in self.feed.twins.of_earlier_imports(copy)? {
            if twin.place.epoch != self.feed.epoch || !self.history.adds(twin.blob) {
                self.feed.batch.removals.push((twin.blob, twin.place));
            }
        }
        Ok(())
    }

    /// Gives every other mail the state that the history ends with. False if the writer has failed.
    fn catch_up(&mut self) -> Result<bool> {
        for (index, event) in self.history.events.iter().enumerate() {
            if let Event::Unreadable(tree) = *event {
                self.feed.lack(tree, GapCause::Unreadable);
            }
            let is_first = |&blob: &BlobId| {
                self.history.occurrences(blob).is_some_and(|found| found.first == index)
            };
            if let Some(blob) = event.blob().filter(is_first)
                && !self.settled.contains(&blob)
            {
                self.follow(blob)?;
            }
            self.feed.batch.steps += 1;
            if !self.feed.send_if_full() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn follow(&mut self, blob: BlobId) -> Result<()> {
        let Some(found) = self.history.occurrences(blob) else { return Ok(()) };
        let is_removed = found.last_removal > found.last_add;
        // A copy that is removed again is stored without its bytes, and anchors later comparisons.
        if found.last_removal.is_some()
            && !self.past.has(blob)
            && matches!(self.history.events[found.first], Event::Add(_))
        {
            self.feed.add(blob, self.positions[found.first], self.history.times[found.first]);
        }
        self.follow_removal(blob)?;
        if let Some(index) = found.last_add.filter(|_| !is_removed) {
            let is_back = found.last_removal.is_some()
                || Some(self.positions[index]) > self.removed_up_to(blob);
            match self.live(blob) {
                Some(live) => self.end = self.end.max(live.saturating_add(1)),
                None if is_back => self.restore(blob),
                None => {}
            }
        }
        Ok(())
    }

    /// Records the last `d` commit of `blob`, unless that is done.
    fn follow_removal(&mut self, blob: BlobId) -> Result<()> {
        let Some(found) = self.history.occurrences(blob) else { return Ok(()) };
        let Some(index) = found.last_removal else { return Ok(()) };
        let mut position = self.positions[index];
        if found.last_removal > found.last_add {
            // It must reach every copy, also where positions have moved.
            let is_done = self.live(blob).is_none() && self.removed_up_to(blob).is_some();
            if is_done && self.past.has(blob) {
                return Ok(());
            }
            position = position.max(self.live(blob).map_or(0, |live| live.saturating_add(1)));
        }
        if matches!(self.history.events[index], Event::Remove(_))
            && Some(position) > self.removed_up_to(blob)
        {
            self.feed.remove(blob, position)?;
            self.note_removal(blob, position);
        }
        Ok(())
    }

    /// Stores the last addition of `blob`, after every removal that would cancel it.
    fn restore(&mut self, blob: BlobId) {
        let Some(index) = self.history.occurrences(blob).and_then(|it| it.last_add) else { return };
        let earliest = self.removed_up_to(blob).map_or(0, |last| last.saturating_add(1));
        self.feed.add(blob, self.positions[index].max(earliest), self.history.times[index]);
        self.settled.insert(blob);
    }

    fn note_removal(&mut self, blob: BlobId, position: u32) {
        self.removed.entry(blob).and_modify(|last| *last = position.max(*last)).or_insert(position);
    }

    fn removed_up_to(&self, blob: BlobId) -> Option<u32> {
        self.past.removed_up_to(blob).max(self.removed.get(&blob).copied())
    }

    fn live(&self, blob: BlobId) -> Option<u32> {
        self.past.live(blob).filter(|&live| Some(live) > self.removed_up_to(blob))
    }
}

/// Adds to the gaps that were found in `history` the `old` ones that it says nothing about.
fn keep_gaps(
    feed: &mut Feed<'_>,
    old: &Gaps,
    walk: &Walk,
    history: &History,
    last: Option<&ShardPosition>,
) {
    let edge = match walk.start {
        Start::Missing(parent) if !history.is_complete => Some(parent),
        _ => None,
    };
    for gap in &old.listed {
        let blob = gap.object.parse().ok().and_then(|id: ObjectId| git::blob_id(&id).ok());
        let is_seen = match gap.cause {
            GapCause::History => edge.is_some(),
            _ => blob.is_some_and(|blob| history.occurrences(blob).is_some()),
        };
        if !is_seen {
            feed.notes.gaps.add(gap.clone());
        }
    }
    // Without the last commit read, history was rewritten, perhaps before the edge. Only all of it
    // can show that no purge or edit is left to learn of.
    let last = last.and_then(|last| last.commit.parse::<ObjectId>().ok());
    let follows_last = walk.commits.iter().any(|commit| Some(commit.id) == last);
    if let Some(edge) = edge.filter(|_| !follows_last || old.lacks_history() || old.unlisted > 0) {
        feed.lack(edge, GapCause::History);
    }
}
