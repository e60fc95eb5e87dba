//! What a source's reader hands to the writer.

use klmcp_datadir::ShardPosition;
use klmcp_store::{BlobId, NewCopy, Place};

/// Large enough to spread over many cores, small enough that a queue of them is no burden.
const BATCH_BYTES: usize = 2 << 20;
const BATCH_STEPS: u64 = 2048;

/// A stretch of one list's history.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) copies: Vec<NewCopy>,
    pub(crate) removals: Vec<(BlobId, Place)>,
    /// The epoch, and where to resume it once this batch is committed.
    pub(crate) position: Option<(u32, ShardPosition)>,
    /// How many commits or mails were looked at.
    pub(crate) steps: u64,
    bytes: usize,
}

impl Batch {
    pub(crate) fn push(&mut self, copy: NewCopy) {
        self.bytes += copy.raw.len();
        self.copies.push(copy);
    }

    pub(crate) fn is_full(&self) -> bool {
        self.bytes >= BATCH_BYTES || self.steps >= BATCH_STEPS
    }
}

/// Where a reader sends its work.
pub(crate) trait Sink {
    /// Announces that `steps` more will follow.
    fn found(&self, steps: u64);
    /// Hands a batch over, and says whether the writer wants more.
    fn send(&self, batch: Batch) -> bool;
}
