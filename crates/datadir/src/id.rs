//! The id types that the store and the tiers share.

use serde::{Deserialize, Serialize};

/// A distinct message, in every tier. Never reused; only a reindex renumbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DocId(pub u32);

/// A record of the store: one archived copy of a message. It outlives every reindex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordId(pub u32);
