//! Mail that comes from no repository. It has no history to resume, so its content says what is new.

use foldhash::HashSet;
use gix::objs::compute_hash;
use klmcp_store::{BlobId, NewCopy, Place, StoredCopy};

use super::Before;
use crate::batch::{Batch, Sink};
use crate::shard::blob_id;
use crate::{Error, Result};

/// The epoch of such mail. Being the last, it is beyond any `d` commit.
pub(super) const EPOCH: u32 = u32::MAX;

/// Sends on the mails that one list does not have yet.
pub(super) struct Loose<'a> {
    known: HashSet<BlobId>,
    batch: Batch,
    now: u32,
    sink: &'a dyn Sink,
}

impl<'a> Loose<'a> {
    pub(super) fn new(list: &str, before: &Before, sink: &'a dyn Sink) -> Result<Self> {
        let mut known: HashSet<BlobId> = HashSet::default();
        for copy in before.store.copies_on(list) {
            let StoredCopy { blob, place, .. } = copy?;
            known.extend((place.epoch == EPOCH).then_some(blob));
        }
        Ok(Self { known, batch: Batch::default(), now: before.now, sink })
    }

    /// Says whether the writer wants more.
    pub(super) fn add(&mut self, raw: Vec<u8>) -> Result<bool> {
        let id = compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, &raw);
        let blob: BlobId = blob_id(&id.map_err(Error::git)?)?;
        let place: Place = Place { epoch: EPOCH, position: self.known.len() as u32 };
        if self.known.insert(blob) {
            self.batch.push(NewCopy { blob, place, archived: self.now, raw });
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
