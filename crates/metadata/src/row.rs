//! The fixed-width facts about a message.

use klmcp_datadir::RecordId;

use crate::CiteKey;

/// A thread. Numbers change when late mail joins two threads, so they mean nothing outside one
/// generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId(pub u32);

/// Orders the copies of a message; the lowest is shown.
///
/// The top byte weighs a list's alterations. The rest is a digest of all that is indexed from the
/// shown copy alone, so which copy wins never depends on which came first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(pub(crate) u64);

/// A message's row, with every overlay applied. Times are Unix seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// Its short name.
    pub key: CiteKey,
    /// The copy that is indexed and shown.
    pub record: RecordId,
    /// That copy's rank.
    pub rank: Rank,
    /// Its Date header or, where that is not believable, its received time.
    pub date: u32,
    /// When its earliest copy was received.
    pub received: u32,
    /// The size in bytes of its smallest copy.
    pub size: u32,
    /// Its thread.
    pub thread: ThreadId,
    /// Whether it introduces a series.
    pub is_cover: bool,
}

impl Row {
    /// What a merge leaves of a message with a tombstone.
    pub(crate) const ERASED: Self = Self {
        key: CiteKey([0; 10]),
        record: RecordId(u32::MAX),
        rank: Rank(0),
        date: 0,
        received: 0,
        size: 0,
        thread: ThreadId(u32::MAX),
        is_cover: false,
    };
}
