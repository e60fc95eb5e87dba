//! The fixed-width facts about a message.

use klmcp_datadir::RecordId;

use crate::CiteKey;

/// A thread's number. It changes when late mail joins two threads, so it is valid only within
/// one generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId(pub u32);

/// Orders the copies of a message; the lowest is shown.
///
/// The top byte says how much the list altered this copy. The rest is a digest of the fields that
/// only the shown copy supplies, so the winner never depends on the order of arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(pub(crate) u64);

/// A message's row, with every overlay applied. Times are Unix seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// Its cite key.
    pub key: CiteKey,
    /// The copy that is indexed and shown.
    pub record: RecordId,
    /// That copy's rank.
    pub rank: Rank,
    /// Its Date header or, if that is implausible, its received time.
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
    /// The row that a merge writes for a removed message.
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
