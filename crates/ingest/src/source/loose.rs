//! Mail that comes from no repository. It has no history to resume, so its content says what is new.

use foldhash::HashSet;
use klmcp_mail::Mail;
use klmcp_store::{BlobId, NewCopy, Place, StoredCopy};

use crate::batch::{Batch, Sink};
use crate::before::Before;
use crate::twins::Removed;
use crate::withdrawn::FILE_EPOCH;
use crate::{Result, git};

/// Sends on the mails that one list does not have yet.
pub(super) struct Loose<'a> {
    known: HashSet<BlobId>,
    removed: Option<Removed<'a>>,
    batch: Batch,
    now: u32,
    sink: &'a dyn Sink,
}

impl<'a> Loose<'a> {
    pub(super) fn new(list: &'a str, before: &'a Before, sink: &'a dyn Sink) -> Result<Self> {
        let mut known: HashSet<BlobId> = HashSet::default();
        for copy in before.store.copies_on(list) {
            let StoredCopy { blob, place, .. } = copy?;
            known.extend((place.epoch == FILE_EPOCH).then_some(blob));
        }
        let removed: Option<Removed<'a>> = Removed::load(list, before)?;
        Ok(Self { known, removed, batch: Batch::default(), now: before.now, sink })
    }

    /// Says whether the writer wants more.
    pub(super) fn add(&mut self, raw: Vec<u8>) -> Result<bool> {
        let blob: BlobId = git::hash(&raw)?;
        let place = Place { epoch: FILE_EPOCH, position: self.known.len() as u32 };
        if self.known.insert(blob) {
            match self.removed.as_ref().map(|removed| (removed, Mail::parse(&raw))) {
                // No byte of it is stored, and the report counts it.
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

    /// Hands over what has been added, and says whether the writer wants more.
    pub(super) fn send(&mut self) -> bool {
        // A stream does not tell its length beforehand.
        self.sink.found(self.batch.steps);
        self.sink.send(std::mem::take(&mut self.batch))
    }
}
