//! The cursor that resumes a search.

use std::fmt;

use jiff::Timestamp;
use klmcp_metadata::{CiteKey, DateKey};

/// A message's sort key among the results, lowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    /// Falls as the score rises; 0 in date order.
    pub(crate) rank: u32,
    pub(crate) date: DateKey,
}

/// The last result seen, and the "now" of the first page.
///
/// In date order it stays valid in later generations. Scores change with every commit, so by
/// relevance it is valid in only one. It is not signed, and does not identify its query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub(crate) now: Timestamp,
    /// The fingerprint of the generation whose scores it ranks by; 0 in date order.
    pub(crate) fingerprint: u64,
    pub(crate) position: Position,
}

impl Cursor {
    /// Reads a cursor as it is displayed.
    pub fn parse(text: &str) -> Option<Self> {
        let parts: Vec<&str> = text.split('.').collect();
        let [now, fingerprint, rank, distance, key] = parts[..] else { return None };
        let date = DateKey { distance: distance.parse().ok()?, key: CiteKey::parse(key)? };
        Some(Self {
            now: Timestamp::from_second(now.parse().ok()?).ok()?,
            fingerprint: fingerprint.parse().ok()?,
            position: Position { rank: rank.parse().ok()?, date },
        })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { rank, date: DateKey { distance, key } } = self.position;
        write!(formatter, "{}.{}.{rank}.{distance}.{key}", self.now.as_second(), self.fingerprint)
    }
}
