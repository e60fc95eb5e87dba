//! Turns what happened in a shard into batches for the writer, and keeps track of the gaps.

use gix::ObjectId;
use klmcp_store::{BlobId, NewCopy, Place, StoredCopy};
use klmcp_store::{Gap, GapCause, ShardNotes, ShardPosition};

use super::event::Purge;
use super::repository::Repository;
use crate::baseline::Baseline;
use crate::batch::{Batch, Bookmark, Sink};
use crate::other_copies::{OtherCopies, Removed};
use crate::{Result, marks};

/// 1980-01-01. An earlier commit time comes from a broken Date header.
const EARLIEST_TIME: u32 = 315_532_800;

pub(super) struct Feed<'a> {
    pub(super) repository: Repository,
    pub(super) list: &'a str,
    pub(super) epoch: u32,
    pub(super) baseline: &'a Baseline,
    /// Whether the list has removed anything before.
    pub(super) has_removals: bool,
    pub(super) notes: ShardNotes,
    pub(super) batch: Batch,
    pub(super) other_copies: OtherCopies<'a>,
    /// The list's removed mail, to match by content. Set if the history may use other blob ids.
    pub(super) removed: Option<Removed<'a>>,
    pub(super) sink: &'a dyn Sink,
}

impl Feed<'_> {
    pub(super) fn place(&self, position: u32) -> Place {
        Place { epoch: self.epoch, position }
    }

    /// Stores a mail that was committed at `time`, or notes the gap.
    pub(super) fn add(&mut self, blob: BlobId, position: u32, time: u32) {
        let (place, now) = (self.place(position), self.baseline.now);
        let archived = if (EARLIEST_TIME..=now).contains(&time) { time } else { now };
        // Skip mail that was purged or edited in an earlier epoch: a new import may move it to this
        // one. Mail that was really sent again has new headers, and so another blob id.
        let is_of_earlier_epoch = |mark: BlobId| {
            self.baseline.removals.has_mark(self.list, mark)
                && !self.baseline.removals.is_removed_by_inbox(self.list, mark, self.place(0))
        };
        if place.epoch > 0
            && self.has_removals
            && [marks::to_erase(blob), marks::tentative(blob)].into_iter().any(is_of_earlier_epoch)
        {
            self.batch.outdated += 1;
            return;
        }
        match self.repository.mail(blob) {
            Ok(raw) if self.removed.as_ref().is_some_and(|removed| removed.has_text(raw)) => {
                self.batch.outdated += 1;
            }
            Ok(raw) => self.batch.push(NewCopy { blob, place, archived, raw: raw.to_vec() }),
            Err(_) if self.baseline.removals.cancels(self.list, blob, place) => {}
            Err(cause) => self.lack(blob.0.into(), cause),
        }
    }

    pub(super) fn lack(&mut self, object: ObjectId, cause: GapCause) {
        self.notes.gaps.add(Gap { object: object.to_string(), cause });
    }

    /// Applies a `d` commit.
    pub(super) fn remove(&mut self, blob: BlobId, position: u32) -> Result<()> {
        self.record_removal(blob, position);
        let raw = || self.repository.mail(blob).ok().map(<[u8]>::to_vec);
        self.batch.removals.extend(self.other_copies.in_files(blob, raw)?);
        Ok(())
    }

    /// Applies the purge of a mail that was never stored from this shard. An old mirror or an old
    /// mbox may still have it.
    pub(super) fn purge_unseen(
        &mut self,
        Purge { blob, sent }: Purge,
        position: u32,
    ) -> Result<()> {
        self.record_removal(blob, position);
        self.batch.removals.extend(self.other_copies.in_files(blob, || None)?);
        for (id, removal) in sent.map_or(Ok(Vec::new()), |sent| self.other_copies.sent_at(sent))? {
            self.batch.overruled.push(id);
            self.batch.removals.push(removal);
        }
        let marks = [marks::to_erase(blob), marks::purged_place()];
        marks.into_iter().chain(sent.map(marks::sent_at)).for_each(|it| self.mark(it, position));
        self.batch.must_erase = true;
        Ok(())
    }

    /// Removes a stored copy that a rewrite took out of the shard. `place` is where to record that.
    pub(super) fn rewrite_out(&mut self, copy: &StoredCopy<'_>, place: Place) -> Result<()> {
        self.batch.removals.push((copy.blob, place));
        let raw = self.baseline.store.reader().skim(copy.id)?.to_vec();
        let raw = Some(raw).filter(|_| !copy.is_erased);
        self.batch.removals.extend(self.other_copies.in_files(copy.blob, || raw)?);
        self.batch.must_erase = true;
        Ok(())
    }

    pub(super) fn mark(&mut self, mark: BlobId, position: u32) {
        self.batch.marks.push((mark, self.place(position)));
    }

    /// Sends the batch if it is full. Returns false if the writer has stopped.
    pub(super) fn send_if_full(&mut self) -> bool {
        !self.batch.is_full() || self.send()
    }

    /// Makes the next run resume at `position` once the batch is committed.
    pub(super) fn set_bookmark(&mut self, position: ShardPosition) {
        let (epoch, notes) = (self.epoch, self.notes.clone());
        self.batch.bookmark = Some(Bookmark { epoch, position, notes });
    }

    pub(super) fn send(&mut self) -> bool {
        self.sink.send(std::mem::take(&mut self.batch))
    }

    fn record_removal(&mut self, blob: BlobId, position: u32) {
        let place = self.place(position);
        if !self.baseline.removals.is_removed_by_inbox(self.list, blob, place) {
            self.batch.removals.push((blob, place));
        }
        let object = ObjectId::from(blob.0).to_string();
        self.notes.gaps.listed.retain(|gap| gap.object != object);
    }
}
