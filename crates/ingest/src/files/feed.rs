//! Mail that comes from no repository. It has no position to resume from, so new mail is recognised
//! by its blob id.

use foldhash::HashSet;
use klmcp_mail::Mail;
use klmcp_store::{BlobId, NewCopy, Place, StoredCopy};

use crate::baseline::Baseline;
use crate::batch::{Batch, Sink};
use crate::other_copies::Removed;
use crate::withdrawn::FILE_EPOCH;
use crate::{Result, git};

/// Batches and sends the mails that one list does not have yet.
pub(crate) struct FileFeed<'a> {
    known: HashSet<BlobId>,
    /// The position of the next new mail.
    position: u32,
    removed: Option<Removed<'a>>,
    batch: Batch,
    now: u32,
    sink: &'a dyn Sink,
}

impl<'a> FileFeed<'a> {
    /// With `accepts_edits`, a version that was replaced counts as new again, so that ingesting the
    /// right file can undo an accepted wrong one.
    pub(crate) fn new(
        list: &'a str,
        accepts_edits: bool,
        baseline: &'a Baseline,
        sink: &'a dyn Sink,
    ) -> Result<Self> {
        let mut known = HashSet::default();
        let mut position = 0;
        for copy in baseline.store.copies_on(list) {
            let StoredCopy { blob, place, .. } = copy?;
            if place.epoch == FILE_EPOCH {
                position = place.position.saturating_add(1).max(position);
                let is_replaced = accepts_edits && baseline.removals.cancels(list, blob, place);
                known.extend((!is_replaced).then_some(blob));
            }
        }
        let removed = Removed::load(list, baseline)?;
        Ok(Self { known, position, removed, batch: Batch::default(), now: baseline.now, sink })
    }

    /// Adds a mail if it is new. Returns false if the writer has stopped.
    pub(crate) fn add(&mut self, raw: Vec<u8>) -> Result<bool> {
        let blob: BlobId = git::hash(&raw)?;
        let place = Place { epoch: FILE_EPOCH, position: self.position };
        if self.known.insert(blob) {
            self.position = self.position.saturating_add(1);
            match self.removed.as_ref().map(|removed| (removed, Mail::parse(&raw))) {
                // The inbox removed it. Record only a removal, which the report counts.
                Some((removed, mail)) if removed.has(blob, &mail) => {
                    self.batch.removals.push((blob, place));
                }
                Some((removed, mail)) if removed.may_have_purged(&mail) => {
                    self.batch.overruled.push(mail.message_id);
                }
                _ => self.batch.push(NewCopy { blob, place, archived: self.now, raw }),
            }
        }
        self.batch.steps += 1;
        Ok(!self.batch.is_full() || self.send())
    }

    /// Sends the current batch. Returns false if the writer has stopped.
    pub(crate) fn send(&mut self) -> bool {
        // A stream's length is not known in advance, so report its steps batch by batch.
        self.sink.found(self.batch.steps);
        self.sink.send(std::mem::take(&mut self.batch))
    }
}
