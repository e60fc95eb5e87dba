//! Reconciles the store with a whole history when an incremental read is impossible: the last
//! commit read is gone, or a gap before it can now be filled.
//!
//! It works from the final state that each mail should have, so an interrupted run can be repeated.

use foldhash::{HashMap, HashSet};
use gix::ObjectId;
use klmcp_store::{BlobId, StoredCopy};
use klmcp_store::{GapCause, Gaps, ShardPosition};

use super::comparison::{Comparison, Length};
use super::event::Event;
use super::feed::Feed;
use super::history::History;
use super::order::{self, Order};
use super::repository::{Layout, Start, Walk};
use super::stored::StoredShard;
use crate::other_copies::Removed;
use crate::withdrawn::confined;
use crate::{Error, Result, git, marks};

/// The reasons to trust a shard that disagrees with the archive.
#[derive(Clone, Copy)]
pub(super) struct Trust {
    /// The archive last read the same repository, at an earlier time.
    pub(super) is_same_source: bool,
    /// The operator says that the shard is current (`--accept-edits`).
    pub(super) accepts_edits: bool,
}

struct Reconciliation<'a, 'b> {
    feed: &'a mut Feed<'b>,
    history: &'a History,
    past: &'a StoredShard<'b>,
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
    past: &StoredShard<'b>,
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
        // `--accept-edits` restores dropped mail, but never purged mail.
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
    // Apply edits first: a purge may be the only evidence of their order, and is new only once.
    for edit in &edits {
        if is_later {
            job.replace(&edit.stored, &edit.offered, order)?;
        }
        job.settled.extend(&edit.offered);
        if !job.feed.send_if_full() {
            return Ok(());
        }
    }
    // A purge applies even if this history is otherwise older.
    job.purge(&purged)?;
    // Refuse an older history, unless it is also longer: else the list would never advance.
    if !is_later && length != Length::Longer && (is_only_source || order == Order::Earlier) {
        if let Some(last) = last {
            job.fill(old_gaps, last);
        }
        job.feed.send();
        return Err(refusal);
    }

    if is_later {
        for copy in &dropped {
            // Confine the removal to this epoch: a new import may have moved the mail to another.
            job.feed.rewrite_out(copy, confined(copy.place))?;
        }
        restored.iter().for_each(|&blob| job.restore(blob));
    } else {
        job.feed.batch.outdated += edits.len() as u64;
    }
    job.feed.batch.outdated += revived.len() as u64;
    let is_undecided = order == Order::Unknown;
    if job.feed.batch.has_rows() || (is_undecided && length == Length::Longer) {
        // A bookmark without a commit makes the next run compare again. Its count keeps the history
        // from seeming shorter after an interruption, and keeps it longer if undecided.
        let count = last.filter(|_| is_undecided).map_or(job.end, |last| last.count);
        let found = std::mem::replace(&mut job.feed.notes.gaps, old_gaps.clone());
        job.feed.set_bookmark(ShardPosition::new(String::new(), count));
        job.feed.notes.gaps = found;
    }
    if !is_only_source {
        job.feed.removed = Removed::load(job.feed.list, job.feed.baseline)?;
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
    /// Removes the old versions of a mail and stores the new ones, in one batch.
    fn replace(&mut self, old: &[BlobId], new: &[BlobId], order: Order) -> Result<()> {
        let mark = if order == Order::Later { marks::to_erase } else { marks::tentative };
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
            self.feed.mark(marks::to_erase(copy.blob), copy.place.position);
            self.feed.mark(marks::purged_place(), copy.place.position);
        }
        for (event, &position) in self.history.events.iter().zip(self.positions) {
            let Event::Purged(Some(purge)) = *event else { continue };
            let marked = self.past.removed_up_to(marks::to_erase(purge.blob));
            let is_known = marked.max(self.removed.get(&purge.blob).copied()) >= Some(position);
            // A copy that is still live was sent again, so the purge must not cancel it.
            if !is_known && self.past.live(purge.blob).is_none_or(|live| position < live) {
                self.feed.purge_unseen(purge, position)?;
                self.note_removal(purge.blob, position);
            }
        }
        Ok(())
    }

    /// Takes from a refused history only the blobs that fill known gaps.
    fn fill(&mut self, mut gaps: Gaps, last: &ShardPosition) {
        if !gaps.can_be_filled() {
            return;
        }
        for (index, blob) in self.history.additions() {
            let object = ObjectId::from(blob.0).to_string();
            if let Some(listed) = gaps.listed.iter().position(|gap| gap.object == object)
                // If the mail was removed, the gap is its later resend, not this addition.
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
        for twin in self.feed.other_copies.of_earlier_imports(copy)? {
            if twin.place.epoch != self.feed.epoch || !self.history.adds(twin.blob) {
                self.feed.batch.removals.push((twin.blob, twin.place));
            }
        }
        Ok(())
    }

    /// Gives all other mail its final state in the history. False if the writer has stopped.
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
        // Store even a copy that is later removed: it keeps no bytes, but anchors
        // later comparisons.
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

    /// Records the last `d` commit of `blob`, unless it is already recorded.
    fn follow_removal(&mut self, blob: BlobId) -> Result<()> {
        let Some(found) = self.history.occurrences(blob) else { return Ok(()) };
        let Some(index) = found.last_removal else { return Ok(()) };
        let mut position = self.positions[index];
        if found.last_removal > found.last_add {
            // The removal must come after every stored copy, even if positions have shifted.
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

/// Carries over the `old` gaps that `history` says nothing about.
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
    // If the last commit read is gone, history was rewritten, perhaps beyond the shallow edge.
    // Record a gap, since only the full history can show whether a purge or an edit was missed.
    let last = last.and_then(|last| last.commit.parse::<ObjectId>().ok());
    let follows_last = walk.commits.iter().any(|commit| Some(commit.id) == last);
    if let Some(edge) = edge.filter(|_| !follows_last || old.lacks_history() || old.unlisted > 0) {
        feed.lack(edge, GapCause::History);
    }
}
