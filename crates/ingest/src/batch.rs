//! The batches that a source's reader sends to the writer.

use klmcp_mail::{MAX_INFLATED_BYTES, has_compressed_parts};
use klmcp_store::{BlobId, NewCopy, Place};
use klmcp_store::{ShardNotes, ShardPosition};

/// Large enough to parse in parallel, small enough that a full queue takes little memory.
const BATCH_BYTES: usize = 2 << 20;
const BATCH_STEPS: u64 = 2048;

/// A stretch of one list's history. It is committed whole or not at all.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) copies: Vec<NewCopy>,
    pub(crate) removals: Vec<(BlobId, Place)>,
    /// Stored as removals are, but not counted; see `marks.rs`.
    pub(crate) marks: Vec<(BlobId, Place)>,
    /// Its removals include a purge or an edit, so their mail must be erased at once.
    pub(crate) must_erase: bool,
    /// How many mails were left out because they were purged or edited after the source was made.
    pub(crate) outdated: u64,
    /// The Message-IDs of mail from files that was dropped because the list's inbox contradicts it.
    pub(crate) overruled: Vec<String>,
    pub(crate) bookmark: Option<Bookmark>,
    /// How many commits or mails were looked at.
    pub(crate) steps: u64,
    bytes: usize,
}

/// Where to resume a shard once a batch is committed.
pub(crate) struct Bookmark {
    pub(crate) epoch: u32,
    pub(crate) position: ShardPosition,
    pub(crate) notes: ShardNotes,
}

impl Batch {
    pub(crate) fn push(&mut self, copy: NewCopy) {
        let inflated = if has_compressed_parts(&copy.raw) { MAX_INFLATED_BYTES } else { 0 };
        self.bytes += copy.raw.len() + inflated;
        self.copies.push(copy);
    }

    pub(crate) fn is_full(&self) -> bool {
        self.bytes >= BATCH_BYTES || self.steps >= BATCH_STEPS
    }

    /// Whether it adds anything to the store.
    pub(crate) fn has_rows(&self) -> bool {
        !(self.copies.is_empty() && self.removals.is_empty() && self.marks.is_empty())
    }
}

/// Where a reader sends its work.
pub(crate) trait Sink {
    /// Reports `steps` more steps of work, for the progress bar.
    fn found(&self, steps: u64);
    /// Sends a batch. Returns false if the writer has stopped.
    fn send(&self, batch: Batch) -> bool;
}
